"""The state that the views share, and the controls for choosing models."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, TypeVar

import catlib
from catlib.core.model import Model
from catlib.fitting.space import usual_free
from catlib.models import available_models
from catlib.settings import SettingError, option, suggestion

from ...layout import group
from ...menus import tick
from ...sources.trials import DataChoice
from ...state import model_choice, random_seed, text
from ...view import View
from .base import DataView, Result
from .free import fittable, toggled

USUAL = "usual"
# Those of the usual settings that the page opens with.
_FEW, _OPENING = "few", ("specificity", "attention", "lapse")
_SHORT_NAME = 10
_NAMES = r"[\w,]{0,400}"


def names_in(written: str) -> list[str]:
    return list(dict.fromkeys(filter(None, written.split(","))))


@dataclass(frozen=True, kw_only=True)
class Grouping(DataChoice):
    by: str | None = option(
        None,
        {None: "everyone pooled", "condition": "each condition", "participant": "each participant"},
        "Who gets a set of parameters of their own.",
        label="Fit",
    )
    seed: int = random_seed()


@dataclass(frozen=True, kw_only=True)
class OneModel(Grouping):
    model: Model[Any] = model_choice(catlib.Exemplar(), "The model to fit.", sliders=())
    free: str = text(_FEW, _NAMES, "The settings that are fitted.")
    shared: str = text("", _NAMES, "Those that have one value for all the groups.")

    def options(self, feature_count: int) -> dict[str, Any]:
        """The arguments of `fit`."""
        free = names_in(self.free)
        if self.free in (USUAL, _FEW):
            usual = usual_free(self.model, feature_count)
            free = [name for name in usual if self.free == USUAL or name in _OPENING]
        free = [name for name in fittable(self.model) if name in free]
        shared = [name for name in free if self.by and name in names_in(self.shared)]
        return {"free": free, "by": self.by, "shared": shared, "rng": self.seed}


@dataclass(frozen=True, kw_only=True)
class Rivals(Grouping):
    models: str = text("Exemplar,Prototype,Alcove", _NAMES, "The models to compare.")

    def __post_init__(self) -> None:
        super().__post_init__()
        known = available_models()
        for name in set(names_in(self.models)) - known.keys():
            raise SettingError(f"There is no model {name!r}. {suggestion(name, known)}")

    def rivals(self) -> list[Model[Any]]:
        if not names_in(self.models):
            raise ValueError("Tick at least one model.")
        return [available_models()[name]() for name in names_in(self.models)]


State = TypeVar("State", bound=OneModel)


class OneModelView(DataView[State, Result]):
    """A view in which a newly chosen model starts with its own usual settings free."""

    with_another_model: ClassVar[dict[str, Any]] = {"free": USUAL, "shared": ""}

    def set(self, **changes: Any) -> None:
        if type(changes.get("model", self.state.model)) is not type(self.state.model):
            changes = self.with_another_model | changes
        super().set(**changes)


class RivalsPanel:
    """A box to tick for every model, for a view whose state is `Rivals`."""

    def __init__(self, view: View[Any, Any]) -> None:
        def mark(name: str, wanted: bool) -> None:
            view.set(models=toggled(names_in(view.state.models), name, wanted))

        self._ticks = {
            name: tick(
                f"model-{name}",
                kind.title,
                (kind.__doc__ or "").partition("\n")[0],
                partial(mark, name),
            )
            for name, kind in available_models().items()
        }
        # Short names come first, and stand two in a row.
        boxes = [box.widget for box in self._ticks.values()]
        self.widget = group(
            *sorted(boxes, key=lambda box: len(box.description) > _SHORT_NAME)
        ).add_class("cl-ticks")

    def show(self, state: Rivals) -> None:
        for name, box in self._ticks.items():
            box.show(name in names_in(state.models))
