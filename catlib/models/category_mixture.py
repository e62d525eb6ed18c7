"""Mixtures in which each category is a density of its own."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Indices, Mask
from ..core.training import UNTAUGHT, Training
from ..inference.crp.conjugate import Family, normal_family
from ..inference.crp.gibbs import Schedule, sample_partitions
from ..inference.crp.samples import PartitionProblem, Samples
from ..inference.crp.trials import ChainPools, Course, follow_trials
from ..inference.units import Coded, Standardised
from ..settings import SettingError, flag, number, option
from .crp_mixture import FULL_COVARIANCE_LIMIT, CrpMixture, Partitions, Units

#: The most features in a full covariance, whose every change costs the cube of their number.
MAX_FULL_FEATURES = 200


@dataclass(frozen=True, kw_only=True)
class CategoryMixture(CrpMixture):
    """Each category is a density with its own Chinese restaurant process.

    The unlabelled items form one more such group.
    """

    concentration: float = number(
        1.0,
        "How readily an item opens a new cluster in its category.",
        symbol="α",
        low=1e-100,
        high=1e100,
        usual=(0.001, 100),
        log=True,
    )
    spread: float = number(
        0.3,
        "The standard deviation expected of a cluster, as a share of that of all the items.",
        symbol="σ₀",
        low=1e-4,
        high=1e3,
        usual=(0.05, 2),
        log=True,
    )
    spread_confidence: float = number(
        3.0,
        "That expectation's weight, in items. At infinity all clusters are round and alike.",
        symbol="a₀",
        low=0.01,
        high=1e9,
        usual=(1, 100),
        log=True,
        words=(float("inf"),),
    )
    mean_confidence: float = number(
        0.02,
        "The weight, in items, of the belief that clusters lie near the mean of all the items.",
        symbol="κ₀",
        low=1e-12,
        high=1e6,
        usual=(0.001, 1),
        log=True,
        advanced=True,
    )
    covariance: str = option(
        "auto",
        {"auto": "automatic", "full": "full", "diagonal": "diagonal"},
        "Whether a cluster may lie at an angle to the axes. Automatic allows it for up to "
        f"{FULL_COVARIANCE_LIMIT} features.",
        advanced=True,
    )
    expect_new: bool = flag(
        True, "Whether a probe may come from a cluster that has no member yet.", advanced=True
    )
    base_rates: bool = flag(False, "Whether larger categories are favoured.", advanced=True)
    revisits: int | str = number(
        4,
        "When it learns trial by trial, how many earlier items the sampler reconsiders for each "
        "trial. 'all' sweeps through them after every label, which is far slower.",
        low=1,
        high=10**6,
        usual=(1, 100),
        log=True,
        integer=True,
        words=("all",),
        advanced=True,
    )

    relearns = True

    def feature_weights(self, training: Training) -> Array | None:
        return np.ones(training.feature_count)

    def units(self, training: Training) -> Units:
        return Standardised.of(training)

    def prior(self, training: Training) -> tuple[Family, Array]:
        features, slots = training.feature_count, training.items.shape[1]
        small = self.covariance == "auto" and features <= FULL_COVARIANCE_LIMIT
        block = features if small or self.covariance == "full" else 1
        if block > MAX_FULL_FEATURES:
            raise SettingError(
                f"covariance='full' takes at most {MAX_FULL_FEATURES} features, not {features:,}."
            )
        # A Student t with this many degrees of freedom is normal to about seven digits.
        confidence = min(self.spread_confidence, 1e9)
        family = normal_family(features, block, self.mean_confidence, confidence, slots)
        scale = confidence * self.spread**2 * np.eye(block)
        return family, np.tile(scale.ravel(), features // block)

    def first_partition(self, problem: PartitionProblem) -> Indices:
        # With many features, two items can fit worse together than apart though fifty would fit
        # well, and items that were seated one by one would never find that out.
        if problem.family.nominal or problem.family.features <= FULL_COVARIANCE_LIMIT:
            return super().first_partition(problem)
        return one_cluster_a_group(problem)

    def begin(self, assignments: Indices, scale: Array) -> Samples:
        return Samples.of(assignments, self.concentration, scale)

    def resume(
        self, memory: Partitions, training: Training, rng: np.random.Generator
    ) -> Partitions:
        """A few examples of new categories are learned against what is known, which stays put."""
        known = memory.training.items.shape[1]
        old, new = training.labels[:, :known], training.labels[:, known:]
        if (
            not 0 < 4 * new.shape[1] <= (old != UNTAUGHT).sum(axis=1).min()
            or np.isin(new, old).any()
            or isinstance(memory.units, Coded)
        ):
            return super().resume(memory, training, rng)
        problem, _ = self.as_problem(training, memory.units)
        start = memory.samples.extended(new.shape[1])
        schedule = Schedule(min(self.schedule(training).sweeps, 2 * new.shape[1]), 1, 0.25, known)
        states = [
            sample_partitions(problem, start.state(sample), schedule, rng).samples
            for sample in range(start.assignments.shape[1])
        ]
        samples = Samples._make(np.concatenate(field, 1) for field in zip(*states, strict=True))
        return Partitions(training, memory.units, problem, samples)

    def recall(self, memory: Partitions, probes: Array) -> Array:
        result = memory.log_predictive(probes, memory.training.category_count, self.expect_new)
        return result + self._log_base_rates(memory.training.sizes[:, None])

    def recall_trials(self, trials: Training, scored: Mask, rng: np.random.Generator) -> Array:
        """Each sample is a chain that is carried through the trials.

        Learners who meet the same trials, as the runs of a fit do, draw on one pool of chains.
        """
        if isinstance(self.revisits, str) or not self.stochastic or not scored.any():
            return super().recall_trials(trials, scored, rng)
        pools = ChainPools.of(trials, scored, self.samples)
        lessons, scored = trials.learners(pools.examples), scored.take(pools.examples, axis=0)
        known = int(scored.any(axis=0).argmax())
        begun = self.replace(samples=1).remember(lessons.first(known).learners(pools.owners), rng)
        start = begun.samples.extended(scored.shape[1] - known)
        units = self.units(lessons)
        problem, _ = self.as_problem(lessons, units)
        origins, widths = np.zeros(problem.items.shape), np.ones(scored.shape)
        if isinstance(units, Standardised):
            running = Standardised.before_each(lessons)
            origins[:], widths[:] = running.origin, running.unit[..., 0]
            problem = problem._replace(items=np.array(lessons.stimuli, float, order="C"))
        # Shared clusters cannot split or merge whole, so the sampler is slow to change them.
        revisits = self.revisits * (10 if np.isfinite(problem.crp.shared_concentration) else 1)
        course = Course(known, revisits, self.expect_new, pools.owners, scored, origins, widths)
        densities = follow_trials(problem, start, self.schedule(trials), course, rng)
        taught = lessons.membership.swapaxes(1, 2)
        base_rates = self._log_base_rates(taught.cumsum(axis=1) - taught)
        return pools.log_means(densities) + base_rates[pools.owners[pools.chosen[0]]]

    def _log_base_rates(self, sizes: Indices) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(sizes if self.base_rates else np.sign(sizes))

    def log_density(self, memory: Partitions, probes: Array) -> Array:
        sizes = memory.problem.sizes[:, None]
        expect_new = self.expect_new or not sizes.any()
        densities = memory.log_predictive(probes, sizes.shape[-1], expect_new)
        # Before any item, every group's density is the prior's.
        sizes = sizes + ~sizes.any(axis=-1, keepdims=True)
        with np.errstate(divide="ignore"):
            shares = np.log(sizes / sizes.sum(axis=-1, keepdims=True))
        return np.logaddexp.reduce(densities + shares, axis=-1)


def one_cluster_a_group(problem: PartitionProblem) -> Indices:
    """(b, n), with -1 for a slot that teaches nothing."""
    in_use = np.cumsum(problem.sizes > 0, axis=1) - 1
    clusters = np.take_along_axis(in_use, np.maximum(problem.groups, 0), axis=1)
    return np.where(problem.groups < 0, -1, clusters)
