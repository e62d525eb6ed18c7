"""Human chains beside model chains from the same starts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import catlib
from catlib.canini.curves import Columns, curve_columns
from catlib.core.chains import Chains
from catlib.core.model import Model
from catlib.settings import option
from catlib.stimuli.maps import stimulus_map
from catlib.stimuli.sets import STIMULUS_SETS

from ... import theme
from ...layout import divide, grid, group, row, set_visible
from ...live import Progress
from ...plots.chain_rows import ChainRows
from ...scripts import as_arguments
from ...sources.chains import SOURCE_OPTIONS, ChainSource, ChainSources, shown_despite_errors
from ...view import TryThis, View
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

ROWS = 12
# The fit to Ferdinand & Perfors's people, rounded and without its guessers.
_TEN_SHADES = catlib.DynamicExemplar(
    background=0.07, forgetting=0, own_answers=2.5, response_scaling=1.2
)


@dataclass(frozen=True, kw_only=True)
class State(Learners):
    source: str = option(
        "carr", SOURCE_OPTIONS, "The chains to set the model beside.", label="Beside"
    )


@dataclass(frozen=True, eq=False)
class SideBySide:
    """`their_curves` is None while the source has no chains, and `model` if it cannot run."""

    model: Simulated | None
    source: ChainSource
    their_curves: Columns | None


class PeopleAndModels(View[State, SideBySide]):
    slug = "people"
    title = "Beside people"
    question = "Do chains of people end where chains of models do?"
    hint = (
        "Each learner sorts shapes into colours, and teaches the next, from left to right. A small "
        "map is one learner's sorting: point at a cell to see its shape. Most of Carr et al.'s "
        "people end on broad bands, which means that they sort by one feature alone."
    )
    first_step = "Press “Attend to angle” to make the model do so too."
    state_type = State
    for_drawing = ("generation",)
    suggestions = (
        TryThis(
            "Attend to angle",
            "With most of its attention on angle, the exemplar model grows upright stripes too. "
            "It has to be told which dimension to use; people choose one themselves.",
            {"learner": catlib.Exemplar(attention=(1.9, 0.1), response_scaling=4, pooling="mean")},
        ),
        TryThis(
            "The rich get richer",
            "Summed similarity favours large categories, so the model loses categories faster than "
            "people do.",
            {"learner": catlib.Exemplar(specificity=0.5, response_scaling=4)},
        ),
        TryThis(
            "Ten shades",
            "Ferdinand & Perfors's people passed on two labels for a line of ten shades, until "
            "nothing changed. About five boundaries become one or two, as they do for learners who "
            "remember their own answers. Drag Own answers to 0, and more are left.",
            {"source": "ferdinand", "learner": _TEN_SHADES},
        ),
    )

    def build(self) -> tuple[list[Any], Any]:
        self._sources = ChainSources(self)
        self._people = ChainRows("people", "")
        self._model = ChainRows("model", "")
        self._summary = MeasureCards("boundaries")
        self._replay = Replay(self)
        self._repeats = group(self.control("repeats"))
        controls = [
            self.control("source"),
            self._sources.own,
            self.control("learner"),
            self.control("train_size"),
            self._repeats,
            row(self.control("seed"), self._sources.save),
            self._replay.widget,
        ]
        curves = grid(*self._summary.plots, rows=(1.2, 1, 1))
        self._maps = grid(self._people.plot, self._model.plot, columns=(1, 1))
        credited = grid(self._maps, self._sources.credit, rows=(1, 0))
        return controls, grid(credited, curves, columns=(3.2, 1))

    def compute(self, state: State) -> Iterator[SideBySide | Progress]:
        source = self._sources.get(state.source)
        theirs = source.chains or _random_starts()
        job = catlib.iterate.job(
            _learner(state, theirs),
            theirs.stimuli,
            theirs.until(0).labels[:, 0],
            categories=theirs.categories,
            strata=theirs.strata,
            frequencies=theirs.shown,
            stop_within=source.procedure.get("stop_within"),
            **_sizes(state, theirs),
        )
        their_curves = curve_columns(source.chains) if source.chains else None

        def compared(chains: Chains) -> SideBySide | None:
            model = summarized(chains, ROWS)
            return SideBySide(model, source, their_curves) if model else None

        steps = self.live.follow(job, shape=compared)
        return shown_despite_errors(steps, SideBySide(None, source, their_curves))

    def draw(self, state: State, result: SideBySide) -> None:
        name, source, model = state.learner.title, result.source, result.model
        self._sources.show_chains(state.source, source)
        # More blocks change nothing for a model that only sums or averages its items.
        idle = type(state.learner) in (catlib.Exemplar, catlib.Prototype) and state.repeats == 1
        set_visible(self._repeats, not idle)
        theirs = source.chains or _random_starts()
        sizes = _sizes(state, theirs)
        shape = (min(len(theirs), ROWS), sizes["generations"], len(theirs.stimuli))
        places = stimulus_map(theirs.stimuli)
        # Long chains need the whole width.
        divide(self._maps, *(((1,), (1, 1)) if shape[1] > 2 * GENERATIONS else ((1, 1), (1,))))
        sides = {self._people: source.chains, self._model: model.chains if model else None}
        for rows, chains in sides.items():
            codes, marks = self._replay.frame(state, *first_rows(chains, *shape))
            rows.show(codes, source.stimuli, marks=marks, places=places)
        curves = [("Model", theme.model_color(state.learner), model.curves)] if model else []
        if source.chains and result.their_curves:
            who = ("People", theme.PEOPLE) if source.human else ("Your file", theme.MUTED)
            curves.append((*who, result.their_curves))
            self._people.plot.title = source.name
            self._people.plot.note = f"{shape[0]} of {len(theirs):,} chains, by generation."
            if not theirs.reached.all():
                self._people.plot.note += " Curves follow those that have not ended."
        else:
            self._people.plot.title, self._people.plot.note = "No chains yet", source.name
        self._summary.show(curves, len(theirs.categories))
        self._model.plot.title = f"{name} (simulated)"
        origin = "the same starts" if source.chains else "random starts"
        ran = f"{shape[0]} of {CHAIN_COUNT:,} chains from {origin}."
        ran += " Like people's, they end when nothing changes." if source.procedure else ""
        if theirs.train_size not in (None, sizes["train_size"]):
            ran += f" It is taught {sizes['train_size']} items, and they had {theirs.train_size}."
        self._model.plot.note = (self._replay.caption or ran) if model else "It cannot run here."

    def table(self, state: State, result: SideBySide) -> pd.DataFrame:
        simulated = result.model.curves if result.model else None
        curves = {"simulated": simulated, result.source.name: result.their_curves}
        tables = {name: pd.DataFrame(columns) for name, columns in curves.items() if columns}
        return pd.concat(tables, names=["source"]).reset_index("source").reset_index(drop=True)

    def statements(self, state: State) -> str:
        source = self._sources.get(state.source)
        sizes = _sizes(state, source.required())
        lab = "" if source.required().shown is None else "frequencies=chains.shown, "
        lab += "stop_within=0, " if source.procedure else ""
        return f"""{self._sources.code}

