"""Generalization as an average over rules (Shepard, 1987; Tenenbaum & Griffiths, 2001).

A category's similarity to a probe x is the posterior probability that its rule h holds x:

    S(x) = sum over h that hold x of P(h | examples),   P(h | examples) ~ P(h) P(examples | h)

Boxes. Each category has its own, which is an interval on every feature. An interval of length s may
lie anywhere, and each of the n examples is likelier in a small box than in a large one:

    P(s) ~ s exp(-s / typical_size)
    P(examples | h) = (volume of h) ** (-strong_sampling * n) if h holds them all, and 0 if not

Stripes. One rule serves all k categories. It picks a feature, cuts it at random places, and gives
each stripe any label. So neighbouring values have labels that form a Markov chain:

    P(a cut between two values) = 1 - exp(-cuts * their distance)
    P(label | h) = (1 - exceptions if h gives that label, and 0 if not) + exceptions / k

A learner who keeps to one stripe rule answers by it, but for lapses. Its earlier answers then tell
which rule it drew, just as labels would, and so a whole test has the likelihood

    P(answers) = sum over h of P(h | examples) * product of P(answer | h)

Every length is a share of its feature's range. `inference/rules/` does the sums.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array, Indices, Mask
from ..core.inputs import as_stimuli
from ..core.learner import Stored
from ..core.model import Model, weights_or_ones
from ..core.rounding import rounding_error
from ..core.training import UNANSWERED, UNTAUGHT, Training
from ..inference.rules import boxes, stripes
from ..settings import flag, number, option, points, weights

_BOXES, _STRIPES = {"form": ("boxes",)}, {"form": ("stripes",)}
# With no lapses, an answer that no rule explains would leave the posterior undefined.
_LEAST_LAPSE = 1e-12


@dataclass(frozen=True, kw_only=True)
class BayesianRules(Model[Training]):
    """Weighs every rule that fits the examples: a box for each category, or stripes for all."""

    form: str = option(
        "boxes",
        {"boxes": "boxes", "stripes": "stripes"},
        "A box around each category's examples, or stripes that divide one feature among them all.",
        label="Rules",
    )
    strong_sampling: float = number(
        1.0,
        "At 1 examples are drawn from the category, so small boxes are likelier. At 0 they only "
        "happen to be in it.",
        symbol="θ",
        high=1,
        only_if=_BOXES,
    )
    typical_size: float = number(
        0.3,
        "The likeliest length of a box before any example, as a share of the feature's range.",
        symbol="ℓ",
        low=1e-6,
        high=1e6,
        usual=(0.03, 3),
        log=True,
        only_if=_BOXES,
    )
    grain: float = number(
        0.05,
        "How much of a feature's range one example covers, so that no box shrinks to a point.",
        symbol="g",
        low=1e-9,
        high=1e3,
        usual=(0.01, 1),
        log=True,
        only_if=_BOXES,
    )
    cuts: float = number(
        2.0,
        "How many cuts a rule is expected to make across a feature's range.",
        symbol="ν",
        low=1e-6,
        high=1e6,
        usual=(0.1, 20),
        log=True,
        only_if=_STRIPES,
    )
    exceptions: float = number(
        0.2,
        "The share of labels that the learner takes to be random, and not the rule's.",
        symbol="ξ",
        low=1e-9,
        high=1,
        usual=(0.01, 0.99),
        only_if=_STRIPES,
    )
    keeps_rule: bool = flag(
        False,
        "Draw one rule and answer by it until the next feedback, instead of averaging over all.",
        label="Keep to one rule",
        only_if=_STRIPES,
    )
    attention: tuple[float, ...] | None = weights(
        "feature",
        "How much each feature counts: it stretches a box's side, or makes stripes on it likelier.",
        symbol="w",
    )
    extent: tuple[tuple[float, ...], ...] | None = points(
        "Points that span the features' ranges. By default all the stimuli that it is given do."
    )

    title = "Bayesian rules"

    @property
    def sees_answers(self) -> bool:
        return self.form == "stripes" and self.keeps_rule

    @property
    def usually_fixed(self) -> tuple[str, ...]:
        # A coarse grain trades off with the other settings, and labels soon outweigh a prior on
        # features. One rule gives one answer, which leaves response scaling nothing to sharpen.
        own = ["grain"] if self.form == "boxes" else ["attention"]
        return (*super().usually_fixed, *own, *(["response_scaling"] if self.sees_answers else []))

    def remember(self, training: Training, rng: np.random.Generator) -> Training:
        return training

    def recall(self, memory: Training, probes: Array) -> Array:
        test, scored = _with_test(memory, probes)
        found = self._log_similarity(test, scored, memory.pool)[:, memory.items.shape[1] :]
        # Categories go outermost in memory: NumPy reduces slowly over a short innermost axis.
        return found.transpose(2, 0, 1).copy().transpose(1, 2, 0)

    def recall_trials(self, trials: Training, scored: Mask, rng: np.random.Generator) -> Array:
        return self._log_similarity(trials, scored, trials.pool)

    def answer_trials(
        self, trials: Training, asked: Mask, uniform: Array, rng: np.random.Generator
    ) -> Indices:
        if not self.sees_answers:
            return super().answer_trials(trials, asked, uniform, rng)
        return stripes.posterior(self._beliefs(trials, trials.pool), trials, asked, uniform).answers

    def weigh_boxes(self, corners: Any, examples: Any) -> tuple[Array, Array]:
        """The prior and the likelihood (r,) of some boxes, each up to a constant factor.

        Parameters
        ----------
        corners : (r, 2, d), the lowest and the highest of each box
        examples : (n, d), of one category
        """
        examples = as_stimuli(examples, "examples")
        stretch = self._stretch(examples)
        corners = np.reshape(corners, (-1, 2, len(stretch)))
        lows, highs, places = corners[:, 0] * stretch, corners[:, 1] * stretch, examples * stretch
        holds = (lows[:, None] <= places - self.grain / 2) & (
            places + self.grain / 2 <= highs[:, None]
        )
        sides = highs - lows
        prior = np.prod(sides * np.exp(-sides / self.typical_size), axis=1)
        likelihood = sides.prod(axis=1) ** (-self.strong_sampling * len(examples))
        return prior, np.where(holds.all(axis=(1, 2)), likelihood, 0.0)

    def _log_similarity(self, trials: Training, scored: Mask, space: Array) -> Array:
        """(b, n, k), with lengths as shares of the ranges of the stimuli `space`."""
        if self.form == "stripes":
            chances = stripes.posterior(self._beliefs(trials, space), trials, scored).labels
            # No label is ever ruled out, though its chance may underflow.
            return np.log(chances.clip(min=1e-300))
        places = (trials.pool - trials.pool[:1]) * (self._stretch(space) / self.typical_size)
        grain = self.grain / self.typical_size
        return boxes.log_gradients(places, trials, scored, self.strong_sampling, grain)

    def _beliefs(self, trials: Training, space: Array) -> stripes.Beliefs:
        def log_odds(noise: float) -> float:
            """Of a label or an answer, under a rule that gives it against one that does not."""
            return math.log1p(trials.category_count * (1 - noise) / noise)

        with np.errstate(divide="ignore"):
            log_prior = np.log(weights_or_ones(self.attention, trials.feature_count))
        return stripes.Beliefs(
            self.cuts / self._ranges(space),
            log_prior,
            log_odds(self.exceptions),
            log_odds(max(self.lapse, _LEAST_LAPSE)) if self.keeps_rule else 0.0,
            self._choice_settings(),
        )

    def _stretch(self, space: Array) -> Array:
        """(d,): what one unit of each feature adds to the side of a box."""
        attention = weights_or_ones(self.attention, space.shape[1])
        return attention / attention.mean() / self._ranges(space)

    def _ranges(self, space: Array) -> Array:
        """(d,). A feature that does not vary borrows the widest range, or 1."""
        space = space if self.extent is None else np.array(self.extent)
        ranges = np.ptp(space, axis=0) if len(space) else np.zeros(space.shape[1])
        ranges[ranges <= rounding_error(space)] = 0
        return np.where(ranges > 0, ranges, ranges.max() or 1.0)

    def describe(self, memory: Training) -> Stored:
        """The middle of the examples in each box, or in each of the likeliest stripes."""
        stimuli, labels = next(memory.each())
        groups, attention = labels, weights_or_ones(self.attention, memory.feature_count)
        if self.form == "stripes" and len(labels):
            test, scored = _with_test(memory, stimuli[None])
            found = stripes.posterior(self._beliefs(test, memory.pool), test, scored)
            attention = found.features[0]
            order = stimuli[:, attention.argmax()].argsort()
            stimuli, labels = stimuli[order], found.labels[0, scored[0]].argmax(axis=1)[order]
            groups = np.cumsum(np.diff(labels, prepend=-1) != 0)
        names, firsts, sizes = np.unique(groups, return_index=True, return_counts=True)
        members = (stimuli[groups == name] for name in names)
        middles = [(each.min(axis=0) + each.max(axis=0)) / 2 for each in members]
        return Stored(
            "region" if self.form == "boxes" else "stripe",
            np.reshape(middles, (-1, memory.feature_count)),
            labels[firsts],
            sizes.astype(float),
            attention=attention,
        )


def _with_test(training: Training, probes: Array) -> tuple[Training, Mask]:
    """The training and then probes (b or 1, m, d) as unanswered trials, and which those are."""
    pool = np.concatenate([training.pool, probes.reshape(-1, training.feature_count)])
    rows = np.arange(len(training.pool), len(pool)).reshape(probes.shape[:2])
    rows = np.broadcast_to(rows, (len(training), probes.shape[1]))

    def then(slots: Indices, filler: int) -> Indices:
        return np.hstack([slots, np.full(rows.shape, filler)])

    items = np.hstack([training.items, rows])
    answers = None if training.answers is None else then(training.answers, UNANSWERED)
    test = Training(pool, items, then(training.labels, UNTAUGHT), training.category_count, answers)
    return test, items >= len(training.pool)
