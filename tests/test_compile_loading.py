"""Cached loops run without Numba's compiler, which can still start afterwards."""

import subprocess
import sys

from catlib_dashboard.warm_up import ensure_compiled


def printed(script):
    ensure_compiled()
    return subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()


def test_every_loop_loads_without_the_compiler_and_finds_all_that_it_calls():
    # A missing symbol would end the process, and only when its branch is first taken.
    loaded, compiler_started, missing = printed("""
import ctypes, gc, sys
from llvmlite import binding as llvm
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys
from catlib.models import available_models
from catlib_dashboard.warm_up import _exercise

for name in available_models():
    _exercise(name)
loops = [each for each in gc.get_objects() if type(each).__base__ is Dispatcher]
libraries = [loaded.library for loop in loops for loaded in loop.overloads.values()]
called = {
    function.name
    for library in libraries
    for function in library._get_module_for_linking().functions
    if function.is_declaration and not function.name.startswith("llvm.")
}
print(len(libraries))
print(rtsys._init or "numba.np.arrayobj" in sys.modules)
print([n for n in called if not (llvm.address_of_symbol(n) or hasattr(ctypes.pythonapi, n))])
""")
    assert int(loaded) > 20
    assert (compiler_started, missing) == ("False", "[]")


def test_a_new_loop_can_be_compiled_against_one_that_was_loaded():
    assert printed("""
import numba, numpy as np
from catlib.inference.variational_factors import column_sums

table = np.arange(6.0).reshape(2, 3)
print(column_sums(table), sum(column_sums.stats.cache_hits.values()))
print(numba.njit(lambda table: column_sums(2 * table))(table))
print(column_sums(table))
""") == ["[3. 5. 7.] 1", "[ 6. 10. 14.]", "[3. 5. 7.]"]


def test_another_version_of_numba_loads_loops_in_its_own_way():
    assert printed("""
import sys, numba, numpy as np
numba.version_info = numba.version_info._replace(short=(0, 99))
from catlib.inference.variational_factors import column_sums

print(column_sums(np.ones((2, 1))), "catlib.compile_loading" in sys.modules)
""") == ["[2.] False"]
