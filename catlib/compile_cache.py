"""Where compiled loops are kept between runs.

Numba notices a change only in a loop's own file, and would go on running an old copy of a helper
from another. So the folder is named after every file that holds compiled code.
"""

import functools
import hashlib
import os
import re
import sys
from importlib import metadata
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parent
_USES_COMPILED = re.compile(rb"\n(from \.+compiled import|import numba)")
#: Written into the folder once every loop is there.
COMPLETE = "complete"


def compiled_sources() -> list[Path]:
    """The files that define compiled code."""
    sources = sorted(_PACKAGE.rglob("*.py"))
    return [path for path in sources if _USES_COMPILED.search(path.read_bytes())]


@functools.cache
def cache_folder() -> Path:
    """Beside the code if that can be written to, and otherwise in the user's cache."""
    stamps = [(str(path), path.stat().st_mtime_ns) for path in compiled_sources()]
    name = _digest(sys.version, metadata.version("numba"), stamps)
    if os.access(_PACKAGE, os.W_OK):
        return _PACKAGE / "__pycache__" / "compiled" / name
    return platformdirs.user_cache_path("catlib") / "compiled" / _digest(str(_PACKAGE)) / name


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]
