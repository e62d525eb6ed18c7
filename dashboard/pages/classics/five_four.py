"""Answers to the sixteen items of the 5-4 structure."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import catlib
from catlib.classics import Experiment, FiveFour
from catlib.core.model import Model
from catlib.stimuli.classic import FIVE_FOUR_LABELS

from ...layout import card, grid
from ...plots.bars import Bar, Bars
from ...plots.curves import Curves
from ...plots.drawings import five_four_items, strip
from ...sources.of_class import whose_people
from ...view import TryThis
from .running import Simulation
from .shared import (
    Classic,
    ClassicView,
    curve_of,
    learner,
    outcomes,
    signature,
)

_PAIR = f"first ({FiveFour.columns[0]})", f"second ({FiveFour.columns[1]})"


@dataclass(frozen=True, kw_only=True)
class State(Classic):
    model: Model[Any] = learner(catlib.Exemplar(specificity=1.5), "binary")
    people: str = whose_people()


class FiveFourView(ClassicView):
    slug = "five-four"
    title = "5-4"
    question = "Is the most typical item the easiest?"
    hint = (
        "Each column is an item, and those of Category A are mostly filled. So the first outlined "
        "item is a more typical A than the second. Yet people get the second right more often "
        "(Medin & Schaffer, 1978), as it has close neighbours in A. Models that remember examples "
        "can do the same."
    )
    first_step = "Press “Prototypes disagree” to see a model fail."
    dispute = (
        "Minda & Smith (2002) argued that prototypes fit single people better on this structure. "
        "Zaki et al. (2003) replied that exemplars win once both may respond as firmly."
    )
    state_type = State
    design = FiveFour()
    published = "medin1978"
    suggestions = (
        TryThis(
            "Prototypes disagree",
            "A prototype learner finds 1110 easier, unlike people. Press Fit: no specificity or "
            "scaling turns that around. It must also keep how the features go together: click "
            "Prototype in the list.",
            {"model": catlib.Prototype(specificity=1.5)},
        ),
        TryThis(
            "Two blocks are enough",
            "With only two summaries for each category, the order is already that of people. The "
            "result counts against one centre for each category; it does not prove that every "
            "exemplar is kept.",
            {"model": catlib.VaryingAbstraction(clusters=2, specificity=1.5)},
        ),
    )

    def build_figures(self) -> Any:
        self._pair = Bars("pair", "The two outlined items", "share of right answers", limit=1)
        axes: dict[str, Any] = {"y_range": (-0.03, 1.03), "ticks": FiveFour.columns}
        self._all = Curves("items", "Every item", "As, Bs and new items", "share called A", **axes)
        self._all.figure.xaxis.major_label_orientation = "vertical"
        self._all.plot.note = "People were tested at the end; a model, during learning."
        design = card(
            "Each column is an item, read downwards: filled is 1, and hollow 0",
            strip(five_four_items()),
        )
        plots = grid(self._pair.plot, self._all.plot, columns=(1, 1.1))
        return grid(design, plots, rows=(0, 1))

    def draw_figures(self, experiment: Experiment, simulation: Simulation | None) -> None:
        bars, curves = [], []
        for outcome in outcomes(experiment, simulation):
            (values,), color = outcome.values, signature(outcome)[1]
            who = "Model" if outcome.model else "People"
            bars += [Bar(f"{who}: {item}", values[at], color) for at, item in enumerate(_PAIR)]
            for label in (0, 1, -1):
                (places,) = np.nonzero(label == FIVE_FOUR_LABELS)
                curves.append(curve_of(outcome, places, values[places]))
        self._pair.show(bars)
        self._all.show(curves)
