"""The generalized context model (Nosofsky, 1986).

A probe x is as similar to category k as to all of its stored members x_j together:

    S_k(x) = sum over j in k of exp(-c d(x, x_j) ** p)

`core/similarity.py` has the distance d, and `core/choice.py` turns S into a response.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Indices, Mask, Tensor
from ..core.learner import Stored
from ..core.model import weights_or_ones
from ..core.training import Training
from ..inference.exemplar import log_sums, running_log_sums
from ..settings import SettingError, option
from .distance_based import DistanceBased


@dataclass(frozen=True, kw_only=True)
class Exemplar(DistanceBased[Training]):
    """Stores every item, and sums a probe's similarity to each category's members."""

    pooling: str = option(
        "sum",
        {"sum": "sum", "mean": "mean", "bias": "sum, with bias 1/N"},
        "A sum favours large categories. The mean does not. A bias of 1/N, as Canini et al. "
        "print it, cancels size only when response scaling is 1.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.pooling == "bias" and self.response_scaling == 0:
            raise SettingError("pooling='bias' needs a response_scaling above 0.")

    def remember(self, training: Training, rng: np.random.Generator) -> Training:
        return training

    def recall(self, memory: Training, probes: Array) -> Array:
        sums = log_sums(memory, probes, *self.similarity_settings(memory.feature_count))
        if self.pooling != "sum":
            sums -= self._size_correction(memory.sizes.T)[..., None]
        # Categories stay outermost in memory: NumPy reduces slowly over a short innermost axis.
        return sums.transpose(1, 2, 0)

    def recall_trials(self, trials: Training, scored: Mask, rng: np.random.Generator) -> Array:
        sums = running_log_sums(trials, scored, *self.similarity_settings(trials.feature_count))
        if self.pooling != "sum":
            taught = trials.membership.swapaxes(0, 1)
            sums -= self._size_correction(taught.cumsum(axis=-1) - taught)
        return sums.transpose(1, 2, 0)

    def _size_correction(self, sizes: Indices) -> Array:
        return size_correction(np.log(np.maximum(sizes, 1)), self.pooling, self.response_scaling)

    def describe(self, memory: Training) -> Stored:
        stimuli, labels = next(memory.each())
        attention = weights_or_ones(self.attention, memory.feature_count)
        return Stored("exemplar", stimuli, labels, np.ones(len(labels)), attention=attention)


def size_correction(log_sizes: Tensor, pooling: str, response_scaling: Tensor) -> Tensor:
    """What a pooling other than the sum takes from a category's log similarity."""
    # A bias sits outside the power of the choice rule, so it is divided by it here.
    return log_sizes / response_scaling if pooling == "bias" else log_sizes
