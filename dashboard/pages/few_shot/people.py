"""The few-shot models beside 305 people who invented a category and then used it."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from catlib.arrays import Array
from catlib.core.jobs import Job
from catlib.data.datasets import Austerweil2024
from catlib.hong_wang.few_shot.people import (
    Findings,
    both_tasks,
    compare_with_people,
    invention_table,
    later_betas,
)
from catlib.hong_wang.few_shot.rivals import RIVALS
from catlib.settings import Settings, number, option
from catlib.stimuli.outlines import outline, picture

from ... import theme
from ...layout import Words, card, grid, markup, section, table_html
from ...live import Progress
from ...plots.tiles import Tiles, shaded
from ...sources.control import DataSource
from ...view import TryThis, View
from ...widgets.bridge import Key
from .shared import strips

_DATA, _SIDE = "austerweil2024", 9
_AXES = "Across and up are a square's size and shade (swapped for some people)."
_TITLES = {key: rival.title for key, rival in RIVALS.items()}
_CHOICES = theme.rgb([theme.CATEGORIES[0], "#f4f5f8", theme.CATEGORIES[1]])
_DENSITY = theme.rgb(["#f4f5f8", *theme.GRADIENT[64::48]])


@dataclass(frozen=True, kw_only=True)
class State(Settings):
    condition: str = option(
        "Row",
        {name: name for name in ("Row", "Cluster", "XOR", "Middle", "Bottom")},
        "How the four Alphas were arranged.",
        label="Alphas",
    )
    person: int = number(
        0,
        "One person of this group, or 0 for all.",
        label="Person (0: everyone)",
        integer=True,
        high=64,
    )
    first: str = option("composed", _TITLES, "The model in the middle.", label="Middle")
    second: str = option("attention", _TITLES, "The model on the right.", label="Right")


class RealPeople(View[State, Findings | None]):
    slug = "people"
    title = "Real people"
    question = "When people invent a category, which model knows what they will do?"
    hint = (
        "People saw four squares called Alphas (A), made up four others to be Betas, and then "
        "sorted squares of 81 sizes and shades. In each row, the first map is what people did, and "
        "the others are models' predictions (the Eqs. are Hong & Wang's)."
    )
    first_step = "Choose another layout of Alphas. Do the models' maps still look like people's?"
    state_type = State
    for_drawing = ("condition", "person", "first", "second")
    suggestions = (
        TryThis(
            "Rows beget rows",
            "After Alphas in a row, two in three later Betas share a row with the person's first. "
            "HDP-PPCA expects two in five, as the new category inherits the Alphas' component. The "
            "plain exemplar model expects one in five.",
            {"person": 2, "second": "exemplar"},
        ),
        TryThis(
            "Opposite corners",
            "After Alphas along one diagonal, people favour the two empty corners. No model here "
            "seeks contrast, and all expect a fraction as many Betas there.",
            {"condition": "XOR"},
        ),
    )

    def build(self) -> tuple[list[Any], Any]:
        self._source = DataSource(self)
        self._invented = Tiles(
            "invented", "Which squares people make up as Betas", 1, 3, header=0.27
        )
        self._classified = Tiles(
            "classified", "Which squares people call Alpha or Beta", 1, 3, header=0.27
        )
        self._classified.plot.legend = [
            Key("called Alpha", theme.CATEGORIES[0], "square"),
            Key("called Beta", theme.CATEGORIES[1], "square"),
        ]
        self._invented.plot.legend = [
            Key("few Betas", theme.GRADIENT[64], "square"),
            Key("many", theme.GRADIENT[208], "square"),
        ]
        self._scores = {name: markup() for name in ("invented", "classified")}
        self._verdict, self._squares = Words(), markup("cl-strips")
        self._person = self.control("person")
        controls = [
            self.control("condition"),
            self._person,
            self._squares,
            section("Models beside them"),
            *self.controls("first", "second"),
            self._source.widget,
        ]
        stage = grid(
            self._classified.plot,
            card(
                "Predicting the sorting, in all layouts", self._scores["classified"], self._verdict
            ),
            self._invented.plot,
            card("Predicting each Beta after the first", self._scores["invented"]),
            columns=(1.6, 1),
            rows=(1.12, 1),
        )
        return controls, stage

    def set_state(self, state: State) -> None:
        if data := self._source.published(_DATA):
            state = state.replace(person=min(state.person, len(_group(data, state))))
        super().set_state(state)

    def compute(self, state: State) -> Iterator[Findings | Progress] | None:
        return self._source.published(_DATA) and self.live.follow(self._analysis, first=0)

    @functools.cached_property
    def _analysis(self) -> Job[Findings]:
        return compare_with_people.job(self._source.published(_DATA), rng=0)

    def draw(self, state: State, result: Findings | None) -> None:
        self._source.show(_DATA)
        if result is None:
            for tiles in (self._classified, self._invented):
                tiles.plot.note = "Press “Download the human data” to fill this in."
            return
        data, keys = result.data, (state.first, state.second)
        self._person.max = len(_group(data, self.state))
        rows, who = chosen_people(data, state)
        columns = [who, *(_TITLES[key].replace(", ", ",\n").replace(" +", "\n+") for key in keys)]

        def mean_maps(human: Array, models: dict[str, Array], blank: float) -> Array:
            maps = [human, *(models.get(key, np.full(human.shape, blank)) for key in keys)]
            return np.reshape([each[rows].mean(axis=0) for each in maps], (1, 3, _SIDE, _SIDE))

        answers = mean_maps(data.answers.astype(float), result.generalization, 0.5)
        self._classified.show(shaded(answers[:, :, ::-1], _CHOICES, 0, 1), (), columns)
        # The root keeps the models' thinly spread expectations visible beside people's peaks.
        inventions = np.sqrt(mean_maps(later_betas(data) / 3, result.invention, 0))
        most = inventions[0, 1:].max() if state.person else inventions.max()
        self._invented.show(shaded(inventions[:, :, ::-1], _DENSITY, 0, most or 1), (), columns)
        betas = data.betas[rows[0]].tolist() if state.person else []
        for tiles, shown in ((self._classified, betas), (self._invented, betas[:1])):
            squares = dict.fromkeys(data.alphas[rows[0]].tolist(), "A") | dict.fromkeys(shown, "B")
            letters = [(_SIDE - 1 - at // _SIDE, at % _SIDE, text) for at, text in squares.items()]
            tiles.mark(letters, _SIDE, 3)
            tiles.plot.note = _AXES

        person = data.participants.iloc[rows[0]]
        seen = {
            f"{'They' if state.person else 'One of them'} saw these Alphas": data.alphas[rows[0]],
            "and invented these Betas": data.betas[rows[0]],
        }
        drawings = {text: [_square(data.stimuli[at], person) for at in seen[text]] for text in seen}
        self._squares.value = strips(drawings)
        if not self.drawn or self.drawn[1] is not result:
            self._show_scores(result)

    def _show_scores(self, result: Findings) -> None:
        if result.table is not None:
            shown = result.table[["model", "accuracy"]].assign(cost=-result.table["log_likelihood"])
            header = ["Fitted to other people", "share right", "surprise"]
            self._scores["classified"].value = table_html(header, shown.itertuples(index=False))
        if result.table is not None and len(result.generalization) == len(RIVALS):
            second = result.table.iloc[1]
            self._verdict.say(
                "Less surprise is better. "
                f"The lead is {second.behind:.3f} ± {second.error:.3f} nats."
            )
        ranked = invention_table(result.data, result.invention).itertuples(index=False)
        rows = [(model, -log_likelihood) for model, log_likelihood in ranked]
        self._scores["invented"].value = table_html(["Fitted to other people", "surprise"], rows)

    def table(self, state: State, result: Findings | None) -> pd.DataFrame:
        if result is None:
            raise ValueError("Download the human data first.")
        if result.table is None:
            raise ValueError("The first model is still being fitted.")
        return both_tasks(result.table, invention_table(result.data, result.invention))

    def statements(self, state: State) -> str:
        return """people = catlib.datasets.austerweil2024()
