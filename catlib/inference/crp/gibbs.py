"""Collapsed Gibbs sampling of partitions, for a batch of learners.

Items move one at a time (Neal, 2000, algorithms 3 and 8) and whole clusters split and merge
(Dahl, 2003). Clusters shared between groups follow Teh et al. (2006, section 5.3).
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Indices
from ..compiled import STEPS_BETWEEN_YIELDS, compiled, part
from .conjugate import COUNT, add, derive, log_predictive
from .gibbs_components import choose_components, expect_popularity, revise_components
from .gibbs_splits import split_or_merge
from .partitions import (
    draw_concentration,
    draw_tables,
    opening_weight,
    pick,
    seat,
    seat_weight,
    weigh,
)
from .samples import (
    SPARE_ROWS,
    Chain,
    ClusterTable,
    PartitionProblem,
    Samples,
    gather,
    load,
    new_table,
    open_cluster,
    vacancy,
)


class Schedule(NamedTuple):
    """What a run does.

    Attributes
    ----------
    samples : the states kept, evenly spaced over the second half of the sweeps
    splits : the splits or merges proposed in a sweep, where no cluster can span groups
    fixed : the leading items that stay where they start
    infer_concentration : under a Gamma(1, 1) prior
    component_concentration : of the components' popularity; at 0 the components stay as given
    """

    sweeps: int
    samples: int
    splits: float
    fixed: int = 0
    infer_concentration: bool = False
    component_concentration: float = 0.0


class GibbsRun(NamedTuple):
    """The states kept, and the number of clusters and the concentration (b, sweeps)."""

    samples: Samples
    clusters: Array
    concentrations: Array


def sample_partitions(
    problem: PartitionProblem, start: Samples, schedule: Schedule, rng: np.random.Generator
) -> GibbsRun:
    """Run one chain for each learner from its last state in `start`.

    Items that start without a cluster are seated in order by the first sweep.
    """
    schedule = schedule._replace(samples=min(schedule.samples, schedule.sweeps))
    state = start.state(-1)
    kept = Samples._make(field.repeat(schedule.samples, axis=1) for field in state)
    run = GibbsRun(kept, *np.empty((2, len(problem.groups), schedule.sweeps)))
    table = new_table(problem, start.scales.shape[2])
    _run(problem, state, schedule, table, run, rng)
    return run


@compiled
def _run(
    problem: PartitionProblem,
    state: Samples,
    schedule: Schedule,
    table: ClusterTable,
    run: GibbsRun,
    rng: np.random.Generator,
) -> Iterator[None]:
    kept, slots, last = run.samples, problem.groups.shape[1], state.scales.shape[1] - 1
    spacing = max(schedule.sweeps // (2 * schedule.samples), 1)
    sizes, steps = np.empty(problem.crp.categories + 1), 0
    for learner in range(len(problem.groups)):
        chain, end = load(problem, state, learner, last, table)
        scales, concentration = chain.scales, state.concentrations[learner, last]
        first = len(scales) + SPARE_ROWS
        count_groups(chain.groups, sizes)
        for sweep in range(schedule.sweeps):
            proposals = int((sweep + 1) * schedule.splits) - int(sweep * schedule.splits)
            end, clusters, concentration = sweep_once(
                chain, schedule, end, schedule.fixed, slots, sizes, concentration, proposals, rng
            )
            run.clusters[learner, sweep] = clusters
            run.concentrations[learner, sweep] = concentration
            steps += slots * (clusters + 1) * table.rows.shape[1]
            if steps > STEPS_BETWEEN_YIELDS:
                steps = 0
                yield

            later, between = divmod(schedule.sweeps - 1 - sweep, spacing)
            if later < schedule.samples and not between:
                sample = schedule.samples - 1 - later
                kept.concentrations[learner, sample] = concentration
                for item in range(slots):
                    kept.assignments[learner, sample, item] = chain.seats[item]
                    kept.components[learner, sample, item] = table.components[first + item]
                    kept.shares[learner, sample, item] = table.shares[first + item]
                if schedule.component_concentration:
                    expected = kept.popularity[learner, sample]
                    expect_popularity(table, end, schedule.component_concentration, expected)
                    for component in range(len(scales)):
                        for cell in range(scales.shape[1]):
                            kept.scales[learner, sample, component, cell] = scales[component, cell]


@part
def count_groups(groups: Indices, sizes: Array) -> None:
    sizes[:] = 0
    for item in range(len(groups)):
        if groups[item] >= 0:
            sizes[groups[item]] += 1


@part
def sweep_once(
    chain: Chain,
    schedule: Schedule,
    end: int,
    fixed: int,
    stop: int,
    sizes: Array,
    concentration: float,
    proposals: int,
    rng: np.random.Generator,
) -> tuple[int, int, float]:
    """Redraw the state of the items before `stop`, but for the seats of the `fixed` first ones.

    `sizes` (k + 1,) counts the items of each group, and `proposals` the splits or merges to try.
    Returns the rows in use, the clusters and the concentration.
    """
    crp, table = chain.crp, chain.table
    first, sharing = len(chain.scales) + SPARE_ROWS, crp.shared_concentration < math.inf
    if schedule.component_concentration:
        revise_components(chain, end, schedule.component_concentration, rng)
        end = gather(chain, stop)
    end = move_items(chain, end, fixed, stop, concentration, rng)
    for _ in range(0 if sharing or crp.label_prior else proposals):
        end = split_or_merge(chain, end, fixed, stop, concentration, rng)
    if len(chain.scales) > 1:
        choose_components(chain, end, rng)
    if sharing:
        _draw_shares(chain, end, concentration, rng)
    clusters = 0
    for cluster in range(first, end):
        clusters += table.rows[cluster, COUNT] > 0
    if schedule.infer_concentration and not fixed:
        concentration = draw_concentration(concentration, clusters, sizes, rng)
    return end, clusters, concentration


@part
def move_items(
    chain: Chain, end: int, fixed: int, stop: int, concentration: float, rng: np.random.Generator
) -> int:
    """Draw the cluster of each item from `fixed` to `stop`. Returns the rows in use."""
    family, crp, table, items, groups, seats, _, popularity = chain
    rows, members, components, shares, work, order = table
    weights, logs, options, first = work[0], work[1], order[0], len(popularity) + SPARE_ROWS
    unshared = 1.0
    for cluster in range(first, end):
        unshared -= shares[cluster]
    for item in range(fixed, stop):
        group, own = groups[item], first + seats[item] if seats[item] >= 0 else -1
        if group < 0:
            continue
        # One new cluster is on offer, with the component of the cluster that the item empties,
        # or else one from the prior.
        offered = 0
        if own >= 0 and rows[own, COUNT] == 1:
            offered, unshared = components[own], unshared + shares[own]
            rows[own, COUNT], shares[own], own = 0.0, 0.0, -1
        elif len(popularity) > 1:
            offered = pick(popularity, len(popularity), rng.random())
        count = 0
        for cluster in range(first, end):
            if rows[cluster, COUNT] > 0:
                shared = concentration * shares[cluster]
                weight = seat_weight(crp, members, cluster, group, cluster == own, shared)
                if weight > 0:
                    options[count], weights[count] = cluster, weight
                    count += 1
        options[count] = offered
        weights[count] = opening_weight(crp, group, concentration * max(unshared, 1e-16))
        for option in range(count + 1):
            row = options[option]
            logs[option] = log_predictive(family, rows, row, items, item, row == own)
        total = weigh(weights, logs, count + 1)
        chosen = options[pick(weights, count + 1, total * rng.random())]
        if chosen == own:
            continue
        if own >= 0:
            add(family, rows, own, items, item, -1.0)
            seat(members, own, group, -1.0)
            derive(family, rows, own)
        if chosen < first:
            chosen = vacancy(rows, first, end)
            open_cluster(rows, members, chosen, offered)
            components[chosen], end = offered, max(end, chosen + 1)
            shares[chosen] = unshared * (1 - rng.random() ** (1 / crp.shared_concentration))
            unshared -= shares[chosen]
        add(family, rows, chosen, items, item, 1.0)
        seat(members, chosen, group, 1.0)
        derive(family, rows, chosen)
        seats[item] = chosen - first
    while end > first and rows[end - 1, COUNT] == 0:
        end -= 1
    return end


@part
def _draw_shares(chain: Chain, end: int, concentration: float, rng: np.random.Generator) -> None:
    """Draw the tables that serve each cluster, then its share of the shared process."""
    crp, table, first = chain.crp, chain.table, len(chain.scales) + SPARE_ROWS
    total = rng.standard_gamma(crp.shared_concentration)
    for cluster in range(first, end):
        if table.rows[cluster, COUNT] > 0:
            tables, weight = 0.0, concentration * table.shares[cluster]
            for group in range(crp.categories + 1):
                tables += draw_tables(table.members[cluster, group], weight, rng)
            table.shares[cluster] = rng.standard_gamma(tables)
            total += table.shares[cluster]
    for cluster in range(first, end):
        table.shares[cluster] /= total
