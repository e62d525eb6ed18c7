"""A generalization gradient as filled contours, with the examples that it surrounds."""

from collections.abc import Sequence
from typing import Any

import contourpy
import numpy as np

from catlib.arrays import Array

from .. import theme
from ..widgets.bridge import Plot

#: Log similarities at the edges of the shades, from the outermost in. Each is twice the last.
LEVELS = np.log(2) * np.arange(-7, 0)
_SHADES = [theme.GRADIENT[step] for step in (30, 62, 94, 128, 166, 206, 250)]
_GUIDES = np.linspace(-1, 1, 9)[1:-1]

#: The x and y of each shade's edges, with NaN between one loop and the next.
Contours = dict[str, list[Array]]


def contours(log_gradient: Array, levels: Any = LEVELS) -> Contours:
    """The shades of values (side ** 2,) on a grid from -1 to 1, along which y changes fastest."""
    side = round(len(log_gradient) ** 0.5)
    steps = np.linspace(-1, 1, side)
    values = np.maximum(log_gradient, -1e3).reshape(side, side).T
    generator = contourpy.contour_generator(steps, steps, values, fill_type="ChunkCombinedOffset")
    shades: Contours = {"x": [], "y": []}
    for level in levels:
        found: Any = generator.filled(level, np.inf)
        (points,), (offsets,) = found
        edges = np.empty((0, 2))
        if points is not None:
            edges = np.insert(points, offsets[1:-1].astype(int), np.nan, axis=0)
        for axis, column in zip("xy", edges.T, strict=True):
            shades[axis].append(np.ascontiguousarray(column, dtype=np.float32))
    return shades


class GradientMap:
    """A square card that spans -1 to 1. Its sources are `name` (x, y) and `name`-examples."""

    def __init__(self, name: str, title: str, note: str = "", axes: Sequence[str] = ()) -> None:
        self.figure = theme.figure(axes=False, x_range=(-1, 1), y_range=(-1, 1))
        self._shades = theme.source("x y color", name)
        self._examples = theme.source("x y", f"{name}-examples")
        guides = {"color": theme.LINE, "alpha": 0.5, "line_width": 1}
        self.figure.segment(-1, _GUIDES, 1, _GUIDES, **guides)
        self.figure.segment(_GUIDES, -1, _GUIDES, 1, **guides)
        self.figure.patches("x", "y", fill_color="color", line_color=None, source=self._shades)
        marks = {"fill_color": "white", "line_color": theme.INK, "line_width": 1.5}
        self.figure.scatter("x", "y", size=10, source=self._examples, **marks)
        theme.name_axes(self.figure, *axes)
        self.plot = Plot(self.figure, title, note=note, aspect=1)

    def show(self, shades: Contours | None, examples: Array | Sequence[Sequence[float]]) -> None:
        """Draw `contours`, or with None nothing."""
        theme.fill(self._shades, **shades or {"x": [], "y": []}, color=_SHADES if shades else [])
        theme.fill(self._examples, **theme.xy(examples))
