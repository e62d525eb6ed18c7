"""The question that Canini et al. (2011) leave open: which model has people's bias?"""

import functools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from catlib.canini.candidates import CANDIDATES
from catlib.canini.estimates import Estimates, saved_estimates
from catlib.canini.human_chains import CARR, EXPERIMENT_1, FERDINAND, HumanChains, human_chains
from catlib.canini.open_question import PEOPLE, Verdicts, judge_models
from catlib.core.model import Model
from catlib.settings import number, option
from catlib.stimuli.maps import stimulus_map
from catlib.stimuli.sets import STIMULUS_SETS, StimulusSet

from ... import theme
from ...classroom import sources
from ...controls import label_of
from ...layout import button, grid, markup, set_visible, table_html
from ...live import Live, Progress, RecentJobs
from ...plots.bars import Bar, Bars
from ...plots.cells import Cells
from ...plots.chain_rows import ChainRows
from ...sources.chains import NOT_DOWNLOADED
from ...sources.control import DataSource
from ...sources.of_class import chain_study, class_as_people
from ...view import TryThis, View
from .simulation import Seeded

_CHAINS, _MOST_ROWS = 12, 10
_BEST, _CONTROL = "Own answers, four kinds", "Forgetting, four kinds"
_PAPER = ("Prototype", "Exemplar")
_RIVALS = {"main": (_BEST, "Forgetting and rules", _CONTROL, *_PAPER), "none": (), "paper": _PAPER}
# Standard errors from the people, and the shade of a cell that lies within each.
_GAPS = (2, 4)
_SHADES = np.array(["#eef0f4", theme.GRADIENT[125], theme.GRADIENT[225]])


@dataclass(frozen=True)
class _Experiment:
    """What the page says of one."""

    title: str
    maps: str
    measured: str
    legend: str


_ON_GRID = "Change from the teacher, and how much angle and size are used, are in bits."
_EXPERIMENTS = {
    CARR: _Experiment(
        "Carr et al.'s chains",
        "Each chain after ten learners. In a map, angle runs across and size down.",
        "mean of the last five generations",
        _ON_GRID,
    ),
    EXPERIMENT_1: _Experiment(
        "Carr's fixed categories",
        "After learning categories of angle (across), of size (down), or of both.",
        "mean over learners",
        _ON_GRID,
    ),
    FERDINAND: _Experiment(
        "Ferdinand & Perfors",
        "Where chains stopped. Ten shades run across.",
        "mean over chains",
        "Boundaries and categories are the last learner's. Change is in bits.",
    ),
}
_CLASS, _TOO_FEW = "class", "This class needs two chains in which someone has finished."
_OF_CLASS = _Experiment(
    "This class",
    "Where the class's chains have got to, on the shapes of its latest round of chains.",
    "mean of the last five generations",
    "Change from the teacher, and use of each feature, are in bits.",
)
_EXPERIMENTS |= {_CLASS: _OF_CLASS} if sources.SERVING else {}


@dataclass(frozen=True, kw_only=True)
class State(Seeded):
    people: str = option(
        CARR,
        {key: each.title for key, each in _EXPERIMENTS.items()},
        "The models' forms were chosen on the first. The other two are fresh tests.",
    )
    candidate: str = option(
        _BEST,
        {name: name for name in CANDIDATES},
        "The model whose chains are drawn under the people's.",
        label="Model",
    )
    against: str = option(
        "main",
        {
            "main": "the main rivals",
            "none": "no other model",
            "paper": "Canini et al.'s two",
            "all": "every model (slow)",
        },
        "The other models to run.",
    )
    repeats: int = number(
        2,
        "How many chains each model runs from each human start.",
        label="Chains per start",
        low=1,
        high=16,
        integer=True,
    )

    @property
    def saved(self) -> Mapping[str, Estimates]:
        return saved_estimates().get(self.people, {})

    @property
    def missing(self) -> str:
        return _TOO_FEW if self.people == _CLASS else NOT_DOWNLOADED

    @property
    def names(self) -> list[str]:
        best_first = sorted(self.saved, key=lambda name: self.saved[name].cost) or CANDIDATES
        return list(dict.fromkeys([self.candidate, *_RIVALS.get(self.against, best_first)]))


