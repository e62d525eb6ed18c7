"""Answers and attention in Nosofsky's four conditions."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import catlib
from catlib.classics import AttentionShifts
from catlib.core.model import Model
from catlib.stimuli.classic import ATTENTION_CONDITIONS, ATTENTION_LABELS

from ...layout import card, grid
from ...plots.drawings import dials, strip
from ...view import TryThis
from .facets import FacetsView
from .shared import Classic, learner, own_attention

ALCOVE = catlib.Alcove(decisiveness=1.3, learning_rate=0.05, attention_rate=0.2)
# Of size and of angle, about their middles.
_STEPS = np.arange(4) - 1.5


@dataclass(frozen=True, kw_only=True)
class State(Classic):
    model: Model[Any] = learner(ALCOVE, "dials")
    attention_by_condition: bool = own_attention()


class AttentionView(FacetsView):
    slug = "attention"
    title = "Attention"
    question = "Do learners come to attend to the feature that matters?"
    hint = (
        "Nosofsky (1989) taught people four ways to sort the same 16 shapes. Their answers hardly "
        "depend on angle when size decides the category, and depend on it fully when angle does: "
        "they have learned where to look. Black dots are people, and lines a model."
    )
    first_step = "Choose another Model. Does it follow them?"
    dispute = (
        "Nosofsky held that people find the weights that serve them best. Ashby & Lee (1991) "
        "explained such data by decision boundaries, and a sharp boundary can pass this test too."
    )
    state_type = State
    design = AttentionShifts()
    places, joined = (0.235 * _STEPS[:, None] + 0.055 * _STEPS).ravel(), 4
    published = "nosofsky1989"
    suggestions = (
        TryThis(
            "Nosofsky's model",
            "His exemplar model has new weights in each condition: here, those that serve it best. "
            "Turn off Attention by condition, and one set must serve all four.",
            {"model": catlib.Exemplar(metric=2, decay=2), "attention_by_condition": True},
        ),
        TryThis(
            "What the models miss",
            "SUSTAIN learns where to look too. But in the criss-cross, where both features matter, "
            "people gave angle four fifths of their attention. As set here, it does not.",
            {"model": catlib.Sustain(decisiveness=5)},
        ),
    )

    def build_figures(self) -> Any:
        titles = "In detail: how often each shape is called orange", "Attention to angle"
        names = (name.capitalize() for name in ATTENTION_CONDITIONS)
        pictures = strip(map(dials, names, ATTENTION_LABELS), "cl-over-axes")
        design = card(
            "Four ways to sort. Coloured shapes are taught, and grey ones only tested", pictures
        )
        axes = "small to large: a line is one size at four angles", "share", "weight"
        answers, summary = self.facets("answers", titles, axes, 1, y_range=(-0.08, 1.08))
        return grid(design, summary, answers, rows=(0, 1, 1.25))
