"""pandas, for modules that need it only for some tables. It takes 30 MB in every kernel."""

import importlib
from typing import Any


class _OnFirstUse:
    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return getattr(importlib.import_module(self._module), name)


pd: Any = _OnFirstUse("pandas")
