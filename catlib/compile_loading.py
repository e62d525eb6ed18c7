"""Loading a cached loop without starting Numba's compiler, which saves 50 MB in every process.

Numba prepares its whole compiler before it reads the cache, and then keeps each loop's LLVM module
in case another loop is compiled against it. Here both wait until something is compiled.
"""

import functools
import pickle
from pathlib import Path
from typing import Any

from llvmlite import binding as llvm
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.environment import _rebuild_env
from numba.core.runtime import _nrt_python


def load_leanly(loop: Any) -> None:
    loop._cache.__class__ = _LeanCache
    loop._cache._cache_file.__class__ = _Files


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return _environment if found is _rebuild_env else found


class _Files(IndexDataCacheFile):
    def _load_data(self, name: str) -> Any:
        with Path(self._data_path(name)).open("rb") as file:
            return _Reader(file).load()


class _LeanCache(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        _publish_allocator()
        with self._guard_against_spurious_io_errors():
            if loop := self._load_overload(signature, context):
                _shelve_module(loop.library)
            return loop


@functools.cache
def _publish_allocator() -> None:
    """The C half of Numba's runtime. A cached loop carries its own copy of the other half."""
    for name, address in _nrt_python.c_helpers.items():
        llvm.add_symbol(name if name.startswith("_") else f"NRT_{name}", address)


def _environment(module: str, constants: Any, name: str) -> Any:
    """Numba would import each helper's part of the compiler, for globals that no loop reads."""
    return _rebuild_env("numba" if module.startswith("numba.") else module, constants, name)


def _shelve_module(library: Any) -> None:
    """As bitcode, a module takes a tenth of the space."""
    bitcode = library._shared_module.as_bitcode()
    library._shared_module.close()
    library._get_module_for_linking = functools.cache(lambda: llvm.parse_bitcode(bitcode))
