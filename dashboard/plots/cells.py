"""A table of coloured cells, each of which tells its number."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from catlib.arrays import Array, Indices

from .. import theme
from ..widgets.bridge import Key, Plot

# Past this many columns or rows, numbers no longer fit in the cells, nor labels beside them all.
_MOST_LABELS = 16


class Cells:
    """A card of cells, with row 0 on top. Its source is `name`, with column, row and value."""

    def __init__(
        self, name: str, title: str, x_label: str, y_label: str, tip: str = "@value{0.[000]}"
    ) -> None:
        self.figure = theme.figure(x_label, y_label, lines=False, x_range=(0, 1), y_range=(1, 0))
        self.figure.axis.axis_line_color = None
        self._source = theme.source("column row value color", name)
        self._numbers = theme.source("column row written ink")
        cells = self.figure.rect(
            "column", "row", 0.94, 0.94, fill_color="color", line_color=None, source=self._source
        )
        style = theme.text_style(12, "ink")
        self.figure.text("column", "row", "written", source=self._numbers, **style)
        theme.add_tooltip(self.figure, cells, tip)
        self.plot = Plot(self.figure, title)
        self.clear()

    def clear(self) -> None:
        self.show(np.empty((0, 0)), np.empty((0, 0), dtype=str), [], [])
        self.plot.note = ""

    def explain(self, names: Iterable[str], colors: Iterable[str]) -> None:
        self.plot.legend = [Key(*pair, "square") for pair in zip(names, colors, strict=True)]

    def show(
        self,
        values: Array,
        colors: np.ndarray,
        columns: Sequence[str],
        rows: Sequence[str],
        written: str = "",
    ) -> None:
        """Draw (rows, columns) values, leaving out NaN. `written` is a format to print them in."""
        row, column = np.nonzero(~np.isnan(values))
        shown, fills = values[row, column], colors[row, column].tolist()
        self.place(column, row, shown, fills)
        # Text is the slowest thing to paint, so a cell without a number gets none.
        labelled = (shown != 0) & bool(written and max(values.shape) <= _MOST_LABELS)
        dark = theme.rgb(fills).reshape(-1, 3)[labelled].mean(axis=1) < 160
        theme.fill(
            self._numbers,
            column=column[labelled],
            row=row[labelled],
            written=[format(value, written) for value in shown[labelled]],
            ink=np.where(dark, "white", theme.INK).tolist(),
        )
        theme.name_ticks(self.figure.xaxis, columns, _MOST_LABELS)
        theme.name_ticks(self.figure.yaxis, rows, _MOST_LABELS)
        self.resize(len(columns), len(rows))

    def place(self, column: Indices, row: Indices, values: Any, colors: list[str]) -> None:
        theme.fill(self._source, column=column, row=row, value=values, color=colors)

    def resize(self, columns: int, rows: int) -> None:
        theme.span(self.figure, (-0.5, max(columns, 1) - 0.5), (max(rows, 1) - 0.5, -0.5))
