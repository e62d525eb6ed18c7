"""Samples of a mixture's posterior, and what they predict."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Indices
from ..compiled import STEPS_BETWEEN_YIELDS, compiled, inlined, part
from .conjugate import (
    COUNT,
    Family,
    add,
    combine,
    copy_row,
    derive,
    log_marginal,
    log_predictive,
    set_prior,
)
from .partitions import CrpPrior, opening_weight, seat, seat_weight, weigh

# A cluster of at most this many items says little about its component, so predictions sum over
# the components instead of trusting the one that was sampled.
_FEW_ITEMS = 3
#: The rows after the priors, in a table of clusters, that are kept for trying things out.
SPARE_ROWS = 3
#: The most numbers in a table of clusters.
MAX_CELLS = 2**30


class PartitionProblem(NamedTuple):
    """What a batch of learners must partition.

    Attributes
    ----------
    items : (b, n, d), standardised or coded for the family
    groups : (b, n) as in `partitions.py`; below 0 for a slot that teaches nothing
    """

    family: Family
    crp: CrpPrior
    items: Array
    groups: Indices

    @property
    def sizes(self) -> Indices:
        """(b, k + 1): the items of each group."""
        groups = np.arange(self.crp.categories + 1)[:, None]
        return (self.groups[:, None] == groups).sum(axis=-1)


class Samples(NamedTuple):
    """s states of each of b learners.

    A component is a prior from which clusters are opened. Only REFRESH has more than one.

    Attributes
    ----------
    assignments : (b, s, n) each item's cluster, below n, or -1
    components : (b, s, n) each cluster's component
    shares : (b, s, n) each cluster's weight in the process that groups share
    concentrations : (b, s)
    scales : (b, s, j, d * block) each component, as `conjugate.set_prior` takes it
    popularity : (b, s, j) each component's probability for a new cluster
    """

    assignments: Indices
    components: Indices
    shares: Array
    concentrations: Array
    scales: Array
    popularity: Array

    @classmethod
    def of(cls, assignments: Indices, concentration: float, scale: Array) -> "Samples":
        """These partitions (b, s, n), with one component and no shared clusters."""
        shape = assignments.shape
        return cls(
            np.array(assignments, dtype=np.intp, order="C"),
            np.zeros(shape, dtype=np.intp),
            np.zeros(shape),
            np.full(shape[:2], float(concentration)),
            np.tile(scale, (*shape[:2], 1, 1)),
            np.ones((*shape[:2], 1)),
        )

    def state(self, sample: int) -> "Samples":
        """A copy of one state of each learner."""
        return Samples._make(field.take([sample], axis=1) for field in self)

    def extended(self, count: int) -> "Samples":
        """With room for `count` more items, which have no cluster yet."""

        def padded(field: np.ndarray, value: int) -> np.ndarray:
            return np.concatenate([field, np.full((*field.shape[:2], count), value)], axis=2)

        return self._replace(
            assignments=padded(self.assignments, -1),
            components=padded(self.components, 0),
            shares=padded(self.shares, 0),
        )


class ClusterTable(NamedTuple):
    """The clusters of one state, by row: the components, the spare rows, then the clusters.

    `work` and `order` (2, rows) are scratch space for the sampler.
    """

    rows: Array
    members: Array
    components: Indices
    shares: Array
    work: Array
    order: Indices


class Chain(NamedTuple):
    """One learner's problem and the state of its sampler, which each step changes in place.

    The arrays are that learner's part of a `PartitionProblem` and of one of its `Samples`, whose
    assignments are the `seats`.
    """

    family: Family
    crp: CrpPrior
    table: ClusterTable
    items: Array
    groups: Indices
    seats: Indices
    scales: Array
    popularity: Array


def room(rows: int, width: int) -> Array:
    """Space for clusters. Rows that are never opened are never touched, and cost no memory."""
    if rows * width > MAX_CELLS:
        raise ValueError(
            f"There could be {rows:,} clusters of {width:,} numbers, which is over the limit of "
            f"{MAX_CELLS:,} numbers. Use fewer stimuli, features or particles."
        )
    return np.empty((rows, width))


def new_table(problem: PartitionProblem, components: int) -> ClusterTable:
    """Room for every item to be alone."""
    capacity = components + SPARE_ROWS + problem.groups.shape[1] + 1
    return ClusterTable(
        room(capacity, problem.family.width),
        room(capacity, problem.crp.categories + 2),
        np.zeros(capacity, dtype=np.intp),
        np.zeros(capacity),
        np.empty((2, capacity)),
        np.empty((2, capacity), dtype=np.intp),
    )


@part
def open_cluster(rows: Array, members: Array, cluster: int, prior: int) -> None:
    copy_row(rows, cluster, prior)
    members[cluster] = 0.0


@part
def vacancy(rows: Array, first: int, end: int) -> int:
    """The first row from `first` on that holds no cluster."""
    while first < end and rows[first, COUNT] > 0:
        first += 1
    return first


@part
def gather(chain: Chain, stop: int) -> int:
    """Fill the table from its components and the items before `stop`. Returns the rows in use."""
    family, _, table, items, groups, seats, scales, _ = chain
    rows, members, first = table.rows, table.members, len(scales) + SPARE_ROWS
    for component in range(len(scales)):
        set_prior(family, rows, component, scales[component])
    end = first
    for item in range(stop):
        if seats[item] >= 0:
            cluster = first + seats[item]
            while end <= cluster:
                open_cluster(rows, members, end, table.components[end])
                end += 1
            add(family, rows, cluster, items, item, 1.0)
            seat(members, cluster, groups[item], 1.0)
    for cluster in range(first, end):
        derive(family, rows, cluster)
    return end


@compiled
def load(
    problem: PartitionProblem, samples: Samples, learner: int, sample: int, table: ClusterTable
) -> tuple[Chain, int]:
    """One state as a chain, with the table filled, and the rows in use."""
    scales, seats = samples.scales[learner, sample], samples.assignments[learner, sample]
    first, popularity = len(scales) + SPARE_ROWS, samples.popularity[learner, sample]
    for cluster in range(len(seats)):
        table.components[first + cluster] = samples.components[learner, sample, cluster]
        table.shares[first + cluster] = samples.shares[learner, sample, cluster]
    items, groups = problem.items[learner], problem.groups[learner]
    chain = Chain(problem.family, problem.crp, table, items, groups, seats, scales, popularity)
    return chain, gather(chain, len(seats))


@part
def weigh_components(
    family: Family, table: ClusterTable, cluster: int, popularity: Array, odds: Array, logs: Array
) -> float:
    """Set `odds` (j,) to the posterior odds of a cluster's component, and return their sum."""
    spare = len(popularity)
    for component in range(len(popularity)):
        odds[component], logs[component] = popularity[component], -math.inf
        if popularity[component] > 0:
            combine(family, table.rows, spare, cluster, component, table.components[cluster])
            logs[component] = log_marginal(family, table.rows, spare, component)
    return weigh(odds, logs, len(popularity))


