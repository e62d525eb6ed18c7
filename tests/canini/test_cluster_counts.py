import os
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp

import catlib
from catlib.canini.cluster_counts import count_clusters, grid_dpmm, split_r_hat
from catlib.stimuli.grids import grid
from tests.enumeration import blocks, cluster_marginal, exact_posterior, log_restaurant

GRID = grid(8)
RULE = GRID[:, 0] // 4
CHESSBOARD = (GRID // 4).sum(axis=1) % 2


def test_the_posterior_over_the_number_of_clusters_matches_enumeration():
    stimuli = np.array([[0, 0], [0, 1], [1, 0], [5, 5], [5, 4], [4, 5]], dtype=float)
    labels, alphas = np.array([0, 0, 1, 0, 0, 1]), np.linspace(0.005, 20, 2000)
    marginal = cluster_marginal(grid_dpmm(stimuli), stimuli)

    def log_joint(z):
        if any(np.ptp(labels[b]) for b in blocks(z)):
            return -np.inf
        prior = sum(log_restaurant(z[labels == label], alphas) for label in (0, 1)) - alphas
        return logsumexp(prior) + sum(marginal(stimuli[b]) for b in blocks(z))

    exact = exact_posterior(6, log_joint)
    expected = np.bincount([max(z) + 1 for z in exact], list(exact.values()))
    result = count_clusters(stimuli, labels, sweeps=100_000, rng=0)
    assert (expected > 0.05).sum() == 3
    assert_allclose(result.distribution, expected, atol=0.01)


def test_a_rule_needs_a_cluster_a_category_and_scattered_islands_need_more():
    islands = np.isin(GRID, [0, 1, 6, 7]).all(axis=1)
    result = count_clusters(GRID, [RULE, islands], rng=0)
    assert result.distribution[0].argmax() == 2
    assert result.clusters[1] > 4.5
    assert result.concentration[1] > result.concentration[0]
    assert result.summary().converged


def test_it_says_when_the_sampler_has_not_converged():
    assert not count_clusters(GRID, [CHESSBOARD] * 20, sweeps=20, rng=0).summary().converged


def test_r_hat_is_the_textbook_statistic():
    draws = np.array([[1.0, 2, 3, 4], [2, 4, 6, 8]])
    within, between = np.mean([0.5, 0.5, 2, 2]), 2 * np.var([1.5, 3.5, 3, 7], ddof=1)
    assert split_r_hat(draws) == pytest.approx(np.sqrt((within / 2 + between / 2) / within))
    assert split_r_hat(np.full((2, 6), 0.1)) == 1
    assert split_r_hat(np.array([[2.0] * 4, [3.0] * 4])) == np.inf


def test_results_stream_in_blocks_and_do_not_depend_on_threads_units_or_names():
    labels = np.array([RULE, CHESSBOARD] * 6).reshape(3, 4, 64)
    steps = list(count_clusters.gradually(GRID, labels, rng=1))
    assert [step.summary().learners for step in steps] == [8, 12]
    assert steps[0].summary().learners == 8
    assert_array_equal(steps[0].clusters[:2], steps[1].clusters[:2])
    other = count_clusters(GRID * 1e3 + 1e6, np.where(labels, "b", "a"), threads=2, rng=1)
    assert_allclose(other.clusters, steps[-1].clusters)

    keep = np.arange(12).reshape(3, 4) % 2 == 0
    summary, kept = other.summary(keep), other.clusters[keep]
    assert summary.clusters == pytest.approx(kept.mean())
    assert summary.clusters_error == pytest.approx(kept.std(ddof=1) / np.sqrt(6))
    assert np.isnan(other.summary(False).clusters)


def test_it_takes_one_core_unless_asked_for_more(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    threads, sample = set(), catlib.Dpmm.sample

    def watched(*arguments):
        threads.add(threading.current_thread())
        return sample(*arguments)

    monkeypatch.setattr(catlib.Dpmm, "sample", watched)
    count_clusters(GRID, [CHESSBOARD] * 24, rng=0)
    assert threads == {threading.current_thread()}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"labels": RULE[:10]}, "each of the 64 stimuli"),
        ({"labels": [RULE, [*RULE[:-1], np.nan]]}, "learner 1 to stimulus 63"),
        ({"sweeps": 3}, "sweeps"),
        ({"stimuli": np.zeros((64, 2))}, "two that differ"),
        ({"labels": [RULE] * 200, "sweeps": 10**7}, "at most"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        count_clusters(**{"stimuli": GRID, "labels": RULE} | arguments)
