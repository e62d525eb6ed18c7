"""Many buttons as one widget, since a widget for each would take seconds to open."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from ..layout import bare_options


class Buttons(anywidget.AnyWidget):
    """Shows the HTML in `value`, and calls `on_click` with the value of a button in it.

    Attributes
    ----------
    pressed : the values of the buttons to mark
    images : each picture's address by its `alt`. Apart from the HTML, they are sent less often.
    """

    _esm = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")

    value = traitlets.Unicode().tag(sync=True)
    pressed: Any = traitlets.List().tag(sync=True)
    images: Any = traitlets.Dict().tag(sync=True)

    def __init__(self, style: str, on_click: Callable[[str], None] | None) -> None:
        super().__init__(**bare_options(Buttons, style))
        self.on_msg(lambda _, message, __: on_click and on_click(message["value"]))
