"""Parameters down the side, each on a scale of its own, with a dot for each estimate."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from catlib.arrays import Array

from .. import theme
from ..layout import shortened
from ..widgets.bridge import Key, Plot

MOST_PARAMETERS = 8
# The most characters in a name, and the room that one takes beside a scale of length 1.
_LONGEST, _CHARACTER = 26, 0.043
_VALUES = ["estimate", "low", "high"]


@dataclass(frozen=True, eq=False)
class Series:
    """Dots of one colour: columns `parameter`, `who`, `estimate`, and perhaps `low`, `high`."""

    label: str
    color: str
    table: pd.DataFrame


class Estimates:
    """A card of estimates. Its source is `name`, with columns parameter, who and estimate."""

    def __init__(self, name: str, title: str) -> None:
        self.figure = theme.figure(axes=False, lines=False, x_range=(0, 1.04), y_range=(1, 0))
        self._dots = theme.source("parameter who estimate x left right y color size", name)
        self._rows = theme.source("x y base name low high")
        plot, scales = self.figure, {"source": self._rows}
        plot.segment(0, "base", 1, "base", color=theme.FAINT, **scales)
        plot.text("x", "y", "name", **scales, **theme.text_style(13, theme.INK, "left"))
        for end, column, align in ((0, "low", "left"), (1, "high", "right")):
            plot.text(
                end, "base", column, y_offset=8, **scales, **theme.text_style(11, align=align)
            )
        marks = {"color": "color", "source": self._dots}
        plot.segment("left", "y", "right", "y", alpha=0.55, line_width=1.5, **marks)
        drawn = plot.scatter("x", "y", size="size", alpha=0.8, line_width=0, **marks)
        theme.add_tooltip(plot, drawn, "@who @estimate{0.[000]}")
        self.plot = Plot(plot, title)

    def show(self, series: Sequence[Series]) -> None:
        table = pd.concat(
            each.table.reindex(columns=["parameter", "who", *_VALUES]).assign(color=each.color)
            for each in series
        ).reset_index(drop=True)
        names = table["parameter"].unique()[:MOST_PARAMETERS]
        table = table[table["parameter"].isin(names)].reset_index(drop=True)
        places, heights, sizes = np.zeros((len(table), 3)), *np.zeros((2, len(table)))
        ends = []
        for row, name in enumerate(names):
            own = (table["parameter"] == name).to_numpy()
            places[own], written = _scaled(table.loc[own, _VALUES].to_numpy(float))
            ends.append(written)
            heights[own] = row + 0.04 + 0.56 * (np.arange(own.sum()) + 0.5) / own.sum()
            sizes[own] = np.clip(14 / own.sum() ** 0.3, 3, 10)
        theme.fill(
            self._dots,
            **{column: table[column].astype(str).tolist() for column in ("parameter", "who")},
            **dict(zip(("x", "left", "right"), places.T, strict=True)),
            estimate=table["estimate"].to_numpy(float),
            y=heights,
            color=table["color"].tolist(),
            size=sizes,
        )
        labels = [shortened(name.replace("_", " "), _LONGEST) for name in names]
        self.figure.x_range.start = left = -_CHARACTER * max([14, *map(len, labels)])
        theme.fill(
            self._rows,
            x=np.full(len(names), left),
            y=np.arange(len(names)) + 0.4,
            base=np.arange(len(names)) + 0.66,
            name=labels,
            low=[low for low, _ in ends],
            high=[high for _, high in ends],
        )
        self.figure.y_range.start = max(len(names), 2) + 0.1
        self.plot.legend = [Key(each.label, each.color) for each in series if each.label]


def _scaled(values: Array) -> tuple[Array, tuple[str, str]]:
    """Places from 0 to 1, and what to write at the ends: 0 and a round number, or a log scale."""
    finite = values[np.isfinite(values)]
    low, high = finite.min(initial=np.inf), finite.max(initial=0)
    if high > 1 and 0 < 30 * low < high < np.inf:
        return np.log(values.clip(low, high) / low) / np.log(high / low), (
            f"{low:.2g}",
            f"{float(f'{high:.2g}'):,g} (log)",
        )
    signed, high = low < 0, max(high, -low)
    step = 10 ** np.floor(np.log10(high)) if high > 0 else 1
    high = 1 if 0.3 < high <= 1 else np.ceil(high / step) * step or 1
    low = -high if signed else 0
    return (values.clip(low, high) - low) / (high - low), (f"{low:.3g}", f"{high:.3g}")
