"""Hong & Wang's Table 1, on simulated people, a class, or the visitor's own trials."""

import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from catlib.hong_wang.few_shot.rivals import RIVALS
from catlib.hong_wang.few_shot.simulation import simulate_people
from catlib.hong_wang.few_shot.table import MAJORITY, SOURCES, HeldOut, held_out, summarize
from catlib.settings import Settings, flag, number, option
from catlib.stimuli.few_shot_designs import FEW_SHOT_DESIGNS, SUBCATEGORY_COLUMN

from ...classroom.records import ClassStudy
from ...classroom.sources import SERVING
from ...layout import Words, grid, group, section, set_visible
from ...live import Progress
from ...plots.bars import Bar, Bars
from ...sources.control import DataSource
from ...sources.trials import Dataset, of_file, of_study
from ...state import random_seed
from ...view import TryThis, View
from .shared import SHOWN, rival_color

_SIMULATED = {"source": ("composed", "exemplar")}
_NO_FILE = "Press “Load a trials table” to fill this in."
_CONTESTS = {"training": "Contest 1", "own assignments": "Contest 2"}
_SURPRISE = "nats of surprise per response (less wins)"
_LINES = "Thin lines are 95% intervals of the gap to the best."
_Z_95 = 1.96
# In nats per response. People who all answer alike leave no error to judge a lead by.
_LEAST_LEAD = 0.002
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
class Result:
    """`data` is None until the visitor has loaded a file."""

    data: Dataset | None
    results: list[HeldOut]


