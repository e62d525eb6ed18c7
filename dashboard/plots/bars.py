"""Labelled horizontal bars, with optional error bars."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .. import theme
from ..widgets.bridge import Plot


@dataclass(frozen=True)
class Bar:
    """One bar. `error` is half the length of its error bar."""

    label: str
    value: float
    color: str
    error: float = 0.0


class Bars:
    """A card of bars from 0, top to bottom. Its source is `name`, with columns label and value.

    Parameters
    ----------
    limit : the end of the axis; by default it follows the data
    written : the format of the number beside each bar
    """

    def __init__(
        self,
        name: str,
        title: str,
        x_label: str = "",
        *,
        limit: float | None = None,
        written: str = ".2f",
    ) -> None:
        self._limit, self._written = limit, written
        self.figure = theme.figure(x_label, lines=False, x_range=(0, 1), y_range=(1, 0))
        self.figure.yaxis.update(
            major_label_text_font_size="13px", major_label_text_color=theme.INK
        )
        self.figure.min_border_right = 46  # for the number beside the longest bar
        self.figure.xaxis.ticker.desired_num_ticks = 4
        self._source = source = theme.source("", name)
        self.show([])
        self.figure.hbar("row", 0.68, "value", color="color", source=source)
        self.figure.segment("low", "row", "high", "row", color=theme.INK, source=source)
        style = theme.text_style(color=theme.INK, align="left")
        self.figure.text(
            "end", "row", "written", x_offset=5, level="overlay", source=source, **style
        )
        self.plot = Plot(self.figure, title)

    def show(self, bars: Sequence[Bar]) -> None:
        values = np.array([bar.value for bar in bars], dtype=float)
        errors = np.nan_to_num([bar.error for bar in bars])
        labels, low, high = [bar.label for bar in bars], values - errors, values + errors
        theme.fill(
            self._source,
            row=np.arange(len(bars)),
            label=labels,
            value=values,
            low=low,
            high=high,
            end=np.maximum(high, 0),
            color=[bar.color for bar in bars],
            written=[format(value, self._written) for value in values],
        )
        theme.name_ticks(self.figure.yaxis, labels)
        across = np.nanmin(low, initial=0), 1.02 * (self._limit or np.nanmax(high, initial=0) or 1)
        theme.span(self.figure, across, (max(len(bars), 1) - 0.4, -0.6))
