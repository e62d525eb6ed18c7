"""The one way that catlib compiles a loop."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile with Numba, cached on disk, and free of the GIL so that pages stay responsive."""
    # "contract" allows fused multiply-adds, and keeps infinities, NaN and the order of sums.
    jit = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})
    return cast(Function, jit(function))
