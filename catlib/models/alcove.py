"""ALCOVE (Kruschke, 1992): exemplar nodes, with associations and attention learned from error."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Indices
from ..compiled import compiled
from ..learner import Stored
from ..model import weights_or_ones
from ..settings import flag, number, option, points
from ..training import UNTAUGHT, Training
from .distance_based import DistanceBased
from .trial_by_trial import (
    Lesson,
    Record,
    Run,
    TrialByTrial,
    blank_record,
    floats,
    integers,
    strongest_links,
)

# A step longer than twice the way to the target makes the error grow, and the weights overflow.
_LONGEST_STEP = 2.0


@dataclass(frozen=True, eq=False)
class Networks(Run):
    """A batch of trained networks, with room for h nodes each.

    Attributes
    ----------
    nodes : (b, h, d)
    node_counts : (b,) how many are in use
    associations : (b, h, k)
    final_attention : (b, d)
    """

    nodes: Array
    node_counts: Indices
    associations: Array
    final_attention: Array


class _Rule(NamedTuple):
    specificity: float
    metric: float
    decay: float
    learning_rate: float
    attention_rate: float
    absent_target: float
    limited_attention: bool
    adds_nodes: bool


@dataclass(frozen=True, kw_only=True)
class Alcove(TrialByTrial[Networks], DistanceBased[Networks]):
    """Links exemplars to categories by trial and error, and learns which features to attend to."""

    response_scaling: float = DistanceBased.redeclare("response_scaling", advanced=True)
    metric: float = DistanceBased.redeclare("metric", advanced=True)
    decay: float = DistanceBased.redeclare("decay", advanced=True)
    attention: tuple[float, ...] | None = DistanceBased.redeclare(
        "attention",
        meaning="How much each feature counts before the first trial.",
        symbol="α",
        advanced=True,
    )
    learning_rate: float = number(
        0.1,
        "How far each error moves the links from nodes to categories.",
        symbol="λw",
        high=10,
        usual=(0.005, 1),
        log=True,
    )
    attention_rate: float = number(
        0.2,
        "How far each error moves attention; 0 keeps it fixed.",
        symbol="λα",
        high=1000,
        usual=(0, 10),
        log=True,
    )
    response_rule: str = option(
        "softmax",
        {"softmax": "softmax", "background_noise": "background noise"},
        "Choice follows exp(decisiveness × output), or the positive part of output plus noise.",
        label="Choice",
    )
    decisiveness: float = number(
        2.0,
        "How firmly the strongest output is chosen.",
        symbol="φ",
        high=1e6,
        usual=(0.2, 20),
        log=True,
        only_if={"response_rule": ("softmax",)},
    )
    background_noise: float = number(
        0.011,
        "The strength that every response has, whatever the outputs.",
        symbol="b",
        above=True,
        high=1e6,
        usual=(0.001, 1),
        log=True,
        only_if={"response_rule": ("background_noise",)},
    )
    absent_target: float | None = option(
        None,
        {None: "−1 for softmax, 0 for background noise", -1.0: "−1", 0.0: "0"},
        "The output that the wrong categories are taught.",
        advanced=True,
    )
    limited_attention: bool = flag(
        False, "Attention keeps its total, so one feature gains only what the others lose."
    )
    nodes: tuple[tuple[float, ...], ...] | None = points(
        "Where the hidden nodes lie. By default each new training stimulus adds one."
    )

    title = "ALCOVE"

    def run(self, trials: Training) -> Networks:
        learners, features = len(trials), trials.feature_count
        if not self.nodes:
            room = min(trials.items.shape[1], len(trials.pool))
            nodes = np.zeros((learners, room, features))
        else:
            nodes = np.tile(self.nodes, (learners, 1, 1))
        counts = np.full(learners, len(self.nodes or ()), dtype=np.intp)
        associations = np.zeros((*nodes.shape[:2], trials.category_count))
        attention = np.tile(weights_or_ones(self.attention, features), (learners, 1))
        state = nodes, counts, associations, attention
        record = blank_record(trials)
        lesson = floats(trials.pool), integers(trials.items), integers(trials.labels)
        _train(self._rule(), lesson, record, *state)
        return Networks(self._log_strength(record[0]), record[1], record[2], *state)

    def recall(self, memory: Networks, probes: Array) -> Array:
        outputs = np.zeros((len(memory.nodes), probes.shape[1], memory.associations.shape[2]))
        state = memory.nodes, memory.node_counts, memory.associations, memory.final_attention
        _test(self._rule(), floats(probes), *state, outputs)
        return self._log_strength(outputs)

    def describe(self, memory: Networks) -> Stored:
        used = slice(memory.node_counts[0])
        nodes, attention = memory.nodes[0, used].copy(), memory.final_attention[0].copy()
        labels = strongest_links(memory.associations[0, used])
        return Stored("node", nodes, labels, np.ones(len(nodes)), attention=attention)

    def _log_strength(self, outputs: Array) -> Array:
        """Kruschke's Eq. 3, or the rule of Nosofsky et al. (1994), ready for the shared choice."""
        if self.response_rule == "softmax":
            return self.decisiveness * outputs
        return np.log(np.maximum(outputs, 0) + self.background_noise)

    def _rule(self) -> _Rule:
        similarity = self.specificity, self.metric, self.decay
        absent = self.absent_target
        if absent is None:
            absent = -1.0 if self.response_rule == "softmax" else 0.0
        learning = self.learning_rate, self.attention_rate, absent
        return _Rule(*similarity, *learning, self.limited_attention, not self.nodes)


