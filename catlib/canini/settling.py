"""Have chains converged, and on what? The analysis of Canini et al. (2011), for any chains."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import chdtrc, stdtr

from ..arrays import Array, Indices, Mask, Seed
from ..core.chains import ENDED, Chains
from ..core.information import entropy, label_counts, pairwise_variation
from ..settings import real_number, whole_number
from .medoids import k_medoids

#: Medoids are chosen among at most this many structures; all are then assigned to them.
MAX_CANDIDATES = 1000
MAX_CLUSTERS = 100
MAX_GENERATIONS = 500
#: The generations that the paper takes to show where chains settle.
LAST_GENERATIONS = 5
#: With fewer chains, no exchange of generations is rare enough to count as a difference.
FEWEST_CHAINS = 8
_LEVEL = 0.05
_BLOCK_CELLS = 2**20


@dataclass(frozen=True, eq=False)
class Convergence:
    """The kinds of structure in some chains, and whether generations differ in their kinds.

    Attributes
    ----------
    gallery : (c, s) each cluster's medoid as category codes, commonest first in `final_shares`
    assignments : (chains, generations + 1) the cluster of each structure, c if it is like none, or
        `ENDED` past the end of its chain
    final_shares : (c + 1,) the share of each cluster, and last of none, among the last five
        learners of every chain
    tested : the generations at which settling could be seen. At least five more must follow in
        half of the chains, and in no fewer than eight.
    settled_by : the first of those from which the chains show no further change, or None. Few
        chains show few changes, so this is no proof of convergence.
    chi_square : (generations + 1, generations + 1) Pearson's statistic for each two generations,
        in the chains that reach both
    chi_square_p : its usual p value, which takes the generations for independent samples
    permutation_p : its p value when each chain's two structures are exchanged at random, which
        allows for a learner resembling its teacher
    """

    gallery: Indices = field(repr=False)
    assignments: Indices = field(repr=False)
    final_shares: Array = field(repr=False)
    tested: range
    settled_by: int | None
    chi_square: Array = field(repr=False)
    chi_square_p: Array = field(repr=False)
    permutation_p: Array = field(repr=False)

    @property
    def shares(self) -> Array:
        """(generations + 1, c + 1): each cluster's share of the chains so long, and last none's."""
        counts = label_counts(self.assignments.T - ENDED, len(self.gallery) + 2)[:, 1:]
        return counts / counts.sum(axis=1, keepdims=True)

    def table(self) -> pd.DataFrame:
        """A row a generation: shares, both p values against every generation, and its chains."""
        clusters = [*range(1, len(self.gallery) + 1), "none"]
        generations = range(len(self.shares))
        names = [f"share {cluster}" for cluster in clusters]
        names += [f"{test} p, {at}" for test in ("chi-square", "permutation") for at in generations]
        numbers = np.hstack([self.shares, self.chi_square_p, self.permutation_p])
        table = pd.DataFrame(numbers, columns=names).reset_index(names="generation")
        return table.assign(chains=(self.assignments != ENDED).sum(axis=0))


def convergence(
    chains: Chains,
    *,
    clusters: int = 10,
    resemblance: float = 0.2,
    permutations: int = 1999,
    rng: Seed = None,
) -> Convergence:
    """Cluster every structure of every chain, and compare the generations' shares of the clusters.

    The paper names k-means, but variation of information has no mean, so this is k-medoids.

    Parameters
    ----------
    resemblance : the normalised mutual information that a structure needs with a medoid to join
        it. At 0 every structure joins its nearest, as in the paper, and noise then counts as
        whichever medoid is most lopsided. Medoids are chosen among the structures that
        have twice that much with one in another chain, if any has.
    """
    clusters = whole_number("clusters", clusters, 1, MAX_CLUSTERS)
    resemblance = real_number("resemblance", resemblance, high=1)
    permutations = whole_number("permutations", permutations, 199, 10**6)
    if not 1 <= chains.generations <= MAX_GENERATIONS:
        raise ValueError(
            f"chains must have 1 to {MAX_GENERATIONS} generations, not {chains.generations}."
        )
    generator = np.random.default_rng(rng)
    structures, reached = chains.codes[chains.reached], chains.reached
    gallery = _medoids(structures, np.nonzero(reached)[0], clusters, resemblance, generator)
    blocks = np.array_split(structures, 1 + structures.size // _BLOCK_CELLS)
    compared = [_compare(block, gallery, resemblance) for block in blocks]
    distances, alike = map(np.concatenate, zip(*compared, strict=True))
    nearest = np.where(alike, distances, np.inf).argmin(axis=1)
    nearest[~alike.any(axis=1)] = len(gallery)

    last = chains.last_learners(LAST_GENERATIONS)[reached]
    final_shares = np.bincount(nearest[last], minlength=len(gallery) + 1) / last.sum()
    order = np.append(np.argsort(-final_shares[:-1], kind="stable"), len(gallery))
    assignments = np.full(reached.shape, ENDED)
    assignments[reached] = np.argsort(order)[nearest]
    tests = compare_generations(assignments, permutations, generator)

    # A chain can drift without changing cluster, so its distances to the medoids are tested too.
    places = np.full((*reached.shape, 2 * len(gallery)), np.nan, dtype=np.float32)
    places[reached] = np.hstack([nearest[:, None] == np.arange(len(gallery)), distances])
    like_none = np.where(reached, assignments == len(gallery), np.nan)
    measures = [places, like_none[..., None], chains.change()[..., None]]
    enough = reached.sum(axis=0) >= max(FEWEST_CHAINS, len(chains) / 2)
    tested = range(enough.sum() - LAST_GENERATIONS)
    settled_by = _first_settled(tested, tests[-1][:, enough], measures)
    return Convergence(
        gallery[order[:-1]], assignments, final_shares[order], tested, settled_by, *tests
    )


def _first_settled(tested: range, permutation_p: Array, measures: list[np.ndarray]) -> int | None:
    """The first generation that is like each of the last five, and after which nothing drifts.

    To miss a drift is the worse mistake. So each group of measures is tested at the full level, and
    from the next generation too, in case one noisy generation hides a trend.
    """
    for generation in tested:
        like_the_last = permutation_p[generation, -LAST_GENERATIONS:] >= _LEVEL / LAST_GENERATIONS
        onward = (each[:, start:] for each in measures for start in (generation, generation + 1))
        if like_the_last.all() and all(drift_p(each) >= _LEVEL for each in onward):
            return generation
    return None


def drift_p(measures: np.ndarray) -> float:
    """The p value of the clearest trend, times the number of measures (Bonferroni).

    Chains are independent, so this is a t test of each chain's own trend against none. A trend
    is taken over the logarithm of time, since chains change fastest at first.

    Parameters
    ----------
    measures : (chains, generations, m), with NaN past the end of a chain
    """
    known, time = ~np.isnan(measures), np.log1p(np.arange(measures.shape[1]))[:, None]
    lengths = known.sum(axis=1)
    middles = (known * time).sum(axis=1) / np.maximum(lengths, 1)
    trends = np.sum(measures * (time - middles[:, None]), axis=1, where=known).round(9)
    trends = np.where(lengths > 1, trends, np.nan)[:, trends.any(axis=0)]
    counts = np.isfinite(trends).sum(axis=0)
    errors = np.nanstd(trends, axis=0, ddof=1) / np.sqrt(counts)
    t = np.abs(np.nanmean(trends, axis=0)) / np.maximum(errors, 1e-12)
    return float(np.min(2 * stdtr(counts - 1, -t) * len(t), initial=1))


def _medoids(
    structures: Indices, chain: Indices, count: int, resemblance: float, rng: np.random.Generator
) -> Indices:
    if len(structures) > MAX_CANDIDATES:
        places = rng.choice(len(structures), MAX_CANDIDATES, replace=False)
        structures, chain = structures[places], chain[places]
    # The threshold is doubled here, because among so many pairs some are alike by chance.
    distances, alike = _compare(structures, structures, min(2 * resemblance, 1))
    # Noise is far from everything, so each noisy structure would otherwise claim a medoid.
    recurs = (alike & (chain[:, None] != chain)).any(axis=1)
    (kept,) = np.nonzero(recurs | ~recurs.any())
    return structures[kept[k_medoids(distances[np.ix_(kept, kept)], count)]]


def _compare(first: Indices, second: Indices, resemblance: float) -> tuple[Array, Mask]:
    """(n, m) distances, and whether each pair is alike."""
    distances = pairwise_variation(first, second)
    if_unrelated = np.add.outer(entropy(first), entropy(second))
    return distances, distances <= (1 - resemblance) * if_unrelated + 1e-9


def compare_generations(
    assignments: Indices, permutations: int, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """`chi_square`, `chi_square_p` and `permutation_p` from each chain's clusters (chains, g)."""
    chains, length = assignments.shape
    members = (assignments[..., None] == np.arange(assignments.max() + 1)).astype(np.float32)
    ends = (assignments != ENDED).sum(axis=1) - 1
    # counts[later, first] is of generation `first`, in the chains that reach `later`.
    by_end = np.array([members[ends == end].sum(axis=0, dtype=float) for end in range(length)])
    counts = by_end[::-1].cumsum(axis=0)[::-1]
    own = np.einsum("llc->lc", counts)[:, None]
    # For two samples of one size, Pearson's statistic is the sum of (a - b)^2 / (a + b).
    weights = 1 / np.maximum(counts + own, 1)
    statistic = np.tril(((counts - own) ** 2 * weights).sum(axis=-1))
    freedom = np.tril(np.count_nonzero(counts + own, axis=-1) - 1)
    statistic, freedom = statistic + statistic.T, np.maximum(freedom + freedom.T, 1)

    # Exchanging a chain's two structures flips its sign in a - b, and leaves a + b alone.
    as_large = np.zeros((length, length))
    step = max(_BLOCK_CELLS // max(chains, own.size), 1)
    for done in range(0, permutations, step):
        signs = rng.choice(np.array([-1, 1], np.float32), (min(step, permutations - done), chains))
        flipped = np.zeros((*members.shape[1:], len(signs)))
        for later in range(length - 1, 0, -1):
            if (ending := ends == later).any():
                flipped += np.tensordot(members[ending], signs[:, ending], (0, 1))
            drawn = weights[later, :later, None] @ (flipped[:later] - flipped[later]) ** 2
            as_large[later, :later] += (drawn[:, 0] >= statistic[later, :later, None] - 1e-9).sum(1)
    permutation_p = (1 + as_large + as_large.T) / (1 + permutations)
    np.fill_diagonal(permutation_p, 1)
    return statistic, chdtrc(freedom, statistic), permutation_p
