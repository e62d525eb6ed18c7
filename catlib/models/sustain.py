"""SUSTAIN (Love, Medin & Gureckis, 2004): clusters that are recruited by surprise."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Indices, read_only
from ..compiled import compiled
from ..learner import Stored
from ..model import weights_or_ones
from ..settings import SettingError, number, option, points, weights
from ..training import UNLABELLED, UNTAUGHT, Training
from .trial_by_trial import (
    Lesson,
    Record,
    Run,
    TrialByTrial,
    TrialLearner,
    blank_record,
    floats,
    integers,
    strongest_links,
)

#: The most values that a nominal feature may take; each needs an input unit in every cluster.
MAX_LEVELS = 200
# The oldest cluster wins a tie, and rounding must not break one.
_TIE = 1e-12


@dataclass(frozen=True, eq=False)
class InputUnits:
    """The u input units: one for a continuous feature, and one a value for a nominal feature.

    Attributes
    ----------
    owners : (u,) the feature of each unit
    values : (u,) the value that each nominal unit codes, with NaN for "any other"; else None
    """

    owners: Indices
    values: Array | None

    @classmethod
    def nominal(cls, pool: Array) -> "InputUnits":
        levels = [np.append(np.unique(column), np.nan) for column in pool.T]
        owners = np.repeat(np.arange(len(levels)), [len(values) for values in levels])
        return cls(owners, np.concatenate(levels))

    @property
    def share(self) -> float:
        """What a unit adds to its feature's mismatch: two one-hot codes differ in two units."""
        return 1.0 if self.values is None else 0.5

    def encode(self, stimuli: Array) -> Array:
        """(..., u) from (..., d)."""
        if self.values is None:
            return floats(stimuli)
        coded = stimuli[..., self.owners] == self.values
        firsts = np.flatnonzero(np.diff(self.owners, prepend=-1))
        coded[..., np.isnan(self.values)] = ~np.logical_or.reduceat(coded, firsts, axis=-1)
        return floats(coded)

    def decode(self, positions: Array) -> Array:
        """(c, d) from (c, u): a nominal feature's values, averaged by their share."""
        if self.values is None:
            return positions.copy()
        by_feature = self.owners[:, None] == np.unique(self.owners)
        return (positions * np.nan_to_num(self.values)) @ by_feature


class Clusters(NamedTuple):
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


@dataclass(frozen=True, eq=False)
class ClusterRun(Run):
    """`winners` (b, t) is the cluster that learned on each trial, and -1 on an untaught one."""

    winners: Indices
    units: InputUnits
    clusters: Clusters


@dataclass(frozen=True, eq=False)
class SustainLearner(TrialLearner[ClusterRun]):
    @property
    def trial_winners(self) -> Indices:
        """(t,): the cluster that took each trial, numbered in order of recruitment."""
        return read_only(self.memory.winners[0])

    @property
    def assignments(self) -> Indices:
        """(n,): the cluster that took each item in the last pass."""
        return self.trial_winners[len(self.trial_winners) - len(self.training.pool) :]


class _Rule(NamedTuple):
    focus: float
    competition: float
    learning_rate: float
    threshold: float
    unit_share: float


