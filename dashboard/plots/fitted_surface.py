"""A fitted model's choices over two features, under dots that show what was answered."""

from collections.abc import Sequence

import numpy as np

from catlib.arrays import Array
from catlib.fitting.responses import Surface

from .. import theme
from ..layout import shortened
from ..widgets.bridge import Key, Plot


def _tinted(shares: Array, colors: list[str]) -> Array:
    """(..., 3) channels: white at chance, and a category's colour as far as it is above chance."""
    excess = np.maximum(len(colors) * shares - 1, 0) / max(len(colors) - 1, 1)
    return theme.tinted(excess, colors)


class FittedSurface:
    """A card with the sources `name` (image), `name`-responses (x, y, shares), `name`-bounds."""

    def __init__(self, name: str, title: str, dot_scale: float = 1.0) -> None:
        self._dot_scale = dot_scale
        self.figure = theme.figure("x", "y", lines=False, x_range=(0, 1), y_range=(0, 1))
        self.figure.axis.ticker.desired_num_ticks = 4
        self._ground = theme.source("image x y width height", name)
        self._dots = theme.source("x y color marker size shares", f"{name}-responses")
        self.figure.image_rgba(*self._ground.data, source=self._ground)
        look = {"marker": "marker", "fill_color": "color", "line_color": theme.MUTED}
        drawn = self.figure.scatter("x", "y", size="size", source=self._dots, **look)
        self._lines = theme.source("x y", f"{name}-bounds")
        self.figure.multi_line("x", "y", color=theme.INK, line_width=2, source=self._lines)
        theme.add_tooltip(self.figure, drawn, "@shares")
        self.plot = Plot(self.figure, title)

    def show(self, surface: Surface, bounds: Sequence[Array] = ()) -> None:
        """`bounds` are lines of (points, 2) to draw over it."""
        theme.fill(self._lines, x=[b[:, 0] for b in bounds], y=[b[:, 1] for b in bounds])
        colors = theme.category_colors(range(len(surface.categories)))
        (x, y), (width, height) = surface.limits[:, :1], np.diff(surface.limits)
        image = theme.packed(_tinted(surface.probabilities, colors), 150)
        theme.fill(self._ground, image=[image], x=x, y=y, width=width, height=height)
        size = np.clip(100 * self._dot_scale / np.sqrt(len(surface.points) + 1), 4, 15)
        by_category = (zip(surface.categories, shares, strict=True) for shares in surface.shares)
        theme.fill(
            self._dots,
            **theme.xy(surface.points),
            color=theme.hex_colors(_tinted(surface.shares, colors)),
            marker=theme.category_markers(surface.shares.argmax(axis=1)),
            size=np.full(len(surface.points), size),
            shares=[", ".join(f"{name}: {p:.0%}" for name, p in each if p) for each in by_category],
        )
        theme.span(self.figure, *surface.limits)
        across, up = surface.features
        self.figure.xaxis.axis_label = theme.plain(shortened(across, 30))
        self.figure.yaxis.axis_label = None if across == up else theme.plain(shortened(up, 24))
        self.figure.yaxis.visible = across != up
        names = map(shortened, surface.categories[: len(theme.CATEGORIES)])
        self.plot.legend = list(map(Key, names, colors, theme.MARKERS))
