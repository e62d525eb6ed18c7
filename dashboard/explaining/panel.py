"""A model's sentence, and a panel with its equations that follows the sliders."""

import functools
import html
import math
import re
from typing import Any

import ipywidgets as widgets

from catlib.core.model import Model
from catlib.settings import Number

from ..layout import Words, bare, button, group, set_visible, table_html
from .equations import sentence, steps

_SETTING = re.compile(r"@([a-z]+(?:_[a-z]+)*)")


class HowItWorks:
    """`widget` goes among the controls. The panel is written only while it is open.

    `alone` says that no menu above it names the model.
    """

    def __init__(self, alone: bool = False) -> None:
        self._alone = alone
        self._model: Model[Any] | None = None
        self._open = False
        self._sentence, self._body = Words(), bare(widgets.HTML)
        close = button("Close", self._toggle)
        self._panel = bare(widgets.VBox, "cl-how", "cl-hidden", children=[self._body, close])
        opener = button("How it works", self._toggle).add_class("cl-explain")
        self.widget = group(self._sentence, opener, self._panel).add_class("cl-explained")

    def show(self, model: Model[Any]) -> None:
        self._model = model
        words = sentence(model)
        self._sentence.say(f"This model {words[:1].lower()}{words[1:]}" if self._alone else words)
        if self._open:
            self._body.value = f"<h2>{html.escape(model.title)}</h2>{explanation(model)}"

    def _toggle(self) -> None:
        self._open = not self._open
        set_visible(self._panel, self._open)
        if self._model:
            self.show(self._model)


def explanation(model: Model[Any]) -> str:
    """HTML: each step in words, in symbols and with the present numbers; then the symbols' key."""
    declared, used = model.declared(), {}

    def symbol(found: re.Match[str]) -> str:
        setting = used[found[1]] = declared[found[1]]
        return _typeset(setting.symbol or found[1].replace("_", " "))

    def value(found: re.Match[str]) -> str:
        if not isinstance(declared[found[1]], Number):
            return symbol(found)
        return f'<mn class="cl-value">{_written(getattr(model, found[1]))}</mn>'

    parts = []
    for words, tex in steps(model):
        slots = re.compile(f"<mtext>{_SETTING.pattern}</mtext>")
        forms = dict.fromkeys(slots.sub(fill, _mathml(tex)) for fill in (symbol, value))
        parts += [f"<p>{html.escape(words)}</p>", *forms]
    rows = [
        (each.symbol or name.replace("_", " "), _written(getattr(model, name)), each.meaning)
        for name, each in used.items()
    ]
    return "".join(parts) + table_html(["", "now", "meaning"], rows)


@functools.cache
def _mathml(tex: str) -> str:
    from latex2mathml.converter import convert

    return convert(_SETTING.sub(r"\\text{@\1}", tex), display="block")


def _typeset(symbol: str) -> str:
    """A slider's symbol is a word, or a letter with perhaps one more as its subscript."""
    if len(symbol) != 2:
        return f"<mi>{html.escape(symbol)}</mi>"
    kind = "msup" if symbol[1] == "*" else "msub"
    return f"<{kind}>{''.join(map(_typeset, symbol))}</{kind}>"


def _written(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(_written, value))
    if isinstance(value, int | float):
        return "∞" if value == math.inf else f"{float(f'{value:.3g}'):g}"
    return "all 1" if value is None else html.escape(str(value))
