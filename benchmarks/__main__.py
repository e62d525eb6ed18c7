"""Run every module here that has `rows()`, or only those named, and print Markdown tables."""

import importlib
import pkgutil
import sys
from pathlib import Path

from .timing import HEADER

found = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
# `bare_page` is for kernels to import: here it would add its model to those that are timed.
for name in sys.argv[1:] or [name for name in found if name not in ("__main__", "bare_page")]:
    module = importlib.import_module(f"benchmarks.{name}")
    if hasattr(module, "rows"):
        print(f"\n### {name}\n\n{module.__doc__}\n\n{HEADER}")
        for row in module.rows():
            print(row.as_markdown(), flush=True)
