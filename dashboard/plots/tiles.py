"""A sheet of small images in labelled rows and columns."""

from collections.abc import Sequence

import numpy as np

from catlib.arrays import Array

from .. import theme
from ..widgets.bridge import Plot, Pointer


class Tiles:
    """A card of images. Its source is `name`, with the column image.

    Parameters
    ----------
    rows, columns : the most that it shows
    margin, header : the room for the labels of the rows and of the columns, in tiles
    """

    def __init__(
        self, name: str, title: str, rows: int, columns: int, margin: float = 0, header: float = 0.5
    ) -> None:
        self.figure = theme.figure(
            axes=False, lines=False, x_range=(-margin, columns), y_range=(rows, -header)
        )
        self._sheet = theme.source("image width height", name)
        self._rows = theme.source("y text")
        self._columns = theme.source("x text", f"{name}-columns")
        self._frames = theme.source("x y")
        self.figure.image_rgba("image", 0, 0, "width", "height", source=self._sheet)
        self._letters = theme.source("x y text", f"{name}-letters")
        self.figure.scatter("x", "y", size=14, color="white", alpha=0.85, source=self._letters)
        self.figure.text("x", "y", "text", source=self._letters, **theme.text_style(11, theme.INK))
        self.figure.text(-0.1, "y", "text", source=self._rows, **theme.text_style(align="right"))
        self.figure.text("x", -header / 2, "text", source=self._columns, **theme.text_style())
        outline = {"fill_color": None, "line_color": theme.ACCENT, "line_width": 3}
        self.figure.rect("x", "y", 0.94, 0.94, source=self._frames, **outline)
        self.plot = Plot(self.figure, title, aspect=(columns + margin) / (rows + header))

    def show(
        self,
        tiles: Array,
        row_labels: Sequence[str] = (),
        column_labels: Sequence[str] = (),
        framed: Sequence[tuple[int, int]] = (),
    ) -> None:
        """Draw tiles (rows, columns, side, side, 3) of channels, and frame some (row, column)."""
        rows, columns, side = tiles.shape[:3]
        zoom = _zoom(side)
        pixels = theme.packed(tiles).repeat(zoom, axis=2).repeat(zoom, axis=3)
        spaced = np.pad(pixels, [(0, 0), (0, 0), (1, 1), (1, 1)]).swapaxes(1, 2)
        image = spaced.reshape(rows * spaced.shape[1], -1)
        theme.fill(self._sheet, image=[image], width=[columns], height=[rows])
        theme.fill(self._rows, y=np.arange(len(row_labels)) + 0.5, text=list(row_labels))
        theme.fill(self._columns, x=np.arange(len(column_labels)) + 0.5, text=list(column_labels))
        theme.fill(
            self._frames, **theme.xy([(across + 0.5, down + 0.5) for down, across in framed])
        )

    def mark(self, letters: Sequence[tuple[int, int, str]], side: int, columns: int) -> None:
        """Write each (pixel row, pixel column, letter) on every tile of the first row."""
        zoom = _zoom(side)
        pixels = np.reshape([(across, down) for down, across, _ in letters], (-1, 2))
        places = (zoom * (pixels + 0.5) + 1) / (zoom * side + 2)
        tiled = [places + np.array([column, 0]) for column in range(columns)]
        theme.fill(self._letters, **theme.xy(tiled), text=[each for *_, each in letters] * columns)

    @staticmethod
    def tile_at(pointer: Pointer) -> tuple[int, int]:
        """The row and column under a pointer. Either may lie outside the sheet."""
        return int(np.floor(pointer.y)), int(np.floor(pointer.x))


def _zoom(side: int) -> int:
    """Pixels are repeated, so that the gap between tiles can be narrower than one."""
    return max(24 // side, 1)


def shaded(values: Array, palette: Array, low: float, high: float) -> Array:
    """Channels (..., 3) for values from `low` to `high`, along a palette (n, 3) of even steps."""
    stops = np.linspace(low, high, len(palette))
    return np.stack([np.interp(values, stops, channel) for channel in palette.T], axis=-1)
