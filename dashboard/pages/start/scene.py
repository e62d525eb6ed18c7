"""The plane of size and colour in which most of the story takes place."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from catlib.arrays import Array
from catlib.stimuli.grids import grid

from ... import theme
from ...plots.drawings import semicircle_address
from ...widgets.bridge import Key, Plot

NAMES = ("dax", "wug")
#: The code of an object that has no name.
NAMELESS = 2
COLORS = (*theme.CATEGORIES[:2], theme.INK)
_EDGE, _CELLS, _PICTURE = 0.1, 96, 0.122
#: The middle of each cell of the background.
PROBES = (grid(_CELLS) + 0.5) * (1 + 2 * _EDGE) / _CELLS - _EDGE
_TURNS = np.linspace(0, 2 * np.pi, 41)
# A dax stands in a circle and a wug in a square. Outlines are in the plane, and so grow with it.
_CIRCLE = 0.07 * np.array([np.cos(_TURNS), np.sin(_TURNS)])
_SQUARE = 0.064 * np.array([[-1, 1, 1, -1], [-1, -1, 1, 1]])
_DIAMOND = 0.09 * np.array([[-1, 0, 1, 0], [0, -1, 0, 1]])
_OUTLINES = (_CIRCLE, _SQUARE, _DIAMOND)


class Item(NamedTuple):
    """An object with this size and colour. It is drawn there, unless it is `at` another place."""

    point: Any
    code: int
    caption: str = ""
    real: bool = True
    at: Any = None


class Link(NamedTuple):
    """A line that is as thick as two objects are similar, from 0 to 1."""

    start: Any
    end: Any
    code: int
    similarity: float


class Scene:
    """A card whose sources are scene (the objects), scene-links and scene-ground."""

    def __init__(self, title: str, names: Sequence[str] = NAMES) -> None:
        ends = -_EDGE, 1 + _EDGE
        self.figure = figure = theme.figure(
            "size", "colour", lines=False, x_range=ends, y_range=ends
        )
        figure.axis.major_label_text_font_size = "15px"
        figure.axis.axis_label_text_font_size = "16px"
        theme.name_ticks(figure.xaxis, ["small", "large"])
        theme.name_ticks(figure.yaxis, ["pale", "dark"])
        self._ground = theme.source("image", "scene-ground")
        self._links = theme.source("x0 y0 x1 y1 color width similarity", "scene-links")
        self._items = theme.source("x y xs ys color dash address above caption", "scene")
        figure.image_rgba(
            "image", -_EDGE, -_EDGE, 1 + 2 * _EDGE, 1 + 2 * _EDGE, source=self._ground
        )
        lines = {"color": "color", "line_width": "width", "alpha": 0.6}
        figure.segment("x0", "y0", "x1", "y1", source=self._links, **lines)
        frames = {"line_color": "color", "line_dash": "dash", "line_width": 2.5}
        figure.patches("xs", "ys", fill_color="white", source=self._items, **frames)
        figure.image_url(
            "address", "x", "y", _PICTURE, _PICTURE, anchor="center", source=self._items
        )
        style = theme.text_style(15, theme.INK) | {"text_font_style": "bold"}
        figure.text("x", "above", "caption", source=self._items, level="overlay", **style)
        keys = [Key(*each) for each in zip(names, COLORS, ("ring", "square"), strict=False)]
        self.plot = Plot(figure, title, legend=keys, aspect=1.06)

    def show(self, items: Sequence[Item], links: Sequence[Link] = ()) -> None:
        places = np.array([item.point if item.at is None else item.at for item in items], float)
        outlines = [
            place[:, None] + _OUTLINES[item.code] for place, item in zip(places, items, strict=True)
        ]
        theme.fill(
            self._items,
            **theme.xy(places),
            xs=[outline[0] for outline in outlines],
            ys=[outline[1] for outline in outlines],
            color=[COLORS[item.code] for item in items],
            dash=["solid" if item.real else "dashed" for item in items],
            address=[semicircle_address(item.point) for item in items],
            above=[outline[1].max() + 0.026 for outline in outlines],
            caption=[item.caption for item in items],
        )
        x0, y0, x1, y1 = np.reshape([[*link.start, *link.end] for link in links], (-1, 4)).T
        similarity = np.array([link.similarity for link in links])
        looks = {"color": [COLORS[link.code] for link in links], "width": 0.5 + 16 * similarity}
        theme.fill(self._links, x0=x0, y0=y0, x1=x1, y1=y1, similarity=similarity, **looks)

    def shade(self, strengths: Array | None) -> None:
        """Tint each of `PROBES` with each category's colour, by strengths (cells, 2) up to 1."""
        images = []
        if strengths is not None:
            channels = theme.tinted(0.6 * strengths, COLORS[:2]).reshape(_CELLS, _CELLS, 3)
            images = [theme.packed(channels.swapaxes(0, 1))]
        theme.fill(self._ground, image=images)
