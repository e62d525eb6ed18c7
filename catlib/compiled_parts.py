"""Helpers that only compiled loops call, millions of times.

They cannot allocate, and so Numba need not count references to their arguments, which would cost
more than their work. Called from Python they run as plain Python.
"""

from typing import cast

from numba.extending import register_jitable

from .compiled import Function

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def part(function: Function) -> Function:
    """Compile into whichever `compiled` loop calls it."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A `part` that is also copied into each caller, at some cost in compile time."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))
