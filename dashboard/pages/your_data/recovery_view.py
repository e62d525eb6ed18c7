"""Could this design have told the parameters, or the models, apart?"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from bokeh.models import Text

import catlib
from catlib.fitting.comparison import compare_in_full
from catlib.fitting.recovery import recover_models, recover_parameters, recovery_summary
from catlib.settings import number, option

from ... import theme
from ...controls import title_of
from ...layout import divide, grid, set_visible, shortened
from ...live import Progress
from ...plots.agreement import Agreement
from ...plots.cells import Cells
from ...scripts import as_arguments, as_code
from ...sources.trials import Dataset
from ...view import TryThis
from .base import Shown
from .choices import OneModel, OneModelView, Rivals, RivalsPanel
from .free import ModelPanel

_PANELS = 6


@dataclass(frozen=True, kw_only=True)
class RecoveryState(OneModel, Rivals):
    recover: str = option(
        "parameters",
        {"parameters": "a model's parameters", "models": "which model it was"},
        "What to find again in responses simulated on your design.",
    )
    repeats: int = number(
        20,
        "How many data sets to simulate from each model.",
        label="Simulated data sets",
        integer=True,
        low=5,
        high=200,
        log=True,
    )


class Recovery(OneModelView[RecoveryState, pd.DataFrame]):
    slug = "recovery"
    title = "Recovery"
    question = "Could your experiment measure what you want it to?"
    hint = (
        "Test an experiment before you run it. A model answers your trials, and a fit then tries "
        "to work out the settings that it had. Each dot is one attempt. Dots on the dashed line "
        "mean that the experiment can measure that setting, and scattered dots that it cannot."
    )
    first_step = "Press “A hopeless pair” to see a failure."
    state_type = RecoveryState
    suggestions = (
        TryThis(
            "Exemplars or prototypes?",
            "Each category has an exception, which exemplars remember and a prototype averages "
            "away. So this design picks the true model every time.",
            {"recover": "models", "models": "Exemplar,Prototype", "repeats": 5},
        ),
        TryThis(
            "A hopeless pair",
            "With both free, the prototype model's specificity and response scaling scatter, "
            "because only their product affects a response. Attention is still recovered.",
            {
                "model": catlib.Prototype(),
                "free": "specificity,attention,response_scaling",
                "repeats": 12,
            },
        ),
    )

    def assemble(self) -> tuple[list[Any], Any]:
        self._model, self._rivals = ModelPanel(self), RivalsPanel(self)
        self._panels = [
            Agreement(f"recovered-{at}", "", "true value", "fitted value") for at in range(_PANELS)
        ]
        for panel in self._panels[4:]:
            set_visible(panel.plot, False)
        self._scatters = grid(*(panel.plot for panel in self._panels), columns=(1, 1), rows=(1, 1))
        self._confusion = Cells(
            "confusion", "Share of simulated data sets", "best by BIC", "simulated from"
        )
        self._confusion.plot.aspect = 1.35
        self._confusion.figure.select(Text).text_font_size = "17px"
        self._confusion.figure.axis.major_label_text_font_size = "14px"
        set_visible(self._confusion.plot, False)
        controls = [self.control("recover"), self._model.widget, self._rivals.widget]
        method = self.controls("by", "repeats", "seed")
        return [*controls, *method], grid(self._scatters, self._confusion.plot)

    def work(self, state: RecoveryState, data: Dataset) -> Iterator[pd.DataFrame | Progress]:
        trials, repeats, follow = data.trials, state.repeats, self.follow
        # A heading names all that its result rests on, so that no other takes its place.
        grouping = f"by {state.by}" if state.by else "pooled"
        method = f"{grouping}, {repeats} data sets, seed {state.seed}"
        if state.recover == "parameters":
            options = state.options(data.feature_count)
            if not options["free"]:
                raise ValueError("Tick a setting to recover.")
            job = data.job(
                state,
                lambda: recover_parameters.job(state.model, trials, repeats=repeats, **options),
            )
            table = yield from follow(job, "Simulating and fitting")
            if table is not None:
                free, shared = (", ".join(options[name]) for name in ("free", "shared"))
                freedom = f"{free} free, sharing {shared}" if shared else f"{free} free"
                heading = f"Parameter recovery: {state.model.as_code()} with {freedom}, {method}"
                data.findings[heading] = recovery_summary(table)
            return
        fitting = data.job(
            (state.models, state.by, state.seed),
            lambda: compare_in_full.job(
                state.rivals(), trials, by=state.by, folds=0, rng=state.seed
            ),
        )
        yield from follow(fitting, "Fitting each model", lambda fits: None)
        if fitting.finished:
            fitted = fitting.result()
            job = data.job(
                state,
                lambda: recover_models.job(fitted.fits, trials, repeats=repeats, rng=state.seed),
            )
            table = yield from follow(job, "Simulating and fitting")
            if table is not None:
                names = ", ".join(map(title_of, table.index))
                data.findings[f"Model recovery, share of wins by BIC: {names}, {method}"] = table

    def draw(self, state: RecoveryState, result: Shown[pd.DataFrame]) -> None:
        self._model.show(state, result.data)
        self._rivals.show(state)
        set_visible(self._model.widget, state.recover == "parameters")
        set_visible(self._rivals.widget, state.recover == "models")
        super().draw(state, result)

    def show(self, state: RecoveryState, data: Dataset, result: pd.DataFrame) -> None:
        set_visible(self._scatters, state.recover == "parameters")
        set_visible(self._confusion.plot, state.recover == "models")
        if state.recover == "parameters":
            self._show_parameters(state, result)
            return
        shares = result.to_numpy(float)
        colors = np.array(theme.GRADIENT)[(30 + 225 * np.nan_to_num(shares)).astype(int)]
        names = [shortened(title_of(name)) for name in result.index]
        self._confusion.show(shares, colors, names, names, ".0%")
        self._confusion.plot.note = (
            "Dark cells on the diagonal mean that the experiment tells the models apart. Each is "
            "simulated at the values that fit the responses."
        )

    def _show_parameters(self, state: RecoveryState, table: pd.DataFrame) -> None:
        # A number with one true value, such as a weight that a rule never uses, shows nothing.
        varies = table.groupby("parameter")["true"].transform("nunique") > 1
        summary = recovery_summary(table[varies] if varies.any() else table)
        names = list(summary.index[:_PANELS])
        across = 3 if len(names) > 4 else min(len(names), 2)
        divide(self._scatters, [1] * across, [1] * math.ceil(len(names) / across))
        for position, panel in enumerate(self._panels):
            set_visible(panel.plot, position < len(names))
        for panel, name in zip(self._panels, names, strict=False):
            rows = table[table["parameter"] == name]
            limits = min(1.25 * rows["true"].min(), 0), max(1.25 * rows["true"].max(), 1e-9)
            fitted = rows["fitted"].astype(float)
            colors = [theme.model_color(state.model)] * len(rows)
            panel.show(rows["true"], fitted.clip(*limits), colors, limits)
            panel.plot.title = f"{name[0].upper()}{name[1:].replace('_', ' ')} (simulated)"
            beyond = ((fitted < limits[0]) | (fitted > limits[1])).sum()
            agreement = summary["rank_correlation"][name]
            how = "well" if agreement >= 0.8 else "roughly" if agreement >= 0.5 else "poorly"
            notes = [f"Measured {how}: the rank correlation is {agreement:z.2f}."]
            notes = notes if math.isfinite(agreement) else ["The values do not vary."]
            notes += [f"{beyond} off the scale, drawn at its edge."] if beyond else []
            panel.plot.note = " ".join(notes)
        if len(summary) > _PANELS:
            self._panels[-1].plot.note += f" {len(summary) - _PANELS} more settings are in the CSV."

    def result_table(self, result: pd.DataFrame) -> pd.DataFrame:
        return result.reset_index() if result.index.name else result

    def result_code(self, state: RecoveryState, data: Dataset, result: pd.DataFrame) -> str:
        if state.recover == "parameters":
            options = state.options(data.feature_count)
            arguments = as_arguments(options | {"repeats": state.repeats})
            call = f"recover_parameters(model, trials, {arguments})"
            return f"model = {as_code(state.model)}\ntable = {call}"
        seed = f"rng={state.seed}"
        return (
            f"models = {as_code(state.rivals())}\n"
            f"fits = [catlib.fit(each, trials, by={state.by!r}, {seed}) for each in models]\n"
            f"table = recover_models(fits, trials, repeats={state.repeats}, {seed}).reset_index()"
        )
