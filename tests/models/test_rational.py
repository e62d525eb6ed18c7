import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import t as student_t

import catlib
from catlib.classics.order_effect import adjusted_rand
from catlib.core.training import UNLABELLED, UNTAUGHT, Training
from catlib.inference.crp.conjugate import log_predictive
from catlib.inference.crp.samples import SPARE_ROWS, load, new_table
from catlib.stimuli.classic import CUBE, ORDERS, SIX_TYPES

# Anderson (1991): each stimulus and its clusters' scores, with the new cluster last.
WALK_THROUGH = {
    "11111": [0.0313],
    "10101": [0.0165, 0.0157],
    "10110": [0.0235, 0.0104],
    "00000": [0.0029, 0.0078],
    "01011": [0.0035, 0.0033, 0.0063],
    "01000": [0.0013, 0.0110, 0.0054, 0.0052],
}
WALK = np.array([list(map(float, code)) for code in WALK_THROUGH])


def test_andersons_walk_through():
    learner = catlib.Rational(priors="anderson").learn(WALK)
    assert list(learner.assignments) == [0, 0, 0, 1, 2, 1]
    for trial, published in enumerate(WALK_THROUGH.values()):
        problem, samples = learner.memory.problem, learner.memory.samples
        earlier, table = samples.state(0), new_table(problem, 1)
        earlier.assignments[..., trial:] = -1
        rows = [*range(1 + SPARE_ROWS, load(problem, earlier, 0, 0, table)[1]), 0]
        logs = [log_predictive(problem.family, table.rows, row, WALK, trial, False) for row in rows]
        priors = np.append(learner.stored_after(trial).weights, 1) / (trial + 1)
        assert_allclose(priors * np.exp(logs), published, atol=1e-4)
        so_far = catlib.Rational(features="nominal").learn(WALK[:trial])
        assert np.exp(so_far.log_density(WALK[trial])) == pytest.approx(sum(published), abs=2e-4)


@pytest.mark.parametrize(
    ("model", "runs", "published", "tolerance"),
    [
        (catlib.Rational(), 1, 1.0, 0),
        (catlib.Rational(inference="particles"), 2000, 0.63, 0.04),
        (catlib.Rational(inference="particles", particles=100), 300, 0.52, 0.06),
        (catlib.Rational(inference="gibbs"), 1000, 0.5, 0.04),
    ],
)
def test_the_order_effect(model, runs, published, tolerance):
    rng, shares = np.random.default_rng(0), []
    for order, items in enumerate(ORDERS):
        slots = np.tile(np.arange(16), (runs, 1))
        training = Training(items, slots, np.full_like(slots, UNLABELLED), 0)
        partitions = model.remember(training, rng).samples.assignments[:, -1]
        fits = np.array([adjusted_rand(partitions, split) for split in items.T.astype(int)])
        best = fits > fits.max(axis=0) - 1e-9
        shares.append((best[2 * order : 2 * order + 2].sum(axis=0) / best.sum(axis=0)).mean())
    assert np.mean(shares) == pytest.approx(published, abs=tolerance)


def test_some_settings_put_the_six_types_in_the_human_order():
    rng = np.random.default_rng(0)
    items = rng.permuted(np.tile(np.arange(8), (100, 16, 2)), axis=-1).reshape(100, -1)
    model, errors = catlib.Rational(coupling=0.3), []
    for labels in SIX_TYPES:
        trials = Training(CUBE, items, labels[items], 2)
        answers = model.choose(model.recall_trials(trials, items >= 0, rng))
        errors.append(1 - np.take_along_axis(answers, trials.labels[..., None], axis=2).mean())
    assert errors[0] < errors[1] < min(errors[2:5]) and max(errors[2:5]) < errors[5], errors


def test_continuous_features_follow_andersons_student_t():
    values, probes = np.array([1.0, 2.0, 7.0]), np.array([0.0, 4.0])
    scatter = (6 / 4) ** 2 + ((values - values.mean()) ** 2).sum()
    expected = student_t(4, values.mean(), np.sqrt(scatter / 4 * (1 + 1 / 4))).logpdf(probes)
    learner = catlib.Rational(coupling=1 - 1e-12, priors="anderson").learn(values)
    assert_allclose(learner.log_density(probes), expected)


@given(seed=st.integers(0, 10**6), values=st.integers(2, 4))
def test_each_trial_is_answered_as_by_a_learner_of_the_trials_before_it(seed, values):
    rng = np.random.default_rng(seed)
    labels = rng.choice([0, 1, 2, UNLABELLED, UNTAUGHT], (2, 9))
    trials = Training(
        rng.integers(values, size=(6, 3)) * 1.0, rng.integers(6, size=(2, 9)), labels, 3
    )
    model, scored = catlib.Rational(features="nominal", coupling=0.3), labels > -9
    slow = catlib.Model.recall_trials(model, trials, scored, rng)
    assert_allclose(model.recall_trials(trials, scored, rng), slow)


def test_the_particles_predict_alike_during_and_after_training():
    stimuli = np.random.default_rng(0).normal(size=(9, 2))
    trials = Training(stimuli, np.arange(9)[None], np.array([[0, 1] * 4 + [UNTAUGHT]]), 2)
    model = catlib.Rational(inference="particles", particles=20, spread=0.1)
    during = model.recall_trials(trials, trials.labels < 0, np.random.default_rng(1))
    after = model.learn(stimuli[:8], [0, 1] * 4, rng=1).log_similarity(stimuli[8])
    assert_allclose(during[0, 8:], after)


def test_nominal_values_are_names():
    stimuli = np.random.default_rng(0).integers(3, size=(12, 2))
    model, renamed = catlib.Rational(features="nominal"), np.take([7.5, -100, 0], stimuli)
    plain, other = (model.learn(items, list("AB" * 6)) for items in (stimuli, renamed))
    assert_array_equal(plain.assignments, other.assignments)
    assert_allclose(plain.predict_proba(stimuli), other.predict_proba(renamed))


def two_clouds(count, noisy, constant, rng):
    labels = rng.permutation(count) % 2
    stimuli = rng.normal(size=(count, 1 + noisy))
    stimuli[:, 0] += 4 * labels
    return np.column_stack([stimuli, np.full((count, constant), 7.0)]), labels


@pytest.mark.parametrize(("noisy", "constant"), [(0, 0), (1, 0), (1, 1), (1, 5), (9, 1)])
@pytest.mark.parametrize("count", [30, 80, 400])
def test_by_default_it_learns_two_clouds_four_deviations_apart(count, noisy, constant):
    rng = np.random.default_rng(0)
    for _ in range(10):
        learner = catlib.Rational().learn(*two_clouds(count, noisy, constant, rng))
        probes, labels = two_clouds(200, noisy, constant, rng)
        assert (learner.predict(probes) == labels).mean() > 0.85


def test_andersons_priors_are_a_named_choice():
    stimuli, labels = two_clouds(40, 1, 0, np.random.default_rng(0))
    named = catlib.Rational(priors="anderson")
    spelt = catlib.Rational(label_prior=1, spread=0.25, spread_confidence=1, mean_confidence=1)
    assert_array_equal(
        *(each.learn(stimuli, labels).log_similarity(stimuli) for each in (named, spelt))
    )
