"""Sequentially allocated splits and merges (Dahl, 2003), which single moves seldom achieve."""

import math

import numpy as np

from ...arrays import Array
from ..compiled import part
from .conjugate import COUNT, Family, add, combine, copy_row, derive, log_marginal, log_predictive
from .partitions import log_split_odds, pick, seat
from .samples import SPARE_ROWS, Chain, open_cluster, vacancy


@part
def split_or_merge(
    chain: Chain, end: int, fixed: int, stop: int, concentration: float, rng: np.random.Generator
) -> int:
    """Propose to part two items of a group if they are together, and else to join their clusters.

    Returns the rows in use.
    """
    family, _, table, items, groups, seats, _, popularity = chain
    rows, members, components, _, _, order = table
    spare, first = len(popularity), len(popularity) + SPARE_ROWS
    if stop - fixed < 2:
        return end
    stayer = fixed + int(rng.random() * (stop - fixed))
    group, peers = groups[stayer], 0
    for item in range(fixed, stop):
        if groups[item] == group and item != stayer:
            order[0, peers] = item
            peers += 1
    if group < 0 or peers == 0:
        return end
    leaver = order[0, int(rng.random() * peers)]
    home, away = first + seats[stayer], first + seats[leaver]
    splitting, whole = home == away, home
    home_prior, away_prior = components[home], components[away]
    threshold = math.log(1 - rng.random())
    if splitting:
        away_prior = pick(popularity, len(popularity), rng.random())
    else:
        whole = spare + 2
        combine(family, rows, whole, home, away, away_prior)
    log_whole = log_marginal(family, rows, whole, home_prior)
    # The chance of proposing the present split is at most 1, so most merges are refused here.
    if not splitting:
        odds = _log_apart(family, rows, home, home_prior, away, away_prior, concentration)
        if log_whole - odds < threshold:
            return end

    count = 0
    for item in range(fixed, stop):
        involved = seats[item] == seats[stayer] or seats[item] == seats[leaver]
        if involved and item != stayer and item != leaver:
            place = int(rng.random() * (count + 1))
            order[0, count] = order[0, place]
            order[0, place] = item
            count += 1
    for side in range(2):
        copy_row(rows, spare + side, away_prior if side else home_prior)
        add(family, rows, spare + side, items, leaver if side else stayer, 1.0)
        derive(family, rows, spare + side)
    log_proposal = 0.0
    for place in range(count):
        item, log_staying = order[0, place], 0.0
        for side in range(2):
            log_density = log_predictive(family, rows, spare + side, items, item, False)
            log_staying += -log_density if side else log_density
        leaving = 1 / (1 + math.exp(log_staying) * rows[spare, COUNT] / rows[spare + 1, COUNT])
        side = int(rng.random() < leaving if splitting else seats[item] == seats[leaver])
        log_proposal += math.log(leaving if side else 1 - leaving)
        order[1, place] = side
        add(family, rows, spare + side, items, item, 1.0)
        # A proposal may rest on slightly stale clusters, as long as its reverse does too.
        size = int(rows[spare + side, COUNT])
        if size < 4 or size % 4 == 0:
            derive(family, rows, spare + side)
    for side in range(2):
        derive(family, rows, spare + side)
    odds = _log_apart(family, rows, spare, home_prior, spare + 1, away_prior, concentration)
    log_split = odds - log_whole - log_proposal
    if (log_split if splitting else -log_split) < threshold:
        return end

    source, target = away, home
    if splitting:
        source, target = home, vacancy(rows, first, end)
        open_cluster(rows, members, target, spare + 1)
        components[target] = away_prior
    else:
        rows[away, COUNT] = 0.0
    copy_row(rows, home, spare if splitting else whole)
    order[0, count], order[1, count] = leaver, 1
    for place in range(count + 1):
        if order[1, place]:
            seats[order[0, place]] = target - first
            seat(members, source, group, -1.0)
            seat(members, target, group, 1.0)
    return max(end, target + 1)


@part
def _log_apart(
    family: Family,
    rows: Array,
    one: int,
    one_prior: int,
    other: int,
    other_prior: int,
    concentration: float,
) -> float:
    prior = log_split_odds(rows[one, COUNT], rows[other, COUNT], concentration)
    likelihood = log_marginal(family, rows, one, one_prior)
    return prior + likelihood + log_marginal(family, rows, other, other_prior)
