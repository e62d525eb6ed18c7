"""Everything around a view: navigation, its question, its suggestions, status and exports."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from ..serving.access import LINK_VARIABLE
from .styles import style_sheet

_HERE = Path(__file__).parent


class Frame(anywidget.AnyWidget):
    """Draws the menu, heading, status line and tools from plain text, and passes requests on.

    Parameters
    ----------
    menu : titles by slug, under each heading of the navigation bar. With none, the address bar is
        left alone.
    on_request : called with each message from the browser
    """

    _esm = "\n".join(
        (_HERE / name).read_text(encoding="utf-8")
        for name in ("snapshot.js", "address.js", "panels.js", "touch.js", "frame.js")
    )
    _css = style_sheet()

    menu: Any = traitlets.List().tag(sync=True)
    #: The link that the server printed, whose token a visitor let in by a cookie has not brought.
    invitation = traitlets.Unicode().tag(sync=True)
    #: What is open: page, view, tabs, question, suggestions and tools.
    heading: Any = traitlets.Dict().tag(sync=True)
    #: What it is doing: its progress, words and link, and how many requests it has answered.
    status: Any = traitlets.Dict().tag(sync=True)

    def __init__(
        self, menu: dict[str, dict[str, str]], on_request: Callable[[dict[str, Any]], None]
    ) -> None:
        groups = [(heading, list(pages.items())) for heading, pages in menu.items()]
        super().__init__(menu=groups, invitation=os.environ.get(LINK_VARIABLE, ""))
        self.add_class("cl-frame")
        self.on_msg(lambda _, message, __: on_request(message))

    def download(self, name: str, content: str | bytes) -> None:
        """Have the browser save a file."""
        data = content.encode() if isinstance(content, str) else content
        self.send({"type": "download", "name": name}, [data])

    def go(self, page: str, slug: str | None) -> None:
        """Have the browser ask for a view, so that its Back button knows of the move."""
        self.send({"type": "go", "place": {"page": page} | ({"view": slug} if slug else {})})

    def show_code(self, code: str, shortfall: str) -> None:
        """`shortfall` says how partial the numbers on screen are, if they are."""
        title = "The same numbers, in Python"
        if shortfall:
            title = "The whole work, in Python"
            code = f"# The numbers on the page are partial. {shortfall}\n{code}"
        self.send({"type": "code", "title": title, "code": code})

    def save_figure(self, name: str, shortfall: str) -> None:
        """Have the browser save a picture of the stage."""
        self.send(
            {"type": "figure", "name": name, "caution": shortfall and f"Partial. {shortfall}"}
        )
