"""Everything around a view: navigation, its question, its suggestions, status and exports."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import anywidget
import traitlets

_HERE = Path(__file__).parent
# The shared styles come first, so that a page's own can override them.
_STYLES = sorted(_HERE.parent.glob("template/*.css"), key=lambda path: path.stem != "style")


class Frame(anywidget.AnyWidget):
    """Draws the page's furniture from plain text, and passes the visitor's requests on.

    Parameters
    ----------
    pages : titles by slug for the navigation bar. With none, the address bar is left alone.
    on_request : called with each message from the browser
    """

    _esm = "\n".join(
        (_HERE / name).read_text(encoding="utf-8") for name in ("snapshot.js", "frame.js")
    )
    _css = "\n".join(path.read_text(encoding="utf-8") for path in _STYLES)

    pages: Any = traitlets.List().tag(sync=True)
    #: What is open: page, view, tabs, question, suggestions and tools.
    heading: Any = traitlets.Dict().tag(sync=True)
    #: What it is doing: see `Status`, plus its link and how many requests it has answered.
    status: Any = traitlets.Dict().tag(sync=True)

    def __init__(self, pages: dict[str, str], on_request: Callable[[dict[str, Any]], None]) -> None:
        super().__init__(pages=list(pages.items()))
        self.add_class("cl-frame")
        self.on_msg(lambda _, message, __: on_request(message))

    def download(self, name: str, content: str | bytes) -> None:
        """Have the browser save a file."""
        data = content.encode() if isinstance(content, str) else content
        self.send({"type": "download", "name": name}, [data])

    def show_code(self, code: str) -> None:
        self.send({"type": "code", "code": code})
