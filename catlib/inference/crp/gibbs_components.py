"""Gibbs steps for REFRESH's repository of covariance components (Heller et al., 2009).

Clusters draw their covariances from inverse-Wishart(scale_j, nu), and each scale is Wishart about
a round matrix with the same nu. Component 0 holds that round matrix. No cluster takes it while
the others are being learned; afterwards it stands for all those that no cluster has shaped.
"""

import math

import numpy as np

from ...arrays import Array
from ..compiled import part
from .conjugate import COUNT, Family, combine, mean_start, whiten
from .partitions import pick
from .samples import SPARE_ROWS, Chain, ClusterTable, weigh_components

# Repeated or collinear items would shrink a scale without end, so each gets this share of the
# round one added.
_FLOOR = 1e-3


@part
def add_wishart(
    family: Family,
    whitener: Array,
    freedom: float,
    out: Array,
    work: Array,
    rng: np.random.Generator,
) -> None:
    """Add a Wishart draw with scale W'W to each block of `out`, by Bartlett's decomposition.

    `whitener` W and `out` are lower triangles (d * block,); `work` is (block,).
    """
    block = family.block
    for corner in range(0, len(out), block * block):
        for column in range(block):
            work[:block] = 0.0
            for line in range(column, block):
                if line == column:
                    entry = math.sqrt(2 * rng.standard_gamma((freedom - column) / 2))
                else:
                    entry = rng.standard_normal()
                for cell in range(line + 1):
                    work[cell] += entry * whitener[corner + line * block + cell]
            for line in range(block):
                for cell in range(line + 1):
                    out[corner + line * block + cell] += work[line] * work[cell]


@part
def choose_components(chain: Chain, end: int, rng: np.random.Generator) -> None:
    """Draw each cluster's component, with its mean and covariance integrated out."""
    family, table, popularity = chain.family, chain.table, chain.popularity
    odds, logs = table.work[0], table.work[1]
    for cluster in range(len(popularity) + SPARE_ROWS, end):
        if table.rows[cluster, COUNT] > 0:
            total = weigh_components(family, table, cluster, popularity, odds, logs)
            chosen = pick(odds, len(popularity), total * rng.random())
            combine(family, table.rows, cluster, cluster, chosen, table.components[cluster])
            table.components[cluster] = chosen


@part
def revise_components(
    chain: Chain, end: int, concentration: float, rng: np.random.Generator
) -> None:
    """Draw each cluster's precision, then each component's scale and popularity given those."""
    family, _, table, _, _, _, scales, popularity = chain
    count, cells = scales.shape
    precisions, work = table.rows[count : count + 1, :], table.rows[count + 1]
    whitener, total = mean_start(family) + family.features, 0.0
    for component in range(1, count):
        for cell in range(cells):
            round_scale = scales[0, cell]
            precisions[0, cell] = family.freedom / round_scale if round_scale else 0.0
            scales[component, cell] = _FLOOR * round_scale
        users = 0
        for cluster in range(count + SPARE_ROWS, end):
            size = table.rows[cluster, COUNT]
            if size > 0 and table.components[cluster] == component:
                users += 1
                posterior, own = table.rows[cluster, whitener:], precisions[0, :cells]
                add_wishart(family, posterior, family.freedom + size, own, work, rng)
        whiten(precisions, 0, 0, family.features, family.block)
        freedom = family.freedom * (1 + users)
        add_wishart(family, precisions[0], freedom, scales[component], work, rng)
        popularity[component] = rng.standard_gamma(users + concentration / (count - 1)) + 1e-100
        total += popularity[component]
    popularity[0] = 0.0
    for component in range(1, count):
        popularity[component] /= total


@part
def expect_popularity(
    table: ClusterTable, end: int, concentration: float, popularity: Array
) -> None:
    """The chance that a new cluster takes each component that two or more items have shaped."""
    count, total = len(popularity), concentration
    popularity[:] = 0.0
    for cluster in range(count + SPARE_ROWS, end):
        if table.rows[cluster, COUNT] > 1:
            popularity[table.components[cluster]] += 1
            total += 1
    for component in range(1, count):
        owner = component if popularity[component] > 0 else 0
        popularity[owner] += concentration / (count - 1)
    for component in range(count):
        popularity[component] /= total
