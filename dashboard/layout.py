"""The boxes and text that pages are assembled from."""

import functools
import html
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import ipywidgets as widgets


def bare_options(kind: type, *classes: str) -> dict[str, Any]:
    """Options for a widget that only CSS styles. Its `layout` and `style` must be left alone.

    Otherwise those two and each class are a message apiece, which slows the opening of a view.
    """
    parts = {name: getattr(kind, name, None) for name in ("layout", "style")}
    shared = {name: _shared(trait.klass) for name, trait in parts.items() if trait}
    return shared | {"_dom_classes": classes}


@functools.cache
def _shared(kind: type) -> Any:
    return kind()


def bare(kind: type, *classes: str, **options: Any) -> Any:
    """A widget with `bare_options`."""
    return kind(**bare_options(kind, *classes) | options)


def set_class(widget: widgets.DOMWidget, name: str, wanted: bool) -> None:
    (widget.add_class if wanted else widget.remove_class)(name)


def set_visible(widget: widgets.DOMWidget, visible: bool) -> None:
    set_class(widget, "cl-hidden", not visible)


class Words(widgets.HTML):
    """A run of text, which `say` sets. It is never read as HTML."""

    def __init__(self, text: str = "", style: str = "cl-note") -> None:
        hidden = () if text else ("cl-hidden",)
        super().__init__(html.escape(text), **bare_options(widgets.HTML, style, *hidden))

    def say(self, text: str) -> None:
        self.value = html.escape(text)
        set_visible(self, bool(text))


def markup(*classes: str, value: str = "") -> widgets.HTML:
    """A place for HTML, in which whatever is the user's must be escaped."""
    return bare(widgets.HTML, *classes, value=value)


def counted(count: float, noun: str) -> str:
    return f"{count:,g} {noun}{'' if count == 1 else 's'}"


def shortened(name: object, most: int = 14) -> str:
    text = str(name)
    return text if len(text) <= most else f"{text[: most - 1]}…"


def section(title: str) -> Words:
    """A heading among the controls."""
    return Words(title, "cl-section")


def button(
    label: str, on_click: Callable[[], Any], *, primary: bool = False, tooltip: str = ""
) -> widgets.Button:
    emphasis = "primary" if primary else ""
    made = bare(widgets.Button, description=label, tooltip=tooltip, button_style=emphasis)
    made.on_click(lambda _: on_click())
    return made


def row(*children: widgets.Widget) -> widgets.HBox:
    """Controls side by side."""
    return bare(widgets.HBox, "cl-row", children=children)


def group(*children: widgets.Widget) -> widgets.VBox:
    """Controls one above another, to show or hide together."""
    return bare(widgets.VBox, "cl-group", children=children)


class Fold(widgets.VBox):
    """Secondary controls, under a heading that opens and closes them."""

    def __init__(self, title: str, *children: widgets.Widget) -> None:
        heading = button(
            title, lambda: set_class(self, "cl-open", "cl-open" not in self._dom_classes)
        )
        super().__init__([heading, *children], **bare_options(widgets.VBox, "cl-group", "cl-fold"))
        self._in_use = False

    def show(self, in_use: bool) -> None:
        """It opens when one of them comes into use, as by a link, so that no cause is hidden."""
        if in_use and not self._in_use:
            self.add_class("cl-open")
        self._in_use = in_use


def card(title: str, *children: widgets.Widget) -> widgets.VBox:
    """A titled card for anything but a figure, whose `Plot` is a card already."""
    return bare(widgets.VBox, "cl-card", children=[Words(title, "cl-title"), *children])


def grid(
    *children: widgets.Widget, columns: Sequence[float] = (1,), rows: Sequence[float] = (1,)
) -> widgets.GridBox:
    """Cards, or further grids, that fill the space row by row. On a phone they stack.

    `columns` and `rows` are relative sizes; 0 takes just the room that the content needs.
    """
    return bare(widgets.GridBox, "cl-grid", children=children, layout=_tracks(columns, rows))


def divide(box: widgets.GridBox, columns: Sequence[float], rows: Sequence[float] = (1,)) -> None:
    """Give a `grid` other columns and rows."""
    for name, tracks in _tracks(columns, rows).items():
        setattr(box.layout, name, tracks)


def _tracks(columns: Sequence[float], rows: Sequence[float]) -> dict[str, str]:
    return {
        f"grid_template_{name}": " ".join(f"minmax(0, {n}fr)" if n else "auto" for n in sizes)
        for name, sizes in (("columns", columns), ("rows", rows))
    }


def table_html(header: Iterable[Any], rows: Iterable[Iterable[Any]], digits: int = 3) -> str:
    """A table for an HTML widget. Every cell is escaped, and floats get `digits` decimals."""

    def line(tag: str, cells: Iterable[Any]) -> str:
        texts = (html.escape(written(cell)) for cell in cells)
        return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in texts) + "</tr>"

    def written(cell: Any) -> str:
        if isinstance(cell, float):
            return "" if math.isnan(cell) else f"{cell:,.{digits}f}"
        return "" if cell is None else str(cell)

    body = "".join(line("td", cells) for cells in rows)
    return f'<table class="cl-table">{line("th", header)}{body}</table>'
