"""The list of every model, with its mark."""

from collections.abc import Callable, Mapping
from typing import Any

from catlib.core.model import Model

from ...layout import Words, button, card
from .marks import Mark
from .running import Setup

_WORDS = {
    "yes": "yes",
    "can": "if tuned",
    "none": "not so far",
    "unable": "cannot try",
    "waiting": "…",
}


class Board:
    """A button for each model, which loads the settings behind its mark."""

    def __init__(self, opening: Mapping[str, Model[Any]], pick: Callable[[Setup], None]) -> None:
        self._opening = opening
        self._marks: Mapping[str, Mark] = {}

        def load(name: str) -> None:
            pick(self._marks[name].setup if name in self._marks else Setup(opening[name]))

        def entry(name: str) -> Any:
            return button(opening[name].title, lambda: load(name)).add_class("cl-verdict")

        self._buttons = {name: entry(name) for name in opening}
        self._reason = Words()
        self.widget = card("Who shows it? Pick one", *self._buttons.values(), self._reason)
        self.widget.add_class("cl-board")

    def show(self, marks: Mapping[str, Mark], chosen: Model[Any]) -> None:
        self._marks, own = marks, type(chosen).__name__
        for name, entry in self._buttons.items():
            mark = marks.get(name)
            kind = mark.kind if mark else "waiting"
            with entry.hold_sync():
                entry.description = f"{self._opening[name].title}: {_WORDS[kind]}"
                entry.tooltip = mark.reason if mark else "Simulating…"
                entry._dom_classes = (
                    *("cl-verdict", f"cl-{kind}"),
                    *(["cl-chosen"] if name == own else []),
                )
        mark = marks.get(own)
        # The card of claims already speaks for a model that passes, or cannot try.
        self._reason.say(mark.reason if mark and mark.kind in ("can", "none") else "")
