"""Rows of iterated-learning chains: a small map of the stimuli for each generation."""

import functools
import math
from collections.abc import Sequence

import numpy as np
from bokeh.models import CustomJSHover, CustomJSTransform, HoverTool

from catlib.arrays import Array, Indices, Mask
from catlib.stimuli.grids import LEVELS
from catlib.stimuli.sets import StimulusSet

from .. import theme
from ..widgets.bridge import Plot
from .drawings import svg_address

_PITCH = LEVELS + 1
_LABEL_PIXELS = 17
_MOST_LABELS = 16
_MOST_PIXELS = 16
_IN_ORDER = np.arange(LEVELS**2).reshape(LEVELS, LEVELS)
_BLANK, _GAP = len(theme.CATEGORIES), len(theme.CATEGORIES) + 1
_PALETTE = theme.packed(theme.rgb([*theme.CATEGORIES, "#eef0f4", "#ffffff"]))

_STIMULUS_UNDER_POINTER = f"""
const [across, down] = [special_vars.x, special_vars.y].map(
    (at) => Math.min(Math.floor(at % {_PITCH}), {LEVELS - 1}))
return pictures.data.address[{LEVELS} * across + down]
"""

# Stripes for each of `theme.HATCHES`, as the directions across which they repeat.
_STRIPES = {"-": [(0, 1)], "|": [(1, 0)], "/": [(1, 1)], "\\": [(1, 2)]}
_STRIPES |= {"+": _STRIPES["-"] + _STRIPES["|"], "x": _STRIPES["/"] + _STRIPES["\\"]}
# The browser enlarges the image and stripes it, so that a cell is still sent as one pixel.
_STRIPED = """
const byColor = new Map(stripes)
return xs.map((image) => {
    if (!image.some((color) => byColor.has(color))) return image
    const [down, across] = image.shape
    const side = across > widest ? 1 : 3
    const large = new image.constructor(side * side * image.length, [side * down, side * across])
    image.forEach((color, cell) => {
        const directions = byColor.get(color) ?? []
        const shaded = color - ((color >>> 2) & 0x3f3f3f) - ((color >>> 4) & 0x0f0f0f)
        const [left, top] = [side * (cell % across), side * Math.floor(cell / across)]
        for (let y = top; y < top + side; y++)
            for (let x = left; x < left + side; x++) {
                let ink = color
                for (const way of directions) if ((way[0] * x + way[1] * y) % 3 == 1) ink = shaded
                large[y * side * across + x] = ink
            }
    })
    return large
})
"""


@functools.cache
def _addresses(stimuli: StimulusSet) -> list[str]:
    return [svg_address(stimuli.svg(index)) for index in range(LEVELS**2)]


class ChainRows:
    """A card of chains, with the first stimulus dimension across each map and the second down.

    Its source is `name`; hovering over a cell shows its stimulus.

    Parameters
    ----------
    label_width : room for labels left of the rows, in maps
    """

    def __init__(self, name: str, title: str, label_width: float = 0) -> None:
        self._left = -_PITCH * label_width
        self.figure = theme.figure(axes=False, lines=False, x_range=(0, 1), y_range=(1, 0))
        self._image = theme.source("image width height", name)
        self._marks = theme.source("x y", f"{name}-seen")
        self._columns = theme.source("x text")
        self._rows = theme.source("y text")
        self._pictures = theme.source("address")
        stripes = [
            (int(color), _STRIPES[hatch])
            for color, hatch in zip(_PALETTE, theme.HATCHES, strict=False)
            if hatch in _STRIPES
        ]
        striping = CustomJSTransform(args={"stripes": stripes, "widest": 300}, v_func=_STRIPED)
        image = {"field": "image", "transform": striping}
        maps = self.figure.image_rgba(image, 0, 0, "width", "height", source=self._image)
        self.figure.circle("x", "y", 0.25, color="white", line_width=0, source=self._marks)
        over = theme.text_style(12) | {"y_offset": -9, "level": "overlay"}
        self.figure.text("x", 0, "text", source=self._columns, **over)
        beside = theme.text_style(12, align="right")
        self.figure.text(-1.5, "y", "text", source=self._rows, **beside)
        picture = CustomJSHover(args={"pictures": self._pictures}, code=_STIMULUS_UNDER_POINTER)
        self._hover = HoverTool(renderers=[maps], tooltips=None, formatters={"$x": picture})
        self.figure.add_tools(self._hover)
        self.plot = Plot(self.figure, title)

    def show(
        self,
        codes: Indices,
        stimuli: StimulusSet | None = None,
        *,
        row_labels: Sequence[str] = (),
        column_labels: Sequence[str] | None = None,
        marks: Mask | None = None,
        places: Indices = _IN_ORDER,
    ) -> None:
        """Draw chains.

        Parameters
        ----------
        codes : (rows, columns, s); a negative code leaves its cell blank
        column_labels : by default "start", 1, 2 and so on
        marks : (rows, columns, s), the stimuli that get a dot
        places : as from `stimulus_map`
        """
        rows, columns, _ = codes.shape
        pixels = _spread(_spread(places).T)
        down, across = pixels.shape
        shape = (rows, down // LEVELS * _PITCH, columns, across // LEVELS * _PITCH)
        cells = np.full(shape, _GAP, dtype=np.uint8)
        shades = np.where(codes < 0, _BLANK, codes % _BLANK)
        cells[:, :down, :, :across] = shades[..., pixels].swapaxes(1, 2)
        width, height = columns * _PITCH, rows * _PITCH
        image = _PALETTE[cells.reshape(rows * shape[1], -1)]
        theme.fill(self._image, image=[image], width=[width], height=[height])

        row, column, item = np.nonzero(np.zeros((0, 0, 0)) if marks is None else marks)
        x, y = _middles(places, codes.shape[-1])[:, item]
        theme.fill(self._marks, x=column * _PITCH + x, y=row * _PITCH + y)
        if column_labels is None:
            step = 1 if columns <= _MOST_LABELS else 5 * math.ceil(columns / 5 / _MOST_LABELS)
            numbers = ("" if at % step else str(at) for at in range(1, columns))
            column_labels = ["start" if step == 1 else "0", *numbers]
        theme.fill(self._columns, x=_centres(column_labels), text=list(column_labels))
        theme.fill(self._rows, y=_centres(row_labels), text=list(row_labels))
        self.plot.headroom = _LABEL_PIXELS if column_labels else 0
        self.figure.min_border_top = self.plot.headroom + 1
        theme.span(self.figure, (self._left, width - 1), (height - 1, 0))
        self.plot.aspect = (width - 1 - self._left) / max(height - 1, 1)
        theme.fill(self._pictures, address=_addresses(stimuli) if stimuli else [])
        self._hover.tooltips = stimuli and '<img width="96" height="96" src="$x{picture}">'


def _spread(places: Indices) -> Indices:
    """The first axis as a multiple of 8 pixels, with as many for each cell if that takes few."""
    pixels = min(math.lcm(len(places), LEVELS), LEVELS * _MOST_PIXELS)
    return places[np.arange(pixels) * len(places) // pixels]


def _middles(places: Indices, size: int) -> Array:
    """(2, s): where each stimulus lies in a map that is 8 wide and high."""
    counts = np.bincount(places.ravel(), minlength=size)
    sums = [np.bincount(places.ravel(), at.ravel() + 0.5, size) for at in np.indices(places.shape)]
    return sums / np.where(counts, counts, np.nan) * LEVELS / np.array(places.shape)[:, None]


def _centres(labels: Sequence[str]) -> np.ndarray:
    return np.arange(len(labels)) * _PITCH + LEVELS / 2
