"""Controls made from declared settings."""

import html
import re
from collections.abc import Callable
from typing import Any, Protocol

import ipywidgets as widgets

from catlib.core.model import Model
from catlib.models import available_models
from catlib.settings import Number, Option, Setting, Weights

from .explaining.panel import HowItWorks
from .layout import Fold, bare, button, group, set_visible
from .sliders import slider_for
from .state import ModelChoice

OnChange = Callable[[Any], Any]
# A menu begins with the models that a first course covers. This heading comes before the rest.
_FIRST_MODELS = ("Prototype", "Exemplar", "Alcove", "Rational")
_MORE = "More models:"


class Control(Protocol):
    widget: widgets.DOMWidget

    def show(self, value: Any) -> None:
        """Move to `value` without reporting a change."""


def control_for(name: str, setting: Setting, on_change: OnChange) -> Control:
    """The control that suits a declaration. It calls `on_change` with each new value.

    A model's settings can clash with one another; `on_change` then gets the `ValueError`.
    """
    if isinstance(setting, ModelChoice):
        return ModelControl(name, setting, on_change)
    if name == "seed":
        return _NewSample(setting, on_change)
    looks = _looks(name, setting)
    if isinstance(setting, Number):
        widget, read, write = slider_for(label_of(name, setting), setting, looks, on_change)
    elif isinstance(setting, Option) and set(map(type, setting.options)) == {bool}:
        del looks["description_allow_html"]
        looks["description"] = label_of(name, setting)
        widget, read, write = bare(widgets.Checkbox, indent=False, **looks), _same, _same
    elif isinstance(setting, Option):
        keys = list(setting.options)
        options = [(label, index) for index, label in enumerate(setting.options.values())]
        widget, read, write = (
            bare(widgets.Dropdown, options=options, **looks),
            keys.__getitem__,
            keys.index,
        )
    else:
        raise TypeError(f"{name} is a {type(setting).__name__}, which has no control.")
    return _Bound(widget, on_change, read, write)


def label_of(name: str, setting: Setting) -> str:
    return setting.label or name.replace("_", " ").capitalize()


def in_controls_words(text: str, model: Any) -> str:
    """A fit's flag, with the settings of this model or class named as their controls are."""
    labels = {name: label_of(name, setting) for name, setting in model.declared().items()}
    # What stands in quotes or brackets is the user's own name for something.
    return re.sub(r"'[^']*'|\[[^]]*\]|\w+", lambda word: labels.get(word[0], word[0]), text)


def title_of(name: str) -> str:
    """A model's title from its class name. Any other name stays as it is."""
    kind = available_models().get(name)
    return kind.title if kind else name


def _looks(name: str, setting: Setting) -> dict[str, Any]:
    symbol = f" <i>{html.escape(setting.symbol)}</i>" if setting.symbol else ""
    return {
        "description": html.escape(label_of(name, setting)) + symbol,
        "description_allow_html": True,
        "tooltip": setting.meaning,
        "_dom_classes": [f"cl-set-{name}"],
    }


def _same(value: Any) -> Any:
    return value


class _Bound:
    """A widget whose `value` stands for a setting."""

    def __init__(self, widget: Any, on_change: OnChange, read: OnChange, write: OnChange) -> None:
        self.widget = widget
        self._read, self._write = read, write
        self._showing = False

        def report(change: Any) -> None:
            if not self._showing and read(change.new) != read(change.old):
                on_change(read(change.new))

        widget.observe(report, "value")

    def show(self, value: Any) -> None:
        if self._read(self.widget.value) != value:
            self._showing = True
            try:
                self.widget.value = self._write(value)
            finally:
                self._showing = False


class _NewSample:
    def __init__(self, setting: Setting, on_change: OnChange) -> None:
        self._seed = 0
        self.widget = button(
            "New sample", lambda: on_change(self._seed + 1), tooltip=setting.meaning
        )

    def show(self, value: int) -> None:
        self._seed = value


