"""One quantity against another that should equal it, around the diagonal."""

from typing import Any

import numpy as np
from bokeh.models import Slope

from .. import theme
from ..widgets.bridge import Plot

_MARKERS = dict(zip(theme.CATEGORIES, theme.MARKERS, strict=True))


class Agreement:
    """A card of dots. Its source is `name`, with columns x and y."""

    def __init__(self, name: str, title: str, x_label: str, y_label: str) -> None:
        self.figure = theme.figure(x_label, y_label, x_range=(0, 1), y_range=(0, 1))
        self.figure.axis.ticker.desired_num_ticks = 4
        self.figure.add_layout(
            Slope(gradient=1, y_intercept=0, line_color=theme.BASELINE, line_dash="dashed")
        )
        self._source = theme.source("x y color marker", name)
        look = {"color": "color", "marker": "marker", "size": 7, "alpha": 0.7, "line_width": 0}
        self.figure.scatter("x", "y", source=self._source, **look)
        self.plot = Plot(self.figure, title)

    def show(self, x: Any, y: Any, colors: list[str], limits: Any = None) -> None:
        """Both axes span `limits`, or else all the values."""
        points = np.array([x, y], dtype=float)
        markers = [_MARKERS.get(color, "circle") for color in colors]
        theme.fill(self._source, **theme.xy(points.T), color=colors, marker=markers)
        finite = points[np.isfinite(points)]
        low, high = limits or ((finite.min(), finite.max()) if finite.size else (0, 1))
        margin = 0.04 * (high - low) or 0.5
        theme.span(self.figure, *[(low - margin, high + margin)] * 2)
