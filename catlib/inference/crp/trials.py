"""Gibbs chains that are carried through a sequence of trials.

A chain predicts each trial from its partition, and then seats the trial's item. It sweeps through
the earlier items ever more seldom as they pile up, which keeps the work of a trial level.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Indices, Mask
from ...core.training import Training
from ..compiled import STEPS_BETWEEN_YIELDS, compiled, part
from .gibbs import Schedule, count_groups, move_items, sweep_once
from .gibbs_components import expect_popularity
from .samples import (
    SPARE_ROWS,
    Chain,
    ClusterTable,
    PartitionProblem,
    Samples,
    add_densities,
    gather,
    new_table,
)

# The prior follows the items once their unit or their mean has moved by this share of the unit.
# It is much broader for a cluster's centre than for its spread.
_UNIT_DRIFT, _ORIGIN_DRIFT = 0.02, 0.1
# A sweep proposes a split or merge for each cluster, but no more than this for each item.
_PROPOSALS = 0.125
# While nearly every item has its own cluster, a sweep is slow and changes little. So the number of
# sweeps is scaled by the share of items that have joined a cluster, with this many added to them.
_HEAD_START = 8
# With more clusters than this, predictions use each one's sampled component instead of summing
# over the components, since the sampling noise averages out.
_MANY_CLUSTERS = 24
# Before test trials, REFRESH's components get one extra update for every so many revisits.
_REVISITS_A_TURN = 6


class ChainPools(NamedTuple):
    """c chains for b learners, of whom those with the same trials share a pool.

    A pool has a chain for each of its learners, and never fewer than the s that one averages over.

    Attributes
    ----------
    examples : (pools,) a learner of each
    owners : (c,) each chain's pool, in rising order
    chosen : (s, b) each learner's chains
    """

    examples: Indices
    owners: Indices
    chosen: Indices

    @classmethod
    def of(cls, trials: Training, scored: Mask, samples: int) -> "ChainPools":
        twins: dict[bytes, list[int]] = {}
        for learner, row in enumerate(np.hstack([trials.items, trials.labels, scored])):
            twins.setdefault(row.tobytes(), []).append(learner)
        counts = np.array([len(each) for each in twins.values()])
        learners, sizes = np.concatenate(list(twins.values())), np.maximum(counts, samples)
        pools = np.repeat(np.arange(len(counts)), counts)
        places = np.arange(len(pools)) - (counts.cumsum() - counts)[pools]
        chosen = np.empty((samples, len(trials)), np.intp)
        chosen[:, learners] = (places + np.arange(samples)[:, None]) % sizes[pools]
        chosen[:, learners] += (sizes.cumsum() - sizes)[pools]
        return cls(learners[places == 0], np.repeat(np.arange(len(sizes)), sizes), chosen)

    def log_means(self, logs: Array) -> Array:
        """(b, ...) from (c, ...): the log of the mean over each learner's chains."""
        firsts = np.flatnonzero(np.diff(self.owners, prepend=-1))
        peaks = np.array([each.max(axis=0) for each in np.split(logs, firsts[1:])])
        ratios = np.exp((logs - peaks[self.owners]).clip(-700))
        total = sum(ratios[chains] for chains in self.chosen)
        return np.log(total / len(self.chosen)) + peaks[self.owners[self.chosen[0]]]


class Course(NamedTuple):
    """What c chains are to do with the trials of b learners.

    Attributes
    ----------
    known : the leading slots that their first states have already learned
    revisits : the items that they reconsider for each slot
    owners : (c,) each chain's learner
    scored : (b, n) the slots to predict
    origins, units : (b, n, d) and (b, n), those of the prior before each slot
    """

    known: int
    revisits: int
    expect_new: bool
    owners: Indices
    scored: Mask
    origins: Array
    units: Array


def follow_trials(
    problem: PartitionProblem,
    start: Samples,
    schedule: Schedule,
    course: Course,
    rng: np.random.Generator,
) -> Array:
    """(c, n, k): each chain's log density of each scored item, given the slots before it.

    The problem's items are in the data's units. Each chain goes on from its one state in `start`.
    """
    table = new_table(problem, start.scales.shape[2])
    densities = np.zeros((len(course.owners), problem.groups.shape[1], problem.crp.categories))
    _follow(problem, start, schedule, course, table, densities, rng)
    return densities