def _attention_control(setting: Setting, features: tuple[str, str], on_change: OnChange) -> Control:
    """One slider that divides attention between two features, which weigh 1 each at its middle."""
    slider = bare(
        widgets.FloatSlider,
        "cl-set-attention",
        value=0.5,
        min=0,
        max=1,
        step=0.01,
        readout_format=".0%",
        description=f"Attention to {features[0]}",
        tooltip=f"{setting.meaning} The rest goes to {features[1]}.",
    )

    def read(share: float) -> Any:
        return None if round(share, 2) == 0.5 else (round(2 * share, 2), round(2 - 2 * share, 2))

    def write(weights: Any) -> Any:
        return 0.5 if weights is None else round(weights[0] / sum(weights), 2)

    return _Bound(slider, on_change, read, write)


class ModelControl:
    """A menu of every model, above controls for the chosen one. Each model keeps its settings."""

    def __init__(self, name: str, choice: ModelChoice, on_change: OnChange) -> None:
        self._choice, self._on_change = choice, on_change
        self._kinds = available_models()
        self._models = choice.opening
        self._panels: dict[str, tuple[widgets.VBox, dict[str, Control]]] = {}
        titles = {key: kind.title for key, kind in self._kinds.items()}
        titles = {key: titles[key] for key in _FIRST_MODELS} | {_MORE: _MORE} | titles
        self._shown: Model[Any] | None = None
        self._how = HowItWorks()
        menu = Option(
            default=None,
            meaning=choice.meaning,
            label=choice.label,
            options=({"": "none"} if choice.optional else {}) | titles,
        )
        self._menu = control_for(name, menu, self._pick)
        self.widget = group(self._menu.widget).add_class(f"cl-model-{name}")

    def show(self, value: Model[Any] | None) -> None:
        key = "" if value is None else type(value).__name__
        self._menu.show(key)
        self._shown = value
        if value is None:
            self.widget.children = (self._menu.widget,)
            return
        self._models[key] = value
        if key not in self._panels:
            self._panels[key] = self._panel(key)
        panel, controls = self._panels[key]
        declared = value.declared()
        for name, control in controls.items():
            control.show(getattr(value, name))
            set_visible(control.widget, declared[name].applies_to(value))
        if controls.keys() & self._choice.folded:
            panel.children[-1].show(bool(value.changed().keys() & self._choice.folded))
        self._how.show(value)
        self.widget.children = (self._menu.widget, self._how.widget, *([panel] if controls else []))

    def _pick(self, key: str) -> None:
        if key == _MORE:  # A menu cannot have a true heading, so this one changes nothing.
            return self._on_change(self._shown)
        self._on_change(self._models[key] if key else None)

    def _panel(self, key: str) -> tuple[widgets.VBox, dict[str, Control]]:
        declared = self._kinds[key].declared()
        choice = self._choice
        wanted = choice.controlled(self._kinds[key])
        controls = {}
        # Menus first, then the model's own numbers, then the choice rule that all models share.
        for name in sorted(
            declared, key=lambda n: (not isinstance(declared[n], Option), n in Model.declared())
        ):
            setting = declared[name]
            if name not in wanted:
                continue

            def change(value: Any, name: str = name) -> None:
                try:
                    changed = self._models[key].replace(**{name: value})
                except ValueError as error:
                    self._on_change(error)
                else:
                    self._on_change(changed)

            if isinstance(setting, Number | Option):
                controls[name] = control_for(name, setting, change)
            elif isinstance(setting, Weights) and setting.per == "feature" and choice.features:
                controls[name] = _attention_control(setting, choice.features, change)
        first = [each.widget for name, each in controls.items() if name not in choice.folded]
        rest = [each.widget for name, each in controls.items() if name in choice.folded]
        return group(*first, *([Fold("More of the model", *rest)] if rest else [])), controls
