"""What both views of the Mental samples page use."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bokeh.models import Span

from catlib.hong_wang import dimensionality

from ... import theme
from ...plots.curves import Curve, Curves

_MEMORIES = {
    "told": ("told the truth", theme.FAINT),
    "prototype": ("prototype", theme.model_color("Prototype")),
    "stored": ("remembered", theme.model_color("Exemplar")),
    "generated": ("imagined", theme.model_color("Ppca")),
}


class MemoryCurves:
    """A card of one measure for each memory, with 95% bands and a mark at the control's value."""

    def __init__(self, name: str, measure: str, *labels: str, **options: Any) -> None:
        self._measure = measure
        self._card = Curves(name, *labels, **options)
        self._shown: dimensionality.ScoreCurves | None = None
        self.figure, self.plot = self._card.figure, self._card.plot
        self._mark = Span(dimension="height", line_color=theme.INK, line_dash="dotted")
        self.figure.add_layout(self._mark)

    def show(
        self, curves: dimensionality.ScoreCurves | None, x: Sequence[float], mark: float
    ) -> None:
        """Without new curves only the mark moves."""
        self._mark.location = mark
        if curves is None or curves is self._shown:
            return
        self._shown, lines = curves, []
        # A level that is a word lies on no scale, so it gets a short line of its own.
        count = sum(not isinstance(level, str) for level in curves.levels)
        pieces = [(True, x[:count], list(range(count)))]
        pieces += [(False, [x[at] - 0.18, x[at] + 0.18], [at, at]) for at in range(count, len(x))]
        for memory, (label, color) in _MEMORIES.items():
            if (self._measure, memory) in curves.scores:
                band = np.array(curves.band(self._measure, memory))
                for named, across, levels in pieces:
                    mean, low, high = band[:, levels]
                    dashed = memory == "told"
                    lines.append(
                        Curve(label if named else "", across, mean, color, (low, high), dashed)
                    )
        self._card.show(lines)
