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
from ..inference.crp.samples import PartitionProblem, Samples, predict, spreads
from ..inference.units import Coded, Standardised
from ..settings import number

Units = Standardised | Coded

#: The most features for which "auto" learns full covariances, and clusters are given axes.
FULL_COVARIANCE_LIMIT = 20


@dataclass(frozen=True, eq=False)
class Partitions:
    """A batch of learners' partitions of their training."""

    training: Training
    units: Units
    problem: PartitionProblem
    samples: Samples

    def log_predictive(self, probes: Array, columns: int, expect_new: bool) -> Array:
        """`predict`, for probes and densities in the data's units."""
        encoded = self.units.encode(probes)
        densities = predict(self.problem, self.samples, encoded, columns, expect_new)
        return densities - self.units.log_volume


class MixtureLearner(Learner[Partitions]):
    """A learner that has divided its items among clusters."""

    model: "CrpMixture"

    @cached_property
    def partitions(self) -> Indices:
        """(samples, n): each item's cluster in each sample, numbered in order of appearance."""
        return np.array([_by_appearance(each)[1] for each in self.memory.samples.assignments[0]])

    @property
    def assignments(self) -> Indices:
        """(n,): the last of `partitions`, whose clusters `stored` describes."""
        return self.partitions[-1]

    @property
    def concentrations(self) -> Array:
        """(samples,): the concentration in each sample."""
        return self.memory.samples.concentrations[0].copy()

    def log_density(self, probes: Any) -> Array:
        """(n,): the log probability density of each probe as the next item, whatever its label."""
        return self.model.log_density(self.memory, self.as_probes(probes)[None])[0]


def _by_appearance(clusters: Indices) -> tuple[Indices, Indices]:
    """The clusters in order of appearance, and each item's position among them."""
    names, firsts, positions = np.unique(clusters, return_index=True, return_inverse=True)
    order = firsts.argsort()
    return names[order], order.argsort()[positions]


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
    def prior(self, training: Training) -> tuple[Family, Array]:
        """The family of continuous clusters, and their prior as `conjugate.set_prior` takes it."""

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
        if isinstance(units, Coded):
            family = nominal_family(units.value_counts, units.value_prior, training.items.shape[1])
            scale = np.full(family.features * family.block, units.value_prior)
        else:
            family, scale = self.prior(training)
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
        return Partitions(training, units, problem, samples)

    def resume(
        self, memory: Partitions, training: Training, rng: np.random.Generator
    ) -> Partitions:
        """Go on from the last partition, for a number of sweeps that grows with what is new."""
        units = self.units(training)
        problem, _ = self.as_problem(training, units)
        before, now = memory.problem.family, problem.family
        if (before.nominal, before.block) != (now.nominal, now.block):
            return self.remember(training, rng)
        added = training.items.shape[1] - memory.training.items.shape[1]
        last = memory.samples.state(-1)
        schedule = self.schedule(training)
        schedule = schedule._replace(sweeps=min(schedule.sweeps, self.samples * max(added, 1)))
        samples = sample_partitions(problem, last.extended(added), schedule, rng).samples
        return Partitions(training, units, problem, samples)

    @property
    def usually_fixed(self) -> tuple[str, ...]:
        return (*super().usually_fixed, "spread_confidence", "component_concentration")

    def describe(self, memory: Partitions) -> Stored:
        seated = memory.samples.assignments[0, -1] >= 0
        stimuli, labels = memory.training.stimuli[0, seated], memory.training.labels[0, seated]
        names, clusters = _by_appearance(memory.samples.assignments[0, -1, seated])
        sizes = np.bincount(clusters).astype(float)
        centers = np.zeros((len(names), stimuli.shape[1]))
        np.add.at(centers, clusters, stimuli / sizes[clusters, None])
        # The first column stands for having no label, and wins only where no item has one.
        votes = np.zeros((len(names), memory.training.category_count + 1))
        np.add.at(votes, (clusters, labels - UNLABELLED), labels != UNLABELLED)
        commonest = votes.argmax(axis=1) + UNLABELLED
        axes = None
        if isinstance(memory.units, Standardised) and stimuli.shape[1] <= FULL_COVARIANCE_LIMIT:
            axes = memory.units.axes(spreads(memory.problem, memory.samples)[names])
        return Stored("cluster", centers, commonest, sizes, axes)
