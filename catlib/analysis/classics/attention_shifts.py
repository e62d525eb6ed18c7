"""Attention follows the category structure (Nosofsky, 1989)."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from ...arrays import Array
from ...choice import choice_probabilities
from ...data import datasets
from ...model import Model
from ...similarity import log_weighted_sums, minkowski
from ...stimuli.classic import ATTENTION_CONDITIONS, ATTENTION_GRID, ATTENTION_LABELS
from .experiment import Claim, Experiment, Outcome
from .procedures import second_category_after

PASSES = 16
# The yardstick misreads an exemplar model of another metric by nearly this much.
_NEEDED_SHIFT = 0.25


@dataclass(frozen=True, eq=False)
class AttentionShifts(Experiment):
    """Four structures on one grid. Values are (4 conditions, 16 stimuli) of P(category 1).

    Attributes
    ----------
    stimuli : (16, 2) angle and size. `with_people` puts them where people perceived them.
    """

    stimuli: Array = field(default_factory=lambda: ATTENTION_GRID, repr=False)

    title = "Attention shifts"
    citation = "Nosofsky (1989)"
    feature_count = 2
    measure_name, row_name, column_name = "P(B)", "condition", "stimulus"
    rows = ATTENTION_CONDITIONS
    columns = range(1, len(ATTENTION_GRID) + 1)

    def measure(self, model: Model[Any], learners: int, rng: np.random.Generator) -> Array:
        return np.vstack(
            [
                second_category_after(model, self.stimuli, labels, [PASSES], learners, rng)
                for labels in ATTENTION_LABELS
            ]
        )

    def summarize(self, values: Array) -> Array:
        """(4,): the attention to angle of the exemplar model that best mimics each condition.

        Nosofsky measured people's attention so, and it serves for any model. We also free the
        response scaling, or a firm response would pass for attention.
        """
        return np.array([self._mimic(*pair) for pair in zip(ATTENTION_LABELS, values, strict=True)])

    def _mimic(self, labels: np.ndarray, answers: Array) -> float:
        from scipy.optimize import least_squares

        members = 1.0 * (labels == np.arange(2)[:, None])

        def misses(settings: Array) -> Array:
            specificity, angle, scaling, bias = settings
            distances = minkowski(self.stimuli, self.stimuli, np.array([angle, 1 - angle]), 2)
            sums = log_weighted_sums(-specificity * distances[None] ** 2, members[None])[0].T
            return choice_probabilities(sums, scaling, np.array([0, bias]), 0.0)[:, 1] - answers

        bounds = [0, 0, 0, -5], [50, 1, 50, 5]
        return float(least_squares(misses, [1, 0.5, 1, 0], bounds=bounds, xtol=1e-4).x[1])

    def claims(self, outcome: Outcome) -> list[Claim]:
        in_size, in_angle = outcome.summary[:2]
        return [
            Claim("Size gets the attention when size decides", 0.5 - in_size, _NEEDED_SHIFT),
            Claim("Angle gets the attention when angle decides", in_angle - 0.5, _NEEDED_SHIFT),
        ]

    def with_people(self, download: bool = True) -> Self:
        data = datasets.nosofsky1989(download=download)
        table = data.table.assign(share=data.table["chose_1"] / data.table["total"])
        shares = table.pivot(index="condition", columns="stimulus", values="share")
        return type(self)(shares.loc[list(self.rows)].to_numpy(), data.stimuli)
