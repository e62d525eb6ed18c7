"""A user's file of models, which then appear on every page."""

import importlib
import sys
from pathlib import Path

from catlib.models import available_models


def load_models(file: str) -> list[str]:
    """Import a Python file, and return the names of the models that it adds."""
    path = Path(file)
    if path.suffix != ".py" or not path.is_file():
        raise ValueError(f"--models needs a Python file, and {path} is not one.")
    before = available_models()
    # Imported by name, so that a fit's worker processes can find the models too.
    sys.path.append(str(path.parent))
    if "." in path.stem or getattr(importlib.import_module(path.stem), "__file__", "") != file:
        raise ValueError(f"Python cannot import {path.name} by that name. Rename the file.")
    added = [name for name, kind in available_models().items() if before.get(name) is not kind]
    if not added:
        raise ValueError(
            f"{path.name} defines no model: a subclass of catlib.Model with remember and recall."
        )
    return added