@dataclass(frozen=True, kw_only=True)
class Sustain(TrialByTrial[ClusterRun]):
    """Starts with one cluster, and recruits another whenever an item surprises it."""

    focus: float = number(
        9.01245,
        "How far the most sharply tuned feature outweighs the others.",
        symbol="r",
        high=1000,
        usual=(0, 20),
    )
    competition: float = number(
        1.252233,
        "How little the winning cluster is held back by its rivals.",
        symbol="β",
        high=1000,
        usual=(0.1, 20),
        log=True,
    )
    decisiveness: float = number(
        16.924073,
        "How firmly the strongest output is chosen.",
        symbol="d",
        high=1e6,
        usual=(1, 60),
        log=True,
    )
    learning_rate: float = number(
        0.092327,
        "How far a trial moves the winning cluster, its links and the tuning.",
        symbol="η",
        above=True,
        high=1,
        usual=(0.01, 0.6),
        log=True,
    )
    threshold: float = number(
        0.5,
        "An item without a label recruits a cluster if none is this active.",
        symbol="τ",
        high=1,
        advanced=True,
    )
    tuning: tuple[float, ...] | None = weights(
        "feature", "How sharply each feature is tuned at first.", symbol="λ", advanced=True
    )
    features: str = option(
        "continuous",
        {"continuous": "continuous", "nominal": "nominal"},
        "Values differ by a share of their range, or only match or not. Binary ones do both alike.",
        advanced=True,
    )
    extent: tuple[tuple[float, ...], ...] | None = points(
        "Points that span the features' ranges. By default the items studied so far do.",
        only_if={"features": ("continuous",)},
    )

    title = "SUSTAIN"
    learns_unlabelled = True
    learner_type = SustainLearner

    def check(self, training: Training) -> None:
        super().check(training)
        if self.features == "nominal":
            for feature, column in enumerate(training.pool.T):
                if len(np.unique(column)) > MAX_LEVELS:
                    raise SettingError(
                        f"features='nominal' allows {MAX_LEVELS} values a feature, "
                        f"but column {feature} has {len(np.unique(column))}."
                    )

    def run(self, trials: Training) -> ClusterRun:
        learners, room = trials.items.shape
        if self.features == "nominal":
            units, extent = InputUnits.nominal(trials.pool), None
        else:
            units, extent = InputUnits(np.arange(trials.feature_count), None), self.extent
        known = np.reshape(extent or (), (-1, len(units.owners)))
        starts = (
            weights_or_ones(self.tuning, trials.feature_count),
            known.min(axis=0, initial=np.inf),
            known.max(axis=0, initial=-np.inf),
        )
        clusters = Clusters(
            np.zeros((learners, room, len(units.owners))),
            np.zeros((learners, room, trials.category_count)),
            np.zeros((learners, room), dtype=np.intp),
            np.zeros(learners, dtype=np.intp),
            *(np.tile(start, (learners, 1)) for start in starts),
        )
        record = blank_record(trials)
        winners = np.full((learners, room), -1, dtype=np.intp)
        lesson = units.encode(trials.pool), integers(trials.items), integers(trials.labels)
        _present(self._rule(units), units.owners, lesson, clusters, record, winners)
        return ClusterRun(self.decisiveness * record[0], *record[1:], winners, units, clusters)

    def recall(self, memory: ClusterRun, probes: Array) -> Array:
        # A probe is a trial that teaches nothing, so it takes the loop that training takes.
        units, (learners, _, categories) = memory.units, memory.log_similarity.shape
        pool = probes.reshape(-1, probes.shape[-1])
        items = np.arange(len(pool)).reshape(probes.shape[:2]) + np.zeros((learners, 1), np.intp)
        labels = np.full_like(items, UNTAUGHT)
        record = blank_record(Training(pool, items, labels, categories))
        lesson, no_winners = (units.encode(pool), items, labels), np.empty_like(items)
        _present(self._rule(units), units.owners, lesson, memory.clusters, record, no_winners)
        return self.decisiveness * record[0]

    def describe(self, memory: ClusterRun) -> Stored:
        clusters, winners = memory.clusters, memory.winners[0]
        count = clusters.counts[0]
        sizes = np.bincount(winners[winners >= 0], minlength=count) / self.passes
        centers = memory.units.decode(clusters.positions[0, :count])
        labels = strongest_links(clusters.associations[0, :count])
        return Stored("cluster", centers, labels, sizes, attention=clusters.tuning[0].copy())

    def _rule(self, units: InputUnits) -> _Rule:
        return _Rule(self.focus, self.competition, self.learning_rate, self.threshold, units.share)


@compiled
def _present(
    rule: _Rule,
    owners: Indices,
    lesson: Lesson,
    state: Clusters,
    record: Record,
    winners: Indices,
) -> None:
    pool, items, labels = lesson
    outputs, tuning_record, count_record = record
    room, features = state.labels.shape[1], state.tuning.shape[1]
    mismatch, active, salience = np.empty((room, features)), np.empty(room), np.empty(features)
    for learner in range(len(items)):
        positions, links = state.positions[learner], state.associations[learner]
        tuning, lows, highs = state.tuning[learner], state.lows[learner], state.highs[learner]
        count = state.counts[learner]
        _weigh_features(tuning, rule.focus, salience)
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
                _weigh_features(tuning, rule.focus, salience)

            for feature in range(features):
                tuning_record[learner, trial, feature] = tuning[feature]
            count_record[learner, trial] = count


@compiled
def _weigh_features(tuning: Array, focus: float, salience: Array) -> None:
    """Each feature's share of tuning ** focus, without overflow."""
    sharpest, total = 0.0, 0.0
    for value in tuning:
        sharpest = max(sharpest, value)
    for feature in range(len(tuning)):
        salience[feature] = (tuning[feature] / sharpest) ** focus
        total += salience[feature]
    for feature in range(len(tuning)):
        salience[feature] /= total


@compiled
def _compete(
    rule: _Rule,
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
            share = gap / span if span > 0 else 1.0 * (gap > 0)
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


@compiled
def _widen(lows: Array, highs: Array, stimulus: Array) -> bool:
    widened = False
    for unit, value in enumerate(stimulus):
        if not lows[unit] <= value <= highs[unit]:
            lows[unit], highs[unit], widened = min(lows[unit], value), max(highs[unit], value), True
    return widened


@compiled
def _surprised(rule: _Rule, label: int, links: Array, strength: float, activation: float) -> bool:
    """Eqs. 10 and 11: the label's output does not lead, or an unlabelled item is unfamiliar."""
    if label == UNLABELLED:
        return activation < rule.threshold
    for category in range(len(links)):
        if category != label and links[category] * strength >= links[label] * strength:
            return True
    return False


@compiled
def _find_twin(positions: Array, labels: Indices, count: int, stimulus: Array, label: int) -> int:
    """The cluster with this very position and label, or -1."""
    for cluster in range(count):
        same = labels[cluster] == label
        for unit in range(len(stimulus)):
            same &= positions[cluster, unit] == stimulus[unit]
        if same:
            return cluster
    return -1


@compiled
def _adapt(
    rule: _Rule, stimulus: Array, label: int, strength: float, position: Array, links: Array
) -> None:
    """Move the winner to the stimulus (Eq. 12) and its links to humble targets (Eqs. 9 and 14)."""
    for unit in range(len(stimulus)):
        position[unit] += rule.learning_rate * (stimulus[unit] - position[unit])
    if label != UNLABELLED:
        for category in range(len(links)):
            output = links[category] * strength
            target = max(output, 1.0) if category == label else min(output, 0.0)
            links[category] += rule.learning_rate * (target - output) * strength
