"""Human chains beside model chains from the same starts."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

import catlib
from catlib.analysis.chain_curves import Columns, curve_columns
from catlib.arrays import Indices, Mask
from catlib.chains import Chains
from catlib.lazy import pd
from catlib.settings import option
from catlib.stimuli.sets import STIMULUS_SETS

from ... import theme
from ...chain_sources import SOURCE_OPTIONS, Source, Sources
from ...controls import model_title
from ...layout import grid, row, section
from ...live import Progress
from ...plots.chain_rows import ChainRows
from ...view import TryThis, View
from .shared import CHAIN_COUNT, GENERATIONS, Learners, Replay, Simulated, Summary, summarized

ROWS = 12


@dataclass(frozen=True, kw_only=True)
class State(Learners):
    source: str = option(
        "carr", SOURCE_OPTIONS, "The chains to set the model beside.", label="Beside"
    )


@dataclass(frozen=True, eq=False)
class Comparison:
    """`their_curves` is None while the source has no chains."""

    model: Simulated
    source: Source
    their_curves: Columns | None


class PeopleAndModels(View[State, Comparison]):
    slug = "people"
    title = "Beside people"
    question = "Do chains of people end where chains of models do?"
    hint = (
        "Both sides start from the same labels. In Carr et al.'s chains, angle runs across each "
        "map and size down. Most settle on stripes: people sort by one dimension."
    )
    state_type = State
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
    )

    def build(self) -> tuple[list[Any], Any]:
        self._sources = Sources(self)
        self._people = ChainRows("people", "")
        self._model = ChainRows("model", "")
        self._summary = Summary()
        self._replay = Replay(self.redraw)
        controls = [
            self.control("learner"),
            section("Chains"),
            *self.controls("train_size", "source"),
            self._replay.widget,
            self._sources.upload,
            row(self.control("seed"), self._sources.save),
        ]
        curves = grid(*self._summary.plots, rows=(1.12, 1, 1))
        maps = grid(self._people.plot, self._model.plot, columns=(1, 1))
        credited = grid(maps, self._sources.published, rows=(1, 0))
        return controls, grid(credited, curves, columns=(3.2, 1))

    def compute(self, state: State) -> Iterator[Comparison | Progress]:
        source = self._sources.get(state.source)
        theirs = source.chains or _random_starts()
        if len(theirs.stimuli) != 64:
            raise ValueError(
                f"This page draws 64 stimuli; {source.name} has {len(theirs.stimuli)}."
            )
        steps = catlib.iterate.gradually(
            state.learner,
            theirs.stimuli,
            theirs.labels[:, 0],
            categories=theirs.categories,
            generations=GENERATIONS,
            chains=CHAIN_COUNT,
            train_size=state.train_size,
            strata=source.strata,
            rng=state.seed,
        )
        their_curves = curve_columns(source.chains) if source.chains else None
        for step in summarized(steps, ROWS):
            yield step if isinstance(step, Progress) else Comparison(step, source, their_curves)

    def draw(self, state: State, result: Comparison) -> None:
        name, source, simulated = model_title(state.learner), result.source, result.model.chains
        self._sources.show(state.source, source)
        count = min(len(source.chains or simulated), ROWS)
        for rows, chains in ((self._people, source.chains), (self._model, simulated)):
            codes, marks = self._replay.frame(*_first_rows(chains, count))
            rows.show(codes, source.stimuli, marks=marks)
        curves = [(name, theme.model_color(state.learner), result.model.curves)]
        if source.chains and result.their_curves:
            who = ("People", theme.PEOPLE) if source.human else ("Your file", theme.MUTED)
            curves.append((*who, result.their_curves))
            self._people.plot.title = source.name
            self._people.plot.note = f"{count} of {len(source.chains):,} chains, by generation."
        else:
            self._people.plot.title, self._people.plot.note = "No chains yet", source.name
        self._summary.show(curves, len(simulated.categories))
        self._model.plot.title = f"{name} (simulated)"
        origin = "the same starts" if source.chains else "random starts"
        self._model.plot.note = self._replay.caption or (
            f"{count} of {CHAIN_COUNT:,} chains from {origin}."
        )

    def table(self, state: State, result: Comparison) -> pd.DataFrame:
        curves = {"simulated": result.model.curves, result.source.name: result.their_curves}
        tables = {name: pd.DataFrame(columns) for name, columns in curves.items() if columns}
        return pd.concat(tables, names=["source"]).reset_index("source").reset_index(drop=True)

    def code(self, state: State) -> str:
        source = self._sources.get(state.source)
        strata = "" if source.strata is None else " strata=carr.strata,"
        return f"""import pandas as pd
from catlib.analysis.chain_curves import chain_curves
{self._sources.code}

model = catlib.{state.learner.as_code()}
simulated = catlib.iterate(
    model, chains.stimuli, chains.labels[:, 0], categories=chains.categories,{strata}
    chains={CHAIN_COUNT}, train_size={state.train_size}, rng={state.seed},
)
tables = {{"simulated": chain_curves(simulated), {source.name!r}: chain_curves(chains)}}
table = pd.concat(tables, names=["source"]).reset_index("source")
"""


def _random_starts() -> Chains:
    codes = np.random.default_rng(0).integers(4, size=(ROWS, 1, 64))
    return Chains(STIMULUS_SETS["shepard-circles"].space, (0, 1, 2, 3), codes)


def _first_rows(chains: Chains | None, count: int) -> tuple[Indices, Mask]:
    """Codes and seen items for ten generations, blank past the end of the chains."""
    codes = np.full((count, GENERATIONS + 1, 64), -1)
    seen = np.zeros((count, GENERATIONS, 64), dtype=bool)
    if chains:
        length = min(chains.generations, GENERATIONS)
        codes[:, : length + 1] = chains.codes[:count, : length + 1]
        if chains.seen is not None:
            seen[:, :length] = chains.seen[:count, :length]
    return codes, seen
