"""A subcategory from a score on the category's own component (Hong & Wang, Eq. 11)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from catlib.hong_wang.few_shot.instruction import Instructed, instruct
from catlib.settings import number
from catlib.stimuli.few_shot_designs import FEATURES, Subcategory

from ...layout import Words, section
from ...plots.curves import Curve, Curves
from ...view import TryThis
from .shared import PROBES, SHOWN, FewShotSettings, InstructedView, members, rival_color

_STEPS = 51


@dataclass(frozen=True, kw_only=True)
class State(FewShotSettings):
    score: float = number(
        1.0,
        "Where the subcategory lies on the parent's component, in standard deviations.",
        label="Which end (score)",
        symbol="x",
        low=-2,
        high=2,
    )

    @property
    def feature(self) -> int:
        """The one that the parent varies in."""
        return int(members(self.parent).std(axis=0).argmax())

    @property
    def subcategory(self) -> Subcategory:
        return Subcategory("yes", "no", self.parent, (1 - self.feature, self.feature), self.score)

    @property
    def ends(self) -> list[list[float]]:
        """Of a line through the parent, along that feature."""
        ends = np.tile(members(self.parent).mean(axis=0), (2, 1))
        ends[:, self.feature] += np.array([-2.4, 2.4]) * members(self.parent).std(axis=0).max()
        return ends.clip(0, 1).round(2).tolist()


class Subcategories(InstructedView[State]):
    slug = "subcategory"
    title = "Subcategory"
    question = "Can three words, like “the large ones”, teach a category?"
    hint = (
        "Three models learned categories A and B from these semicircles. Then they heard that “the "
        "large ones” among the members of A, say, form a group of their own. Purple is where each "
        "puts that group. Each picks one place, so the very largest can fall outside it."
    )
    first_step = "Drag “Which end” to change the words, and watch the purple move."
    state_type = State
    suggestions = (
        TryThis(
            "The dark ones",
            "B varies in colour, so the same score now means “dark”. Attention went to size, which "
            "tells A from B, and so that model can hardly tell a dark B from a pale one.",
            {"parent": "B"},
        ),
        TryThis(
            "Too large to be large",
            "Hong & Wang's Eq. 11 puts a subcategory at one score, not beyond it. So HDP-PPCA says "
            "that the very largest members of A are not among “the large ones”.",
            {"score": 0.6},
        ),
    )

    def build(self) -> tuple[list[Any], Any]:
        self._answers = Curves(
            "answers", "Is it in the subcategory?", "", "P(yes)", x_range=(0, 1), y_range=(0, 1.02)
        )
        self._words = Words(style="cl-title")
        controls = [section("The description"), *self.controls("parent", "score"), self._words]
        return self.assemble([*controls, section("The models")], self._answers.plot)

    def compute(self, state: State) -> Instructed:
        probes = np.vstack([PROBES, np.linspace(state.ends[0], state.ends[1], _STEPS)])
        return instruct(state.subcategory, probes, noise=state.noise, specificity=state.specificity)

    def draw(self, state: State, result: Instructed) -> None:
        (words,) = result.readings
        self._words.say(f"In words: “{words}”")
        line = result.lessons.probes[0, -_STEPS:, state.feature]
        self._answers.figure.xaxis.axis_label = (
            f"{FEATURES[state.feature]} of a member of {state.parent}"
        )
        self._answers.figure.x_range.update(start=line[0], end=line[-1])
        chances = {key: result.probability(key)[-_STEPS:] for key in SHOWN}
        self._answers.show(
            [
                Curve(SHOWN[key], line, y, rival_color(key), dashed=key == "attention")
                for key, y in chances.items()
            ]
        )
        caption = f"“{words.capitalize()}”, as HDP-PPCA imagines them"
        self.draw_models(state, result, state.parent, caption)

    def table(self, state: State, result: Instructed) -> pd.DataFrame:
        return result.table().tail(_STEPS).reset_index(drop=True)

    def statements(self, state: State) -> str:
        return f"""description = {state.subcategory!r}
line = np.linspace({state.ends[0]}, {state.ends[1]}, {_STEPS})
table = instruct(description, line, {state.arguments}).table()
"""
