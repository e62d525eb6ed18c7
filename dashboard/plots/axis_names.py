"""Names for the two directions of a map that has no room for axes."""

import math
from typing import Any

from bokeh.models import Label

from .. import theme


def name_axes(figure: Any, across: str = "feature 1", up: str = "feature 2") -> None:
    """Write them inside the lower left corner."""
    look = theme.text_style(12, align="left") | {"text_font": theme.FONT, "level": "overlay"}
    look |= {"background_fill_color": "white", "background_fill_alpha": 0.75}
    for name, x, y, angle in ((across, 20, 10, 0), (up, 10, 20, math.pi / 2)):
        place: Any = {"x": x, "y": y, "x_units": "screen", "y_units": "screen", "angle": angle}
        figure.add_layout(Label(text=f"{name} →", **place, **look))
