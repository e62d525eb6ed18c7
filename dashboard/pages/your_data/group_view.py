"""People as draws from a group: a hierarchical fit beside separate ones."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

import catlib
from catlib.fitting.hierarchical import fit_hierarchical, posterior_cautions, posterior_table
from catlib.fitting.responses import estimates_of
from catlib.fitting.results import Fitted
from catlib.settings import option

from ... import theme
from ...layout import Words, button, card, grid, markup, section, set_visible
from ...live import Progress
from ...plots.estimates import Estimates, Series
from ...report.document import described, frame_html
from ...scripts import as_arguments
from ...sources.trials import Dataset
from ...view import TryThis
from .base import Shown
from .choices import OneModel, OneModelView
from .free import ModelPanel


@dataclass(frozen=True, kw_only=True)
class GroupState(OneModel):
    method: str | None = option(
        None,
        {None: "none", "svi": "SVI (seconds)", "nuts": "NUTS (minutes)"},
        "How to fit the hierarchy. SVI approximates the posterior; NUTS samples it in two chains.",
        label="Hierarchy",
    )


@dataclass(frozen=True, eq=False)
class People:
    """Separate fits and their table, and the hierarchical table once there is one."""

    alone: Fitted
    separate: pd.DataFrame
    together: pd.DataFrame | None = None
    cautions: str = ""


class Group(OneModelView[GroupState, People]):
    slug = "group"
    title = "Group"
    question = "How much do people really differ, and how much is luck?"
    hint = (
        "A model is fitted to each person, and each dot is one person's value of a setting, such "
        "as how much they attend to size or how often they guess (lapse). Some of the scatter is "
        "real, and some is luck. Fitting everyone together pulls doubtful dots towards the group."
    )
    first_step = "Press “Fit the hierarchy” to do so."
    state_type = GroupState
    suggestions = (
        TryThis(
            "Noisy one by one",
            "Every simulated learner has the same lapse rate, 0.1. Fitted one by one, their "
            "estimates run from 0 to more than twice that.",
            {"free": "specificity,attention,lapse,response_scaling"},
        ),
        TryThis(
            "Borrow strength",
            "The hierarchy draws the lapse rates together, and keeps the two conditions' attention "
            "apart. But it puts the lapse below the true 0.1, since the model is wrong for the "
            "four learners who use prototypes.",
            {"method": "svi"},
        ),
    )

    def assemble(self) -> tuple[list[Any], Any]:
        self._model = ModelPanel(self)
        self._estimates = Estimates("people", "Each person's settings")
        self._cautions, self._about_table = Words(style="cl-caution"), Words()
        self._numbers = markup("cl-sheet")
        # The view opens without the hierarchy, which loads torch.
        self._start = button("Fit the hierarchy", lambda: self.set(method="svi"), primary=True)
        numbers = card("The group", self._start, self._about_table, self._cautions, self._numbers)
        controls = [self._model.widget, section("Method"), self.control("method")]
        return controls, grid(self._estimates.plot, numbers, columns=(1.15, 1))

    def _options(self, state: GroupState, data: Dataset) -> dict[str, Any]:
        by = ["participant", "condition"] if "condition" in data.trials else "participant"
        free = state.options(data.feature_count)["free"]
        return {"free": free, "by": by, "rng": state.seed}

    def work(self, state: GroupState, data: Dataset) -> Iterator[People | Progress]:
        model: Any = state.model
        options = self._options(state, data)
        key = model, str(options)
        job = data.job(key, lambda: catlib.fit.job(model, data.trials, **options))
        people = yield from self.follow(job, "Fitting", lambda fit: People(fit, fit.table()))
        if not (people and state.method):
            return

        def with_posterior(result: Any) -> People:
            table = posterior_table(result)
            cautions = " ".join(posterior_cautions(result, table))
            return replace(people, together=table, cautions=cautions)

        job = data.job(
            (key, state.method),
            lambda: fit_hierarchical.job(
                model,
                data.trials,
                options["free"],
                method=str(state.method),
                progress=lambda share: self.live.tell(Progress(share, "Fitting the hierarchy")),
                rng=state.seed,
            ),
        )
        done = yield from self.follow(job, "Fitting the hierarchy", with_posterior)
        if done:
            plan = f"{described(done.alone.plan)}, seed {state.seed}"
            heading = f"Hierarchical fit by {state.method.upper()}: {plan}"
            data.findings[f"{heading}. {done.cautions}"] = done.together

    def draw(self, state: GroupState, result: Shown[People]) -> None:
        self._model.show(state.replace(by=None), result.data)
        set_visible(self._start, state.method is None)
        super().draw(state, result)

    def show(self, state: GroupState, data: Dataset, result: People) -> None:
        color, alone = theme.model_color(state.model), estimates_of(result.alone)
        self._cautions.say(result.cautions)
        whose = "simulated learner" if data.simulated else "participant"
        if (together := result.together) is None:
            self._estimates.show([Series("fitted alone", color, alone)])
            self._estimates.plot.note = f"A dot for each {whose}. Height only keeps them apart."
            self._about_table.say("Across the separate fits, without a hierarchy:")
            table = alone.groupby("parameter", sort=False)["estimate"].agg(["min", "median", "max"])
        else:
            is_person = together["level"] == "person"
            pooled = Series("in the hierarchy", color, together[is_person])
            self._estimates.show([Series("fitted alone", theme.BASELINE, alone), pooled])
            self._estimates.plot.note = f"A dot for each {whose}. Lines are 95% credible intervals."
            self._about_table.say(
                "The typical person's value, and the spread between people on the log or log-odds "
                "scale: medians and 95% credible intervals."
            )
            table = together[~is_person].dropna(axis=1, how="all")
            who = table["who"].where(table["level"] == "group", "(spread)").replace("", "everyone")
            table = table.assign(who=who).drop(columns="level")
        self._numbers.value = frame_html(table, digits=2)

    def result_table(self, result: People) -> pd.DataFrame:
        return result.separate if result.together is None else result.together

    def result_code(self, state: GroupState, data: Dataset, result: People) -> str:
        options = self._options(state, data)
        model = f"model = catlib.{state.model.as_code()}\n"
        if result.together is None:
            return f"{model}table = catlib.fit(model, trials, {as_arguments(options)}).table()"
        arguments = as_arguments(
            {"free": options["free"], "method": state.method, "rng": state.seed}
        )
        return f"{model}table = posterior_table(fit_hierarchical(model, trials, {arguments}))"
