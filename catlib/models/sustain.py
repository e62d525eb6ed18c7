"""SUSTAIN (Love, Medin & Gureckis, 2004): clusters that are recruited by surprise."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, Indices, read_only
from ..core.learner import Stored
from ..core.model import weights_or_ones
from ..core.rounding import rounding_error
from ..core.training import Training
from ..inference.networks.sustain import SustainRule, SustainState, present, weigh_features
from ..settings import SettingError, number, option, points, weights
from .trial_by_trial import (
    TrialByTrial,
    TrialHistory,
    TrialLearner,
    as_lesson,
    as_loop_state,
    as_test_trials,
    blank_record,
    strongest_links,
)

#: The most values that a nominal feature may take; each needs an input unit in every cluster.
MAX_LEVELS = 200


@dataclass(frozen=True, eq=False)
class InputUnits:
    """The u input units: one for a continuous feature, and one a value for a nominal feature.

    Attributes
    ----------
    owners : (u,) the feature of each unit
    rounding : (u,) how far rounding alone can move a value of that feature
    values : (u,) the value that each nominal unit codes, with NaN for "any other"; else None
    """

    owners: Indices
    rounding: Array
    values: Array | None

    @classmethod
    def continuous(cls, pool: Array) -> "InputUnits":
        return cls(np.arange(pool.shape[1]), rounding_error(pool), None)

    @classmethod
    def nominal(cls, pool: Array) -> "InputUnits":
        levels = [np.append(np.unique(column), np.nan) for column in pool.T]
        owners = np.repeat(np.arange(len(levels)), [len(values) for values in levels])
        return cls(owners, rounding_error(pool)[owners], np.concatenate(levels))

    @property
    def share(self) -> float:
        """What a unit adds to its feature's mismatch: two one-hot codes differ in two units."""
        return 1.0 if self.values is None else 0.5

    def encode(self, stimuli: Array) -> Array:
        """(..., u) from (..., d)."""
        if self.values is None:
            return stimuli
        coded = np.abs(stimuli[..., self.owners] - self.values) <= self.rounding
        firsts = np.flatnonzero(np.diff(self.owners, prepend=-1))
        coded[..., np.isnan(self.values)] = ~np.logical_or.reduceat(coded, firsts, axis=-1)
        return coded.astype(float)

    def decode(self, positions: Array) -> Array:
        """(c, d) from (c, u): a nominal feature's values, averaged by their share."""
        if self.values is None:
            return positions.copy()
        by_feature = self.owners[:, None] == np.unique(self.owners)
        return (positions * np.nan_to_num(self.values)) @ by_feature


@dataclass(frozen=True, eq=False)
class ClusterRun(TrialHistory):
    """`winners` (b, t) is the cluster that learned on each trial, and -1 on an untaught one."""

    winners: Indices
    units: InputUnits
    clusters: SustainState


@dataclass(frozen=True, eq=False)
class SustainLearner(TrialLearner[ClusterRun]):
    """`trial_attention` is the tuning; `stored.attention` is each share of tuning ** focus."""

    @property
    def trial_winners(self) -> Indices:
        """(t,): the cluster that took each trial, numbered in order of recruitment."""
        return read_only(self.memory.winners[0])

    @property
    def assignments(self) -> Indices:
        """(n,): the cluster that took each item in the last pass."""
        return self.trial_winners[len(self.trial_winners) - len(self.training.pool) :]

    def stored_after(self, trials: int) -> Stored:
        """Its clusters share out the items met so far, by the trials that each has taken."""
        stored = super().stored_after(trials)
        met = min(trials, len(self.training.pool))
        return replace(stored, weights=stored.weights * (met / (stored.weights.sum() or 1)))


@dataclass(frozen=True, kw_only=True)
class Sustain(TrialByTrial[ClusterRun]):
    """Starts with one cluster, and recruits another whenever an item surprises it."""

    response_scaling: float = TrialByTrial.redeclare("response_scaling", advanced=True)
    focus: float = number(
        9.01245,
        "How far the most sharply tuned feature outweighs the others.",
        symbol="f",
        high=1000,
        usual=(0, 20),
    )
    competition: float = number(
        1.252233,
        "How little the winning cluster is held back by its rivals.",
        symbol="ω",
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
        usual=(0.01, 1),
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
    jumps = True
    learner_type = SustainLearner

    def check(self, training: Training) -> None:
        super().check(training)
        if self.features == "nominal":
            for feature, column in enumerate(training.exact_pool.T):
                if len(np.unique(column)) > MAX_LEVELS:
                    raise SettingError(
                        f"features='nominal' allows {MAX_LEVELS} values a feature, "
                        f"but column {feature} has {len(np.unique(column))}."
                    )

    def run(self, trials: Training) -> ClusterRun:
        learners, room = trials.items.shape
        if self.features == "nominal":
            units, extent = InputUnits.nominal(trials.exact_pool), None
        else:
            units, extent = InputUnits.continuous(trials.exact_pool), self.extent
        known = np.reshape(extent or (), (-1, len(units.owners)))
        starts = (
            weights_or_ones(self.tuning, trials.feature_count),
            known.min(axis=0, initial=np.inf),
            known.max(axis=0, initial=-np.inf),
        )
        clusters = SustainState(
            np.zeros((learners, room, len(units.owners))),
            np.zeros((learners, room, trials.category_count)),
            np.zeros((learners, room), dtype=np.intp),
            np.zeros(learners, dtype=np.intp),
            *(np.tile(start, (learners, 1)) for start in starts),
        )
        record = blank_record(trials)
        winners = np.full((learners, room), -1, dtype=np.intp)
        lesson = as_lesson(units.encode(trials.exact_pool), trials)
        present(self._rule(units), units.owners, lesson, clusters, record, winners)
        return ClusterRun(self.decisiveness * record[0], *record[1:], winners, units, clusters)

    def recall(self, memory: ClusterRun, probes: Array) -> Array:
        units, tests = memory.units, as_test_trials(probes, memory)
        record, no_winners = blank_record(tests), np.empty_like(tests.items)
        lesson, owners = as_lesson(units.encode(tests.pool), tests), np.array(units.owners)
        present(
            self._rule(units), owners, lesson, as_loop_state(memory.clusters), record, no_winners
        )
        return self.decisiveness * record[0]

    def describe(self, memory: ClusterRun) -> Stored:
        clusters, winners = memory.clusters, memory.winners[0]
        count = clusters.counts[0]
        sizes = np.bincount(winners[winners >= 0], minlength=count) / self.passes
        centers = memory.units.decode(clusters.positions[0, :count])
        labels = strongest_links(clusters.associations[0, :count])
        salience = np.empty(centers.shape[1])
        weigh_features(np.array(clusters.tuning[0]), self.focus, salience)
        return Stored("cluster", centers, labels, sizes, attention=salience)

    def _rule(self, units: InputUnits) -> SustainRule:
        settings = self.focus, self.competition, self.learning_rate, self.threshold
        return SustainRule(*settings, units.share, np.array(units.rounding))
