"""Modules that are imported only when they are used, to keep each visitor's kernel small."""

import importlib
from typing import Any


class OnFirstUse:
    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return getattr(importlib.import_module(self._module), name)


#: For modules that need pandas, which takes 30 MB, only for some tables.
pd: Any = OnFirstUse("pandas")