@compiled
def _follow(
    problem: PartitionProblem,
    state: Samples,
    schedule: Schedule,
    course: Course,
    table: ClusterTable,
    densities: Array,
    rng: np.random.Generator,
) -> Iterator[None]:
    family, crp, pull = problem.family, problem.crp, schedule.component_concentration
    _, slots, categories = densities.shape
    items, totals = np.empty((slots, family.features)), np.empty((slots, categories))
    sizes, mass = np.empty(categories + 1), np.empty(categories)
    expected = np.empty(state.scales.shape[2])
    spare, first, steps = np.empty((3, categories + len(expected))), len(expected) + SPARE_ROWS, 0
    for number in range(len(densities)):
        learner, peaks = course.owners[number], densities[number]
        stimuli, groups = problem.items[learner], problem.groups[learner]
        origins, units = course.origins[learner], course.units[learner]
        seats, concentration = state.assignments[number, 0], state.concentrations[number, 0]
        scales, popularity = state.scales[number, 0], state.popularity[number, 0]
        chain = Chain(family, crp, table, items, groups, seats, scales, popularity)
        count_groups(groups[: course.known], sizes)
        for slot in range(slots):
            table.components[first + slot] = state.components[number, 0, slot]
            table.shares[first + slot] = state.shares[number, 0, slot]
        start, measured, end, owed, proposals = course.known, -1, 0, 0.0, 0.0
        while start < slots:
            # A stretch ends with the next item that is studied.
            stop, asked = start + 1, course.scored[learner, start]
            while stop < slots and groups[stop - 1] < 0:
                stop, asked = stop + 1, asked or course.scored[learner, stop]
            if stop == slots and not asked:
                break
            renewed = measured < 0 or _drifted(origins, units, measured, start)
            measured = start if renewed else measured
            for slot in range(0 if renewed else start, stop):
                for feature in range(family.features):
                    gap = (stimuli[slot, feature] - origins[measured, feature]) / units[measured]
                    items[slot, feature] = min(max(gap, -1e60), 1e60)
            if renewed:
                end = gather(chain, start)
            # A run of test trials is predicted from one partition, so each adds twice the revisits.
            joined = min((start - (end - first) + _HEAD_START) / max(start, 1), 1.0)
            owed += course.revisits * (2 * (stop - start) - 1) * joined
            owed = min(owed, schedule.sweeps * start)
            sweeps, owed = int(owed // max(start, 1)), owed % max(start, 1)
            # Components mix slowly, so negative turns update them while the seats stay fixed.
            turns = min(course.revisits * (stop - start) // _REVISITS_A_TURN, schedule.sweeps)
            for turn in range(-turns if pull and stop > start + 1 else 0, sweeps):
                proposals += min(end - first, _PROPOSALS * start) if turn >= 0 else 0.0
                fixed = 0 if turn >= 0 else start
                end, _, concentration = sweep_once(
                    chain, schedule, end, fixed, start, sizes, concentration, int(proposals), rng
                )
                proposals %= 1
                steps += start * end * table.rows.shape[1]
                if steps > STEPS_BETWEEN_YIELDS:
                    steps = 0
                    yield

            if asked:
                shared = 0.0
                for cluster in range(first, first if course.expect_new else end):
                    shared += concentration * table.shares[cluster]
                for category in range(categories):
                    mass[category] = max(sizes[category] + shared, 1e-300)
                peaks[start:stop], totals[start:stop] = -1e300, 0.0
                if pull:
                    expect_popularity(table, end, pull, expected)
                add_densities(
                    chain, end, concentration, expected if pull else popularity, mass,
                    course.expect_new, end - first > _MANY_CLUSTERS, items[start:stop], spare,
                    peaks[start:stop], totals[start:stop],
                )  # fmt: skip
                log_volume = family.features * math.log(units[measured])
                for slot in range(start, stop):
                    for category in range(categories):
                        total = max(totals[slot, category], 1e-300)
                        peaks[slot, category] += math.log(total) - log_volume
            if stop < slots:
                end = move_items(chain, end, stop - 1, stop, concentration, rng)
                sizes[groups[stop - 1]] += 1
            start, steps = stop, steps + (stop - start) * end * table.rows.shape[1]
            if steps > STEPS_BETWEEN_YIELDS:
                steps = 0
                yield


@part
def _drifted(origins: Array, units: Array, then: int, now: int) -> bool:
    square = 0.0
    for feature in range(origins.shape[1]):
        square += ((origins[now, feature] - origins[then, feature]) / units[now]) ** 2
    moved = square > origins.shape[1] * _ORIGIN_DRIFT**2
    return moved or abs(units[then] / units[now] - 1) > _UNIT_DRIFT
