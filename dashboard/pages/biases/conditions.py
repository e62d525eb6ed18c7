"""The 16 conditions, laid out as Figs. 2 and 3 of Canini et al. (2011)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from catlib import Exemplar
from catlib.canini.presets import PRESET_TITLES, TABLE_1
from catlib.canini.study import Study
from catlib.settings import option
from catlib.stimuli.sets import STIMULUS_SETS
from catlib.stimuli.structures import STRUCTURES

from ...layout import Fold, Words, grid, markup, section, set_visible, table_html
from ...live import Progress
from ...plots.chain_rows import ChainRows
from ...view import TryThis, View
from .simulation import SIMULATION_CONTROLS, TABLE_1_OPTIONS, StudySettings, follow_study, study_job


@dataclass(frozen=True, kw_only=True)
class State(StudySettings):
    beside: str = option(
        "prototype",
        TABLE_1_OPTIONS | {"same": "A second chain"},
        "The second row of each condition: another model as in Canini et al.'s Fig. 3, or a "
        "second chain of the same learners as in their Fig. 2.",
    )

    @property
    def rivals(self) -> tuple[str, ...]:
        return () if self.beside in ("same", self.learners) else (self.beside,)


class Conditions(View[State, Study]):
    slug = "conditions"
    title = "16 conditions"
    question = "Passed from learner to learner, does a category keep its first form?"
    hint = (
        "Read each row from left to right, like a game of telephone. Each small map is how one "
        "simulated learner sorts 64 shapes into blue and orange, after learning from the one "
        "before. Each panel is another kind of shape, with four starts and two models. Does column "
        "10 still look like its start?"
    )
    first_step = "Press “A faithful learner”."
    state_type = State
    suggestions = (
        TryThis(
            "The bias as printed",
            "With the bias of 1/N as Canini et al. print it, the larger category takes over: "
            "most Cortese chains end in one colour. With mean similarity, below each, none does.",
            {"learners": "exemplar-as-printed", "beside": "exemplar"},
        ),
        TryThis(
            "A faithful learner",
            "A sharp exemplar learner with no guessers keeps its start far longer than Canini et "
            "al.'s, below it. Ten generations are too few to show its bias.",
            {
                "learners": "own",
                "model": Exemplar(specificity=4, response_scaling=5, pooling="mean"),
                "beside": "exemplar",
            },
        ),
        TryThis(
            "Half are guessing",
            "Canini et al.'s prototype model takes 51% of its Shepard blob learners for guessers. "
            "One guesser wipes out a chain's past, so those chains forget their starts fastest.",
            {"learners": "prototype", "beside": "same"},
        ),
    )

    def build(self) -> tuple[list[Any], Any]:
        self._panels, axes = {}, []
        for key, stimuli in STIMULUS_SETS.items():
            across, down = stimuli.axis_names
            title = f"Shapes: {stimuli.title} (simulated)"
            self._panels[key] = ChainRows(key, title, label_width=5.6)
            axes.append(f"{stimuli.title}: {across} across, {down} down.")
        self._table_1 = markup()
        self._fold = Fold("Their settings", self._table_1)
        controls = [
            self.control("learners"),
            self._fold,
            *self.controls(*SIMULATION_CONTROLS),
            section("Picture"),
            *self.controls("beside", "seed"),
            Words(" ".join(axes)),
            Words("Canini et al.'s human chains could not be had. Every learner here is a model."),
        ]
        plots = (panel.plot for panel in self._panels.values())
        return controls, grid(*plots, columns=(1, 1), rows=(1, 1))

    def compute(self, state: State) -> Iterator[Study | Progress]:
        rivals: dict[str, Any] = {}
        for rival in state.rivals:
            rivals |= study_job(rival, state.criterion, state.seed).run().chains
        return follow_study(self.live, state, lambda study: Study({**study.chains, **rivals}))

    def draw(self, state: State, result: Study) -> None:
        set_visible(self._fold, state.learners in TABLE_1)
        if state.learners in TABLE_1:
            self._table_1.value = _table_1(state.learners)
        first = f"Your {state.name}" if state.learners == "own" else state.name
        names = [first, *(PRESET_TITLES[rival] for rival in state.rivals)]
        labels = [*names, "second chain"][:2] * len(STRUCTURES)
        for key, panel in self._panels.items():
            rows = result.rows(key, list(result.chains), 2 // len(names))
            panel.show(np.concatenate(rows), STIMULUS_SETS[key], row_labels=labels)

    def table(self, state: State, result: Study) -> pd.DataFrame:
        return result.table()

    def statements(self, state: State) -> str:
        number = 3 if state.rivals else 2
        return f"""{state.study_code(*state.rivals)}
figure = study.figure_{number}()  # a notebook shows it; figure.save("chains.svg") keeps it
table = study.table()
"""


def _table_1(learners: str) -> str:
    rows = [
        [
            STIMULUS_SETS[key].title,
            preset.model.changed().get("specificity", "–"),
            preset.model.response_scaling,
            preset.guessers,
        ]
        for key, preset in TABLE_1[learners].items()
    ]
    key = "Canini et al.'s Table 1: specificity c, response scaling γ, and the share of guessers ε."
    return f'{table_html(["", "c", "γ", "ε"], rows, digits=2)}<div class="cl-note">{key}</div>'
