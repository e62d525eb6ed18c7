import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from catlib import Alcove


@pytest.mark.parametrize("name", ["alcove_01_shj2", "alcove_02_shj4_background_noise"])
def test_it_matches_catlearn(shared, name):
    oracle = json.loads((shared / "oracles" / f"{name}.json").read_text())
    inputs, given, expected = oracle["inputs"], oracle["parameters"], oracle["outputs"]
    learner = Alcove(
        specificity=given["c"],
        response_rule=given["decision"],
        decisiveness=given["phi"],
        background_noise=given["phi"],
        learning_rate=given["lr_weights"],
        attention_rate=given["lr_attention"],
        attention=given["initial_attention"],
        absent_target=given["absent_target"],
        limited_attention=given["normalize_attention"],
        nodes=inputs["hidden_nodes"],
    ).learn(inputs["stimuli"], inputs["labels"])
    close = {"rtol": 0, "atol": 1e-12}
    assert_allclose(learner.trial_probabilities, expected["probabilities"], **close)
    assert_allclose(learner.stored.attention, expected["final_attention"], **close)
    assert_allclose(learner.memory.networks.associations[0], expected["final_weights"], **close)


@given(
    seed=st.integers(0, 10**6),
    metric=st.sampled_from([1, 1.5, 2]),
    decay=st.sampled_from([0.7, 1, 2]),
)
def test_attention_steps_down_the_true_gradient_of_the_error(seed, metric, decay):
    rng = np.random.default_rng(seed)
    stimuli, labels = rng.normal(size=(7, 3)), np.arange(7) % 2
    model = Alcove(specificity=0.6, metric=metric, decay=decay, attention_rate=0.05)
    before = model.learn(stimuli[:6], labels[:6])

    def error(attention):
        distances = (np.abs(stimuli[:6] - stimuli[6]) ** metric @ attention) ** (1 / metric)
        outputs = np.exp(-0.6 * distances**decay) @ before.memory.networks.associations[0].T
        return ((np.array([1, -1]) - outputs) ** 2).sum() / 2

    start = before.stored.attention
    gradient = [(error(start + nudge) - error(start - nudge)) / 2e-6 for nudge in 1e-6 * np.eye(3)]
    after = before.learn(stimuli[6:], labels[6:]).stored.attention
    assert_allclose((start - after) / 0.05, gradient, atol=1e-8)


GRID = np.indices((4, 4)).reshape(2, -1).T
RULE = GRID[:, 0] > 1


def test_attention_moves_to_the_feature_that_matters_unless_its_rate_is_0():
    relevant, irrelevant = Alcove(passes=10).learn(GRID, RULE).stored.attention
    assert relevant > 1 > irrelevant
    for limited in (False, True):
        fixed = Alcove(passes=10, attention_rate=0, limited_attention=limited).learn(GRID, RULE)
        assert_array_equal(fixed.trial_attention, 1)
        assert_array_equal(fixed.predict(GRID), RULE)


def test_limited_attention_keeps_its_total():
    learner = Alcove(passes=10, limited_attention=True, attention=[2, 1]).learn(GRID, RULE)
    assert_allclose(learner.trial_attention.sum(axis=1), 3)
    assert learner.stored.attention[0] > 2


def test_a_repeated_stimulus_adds_no_node():
    assert len(Alcove().learn(np.tile(GRID, (3, 1)), np.tile(RULE, 3)).stored.centers) == 16


def test_thousands_of_overlapping_nodes_do_not_overflow():
    rng = np.random.default_rng(0)
    stimuli = rng.normal(0, 0.01, (2000, 2))
    learner = Alcove(learning_rate=1, attention_rate=0).learn(stimuli, rng.integers(2, size=2000))
    assert np.isfinite(learner.memory.log_similarity).all()