@compiled
def _power(value: float, exponent: float) -> float:
    if exponent == 1:
        return value
    return value * value if exponent == 2 else value**exponent


@compiled
def _activation(rule: _Rule, weighted_gaps: float) -> float:
    """Eq. 1, from the sum over features of attention * gap ** metric."""
    return np.exp(-rule.specificity * _power(weighted_gaps, rule.decay / rule.metric))


@compiled
def _test(
    rule: _Rule,
    probes: Array,
    nodes: Array,
    counts: Indices,
    associations: Array,
    attention: Array,
    outputs: Array,
) -> None:
    for learner in range(len(nodes)):
        row = learner if len(probes) > 1 else 0
        for probe in range(probes.shape[1]):
            for node in range(counts[learner]):
                total = 0.0
                for feature in range(probes.shape[2]):
                    gap = abs(nodes[learner, node, feature] - probes[row, probe, feature])
                    total += attention[learner, feature] * _power(gap, rule.metric)
                active = _activation(rule, total)
                for category in range(outputs.shape[2]):
                    outputs[learner, probe, category] += (
                        active * associations[learner, node, category]
                    )


@compiled
def _train(
    rule: _Rule,
    lesson: Lesson,
    record: Record,
    all_nodes: Array,
    counts: Indices,
    all_associations: Array,
    all_attention: Array,
) -> None:
    pool, items, labels = lesson
    outputs, attention_record, count_record = record
    _, room, features = all_nodes.shape
    categories = outputs.shape[2]
    gaps, totals, active = np.empty((room, features)), np.empty(room), np.empty(room)
    errors, step = np.empty(categories), np.empty(features)
    exponent = rule.decay / rule.metric
    for learner in range(len(items)):
        nodes, associations = all_nodes[learner], all_associations[learner]
        attention, count = all_attention[learner], counts[learner]
        for trial in range(items.shape[1]):
            item, label = items[learner, trial], labels[learner, trial]
            familiar, energy = False, 0.0
            for node in range(count):
                total, same = 0.0, True
                for feature in range(features):
                    gap = abs(nodes[node, feature] - pool[item, feature])
                    same &= gap == 0
                    gaps[node, feature] = _power(gap, rule.metric)
                    total += attention[feature] * gaps[node, feature]
                totals[node], active[node] = total, _activation(rule, total)
                familiar |= same
                energy += active[node] ** 2

            for category in range(categories):
                output = 0.0
                for node in range(count):
                    output += associations[node, category] * active[node]  # Eq. 2
                outputs[learner, trial, category] = output
                # Eq. 4b: a humble teacher lets an output overshoot its target.
                if category == label:
                    errors[category] = max(1 - output, 0.0)
                else:
                    errors[category] = min(rule.absent_target - output, 0.0)

            if label != UNTAUGHT:
                if rule.adds_nodes and not familiar:
                    for feature in range(features):
                        nodes[count, feature], gaps[count, feature] = pool[item, feature], 0.0
                    totals[count], active[count] = 0.0, 1.0
                    count, energy = count + 1, energy + 1
                rate = min(rule.learning_rate, _LONGEST_STEP / energy)
                for feature in range(features):
                    step[feature] = 0.0
                for node in range(count):
                    blame = 0.0
                    for category in range(categories):
                        blame += errors[category] * associations[node, category]
                        associations[node, category] += (
                            rate * errors[category] * active[node]
                        )  # Eq. 5
                    # Eq. 6, with the factor that it lacks when metric and decay differ.
                    slope = rule.attention_rate * rule.specificity * blame * active[node]
                    if exponent != 1:
                        total = totals[node]
                        slope *= exponent * total**exponent / total if total > 0 else 0.0
                    for feature in range(features):
                        step[feature] -= slope * gaps[node, feature]
                _shift_attention(attention, step, rule.limited_attention)

            for feature in range(features):
                attention_record[learner, trial, feature] = attention[feature]
            count_record[learner, trial] = count
        counts[learner] = count


@compiled
def _shift_attention(attention: Array, step: Array, keep_total: bool) -> None:
    before, after, mean_step = 0.0, 0.0, 0.0
    if keep_total:
        for feature in range(len(step)):
            before += attention[feature]
            mean_step += step[feature] / len(step)
    for feature in range(len(step)):
        attention[feature] = max(attention[feature] + (step[feature] - mean_step), 0.0)
        after += attention[feature]
    if keep_total and after > 0:
        for feature in range(len(step)):
            attention[feature] *= before / after
