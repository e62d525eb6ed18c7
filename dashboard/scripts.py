"""The script behind a view. The view writes the statements, and the imports follow from them."""

import ast
import builtins
from typing import Any

from catlib import canini, classics, fitting, hong_wang
from catlib.core.model import Model
from catlib.models import available_models

_LIBRARIES = {"np": "import numpy as np", "pd": "import pandas as pd", "catlib": "import catlib"}
_HOMES = {
    "Path": "pathlib",
    "read_chains": "catlib.data.chains",
    "grid": "catlib.stimuli.grids",
    "STIMULUS_SETS": "catlib.stimuli.sets",
    "FEW_SHOT_DESIGNS": "catlib.stimuli.few_shot_designs",
    "Subcategory": "catlib.stimuli.few_shot_designs",
    "World": "catlib.stimuli.worlds",
} | {
    name: home.__name__ for home in (canini, classics, fitting, hong_wang) for name in home.__all__
}


def script(statements: str) -> str:
    """Statements that use public names freely, under the imports that they need."""
    homes = dict(_HOMES)
    for name, kind in available_models().items():
        if not kind.__module__.startswith("catlib."):  # A user's own model.
            statements = statements.replace(f"catlib.{name}(", f"{name}(")
            homes[name] = kind.__module__
    names = [node for node in ast.walk(ast.parse(statements)) if isinstance(node, ast.Name)]
    bound = {node.id for node in names if isinstance(node.ctx, ast.Store)} | set(vars(builtins))
    needed = {node.id for node in names} - bound - {"frame"}  # What a notebook gave to `show`.
    by_home: dict[str, list[str]] = {}
    for name in sorted(needed - _LIBRARIES.keys()):
        by_home.setdefault(homes[name], []).append(name)
    imports = [line for name, line in _LIBRARIES.items() if name in needed]
    imports += [f"from {home} import {', '.join(own)}" for home, own in sorted(by_home.items())]
    return "\n".join([*imports, "", statements.strip(), ""])


def as_code(value: Any) -> str:
    """Code for a model, or for a list or dict of models with a line for each."""
    if isinstance(value, Model):
        return f"catlib.{value.as_code()}"
    if isinstance(value, dict):
        return "{\n" + "".join(f"    {key!r}: {as_code(value[key])},\n" for key in value) + "}"
    return "[\n" + "".join(f"    {as_code(each)},\n" for each in value) + "]"


def as_arguments(options: dict[str, object]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in options.items())
