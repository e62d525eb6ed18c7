"""The generalized context model (Nosofsky, 1986)."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..learner import Stored
from ..model import weights_or_ones
from ..settings import SettingError, option
from ..similarity import log_weighted_sums
from ..training import Training
from .distance_based import DistanceBased

# Similarities are taken a block at a time, so memory does not grow with exemplars x probes.
_BLOCK_CELLS = 2**16


@dataclass(frozen=True, kw_only=True)
class Exemplar(DistanceBased[Training]):
    """Stores every item, and sums a probe's similarity to each category's members."""

    pooling: str = option(
        "sum",
        {"sum": "sum", "mean": "mean", "bias": "sum, with bias 1/N"},
        "A sum favours large categories. The mean does not. A bias of 1/N, as Canini et al. "
        "print it, cancels size only when response scaling is 1.",
    )

    title = "Exemplar"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.pooling == "bias" and self.response_scaling == 0:
            raise SettingError("pooling='bias' needs a response_scaling above 0.")

    def remember(self, training: Training, rng: np.random.Generator) -> Training:
        return training

    def recall(self, memory: Training, probes: Array) -> Array:
        learners, categories = len(memory), memory.category_count
        if len(probes) == 1:
            # Everyone sees the same probes, so one table of similarities serves the batch.
            points, counts = memory.pool[None], _pool_counts(memory)
        else:
            points, counts = memory.stimuli, memory.membership.astype(float)
        sums = np.empty((*counts.shape[:2], probes.shape[1]))
        step = max(_BLOCK_CELLS // max(points[..., 0].size, 1), 1)
        for start in range(0, probes.shape[1], step):
            block = slice(start, start + step)
            log_terms = self.pairwise_log_similarity(points, probes[:, block])
            sums[..., block] = log_weighted_sums(log_terms, counts)
        if len(probes) == 1:
            sums = sums.reshape(categories, learners, probes.shape[1]).swapaxes(0, 1)
        if self.pooling != "sum":
            sums -= self._size_correction(memory.sizes)[..., None]
        return sums.swapaxes(1, 2)

    def _size_correction(self, sizes: np.ndarray) -> Array:
        # A bias sits outside the power of the choice rule, so it is divided by it here.
        power = self.response_scaling if self.pooling == "bias" else 1
        return np.log(np.maximum(sizes, 1)) / power

    def describe(self, memory: Training) -> Stored:
        stimuli, labels = next(memory.each())
        attention = weights_or_ones(self.attention, memory.feature_count)
        return Stored("exemplar", stimuli, labels, np.ones(len(labels)), attention=attention)


def _pool_counts(training: Training) -> Array:
    """(1, k * b, s): how often each learner saw each pool item in each category.

    Categories come first because NumPy reduces slowly over a short innermost axis.
    """
    learners, pool_size = len(training), len(training.pool)
    table = learners * pool_size
    # Slots without a category go to a spare table in front, which is dropped.
    tables = np.maximum(training.labels.astype(np.intp) + 1, 0)
    cells = tables * table + (training.items + pool_size * np.arange(learners)[:, None])
    counts = np.bincount(cells.ravel(), minlength=(training.category_count + 1) * table)[table:]
    return counts.astype(float).reshape(1, training.category_count * learners, pool_size)
