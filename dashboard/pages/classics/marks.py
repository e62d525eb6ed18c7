"""What a model can do in an experiment, whatever its controls say now.

`found.json` holds the results of `python -m benchmarks.classic_settings`. It only proposes
settings: every mark comes from running them.
"""

import functools
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from catlib.classics import Experiment
from catlib.classics.conditions import has_fixed_attention
from catlib.core.jobs import Job, Steps
from catlib.core.model import Model

from ...controls import label_of
from .running import Setup, Simulation, Task, enough, variant, verdict

TABLE = Path(__file__).with_name("found.json")
# About how long one run may take.
_SECONDS = 0.25
# Marks are about models, so "New sample" leaves them alone, and visits can share them.
_SEED = 0


@dataclass(frozen=True)
class Mark:
    """One model's place on the board.

    Attributes
    ----------
    setup : what a click loads
    reason : what was run and searched
    """

    kind: Literal["yes", "can", "none", "unable"]
    setup: Setup
    reason: str


@functools.cache
def searches() -> Mapping[str, Mapping[str, Mapping[str, Any]]]:
    """What the search found, or else what it tried, by tab and model."""
    table: dict[str, Any] = json.loads(TABLE.read_bytes())
    return table


@functools.lru_cache(maxsize=200)
def marking(tab: str, experiment: Experiment, opening: Model[Any]) -> Job[Mark]:
    """Runs a model as it opens, and if that fails, with the settings that the search found."""
    searched = searches().get(tab, {}).get(type(opening).__name__, {})

    def run(setup: Setup) -> Simulation | str:
        design = variant(experiment, setup.attention_by_condition)
        return verdict(Task(design, setup.model, _SEED, enough(design, setup.model, _SECONDS)))

    def steps() -> Steps[Mark | None]:
        setup = Setup(opening)
        if isinstance(first := run(setup), str):
            mark = Mark("unable", setup, first)
        elif first.outcome.gets_effect:
            reason = f"It shows the effect with its opening settings, {_count(first)}."
            mark = Mark("yes", setup, reason)
        elif "settings" not in searched:
            mark = Mark("none", setup, _tried(opening, searched))
        else:
            yield None, 0.5
            model = type(opening)(**searched["settings"])
            by_condition = searched.get("attention_by_condition", False)
            found = Setup(model, by_condition and has_fixed_attention(model))
            mark = Mark("none", setup, "Neither its opening settings nor those we found show it.")
            if isinstance(second := run(found), Simulation) and second.outcome.gets_effect:
                mark = can(opening, found, second)
        yield mark, 1

    return Job(steps)


def can(opening: Model[Any], setup: Setup, passed: Simulation) -> Mark:
    """The mark of a model that fails as it opens, and has passed with this setup."""
    changes = ["attention set for each condition"] if setup.attention_by_condition else []
    for name, setting in opening.declared().items():
        value = getattr(setup.model, name)
        if value != getattr(opening, name) and setting.applies_to(setup.model):
            written = f"{value:.3g}" if isinstance(value, float) else value
            written = getattr(setting, "options", {}).get(value, written)
            changes.append(f"{label_of(name, setting).lower()} {written}")
    how = ", ".join(changes) or "another sample"
    reason = f"It shows the effect with {how}, {_count(passed)}."
    return Mark("can", setup, reason)


def _count(simulation: Simulation) -> str:
    return f"over {simulation.learners} learners"


def _tried(opening: Model[Any], searched: Mapping[str, Any]) -> str:
    if not searched:
        return "Only the settings that it opens on were tried. Press Fit to search."
    declared = opening.declared()
    varied = ", ".join(label_of(name, declared[name]).lower() for name in searched["varied"])
    attention = searched.get("attention_by_condition")
    also = ", with attention set for each condition" if attention else ""
    return f"We made {searched['tries']} tries of {varied}{also}."
