"""The ways that catlib compiles code."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from .compile_cache import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

# `compile_loading` leans on the internals of this version. Any other loads loops in its own way.
_CHECKED_NUMBA = (0, 68)
# A part cannot allocate, and so Numba need not count references to its arguments, which would
# cost more than its work.
_PART = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def compiled(function: Function) -> Function:
    """Compile with Numba, cached on disk, and free of the GIL so that pages stay responsive."""
    # "contract" allows fused multiply-adds, and keeps infinities, NaN and the order of sums.
    return _compile(function, {"contract"})


def compiled_sum(function: Function) -> Function:
    """As `compiled`, for a plain sum whose terms may be added in any order, and so many at once."""
    return _compile(function, {"contract", "reassoc"})


def _compile(function: Function, liberties: set[str]) -> Function:
    jit = numba.njit(
        cache=True, nogil=True, error_model="numpy", fastmath=liberties, no_cfunc_wrapper=True
    )
    # Numba reads the folder only now, so other libraries' loops are not affected.
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder())
    try:
        loop = jit(function)
    finally:
        numba.config.CACHE_DIR = theirs
    if numba.version_info.short == _CHECKED_NUMBA and not numba.config.DISABLE_JIT:
        from .compile_loading import load_leanly

        load_leanly(loop)
    return cast(Function, loop)


def part(function: Function) -> Function:
    """A helper that compiled loops call millions of times. From Python it runs as plain Python."""
    return cast(Function, register_jitable(**_PART)(function))


def inlined(function: Function) -> Function:
    """A `part` that is also copied into each caller, at some cost in compile time."""
    return cast(Function, register_jitable(forceinline=True, **_PART)(function))