maps = {rival: invention_maps(people, rival, rng=0) for rival in RIVALS}
table = both_tasks(few_shot_table(people.trials, "Beta", rng=0), invention_table(people, maps))
"""


def _group(data: Austerweil2024, state: State) -> np.ndarray:
    return np.flatnonzero(data.participants["condition"] == state.condition)


def chosen_people(data: Austerweil2024, state: State) -> tuple[np.ndarray, str]:
    """Their rows and a heading. A number past the end of the group stands for its last person."""
    rows = _group(data, state)
    if person := min(state.person, len(rows)):
        return rows[[person - 1]], f"Person {person} of {len(rows)}"
    return rows, f"{len(rows)} people"


def _square(stimulus: Array, person: pd.Series) -> str:
    """In the style of what this person saw: which feature was which differed between people."""
    shares = dict(zip((person["xax"], person["yax"]), (stimulus + 1) / 2, strict=True))
    size = shares["size"] if person["size"] == "small-big" else 1 - shares["size"]
    light = shares["color"] if person["color"] == "dark-light" else 1 - shares["color"]
    side, grey = 44 + 44 * size, f"{round(25 + 205 * light):02x}"
    return picture(
        outline("rect", x=-side / 2, y=-side / 2, width=side, height=side, fill=f"#{grey * 3}")
    )
