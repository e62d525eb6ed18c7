"""A new category from a borrowed component, or from one example (Hong & Wang, Eq. 12)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from catlib.hong_wang.few_shot.instruction import DESIGN, Instructed, Moved, instruct
from catlib.settings import number, option

from ... import theme
from ...layout import Words, section
from ...plots.bars import Bar, Bars
from ...view import TryThis
from ...widgets.bridge import Pointer
from .shared import PROBES, FewShotSettings, InstructedView, off_the_plot

_EXAMPLE, _WORDS = {"given": ("example",)}, {"given": ("words",)}


@dataclass(frozen=True, kw_only=True)
class State(FewShotSettings):
    given: str = option(
        "example", {"example": "one example", "words": "a description"}, "What teaches category C."
    )
    size: float = number(0.35, "The example's size.", high=1, only_if=_EXAMPLE)
    colour: float = number(
        0.7, "The example's colour, from pale to dark.", high=1, only_if=_EXAMPLE
    )
    parent: str = FewShotSettings.redeclare("parent", only_if=_WORDS)
    score: float = number(
        2.0,
        "How far the parent moves along the other category's component, in standard deviations.",
        symbol="x",
        low=-3,
        high=3,
        only_if=_WORDS,
    )
    shading: str = option(
        "gradient",
        {"gradient": "similarity to C", "choice": "P(answering C)"},
        "The generalization gradient, scaled to its peak, or the choice among A, B and C.",
    )

    @property
    def instruction(self) -> Any:
        return Moved(self.parent, self.score) if self.given == "words" else [self.size, self.colour]


class NewCategory(InstructedView[State]):
    slug = "new-category"
    title = "New category"
    question = "How far can a single example of a new category reach?"
    hint = (
        "Three models know categories A and B, and meet one member of a new one, C, at the ring. "
        "Purple is what each would count as C. The first lets C vary as a known category does. The "
        "others go by distance, and the last ignores a feature that has not mattered."
    )
    first_step = "Drag the ring."
    state_type = State
    suggestions = (
        TryThis(
            "Move it toward B",
            "The example is now best explained as a smaller B, so HDP-PPCA generalizes along "
            "colour instead of size. The exemplar model's gradient only moves.",
            {"size": 0.6, "colour": 0.75},
        ),
        TryThis(
            "No example at all",
            "“Like A, but darker” is a score on the component that was learned from B. The new "
            "category still varies in size, as A does.",
            {"given": "words"},
        ),
        TryThis(
            "One against eight",
            "Summed similarity favours categories with many members. With a broad gradient, "
            "neither exemplar model usually answers C, even to the example itself.",
            {"shading": "choice", "specificity": 2},
        ),
    )

    def build(self) -> tuple[list[Any], Any]:
        self._readings = Bars("readings", "How HDP-PPCA puts it in words", "probability", limit=1)
        self._off_plot = Words()
        lesson = section("Category C"), *self.controls("given", "size", "colour", "parent", "score")
        controls = [*lesson, self._off_plot, section("The models"), self.control("shading")]
        parts = self.assemble(controls, self._readings.plot)
        for plane in self._planes:
            plane.plot.on_pointer(self._move)
        return parts

    def compute(self, state: State) -> Instructed:
        probes = np.vstack([PROBES, DESIGN.second_test])
        return instruct(state.instruction, probes, noise=state.noise, specificity=state.specificity)

    def draw(self, state: State, result: Instructed) -> None:
        self._off_plot.say(off_the_plot(result))
        color = theme.model_color("HdpPpca")
        self._readings.show([Bar(words, share, color) for words, share in result.readings.items()])
        likeliest = result.lessons.categories[np.argmax([*result.readings.values()])]
        parent = state.parent if state.given == "words" else str(likeliest)
        caption = "Members of C, as HDP-PPCA imagines them"
        if off_the_plot(result):
            caption = "The nearest that semicircles come to members of C"
        self.draw_models(state, result, parent, caption)

    def _move(self, pointer: Pointer) -> None:
        size, colour = np.clip([pointer.x, pointer.y], 0, 1).round(2).tolist()
        self.set(given="example", size=size, colour=colour)

    def table(self, state: State, result: Instructed) -> pd.DataFrame:
        return result.table().iloc[len(PROBES) :].reset_index(drop=True)

    def statements(self, state: State) -> str:
        return f"""# The probability of answering C to each stimulus of the second test.
table = instruct({state.instruction!r}, {state.arguments}).table()
"""
