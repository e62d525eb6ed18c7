"""What the nonparametric mixture models have in common."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Array, Indices
from ..core.learner import Learner, Stored
from ..core.model import Model
from ..core.training import UNLABELLED, Training
from ..inference.crp.conjugate import Family, nominal_family
from ..inference.crp.gibbs import GibbsRun, Schedule, sample_partitions
from ..inference.crp.partitions import CrpPrior
from ..inference.crp.samples import PartitionPosterior, PartitionProblem, Samples
from ..inference.units import Coded, Standardised, looks_nominal
from ..settings import number, option

Units = Standardised | Coded

#: The most features for which "auto" learns full covariances, and clusters are given axes.
FULL_COVARIANCE_LIMIT = 20


@dataclass(frozen=True, eq=False)
class Partitions:
    """A batch of learners' partitions of their training."""

    training: Training
    units: Units
    posterior: PartitionPosterior

    @property
    def assignments(self) -> Indices:
        """(b, samples, n): each item's cluster, or -1 for a slot that taught nothing."""
        return self.posterior.samples.assignments

    def log_predictive(self, probes: Array, columns: int, expect_new: bool) -> Array:
        """`PartitionPosterior.log_predictive` in the data's units."""
        encoded = self.units.encode(probes)
        return self.posterior.log_predictive(encoded, columns, expect_new) - self.units.log_volume


class MixtureLearner(Learner[Partitions]):
    """A learner that has divided its items among clusters."""

    model: "CrpMixture"

    @cached_property
    def partitions(self) -> Indices:
        """(samples, n): each item's cluster in each sample, numbered in order of appearance."""
        return np.array([_by_appearance(sample)[1] for sample in self.memory.assignments[0]])

    @property
    def assignments(self) -> Indices:
        """(n,): the last of `partitions`, whose clusters `stored` describes."""
        return self.partitions[-1]

    @property
    def concentrations(self) -> Array:
        """(samples,): the concentration in each sample."""
        return self.memory.posterior.samples.concentrations[0].copy()

    def log_density(self, probes: Any) -> Array:
        """(n,): the log probability density of each probe as the next item, whatever its label."""
        return self.model.log_density(self.memory, self.as_probes(probes)[None])[0]


def _by_appearance(clusters: Indices) -> tuple[Indices, Indices]:
    """The clusters in order of appearance, and each item's position among them."""
    names, firsts, positions = np.unique(clusters, return_index=True, return_inverse=True)
    order = firsts.argsort()
    return names[order], order.argsort()[positions]


def features_option(default: str) -> Any:
    return option(
        default,
        {"auto": "automatic", "continuous": "continuous", "nominal": "nominal"},
        "Whether values are magnitudes or names. Automatic takes them as names when three or "
        "more features are all binary.",
        advanced=True,
    )


def value_prior_number() -> Any:
    return number(
        1.0,
        "The prior count of each value of a nominal feature: small values expect pure clusters.",
        symbol="βᵥ",
        low=1e-6,
        high=1e6,
        usual=(0.01, 10),
        log=True,
        only_if={"features": ("nominal", "auto")},
    )


def nominal_units(features: str, training: Training) -> Coded | None:
    """None if the setting `features` takes these stimuli as continuous."""
    binary = features == "auto" and looks_nominal(training.pool)
    return Coded.of(training, binary) if binary or features == "nominal" else None


def nominal_prior(units: Coded, value_prior: float, training: Training) -> tuple[Family, Array]:
    family = nominal_family(units.value_counts, value_prior, training.items.shape[1])
    return family, np.full(family.features * family.block, value_prior)


