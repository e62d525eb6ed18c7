"""The 5-4 structure of Medin & Schaffer (1978)."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ..arrays import Array
from ..core.model import Model
from ..data import datasets
from ..data.trials import feature_columns
from ..stimuli.classic import FIVE_FOUR_ITEMS, FIVE_FOUR_LABELS, item_name
from .experiment import Claim, Experiment, Outcome
from .procedures import second_category_after

#: Ease of learning is the mean of tests after so many passes; a late test alone is at ceiling.
TESTED_AFTER = (1, 2, 4, 8, 16)


class FiveFour(Experiment):
    """1110 is nearer the prototype of A, but 1010 is nearer other As. Values are (1, 16) P(A)."""

    title = "The 5-4 structure"
    citation = "Medin & Schaffer (1978)"
    feature_count = 4
    row_name, column_name = "response", "item"
    rows = ("A",)
    columns = tuple(map(item_name, FIVE_FOUR_ITEMS))

    def measure(self, model: Model[Any], learners: int, rng: np.random.Generator) -> Array:
        design = FIVE_FOUR_ITEMS, FIVE_FOUR_LABELS, TESTED_AFTER
        return 1 - second_category_after(model, *design, learners, rng).mean(axis=0, keepdims=True)

    def claims(self, outcome: Outcome) -> list[Claim]:
        called_a = dict(zip(self.columns, outcome.values[0], strict=True))
        return [Claim("1010 is easier than 1110", called_a["1010"] - called_a["1110"])]

    def with_people(self, download: bool = True) -> Self:
        return replace(self, human=shares_called_a(datasets.medin1978(download=download).trials))


def shares_called_a(trials: pd.DataFrame) -> Array:
    """(1, 16), from counts of the responses "A" and "B"."""
    counts = trials.pivot_table("count", feature_columns(trials), "response", "sum", fill_value=0)
    return (counts["A"] / counts.sum(axis=1))[[*map(tuple, FIVE_FOUR_ITEMS)]].to_numpy(float)[None]
