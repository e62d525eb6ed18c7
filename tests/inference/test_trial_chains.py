"""Chains that are carried through the trials, against enumeration and against learning afresh."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import catlib
from catlib.core.training import UNLABELLED, UNTAUGHT, Training
from catlib.inference.crp.trials import ChainPools
from catlib.inference.units import Standardised
from catlib.stimuli.classic import CUBE
from tests.enumeration import blocks, cluster_marginal, log_restaurant, partitions

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def repeated(stimuli, labels, runs, categories=2):
    items = np.tile(np.arange(len(labels)), (runs, 1))
    return Training(stimuli, items, np.tile(labels, (runs, 1)), categories)


def followed(model, trials, first=0):
    scored = np.arange(trials.items.shape[1]) >= np.full((len(trials), 1), first)
    return model.recall_trials(trials, scored, np.random.default_rng(0))


def test_each_trial_has_the_density_that_enumeration_gives():
    stimuli = np.array([[0, 0], [4, 1], [0.5, 0.2], [3, -3], [9, 2], [0.2, 1], [3.5, -2]]) + 50
    model = catlib.Dpmm(concentration=0.7, spread=0.5)
    found = np.exp(followed(model, repeated(stimuli, [0] * 7, 2000, 1))).mean(axis=0)[:, 0]
    for trial in range(2, 7):
        marginal = cluster_marginal(model, stimuli[:trial])
        before, after = (
            np.logaddexp.reduce(
                [
                    log_restaurant(each, 0.7) + sum(marginal(items[own]) for own in blocks(each))
                    for each in partitions(len(items))
                ]
            )
            for items in (stimuli[:trial], stimuli[: trial + 1])
        )
        assert found[trial] == pytest.approx(np.exp(after - before), rel=0.06)


@pytest.mark.parametrize(
    ("model", "binary", "first"),
    [
        (catlib.Dpmm(), False, 0),
        (catlib.Dpmm(infer_concentration=True, covariance="diagonal", base_rates=True), False, 30),
        (catlib.Refresh(), False, 0),
        (catlib.Refresh(revisits=40), False, 0),
        (catlib.Hdp(concentration=5), False, 30),
        (catlib.Hdp(concentration=3, shared_concentration=2, value_prior=0.2), True, 0),
    ],
    ids=lambda each: getattr(each, "title", ""),
)
def test_each_trial_is_answered_as_by_a_learner_who_starts_afresh(model, binary, first):
    rng = np.random.default_rng(1)
    corners = rng.integers(8, size=48)
    stimuli = CUBE[corners] if binary else CUBE[corners, :2] + rng.normal(0, 0.25, (48, 2))
    labels = (CUBE[corners, 0] != CUBE[corners, 1]).astype(int)
    labels[[5, 20]], labels[9], labels[40:] = UNTAUGHT, UNLABELLED, UNTAUGHT
    trials = repeated(stimuli, labels, 200)
    found, gaps = model.choose(followed(model, trials, first)).mean(axis=0), []
    for start, stop in (3, 4), (8, 9), (15, 16), (25, 26), (30, 31), (37, 38), (40, 48):
        if start >= first:
            memory = model.remember(trials.first(start), rng)
            afresh = model.choose(model.recall(memory, stimuli[None, start:stop])).mean(axis=0)
            gaps.extend(np.abs(found[start:stop] - afresh)[:, 0])
    # REFRESH's shapes settle slowly, so by default they lag a little, as the manual says.
    lag = 2 if model == catlib.Refresh() else 1
    assert max(gaps) < 0.06 * lag and np.mean(gaps) < 0.015 * lag


@given(seed=st.integers(0, 10**6), origin=st.sampled_from([0.0, 1e9]))
def test_running_units_are_those_of_the_items_so_far(seed, origin):
    rng = np.random.default_rng(seed)
    labels = rng.choice([0, UNLABELLED, UNTAUGHT], (3, 7))
    trials = Training(rng.normal(size=(3, 2)) + origin, rng.integers(3, size=(3, 7)), labels, 1)
    running = Standardised.before_each(trials)
    for slot in range(7):
        so_far = Standardised.of(trials.first(slot))
        assert_allclose(running.origin[:, [slot]], so_far.origin, rtol=1e-14, atol=1e-14)
        assert_allclose(running.unit[:, [slot]], so_far.unit, rtol=1e-5)


@given(st.lists(st.integers(0, 2), min_size=1, max_size=12), st.integers(1, 5))
def test_a_learner_averages_distinct_chains_that_met_its_own_trials(kinds, samples):
    items = np.array(kinds)[:, None]
    pools = ChainPools.of(Training(CUBE, items, 0 * items, 1), items >= 0, samples)
    assert_array_equal(items[pools.examples[pools.owners[pools.chosen]], 0], [kinds] * samples)
    assert all(len(set(chains)) == samples for chains in pools.chosen.T)
    assert set(pools.chosen.flat) == set(range(len(pools.owners)))
    logs = np.random.default_rng(0).normal(-2000, 20, (len(pools.owners), 3))
    expected = np.logaddexp.reduce(logs[pools.chosen], axis=0) - np.log(samples)
    assert_allclose(pools.log_means(logs), expected)
