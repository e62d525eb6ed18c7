"""The 64 stimuli of a set, each drawn on the colour of its category."""

import functools

import numpy as np

from catlib.arrays import Indices
from catlib.stimuli.grids import LEVELS, grid
from catlib.stimuli.sets import StimulusSet

from .. import theme
from ..widgets.bridge import Plot, Pointer
from .drawings import svg_address
from .hatching import Hatching


@functools.cache
def _sheet(stimuli: StimulusSet) -> str:
    """One image of all 64, which paints faster than 64 images."""
    cells = (
        stimuli.svg(index)
        .replace("<svg ", f'<svg x="{across + 0.1}" y="{down + 0.1}" width=".8" height=".8" ')
        .replace('stroke-width="1.5"', 'stroke-width="1.1"')
        for index, (across, down) in enumerate(grid())
    )
    opening = '<svg xmlns="http://www.w3.org/2000/svg" width="640" height="640" viewBox="0 0 8 8">'
    return svg_address(f"{opening}{''.join(cells)}</svg>", "white")


class StimulusGrid:
    """A square card of stimuli. Its source is `name`, with the column code."""

    def __init__(self, name: str, title: str) -> None:
        self.figure = theme.figure(axes=False, x_range=(0, LEVELS), y_range=(LEVELS, 0))
        self._cells = theme.source("x y code color", name)
        self._last_place = np.zeros(2)
        self._pictures = theme.source("address")
        self.figure.rect("x", "y", 1, 1, source=self._cells, fill_color="color", line_color="white")
        look = {"hatch_color": theme.INK, "hatch_alpha": 0.4, "hatch_scale": 6}
        self._hatching = Hatching(self.figure, f"{name}-hatching", **look)
        middle = LEVELS / 2
        self.figure.image_url(
            "address", middle, middle, LEVELS, LEVELS, anchor="center", source=self._pictures
        )
        self.plot = Plot(self.figure, title, aspect=1)

    def show(self, codes: Indices, stimuli: StimulusSet) -> None:
        colors = theme.category_colors(codes)
        theme.fill(self._cells, **theme.xy(grid() + 0.5), code=np.array(codes), color=colors)
        self._hatching.show(codes, grid(), np.ones(2))
        theme.fill(self._pictures, address=[_sheet(stimuli)])

    def items_crossed(self, pointer: Pointer) -> Indices:
        """The items on a stroke since its last event, which may be several cells back."""
        place = np.array([pointer.x, pointer.y])
        start = self._last_place if pointer.kind in ("drag", "release") else place
        self._last_place = place
        path = np.linspace(start, place, 4 * LEVELS)
        return np.unique(np.clip(path, 0, LEVELS - 1).astype(int) @ [LEVELS, 1])
