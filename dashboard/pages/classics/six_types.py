"""Learning curves for the six types."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import catlib
from catlib.classics import SixTypes
from catlib.core.model import Model

from ...layout import card, grid
from ...plots.drawings import six_cubes, strip
from ...sources.of_class import whose_people
from ...view import TryThis
from .facets import FacetsView
from .shared import Classic, learner, own_attention

# Our fit to the curves of Nosofsky et al. (1994), rounded.
ALCOVE = catlib.Alcove(
    response_rule="background_noise",
    limited_attention=True,
    specificity=2,
    learning_rate=0.2,
    attention_rate=3,
)


@dataclass(frozen=True, kw_only=True)
class State(Classic):
    model: Model[Any] = learner(ALCOVE, "binary")
    attention_by_condition: bool = own_attention()
    people: str = whose_people()


class SixTypesView(FacetsView):
    slug = "six-types"
    title = "Six types"
    question = "Why are some categories harder to learn?"
    hint = (
        "Shepard, Hovland & Jenkins (1961) split eight objects into two fours in every possible "
        "way. Type I needs one feature, II needs two, III to V are rules with exceptions, and VI "
        "must be learned by heart. Each edge of a cube is a change in one feature."
    )
    first_step = "Press “Freeze attention”, and watch Type II."
    dispute = (
        "Type II's lead over IV may depend on telling people to look for a rule (Kurtz et al., "
        "2013), and it reverses with colours, whose features blend (Nosofsky & Palmeri, 1996)."
    )
    state_type = State
    design = SixTypes()
    places, joined = np.linspace(-0.44, 0.44, 16), 16
    published = "nosofsky1994"
    suggestions = (
        TryThis(
            "Freeze attention",
            "Without attention learning, type II becomes harder than type IV. People found it "
            "easier, perhaps because they can ignore one of its features.",
            {"model": ALCOVE.replace(attention_rate=0)},
        ),
        TryThis(
            "One prototype is not enough",
            "In types II and VI both categories have the same centre, so a learner that keeps only "
            "the centres never beats chance on them.",
            {"model": catlib.Prototype(specificity=3)},
        ),
        TryThis(
            "Clusters do it too",
            "SUSTAIN gets the same order by another route: a hard type is one that needs many "
            "clusters.",
            {"model": catlib.Sustain()},
        ),
    )

    def build_figures(self) -> Any:
        plots = self.facets(
            "errors",
            ("How quickly each type is learned", "Mean share of errors for each type"),
            ("each type, from its first trials to its last", "share of errors", "errors"),
            0.7,
        )
        self._summary.figure.y_range.start = 0
        design = card(
            "Each corner is an object, and each colour a category",
            strip(six_cubes(), "cl-over-axes"),
        )
        return grid(design, *plots, rows=(0, 1.6, 1))
