"""The scores, beside people and one model on one experiment's effect."""

import functools
import html
from dataclasses import dataclass
from typing import Any

import ipywidgets as widgets
import numpy as np
import pandas as pd
from bokeh.models import FactorRange, NoOverlap

from catlib.benchmarking import EXPERIMENTS, Results
from catlib.settings import Settings, option

from ... import theme
from ...layout import Words, bare, button, card, grid, row, set_visible
from ...plots.curves import Curve, Curves
from ...state import text
from ...view import TryThis, View
from ...widgets.bridge import Key
from ...widgets.buttons import Buttons
from ...widgets.upload import Upload
from .scores import row_title, scores_html
from .words import about_cell, unmet

_UPLOAD = "benchmark"
_STAR = "* also uses each person's earlier answers."
_shipped = functools.cache(Results.open)


@dataclass(frozen=True, kw_only=True)
class State(Settings):
    data: str = option(
        "sanders2018", {name: each.title for name, each in EXPERIMENTS.items()}, "The experiment."
    )
    model: str = text("DynamicExemplar", ".{1,300}", "The model or baseline.")


class BenchmarkView(View[State, Results]):
    slug = "table"
    title = "Benchmark"
    question = "Which model is best at predicting real people?"
    hint = (
        "Each row is a model, and each column a real experiment. A number is the model's error in "
        "predicting people whom it has not seen, so lower and darker is better. A ✓ means that the "
        "model also shows that experiment's main finding."
    )
    first_step = "Click a number to see that model beside people."
    state_type = State
    for_drawing = ("data", "model")
    replaced_by_upload = _UPLOAD
    suggestions = (
        TryThis(
            "A good score is not enough",
            "The dynamic exemplar model has the best score on the six types. Yet it finds type II "
            "harder than some of III to V, and people find it easier.",
            {"data": "nosofsky1994", "model": "DynamicExemplar"},
        ),
        TryThis(
            "The rare disease",
            "Given one symptom of a common disease and one of a rare disease, people choose the "
            "rare one. An exemplar model leans the other way, as the base rates say it should.",
            {"data": "kruschke1996", "model": "Exemplar"},
        ),
        TryThis(
            "Why the stars matter",
            "A starred score is told each person's earlier answers, which show what kind of "
            "learner they are. So compare it with Last answer too. The picture has no such help.",
            {"data": "austerweil2024", "model": "DynamicExemplar"},
        ),
    )

    def build(self) -> tuple[list[Any], Any]:
        self._scores = Buttons("cl-scores", self._pick)
        self._unmet, self._stamp, self._score, self._credit = Words(), Words(), Words(), Words()
        self._claims = bare(widgets.HTML, "cl-claims")
        self._curves = Curves("effect", "", "", x_range=FactorRange(group_padding=1), legend=False)
        figure = self._curves.figure
        figure.y_range.start, figure.xaxis.major_label_policy = 0, NoOverlap()
        figure.xaxis.update(group_text_font_size="12px", group_text_color=theme.MUTED)
        self._close = button("Close", lambda: self._keep(None))
        opener = Upload("Open results from catlib benchmark", self._open, accept=".json")
        foot = row(self._stamp, opener, self._close).add_class("cl-scores-foot")
        legend = "Error of prediction, in nats per response: lower is better"
        scores = card(legend, self._scores, self._unmet, foot).add_class("cl-scores-card")
        verdict = card("Like people?", self._claims, self._score, self._credit)
        return [], grid(scores, grid(self._curves.plot, verdict, rows=(1, 0)), columns=(2.1, 1))

    def _pick(self, cell: str) -> None:
        data, _, model = cell.partition("/")
        self.set(data=data, model=model)

    def _open(self, files: dict[str, bytes]) -> None:
        def read() -> Results:
            ((name, content),) = files.items()
            results = Results.read(content, name)
            if not results.samples or results.samples.keys() - EXPERIMENTS.keys():
                raise ValueError(f"{name} has no scores, or some for an experiment that we lack.")
            return results

        self.run(read, self._keep)

    def _keep(self, results: Results | None) -> None:
        self.visit.keep(_UPLOAD, results)
        self.refresh()

    def compute(self, state: State) -> Results:
        return self.uploaded(_UPLOAD) or _shipped()

    def draw(self, state: State, results: Results) -> None:
        if not self.drawn or results is not self.drawn[1]:
            self._scores.value = scores_html(table := results.table())
            self._unmet.say(unmet(results, table))
            name = results.file or "Stored results"
            self._stamp.say(f"{_STAR} {name}: catlib {results.version}, seed {results.seed}.")
            set_visible(self._close, bool(results.file))
        model = state.model
        data = state.data if state.data in results.samples else next(iter(results.samples))
        self._scores.pressed = [f"{data}/{model}"]
        self._draw_effect(results, data, model)
        claims = results.claims(data, model) if (data, model) in results.cells else []
        self._claims.value = "".join(
            f'<p class="cl-{"yes" if each.holds else "no"}">{html.escape(each.statement)}</p>'
            for each in claims
        )
        self._score.say(about_cell(results, data, model))
        self._credit.say(f"Human data: {results.samples[data].credit}")

    def _draw_effect(self, results: Results, data: str, model: str) -> None:
        experiment, people = EXPERIMENTS[data], results.samples[data].finding.figure
        cell = results.cells.get((data, model))
        simulated = cell.finding.figure if cell and cell.finding else {}
        name, color = f"{row_title(model)} (simulated)", theme.model_color(model)
        factors = [(panel, point) for panel, points in people.items() for point in points]
        curves, first = [], 0.5
        for panel, points in people.items():
            # On an axis of factors, each takes one unit, and so does the gap between panels.
            places, first = first + np.arange(len(points)), first + len(points) + 1
            if panel in simulated:
                values = [simulated[panel].get(point, np.nan) for point in points]
                curves.append(Curve(name, places, values, color, dots=len(points) < 6))
            curves.append(
                Curve("People", places, [*points.values()], theme.PEOPLE, dots=True, line=False)
            )
        self._curves.show(curves)
        figure, plot, effect = self._curves.figure, self._curves.plot, experiment.effect
        figure.x_range.factors = factors
        figure.xaxis.axis_label, figure.yaxis.axis_label = effect.x_label, effect.y_label
        plot.title, plot.note = experiment.title, effect.measure.__doc__ or ""
        plot.legend = [
            Key("People", theme.PEOPLE),
            *([Key(name, color, "line")] if simulated else []),
        ]

    def table(self, state: State, results: Results) -> pd.DataFrame:
        return results.table()

    def statements(self, state: State) -> str:
        file = repr(self.drawn[1].file) if self.drawn and self.drawn[1].file else ""
        return f"""# These are the stored scores. catlib.benchmark() works them out again.
table = catlib.benchmarking.Results.open({file}).table()
"""
