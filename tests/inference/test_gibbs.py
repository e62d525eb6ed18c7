"""Every sampler against exact enumeration of partitions."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import gammaln, logsumexp
from scipy.stats import wishart

import catlib
from tests.enumeration import (
    blocks,
    cluster_marginal,
    exact_posterior,
    log_nominal_marginal,
    log_normal_marginal,
    log_restaurant,
    total_variation,
)

POINTS = np.array([[0, 0], [0.6, 0.3], [1.5, 1.4], [2, 0.2], [2.4, 2], [0.1, 1.8]])
BITS = np.array([[0, 0, 0], [0, 0, 1], [1, 1, 1], [1, 1, 0], [0, 0, 0]])
LONG = {"sweeps": 80_000, "samples": 40_000}


def sampled(model, stimuli, labels=None):
    return model.replace(**LONG).learn(stimuli, labels, rng=0).memory.samples.assignments[0]


@pytest.mark.parametrize("features", [1, 2, 3])
def test_dpmm_matches_enumeration(features):
    stimuli = np.column_stack([POINTS, POINTS.prod(axis=1) / 2])[:, :features]
    model = catlib.Dpmm(concentration=1.5, spread=0.5, mean_confidence=0.2)
    marginal = cluster_marginal(model, stimuli)
    exact = exact_posterior(
        6, lambda z: log_restaurant(z, 1.5) + sum(marginal(stimuli[b]) for b in blocks(z))
    )
    assert max(exact.values()) < 0.3
    assert total_variation(sampled(model, stimuli), exact) < 0.035


def test_an_inferred_concentration_is_common_to_the_categories():
    labels = np.array([0, 0, 0, 1, 0, 1])
    model = catlib.Dpmm(infer_concentration=True, spread=0.4, mean_confidence=0.2)
    marginal, grid = cluster_marginal(model, POINTS), np.linspace(0.005, 20, 2000)

    def log_prior(z):
        return log_restaurant(z[labels == 0], grid) + log_restaurant(z[labels == 1], grid) - grid

    def log_joint(z):
        if any(np.ptp(labels[b]) for b in blocks(z)):
            return -np.inf
        return logsumexp(log_prior(z)) + sum(marginal(POINTS[b]) for b in blocks(z))

    exact = exact_posterior(6, log_joint)
    learner = model.replace(**LONG).learn(POINTS, labels, rng=0)
    assert total_variation(learner.memory.samples.assignments[0], exact) < 0.02
    mean = sum(
        p * np.average(grid, weights=np.exp(log_prior(np.array(z)))) for z, p in exact.items()
    )
    assert learner.concentrations.mean() == pytest.approx(mean, rel=0.03)


def test_predictions_match_enumeration():
    model = catlib.Dpmm(spread=0.5, mean_confidence=0.2, sweeps=8000, samples=4000)
    stimuli, probe = POINTS[:4], np.array([[1.0, 0.5]])
    marginal = cluster_marginal(model, stimuli)

    def log_evidence(items):
        return logsumexp(
            [
                log_restaurant(z, 1) + sum(marginal(items[b]) for b in blocks(z))
                for z in exact_posterior(len(items), lambda _: 0.0)
            ]
        )

    expected = log_evidence(np.vstack([stimuli, probe])) - log_evidence(stimuli)
    assert_allclose(model.learn(stimuli, rng=0).log_density(probe), expected, atol=0.02)


def test_refresh_matches_enumeration_with_its_components_integrated_out():
    stimuli = np.array([[0, 0], [1, 0.1], [2, -0.1], [0.4, 1.5], [1.6, 1.6]])
    model = catlib.Refresh(spread=0.5, mean_confidence=0.1, max_components=2, spread_confidence=4)
    round_scale = 4 * 0.25 * stimuli.var(axis=0).mean() * np.eye(2)
    scales = wishart(5, round_scale / 5).rvs(4000, random_state=0)
    marginals = {
        mask: log_normal_marginal(stimuli[list(mask)], stimuli.mean(axis=0), 0.1, 5, scales)
        for mask in product([False, True], repeat=5)
        if any(mask)
    }

    def log_joint(z):
        logs, terms = np.array([marginals[tuple(b)] for b in blocks(z)]), []
        for choice in map(np.array, product([0, 1], repeat=len(logs))):
            users = np.bincount(choice, minlength=2)
            prior = gammaln(users + 0.5).sum() - gammaln(len(logs) + 1)
            terms.append(prior + sum(logsumexp(logs[choice == j].sum(axis=0)) for j in (0, 1)))
        return log_restaurant(z, 1) + logsumexp(terms)

    exact, draws = exact_posterior(5, log_joint), sampled(model, stimuli)
    assert total_variation(draws, exact) < 0.025
    without_components = catlib.Dpmm(spread=0.5, mean_confidence=0.1, spread_confidence=4)
    assert total_variation(sampled(without_components, stimuli), exact) > 0.05


@pytest.mark.parametrize("shared", [0.7, np.inf])
def test_hdp_matches_enumeration_of_the_restaurant_franchise(shared):
    labels, prior = np.array([0, 0, 0, 1, 1]), {}
    for first, second in product(exact_posterior(3, sum), exact_posterior(2, sum)):
        tables = np.array([*first, *np.add(second, max(first) + 1)])
        crp = log_restaurant(first, 2) + log_restaurant(second, 2)
        for dishes in exact_posterior(tables.max() + 1, sum):
            z = tuple(np.array(dishes)[tables])
            menu = log_restaurant(dishes, min(shared, 1e6))
            prior[z] = np.logaddexp(prior.get(z, -np.inf), crp + menu)
    exact = exact_posterior(
        5, lambda z: prior[tuple(z)] + sum(log_nominal_marginal(BITS[b], 0.5) for b in blocks(z))
    )
    model = catlib.Hdp(concentration=2, shared_concentration=shared, value_prior=0.5)
    assert total_variation(sampled(model, BITS, labels), exact) < 0.025


@pytest.mark.parametrize(
    "inference", [{"inference": "gibbs", **LONG}, {"inference": "particles", "particles": 20_000}]
)
@pytest.mark.parametrize("features", ["nominal", "continuous"])
def test_rational_matches_enumeration(inference, features):
    labels = np.array([0, 1, 2, -1, 0])
    stimuli = BITS if features == "nominal" else POINTS[:5] * [1, 30]

    def log_features(items):
        if features == "nominal":
            return log_nominal_marginal(items, 0.5)
        return sum(
            log_normal_marginal(part[:, None], whole.mean(), 1, 1, [[(np.ptp(whole) / 4) ** 2]])
            for part, whole in zip(items.T, stimuli.T, strict=True)
        )

    def log_joint(z):
        return log_restaurant(z, 1.5) + sum(
            log_features(stimuli[b]) + log_nominal_marginal(labels[b & (labels >= 0)], 0.3, 3)
            for b in blocks(z)
        )

    model = catlib.Rational(coupling=0.4, value_prior=0.5, label_prior=0.3, **inference)
    model = model.replace(spread=0.25, spread_confidence=1)
    learner = model.learn(stimuli, [None if code < 0 else code for code in labels], rng=0)
    assert (
        total_variation(learner.memory.samples.assignments[0], exact_posterior(5, log_joint))
        < 0.025
    )
