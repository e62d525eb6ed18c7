"""Have chains converged, and on what? The analysis of Canini et al. (2011), for any chains."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from ..arrays import Array, Indices, Mask, Seed
from ..chains import Chains
from ..information import entropy, label_counts, pairwise_variation
from ..settings import real_number, whole_number
from .medoids import k_medoids

#: Medoids are chosen among at most this many structures; all are then assigned to them.
MAX_CANDIDATES = 1000
MAX_CLUSTERS = 100
MAX_GENERATIONS = 500
#: The generations that the paper takes to show where chains settle.
LAST_GENERATIONS = 5
_BLOCK_CELLS = 2**20


@dataclass(frozen=True, eq=False)
class Convergence:
    """The kinds of structure in some chains, and whether generations differ in their kinds.

    Attributes
    ----------
    gallery : (c, s) each cluster's medoid as category codes, commonest first in the last five
        generations
    assignments : (chains, generations + 1) the cluster of each structure, or c if it is like none
    chi_square : (generations + 1, generations + 1) Pearson's statistic for each two generations
    chi_square_p : its usual p value, which takes the generations for independent samples
    permutation_p : its p value when each chain's two structures are exchanged at random, which
        allows for a learner resembling its teacher
    """

    gallery: Indices = field(repr=False)
    assignments: Indices = field(repr=False)
    chi_square: Array = field(repr=False)
    chi_square_p: Array = field(repr=False)
    permutation_p: Array = field(repr=False)

    @property
    def shares(self) -> Array:
        """(generations + 1, c + 1): the share of chains in each cluster, and last in none."""
        return label_counts(self.assignments.T, len(self.gallery) + 1) / len(self.assignments)

    @property
    def final_shares(self) -> Array:
        """(c + 1,): `shares` over the last five generations."""
        return _last(self.shares).mean(axis=0)

    @property
    def settled_by(self) -> int | None:
        """The first generation that differs from none of the last five after it, if there is one.

        A difference is a permutation p below 0.05, divided by the number of comparisons. Few
        chains show few differences, so this is no proof of convergence.
        """
        for generation, row in enumerate(self.permutation_p[:-1]):
            later = _last(row[generation:])
            if later.min() >= 0.05 / len(later):
                return generation
        return None

    def table(self) -> pd.DataFrame:
        """A row a generation: its shares, and both p values against every generation."""
        clusters = [*range(1, len(self.gallery) + 1), "none"]
        generations = range(len(self.shares))
        names = [f"share {cluster}" for cluster in clusters]
        names += [f"{test} p, {at}" for test in ("chi-square", "permutation") for at in generations]
        numbers = np.hstack([self.shares, self.chi_square_p, self.permutation_p])
        return pd.DataFrame(numbers, columns=names).reset_index(names="generation")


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
    structures = chains.codes.reshape(-1, chains.codes.shape[-1])
    gallery = _medoids(chains.codes, clusters, resemblance, generator)
    blocks = np.array_split(structures, 1 + structures.size // _BLOCK_CELLS)
    nearest = np.concatenate([_nearest(block, gallery, resemblance) for block in blocks])
    nearest = nearest.reshape(len(chains), -1)
    final_counts = _last(label_counts(nearest.T, len(gallery) + 1)).sum(axis=0)
    order = np.argsort(-final_counts[:-1], kind="stable")
    assignments = np.append(np.argsort(order), len(gallery))[nearest]
    tests = compare_generations(assignments, permutations, generator)
    return Convergence(gallery[order], assignments, *tests)


def _medoids(codes: Indices, count: int, resemblance: float, rng: np.random.Generator) -> Indices:
    places = np.arange(codes[..., 0].size)
    if len(places) > MAX_CANDIDATES:
        places = rng.choice(places, MAX_CANDIDATES, replace=False)
    chain, generation = np.divmod(places, codes.shape[1])
    structures = codes[chain, generation]
    # The bar is higher here, because among so many pairs some are alike by chance.
    distances, alike = _compare(structures, structures, min(2 * resemblance, 1))
    # Noise is far from everything, so each noisy structure would otherwise claim a medoid.
    recurs = (alike & (chain[:, None] != chain)).any(axis=1)
    (kept,) = np.nonzero(recurs | ~recurs.any())
    return structures[kept[k_medoids(distances[np.ix_(kept, kept)], count)]]


def _nearest(structures: Indices, gallery: Indices, resemblance: float) -> Indices:
    distances, alike = _compare(structures, gallery, resemblance)
    nearest = np.where(alike, distances, np.inf).argmin(axis=1)
    return np.where(alike.any(axis=1), nearest, len(gallery))


def _compare(first: Indices, second: Indices, resemblance: float) -> tuple[Array, Mask]:
    """(n, m) distances, and whether each pair is alike."""
    distances = pairwise_variation(first, second)
    if_unrelated = np.add.outer(entropy(first), entropy(second))
    return distances, distances <= (1 - resemblance) * if_unrelated + 1e-9


def _last(by_generation: np.ndarray) -> np.ndarray:
    return by_generation[1:][-LAST_GENERATIONS:]


def compare_generations(
    assignments: Indices, permutations: int, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """`chi_square`, `chi_square_p` and `permutation_p` from each chain's clusters (chains, g)."""
    chains, length = assignments.shape
    members = (assignments[..., None] == np.arange(assignments.max() + 1)).astype(np.float32)
    counts = members.sum(axis=0, dtype=float)
    totals = counts[:, None] + counts
    # For two samples of one size, Pearson's statistic is the sum of (a - b)^2 / (a + b).
    weights = 1 / np.maximum(totals, 1)
    statistic = ((counts[:, None] - counts) ** 2 * weights).sum(axis=-1)
    freedom = np.maximum(np.count_nonzero(totals, axis=-1) - 1, 1)

    # Exchanging a chain's two structures flips its sign in a - b, and leaves a + b alone.
    as_large = np.zeros((length, length))
    step = max(_BLOCK_CELLS // max(chains, counts.size), 1)
    for done in range(0, permutations, step):
        signs = rng.choice(np.array([-1, 1], np.float32), (min(step, permutations - done), chains))
        flipped = (members.reshape(chains, -1).T @ signs.T).reshape(*counts.shape, -1).astype(float)
        for first in range(length - 1):
            later = slice(first + 1, None)
            drawn = weights[first, later, None] @ (flipped[later] - flipped[first]) ** 2
            as_large[first, later] += (drawn[:, 0] >= statistic[first, later, None] - 1e-9).sum(1)
    permutation_p = (1 + as_large + as_large.T) / (1 + permutations)
    np.fill_diagonal(permutation_p, 1)
    return statistic, chdtrc(freedom, statistic), permutation_p