@inlined
def accumulate(
    family: Family,
    rows: Array,
    row: int,
    probes: Array,
    weights: Array,
    factor: float,
    peaks: Array,
    totals: Array,
) -> None:
    """Add a cluster's weighted density to sums (m, g) that stand for totals * exp(peaks)."""
    first, stop = len(weights), 0
    for group in range(len(weights)):
        if weights[group] * factor > 0:
            first, stop = min(first, group), group + 1
    for probe in range(len(probes) if stop else 0):
        log_density = log_predictive(family, rows, row, probes, probe, False)
        for group in range(first, stop):
            weight, gap = weights[group] * factor, log_density - peaks[probe, group]
            if weight > 0 and gap > 0:
                totals[probe, group] = totals[probe, group] * math.exp(-gap) + weight
                peaks[probe, group] = log_density
            elif weight > 0:
                totals[probe, group] += weight * math.exp(gap)


@part
def add_densities(
    chain: Chain,
    end: int,
    concentration: float,
    popularity: Array,
    mass: Array,
    expect_new: bool,
    as_sampled: bool,
    probes: Array,
    work: Array,
    peaks: Array,
    totals: Array,
) -> None:
    """Add one state's density of each probe in each group to sums (m, g), as in `accumulate`.

    `mass` (g,) is the weight of each group's clusters, and `work` is (3, g + j). If `as_sampled`,
    even a small cluster keeps its component, or takes the round one if that is unshaped.
    """
    family, crp, table = chain.family, chain.crp, chain.table
    rows, spare, unshared = table.rows, len(popularity), 1.0
    weights, odds, logs = work[0, : len(mass)], work[1], work[2]
    # The row after the clusters stands for one that has not been opened.
    for cluster in range(spare + SPARE_ROWS, end + expect_new):
        new = cluster == end
        if not new and rows[cluster, COUNT] == 0:
            continue
        share = unshared if new else table.shares[cluster]
        unshared -= share
        for group in range(len(weights)):
            weight = concentration * share
            if new:
                weight = opening_weight(crp, group, weight)
            else:
                weight = seat_weight(crp, table.members, cluster, group, False, weight)
            weights[group] = weight and weight / (mass[group] + concentration * expect_new)
        unsure = not new and spare > 1 and rows[cluster, COUNT] <= _FEW_ITEMS
        all_odds = 1.0
        if unsure and as_sampled:
            own = table.components[cluster]
            for component in range(spare):
                odds[component] = component == (own if popularity[own] > 0 else 0)
            unsure = not odds[own]
        elif unsure:
            all_odds = weigh_components(family, table, cluster, popularity, odds, logs)
        for component in range(spare if new or unsure else 1):
            row, factor = cluster, 1.0
            if new:
                row, factor = component, popularity[component]
            elif unsure:
                row, factor = spare, odds[component] / all_odds
                if factor:
                    combine(family, rows, spare, cluster, component, table.components[cluster])
            accumulate(family, rows, row, probes, weights, factor, peaks, totals)