model = catlib.{_learner(state, source.required()).as_code()}
simulated = catlib.iterate(
    model, chains.stimuli, chains.labels[:, 0], categories=chains.categories, strata=chains.strata,
    {lab}{as_arguments(sizes)},
)
tables = {{"simulated": chain_curves(simulated), {source.name!r}: chain_curves(chains)}}
table = pd.concat(tables, names=["source"]).reset_index("source")
"""


def _random_starts() -> Chains:
    codes = np.random.default_rng(0).integers(4, size=(ROWS, 1, 64))
    return Chains(STIMULUS_SETS["shepard-circles"].space, (0, 1, 2, 3), codes)


def _learner(state: State, theirs: Chains) -> Model[Any]:
    """One feature leaves the attention slider nothing to divide."""
    idle = theirs.stimuli.shape[1] == 1 and "attention" in state.learner.declared()
    return state.learner.replace(attention=None) if idle else state.learner


def _sizes(state: State, theirs: Chains) -> dict[str, Any]:
    """The arguments of `iterate` that make model chains as long as the longest of theirs."""
    return {
        "generations": max(theirs.generations, GENERATIONS),
        "chains": CHAIN_COUNT,
        "train_size": min(state.train_size, len(theirs.stimuli)),
        "repeats": state.repeats,
        "rng": state.seed,
    }
