"""The varying abstraction model (Vanpaemel & Storms, 2008), with blocks found by k-means."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Indices, Mask
from ..compiled import compiled
from ..distance_loops import as_loop_input
from ..learner import Stored
from ..model import weights_or_ones
from ..settings import number
from ..training import UNTAUGHT, Training
from .distance_based import DistanceBased
from .exemplar import Exemplar

# A move must gain this share, so that rounding cannot swap an item back and forth for ever.
_LEAST_GAIN = 1e-9
_MOST_SWEEPS = 100


@dataclass(frozen=True, eq=False)
class Blocks:
    """The means of each learner's blocks, as if they had been its items, and their sizes (b, c)."""

    means: Training
    sizes: Array


@dataclass(frozen=True, kw_only=True)
class VaryingAbstraction(DistanceBased[Blocks]):
    """Splits each category into a few blocks, and keeps only the mean of each."""

    clusters: int | str = number(
        3,
        "The blocks in each category: 1 is a prototype, and 'all' keeps every exemplar.",
        symbol="k",
        low=1,
        usual=(1, 16),
        log=True,
        integer=True,
        words=("all",),
    )

    title = "Varying abstraction"

    def remember(self, training: Training, rng: np.random.Generator) -> Blocks:
        if isinstance(self.clusters, str):
            return Blocks(training, (training.labels >= 0).astype(float))
        learners, categories = len(training), training.category_count
        # Sorting frees the blocks from the order of training, and brings repeats together.
        distinct, rank = np.unique(training.pool, axis=0, return_inverse=True)
        keys = np.sort(training.labels.astype(np.intp) * len(distinct) + rank[training.items])
        labels, items = np.divmod(keys, max(len(distinct), 1))
        room = min(self.clusters * categories, keys.shape[1])
        means, sizes = (
            np.zeros((learners, room, training.feature_count)),
            np.zeros((learners, room)),
        )
        owners = np.full((learners, room), UNTAUGHT, dtype=np.intp)
        # With a block for every item, repeats stay apart and each counts, as in the exemplar model.
        keeps_all = training.sizes.max(axis=1, initial=0) <= self.clusters
        limit = min(self.clusters, room)
        _abstract(as_loop_input(distinct), items, labels, limit, keeps_all, means, sizes, owners)
        slots = np.arange(owners.size).reshape(owners.shape)
        pool = means.reshape(-1, training.feature_count)
        return Blocks(Training(pool, slots, owners, categories), sizes)

    def recall(self, memory: Blocks, probes: Array) -> Array:
        exemplar = Exemplar(
            specificity=self.specificity,
            metric=self.metric,
            decay=self.decay,
            attention=self.attention,
        )
        if self.clusters != "all":
            # No two learners share a mean, so one table of similarities would not serve them.
            probes = np.broadcast_to(probes, (len(memory.means), *probes.shape[1:]))
        return exemplar.recall(memory.means, probes)

    def describe(self, memory: Blocks) -> Stored:
        centers, labels = next(memory.means.each())
        sizes = memory.sizes[0, memory.sizes[0] > 0]
        attention = weights_or_ones(self.attention, centers.shape[1])
        return Stored("subprototype", centers, labels, sizes, attention=attention)


@compiled
def _abstract(
    pool: Array,
    items: Indices,
    labels: Indices,
    limit: int,
    keeps_all: Mask,
    means: Array,
    sizes: Array,
    owners: Indices,
) -> None:
    """Fill in each learner's blocks from its items, which are sorted by label and then by row."""
    slots = items.shape[1]
    points, repeats = np.empty((slots, pool.shape[1])), np.empty(slots)
    for learner in range(len(items)):
        used, gathered = 0, 0
        for slot in range(slots):
            item, label = items[learner, slot], labels[learner, slot]
            if label < 0:
                continue
            if gathered and item == items[learner, slot - 1] and not keeps_all[learner]:
                repeats[gathered - 1] += 1
            else:
                for feature in range(pool.shape[1]):
                    points[gathered, feature] = pool[item, feature]
                repeats[gathered] = 1
                gathered += 1
            if slot + 1 == slots or labels[learner, slot + 1] != label:
                stop = used + min(limit, gathered)
                blocks = means[learner, used:stop], sizes[learner, used:stop]
                _k_means(points[:gathered], repeats, *blocks)
                owners[learner, used:stop] = label
                used, gathered = stop, 0


@compiled
def _k_means(points: Array, repeats: Array, means: Array, sizes: Array) -> None:
    """Seeds that lie far apart, then Hartigan's moves of one point at a time while they help."""
    blocks = _seed_blocks(points, len(means))
    for point, block in enumerate(blocks):
        sizes[block] += repeats[point]
        _blend(means, block, points, point, repeats[point] / sizes[block])
    for _ in range(_MOST_SWEEPS):
        moved = False
        for point in range(len(points)):
            home, weight = blocks[point], repeats[point]
            if sizes[home] == weight:
                continue
            saving = _squared_gap(means, home, points, point) * sizes[home] / (sizes[home] - weight)
            best, least = home, saving * (1 - _LEAST_GAIN)
            for block in range(len(means)):
                cost = (
                    _squared_gap(means, block, points, point)
                    * sizes[block]
                    / (sizes[block] + weight)
                )
                if block != home and cost < least:
                    best, least = block, cost
            if best != home:
                sizes[home] -= weight
                sizes[best] += weight
                _blend(means, home, points, point, -weight / sizes[home])
                _blend(means, best, points, point, weight / sizes[best])
                blocks[point], moved = best, True
        if not moved:
            break


@compiled
def _seed_blocks(points: Array, count: int) -> Indices:
    """The nearest of `count` seeds to each point; each seed is the farthest from those before."""
    blocks, nearest = np.zeros(len(points), np.intp), np.full(len(points), np.inf)
    seed = 0
    for block in range(count):
        blocks[seed], nearest[seed] = block, -1.0
        farthest = seed
        for point in range(len(points)):
            gap = _squared_gap(points, seed, points, point)
            if gap < nearest[point]:
                blocks[point], nearest[point] = block, gap
            if nearest[point] > nearest[farthest]:
                farthest = point
        seed = farthest
    return blocks


@compiled
def _squared_gap(first: Array, row: int, second: Array, other_row: int) -> float:
    # Not a `compiled_sum`: designs are full of ties, which the order of adding would decide.
    total = 0.0
    for feature in range(first.shape[1]):
        total += (first[row, feature] - second[other_row, feature]) ** 2
    return total


@compiled
def _blend(target: Array, row: int, source: Array, other_row: int, share: float) -> None:
    """Move a row of `target` this share of the way to a row of `source`."""
    for feature in range(target.shape[1]):
        target[row, feature] += share * (source[other_row, feature] - target[row, feature])
