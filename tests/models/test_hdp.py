import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import catlib
from catlib.stimuli.classic import EXCEPTION_ITEMS, EXCEPTION_LABELS, binary_items

RNG = np.random.default_rng(0)
STIMULI, PROBES = RNG.normal(size=(16, 2)), RNG.normal(size=(30, 2))
LABELS = (STIMULI[:, 0] > np.median(STIMULI[:, 0])).astype(int)
# Round clusters of a known width, whose centres could be anywhere.
KNOWN_WIDTH = catlib.Hdp(spread=0.5, spread_confidence=math.inf, mean_confidence=1e-12)
VARIANCE = 0.25 * STIMULI.var(axis=0).mean()


def answers(model, stimuli=STIMULI, labels=LABELS, probes=PROBES):
    return model.learn(stimuli, labels, rng=0).predict_proba(probes)


@pytest.mark.parametrize(("base_rates", "pooling"), [(False, "mean"), (True, "sum")])
def test_the_exemplar_limit_is_the_context_model_on_nominal_features(base_rates, pooling):
    task = EXCEPTION_ITEMS[2:], EXCEPTION_LABELS[2:], binary_items(6)
    limit = catlib.Hdp(concentration=math.inf, value_prior=0.5, base_rates=base_rates)
    exemplar = catlib.Exemplar(specificity=math.log(1.5 / 0.5), pooling=pooling)
    assert_allclose(answers(limit, *task), answers(exemplar, *task))


def test_the_prototype_limit_is_the_independent_cue_model_on_nominal_features():
    probes = binary_items(6)
    rates = np.array([(EXCEPTION_ITEMS[j == EXCEPTION_LABELS].sum(axis=0) + 1) / 9 for j in (0, 1)])
    expected = np.where(probes[:, None], rates, 1 - rates).prod(axis=-1)
    learner = catlib.Hdp(concentration=0).learn(EXCEPTION_ITEMS, EXCEPTION_LABELS)
    assert_allclose(np.exp(learner.log_similarity(probes)), expected)


def test_the_limits_are_the_gaussian_exemplar_and_prototype_models_on_continuous_features():
    gaussian = {"metric": 2, "decay": 2}
    exemplar = catlib.Exemplar(specificity=1 / (4 * VARIANCE), pooling="mean", **gaussian)
    prototype = catlib.Prototype(specificity=1 / (2 * VARIANCE * (1 + 1 / 8)), **gaussian)
    for concentration, model in ((math.inf, exemplar), (0, prototype)):
        limit = KNOWN_WIDTH.replace(concentration=concentration)
        assert_allclose(answers(limit), answers(model), atol=1e-6)


def test_one_slider_runs_without_a_jump_from_prototypes_to_exemplars():
    low, high = catlib.Hdp.declared()["concentration"].span
    positions = [0, low, 1, 30, high, math.inf]
    learners = [catlib.Hdp(concentration=at).learn(STIMULI, LABELS, rng=0) for at in positions]
    counts = [len(learner.stored.weights) for learner in learners]
    assert counts[:2] == [2, 2] and counts[-2:] == [16, 16]
    assert 2 < counts[2] < counts[3] < 16
    surfaces = [learner.predict_proba(PROBES) for learner in learners]
    assert_allclose(surfaces[0], surfaces[1], atol=0.02)
    assert_allclose(surfaces[-1], surfaces[-2], atol=0.02)


def test_a_prototype_misjudges_the_exceptions_and_more_clusters_learn_them():
    items, labels = np.tile(EXCEPTION_ITEMS, (10, 1)), np.tile(EXCEPTION_LABELS, 10)
    exceptions = EXCEPTION_ITEMS[[6, 13]]
    assert list(catlib.Hdp(concentration=0).learn(items, labels).predict(exceptions)) == [1, 0]
    assert list(catlib.Hdp().learn(items, labels, rng=0).predict(exceptions)) == [0, 1]


def test_sharing_lets_a_category_borrow_a_cluster_that_it_has_not_shown():
    corners = np.repeat([[0, 0], [8, 0], [0, 8]], 10, axis=0) + RNG.normal(0, 0.3, (30, 2))
    stimuli, labels = np.vstack([corners, [[0, 0]]]), ["A"] * 30 + ["B"]
    alone, sharing = (
        catlib.Hdp(shared_concentration=value).learn(stimuli, labels, rng=0)
        for value in (math.inf, 1)
    )
    assert sharing.assignments[-1] == sharing.assignments[0]
    assert alone.assignments[-1] not in alone.assignments[:-1]
    assert sharing.log_similarity([8, 0])[0, 1] > alone.log_similarity([8, 0])[0, 1] + 2
