"""Generalization as an average over rules, from strong to weak sampling, beside people."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from catlib.arrays import Array
from catlib.classics.rock_ratings import THEIR_EXAMPLES, Ratings
from catlib.models.bayesian_rules import BayesianRules
from catlib.settings import Settings

from ...layout import button, counted, grid, row, section
from ...sources.control import DataSource
from ...state import text
from ...view import TryThis, View
from ...widgets.bridge import Pointer
from .ratings import RatingCards
from .rule_table import LARGEST, RuleTable

MAX_EXAMPLES = 12
#: The rules that are drawn: those that end on a half centimetre, the shortest first.
RULES = np.array(sorted(itertools.combinations(np.arange(7) / 2, 2), key=np.ptp))
SIZES = np.linspace(0, LARGEST, 151)
_THEIRS = ";".join(f"{size:.2f}" for size in THEIR_EXAMPLES)
_SIZE = r"[0-2]\.\d\d"


@dataclass(frozen=True, kw_only=True)
class Sampling(Settings):
    strong_sampling: float = BayesianRules.redeclare(
        "strong_sampling", only_if={}, label="Weak to strong sampling"
    )
    typical_size: float = BayesianRules.redeclare(
        "typical_size",
        default=0.4,
        low=0.01,
        high=10,
        usual=(0.05, 2),
        only_if={},
        label="Prior: usual width",
        meaning="The likeliest width of a rule before any example, as a share of the 3 cm.",
    )
    rocks: str = text(
        "1.25;1.65;1.35", f"{_SIZE}(;{_SIZE}){{0,{MAX_EXAMPLES - 1}}}", "Each example's size."
    )

    @property
    def examples(self) -> Array:
        return np.array(self.rocks.split(";"), dtype=float).clip(0.05, LARGEST - 0.05)

    @property
    def model(self) -> BayesianRules:
        return BayesianRules(
            strong_sampling=self.strong_sampling,
            typical_size=self.typical_size,
            grain=0.01,
            extent=((0,), (LARGEST,)),
        )


@dataclass(frozen=True, eq=False)
class Weighed:
    """What the model makes of the visitor's examples.

    Attributes
    ----------
    weights : the prior, likelihood and posterior of each of the `RULES`
    gradients : at the `SIZES`, after each of the examples
    ratings : once they have been downloaded and fitted
    """

    weights: tuple[Array, Array, Array]
    gradients: list[Array]
    ratings: Ratings | None


def gradient(model: BayesianRules, examples: Array) -> Array:
    return np.exp(model.learn(examples, ["yes"] * len(examples)).log_similarity(SIZES)[:, 0])


class Rules(View[Sampling, Weighed]):
    slug = "rules"
    title = "Rules"
    question = "Many rules could explain a few examples. Which should you believe?"
    hint = (
        "The white dots are the sizes of rocks known to belong together. Each bar above them is a "
        "possible rule, such as “1 to 2 cm”. A rule that misses a dot is out, and darker rules are "
        "believed more. Together they give the purple curve. The two small charts show real "
        "people."
    )
    first_step = "Press “Add one” a few times, and watch the curve."
    state_type = Sampling
    suggestions = (
        TryThis(
            "Shepard's law",
            "Each rule has sharp edges. Yet after one example their average falls away "
            "exponentially, as similarity does in the exemplar model.",
            {"rocks": "1.25"},
        ),
        TryThis(
            "Twelve small rocks",
            "Strong sampling: the examples were drawn from the category. If it held large rocks, "
            "twelve small ones would be a suspicious coincidence, so the gradient closes in.",
            {"rocks": _THEIRS},
        ),
        TryThis(
            "Only small rocks were tested",
            "Weak sampling: the same twelve, but nobody looked at a large rock. Every rule that "
            "holds them is as likely to give them, so after the first two they teach nothing.",
            {"rocks": _THEIRS, "strong_sampling": 0.0},
        ),
    )

    def build(self) -> tuple[list[Any], Any]:
        self._table, self._held = RuleTable(RULES), 0
        self._ratings: Ratings | None = None
        self._table.plot.on_pointer(self._point)
        self._cards = RatingCards()
        self._source = DataSource(self, "Hayes et al.'s ratings")
        self._add = button("Add one", self._add_example, tooltip="Or click beside the examples.")
        self._remove = button("Remove one", lambda: self._place(self.state.examples[:-1]))
        controls = [
            section("Examples"),
            row(self._add, self._remove),
            section("The learner"),
            *self.controls("strong_sampling", "typical_size"),
            section("People"),
            self._source.widget,
        ]
        return controls, grid(self._table.plot, self._cards.widget, columns=(1.5, 1))

    def explained(self, state: Sampling) -> BayesianRules:
        return state.model

    def compute(self, state: Sampling) -> Iterator[Weighed]:
        model, examples = state.model, state.examples
        prior, likelihood = model.weigh_boxes(RULES, examples)
        weights = prior, likelihood, prior * likelihood / (prior @ likelihood)
        gradients = [gradient(model, examples[: count + 1]) for count in range(len(examples))]
        people = self._source.published("hayes2019")
        yield Weighed(weights, gradients, self._ratings)
        if self._ratings is None and people:
            self._ratings = Ratings.of(people.trials)
            yield Weighed(weights, gradients, self._ratings)

    def draw(self, state: Sampling, result: Weighed) -> None:
        count, left = len(state.examples), np.count_nonzero(result.weights[1])
        self._table.show(result.weights, SIZES, result.gradients, state.examples)
        self._table.plot.note = (
            f"After {counted(count, 'example')}, {left} of these {len(RULES)} rules "
            f"{'is' if left == 1 else 'are'} left. Prior: belief before the examples. "
            "Likelihood: how well a rule explains them. Posterior: belief after. Click to add an "
            "example, or drag one."
        )
        self._add.disabled, self._remove.disabled = count == MAX_EXAMPLES, count == 1
        self._cards.show(result.ratings)
        self._source.show("hayes2019")

    def table(self, state: Sampling, result: Weighed) -> pd.DataFrame:
        return pd.DataFrame({"size": SIZES, "gradient": result.gradients[-1]})

    def statements(self, state: Sampling) -> str:
        return f"""examples = {state.examples.tolist()}
