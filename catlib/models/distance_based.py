"""What the models that measure distance to stored points have in common."""

from dataclasses import dataclass

from ..arrays import Array
from ..model import Memory, Model, weights_or_ones
from ..settings import number, weights
from ..similarity import minkowski


@dataclass(frozen=True, kw_only=True)
class DistanceBased(Model[Memory]):
    """Similarity is exp(-specificity * distance ** decay), after Shepard (1987)."""

    specificity: float = number(
        1.0,
        "How quickly similarity falls with distance.",
        symbol="c",
        high=1e12,
        usual=(0.05, 20),
        log=True,
    )
    metric: float = number(
        1.0,
        "The Minkowski exponent: 1 is city-block and 2 is Euclidean.",
        symbol="r",
        low=0.1,
        high=20,
        usual=(1, 3),
    )
    decay: float = number(
        1.0,
        "The power of distance: 1 is exponential and 2 is Gaussian.",
        symbol="p",
        above=True,
        high=10,
        usual=(0.5, 2),
    )
    attention: tuple[float, ...] | None = weights(
        "feature", "How much each feature counts toward distance.", symbol="w"
    )

    def pairwise_log_similarity(self, first: Array, second: Array) -> Array:
        """(..., m, n) from points (..., m, d) and (..., n, d)."""
        attention = weights_or_ones(self.attention, first.shape[-1])
        distance = minkowski(first, second, attention, self.metric)
        return -self.specificity * (distance if self.decay == 1 else distance**self.decay)
