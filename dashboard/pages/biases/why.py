"""Why chains reveal a bias: an exact Bayesian learner whose prior the visitor sets."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from bokeh.models import NumeralTickFormatter

from catlib.arrays import Array, Indices
from catlib.canini.exact_learner import (
    STRUCTURE_LABELS,
    STRUCTURE_NAMES,
    ExactLearner,
    compare_choices,
)
from catlib.settings import number, option

from ... import theme
from ...layout import grid, section
from ...plots.curves import Curve, Curves
from ...plots.drawings import svg_address
from ...view import TryThis, View
from ...widgets.bridge import Key, Plot

GENERATIONS = 30
_PRIOR = ("one_category", "angle_rule", "size_rule", "xor", "exception")
_TITLES = {
    "sample": "If they pick likelier ways more often",
    "map": "If they pick the likeliest (MAP)",
}
_WHO = {"sample": "over time", "map": "under MAP"}
_SHORT_NAMES = ("one", "angle", "size", "XOR", "exc. 1", "exc. 2", "exc. 3", "exc. 4")


@dataclass(frozen=True, kw_only=True)
class State(ExactLearner):
    start: str = option(
        "XOR", {name: name for name in STRUCTURE_NAMES}, "What the first teacher believes."
    )
    generation: int = number(
        GENERATIONS, "The generation that the bars show.", high=GENERATIONS, integer=True
    )

    def learner(self, choice: str = "sample") -> ExactLearner:
        settings = {name: getattr(self, name) for name in ExactLearner.declared()}
        return ExactLearner(**settings).replace(choice=choice)


@dataclass(frozen=True, eq=False)
class Exact:
    """`paths` holds, for each choice, the chance of the prior's favourite (generations, starts)."""

    table: pd.DataFrame
    favourite: int
    paths: dict[str, Array]


class WhyItWorks(View[State, Exact]):
    slug = "why"
    title = "Why it works"
    question = "Can a chain of learners reveal what they expect before any example?"
    hint = (
        "Each icon is a way to sort four objects. Its grey mark (the prior) is how much learners "
        "expect it. Its bar is how often they end on it, when each teaches the next. In the first "
        "chart the bars come to meet the marks, so endings reveal expectations (Griffiths & "
        "Kalish, 2007)."
    )
    first_step = "Drag “Angle rule”, and watch the bars follow."
    state_type = State
    suggestions = (
        TryThis(
            "A faint preference",
            "The angle rule's prior is only a tenth above the rest. Samplers show just that. MAP "
            "learners let it win every tie, and so end on it two times in three.",
            dict.fromkeys(_PRIOR, 1) | {"angle_rule": 1.1},
        ),
        TryThis(
            "More data only delays it",
            "With ten clean examples each, the start still shows in generation 5. The samplers' "
            "destination is the prior all the same: drag Generation to 30.",
            {"examples": 10, "noise": 0.02, "generation": 5},
        ),
        TryThis(
            "Learning nothing",
            "When labels are pure noise, the first learner already answers from the prior alone. "
            "Samplers match it at once, and MAP learners all pick its favourite.",
            {"noise": 0.5, "generation": 1},
        ),
    )

    def build(self) -> tuple[list[Any], Any]:
        self._bars = {choice: _StructureBars(choice, title) for choice, title in _TITLES.items()}
        ranges: dict[str, Any] = {"x_range": (-0.5, GENERATIONS + 0.5), "y_range": (-0.02, 1.02)}
        self._paths = {
            choice: Curves(f"{choice}-paths", "", "generation", "share of chains", **ranges)
            for choice in _TITLES
        }
        for card in self._paths.values():
            card.figure.yaxis.formatter = NumeralTickFormatter(format="0%")
        controls = [
            section("How much each is expected"),
            *self.controls(*_PRIOR),
            section("Chain"),
            *self.controls("examples", "noise", "generation", "start"),
        ]
        sides = (grid(self._bars[c].plot, self._paths[c].plot, rows=(1.4, 1)) for c in _TITLES)
        return controls, grid(*sides, columns=(1, 1))

    def compute(self, state: State) -> Exact:
        favourite = int(state.prior.argmax())
        paths = {
            choice: state.learner(choice).distributions(None, GENERATIONS)[..., favourite]
            for choice in _TITLES
        }
        return Exact(
            compare_choices(state.learner(), state.start, state.generation), favourite, paths
        )

    def draw(self, state: State, result: Exact) -> None:
        prior, favourite = result.table["prior"].to_numpy(), result.favourite
        name, x = STRUCTURE_NAMES[favourite], np.arange(GENERATIONS + 1)
        for choice, paths in result.paths.items():
            bars, card = self._bars[choice], self._paths[choice]
            bars.show(prior, result.table[choice].to_numpy(), state.generation)
            limit = result.table[f"{choice}_stationary"].to_numpy()
            bars.plot.note = (
                f"In the long run “{name}” has {limit[favourite]:.1%}, against a prior of "
                f"{prior[favourite]:.1%}."
            )
            card.plot.title = f"“{name.capitalize()}” {_WHO[choice]}"
            curves = [
                Curve("" if start else "other starts", x, path, theme.GRADIENT[90])
                for start, path in enumerate(paths.T)
            ]
            chosen = paths[:, STRUCTURE_NAMES.index(state.start)]
            curves.append(Curve("this start", x, chosen, theme.ACCENT))
            now = [state.generation]
            curves.append(Curve("", now, chosen[now], theme.ACCENT, dots=True))
            level = [prior[favourite]] * 2
            card.show([*curves, Curve("prior", x[[0, -1]], level, theme.MUTED, dashed=True)])

    def table(self, state: State, result: Exact) -> pd.DataFrame:
        return result.table

    def statements(self, state: State) -> str:
        return f"""learner = {state.learner().as_code()}
table = compare_choices(learner, {state.start!r}, generation={state.generation})
"""