learner = catlib.{state.model.as_code()}.learn(examples, ["yes"] * len(examples))
table = pd.DataFrame({{"size": np.linspace(0, {LARGEST}, {len(SIZES)})}})
table["gradient"] = np.exp(learner.log_similarity(table[["size"]])[:, 0])
"""

    def _point(self, pointer: Pointer) -> None:
        """A press takes hold of an example nearby. Elsewhere, or with Shift, it makes a new one."""
        examples = self.state.examples
        if pointer.kind == "press":
            gaps = np.abs(examples - pointer.x)
            if (pointer.shift or gaps.min() > 0.08) and len(examples) < MAX_EXAMPLES:
                examples, gaps = np.append(examples, pointer.x), np.append(gaps, -1)
            self._held = int(gaps.argmin()) if pointer.x <= LARGEST + 0.1 else -1
        if 0 <= self._held < len(examples):
            # Between the tenths of a centimetre, so that no example lies on the end of a rule.
            examples[self._held] = (np.floor(10 * pointer.x) + 0.5) / 10
            self._place(examples)

    def _add_example(self) -> None:
        """The next repeats the sizes so far, so that only their number changes."""
        examples = self.state.examples
        self._place(np.append(examples, examples[len(examples) - len(set(examples))]))

    def _place(self, examples: Array) -> None:
        rocks = ";".join(f"{size:.2f}" for size in examples.clip(0.05, LARGEST - 0.05))
        if 0 < len(examples) <= MAX_EXAMPLES and rocks != self.state.rocks:
            self.set(rocks=rocks)
