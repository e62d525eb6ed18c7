"""Array types shared by the whole core."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Seed: TypeAlias = int | np.random.Generator | np.random.SeedSequence | None
#: A NumPy array or a torch tensor, for maths written once against the array API.
Tensor: TypeAlias = Any


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """A view that cannot be written to, for handing out the state of an immutable object."""
    view = array.view()
    view.flags.writeable = False
    return view
