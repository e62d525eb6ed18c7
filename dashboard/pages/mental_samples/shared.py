"""What both views of the Mental samples page use."""

from collections.abc import Sequence
from typing import Any

from bokeh.models import Span

from catlib.analysis import dimensionality

from ... import theme
from ...plots.curves import Curve, Curves
from ...resumable import Resumable

_MEMORIES = {
    "told": ("told the truth", theme.FAINT),
    "prototype": ("prototype", theme.model_color("Prototype")),
    "stored": ("stored", theme.model_color("Exemplar")),
    "generated": ("generated", theme.model_color("Ppca")),
}


def refinement(
    study: dimensionality.Study, runs: int, seed: int
) -> Resumable[dimensionality.Curves]:
    return Resumable(study.refine(runs, seed), lambda curves: curves.runs / runs)


class MemoryCurves:
    """A card of one measure for each memory, with 95% bands and a mark at the control's value."""

    def __init__(self, name: str, measure: str, *labels: str, **options: Any) -> None:
        self._measure = measure
        self._card = Curves(name, *labels, **options)
        self._shown: dimensionality.Curves | None = None
        self.figure, self.plot = self._card.figure, self._card.plot
        self._mark = Span(dimension="height", line_color=theme.INK, line_dash="dotted")
        self.figure.add_layout(self._mark)

    def show(self, curves: dimensionality.Curves, x: Sequence[float], mark: float) -> None:
        self._mark.location = mark
        if curves is self._shown:
            return
        self._shown, lines = curves, []
        for memory, (label, color) in _MEMORIES.items():
            if (self._measure, memory) in curves.scores:
                mean, low, high = curves.band(self._measure, memory)
                lines.append(Curve(label, x, mean, color, (low, high), dashed=memory == "told"))
        self._card.show(lines)
