"""Each person's best strategy in each block, drawn on their responses."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import catlib
from catlib.data.layout import KEPT
from catlib.fitting.design import SIMULATED
from catlib.fitting.strategies import FORMS, Strategies
from catlib.fitting.strategy_maps import StrategyMap, participant_name, strategy_groups
from catlib.settings import flag, number

from ... import theme
from ...layout import (
    button,
    card,
    divide,
    grid,
    markup,
    row,
    set_visible,
    shortened,
    table_html,
)
from ...live import Progress
from ...menus import Menu
from ...plots.cells import Cells
from ...plots.fitted_surface import FittedSurface
from ...scripts import as_arguments
from ...sources.trials import DataChoice, Dataset
from ...state import text
from ...view import TryThis
from ...widgets.bridge import Pointer
from .base import DataView, tabulated

_PANELS, _MOST_BLOCKS, _MOST_NAMED = 4, 12, 300


@dataclass(frozen=True, kw_only=True)
class StrategiesState(DataChoice):
    blocks: str = text("3", ".{1,80}", "How many blocks, or the column that names them.")
    curves: bool = flag(True, "Try quadratic bounds too. Many labs do not.", label="Allow curves")
    shown: int = number(0, "The row of the table that is drawn.", integer=True, high=10**7)

    def options(self, data: Dataset) -> dict[str, Any]:
        """The arguments of `strategies`."""
        choices = _block_choices(data.trials)
        blocks = self.blocks if self.blocks in choices else next(iter(choices))
        forms = [form for form in FORMS if self.curves or form != "quadratic"]
        return {"blocks": int(blocks) if blocks.isdecimal() else blocks, "forms": forms}


def _block_choices(trials: pd.DataFrame) -> dict[str, str]:
    pooled = "count" in trials and trials["count"].max() > 1
    kept = [name for name in map(str, trials) if name.startswith(KEPT) and name != SIMULATED]
    equal = range(2, 2 if pooled else _MOST_BLOCKS + 1)
    return (
        {"1": "all trials as one"}
        | {str(count): f"{count} equal blocks" for count in equal}
        | {name: f"by {name.removeprefix(KEPT)}" for name in kept}
    )


class PeoplesStrategies(DataView[StrategiesState, Strategies]):
    slug = "strategies"
    title = "Strategies"
    question = "Which strategy did each person use, and did it change?"
    hint = (
        "Did a person sort by one feature, by both, or just guess? Each of the top pictures is one "
        "stretch of their trials. The marks are their answers, pale where those were mixed, and a "
        "line is the rule that describes them best (a decision bound)."
    )
    first_step = "Tap a cell under Everyone to see that person."
    state_type = StrategiesState
    for_drawing = ("shown",)
    suggestions = (
        TryThis(
            "Instructions tilt the bound",
            "Over all their trials, most of the simulated learners have a straight bound. It is "
            "steep if they were told to look at size, and shallow if at angle.",
            {"blocks": "1", "shown": 4},
        ),
        TryThis(
            "Real people find the rule",
            "The first 37 people learned categories that a conjunctive rule divides. By the last "
            "block, 22 of them use one.",
            {"source": "crossley2013", "shown": 0},
        ),
        TryThis(
            "From one feature to both",
            "The last 29 people needed diagonal bounds. Fifteen begin with a rule on one feature, "
            "like this person, and by the last block 23 use linear bounds.",
            {"source": "crossley2013", "shown": 120},
        ),
    )

    def assemble(self) -> tuple[list[Any], Any]:
        self._blocks = Menu("blocks", "Blocks", lambda blocks: self.set(blocks=blocks, shown=0))
        self._who = Menu("who", "Show", lambda first: self.set(shown=first))
        self._panels = [FittedSurface(f"strategy-{at + 1}", "", 0.7) for at in range(_PANELS)]
        self._top = grid(*(panel.plot for panel in self._panels), columns=(1,) * _PANELS)
        self._everyone = _Everyone()
        self._everyone.plot.on_pointer(self._point)
        self._numbers = markup("cl-sheet", "cl-dense")
        self._rows = np.zeros(1, dtype=int)
        steps = row(
            button("Previous", lambda: self._turn_to(self._rows[0] - 1)),
            button("Next", lambda: self._turn_to(self._rows[-1] + 1)),
        )
        below = grid(
            self._everyone.plot, card("BIC above the best", self._numbers), columns=(1.7, 1)
        )
        controls = [self._blocks.widget, self.control("curves"), self._who.widget, steps]
        return controls, grid(self._top, below, rows=(1.25, 1))

    def _turn_to(self, place: int) -> None:
        if self.drawn and (result := self.drawn[1].result):
            self.set(shown=int(place) % len(result.blocks))

    def _point(self, pointer: Pointer) -> None:
        if pointer.kind in ("press", "drag"):
            self._turn_to(self._everyone.row_at(pointer.x, pointer.y))

    def work(self, state: StrategiesState, data: Dataset) -> Iterator[Strategies | Progress]:
        options = state.options(data)
        key = self.slug, str(options)
        job = data.job(key, lambda: catlib.strategies.job(data.trials, **options))
        yield from self.follow(job, "Fitting", tabulated)

    def show(self, state: StrategiesState, data: Dataset, result: Strategies) -> None:
        table, learners = result.table, np.array([block.learner for block in result.blocks])
        rows = self._rows = _window(learners, min(state.shown, len(table) - 1))
        for at, panel in enumerate(self._panels):
            set_visible(panel.plot, at < len(rows))
        divide(self._top, [1] * max(len(rows), 3))
        names = [participant_name(each) for each in table["participant"][rows]]
        for panel, at, name in zip(self._panels, rows.tolist(), names, strict=False):
            drawn = StrategyMap.of(result, at)
            panel.show(drawn.surface, drawn.bounds())
            panel.plot.title = f"Block {shortened(table['block'][at])}: {table['strategy'][at]}"
            whose = name if "simulated" in name or not data.simulated else f"{name} (simulated)"
            panel.plot.note = f"{shortened(whose, 30)}, {table['responses'][at]:,} answers"
        self._everyone.show_framed(result, learners, rows)

        above = result.bic.iloc[rows].pipe(lambda bic: bic.sub(bic.min(axis=1), axis=0)).T
        one_person = len(set(learners[rows])) == 1
        heads = (
            [f"block {each}" for each in table["block"][rows]]
            if one_person
            else table["participant"][rows]
        )
        cells = [[shortened(name, 18), *values] for name, values in above.iterrows()]
        self._numbers.value = table_html(["", *map(shortened, heads)], cells, 1)

        self._blocks.offer(_block_choices(data.trials), str(state.options(data)["blocks"]))
        first = table[np.diff(learners, prepend=-1) != 0]
        own = np.searchsorted(learners, learners[rows[0]])
        first = first.loc[sorted({*first.index[:_MOST_NAMED], own})]
        labels = first["participant"].map(participant_name)
        if "condition" in first:
            labels = labels + ", " + first["condition"].astype(str)
        self._who.offer(labels.to_dict(), own)

    def result_code(self, state: StrategiesState, data: Dataset, result: Strategies) -> str:
        arguments = as_arguments(state.options(data))
        return f"result = catlib.strategies(trials, {arguments})\ntable = result.table"


def _window(learners: np.ndarray, chosen: int) -> np.ndarray:
    """The rows to draw: some of one person's blocks, or if those are few, of several people's."""
    rows = np.flatnonzero(learners == learners[chosen])
    if np.bincount(learners).max() < 3:
        rows = np.arange(len(learners))
    first = (chosen - rows[0]) // _PANELS * _PANELS
    return rows[first : first + _PANELS]


class _Everyone(Cells):
    """A cell for each block of each person, in the colour of its strategy."""

    def __init__(self) -> None:
        super().__init__("everyone", "Everyone", "participant", "block", tip="@value")
        self._framed = theme.source("x y")
        frame = {"fill_color": None, "line_color": theme.INK, "line_width": 2}
        self.figure.rect("x", "y", 1, 1, source=self._framed, **frame)
        self._result: Strategies | None = None
        self._places = np.zeros((1, 2))

    def row_at(self, x: float, y: float) -> int:
        return int(np.linalg.norm(self._places - (x, y), axis=1).argmin())

    def show_framed(self, result: Strategies, learners: np.ndarray, framed: np.ndarray) -> None:
        if result is not self._result:
            self._result = result
            self._fill(result, learners)
        theme.fill(self._framed, **theme.xy(self._places[framed]))

    def _fill(self, result: Strategies, learners: np.ndarray) -> None:
        table, (names, colors) = result.table, strategy_groups(result)
        best = [names[fit.best] for fit in result.fits]
        _, firsts, x = np.unique(learners, return_index=True, return_inverse=True)
        y, blocks = pd.factorize(table["block"])
        about = [
            f"{participant_name(each.participant)}, block {each.block}: "
            f"{each.strategy}. {each.rule}"
            for each in table.itertuples()
        ]
        self._places = np.column_stack([x, y])
        self.place(x, y, about, [colors[each] for each in best])
        self.resize(len(firsts), len(blocks))
        people = table.iloc[firsts].reset_index()
        across = dict(people["participant"].items())
        conditions = people.get("condition", pd.Series()).drop_duplicates()
        if 1 < len(conditions) <= 6:
            # Each condition is named under its middle.
            ends = [*conditions.index, len(people)]
            across = {(ends[at] + ends[at + 1] - 1) / 2: name for at, name in enumerate(conditions)}
        theme.name_ticks(self.figure.xaxis, {at: shortened(across[at]) for at in across}, 6)
        theme.name_ticks(self.figure.yaxis, list(map(shortened, blocks)), 6)
        used = [name for name in colors if name in best]
        self.explain((shortened(name, 18) for name in used), (colors[name] for name in used))
