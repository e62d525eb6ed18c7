"""Fit one model, and see where it meets the responses."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

import catlib
from catlib.fitting.design import Design
from catlib.fitting.intervals import intervals
from catlib.fitting.responses import Pictured
from catlib.fitting.results import Fitted, GroupedFit
from catlib.settings import option

from ...controls import in_controls_words
from ...layout import Words, card, counted, grid, group, markup, row, set_visible
from ...live import Progress
from ...menus import Menu
from ...plots.fit_pictures import FitPictures
from ...report.document import described, frame_html
from ...scripts import as_arguments
from ...sources.trials import Dataset
from ...view import TryThis
from .base import Shown
from .choices import OneModel, OneModelView
from .free import ModelPanel
from .keeping import Keeping

_MOST_ROWS = 300
_MOST_FLAGS = 3


@dataclass(frozen=True, kw_only=True)
class FitState(OneModel):
    intervals: str | None = option(
        None,
        {
            None: "none",
            "jackknife": "95%, jackknife",
            "profile": "95%, profile",
            "bootstrap": "95%, bootstrap",
        },
        "A profile keeps the values that a likelihood-ratio test would not reject. The jackknife "
        "widens it by how much people differ, as a pooled fit needs. The bootstrap "
        "refits 200 resampled or simulated data sets.",
    )


@dataclass(frozen=True, eq=False)
class ShownFit:
    pictured: Pictured
    intervals: pd.DataFrame | None = None


class FitOne(OneModelView[FitState, ShownFit]):
    slug = "fit"
    title = "Fit"
    question = "How well does one model account for the responses?"
    hint = (
        "A fit tunes a model's ticked settings until it predicts people's answers as well as it "
        "can. The top three pictures set the model beside the answers: the closer, the better. "
        "Below are the settings that it found, with any caution in yellow."
    )
    first_step = "Choose another Model, and see whether the dots lie nearer the diagonal."
    state_type = FitState
    suggestions = (
        TryThis(
            "Attention follows instruction",
            "Fitted apart, the two simulated conditions put most of their attention on different "
            "features, and the intervals do not overlap. The pooled fit hides this.",
            {"by": "condition", "intervals": "jackknife"},
        ),
        TryThis(
            "One free setting too many",
            "In a prototype model with exponential decay, specificity and response scaling "
            "multiply. Only their product matters, and the fit says so.",
            {"model": catlib.Prototype(), "free": "specificity,attention,response_scaling"},
        ),
        TryThis(
            "A published fit",
            "Nosofsky's people learned four structures. Where only size mattered, a tenth of their "
            "attention went to angle; where only angle mattered, nearly all of it did.",
            {
                "source": "nosofsky1989",
                "model": catlib.Exemplar(metric=2, decay=2),
                "free": "specificity,attention,bias",
                "by": "condition",
            },
        ),
    )

    def assemble(self) -> tuple[list[Any], Any]:
        self._model = ModelPanel(self)
        self._pictures = FitPictures()
        self._flags, self._totals = Words(style="cl-caution"), Words()
        self._numbers = markup("cl-sheet")
        self._focus: dict[str, Any] = {"who": None, "across": 0, "up": 1}
        self._menus = {
            name: Menu(name, label, partial(self._look_at, name))
            for name, label in [("who", "Show"), ("across", "Across"), ("up", "Up")]
        }
        settings = group(self._model.widget, *self.controls("by", "intervals"))
        self._keeping = Keeping(
            self,
            settings,
            lambda: self.finished()[1].pictured.fit,
            self._show_saved,
            lambda: self.finished()[1].intervals,
        )
        who, *axes = (menu.widget for menu in self._menus.values())
        *top, estimates = self._pictures.plots
        numbers = card("Numbers", self._totals, self._flags, self._numbers)
        self._fitted = grid(
            grid(*top, columns=(1.1, 1, 1)),
            grid(estimates, numbers, columns=(1.1, 2.03)),
            rows=(1.1, 1),
        )
        self._saved_tables = markup("cl-sheet")
        self._saved = card("The saved fit", self._saved_tables)
        set_visible(self._saved, False)
        self._looks = group(who, row(*axes))
        return [settings, self._looks, self._keeping.widget], grid(self._fitted, self._saved)

    def set_state(self, state: FitState) -> None:
        if state.source != self.state.source:
            self._focus.update(who=None, across=0, up=1)
        self._keeping.give_way_to(state)
        super().set_state(state)

    def _look_at(self, name: str, value: Any) -> None:
        self._focus[name] = value
        self.refresh()

    def _outcome(self, fit: Fitted, intervals: pd.DataFrame | None = None) -> ShownFit:
        who, across, up = self._focus.values()
        learners = _audiences(fit.design).get(who)
        return ShownFit(Pictured.of(fit, learners, (across, up)), intervals)

    def work(self, state: FitState, data: Dataset) -> Iterator[ShownFit | Progress]:
        if saved := self._keeping.saved:
            kept = None if self._keeping.rerun else saved.intervals()
            yield from self._keeping.steps(saved, data, partial(self._outcome, intervals=kept))
            return
        options = state.options(data.feature_count)
        key = state.model, str(options)
        job = data.job(key, lambda: catlib.fit.job(state.model, data.trials, **options))
        outcome = yield from self.follow(job, "Fitting", self._outcome)
        if outcome and state.intervals and options["free"]:
            job = data.job(
                (key, state.intervals),
                lambda: intervals.job(outcome.pictured.fit, state.intervals, rng=state.seed),
            )
            done = yield from self.follow(
                job, "Finding intervals", partial(ShownFit, outcome.pictured)
            )
            if done:
                plan = described(done.pictured.fit.plan)
                heading = f"95% intervals, {state.intervals}: {plan}, seed {state.seed}"
                data.findings[heading] = done.intervals

    def draw(self, state: FitState, result: Shown[ShownFit]) -> None:
        self._model.show(state, result.data)
        super().draw(state, result)
        only_saved = self._keeping.draw(result, self._stage)
        set_visible(self._saved, only_saved)
        set_visible(self._fitted, not only_saved)
        set_visible(self._looks, result.data is self._data_shown and not only_saved)

    def _show_saved(self, table: pd.DataFrame) -> None:
        intervals = self._keeping.saved.intervals() if self._keeping.saved else None
        tables = [table] if intervals is None else [intervals, table]
        self._saved_tables.value = "<br>".join(frame_html(each[:_MOST_ROWS]) for each in tables)

    def show(self, state: FitState, data: Dataset, result: ShownFit) -> None:
        fit = result.pictured.fit
        self._pictures.show(result.pictured, result.intervals)
        table = self.result_table(result)
        if "flags" in table:
            table["flags"] = table["flags"].map(partial(in_controls_words, model=fit.plan.model))
        self._show_table(table, fit.plan.by)
        self._totals.say(
            f"Log likelihood {fit.log_likelihood:,.1f}, AIC {fit.aic:,.1f}, BIC {fit.bic:,.1f}; "
            f"{counted(fit.parameter_count, 'parameter')}, {fit.responses:,} responses."
        )
        self._flags.say(in_controls_words(_flags_in_brief(fit), fit.plan.model))
        people = {key: f"{key[0]} {key[1]}" for key in _audiences(fit.design)}
        self._menus["who"].offer({None: "everyone"} | people, self._focus["who"], len(people) > 1)
        features = dict(enumerate(map(str, fit.design.features)))
        for name in ("across", "up"):
            self._menus[name].offer(features, self._focus[name], len(features) > 2)

    def _show_table(self, table: pd.DataFrame, by: Sequence[str]) -> None:
        shown = table.drop(columns=["aic", "bic", "responses", "converged"], errors="ignore")
        if len(shown) == 1:
            shown = shown.drop(columns=["log_likelihood", "flags", *by], errors="ignore")
            shown = shown if "parameter" in shown else shown.melt(var_name="parameter")
        self._numbers.value = frame_html(shown[:_MOST_ROWS])

    def table(self, state: FitState, result: Shown[ShownFit]) -> pd.DataFrame:
        if result.result is None and (saved := self._keeping.saved):
            return saved.table()
        return super().table(state, result)

    def result_table(self, result: ShownFit) -> pd.DataFrame:
        return result.pictured.fit.table() if result.intervals is None else result.intervals

    def result_code(self, state: FitState, data: Dataset, result: ShownFit) -> str:
        if self._keeping.saved:
            return self._keeping.code()
        arguments = as_arguments(state.options(data.feature_count))
        lines = f"model = catlib.{state.model.as_code()}\n"
        lines += f"fit = catlib.fit(model, trials, {arguments})\n"
        if result.intervals is None:
            return f"{lines}table = fit.table()"
        return f"{lines}table = catlib.intervals(fit, {state.intervals!r}, rng={state.seed})"


def _flags_in_brief(fit: Fitted) -> str:
    """The commonest flags, each with the number of groups that it concerns."""
    flags = list(fit.flags)
    if isinstance(fit, GroupedFit):
        counts = Counter(flag for part in fit.fits.values() for flag in part.flags)
        failed = f"{len(fit.failures)} could not be fitted; the table says why."
        flags = [failed] if fit.failures else []
        flags += filter(None, [fit.stopped, *fit.trial_flags, *fit.shared_flags])
        flags += [f"In {n} of {len(fit.fits)} fits: {flag}" for flag, n in counts.most_common()]
    more = f" And {len(flags) - _MOST_FLAGS} more in the CSV." if len(flags) > _MOST_FLAGS else ""
    return " ".join(flags[:_MOST_FLAGS]) + more


def _audiences(design: Design) -> dict[tuple[str, Any], list[int]]:
    """The learners of each condition, and of each of the first participants."""
    ways = ["condition", "participant"] if len(design.categories) > 1 else ["participant"]
    return {
        (way, name): learners
        for way in ways
        for name, learners in list(design.groups([way]).items())[:_MOST_ROWS]
    }
