"""The arguments of `show`: which view takes them, and what they do to it."""

import html
import os
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from catlib.core.chains import Chains
from catlib.core.inputs import as_labels, as_stimuli, feature_names
from catlib.core.model import Model
from catlib.data.chains import chain_table
from catlib.data.sources import File, load_files
from catlib.data.stimuli import StimulusTable
from catlib.data.writing import csv_bytes
from catlib.settings import suggestion
from catlib.stimuli.sets import in_axis_order

from .state import ModelChoice
from .view import View

AnyView = View[Any, Any]


def view_for(
    page: str, views: Iterable[AnyView], slug: str | None, arguments: Mapping[str, Any]
) -> AnyView:
    """The named view, or else the first that takes all the arguments."""
    refused, known = {}, set()
    for view in views:
        known |= {*view.state.declared(), *view.takes, *(["model"] if _model_field(view) else [])}
        refused[view.slug] = [name for name in arguments if not _takes(view, name, arguments)]
        if slug in (None, view.slug) and not refused[view.slug]:
            return view
    for name in arguments:
        if all(name in names for names in refused.values()):
            advice = suggestion(name, sorted(known - {name}))
            if name in known:  # Only a setting has that name.
                advice = f"Its setting {name} is a choice of the page's own, not data."
            raise ValueError(f"The page {page!r} does not take {name}=. {advice}")
    if slug is None:
        together = " and ".join(f"{name}=" for name in arguments)
        raise ValueError(f"No one view of the page {page!r} takes {together} together.")
    name = refused[slug][0]
    others = ", ".join(repr(other) for other, names in refused.items() if name not in names)
    raise ValueError(f"The view {slug!r} does not take {name}=. These do: {others}.")


def give(view: AnyView, arguments: Mapping[str, Any]) -> None:
    """Put settings, a model and data into a view that has not been shown."""
    settings = {name: value for name, value in arguments.items() if _is_setting(view, name, value)}
    if "model" in arguments:
        field, model = _model_field(view), settings.pop("model", arguments["model"])
        if field in settings:
            raise ValueError(f"model= and {field}= are the same setting here. Give one.")
        needed = {name: each[0] for name, each in view.state.declared()[field].only_if.items()}
        if type(model) is not type(getattr(view.state, field)):
            needed |= view.with_another_model
        # The page's own stimuli have their features in a fixed order.
        if isinstance(model, Model) and arguments.keys() <= {"model", *settings}:
            model = in_axis_order(model)
        settings = needed | {field: model} | settings
    view.state = view.state.replace(**settings)
    data = {name: arguments[name] for name in arguments.keys() - {"model", *settings}}
    if data.keys() >= {"trials", "stimuli"}:
        view.takes["trials"](
            **_upload("trials", data["trials"]), coordinates=_file(data["stimuli"])
        )
        return
    for name, value in data.items():
        view.takes[name](**_upload(name, value))


def hidden_fields(view: AnyView, hide: str | Sequence[str]) -> list[str]:
    if not isinstance(hide, str | list | tuple | set):
        raise ValueError(f"hide must be names of settings, or 'controls', not {hide!r}.")
    names = [str(name).strip() for name in (hide.split(",") if isinstance(hide, str) else hide)]
    names = [_model_field(view) or name if name == "model" else name for name in names if name]
    known = ["controls", *view.state.declared()]
    for name in sorted({*names} - {*known}):
        raise ValueError(f"There is no control {name!r} to hide. {suggestion(name, known)}")
    return names


def card_for(view: AnyView, panel: int | str) -> Any:
    """A card by its number among those on show, or by words of its title."""
    cards = list(_cards(view.widget.children[1], True))
    shown = [card for card, visible in cards if visible]
    if isinstance(panel, str):
        titles = [(card, _title(card).casefold()) for card, _ in cards]
        wanted = panel.casefold()
        found = [card for card, title in titles if wanted == title]
        found = found or [card for card, title in titles if wanted in title]
    else:
        whole = isinstance(panel, Integral) and 1 <= panel <= len(shown)
        found = [shown[panel - 1]] if whole else []
    if len(found) == 1:
        return found[0]
    listed = "; ".join(f"{at} {_title(card)}".strip() for at, card in enumerate(shown, 1))
    raise ValueError(
        f"panel={panel!r} names {len(found) or 'none'} of the cards of the view {view.slug!r}. "
        + (f"They are: {listed}." if shown else "It has none.")
    )


def _cards(widget: Any, visible: bool) -> Iterable[tuple[Any, bool]]:
    visible = visible and "cl-hidden" not in widget._dom_classes
    if "cl-card" in widget._dom_classes:
        yield widget, visible
        return
    for child in getattr(widget, "children", ()):
        yield from _cards(child, visible)


def _title(card: Any) -> str:
    heading = getattr(next(iter(getattr(card, "children", ())), None), "value", "")
    return getattr(card, "title", None) or html.unescape(str(heading))


def _model_field(view: AnyView) -> str:
    declared = view.state.declared()
    fields = [name for name, setting in declared.items() if isinstance(setting, ModelChoice)]
    return "model" if "model" in fields else next(iter(fields), "")


def _is_setting(view: AnyView, name: str, value: Any) -> bool:
    """Some views have a number of `trials`, or a menu of `stimuli`."""
    is_data = name in ("trials", "stimuli", "chains") and not isinstance(value, str | Integral)
    return name in view.state.declared() and not is_data


def _takes(view: AnyView, name: str, arguments: Mapping[str, Any]) -> bool:
    if name == "model":
        return bool(_model_field(view))
    joins_trials = name == "stimuli" and "trials" in arguments and "trials" in view.takes
    return name in view.takes or joins_trials or _is_setting(view, name, arguments[name])


def _upload(name: str, value: Any) -> dict[str, Any]:
    """The fields of the `Uploaded` that holds some data."""
    if isinstance(value, str | os.PathLike):
        return {"files": tuple(load_files(value))}
    if name == "chains" and isinstance(value, Chains | pd.DataFrame):
        table = chain_table(value) if isinstance(value, Chains) else value
        return {"files": (File("chains.csv", csv_bytes(table)),)}
    named = {"files": (File(f"your {name}", b""),)}
    if isinstance(value, pd.DataFrame):
        return named | {"frame": value.copy()}
    if name != "stimuli":
        kinds = "a Chains, a DataFrame" if name == "chains" else "a DataFrame"
        raise ValueError(f"{name} must be {kinds} or a path, not a {type(value).__name__}.")
    if isinstance(value, StimulusTable):
        value = pd.DataFrame(value.stimuli, columns=list(value.features)), value.labels
    is_pair = isinstance(value, tuple) and len(value) == 2 and np.ndim(value[0]) == 2
    points, labels = value if is_pair else (value, None)
    stimuli = as_stimuli(points)
    features = feature_names(points) or [f"feature {at + 1}" for at in range(stimuli.shape[1])]
    frame = pd.DataFrame(stimuli, columns=list(features))
    if labels is not None:
        frame["label"] = as_labels(labels, len(frame))
    chosen = {"features": list(features), "label": None if labels is None else "label"}
    return named | {"frame": frame, "chosen": chosen}


def _file(coordinates: Any) -> File:
    if isinstance(coordinates, pd.DataFrame):
        return File("stimuli.csv", csv_bytes(coordinates))
    if isinstance(coordinates, str | os.PathLike) and len(files := load_files(coordinates)) == 1:
        return files[0]
    raise ValueError("Beside trials, stimuli must be one table of named stimuli, or its path.")
