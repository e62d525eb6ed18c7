"""Starts a visitor's kernel, without the libraries that no page has a use for."""

import runpy
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import LazyLoader
from typing import Any

import numpy as np

from catlib.lazy import OnFirstUse

# IPython and Numba import these if they find them.
_OPTIONAL = ("cffi", "debugpy", "jedi")


class _XarrayOnFirstUse:
    """The reader of R files imports xarray, which takes 9 MB, but has no use for it on a table."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name == "xarray" and "rdata" in sys.modules else None
        if spec and spec.loader:
            spec.loader = LazyLoader(spec.loader)
        return spec


def spare_memory() -> None:

    sys.modules.update(dict.fromkeys(_OPTIONAL))  # type: ignore[arg-type]
    sys.meta_path.insert(0, _XarrayOnFirstUse)
    # SciPy copies every name in NumPy, and so would import these, which take 6 MB.
    for name in ("f2py", "testing"):
        setattr(np, name, OnFirstUse(f"numpy.{name}"))


if __name__ == "__main__":
    spare_memory()
    # Work in a thread must let the event loop answer the browser within a millisecond.
    sys.setswitchinterval(0.001)
    runpy.run_module("ipykernel_launcher", run_name="__main__")
