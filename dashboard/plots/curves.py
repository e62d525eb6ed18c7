"""Lines over a shared x axis, with optional bands and dots."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import theme
from ..widgets.bridge import Key, Plot


@dataclass(frozen=True, eq=False)
class Curve:
    """One line. `band` is its lower and upper edge; the legend names each label once."""

    label: str
    x: Any
    y: Any
    color: str
    band: tuple[Any, Any] | None = None
    dashed: bool = False
    dots: bool = False
    line: bool = True


class Curves:
    """A card of curves. Its data source has the name `name`, with columns label, x and y.

    Parameters
    ----------
    legend : whether the card names its curves
    ticks : names for the places 0, 1, 2... along x
    options : for `theme.figure`, such as `x_range`. Without a range, an axis follows the data.
    """

    def __init__(
        self,
        name: str,
        title: str,
        x_label: str,
        y_label: str = "",
        *,
        legend: bool = True,
        ticks: Sequence[Any] = (),
        **options: Any,
    ) -> None:
        self.figure = theme.figure(x_label, y_label, **options)
        self.figure.yaxis.ticker.desired_num_ticks = 4
        if ticks:
            theme.name_ticks(self.figure.xaxis, ticks)
        self._bands = theme.source("x y color", f"{name}-bands")
        self._lines = theme.source("label x y color dash alpha", name)
        self._dots = theme.source("x y color")
        self.figure.patches("x", "y", color="color", alpha=0.16, line_width=0, source=self._bands)
        look = {"color": "color", "line_dash": "dash", "line_width": 2.5, "alpha": "alpha"}
        self.figure.multi_line("x", "y", source=self._lines, **look)
        self.figure.scatter("x", "y", color="color", size=6, source=self._dots)
        self._legend = legend
        self.plot = Plot(self.figure, title)

    def show(self, curves: Sequence[Curve]) -> None:
        banded = [(curve, curve.band) for curve in curves if curve.band is not None]
        dotted = [curve for curve in curves if curve.dots or len(curve.x) == 1]
        theme.fill(
            self._lines,
            alpha=[float(curve.line) for curve in curves],
            label=[curve.label for curve in curves],
            x=[np.array(curve.x, dtype=float) for curve in curves],
            y=[np.array(curve.y, dtype=float) for curve in curves],
            color=[curve.color for curve in curves],
            dash=["dashed" if curve.dashed else "solid" for curve in curves],
        )
        theme.fill(
            self._bands,
            x=[_around(curve.x, curve.x) for curve, _ in banded],
            y=[_around(*band) for _, band in banded],
            color=[curve.color for curve, _ in banded],
        )
        theme.fill(
            self._dots,
            x=np.concatenate([[], *(curve.x for curve in dotted)]),
            y=np.concatenate([[], *(curve.y for curve in dotted)]),
            color=[curve.color for curve in dotted for _ in curve.x],
        )
        if self._legend:
            self.plot.legend = list(dict.fromkeys(_key(curve) for curve in curves if curve.label))


def _key(curve: Curve) -> Key:
    if not curve.line:
        return Key(curve.label, curve.color, "dot")
    return Key(curve.label, curve.color, "dash" if curve.dashed else "line")


def _around(lower: Any, upper: Any) -> np.ndarray:
    return np.concatenate([lower, np.flip(np.asarray(upper))], dtype=float)
