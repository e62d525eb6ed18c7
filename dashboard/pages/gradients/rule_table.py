"""Bayes' rule as a table with a row for each rule, above the gradient that the rules add up to."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from catlib.arrays import Array

from ... import theme
from ...widgets.bridge import Key, Plot


class _Column(NamedTuple):
    heading: str
    left: float
    longest: float
    color: str


#: The sizes run from 0 to this, in centimetres.
LARGEST = 3.0
PURPLE = theme.GRADIENT[190]
# The figure's x is a size up to `LARGEST`. The three columns of bars lie beyond that.
_COLUMNS = {
    "prior": _Column("prior", 3.2, 0.65, theme.FAINT),
    "likelihood": _Column("× likelihood", 4.0, 1.25, theme.GRADIENT[125]),
    "posterior": _Column("= posterior", 5.5, 1.25, PURPLE),
}
# Its y is a probability up to 1. The rules lie between these heights, under their headings.
_LOWEST, _HIGHEST, _HEADINGS = 1.32, 3.3, 3.48


class RuleTable:
    """Its sources are rules, rules-gradient, rules-earlier and rules-examples."""

    def __init__(self, rules: Array) -> None:
        """`rules` (r, 2) are the ends of each, from the top row down."""
        plot = theme.figure(lines=False, x_range=(-0.04, 6.9), y_range=(-0.03, _HEADINGS + 0.14))
        plot.xaxis.update(ticker=np.arange(0, LARGEST + 0.5).tolist(), bounds=(0, LARGEST))
        plot.xaxis.major_label_overrides = {LARGEST: f"{LARGEST:g} cm"}
        plot.yaxis.update(ticker=[0, 0.5, 1], bounds=(0, 1))
        heights = np.linspace(_HIGHEST, _LOWEST, len(rules))
        self._rows = {"low": rules[:, 0], "high": rules[:, 1], "y": heights}
        self._rules = theme.source(f"low high y height color tip {' '.join(_COLUMNS)}", "rules")
        self._gradient = theme.source("x y", "rules-gradient")
        self._earlier = theme.source("x y", "rules-earlier")
        self._examples = theme.source("x y", "rules-examples")
        step = self._step = (_HIGHEST - _LOWEST) / (len(rules) - 1)
        top, rows = _HIGHEST + step / 2, {"y": "y", "source": self._rules}
        plot.segment("x", 0, "x", top, color=theme.FAINT, source=self._examples)
        spans = plot.hbar(
            height="height", left="low", right="high", color="color", border_radius=3, **rows
        )
        theme.add_tooltip(plot, spans, "@tip")
        heading = theme.text_style(12, theme.INK, "left")
        plot.text([0], [_HEADINGS], ["rule"], **heading)
        for name, (words, left, _, color) in _COLUMNS.items():
            plot.hbar(height=0.72 * step, left=left, right=name, color=color, line_width=0, **rows)
            plot.segment(left, _LOWEST - step / 2, left, top, color=theme.LINE)
            plot.text([left], [_HEADINGS], [words], **heading)
        # An axis label would be centred on the whole figure, far from the part that it names.
        names = ["↑ the chance that\n   a rock belongs", "→ its size"]
        plot.text([3.2, 3.2], [0.72, 0.08], names, **theme.text_style(13, align="left"))

        plot.varea("x", 0, "y", color=theme.GRADIENT[90], alpha=0.6, source=self._gradient)
        plot.multi_line("x", "y", color=theme.GRADIENT[135], line_dash=[3, 3], source=self._earlier)
        plot.line("x", "y", color=PURPLE, line_width=2.5, source=self._gradient)
        marks = {"fill_color": "white", "line_color": theme.INK, "line_width": 1.5}
        plot.scatter("x", "y", size=11, source=self._examples, **marks)
        legend = [
            Key("example", theme.INK, "ring"),
            Key("chance to belong", PURPLE, "line"),
            Key("earlier", theme.GRADIENT[135], "dash"),
        ]
        self.plot = Plot(plot, "Which sizes belong? Each rule, weighed", legend=legend)

    def show(
        self,
        weights: Sequence[Array],
        sizes: Array,
        gradients: Sequence[Array],
        examples: Array,
    ) -> None:
        """Draw the rules' prior, likelihood and posterior, and the gradient after each example."""
        posterior = weights[-1] / weights[-1].max()
        shades = [theme.GRADIENT[round(85 + 155 * share)] for share in posterior]
        ends = {
            name: column.left + column.longest * values / values.max()
            for (name, column), values in zip(_COLUMNS.items(), weights, strict=True)
        }
        rows = zip(self._rows["low"], self._rows["high"], weights[-1], strict=True)
        theme.fill(
            self._rules,
            **self._rows,
            **ends,
            height=self._step * np.where(weights[1] > 0, 0.72, 0.2),
            color=np.where(weights[1] > 0, shades, theme.LINE).tolist(),
            tip=[f"{low:g} to {high:g} cm: {share:.0%}" for low, high, share in rows],
        )
        theme.fill(self._gradient, x=sizes, y=gradients[-1])
        theme.fill(self._earlier, x=[sizes] * (len(gradients) - 1), y=list(gradients[:-1]))
        # Equal examples are piled up.
        earlier = np.tril(examples[:, None] == examples, -1).sum(axis=1)
        theme.fill(self._examples, x=examples, y=0.08 + 0.08 * earlier)
