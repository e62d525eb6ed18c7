"""The hierarchical Dirichlet process model of categories (Griffiths et al., 2007)."""

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..core.training import Training
from ..inference.crp.conjugate import Family
from ..inference.crp.partitions import CrpPrior
from ..inference.crp.samples import PartitionPosterior, Samples
from ..inference.units import Coded
from ..settings import number
from .category_mixture import CategoryMixture, one_cluster_a_group
from .crp_mixture import (
    Partitions,
    Units,
    features_option,
    nominal_prior,
    nominal_units,
    value_prior_number,
)


@dataclass(frozen=True, kw_only=True)
class Hdp(CategoryMixture):
    """Runs from one cluster a category to one an item, and lets categories share clusters."""

    concentration: float = CategoryMixture.redeclare(
        "concentration",
        meaning="How readily an item opens a new cluster in its category: 0 keeps a prototype "
        "and infinity keeps every exemplar.",
        label="Prototype → exemplars",
        low=0,
        usual=(1e-4, 1e4),
        words=(0.0, math.inf),
    )
    shared_concentration: float = number(
        math.inf,
        "How readily a category makes a cluster of its own, instead of borrowing another's. "
        "At infinity it never borrows.",
        symbol="α′",
        low=1e-6,
        high=1e12,
        usual=(0.1, 1000),
        log=True,
        words=(math.inf,),
    )
    features: str = features_option("auto")
    value_prior: float = value_prior_number()
    spread_confidence: float = CategoryMixture.redeclare("spread_confidence", advanced=True)
    expect_new: bool = CategoryMixture.redeclare("expect_new", default=False)

    title = "HDP"

    @property
    def stochastic(self) -> bool:
        return 0 < self.concentration < math.inf

    def units(self, training: Training) -> Units:
        return nominal_units(self.features, training) or super().units(training)

    def feature_weights(self, training: Training) -> Array | None:
        return None if self.features == "nominal" else super().feature_weights(training)

    def prior(self, training: Training, units: Units) -> tuple[Family, Array]:
        if isinstance(units, Coded):
            return nominal_prior(units, self.value_prior, training)
        return super().prior(training, units)

    def crp(self, categories: int) -> CrpPrior:
        return CrpPrior(categories, shared_concentration=self.shared_concentration)

    def remember(self, training: Training, rng: np.random.Generator) -> Partitions:
        if self.stochastic:
            return super().remember(training, rng)
        # The limits are fixed partitions that expect no new cluster.
        units = self.units(training)
        problem, scale = self.as_problem(training, units)
        apart = np.where(problem.groups < 0, -1, np.arange(problem.groups.shape[1]))
        clusters = apart if self.concentration else one_cluster_a_group(problem)
        samples = Samples.of(clusters[:, None], 1e-300, scale)
        return Partitions(training, units, PartitionPosterior(problem, samples))

    def resume(
        self, memory: Partitions, training: Training, rng: np.random.Generator
    ) -> Partitions:
        if self.stochastic:
            return super().resume(memory, training, rng)
        return self.remember(training, rng)
