"""The varying abstraction model (Vanpaemel & Storms, 2008), with blocks found by k-means."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Indices, Mask
from ..core.learner import Stored
from ..core.model import weights_or_ones
from ..core.training import UNTAUGHT, Training
from ..inference.exemplar.loops import as_loop_input
from ..inference.k_means import abstract
from ..settings import number, option
from .distance_based import DistanceBased
from .exemplar import Exemplar
from .histories import Histories, kept


@dataclass(frozen=True, eq=False)
class Blocks:
    """The means of each learner's blocks, as if they had been its items.

    Attributes
    ----------
    sizes : (b, c) of the first c blocks, which make up one partition of each category
    partitions : (b, k) how many partitions of each category `means` holds
    """

    means: Training
    sizes: Array
    partitions: Indices


@dataclass(frozen=True, eq=False)
class Comparisons:
    """Each probe against each distinct mean of its learner, in runs of one category.

    Attributes
    ----------
    gaps : (p, d) between the probe and the mean
    log_shares : (p,) how often the mean comes in a partition, on average
    starts, cells : (r,) where each run begins, and its place in the flattened result (b, m, k)
    """

    gaps: Array
    log_shares: Array
    starts: Indices
    cells: Indices

    @classmethod
    def of(cls, blocks: Blocks, probes: Array) -> "Comparisons":
        means, (_, count, width) = blocks.means, probes.shape
        learners, slots = np.nonzero(means.labels >= 0)
        rows = means.labels[learners, slots], learners, means.pool[means.items[learners, slots]]
        distinct, repeats = np.unique(np.column_stack(rows), axis=0, return_counts=True)
        labels, learners = distinct[:, :2].T.astype(np.intp)
        gaps = probes[learners].swapaxes(0, 1) - distinct[:, 2:]
        log_shares = np.log(repeats / blocks.partitions[learners, labels])
        cells = (
            (learners * count + np.arange(count)[:, None]) * means.category_count + labels
        ).ravel()
        starts = np.flatnonzero(np.diff(cells, prepend=-1))
        return cls(gaps.reshape(-1, width), np.tile(log_shares, count), starts, cells[starts])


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
    ties: str = option(
        "averaged",
        {"averaged": "averaged", "first": "to the first feature"},
        "Where a category could as well be split along one feature as along another, similarity "
        "is the mean over the splits, or else the order of the features decides.",
        advanced=True,
    )

    title = "Varying abstraction"
    relearns = True

    def remember(self, training: Training, rng: np.random.Generator) -> Blocks:
        learners, categories = len(training), training.category_count
        partitions = np.ones((learners, categories), np.intp)
        if isinstance(self.clusters, str):
            return Blocks(training, (training.labels >= 0).astype(float), partitions)
        # Sorting frees the blocks from the order of training, and brings repeats together.
        distinct, rank = np.unique(training.exact_pool, axis=0, return_inverse=True)
        keys = np.sort(training.labels.astype(np.intp) * len(distinct) + rank[training.items])
        labels, items = np.divmod(keys, max(len(distinct), 1))
        lesson = as_loop_input(distinct), items, labels
        room = min(self.clusters * categories, keys.shape[1])
        # With a block for every item, repeats stay apart and each counts, as in the exemplar model.
        keeps_all = training.sizes.max(axis=1, initial=0) <= self.clusters
        rule = min(self.clusters, room), keeps_all, self.ties == "averaged"
        found: list[tuple[Array, Array, Indices]] = []
        while len(found) < partitions.max(initial=1):
            blocks = (
                np.zeros((learners, room, training.feature_count)),
                np.zeros((learners, room)),
                np.full((learners, room), UNTAUGHT, dtype=np.intp),
            )
            abstract(*lesson, *rule, len(found), partitions, *blocks)
            found.append(blocks)
        means, _, owners = (np.concatenate(part, axis=1) for part in zip(*found, strict=True))
        slots = np.arange(owners.size).reshape(owners.shape)
        pool = means.reshape(-1, training.feature_count)
        return Blocks(Training(pool, slots, owners, categories), found[0][1], partitions)

    def feature_weights(self, training: Training) -> Array | None:
        # Blocks are found in the features' own units, whatever the attention.
        if self.clusters in (1, "all"):
            return super().feature_weights(training)
        return np.ones(training.feature_count)

    def recall(self, memory: Blocks, probes: Array) -> Array:
        if self.clusters != "all":
            # No two learners share a mean, so one table of similarities would not serve them.
            probes = np.broadcast_to(probes, (len(memory.means), *probes.shape[1:]))
        return self._exemplar.recall(memory.means, probes) - np.log(memory.partitions)[:, None]

    def recall_trials(self, trials: Training, scored: Mask, rng: np.random.Generator) -> Array:
        if self.clusters == "all":
            return self._exemplar.recall_trials(trials, scored, rng)
        histories = Histories.of(trials, scored)

        def compared() -> list[Comparisons]:
            return [
                Comparisons.of(self.remember(training, rng), trials.pool[batch.probes])
                for batch, training in zip(
                    histories.batches, histories.trainings(trials), strict=True
                )
            ]

        def recall(pairs: Comparisons, probes: Array) -> Array:
            origin = np.zeros((1, trials.feature_count))
            terms = self.pairwise_log_similarity(origin, pairs.gaps)[0] + pairs.log_shares
            sums = np.full(probes[..., 0].size * trials.category_count, -np.inf)
            sums[pairs.cells] = np.logaddexp.reduceat(terms, pairs.starts)
            return sums

        # The blocks do not depend on how similarity is measured, which is all that a fit moves.
        key = type(self), histories, self.clusters, self.ties
        return histories.recall(trials, recall, kept(trials, "comparisons", key, compared))

    @property
    def _exemplar(self) -> Exemplar:
        return Exemplar(
            specificity=self.specificity,
            metric=self.metric,
            decay=self.decay,
            attention=self.attention,
        )

    def describe(self, memory: Blocks) -> Stored:
        centers, labels = next(memory.means.first(memory.sizes.shape[1]).each())
        sizes = memory.sizes[0, memory.sizes[0] > 0]
        attention = weights_or_ones(self.attention, centers.shape[1])
        return Stored("subprototype", centers, labels, sizes, attention=attention)
