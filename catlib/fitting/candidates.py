"""The models of a comparison, each with a name and a plan."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ..arrays import Array, Indices
from ..core.model import Model
from ..settings import SettingError
from .columns import selection_of
from .design import Design
from .plan import Plan
from .population import DECLARED
from .results import Fitted
from .space import as_names

#: What stands for the best model of someone whom several fit equally well.
TIE = "tie"
# Rows and columns that the tables of a comparison have already.
_TAKEN = ("chance", "majority", "participant", "condition", "responses", "best", TIE)
# Two searches of one likelihood may end this many nats apart.
_AS_GOOD = 0.005


class Candidate:
    """A model with options of `fit` that are its own, such as `free` or `kinds`."""

    def __init__(
        self, model: Model[Any], free: str | Iterable[str] | None = None, **options: Any
    ) -> None:
        self.model = model
        self.options: dict[str, Any] = options | ({} if free is None else {"free": free})


Entry = Model[Any] | Candidate | Fitted
Entries = Mapping[str, Entry] | Iterable[Entry]


def named_entries(models: Entries) -> dict[str, Entry]:
    """The entries by their given names, or else by class, told apart by settings or by number."""
    if isinstance(models, Mapping):
        named = {str(name): entry for name, entry in models.items()}
    else:
        entries = list(models) if isinstance(models, Iterable) else [models]
        inner = [as_candidate(entry).model for entry in entries]
        names = [type(model).__name__ for model in inner]
        names = [
            m.as_code() if names.count(n) > 1 else n for m, n in zip(inner, names, strict=True)
        ]
        named = {
            f"{name} {at + 1}" if names.count(name) > 1 else name: entry
            for at, (name, entry) in enumerate(zip(names, entries, strict=True))
        }
    if not named or named.keys() & {*_TAKEN}:
        raise SettingError(f"models needs at least one model, and none called {_TAKEN}.")
    return named


def selection_among(entries: Mapping[str, Entry], options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that choose a comparison's rows, which any of its entries may bring."""
    own = [selection_of(**as_candidate(each).options) for each in entries.values()]
    brought = {name: value for each in own for name, value in each.items() if value}
    return selection_of(**{**brought, **options})


def plans_of(
    entries: Mapping[str, Entry],
    design: Design,
    free: str | Iterable[str] | None,
    options: Mapping[str, Any],
) -> dict[str, Plan]:
    """A plan for each entry. Each model takes those of the common `free` that it has."""
    common = None if free is None else as_names(free, "free")
    candidates = {name: as_candidate(entry) for name, entry in entries.items()}
    for setting in common or ():
        if not any(_has(each.model, setting) for each in candidates.values()):
            raise SettingError(f"free names {setting!r}, which none of the models uses.")
    # An earlier fit's choice of rows holds for all, but a `Candidate`'s options are its own.
    plans, refits = {}, any(isinstance(entry, Fitted) for entry in entries.values())
    for name, each in candidates.items():
        own = (
            None if common is None else [setting for setting in common if _has(each.model, setting)]
        )
        given = {"free": own, **(design.selection if refits else {}), **options, **each.options}
        if isinstance(entries[name], Fitted):
            # It is repeated with its own seed, and as it was in all that is not given now.
            given |= {key: value for key, value in options.items() if key != "rng"}
            given |= {} if own is None else {"free": own}
        plans[name] = Plan.of(design, each.model, **given)
    return plans


def sole_best(log_likelihoods: Array) -> Indices:
    """(n,) from (models, n): the best model, or -1 where another is as good."""
    close = log_likelihoods >= log_likelihoods.max(axis=0) - _AS_GOOD
    return np.where(close.sum(axis=0) == 1, close.argmax(axis=0), -1)


def _has(model: Model[Any], name: str) -> bool:
    declared = model.declared().get(name)
    return name in DECLARED or (declared is not None and declared.applies_to(model))


def as_candidate(entry: Entry) -> Candidate:
    if isinstance(entry, Fitted):
        return Candidate(entry.plan.model, **entry.plan.options())
    if isinstance(entry, Model | Candidate):
        return entry if isinstance(entry, Candidate) else Candidate(entry)
    raise SettingError(f"models must hold models such as catlib.Exemplar(), not {entry!r}.")