class WhichModel(View[State, Verdicts]):
    slug = "which-model"
    title = "Which model?"
    question = "Which model drifts towards the same categories as people?"
    hint = (
        "People sorted shapes into colours, each taught by the one before. The top row shows where "
        "they ended up, and the next where a model does. The shortest bar is the model that "
        "predicts people best. “Own answers” is a learner that also remembers its own guesses."
    )
    first_step = "Choose Prototype as the Model, and compare its maps."
    state_type = State
    suggestions = (
        TryThis(
            "One prototype each",
            "Prototypes predict people's answers far better than chance. But their chains never "
            "settle: each learner changes much more than a person does.",
            {"candidate": "Prototype", "against": "none", "repeats": 1},
        ),
        TryThis(
            "Take own answers away",
            "These are the winner's four kinds of learner, fitted again with no memory of their "
            "own answers. They predict people worse, and their chains stay noisy.",
            {"candidate": _CONTROL},
        ),
        TryThis(
            "A fresh test",
            "On ten shades, own answers end on about as few boundaries as people, and so do rules. "
            "But both lose a whole category far more often than people do, so no row is all pale.",
            {"people": FERDINAND},
        ),
    )

    def build(self) -> tuple[list[Any], Any]:
        # A model without saved estimates is fitted here, so the frame's Stop reaches this work.
        self.job = self.live = Live(self._report)
        self.live.cuts_steps_short = True
        self._recent = RecentJobs(2 * len(CANDIDATES))
        self._source = DataSource(self, "the human chains")
        self._ends = ChainRows("ends", "", label_width=2)
        self._cost = Bars(
            "held-out", "", "error of prediction, in nats per response", written=".3f"
        )
        self._measures = Cells("measures", "", "", "")
        bands = ("like people", f"unlike (over {_GAPS[0]} standard errors)", "very unlike")
        self._measures.explain(bands, _SHADES.tolist())
        self._settings = markup()
        self._go_on = button("Go on", self.refresh, primary=True, tooltip="Run the other models.")
        set_visible(self._go_on, False)
        controls = [
            self._go_on,
            *self.controls("people", "candidate", "against", "repeats", "seed"),
            self._settings,
            self._source.widget,
        ]
        below = grid(self._cost.plot, self._measures.plot, columns=(1, 1.35))
        return controls, grid(self._ends.plot, below, rows=(1, 1.7))

    def _report(self) -> None:
        set_visible(self._go_on, bool(self.live.stopped_at) and not self.live.busy)
        self.report()

    def compute(self, state: State) -> Verdicts | Iterator[Verdicts | Progress]:
        if state.people == _CLASS:
            people = class_as_people(chain_study(self._source.of_class(), "latest"))
        else:
            people = self._source.published(state.people) and _people(state.people)
        if not people:
            return Verdicts({})
        judge = partial(
            judge_models.job,
            people,
            refit=False,
            folds=min(3, len(people.chains)),
            repeats=state.repeats,
            rng=state.seed,
        )
        # The people's own verdict comes first, and is the same for any number of repeats.
        jobs = [self._recent((people, state.seed), partial(judge, []))] + [
            self._recent((people, name, state.repeats, state.seed), partial(judge, [name]))
            for name in state.names
        ]

        def together(*parts: Verdicts | None) -> Verdicts:
            return Verdicts(dict(each for part in parts if part for each in part.by_name.items()))

        return self.live.follow(*jobs, shape=together, activity="Running the models")

    def draw(self, state: State, result: Verdicts) -> None:
        self._source.show("" if state.people == _CLASS else state.people)
        fitted = {name: each.estimates for name, each in result.by_name.items() if each.estimates}
        known = {**state.saved, **fitted}
        ranked = sorted(
            (name for name in state.names if name in known), key=lambda n: known[n].cost
        )
        others = [name for name in ranked if name != state.candidate][: _MOST_ROWS - 1]
        shown = {name: known[name] for name in ranked if name in (state.candidate, *others)}
        self._draw_ends(state, result)
        self._draw_costs(state, shown, result)
        self._draw_measures(state, result, [name for name in shown if name in result.by_name])
        chosen = known.get(state.candidate)
        self._settings.value = _described(chosen, _shapes(result).space_names) if chosen else ""

    def _draw_ends(self, state: State, result: Verdicts) -> None:
        what = (
            "What was learned, with no chain"
            if state.people == EXPERIMENT_1
            else "Where chains end"
        )
        self._ends.plot.title = f"{what}: people, and the model “{state.candidate}” (simulated)"
        self._ends.plot.note = _EXPERIMENTS[state.people].maps if result.by_name else state.missing
        labels: dict[str, Any] = {"row_labels": [PEOPLE, "Model"], "column_labels": []}
        if not result.by_name:
            return self._ends.show(np.full((2, _CHAINS, 64), -1), **labels)
        people = result[PEOPLE].chains
        count = min(_CHAINS, len(people))
        rows = np.arange(count) * len(people) // count
        ends = np.full((2, _CHAINS, len(people.stimuli)), -1)
        for at, name in enumerate((PEOPLE, state.candidate)):
            if name in result.by_name:
                chains = result[name].chains
                ends[at, :count] = chains.codes[rows, chains.lengths[rows]]
        pictures = STIMULUS_SETS.get(people.about.get("stimuli", ""))
        self._ends.show(ends, pictures, places=stimulus_map(people.stimuli), **labels)

    def _draw_costs(self, state: State, shown: Mapping[str, Estimates], result: Verdicts) -> None:
        bars = [
            Bar(name, each.cost, theme.model_color(CANDIDATES[name].model))
            for name, each in shown.items()
        ]
        usual = 4 if state.people in (CARR, EXPERIMENT_1) else 2
        chance = math.log(len(result[PEOPLE].chains.categories) if result.by_name else usual)
        self._cost.show([*bars, Bar("Chance", chance, theme.BASELINE)])
        self._cost.plot.title, self._cost.plot.note = "Cost of predicting unseen people", ""
        if len(shown) > 1:
            best, second, *_ = shown
            gain, error = shown[best].gain_on(shown[second])
            self._cost.plot.title = f"Predicts people best: {best}"
            lead = "a clear lead" if gain > 2 * error else "too close to call"
            self._cost.plot.note = f"Ahead of the next by {gain:.3f} ± {error:.3f}: {lead}."

    def _draw_measures(self, state: State, result: Verdicts, names: list[str]) -> None:
        card, experiment = self._measures, _EXPERIMENTS[state.people]
        card.plot.title = "Measures of the endings. Pale means like people"
        if not result.by_name:
            return card.clear()
        table, measures = result.table().loc[[PEOPLE, *names]], list(result[PEOPLE].measures)
        shades = _SHADES[np.digitize([result.gaps(name).abs() for name in table.index], _GAPS)]
        named = dict(zip(("angle_use", "size_use"), _shapes(result).axis_names, strict=True))
        # A phone has no room for the longer word.
        named |= {"categories": "labels"} if "angle_use" in measures else {}
        columns = [named.get(measure, measure) for measure in measures]
        card.show(table[measures].to_numpy(), shades, columns, list(table.index), written=".2f")
        card.figure.xaxis.axis_label = experiment.measured
        judged = len(result.by_name) - 1
        if judged < len(state.names):
            card.plot.note = f"{judged} of {len(state.names)} models so far."
            return
        closest = table["mismatch"].idxmin()
        found = f"“{closest}” ends most like people. " if len(names) > 1 else ""
        if table["mismatch"][closest] > _GAPS[0]:
            found = "No model here ends quite like people. "
        cut = f" The CSV has all {judged} models." if judged > len(names) else ""
        card.plot.note = found + experiment.legend + cut

    def table(self, state: State, result: Verdicts) -> pd.DataFrame:
        if not result.by_name:
            raise ValueError(state.missing)
        return result.table().reset_index()

    def statements(self, state: State) -> str:
        if state.people == _CLASS:
            raise ValueError(
                "There is no code for a class, whose data stay here. CSV has the table."
            )
        return f"""names = {state.names!r}
# refit=True finds the saved estimates again, which takes up to a minute for each model.
verdicts = judge_models(
    {state.people!r}, names, refit=False, repeats={state.repeats}, rng={state.seed}
)
table = verdicts.table().reset_index()
"""


