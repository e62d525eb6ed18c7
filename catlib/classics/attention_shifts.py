"""Attention follows the category structure (Nosofsky, 1989)."""

from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, Self

import numpy as np
from scipy.special import expit

from ..arrays import Array
from ..core.model import Model
from ..data import datasets
from ..fitting.optimiser import Measured, descend
from ..stimuli.classic import ATTENTION_CONDITIONS, ATTENTION_GRID, ATTENTION_LABELS
from .conditions import Conditions
from .experiment import Claim, Outcome
from .procedures import second_category_after

PASSES = 16
# A smaller shift does not count: `_mimic` is off by nearly this much for another metric.
_NEEDED_SHIFT = 0.25
# Answers that differ less than this are guesses, which any attention would mimic.
_LEAST_RANGE = 0.2
# Log specificity, attention to angle, log response scaling and bias.
_BOX = np.array([[-7.0, 0, -7, -5], [4, 1, 4, 5]])
# A broad and firm model can answer much like a narrow and soft one, with other attention. So there
# is a search from the best point of a grid at each of three specificities.
_GRIDS = [
    np.array([*product([log_specificity], np.linspace(0.02, 0.98, 9), range(-3, 4), [0])])
    for log_specificity in (-1.5, 0.3, 2)
]
_BUDGET = 120


@dataclass(frozen=True, eq=False)
class AttentionShifts(Conditions):
    """Four structures on one grid. Values are (4 conditions, 16 stimuli) of P(category 1).

    Attributes
    ----------
    stimuli : (16, 2) angle and size. `with_people` puts them where people perceived them.
    """

    stimuli: Array = field(default_factory=lambda: ATTENTION_GRID, repr=False)

    title = "Attention shifts"
    citation = "Nosofsky (1989)"
    feature_count = 2
    row_name, column_name = "condition", "stimulus"
    rows = ATTENTION_CONDITIONS
    columns = range(1, len(ATTENTION_GRID) + 1)

    def measure(self, model: Model[Any], learners: int, rng: np.random.Generator) -> Array:
        tests = []
        for labels in ATTENTION_LABELS:
            own = self.in_condition(model, self.stimuli, labels)
            tests.append(second_category_after(own, self.stimuli, labels, [PASSES], learners, rng))
        return np.vstack(tests)

    def summarize(self, values: Array) -> Array:
        """(4,): the attention to angle of the exemplar model that best mimics each condition.

        Nosofsky measured people's attention so, and it serves for any model. We also free the
        response scaling, or a firm response would pass for attention.
        """
        return np.array([self._mimic(*pair) for pair in zip(ATTENTION_LABELS, values, strict=True)])

    def _mimic(self, labels: np.ndarray, answers: Array) -> float:
        """The attention to angle of the Gaussian exemplar model that answers most nearly so."""
        if np.ptp(answers) < _LEAST_RANGE:
            return 0.5
        taught = labels >= 0
        in_angle, in_size = ((self.stimuli[taught, None] - self.stimuli) ** 2).transpose(2, 0, 1)
        members = np.where(labels[taught] == np.arange(2)[:, None], 0, -np.inf)[..., None]

        # `Exemplar` takes one setting at a time, and this takes a whole grid of them.
        def misses(point: Array, _: bool = False) -> Array:
            log_specificity, angle, log_scaling, bias = point.T[..., None, None, None]
            terms = members - np.exp(log_specificity) * (angle * in_angle + (1 - angle) * in_size)
            sums = np.logaddexp.reduce(terms, axis=-2, keepdims=True)
            return (
                expit(np.exp(log_scaling) * np.diff(sums, axis=-3) + bias)[..., 0, 0, :] - answers
            )

        objective = Measured(misses, _BOX, np.zeros(4, dtype=bool), smooth=True)
        starts = (grid[np.argmin(np.sum(misses(grid) ** 2, axis=1))] for grid in _GRIDS)
        searches = (descend(objective, start, _BUDGET) for start in starts)
        best = min(searches, key=lambda search: search.loss)
        if not best.converged:
            best = descend(objective, best.point, 3 * _BUDGET)
        return float(best.point[1])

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
        return replace(self, human=shares.loc[list(self.rows)].to_numpy(), stimuli=data.stimuli)