class TableOne(View[State, Result]):
    slug = "table"
    title = "Model scores"
    question = "Which model best predicts how people use a new group?"
    hint = (
        "Simulated people, or your own, learn to sort shapes. Models predict their answers, and "
        "the least surprised wins. In contest 1 a model studies the right labels, as the person "
        "did. In contest 2 it sees only the person's earlier answers (Hong & Wang's Table 1)."
    )
    first_step = "Set People to “Simulated exemplar”. Who leads contest 1 now?"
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
        self._source = DataSource(self)
        self._source.accept("Load a trials table", "few-shot trials", "trials", of_file)
        self._bars = {
            source: (
                Bars(f"surprise {source}", "", _SURPRISE, written=".3f"),
                Bars(f"accuracy {source}", "", "share predicted rightly (more is better)", limit=1),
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
            self._source.widget,
            self._about,
        ]
        plots = [bars.plot for pair in self._bars.values() for bars in pair]
        return controls, grid(*plots, columns=(1, 1), rows=(1, 1))

    def compute(self, state: State) -> Iterator[Result | Progress]:
        data = self._data(state)
        if data is None:
            yield Result(None, [])
            return
        trials = _of_experiment(data, _experiment(state, data))
        options: dict[str, Any] = {"bias": state.bias, "rng": state.seed}
        key = self.slug, state.experiment, str(options)
        job = data.job(key, lambda: held_out.job(trials, _target(trials), **options))
        yield from self.live.follow(job, shape=lambda results: Result(data, results), first=0)

    def _data(self, state: State) -> Dataset | None:
        if state.source == "upload":
            return self._source.uploaded
        if state.source == "class":
            return _of_class(self._source.of_class().values(), state.experiment)
        return self._simulated(
            state.experiment, state.source, state.people, state.lapse, state.seed
        )

    def draw(self, state: State, result: Result) -> None:
        table, data = summarize(result.results), result.data
        people = "simulated people" if data and data.simulated else "people"
        for source, (surprise, accuracy) in self._bars.items():
            found = {row.model: row for row in table.itertuples() if row.taught_by == source}
            rows = [
                (found[title], rival_color(key)) for title, key in _KEYS.items() if title in found
            ]
            accuracy.show([Bar(row.model, row.accuracy, color) for row, color in rows])
            surprise.show(
                [
                    Bar(row.model, -row.log_likelihood, color, _Z_95 * row.error)
                    for row, color in rows
                ]
            )
            best = next(iter(found.values()), None)
            who = f": {best.people:,} {people}" if best else ""
            accuracy.plot.title = f"{_CONTESTS[source]}, by right answers{who}"
            surprise.plot.title = _CONTESTS[source] + _outcome(list(found.values()))
            missing = "This needs a test before the instruction." if data else _NO_FILE
            alike = len({f"{row.accuracy:.2f}" for row, _ in rows}) < len(rows) - 2
            tie = " Several are right equally often." * alike
            accuracy.plot.note = _how_taught(source) + tie if best else missing
            surprise.plot.note = _caution(source, state) if best else ""
        self._about.say(f"{data.title}. {' '.join(data.notes)} {_LINES}" if data else "")
        whole = state.source == "upload" and not (data and len(_experiments(data.trials)) > 1)
        set_visible(self._experiment, not whole)

    def table(self, state: State, result: Result) -> pd.DataFrame:
        if result.data is None:
            raise ValueError(_NO_FILE)
        return summarize(result.results)

    def statements(self, state: State) -> str:
        data = self.drawn[1].data if self.drawn else None
        if data is None:
            raise ValueError(_NO_FILE)
        experiment = _experiment(state, data)
        chosen = f"\ntrials = trials[trials.condition == {experiment!r}]"
        described = _target(_of_experiment(data, experiment))
        return f"""{data.code}{chosen if _experiments(data.trials) else ""}
target = {described and 'FEW_SHOT_DESIGNS["subcategory"].subcategory'}
table = few_shot_table(trials, target, bias={state.bias}, rng={state.seed})
"""


def _outcome(ranked: list[Any]) -> str:
    """Who leads, from a contest's rows with the best first."""
    if not ranked:
        return ""
    clear = all(row.behind > max(_Z_95 * row.error, _LEAST_LEAD) for row in ranked[1:])
    return f": {ranked[0].model} " + ("wins" if clear else "leads, but not clearly")


def _how_taught(source: str) -> str:
    if SOURCES[source]:
        return "Models study each person's earlier answers."
    return "Models study the right labels."


def _caution(source: str, state: State) -> str:
    """What follows from the way that the people were simulated, and so is no finding."""
    if state.source not in _SIMULATED["source"]:
        return ""
    if state.lapse == 1:
        return "These simulated people only guess, so no model is expected to win."
    name = SHOWN[state.source]
    if SOURCES[source]:
        return f"{name} made these people from the right labels, which it is denied here."
    return f"{name} made these simulated people, so it is expected to win."


def _simulated(experiment: str, rival: str, people: int, lapse: float, seed: int) -> Dataset:
    design = FEW_SHOT_DESIGNS[experiment]
    code = f"""design = FEW_SHOT_DESIGNS[{experiment!r}]
trials = simulate_people(design, {rival!r}, {people}, {lapse}, rng={seed})"""
    trials, told = simulate_people(design, rival, people, lapse, seed), design.instruction
    return Dataset("Simulated people", trials, code, (f"They were told: “{told}”",), simulated=True)


def _of_class(studies: Iterable[ClassStudy], experiment: str) -> Dataset:
    """Of the long and the short form, that in which more people finished the experiment."""

    def people(form: ClassStudy) -> int:
        return form.trials["participant"][form.trials["condition"] == experiment].nunique()

    if forms := [study for study in studies if _experiments(study.trials)]:
        return of_study(max(forms, key=people))
    raise ValueError("Nobody in this class has finished a few-shot experiment yet.")


def _experiments(trials: pd.DataFrame) -> set[str]:
    return FEW_SHOT_DESIGNS.keys() & set(trials.get("condition", ()))


def _experiment(state: State, data: Dataset) -> str:
    """A file that holds just one experiment leaves nothing to choose."""
    named = _experiments(data.trials)
    return named.pop() if state.source == "upload" and len(named) == 1 else state.experiment


def _of_experiment(data: Dataset, experiment: str) -> pd.DataFrame:
    """Trials that name neither experiment among their conditions are taken whole."""
    named = _experiments(data.trials)
    if named and experiment not in named:
        raise ValueError("Nobody in these trials has finished that experiment.")
    return data.trials[data.trials["condition"] == experiment] if named else data.trials


def _target(trials: pd.DataFrame) -> Any:
    """The subcategory, if these people were described one."""
    design, answers = (
        FEW_SHOT_DESIGNS["subcategory"],
        trials.filter(["response", SUBCATEGORY_COLUMN]),
    )
    return design.subcategory if answers.isin([design.target]).any(axis=None) else None
