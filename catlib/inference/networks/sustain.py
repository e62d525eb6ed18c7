"""SUSTAIN's equations (Love, Medin & Gureckis, 2004), compiled over a batch of learners."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Indices
from ...core.training import UNLABELLED, UNTAUGHT
from ..compiled import STEPS_BETWEEN_YIELDS, compiled, inlined, part
from . import Lesson, Record

# The oldest cluster wins a tie, and rounding must not break one.
_TIE = 1e-12


class SustainRule(NamedTuple):
    focus: float
    competition: float
    learning_rate: float
    threshold: float
    unit_share: float
    #: (u,) the gap on each input unit that rounding alone can leave.
    rounding: Array


class SustainState(NamedTuple):
    """The state of a batch of learners, with room for c clusters each.

    Attributes
    ----------
    positions : (b, c, u)
    associations : (b, c, k)
    labels : (b, c) of the trial that recruited each
    counts : (b,) how many are in use
    tuning : (b, d)
    lows, highs : (b, u) the range of each input unit so far
    """

    positions: Array
    associations: Array
    labels: Indices
    counts: Indices
    tuning: Array
    lows: Array
    highs: Array


@compiled
def present(
    rule: SustainRule,
    owners: Indices,
    lesson: Lesson,
    state: SustainState,
    record: Record,
    winners: Indices,
) -> Iterator[None]:
    """Take each learner through its trials, changing `state` and filling in the records."""
    pool, items, labels = lesson
    outputs, tuning_record, count_record = record
    room, features = state.labels.shape[1], state.tuning.shape[1]
    mismatch, active, salience = np.empty((room, features)), np.empty(room), np.empty(features)
    steps = 0
    for learner in range(len(items)):
        positions, links = state.positions[learner], state.associations[learner]
        tuning, lows, highs = state.tuning[learner], state.lows[learner], state.highs[learner]
        count = state.counts[learner]
        weigh_features(tuning, rule.focus, salience)
        for trial in range(items.shape[1]):
            stimulus, label = pool[items[learner, trial]], labels[learner, trial]
            view = rule, owners, stimulus, positions, tuning, salience, lows, highs
            winner, strength = _compete(*view, count, mismatch, active)
            for category in range(links.shape[1] if count else 0):
                outputs[learner, trial, category] = links[winner, category] * strength  # Eq. 7

            if label != UNTAUGHT:
                if _widen(lows, highs, stimulus):
                    winner, strength = _compete(*view, count, mismatch, active)
                if count == 0 or _surprised(rule, label, links[winner], strength, active[winner]):
                    twin = _find_twin(positions, state.labels[learner], count, stimulus, label)
                    if twin < 0:
                        for unit in range(len(stimulus)):
                            positions[count, unit] = stimulus[unit]
                        state.labels[learner, count] = label
                        count += 1
                        state.counts[learner] = count
                        winner, strength = _compete(*view, count, mismatch, active)
                    elif twin != winner:
                        winner, strength = twin, 0.0
                winners[learner, trial] = winner
                _adapt(rule, stimulus, label, strength, positions[winner], links[winner])
                for feature in range(features):
                    miss = tuning[feature] * mismatch[winner, feature]
                    tuning[feature] += rule.learning_rate * np.exp(-miss) * (1 - miss)  # Eq. 13
                weigh_features(tuning, rule.focus, salience)

            for feature in range(features):
                tuning_record[learner, trial, feature] = tuning[feature]
            count_record[learner, trial] = count
            steps += 4 * (count + 1) * len(stimulus)
            if steps > STEPS_BETWEEN_YIELDS:
                steps = 0
                yield


@part
def weigh_features(tuning: Array, focus: float, salience: Array) -> None:
    """Each feature's share of tuning ** focus, without overflow."""
    sharpest, total = 0.0, 0.0
    for value in tuning:
        sharpest = max(sharpest, value)
    for feature in range(len(tuning)):
        salience[feature] = (tuning[feature] / sharpest) ** focus
        total += salience[feature]
    for feature in range(len(tuning)):
        salience[feature] /= total


@inlined
def _compete(
    rule: SustainRule,
    owners: Indices,
    stimulus: Array,
    positions: Array,
    tuning: Array,
    salience: Array,
    lows: Array,
    highs: Array,
    count: int,
    mismatch: Array,
    active: Array,
) -> tuple[int, float]:
    """Fill in mismatch and activation (Eqs. 4 and 5); give the winner and its output (Eq. 6)."""
    winner = 0
    for cluster in range(count):
        for feature in range(len(tuning)):
            mismatch[cluster, feature] = 0.0
        for unit in range(len(stimulus)):
            gap, span = abs(stimulus[unit] - positions[cluster, unit]), highs[unit] - lows[unit]
            # On a unit that has never varied, any difference is a whole mismatch.
            share = gap / span if span > 0 else 1.0 * (gap > rule.rounding[unit])
            mismatch[cluster, owners[unit]] += rule.unit_share * share
        total = 0.0
        for feature in range(len(tuning)):
            total += salience[feature] * np.exp(-tuning[feature] * mismatch[cluster, feature])
        active[cluster] = total
        if total > active[winner] * (1 + _TIE):
            winner = cluster
    if count == 0 or active[winner] == 0:
        return winner, 0.0
    rivalry = 1.0
    for cluster in range(count):
        if cluster != winner:
            rivalry += (active[cluster] / active[winner]) ** rule.competition
    return winner, active[winner] / rivalry


@part
def _widen(lows: Array, highs: Array, stimulus: Array) -> bool:
    widened = False
    for unit, value in enumerate(stimulus):
        if not lows[unit] <= value <= highs[unit]:
            lows[unit], highs[unit], widened = min(lows[unit], value), max(highs[unit], value), True
    return widened


@part
def _surprised(
    rule: SustainRule, label: int, links: Array, strength: float, activation: float
) -> bool:
    """Eqs. 10 and 11: the label's output does not lead, or an unlabelled item is unfamiliar."""
    if label == UNLABELLED:
        return activation < rule.threshold
    for category in range(len(links)):
        if category != label and links[category] * strength >= links[label] * strength:
            return True
    return False


@part
def _find_twin(positions: Array, labels: Indices, count: int, stimulus: Array, label: int) -> int:
    """The cluster with this very position and label, or -1."""
    for cluster in range(count):
        same = labels[cluster] == label
        for unit in range(len(stimulus)):
            same &= positions[cluster, unit] == stimulus[unit]
        if same:
            return cluster
    return -1


@part
def _adapt(
    rule: SustainRule, stimulus: Array, label: int, strength: float, position: Array, links: Array
) -> None:
    """Move the winner to the stimulus (Eq. 12) and its links to humble targets (Eqs. 9 and 14)."""
    for unit in range(len(stimulus)):
        position[unit] += rule.learning_rate * (stimulus[unit] - position[unit])
    if label != UNLABELLED:
        for category in range(len(links)):
            output = links[category] * strength
            target = max(output, 1.0) if category == label else min(output, 0.0)
            links[category] += rule.learning_rate * (target - output) * strength
