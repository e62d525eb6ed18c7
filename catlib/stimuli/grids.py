"""Square grids of stimuli that vary on two dimensions."""

import numpy as np

from ..arrays import Array
from ..settings import whole_number

#: The levels of each dimension in Canini et al. (2011) and Carr et al. (2020).
LEVELS = 8


def grid(levels: int = LEVELS) -> Array:
    """Every pair of levels, in grid steps from 0.

    Returns
    -------
    (levels ** 2, 2), where row `levels * first + second` is (first, second)
    """
    levels = whole_number("levels", levels, 1, 1000)
    return np.indices((levels, levels), dtype=float).reshape(2, -1).T.copy()
