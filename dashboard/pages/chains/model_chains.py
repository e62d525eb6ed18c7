"""Chains of model learners from a start that the visitor chooses or paints."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import catlib
from catlib.arrays import Indices
from catlib.canini.presets import TABLE_1
from catlib.core.chains import ENDED
from catlib.core.model import Model
from catlib.settings import number, option
from catlib.stimuli.sets import STIMULUS_SETS
from catlib.stimuli.structures import STRUCTURES

from ... import theme
from ...classroom.experiments import CATEGORIES, ClassExperiment, find_experiment
from ...for_class import send_button
from ...layout import Fold, grid, row
from ...live import Progress
from ...plots.chain_rows import ChainRows
from ...plots.stimulus_grid import StimulusGrid
from ...scripts import as_arguments, as_code
from ...state import text
from ...view import TryThis, View
from ...widgets.bridge import Pointer
from .shared import (
    CHAIN_COUNT,
    GENERATIONS,
    Learners,
    MeasureCards,
    Replay,
    Simulated,
    first_rows,
    summarized,
)

ROWS = 4
_RANDOM_STARTS = {"random-2": 2, "random-4": 4}
# How often a block shows an item, by its column.
_SKEWED = [8, 4, 2, 1, 1, 1, 1, 1]
_FOLDED = ("repeats", "frequent", "kinds", "stop_within")


@dataclass(frozen=True, kw_only=True)
class State(Learners):
    stimuli: str = option(
        "shepard-circles",
        {key: each.title for key, each in STIMULUS_SETS.items()},
        "The pictures. Models see rectangles as log area and log aspect, the rest as grid steps.",
    )
    start: str = option(
        "islands",
        {key: each.title for key, each in STRUCTURES.items()}
        | {key: f"Random, {count} categories" for key, count in _RANDOM_STARTS.items()}
        | {"painted": "Painted"},
        "The labels that teach the first learner.",
    )
    painted: str = text("0" * 32 + "1" * 32, "[0-3]{64}", "The painted label of each item.")
    brush: int = option(
        1, dict(enumerate(["blue", "orange", "green", "pink"])), "The category to paint."
    )
    frequent: str = option(
        "none",
        {"none": "none", "left": "those on the left"},
        "Items that are shown more often: from the left edge, 8, 4 and 2 times a block.",
        label="Frequent items",
    )
    kinds: str = option(
        "alike",
        {"alike": "all alike", "attention": "attend to x or y", "guessers": "one in five guesses"},
        "Whether learners differ. Each one's kind is drawn at random.",
        label="Learners",
    )
    stop_within: int | str = number(
        "never",
        "A chain ends with the first learner who changes at most this many labels.",
        label="Stop at changes",
        integer=True,
        high=16,
        words=("never",),
    )

    @property
    def learners(self) -> list[Model[Any]]:
        if self.kinds != "attention":
            return [self.learner]
        if "attention" not in self.learner.declared():
            raise ValueError("This model has no attention to differ in. Set Learners to all alike.")
        return [self.learner.replace(attention=each) for each in ((1.9, 0.1), (0.1, 1.9))]

    @property
    def procedure(self) -> dict[str, Any]:
        """The options of `iterate`, but for those that are left as they are."""
        options = {
            "repeats": self.repeats if self.repeats > 1 else None,
            "frequencies": np.repeat(_SKEWED, 8).tolist() if self.frequent == "left" else None,
            "guessers": 0.2 if self.kinds == "guessers" else None,
            "stop_within": None if self.stop_within == "never" else self.stop_within,
        }
        given = {name: value for name, value in options.items() if value is not None}
        return {"chains": CHAIN_COUNT, "train_size": self.train_size, **given, "rng": self.seed}

    @property
    def start_labels(self) -> Indices:
        if self.start == "painted":
            return np.array([int(digit) for digit in self.painted])
        if self.start in _RANDOM_STARTS:
            return np.random.default_rng(self.seed).permutation(64) % _RANDOM_STARTS[self.start]
        return STRUCTURES[self.start].labels

    @property
    def for_class(self) -> ClassExperiment:
        _, codes = np.unique(self.start_labels, return_inverse=True)
        return find_experiment(self.stimuli, True, "".join(CATEGORIES[code] for code in codes))


class ModelChains(View[State, Simulated]):
    slug = "models"
    title = "Model chains"
    question = "What becomes of a category when each learner teaches the next?"
    hint = (
        "Each small map is how one learner sorts the 64 shapes, with a colour for each category. "
        "It was taught some of them by the learner on its left, so a row is a chain. The charts "
        "follow all the chains, and their bands hold the middle half."
    )
    first_step = "Press Play, or paint a start of your own."
    state_type = State
    for_drawing = ("generation",)
    handmade = ("painted",)
    suggestions = (
        TryThis(
            "Prototypes forget",
            "One prototype cannot hold two islands, so the start is lost in the first generation. "
            "The exemplar learners stayed far closer to it.",
            {"learner": catlib.Prototype(specificity=4, metric=2)},
        ),
        TryThis(
            "A narrow bottleneck",
            "With six training items a learner may never meet a category. By generation 10, most "
            "of the four have died out, and none can return.",
            {"start": "random-4", "train_size": 6},
        ),
        TryThis(
            "Canini's bias, as printed",
            "With Canini et al.'s printed bias of 1/N, most chains collapse to one category. Set "
            "Pooling to mean, as they intended, and both survive.",
            {
                "learner": TABLE_1["exemplar-as-printed"]["cortese-blobs"].model,
                "stimuli": "cortese-blobs",
                "start": "diagonal",
            },
        ),
    )

    def build(self) -> tuple[list[Any], Any]:
        self._start = StimulusGrid("start", "The start")
        self._start.plot.on_pointer(self._paint)
        self._rows = ChainRows("chains", "Simulated chains")
        self._summary = MeasureCards()
        self._replay = Replay(self)
        self._more = Fold("As labs run them", *self.controls(*_FOLDED))
        controls = [
            *send_button(self, lambda: self.state.for_class),
            *self.controls("train_size", "stimuli", "start"),
            row(*self.controls("brush", "seed")),
            self.control("learner"),
            self._more,
            self._replay.widget,
        ]
        stage = grid(
            grid(self._start.plot, self._rows.plot, columns=(1, 2.75)),
            grid(*self._summary.plots, columns=(1, 1, 1)),
            rows=(1.55, 1),
        )
        return controls, stage

    def compute(self, state: State) -> Iterator[Simulated | Progress]:
        job = catlib.iterate.job(
            state.learners,
            STIMULUS_SETS[state.stimuli].space,
            state.start_labels,
            generations=GENERATIONS,
            **state.procedure,
        )
        return self.live.follow(job, shape=lambda chains: summarized(chains, ROWS))

    def draw(self, state: State, result: Simulated) -> None:
        stimuli = STIMULUS_SETS[state.stimuli]
        self._more.show(bool(state.changed().keys() & _FOLDED))
        self._start.show(state.start_labels, stimuli)
        across, down = stimuli.axis_names
        self._start.plot.note = f"{across.capitalize()} across, {down} down. Drag to paint."
        self._draw_rows(state, result)
        source = (state.learner.title, theme.model_color(state.learner), result.curves)
        self._summary.show([source], len(result.chains.categories))

    def _draw_rows(self, state: State, result: Simulated) -> None:
        chains = result.chains
        codes, seen = first_rows(chains, ROWS, GENERATIONS, len(chains.stimuli))
        labels = np.where(codes == ENDED, ENDED, np.array(chains.categories)[codes])
        codes, marks = self._replay.frame(state, labels, seen)
        self._rows.show(codes, STIMULUS_SETS[state.stimuli], marks=marks)
        self._rows.plot.note = self._replay.caption or (
            f"{ROWS} of the {CHAIN_COUNT:,} chains that the curves summarize, by generation."
            + ("" if chains.reached.all() else " Curves follow those that have not ended.")
        )

    def _paint(self, pointer: Pointer) -> None:
        labels = self.state.start_labels.copy()
        items = self._start.items_crossed(pointer)
        if (labels[items] != self.state.brush).any():
            labels[items] = self.state.brush
            self.set(start="painted", painted="".join(map(str, labels)))

    def table(self, state: State, result: Simulated) -> pd.DataFrame:
        return pd.DataFrame(result.curves)

    def statements(self, state: State) -> str:
        models = state.learners if state.kinds == "attention" else state.learner
        return f"""model = {as_code(models)}
stimuli = STIMULUS_SETS[{state.stimuli!r}].space
start = list({"".join(map(str, state.start_labels))!r})
chains = catlib.iterate(model, stimuli, start, {as_arguments(state.procedure)})
table = chain_curves(chains)
"""