class _StructureBars:
    """A bar for each structure above its picture. The source `name` has chance and prior."""

    def __init__(self, name: str, title: str) -> None:
        count = len(STRUCTURE_NAMES)
        figure = theme.figure(
            "", "share of chains", x_range=(-0.6, count - 0.4), y_range=(-0.2, 1.02)
        )
        theme.name_ticks(figure.xaxis, _SHORT_NAMES)
        figure.xaxis.axis_line_color = None
        percent = NumeralTickFormatter(format="0%")
        figure.yaxis.update(ticker=[0, 0.5, 1], bounds=(0, 1), formatter=percent)
        figure.ygrid.ticker = figure.yaxis[0].ticker
        x = np.arange(count)
        self._places = {"x": x, "left": x - 0.44, "right": x + 0.44}
        self._source = theme.source("x left right chance prior", name)
        bars = figure.vbar("x", 0.66, "chance", color=theme.GRADIENT[160], source=self._source)
        figure.segment(
            "left", "prior", "right", "prior", color=theme.MUTED, line_width=3, source=self._source
        )
        size = {"w": 28, "h": 28, "w_units": "screen", "h_units": "screen", "anchor": "center"}
        figure.image_url([_icon(labels) for labels in STRUCTURE_LABELS], x, -0.115, **size)
        theme.add_tooltip(figure, bars, "@chance{0.0%}, prior @prior{0.0%}")
        self.plot = Plot(figure, title)

    def show(self, prior: Array, chance: Array, generation: int) -> None:
        theme.fill(self._source, **self._places, prior=prior, chance=chance)
        self.plot.legend = [
            Key(f"generation {generation}", theme.GRADIENT[160], "square"),
            Key("prior", theme.MUTED, "line"),
        ]


def _icon(labels: Indices) -> str:
    cells = "".join(
        f'<rect x="{30 * (at // 2)}" y="{30 * (at % 2)}" width="28" height="28" fill="{color}"/>'
        for at, color in enumerate(theme.category_colors(labels))
    )
    return svg_address(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="58" height="58">{cells}</svg>'
    )
