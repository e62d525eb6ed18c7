"""Upload a file, see how it was read, and correct that."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

import catlib
from catlib.data.layout import FILE_OPTIONS
from catlib.data.sources import LARGEST_BYTES
from catlib.data.writing import csv_text
from catlib.fitting.responses import Pictured

from ...layout import Words, card, grid, group, markup, row, section, set_visible, shortened
from ...live import Progress
from ...menus import tick
from ...plots.fit_pictures import FitPictures
from ...sources.trials import UPLOAD, DataChoice, Dataset, example
from ...uploads.mapping import Mapping
from ...uploads.review import Lines, Review, annotated, preview_html
from ...uploads.uploaded import Uploaded
from ...view import TryThis
from ...widgets.upload import Upload
from .base import DataView, Shown, fade

TEMPLATE = """participant,size,angle,label,response
1,1.5,20,A,
1,4.5,70,B,A
1,2.0,25,A,A
1,4.0,60,,B
"""
_FIRST_LOOK_PEOPLE, _FIRST_LOOK_ROWS = 24, 10_000
_STAYS_HERE = "A class's single trials leave the server only by catlib export."


@dataclass(frozen=True, eq=False)
class FirstLook:
    """The trials, and a quick fit once it is there."""

    trials: pd.DataFrame
    pictured: Pictured | None = None


class YourTable(DataView[DataChoice, FirstLook]):
    slug = "data"
    title = "Data"
    question = "Which model explains your participants? Start with their trials."
    hint = (
        "Bring a table with a row for each trial, or a file for each participant. Check how it was "
        "read, then go on to Fit and Compare. Only this tab sees your files, and they are never "
        "saved."
    )
    first_step = "Press “Upload trials”, or look through the example."
    state_type = DataChoice
    suggestions = (
        TryThis(
            "Real people, trial by trial",
            "Each of these 224 people studied 32 items and then labelled all 64. A study row has a "
            "label and no response, and a test row has a response and no label.",
            {"source": "carr2020"},
        ),
        TryThis(
            "Real people, pooled",
            "A table may hold totals in place of trials: a few rows teach the categories, and each "
            "later row counts how often a response was given.",
            {"source": "nosofsky1989"},
        ),
    )

    def assemble(self) -> tuple[list[Any], Any]:
        trials = Upload("Upload trials", self._read_trials, multiple=True)
        self._coordinates = Upload("Upload stimulus coordinates", self._read_stimuli)
        self._mapping = Mapping(self._choose)
        self._standardize = tick(
            "standardize",
            "Standardize the features",
            "Scale each to mean 0 and deviation 1 over the distinct stimuli.",
            lambda wanted: self._choose(standardize=wanted),
        )
        self._advice = group(
            Words(
                f"CSV, xlsx, JSON, R or MATLAB files, up to {LARGEST_BYTES // 10**6} MB in all. "
                "Exports of Gorilla, PsychoPy and jsPsych may need a table of coordinates too."
            ),
            row(
                self.saving("Example", "simulated-example.csv", _example_csv, "Simulated trials"),
                self.saving("Template", "template.csv", lambda: TEMPLATE, "Four rows to replace"),
            ),
        )
        self._pictures = FitPictures()
        self._pictures.surface.plot.title = "A first look: a quick fit"
        self._preview = markup("cl-sheet")
        self._preview_card = card("", self._preview)
        self._review = Review(lambda: self._keep(self._uploaded.confirmed()))
        self._review_card = card("Check how it will be read", self._review.widget)
        self._scales, self._notes = Words(style="cl-caution"), Lines(style="cl-fact")
        self._read = card("How it was read", self._scales, self._standardize.widget, self._notes)
        self._look, self._learning = self._pictures.surface.plot, self._pictures.learning.plot
        self._values = card("Rows and values", self._mapping.values)
        upper = (self._preview_card, self._look, self._review_card.add_class("cl-tall"))
        lower = (self._learning, self._values, self._read)
        self._cards = grid(*upper, *lower, columns=(1.3, 1), rows=(1.3, 1))
        self._review.widget.children += (self._review.confirm,)
        self._columns = group(section("Columns"), self._mapping.columns)
        self._show_upload(None)
        return [trials, self._coordinates, self._columns, self._advice], self._cards

    @property
    def _uploaded(self) -> Uploaded:
        return self.visit.uploads[UPLOAD]

    def _read_trials(self, files: dict[str, bytes]) -> None:
        self.run(lambda: Uploaded.of(files), self._keep)

    def _read_stimuli(self, files: dict[str, bytes]) -> None:
        self.run(lambda: self._uploaded.with_coordinates(files), self._keep)

    def _choose(self, **options: Any) -> None:
        chosen = self._uploaded.choose(**options)
        if options.keys() & FILE_OPTIONS:  # Opening a file again may fail.
            self.run(chosen.opened, self._keep)
        else:
            self._keep(chosen)

    def work(self, state: DataChoice, data: Dataset) -> Iterator[FirstLook | Progress]:
        yield FirstLook(data.trials)
        people = data.trials["participant"]
        some = data.trials[people.isin(people.unique()[:_FIRST_LOOK_PEOPLE])][:_FIRST_LOOK_ROWS]
        if "condition" in some:
            some = some[some["condition"] == some["condition"].iloc[0]]
        job = data.job("look", lambda: catlib.fit.job(catlib.Exemplar(), some, starts=1, rng=0))
        yield from self.follow(job, "Fitting", lambda fit: FirstLook(data.trials, Pictured.of(fit)))

    def about(self, state: DataChoice, data: Dataset | str) -> str:
        return ""

    def draw(self, state: DataChoice, result: Shown[FirstLook]) -> None:
        super().draw(state, result)
        fade(self._cards, False)
        has_picture = result.result is not None and result.result.pictured is not None
        for plot in (self._look, self._learning):
            fade(plot, not has_picture)
        if result.result is None:
            self._describe(state, result.data)

    def _describe(self, state: DataChoice, data: Dataset | str) -> None:
        uploaded = self.visit.uploads.get(UPLOAD) if state.source == "upload" else None
        self._show_upload(uploaded)
        notes, warning = [str(data)], None
        if isinstance(data, Dataset):
            labels = pd.concat([data.trials["label"], data.trials["response"]]).dropna().unique()
            names = ", ".join(map(shortened, labels[:12])) + ("…" if len(labels) > 12 else "")
            notes = [f"{data.summary}. Categories: {names}.", *data.notes]
            warning = data.scale_warning
        self._notes.say_each(notes)
        self._scales.say(warning or "")
        standardized = bool(uploaded and uploaded.chosen.get("standardize"))
        self._standardize.show(standardized, bool(uploaded and (warning or standardized)))
        if uploaded:
            title, rows = uploaded.title, annotated(uploaded)
        elif state.source == "class":
            title, rows = _STAYS_HERE, pd.DataFrame()
        elif isinstance(data, Dataset):
            title, rows = data.title, data.trials.rename(columns=lambda c: c.removeprefix("kept_"))
        else:
            title, rows = "No table yet", pd.DataFrame()
        self._preview_card.children[0].say(title)
        self._preview.value = preview_html(rows)

    def _show_upload(self, uploaded: Uploaded | None) -> None:
        waits = uploaded is not None and not uploaded.ready
        for widget in (self._coordinates, self._columns, self._values):
            set_visible(widget, uploaded is not None)
        for widget in (self._look, self._read):
            set_visible(widget, not waits)
        set_visible(self._review_card, waits)
        set_visible(self._learning, uploaded is None)
        set_visible(self._advice, uploaded is None)
        if uploaded:
            self._mapping.show(uploaded)
            self._review.show(uploaded)

    def show(self, state: DataChoice, data: Dataset, result: FirstLook) -> None:
        if result.pictured:
            self._pictures.show(result.pictured)

    def table(self, state: DataChoice, result: Shown[FirstLook]) -> pd.DataFrame:
        if state.source == "class":
            raise ValueError(_STAYS_HERE)
        return super().table(state, result)

    def shortfall(self, state: DataChoice, result: Shown[FirstLook]) -> str:
        return ""  # The trials are whole, however far the quick fit got.

    def result_table(self, result: FirstLook) -> pd.DataFrame:
        return result.trials

    def result_code(self, state: DataChoice, data: Dataset, result: FirstLook) -> str:
        return "table = trials"


def _example_csv() -> str:
    return csv_text(example().trials)
