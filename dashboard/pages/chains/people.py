"""Human chains beside model chains from the same starts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import catlib
from catlib.analysis.chain_curves import chain_curves
from catlib.chains import Chains
from catlib.stimuli.sets import STIMULUS_SETS

from ... import theme
from ...controls import model_title
from ...layout import grid, section
from ...live import Progress
from ...plots.chain_rows import ChainRows
from ...published import Published
from ...view import TryThis, View
from .shared import CHAIN_COUNT, GENERATIONS, Learners, Replay, Simulated, Summary, summarized

ROWS = 12
CIRCLES = STIMULUS_SETS["shepard-circles"]


@dataclass(frozen=True, eq=False)
class Comparison:
    """`people` and `their_curves` are None until the human data have been downloaded."""

    model: Simulated
    people: Chains | None
    their_curves: pd.DataFrame | None


class PeopleAndModels(View[Learners, Comparison]):
    slug = "people"
    title = "Beside people"
    question = "Do chains of people end where chains of models do?"
    hint = (
        "Both sides start from the same random labels. Within each map, angle runs across and size "
        "down. Most human chains settle on stripes: people sort by one dimension."
    )
    state_type = Learners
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
        self._carr = Published(self, catlib.datasets.carr2020, "the human chains")
        self._people = ChainRows("people", "People")
        self._model = ChainRows("model", "")
        self._summary = Summary()
        self._replay = Replay(self.redraw)
        controls = [
            self.control("learner"),
            section("Chains"),
            *self.controls("train_size", "seed"),
            self._replay.widget,
            self._carr.widget,
        ]
        curves = grid(*self._summary.plots, rows=(1.12, 1, 1))
        return controls, grid(self._people.plot, self._model.plot, curves, columns=(1.6, 1.6, 1))

    def compute(self, state: Learners) -> Iterator[Comparison | Progress]:
        carr = self._carr.data
        people = carr and carr.chains
        starts = people.codes[:, 0] if people else _random_starts()
        steps = catlib.iterate.gradually(
            state.learner,
            CIRCLES.space,
            starts,
            generations=GENERATIONS,
            chains=CHAIN_COUNT,
            train_size=state.train_size,
            strata=carr and carr.strata,
            rng=state.seed,
        )
        their_curves = people and chain_curves(people)
        for step in summarized(steps, ROWS):
            yield step if isinstance(step, Progress) else Comparison(step, people, their_curves)

    def draw(self, state: Learners, result: Comparison) -> None:
        name = model_title(state.learner)
        self._model.plot.title = f"{name} (simulated)"
        self._draw_rows(result)
        sources = [(name, theme.model_color(state.learner), result.model.curves)]
        if result.people:
            sources.append(("People", theme.PEOPLE, result.their_curves))
        self._summary.show(sources, len(result.model.chains.categories))

    def _draw_rows(self, result: Comparison) -> None:
        simulated = result.model.chains
        for rows, chains in ((self._people, result.people), (self._model, simulated)):
            if chains:
                codes, marks = self._replay.frame(chains.codes[:ROWS], chains.seen)
                rows.show(codes, CIRCLES, marks=marks)
            else:
                rows.show(np.full_like(simulated.codes[:ROWS], -1))
        self._people.plot.note = (
            "The first ten learners of each of Carr et al.'s 12 chains."
            if result.people
            else "Press “Download the human chains” to fill this in."
        )
        origin = "the same starts" if result.people else "random starts"
        self._model.plot.note = self._replay.caption or (
            f"{ROWS} of {CHAIN_COUNT:,} chains from {origin}."
        )

    def table(self, state: Learners, result: Comparison) -> pd.DataFrame:
        tables = {"simulated": result.model.curves, "people": result.their_curves}
        return pd.concat(tables, names=["source"]).reset_index("source").reset_index(drop=True)

    def code(self, state: Learners) -> str:
        if not self._carr.data:
            raise ValueError("Download the human chains first: the code starts from them.")
        return f"""import pandas as pd

import catlib
from catlib.analysis.chain_curves import chain_curves

carr = catlib.datasets.carr2020()
model = catlib.{state.learner.as_code()}
chains = catlib.iterate(
    model, carr.stimuli, carr.chains.labels[:, 0], strata=carr.strata,
    chains={CHAIN_COUNT}, train_size={state.train_size}, rng={state.seed},
)
tables = {{"simulated": chain_curves(chains), "people": chain_curves(carr.chains)}}
table = pd.concat(tables, names=["source"]).reset_index("source")
"""


def _random_starts() -> np.ndarray:
    return np.random.default_rng(0).integers(4, size=(ROWS, 64))
