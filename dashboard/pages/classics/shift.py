"""Accuracy on typical items and on exceptions, over training."""

from dataclasses import dataclass
from typing import Any

import catlib
from catlib.classics import Experiment, PrototypeShift
from catlib.core.model import Model
from catlib.stimuli.classic import EXCEPTION_ITEMS, EXCEPTION_LABELS

from ... import theme
from ...layout import card, grid
from ...plots.curves import Curve, Curves
from ...plots.drawings import binary_items, strip
from ...view import TryThis
from .running import Simulation
from .shared import Classic, ClassicView, learner, signature

# The two categories are mirror images, so what weighs one against the other changes nothing.
_UNUSED = ("pooling", "base_rates", "shared_noise")


@dataclass(frozen=True, kw_only=True)
class State(Classic):
    model: Model[Any] = learner(
        catlib.Alcove(specificity=0.7, learning_rate=0.05), "binary", *_UNUSED
    )


class ShiftView(ClassicView):
    slug = "shift"
    title = "Exceptions"
    question = "Are the odd members of a category learned last?"
    hint = (
        "Smith & Minda (1998) gave each category one odd item that looks like the other category. "
        "People first got it wrong, as if they knew only the average (a prototype), and later did "
        "better, as if they remembered examples. The dots are people in a repeat by Devraj et al. "
        "(2024)."
    )
    first_step = "Press “Always a prototype”."
    dispute = (
        "Nosofsky & Zaki (2002) replied that exemplars alone fit these data, if settings such as "
        "response scaling change with practice. Here one set serves throughout, which denies them"
        " that."
    )
    state_type = State
    design = PrototypeShift()
    published = "devraj2024"
    suggestions = (
        TryThis(
            "Always a prototype",
            "A prototype learner misjudges the exceptions for ever: more practice does not move "
            "the centre of a category.",
            {"model": catlib.Prototype()},
        ),
        TryThis(
            "Always exemplars",
            "With its settings fixed, an exemplar learner is as good after one pass as after "
            "forty, because every similarity grows by the same factor.",
            {"model": catlib.Exemplar(specificity=2)},
        ),
        TryThis(
            "Clusters as needed",
            "The HDP starts with few clusters, and gives an exception its own once repeats have "
            "made the case for it. So it moves from one pattern to the other.",
            {"model": catlib.Hdp()},
        ),
    )

    def build_figures(self) -> Any:
        self._curves = Curves(
            "accuracy",
            "",
            "Passes through the 14 items",
            "share of right answers",
            y_range=(-0.02, 1.02),
            x_axis_type="log",
        )
        self._curves.figure.xaxis.ticker = list(PrototypeShift.columns)
        items, labels = EXCEPTION_ITEMS, EXCEPTION_LABELS
        pictures = (
            binary_items(f"Category {name}", items[labels == code], labels[labels == code], [6])
            for code, name in enumerate("AB")
        )
        design = card(
            "A prototype, five typical items and an exception (outlined)", strip(pictures)
        )
        return grid(design, self._curves.plot, rows=(0, 1))

    def draw_figures(self, experiment: Experiment, simulation: Simulation | None) -> None:
        passes, title = PrototypeShift.columns, ""
        curves = [Curve("chance", passes, [0.5] * len(passes), theme.BASELINE, dashed=True)]
        if simulation:
            title, color = signature(simulation.outcome)
            inks = theme.MUTED, theme.FAINT, color
            for row, y, ink in zip(experiment.rows, simulation.outcome.values, inks, strict=True):
                curves.append(Curve(str(row), passes, y, ink))
        if experiment.human is not None:
            rows = {"typical items": theme.FAINT, "exceptions": theme.PEOPLE}.items()
            for (row, ink), y in zip(rows, experiment.human[1:], strict=True):
                curves.append(Curve(f"people: {row}", passes, y, ink, dots=True, line=False))
        self._curves.plot.title = title
        self._curves.show(curves)
