"""Starts a visitor's kernel, without the libraries that no page has a use for."""

import runpy
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import LazyLoader
from typing import Any

# IPython and Numba import these if they find them.
_OPTIONAL = ("cffi", "debugpy", "jedi")
# SciPy and the reader of R files import these, which take 15 MB, and then leave them alone.
_SELDOM_USED = ("numpy.f2py", "numpy.testing", "xarray")


class _Deferring:
    """Has a seldom used module run only when something is asked of it."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _SELDOM_USED else None
        if spec and spec.loader:
            spec.loader = LazyLoader(spec.loader)
        return spec


def spare_memory() -> None:
    sys.modules.update(dict.fromkeys(_OPTIONAL))  # type: ignore[arg-type]
    sys.meta_path.insert(0, _Deferring)


if __name__ == "__main__":
    spare_memory()
    # Work in a thread must let the event loop answer the browser within a millisecond.
    sys.setswitchinterval(0.001)
    runpy.run_module("ipykernel_launcher", run_name="__main__")
