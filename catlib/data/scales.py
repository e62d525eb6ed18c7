"""Features on very different scales, which let one of them decide every distance."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

#: Features whose deviations differ by more than this factor are pointed out.
UNEQUAL_RATIO = 10


def scale_warning(trials: pd.DataFrame, features: Sequence[Any]) -> str | None:
    """A sentence about the two features furthest apart in scale, if they are very far apart."""
    spread = trials[list(features)].std(ddof=0)
    spread = spread[spread > 1e-12 * trials[list(features)].abs().max()]
    if spread.empty or spread.max() <= UNEQUAL_RATIO * spread.min():
        return None
    return (
        f"{spread.idxmax()!r} varies {spread.max() / spread.min():,.0f} times as much as "
        f"{spread.idxmin()!r}, so it will decide almost every distance."
    )


def standardized(trials: pd.DataFrame, features: Sequence[Any]) -> pd.DataFrame:
    """With each feature at mean 0 and deviation 1 over the distinct stimuli; a constant is 0."""
    distinct = trials[list(features)].drop_duplicates()
    spread = distinct.std(ddof=0).where(distinct.nunique() > 1, float("inf"))
    result = trials.copy()
    result[list(features)] = (trials[list(features)] - distinct.mean()) / spread
    return result