@compiled
def _predict(
    problem: PartitionProblem,
    samples: Samples,
    table: ClusterTable,
    probes: Array,
    expect_new: bool,
    peaks: Array,
    totals: Array,
    mass: Array,
) -> Iterator[None]:
    work, steps = np.empty((3, mass.shape[1] + samples.scales.shape[2])), 0
    for learner in range(len(mass)):
        for sample in range(samples.scales.shape[1]):
            chain, end = load(problem, samples, learner, sample, table)
            cost = end * table.rows.shape[1]
            block = 1 + STEPS_BETWEEN_YIELDS // cost
            for start in range(0, probes.shape[1], block):
                stop = min(start + block, probes.shape[1])
                add_densities(
                    chain, end, samples.concentrations[learner, sample], chain.popularity,
                    mass[learner], expect_new, False, probes[learner, start:stop], work,
                    peaks[learner, start:stop], totals[learner, start:stop],
                )  # fmt: skip
                steps += (stop - start) * cost
                if steps > STEPS_BETWEEN_YIELDS:
                    steps = 0
                    yield


def predict(
    problem: PartitionProblem, samples: Samples, probes: Array, columns: int, expect_new: bool
) -> Array:
    """The log density of each probe in each of the first `columns` groups.

    Where the label is a feature, it is the joint density of the probe and the label.

    Parameters
    ----------
    probes : (b, m, d), in the units of the problem's items
    expect_new : whether a probe may come from a cluster that no item has opened

    Returns
    -------
    (b, m, columns)
    """
    peaks = np.full((*probes.shape[:2], columns), -1e300)
    totals = np.zeros_like(peaks)
    mass = problem.sizes[:, :columns].astype(float)
    if problem.crp.label_prior:
        mass[:] = problem.sizes.sum(axis=1, keepdims=True)
    if not expect_new:
        shared = samples.concentrations * samples.shares.sum(axis=-1)
        mass = np.maximum(mass + shared.mean(axis=1, keepdims=True), 1e-300)
    table = new_table(problem, samples.scales.shape[2])
    _predict(problem, samples, table, probes, expect_new, peaks, totals, mass)
    with np.errstate(divide="ignore"):
        return np.log(totals / samples.scales.shape[1]) + peaks


def spreads(problem: PartitionProblem, samples: Samples) -> Array:
    """(c, blocks, block, block): the scale of each cluster's predictive Student t, as a
    covariance, in the first learner's last state. Clusters are numbered as in `assignments`.
    """
    family, first = problem.family, samples.scales.shape[2] + SPARE_ROWS
    table = new_table(problem, first - SPARE_ROWS)
    rows = table.rows[first : load(problem, samples, 0, -1, table)[1]]
    shape = (len(rows), family.features // family.block, family.block, family.block)
    whiteners = np.tril(rows[:, -family.features * family.block :].reshape(shape))
    factors = np.linalg.inv(whiteners)
    freedom = family.freedom - family.block + 1 + rows[:, COUNT]
    return factors @ factors.swapaxes(-1, -2) / freedom[:, None, None, None]
