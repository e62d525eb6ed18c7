"""Hong & Wang's Table 1, on simulated people, a class, or the visitor's own trials."""

import dataclasses
import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from catlib.core.jobs import Job
from catlib.hong_wang.few_shot.rivals import RIVALS
from catlib.hong_wang.few_shot.simulation import simulate_people
from catlib.hong_wang.few_shot.table import MAJORITY, SOURCES, HeldOut, held_out, summarize
from catlib.settings import Settings, flag, number, option
from catlib.stimuli.few_shot_designs import FEW_SHOT_DESIGNS, SUBCATEGORY_COLUMN

from ...classroom.sources import SERVING, class_studies, finishers
from ...layout import Words, grid, group, section, set_visible
from ...live import Progress
from ...plots.bars import Bar, Bars
from ...state import random_seed
from ...uploads.dialog import TableUpload
from ...view import TryThis, View
from .shared import SHOWN, rival_color

_UPLOAD = "few-shot trials"
_SIMULATED = {"source": ("composed", "exemplar")}
_NO_FILE = "Press “Load a trials table” to fill this in."
_TAUGHT = {"training": "Taught by training", "own assignments": "Taught by own answers"}
_KEYS = {rival.title: key for key, rival in RIVALS.items()} | {MAJORITY: MAJORITY}


@dataclass(frozen=True, kw_only=True)
class State(Settings):
    experiment: str = option(
        "subcategory",
        {"subcategory": "Subcategory", "new-category": "New category"},
        "A subcategory from a description, or a new category from one example.",
    )
    source: str = option(
        "composed",
        {"composed": "Simulated HDP-PPCA", "exemplar": "Simulated exemplar", "upload": "Your file"}
        | ({"class": "This class"} if SERVING else {}),
        "Whose responses are predicted.",
        label="People",
    )
    people: int = number(
        30,
        "How many are simulated.",
        label="Participants",
        integer=True,
        low=5,
        high=200,
        log=True,
        only_if=_SIMULATED,
    )
    lapse: float = number(
        0.1, "The share of simulated responses that are guesses.", high=1, only_if=_SIMULATED
    )
    bias: bool = flag(
        True,
        "Whether each model may prefer one response, whatever the stimulus.",
        label="Fit a response bias",
    )
    seed: int = random_seed()


@dataclass(frozen=True, eq=False)
class Trials:
    """A trials table, how to describe it, and the code that leaves it in `trials`."""

    table: pd.DataFrame
    about: str
    code: str
    who: str = "people"

    @functools.cached_property
    def experiments(self) -> dict[str, "Trials"]:
        """The trials of each of the two experiments that is among the conditions."""
        return {
            key: dataclasses.replace(
                self,
                table=self.table[self.table["condition"] == key],
                code=f"{self.code}\ntrials = trials[trials.condition == {key!r}]",
            )
            for key in FEW_SHOT_DESIGNS
            if key in set(self.table.get("condition", ()))
        }

    @property
    def described(self) -> bool:
        answers = self.table.filter(["response", SUBCATEGORY_COLUMN])
        return answers.isin([FEW_SHOT_DESIGNS["subcategory"].target]).any(axis=None)


@dataclass(frozen=True, eq=False)
class Result:
    """`trials` is None until the visitor has loaded a file."""

    trials: Trials | None
    results: list[HeldOut]


