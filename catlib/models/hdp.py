"""The hierarchical Dirichlet process model of categories (Griffiths et al., 2007)."""

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..core.training import Training
from ..inference.crp.partitions import CrpPrior
from ..inference.crp.samples import Samples
from ..inference.units import Coded
from ..settings import number, option
from .category_mixture import CategoryMixture, one_cluster_a_group
from .crp_mixture import Partitions, Units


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
    features: str = option(
        "auto",
        {"auto": "automatic", "continuous": "continuous", "nominal": "nominal"},
        "Whether values are magnitudes or names. Automatic takes them as names when three or "
        "more features are all binary.",
        advanced=True,
    )
    value_prior: float = number(
        1.0,
        "The prior count of each value of a nominal feature: small values expect pure clusters.",
        symbol="βᵥ",
        low=1e-6,
        high=1e6,
        usual=(0.01, 10),
        log=True,
        only_if={"features": ("nominal", "auto")},
    )
    spread_confidence: float = CategoryMixture.redeclare("spread_confidence", advanced=True)
    expect_new: bool = CategoryMixture.redeclare("expect_new", default=False)

    title = "HDP"

    @property
    def stochastic(self) -> bool:
        return 0 < self.concentration < math.inf

    def units(self, training: Training) -> Units:
        return Coded.of(training, self.features, self.value_prior) or super().units(training)

    def feature_weights(self, training: Training) -> Array | None:
        return None if self.features == "nominal" else super().feature_weights(training)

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
        return Partitions(training, units, problem, samples)

    def resume(
        self, memory: Partitions, training: Training, rng: np.random.Generator
    ) -> Partitions:
        if self.stochastic:
            return super().resume(memory, training, rng)
        return self.remember(training, rng)
