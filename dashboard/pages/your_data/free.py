"""A menu of models, and a row for each setting: whether it is fitted, and if not, its value."""

from functools import partial
from typing import Any

import ipywidgets as widgets

from catlib.core.model import Model
from catlib.settings import Coefficients, Number, Option, Weights

from ...controls import Control, control_for, label_of
from ...layout import group, row, set_visible
from ...menus import Choice, tick
from ...sources.trials import Dataset
from ...view import View

# It is offered only where it can matter: on ratings of one category.
_RIVAL = "rival_similarity"


def fittable(model: Model[Any]) -> list[str]:
    """The settings that the page offers to fit: the model's own, then the choice rule's."""
    names = [
        name
        for name, setting in model.declared().items()
        if isinstance(setting, Number | Weights | Coefficients)
        and (not setting.advanced or name == _RIVAL)
        and setting.applies_to(model)
    ]
    return sorted(names, key=lambda name: name in Model.declared())


def toggled(names: list[str], name: str, wanted: bool) -> str:
    others = [each for each in names if each != name]
    return ",".join([*others, name] if wanted else others)


class ModelPanel:
    """The controls of a view whose state is a `OneModel`."""

    def __init__(self, view: View[Any, Any]) -> None:
        self._view, self._feature_count, self._one_category = view, 2, False
        self._menus: dict[tuple[type, str], Control] = {}
        self._rows: dict[tuple[type, str], tuple[Any, Choice, Choice, Choice]] = {}
        self._settings = group().add_class("cl-free")
        self.widget = group(view.control("model"), self._settings)

    def _hold(self, name: str, value: Any) -> None:
        try:
            self._view.set(model=self._view.state.model.replace(**{name: value}))
        except ValueError as error:
            self.show(self._view.state)
            self._view.complain(str(error))

    def _mark(self, field: str, name: str, wanted: bool) -> None:
        marked = self._view.state.options(self._feature_count)[field]
        self._view.set(**{field: toggled(marked, name, wanted)})

    def show(self, state: Any, data: Dataset | str = "") -> None:
        if isinstance(data, Dataset):
            self._feature_count = data.feature_count
            self._one_category = data.trials["label"].nunique() == 1
        model, options = state.model, state.options(self._feature_count)
        free = options["free"]
        shown = []
        for name, setting in model.declared().items():
            if isinstance(setting, Option) and not setting.advanced and setting.applies_to(model):
                key = type(model), name
                if key not in self._menus:
                    self._menus[key] = control_for(name, setting, partial(self._hold, name))
                self._menus[key].show(getattr(model, name))
                shown.append(self._menus[key].widget)
        for name in fittable(model):
            if name == _RIVAL and not (self._one_category or name in free or getattr(model, name)):
                continue
            box, fitted, number, common = self._row(model, name)
            value = getattr(model, name)
            fitted.show(name in free)
            common.show(name in options["shared"], bool(state.by) and name in free)
            if isinstance(value, int | float) and abs(value) < float("inf"):
                number.show(value, name not in free)
            else:
                set_visible(number.widget, False)
            shown.append(box)
        self._settings.children = shown

    def _row(self, model: Model[Any], name: str) -> tuple[Any, Choice, Choice, Choice]:
        key, setting = (type(model), name), model.declared()[name]
        if key not in self._rows:
            label = label_of(name, setting)
            fitted = tick(f"fit-{name}", label, setting.meaning, partial(self._mark, "free", name))
            field = widgets.FloatText(description=label, tooltip=f"{label} is held at this value.")
            number = Choice(name, field, partial(self._hold, name))
            tip = "One value for all the groups."
            common = tick(f"share-{name}", "shared", tip, partial(self._mark, "shared", name))
            box = row(fitted.widget, number.widget, common.widget)
            self._rows[key] = box, fitted, number, common
        return self._rows[key]