@functools.cache
def _people(name: str) -> HumanChains:
    return human_chains(name, download=False)


def _shapes(result: Verdicts) -> StimulusSet:
    about = result[PEOPLE].chains.about if result.by_name else {}
    return STIMULUS_SETS.get(about.get("stimuli", ""), STIMULUS_SETS["shepard-circles"])


def _described(estimates: Estimates, features: tuple[str, str]) -> str:
    """The share of each kind of learner, and the fitted numbers that they have in common."""
    mixture, rows = estimates.mixture, []
    shares = zip(
        [*(_in_words(kind, features) for kind in mixture.kinds), "Guesses throughout"],
        mixture.prior,
        strict=True,
    )
    kinds = [(words, f"{share:.0%}") for words, share in sorted(shares, key=lambda each: -each[1])]
    declared = mixture.kinds[0].declared()
    for name, value in estimates.parameters.items():
        if name in declared and value:
            rows.append((label_of(name, declared[name]), f"{value:.2g}"))
    common = table_html(["Fitted settings", ""], rows) if rows else ""
    return table_html(["Kind of learner", "share"], [k for k in kinds if k[1] != "0%"]) + common


def _in_words(kind: Model[Any], features: tuple[str, str]) -> str:
    settings = kind.changed()
    if settings.get("keeps_rule"):
        return "Keeps to one rule"
    if "attention" not in settings:
        return f"Answers {'firmly' if kind.response_scaling >= 1 else 'loosely'}"
    weights = settings["attention"]
    weight, feature = max(zip(weights, features, strict=True))
    return f"Attends {weight / sum(weights):.0%} to {feature}"
