"""The rational model of categorization (Anderson, 1991; Sanborn, Griffiths and Navarro, 2010)."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, Indices, Mask
from ..core.learner import Stored
from ..core.training import Training
from ..inference.crp.conjugate import Family, normal_family
from ..inference.crp.particles import filter_partitions
from ..inference.crp.partitions import CrpPrior
from ..inference.crp.samples import Samples
from ..inference.units import Coded, Standardised
from ..settings import number, option, whole_number
from .category_mixture import CategoryMixture
from .crp_mixture import CrpMixture, MixtureLearner, Partitions, Units
from .hdp import Hdp

_GIBBS_ONLY = {"inference": ("gibbs",)}
_ADJUSTABLE_ONLY = {"priors": ("adjustable",)}
_CONTINUOUS_ONLY = {"features": ("continuous", "auto"), **_ADJUSTABLE_ONLY}
#: The priors of Anderson (1991), which `priors="anderson"` puts in place of these settings.
ANDERSON = {"label_prior": 1.0, "spread": 0.25, "spread_confidence": 1.0, "mean_confidence": 1.0}


class RationalLearner(MixtureLearner):
    """A learner that can replay how its partition grew."""

    def stored_after(self, trials: int) -> Stored:
        """The clusters that the first so many items make in `assignments`."""
        count = whole_number("trials", trials, 0, self.training.items.shape[1])
        samples = self.memory.samples.state(-1)
        samples.assignments[..., count:] = -1
        return self.model.describe(replace(self.memory, samples=samples))


@dataclass(frozen=True, kw_only=True)
class Rational(CrpMixture):
    """Clusters the items by all their features, of which the label is one, and predicts it."""

    coupling: float = number(
        0.5,
        "The prior probability that any two items are in the same cluster.",
        symbol="ρ",
        low=1e-12,
        high=1 - 1e-12,
        usual=(0.01, 0.99),
    )
    inference: str = option(
        "local_map",
        {"local_map": "local MAP", "particles": "particle filter", "gibbs": "Gibbs"},
        "Each item joins its likeliest cluster for good, or several partitions are kept and "
        "resampled, or all the items are reconsidered many times.",
    )
    particles: int = number(
        1,
        "How many partitions the filter keeps.",
        symbol="m",
        low=1,
        high=10**6,
        usual=(1, 100),
        log=True,
        integer=True,
        only_if={"inference": ("particles",)},
    )
    features: str = Hdp.redeclare("features")
    value_prior: float = Hdp.redeclare("value_prior")
    priors: str = option(
        "adjustable",
        {"adjustable": "adjustable", "anderson": "Anderson's"},
        "Anderson's priors on labels and continuous features are so broad that distinct "
        "categories often fall into one cluster.",
    )
    label_prior: float = number(
        0.01,
        "The prior count of each label: small values expect a cluster's items to share one.",
        symbol="βₗ",
        low=1e-6,
        high=1e6,
        usual=(0.001, 10),
        log=True,
        only_if=_ADJUSTABLE_ONLY,
    )
    spread: float = CategoryMixture.redeclare(
        "spread",
        default=0.2,
        meaning="The standard deviation expected of a cluster, as a share of each feature's range.",
        usual=(0.02, 1),
        only_if=_CONTINUOUS_ONLY,
    )
    spread_confidence: float = CategoryMixture.redeclare(
        "spread_confidence",
        default=10.0,
        meaning="That expectation's weight, in items.",
        words=(),
        only_if=_CONTINUOUS_ONLY,
        advanced=True,
    )
    mean_confidence: float = CategoryMixture.redeclare(
        "mean_confidence", default=1.0, symbol="λ₀", only_if=_CONTINUOUS_ONLY
    )
    sweeps: int | str = CrpMixture.redeclare("sweeps", only_if=_GIBBS_ONLY)
    samples: int = CrpMixture.redeclare("samples", only_if=_GIBBS_ONLY)

    jumps = True
    learner_type = RationalLearner

    @property
    def concentration(self) -> float:
        """That of the Chinese restaurant process which this coupling amounts to."""
        return (1 - self.coupling) / self.coupling

    @property
    def stochastic(self) -> bool:
        return self.inference != "local_map"

    @property
    def order_matters(self) -> bool:
        return self.inference != "gibbs"

    def units(self, training: Training) -> Units:
        coded = Coded.of(training, self.features, self.value_prior)
        return coded or Standardised.of(training, by_range=True)

    def prior(self, training: Training) -> tuple[Family, Array]:
        features, slots = training.feature_count, training.items.shape[1]
        confidence = self._in_force("spread_confidence")
        family = normal_family(features, 1, self._in_force("mean_confidence"), confidence, slots)
        return family, np.full(features, confidence * self._in_force("spread") ** 2)

    def crp(self, categories: int) -> CrpPrior:
        return CrpPrior(categories, label_prior=self._in_force("label_prior"))

    def _in_force(self, name: str) -> float:
        return ANDERSON[name] if self.priors == "anderson" else getattr(self, name)

    def begin(self, assignments: Indices, scale: Array) -> Samples:
        return Samples.of(assignments, self.concentration, scale)

    def remember(self, training: Training, rng: np.random.Generator) -> Partitions:
        if self.inference == "gibbs":
            return super().remember(training, rng)
        return self._filter(training, np.zeros(training.items.shape, dtype=bool), rng)[0]

    def resume(
        self, memory: Partitions, training: Training, rng: np.random.Generator
    ) -> Partitions:
        if self.inference == "gibbs":
            return super().resume(memory, training, rng)
        return self.remember(training, rng)

    def recall(self, memory: Partitions, probes: Array) -> Array:
        return memory.log_predictive(probes, memory.training.category_count, True)

    def recall_trials(self, trials: Training, scored: Mask, rng: np.random.Generator) -> Array:
        if self.inference == "gibbs":
            return super().recall_trials(trials, scored, rng)
        memory, log_joint = self._filter(trials, scored, rng)
        return log_joint - memory.units.log_volume

    def log_density(self, memory: Partitions, probes: Array) -> Array:
        return memory.log_predictive(probes, memory.training.category_count + 1, True)[..., -1]

    def _filter(
        self, training: Training, scored: Mask, rng: np.random.Generator
    ) -> tuple[Partitions, Array]:
        units = self.units(training)
        problem, scale = self.as_problem(training, units)
        particles = self.particles if self.stochastic else 1
        samples, log_joint = filter_partitions(
            problem, scale, self.concentration, particles, scored, not self.stochastic, rng
        )
        return Partitions(training, units, problem, samples), log_joint
