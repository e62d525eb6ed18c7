"""The order effect of Anderson & Matessa, scored as by Sanborn, Griffiths & Navarro (2010)."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Array, Indices
from ..core.jobs import stop_if_cancelled
from ..core.model import Model
from ..stimuli.classic import ORDERS
from .experiment import Claim, Experiment, Outcome

#: The share of people whose sorting followed their order, over both orders (Sanborn et al., 2010).
PEOPLE = 0.625
# Two standard errors of 100 learners in each order, which even a slow model can afford.
_OFF_CHANCE = 0.07


@dataclass(frozen=True, eq=False)
class OrderEffect(Experiment):
    """Sorting 16 unlabelled items. Values are (1, 3) shares of learners: by order, and all."""

    human: Array | None = field(
        default_factory=lambda: np.array([[np.nan, np.nan, PEOPLE]]), repr=False
    )

    title = "The order effect"
    citation = "Anderson & Matessa"
    feature_count = 4
    row_name, column_name = "sorting", "order"
    rows = ("follows the order",)
    columns = ("front", "end", "both")
    usual_learners = 1000

    def obstacle(self, model: Model[Any]) -> str:
        if model.learns_unlabelled:
            return ""
        return f"{model.title} cannot learn without labels."

    def measure(self, model: Model[Any], learners: int, rng: np.random.Generator) -> Array:
        shares = []
        for items, stressed in zip(ORDERS, (slice(0, 2), slice(2, 4)), strict=True):
            runs = range(learners if model.stochastic else 1)
            sortings = np.array([sorting(model, items, rng) for _ in runs])
            agreement = adjusted_rand(sortings[:, None], items.T).round(12)
            # A sorting that is equally close to several splits is shared among them.
            closest = agreement == agreement.max(axis=1, keepdims=True)
            shares.append(np.mean(closest[:, stressed].sum(axis=1) / closest.sum(axis=1)))
        return np.array([[*shares, np.mean(shares)]])

    def claims(self, outcome: Outcome) -> list[Claim]:
        return [Claim("Sorting follows the first items", outcome.values[0, -1] - 0.5, _OFF_CHANCE)]


def sorting(model: Model[Any], items: Array, rng: np.random.Generator) -> Indices:
    """(n,): a learner's `assignments`, or else the stored centre that is nearest to each item."""
    stop_if_cancelled()
    learner = model.learn(items, rng=rng)
    if hasattr(learner, "assignments"):
        return np.asarray(learner.assignments)
    if (stored := learner.stored) is None:
        raise ValueError(f"{type(model).__name__} needs a `describe` to say how it sorts items.")
    return np.linalg.norm(items[:, None] - stored.centers, axis=-1).argmin(axis=1)


def adjusted_rand(first: np.ndarray, second: np.ndarray) -> Array:
    """Hubert & Arabie's (1985) agreement of partitions (..., n); leading axes broadcast."""
    left, right = np.triu_indices(first.shape[-1], 1)
    one, other = first[..., left] == first[..., right], second[..., left] == second[..., right]
    both, in_one, in_other = (pairs.mean(axis=-1) for pairs in (one & other, one, other))
    by_chance = in_one * in_other
    return (both - by_chance) / ((in_one + in_other) / 2 - by_chance)
