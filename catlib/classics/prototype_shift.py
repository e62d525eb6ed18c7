"""The shift from prototypes to exemplars (Smith & Minda, 1998)."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from ..arrays import Array
from ..core.model import Model
from ..data import datasets
from ..stimuli.classic import EXCEPTION_ITEMS, EXCEPTION_LABELS
from .experiment import Claim, Experiment, Outcome
from .procedures import second_category_after

TESTED_AFTER = (1, 2, 3, 4, 6, 10, 16, 25, 40)
# An exception must be this far from an even chance to count as misjudged, or as learned.
_OFF_CHANCE = 0.02


class PrototypeShift(Experiment):
    """Each category has an item like the other. Values are (3 kinds, 9 tests) of P(correct)."""

    title = "From prototypes to exemplars"
    citation = "Smith & Minda (1998)"
    feature_count = 6
    row_name, column_name = "items", "passes"
    rows = ("prototypes", "typical items", "exceptions")
    columns = TESTED_AFTER

    def measure(self, model: Model[Any], learners: int, rng: np.random.Generator) -> Array:
        design = EXCEPTION_ITEMS, EXCEPTION_LABELS, TESTED_AFTER
        wrong = np.abs(EXCEPTION_LABELS - second_category_after(model, *design, learners, rng))
        right = 1 - wrong.reshape(len(TESTED_AFTER), 2, -1).mean(axis=1)
        return np.array([right[:, 0], right[:, 1:-1].mean(axis=1), right[:, -1]])

    def claims(self, outcome: Outcome) -> list[Claim]:
        exceptions = outcome.values[-1]
        return [
            Claim("Exceptions are first misjudged", 0.5 - exceptions[:-1].min(), _OFF_CHANCE),
            Claim("Exceptions end better than chance", exceptions[-1] - 0.5, _OFF_CHANCE),
        ]

    def with_people(self, download: bool = True) -> Self:
        """The control group of Devraj et al. (2024), who had these items 44 times with feedback.

        Their answers from one number of passes up to the next stand for a test after the first.
        """
        trials = datasets.devraj2024(download=download).trials.query("condition == 'control'")
        passes = trials.groupby(["participant", "kept_item"]).cumcount()
        tests = np.searchsorted(TESTED_AFTER, passes, side="right")
        kinds = np.digitize(trials["kept_item"] % 7, [1, 6])
        right = (trials["response"] == trials["label"]).groupby([kinds, tests]).mean()
        return replace(self, human=right.unstack().to_numpy()[:, 1:])
