"""Stripes over boxes, which tell categories apart by more than their colour."""

from typing import Any

import numpy as np

from catlib.arrays import Array, Indices

from .. import theme


class Hatching:
    """Its source is `name`, with a row for each pattern. `look` holds Bokeh's hatch options.

    Bokeh makes a canvas for each row of a hatched glyph, even a blank one, and so each pattern's
    boxes are one shape.
    """

    def __init__(self, figure: Any, name: str, **look: Any) -> None:
        self._source = theme.source("xs ys pattern", name)
        figure.patches("xs", "ys", source=self._source, color=None, hatch_pattern="pattern", **look)

    def show(self, codes: Indices, corners: Array, sizes: Any) -> None:
        """`corners` (n, 2) are the boxes' least x and y, and `sizes` broadcast against them."""
        patterns = np.take(theme.HATCHES, np.maximum(codes, 0), mode="wrap")
        used = sorted(set(patterns.tolist()) - {" "})
        around = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [np.nan, np.nan]])
        outlines = (corners + around[:, None] * sizes).T
        xs, ys = ([axis[patterns == each].ravel() for each in used] for axis in outlines)
        theme.fill(self._source, xs=xs, ys=ys, pattern=used)
