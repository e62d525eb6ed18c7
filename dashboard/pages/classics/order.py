"""How the order of unlabelled items decides their sorting."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from bokeh.models import NumeralTickFormatter, Span

import catlib
from catlib.classics import Experiment, OrderEffect
from catlib.classics.order_effect import PEOPLE, sorting
from catlib.core.model import Model
from catlib.stimuli.classic import ORDERS

from ... import theme
from ...layout import card, grid
from ...plots.bars import Bar, Bars
from ...plots.drawings import binary_items, strip
from ...view import TryThis
from ...widgets.bridge import Key
from .running import Simulation
from .shared import Classic, ClassicView, learner, signature

# Nothing is labelled and nothing is answered.
_UNUSED = (
    *("priors", "label_prior", "response_scaling", "decisiveness", "mental_samples", "base_rates"),
    "Sustain.competition",
)
_CAPTIONS = (
    "Front order: at first, the top two features go together",
    "End order: at first, the bottom two go together",
)


@dataclass(frozen=True, kw_only=True)
class State(Classic):
    model: Model[Any] = learner(
        catlib.Rational(inference="particles"), "binary", *_UNUSED, labelled=False
    )


class OrderView(ClassicView):
    slug = "order"
    title = "Order"
    question = "Do first impressions decide the categories?"
    hint = (
        "Anderson & Matessa showed people the same 16 items in two orders, and asked them to form "
        "groups. People tended to group by whichever features went together in the first few "
        "items. If order did not matter, the bars would stop at the dashed line."
    )
    first_step = "Press “Commit at once” for a learner that always follows the order."
    dispute = (
        "Anderson took the effect to show that people commit to one sorting as they go. Sanborn "
        "et al. (2010) read it as an ideal learner's sampling, cut down to very few hypotheses."
    )
    state_type = State
    design = OrderEffect()
    credit = "Human data: as reported by Sanborn, Griffiths & Navarro (2010)."
    suggestions = (
        TryThis(
            "Commit at once",
            "A learner that always takes the best cluster and never looks back follows the order "
            "every time: far more than people do.",
            {"model": catlib.Rational(inference="local_map")},
        ),
        TryThis(
            "Keep 100 hypotheses",
            "With 100 particles the learner is nearly ideal, and the effect all but goes. People "
            "look more like a single particle.",
            {"model": catlib.Rational(inference="particles", particles=100)},
        ),
    )

    def build_figures(self) -> Any:
        self._sorted = strip((), "cl-stacked")
        self._bars = Bars(
            "shares",
            "Who groups as the first items suggest?",
            "Share of learners",
            limit=1,
            written=".1%",
        )
        look: Any = {"line_color": theme.INK, "line_dash": "dashed", "line_width": 2.5}
        self._bars.figure.xaxis.formatter = NumeralTickFormatter(format="0%")
        self._bars.figure.add_layout(Span(location=0.5, dimension="height", **look))
        self._bars.plot.legend = [Key("no effect", theme.INK, "dash")]
        design = card(
            "An item is a column of four features; a colour is one model learner's group",
            self._sorted,
        )
        return grid(design, self._bars.plot, rows=(0, 1))

    def draw_figures(self, experiment: Experiment, simulation: Simulation | None) -> None:
        bars = [Bar("People", PEOPLE, theme.PEOPLE)]
        clusters = np.full(ORDERS.shape[:2], -1)
        if simulation and (model := simulation.outcome.model):
            name, color = signature(simulation.outcome)
            front, end, both = simulation.outcome.values[0]
            bars += [Bar(name, both, color), Bar("… in the front order", front, color)]
            bars += [Bar("… in the end order", end, color)]
            rng = np.random.default_rng(simulation.seed)
            clusters = np.array([sorting(model, items, rng) for items in ORDERS])
        self._bars.show(bars)
        self._sorted.value = "".join(map(binary_items, _CAPTIONS, ORDERS, clusters))
