"""A class's own numbers for a classic experiment, in place of the published ones."""

import functools
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from catlib.arrays import Array
from catlib.classics import Experiment
from catlib.classics.five_four import shares_called_a
from catlib.classics.six_types import BLOCK_SIZE
from catlib.settings import option

from ..classroom import sources


def whose_people() -> Any:
    """Declare the field `people`."""
    options = {"published": "Published"} | ({"class": "This class"} if sources.SERVING else {})
    return option("published", options, "Whose numbers the model is set beside, and fitted to.")


@functools.lru_cache(maxsize=2)
def with_class(design: Experiment, key: str, finishers: tuple[int, ...]) -> Experiment:
    """The design with the numbers of those who have finished it, if any have."""
    study = next((each for each in sources.class_studies().values() if each.name == key), None)
    if study is None:
        return design
    if key == "six-types":
        return replace(design, human=_errors(design, study.trials))
    tests = study.trials[study.trials.label.isna()].assign(count=1)
    # A class that never gave one of the two answers still needs a count of it.
    none = tests.assign(count=0, response=np.where(tests.response == "A", "B", "A"))
    return replace(design, human=shares_called_a(pd.concat([tests, none])))


def _errors(design: Experiment, trials: pd.DataFrame) -> Array:
    """(types, blocks); NaN for the blocks that a lecture has no time for."""
    blocks = trials.groupby("participant").cumcount() // BLOCK_SIZE + 1
    types = trials.condition.str.removeprefix("type ")
    errors = (trials.response != trials.label).groupby([types, blocks]).mean().unstack()
    return errors.reindex(design.rows, columns=design.columns).to_numpy(float)