@dataclass(frozen=True, kw_only=True)
class CrpMixture(Model[Partitions]):
    """Items fall into as many clusters as they need, which Gibbs sampling can find."""

    sweeps: int | str = number(
        "auto",
        "How many times the sampler reconsiders every item. Automatic is half the number of "
        "items, from twice the samples up to 100.",
        low=1,
        high=10**7,
        usual=(1, 200),
        log=True,
        integer=True,
        words=("auto",),
        advanced=True,
    )
    samples: int = number(
        5,
        "How many partitions, from the second half of the sweeps, predictions average over.",
        low=1,
        high=10**6,
        usual=(1, 20),
        integer=True,
        advanced=True,
    )

    learns_unlabelled = True
    resumes_between_trials = True
    learner_type = MixtureLearner

    @abstractmethod
    def units(self, training: Training) -> Units:
        """The units in which the prior is stated."""

    @abstractmethod
    def prior(self, training: Training, units: Units) -> tuple[Family, Array]:
        """The family of the clusters, and their prior as `conjugate.set_prior` takes it."""

    @abstractmethod
    def crp(self, categories: int) -> CrpPrior:
        """The prior over partitions."""

    @abstractmethod
    def begin(self, assignments: Indices, scale: Array) -> Samples:
        """The sampler's state with these partitions (b, s, n)."""

    @abstractmethod
    def log_density(self, memory: Partitions, probes: Array) -> Array:
        """(b, m): the log density of each probe as the next item, whatever its label."""

    def schedule(self, training: Training) -> Schedule:
        slots = training.items.shape[1]
        enough = max(min(slots // 2, 100), 2 * self.samples)
        sweeps = enough if self.sweeps == "auto" else int(self.sweeps)
        return Schedule(sweeps, self.samples, splits=min(max(slots / 100, 0.25), 4.0))

    @property
    def stochastic(self) -> bool:
        return True

    def first_partition(self, problem: PartitionProblem) -> Indices:
        """(b, n): where the sampler starts; -1 leaves an item to be seated by the first sweep."""
        return np.full_like(problem.groups, -1)

    def as_problem(self, training: Training, units: Units) -> tuple[PartitionProblem, Array]:
        """The training as the compiled loops take it, and the prior's scale."""
        family, scale = self.prior(training, units)
        groups = np.array(training.labels, dtype=np.intp, order="C")
        groups[groups == UNLABELLED] = training.category_count
        crp = self.crp(int(training.category_count))
        return PartitionProblem(family, crp, units.encode(training.stimuli), groups), scale

    def sample(
        self, training: Training, start: Indices, splits: float, rng: np.random.Generator
    ) -> GibbsRun:
        """Run the sampler from partitions (b, n), proposing so many splits or merges a sweep."""
        problem, scale = self.as_problem(training, self.units(training))
        state = self.begin(start[:, None], scale)
        return sample_partitions(
            problem, state, self.schedule(training)._replace(splits=splits), rng
        )

    def remember(self, training: Training, rng: np.random.Generator) -> Partitions:
        units = self.units(training)
        problem, scale = self.as_problem(training, units)
        start = self.begin(self.first_partition(problem)[:, None], scale)
        samples = sample_partitions(problem, start, self.schedule(training), rng).samples
        return Partitions(training, units, PartitionPosterior(problem, samples))

    def resume(
        self, memory: Partitions, training: Training, rng: np.random.Generator
    ) -> Partitions:
        """Go on from the last partition, for a number of sweeps that grows with what is new."""
        units = self.units(training)
        problem, _ = self.as_problem(training, units)
        before, now = memory.posterior.problem.family, problem.family
        if (before.nominal, before.block) != (now.nominal, now.block):
            return self.remember(training, rng)
        added = training.items.shape[1] - memory.training.items.shape[1]
        last = memory.posterior.samples.state(-1)
        schedule = self.schedule(training)
        schedule = schedule._replace(sweeps=min(schedule.sweeps, self.samples * max(added, 1)))
        samples = sample_partitions(problem, last.extended(added), schedule, rng).samples
        return Partitions(training, units, PartitionPosterior(problem, samples))

    @property
    def usually_fixed(self) -> tuple[str, ...]:
        return (*super().usually_fixed, "spread_confidence", "component_concentration")

    def describe(self, memory: Partitions) -> Stored:
        seated = memory.assignments[0, -1] >= 0
        stimuli, labels = memory.training.stimuli[0, seated], memory.training.labels[0, seated]
        names, clusters = _by_appearance(memory.assignments[0, -1, seated])
        sizes = np.bincount(clusters).astype(float)
        centers = np.zeros((len(names), stimuli.shape[1]))
        np.add.at(centers, clusters, stimuli / sizes[clusters, None])
        # The first column stands for having no label, and wins only where no item has one.
        votes = np.zeros((len(names), memory.training.category_count + 1))
        np.add.at(votes, (clusters, labels - UNLABELLED), labels != UNLABELLED)
        commonest = votes.argmax(axis=1) + UNLABELLED
        axes = None
        if isinstance(memory.units, Standardised) and stimuli.shape[1] <= FULL_COVARIANCE_LIMIT:
            axes = memory.units.axes(memory.posterior.spreads()[names])
        return Stored("cluster", centers, commonest, sizes, axes)
