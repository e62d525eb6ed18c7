"""Fit several models, and rank them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from catlib.fitting.comparison import Comparison, compare_in_full
from catlib.models import available_models
from catlib.settings import option

from ... import theme
from ...controls import in_controls_words, title_of
from ...layout import Words, card, grid, group, markup, section, shortened
from ...live import Progress
from ...plots.bars import Bar, Bars
from ...report.document import frame_html, scale_warnings
from ...scripts import as_arguments, as_code
from ...sources.trials import Dataset
from ...view import TryThis
from .base import DataView, Shown, tabulated
from .choices import Rivals, RivalsPanel
from .keeping import Keeping

_HEADINGS = {
    "parameters": "parameters",
    "log_likelihood": "log likelihood",
    "aic": "AIC",
    "bic": "BIC",
    "held_out_log_likelihood": "held out",
    "flags": "flags",
}


@dataclass(frozen=True, kw_only=True)
class CompareState(Rivals):
    folds: int = option(
        5,
        {0: "none", 5: "5 folds", 10: "10 folds"},
        "Fit to some of the data and score the rest, in turn.",
        label="Cross-validate",
    )

    def options(self) -> dict[str, Any]:
        return {"by": self.by, "folds": self.folds, "rng": self.seed}


class CompareModels(DataView[CompareState, Comparison]):
    slug = "compare"
    title = "Compare"
    question = "Which model accounts best for the responses, and for whom?"
    hint = (
        "Each ticked model is fitted to the same answers. In the first two charts a shorter bar is "
        "better, and the third counts the people whom each model suits best. The grey bars only "
        "guess: evenly (chance), or in favour of the more common answers (majority)."
    )
    first_step = "Tick another model to add it."
    state_type = CompareState
    suggestions = (
        TryThis(
            "Who uses prototypes?",
            "Four of the twelve simulated learners use prototypes. Fitted one by one, just those "
            "four are best described by the prototype model, though exemplars win overall.",
            {"models": "Exemplar,Prototype", "by": "participant", "folds": 0},
        ),
        TryThis(
            "Real people",
            "The exemplar model is ahead on all four of Nosofsky's structures. Half of its lead "
            "comes from the criss-cross one, where the two prototypes nearly coincide.",
            {
                "source": "nosofsky1989",
                "models": "Exemplar,Prototype",
                "by": "condition",
                "folds": 0,
            },
        ),
    )

    def assemble(self) -> tuple[list[Any], Any]:
        self._rivals = RivalsPanel(self)
        self._bic = Bars("bic", "BIC above the best", "difference in BIC", written=",.0f")
        self._held_out = Bars(
            "held-out", "Error on unseen data", "nats per response", written=".3f"
        )
        self._wins = Bars("wins", "Each person's best model", "participants", written=".0f")
        self._numbers = markup("cl-sheet", "cl-wordy")
        self._basis, self._scales = Words(), Words(style="cl-caution")
        settings = group(
            section("Models"), self._rivals.widget, section("Method"), *self.controls("by", "folds")
        )
        self._keeping = Keeping(self, settings, lambda: self.finished()[1], self._show_table)
        bars = grid(self._bic.plot, self._held_out.plot, self._wins.plot, columns=(1, 1, 1))
        stage = grid(bars, card("Numbers", self._scales, self._numbers, self._basis), rows=(1.1, 1))
        return [settings, self._keeping.widget], stage

    def set_state(self, state: CompareState) -> None:
        self._keeping.give_way_to(state)
        super().set_state(state)

    def work(self, state: CompareState, data: Dataset) -> Iterator[Comparison | Progress]:
        if saved := self._keeping.saved:
            yield from self._keeping.steps(saved, data, tabulated)
            return
        job = data.job(
            state, lambda: compare_in_full.job(state.rivals(), data.trials, **state.options())
        )
        yield from self.follow(job, "Fitting", tabulated)

    def draw(self, state: CompareState, result: Shown[Comparison]) -> None:
        self._rivals.show(state)
        super().draw(state, result)
        self._keeping.draw(result, self._stage)

    def show(self, state: CompareState, data: Dataset, result: Comparison) -> None:
        self._show_table(result.table)
        self._basis.say(f"Cross-validation: {result.cross_validation}. {data.title}.")
        unequal = scale_warnings({title_of(name): fit for name, fit in result.fits.items()})
        self._scales.say(" ".join([*unequal, "Standardize under Data."]) if unequal else "")

    def _show_table(self, table: pd.DataFrame) -> None:
        self._basis.say("")
        self._scales.say("")
        table = table.reindex(columns=[*_HEADINGS, "held_out_nats", "best_for"])
        table = table.sort_values("bic")
        self._bic.show(_bars(table["bic"] - table["bic"].min()))
        self._held_out.show(_bars(table["held_out_nats"]))
        self._wins.show(_bars(table["best_for"]))
        unscored = table["held_out_nats"].isna().all()
        self._held_out.plot.note = "Not cross-validated." if unscored else ""
        kinds = available_models()
        table["flags"] = [
            in_controls_words(flags, kinds[name]) if name in kinds else flags
            for name, flags in table["flags"].items()
        ]
        shown = table[list(_HEADINGS)].astype({"parameters": "Int64"}).rename(columns=_HEADINGS)
        self._numbers.value = frame_html(shown.rename(index=title_of), digits=1)

    def table(self, state: CompareState, result: Shown[Comparison]) -> pd.DataFrame:
        if result.result is None and (saved := self._keeping.saved):
            return saved.table().reset_index()
        return super().table(state, result)

    def result_table(self, result: Comparison) -> pd.DataFrame:
        return result.table.reset_index()

    def result_code(self, state: CompareState, data: Dataset, result: Comparison) -> str:
        if self._keeping.saved:
            return self._keeping.code()
        call = f"catlib.compare(models, trials, {as_arguments(state.options())})"
        return f"models = {as_code(state.rivals())}\ntable = {call}.reset_index()"


def _bars(values: pd.Series) -> list[Bar]:
    return [
        Bar(
            shortened(title_of(name), 19),
            value,
            theme.BASELINE if name in ("chance", "majority") else theme.model_color(name),
        )
        for name, value in values.astype(float).items()
        if np.isfinite(value)
    ]