class TableOne(View[State, Result]):
    slug = "table"
    title = "Model scores"
    question = "Which model best predicts how people use a new category?"
    hint = (
        "Each bar scores how well a model predicts people's answers: long wins for accuracy, and "
        "short for surprise. Each pair of charts teaches the models differently. This is Hong & "
        "Wang's Table 1, with simulated people unless you bring your own. Whiskers are 95% "
        "intervals of the gap to the best. Change People."
    )
    state_type = State
    suggestions = (
        TryThis(
            "Accuracy can mislead",
            "These learners seldom say yes, so always answering no is right over 80% of the time, "
            "within five points of the best model. An accuracy means little without that baseline.",
            {"source": "exemplar"},
        ),
        TryThis(
            "Attention backfires",
            "Attention that is fitted to the training items goes to size, but the new category "
            "differs from A in colour. That model now predicts clearly worse than the plain one.",
            {"experiment": "new-category", "people": 10},
        ),
    )

    def build(self) -> tuple[list[Any], Any]:
        self._simulated = functools.lru_cache(maxsize=8)(_simulated)
        self._analysis = functools.lru_cache(maxsize=8)(_analysis)
        self._bars = {
            source: (
                Bars(f"accuracy {source}", "", "accuracy on the new category", limit=1),
                Bars(
                    f"surprise {source}",
                    "",
                    "−log likelihood (less is better)",
                    written=".3f",
                ),
            )
            for source in SOURCES
        }
        self._about = Words()
        self._experiment = group(self.control("experiment"))
        controls = [
            self._experiment,
            *self.controls("source", "people", "lapse"),
            section("The analysis"),
            *self.controls("bias", "seed"),
            section("Data"),
            TableUpload(self, "Load a trials table", _uploaded, self._use, of_stimuli=False).widget,
            self._about,
        ]
        plots = [bars.plot for pair in self._bars.values() for bars in pair]
        return controls, grid(*plots, columns=(1, 1), rows=(1, 1))

    def compute(self, state: State) -> Iterator[Result | Progress]:
        trials = self._trials(state)
        if trials is None:
            yield Result(None, [])
            return
        if trials.experiments:
            if state.experiment not in trials.experiments:
                raise ValueError("Nobody in these trials has finished that experiment.")
            trials = trials.experiments[state.experiment]
        job = self._analysis(trials, state.bias, state.seed)
        yield from self.live.follow(job, shape=lambda results: Result(trials, results), first=0)

    def _trials(self, state: State) -> Trials | None:
        if state.source == "upload":
            return self.uploaded(_UPLOAD)
        if state.source == "class":
            self.watch(finishers)
            return _of_class(state.experiment)
        return self._simulated(
            state.experiment, state.source, state.people, state.lapse, state.seed
        )

    def draw(self, state: State, result: Result) -> None:
        table, trials = summarize(result.results), result.trials
        for source, (accuracy, surprise) in self._bars.items():
            found = {row.model: row for row in table.itertuples() if row.taught_by == source}
            rows = [
                (found[title], rival_color(key)) for title, key in _KEYS.items() if title in found
            ]
            accuracy.show([Bar(row.model, row.accuracy, color) for row, color in rows])
            surprise.show(
                [
                    Bar(row.model, -row.log_likelihood, color, 1.96 * row.error)
                    for row, color in rows
                ]
            )
            best = next(iter(found.values()), None)
            who = f": {best.people:,} {trials.who}" if best and trials else ""
            accuracy.plot.title = f"{_TAUGHT[source]}{who}"
            least = f": least for {best.model}" if best else ""
            surprise.plot.title = f"Surprise at their answers{least}"
            missing = "This needs a test before the instruction." if trials else _NO_FILE
            accuracy.plot.note = _how_taught(source) if best else missing
            surprise.plot.note = _caution(source, state.source) if best else ""
        self._about.say(trials.about if trials else "")
        # A file that names neither experiment among its conditions is taken whole.
        whole = state.source == "upload" and not (trials and trials.experiments)
        set_visible(self._experiment, not whole)

    def _use(self, trials: Trials) -> None:
        self.visit.keep(_UPLOAD, trials)
        self.set(source="upload")

    def table(self, state: State, result: Result) -> pd.DataFrame:
        if result.trials is None:
            raise ValueError(_NO_FILE)
        return summarize(result.results)

    def statements(self, state: State) -> str:
        trials = self.drawn[1].trials if self.drawn else None
        if trials is None:
            raise ValueError(_NO_FILE)
        target = 'FEW_SHOT_DESIGNS["subcategory"].subcategory' if trials.described else None
        return f"""{trials.code}
target = {target}
table = few_shot_table(trials, target, bias={state.bias}, rng={state.seed})
"""


def _how_taught(source: str) -> str:
    if SOURCES[source]:
        return "Each model learns from how the person sorted an earlier test."
    return "Each model learns from the labelled items that the person saw."


def _caution(source: str, people: str) -> str:
    """What follows from the way that the people were simulated, and so is no finding."""
    if people not in _SIMULATED["source"]:
        return ""
    name = SHOWN[people]
    if SOURCES[source]:
        return f"These people learned from the training items, which {name} is denied here."
    return f"{name} made these simulated people, so it is expected to win."


def _simulated(experiment: str, rival: str, people: int, lapse: float, seed: int) -> Trials:
    design = FEW_SHOT_DESIGNS[experiment]
    code = f"""design = FEW_SHOT_DESIGNS[{experiment!r}]
trials = simulate_people(design, {rival!r}, {people}, {lapse}, rng={seed})"""
    about = f"Simulated people, who were told: “{design.instruction}”"
    return Trials(
        simulate_people(design, rival, people, lapse, seed), about, code, "simulated people"
    )


def _uploaded(upload: Any) -> Trials:
    code = f"trials = {upload.code}"
    return Trials(upload.reading.result, f"{upload.title}. {upload.about}", code)


def _of_class(experiment: str) -> Trials:
    """Of the long and the short form, that in which more people finished the experiment."""
    forms = [
        Trials(
            study.trials,
            f"Human data from this class (trials-{study.name}.csv in its export).",
            f'trials = catlib.read_trials("trials-{study.name}.csv")  # exported',
        )
        for study in class_studies().values()
    ]
    forms = [form for form in forms if form.experiments]
    if not forms:
        raise ValueError("Nobody in this class has finished a few-shot experiment yet.")
    return max(
        forms,
        key=lambda form: form.table["participant"][form.table["condition"] == experiment].nunique(),
    )


def _analysis(trials: Trials, bias: bool, seed: int) -> Job[list[HeldOut]]:
    target = FEW_SHOT_DESIGNS["subcategory"].subcategory if trials.described else None
    return held_out.job(trials.table, target, bias=bias, rng=seed)
