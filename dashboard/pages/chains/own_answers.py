"""One slider that turns noise into stripes: how well learners remember their own answers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import catlib
from catlib.canini.curves import boundaries
from catlib.core.chains import Chains
from catlib.settings import Settings, number, option
from catlib.stimuli.sets import STIMULUS_SETS

from ... import theme
from ...layout import grid
from ...plots.chain_rows import ChainRows
from ...plots.curves import Curve, Curves
from ...sources.chains import NOT_DOWNLOADED
from ...sources.control import DataSource
from ...state import random_seed
from ...view import TryThis, View
from .shared import GENERATIONS

ROWS, CHAIN_COUNT = 6, 200
_CIRCLES = STIMULUS_SETS["shepard-circles"]
_ATTENTION = {"angle": (0.95, 0.05), "size": (0.05, 0.95), "both": (0.5, 0.5)}
_LEARNER = catlib.DynamicExemplar(specificity=3, background=0.7, forgetting=0, response_scaling=1.7)


@dataclass(frozen=True, kw_only=True)
class State(Settings):
    own_answers: float = number(
        0.0, catlib.DynamicExemplar.declared()["own_answers"].meaning, symbol="a", high=10
    )
    attends_to: str = option(
        "angle", {key: key for key in _ATTENTION}, "The feature that counts most in similarity."
    )
    seed: int = random_seed()

    @property
    def model(self) -> catlib.DynamicExemplar:
        return _LEARNER.replace(attention=_ATTENTION[self.attends_to], own_answers=self.own_answers)


class OwnAnswers(View[State, Chains]):
    slug = "own-answers"
    title = "Own answers"
    question = "What turns noise into stripes?"
    hint = (
        "Each small map is how one learner sorts 64 shapes, taught half of them by the learner on "
        "its left. Every chain starts from random labels. “Own answers” is how strongly a learner "
        "remembers its own guesses: at 0 it forgets each at once."
    )
    first_step = "Drag “Own answers” up."
    state_type = State
    suggestions = (
        TryThis(
            "Noise into stripes",
            "Now each answer counts as eight taught examples. A learner's first guesses steer the "
            "rest, so even the first one leaves stripes. Drag back to 0, and the noise returns.",
            {"own_answers": 8},
        ),
        TryThis(
            "Turn the stripes",
            "Own answers bring the order, and attention gives it a direction. These learners "
            "attend to size, so their stripes run across.",
            {"own_answers": 8, "attends_to": "size"},
        ),
    )

    def build(self) -> tuple[list[Any], Any]:
        self._carr = DataSource(self, "the human chains")
        self._rows = ChainRows("chains", "Simulated chains")
        self._rows.plot.note = "Angle runs across and size down. The other settings are not fitted."
        self._ends = ChainRows("people", f"People at generation {GENERATIONS}")
        self._curves = Curves(
            "boundaries",
            "Boundaries",
            "generation",
            "neighbours that differ",
            x_range=(-0.2, GENERATIONS + 0.2),
            y_range=(0, 90),
        )
        controls = [*self.controls("own_answers", "attends_to", "seed"), self._carr.widget]
        beside = grid(self._curves.plot, self._ends.plot, rows=(1.5, 1))
        return controls, grid(self._rows.plot, beside, columns=(2.3, 1))

    def explained(self, state: State) -> catlib.DynamicExemplar:
        return state.model

    def compute(self, state: State) -> Chains:
        self._people = self._carr.published("carr2020")
        starts = np.random.default_rng(state.seed).integers(4, size=(ROWS, 64))
        return catlib.iterate(
            state.model, _CIRCLES.space, starts, chains=CHAIN_COUNT, rng=state.seed
        )

    def draw(self, state: State, result: Chains) -> None:
        self._rows.show(result.codes[:ROWS], _CIRCLES)
        curves = [_curve("Model", result, theme.model_color(state.model))]
        ends = np.full((2, ROWS, 64), -1)
        self._carr.show("carr2020")
        if carr := self._people:
            curves.append(_curve("People", carr.chains, theme.PEOPLE))
            ends = carr.chains.codes[:, -1].reshape(ends.shape)
        self._curves.show(curves)
        self._curves.plot.note = (
            f"The mean of {CHAIN_COUNT} simulated chains. Random maps have about 84."
        )
        self._ends.show(ends, _CIRCLES, column_labels=[])
        self._ends.plot.note = "Where Carr et al.'s 12 chains got to." if carr else NOT_DOWNLOADED

    def table(self, state: State, result: Chains) -> pd.DataFrame:
        return pd.DataFrame({"boundaries": boundaries(result).mean(axis=0)}).reset_index(
            names="generation"
        )

    def statements(self, state: State) -> str:
        return f"""model = catlib.{state.model.as_code()}
starts = np.random.default_rng({state.seed}).integers(4, size=({ROWS}, 64))
chains = catlib.iterate(model, grid(8), starts, chains={CHAIN_COUNT}, rng={state.seed})
table = pd.DataFrame({{"boundaries": boundaries(chains).mean(axis=0)}})
table = table.reset_index(names="generation")
"""


def _curve(label: str, chains: Chains, color: str) -> Curve:
    return Curve(label, np.arange(GENERATIONS + 1), boundaries(chains).mean(axis=0), color)
