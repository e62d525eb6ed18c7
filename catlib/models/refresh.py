"""A model in the style of REFRESH (Sanborn et al., 2021), after Heller et al. (2009)."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from ..arrays import Array, Indices
from ..core.training import Training
from ..inference.crp.gibbs import Schedule
from ..inference.crp.partitions import CrpPrior
from ..inference.crp.samples import Samples
from ..inference.units import Standardised
from ..settings import number
from .category_mixture import CategoryMixture
from .crp_mixture import MixtureLearner


class RefreshLearner(MixtureLearner):
    """A learner with a repository of shapes. Its last sample is the one described."""

    model: "Refresh"

    @property
    def component_weights(self) -> Array:
        """(in use,): the chance that a new cluster takes each shape; the rest is for a new one."""
        popularity = self.memory.samples.popularity[0, -1, 1:]
        return popularity[popularity > 0]

    @property
    def components(self) -> Array:
        """(in use, d, d): each shape's axes, one standard deviation long, the longest first."""
        family, samples = self.memory.problem.family, self.memory.samples
        scales = samples.scales[0, -1, 1:][samples.popularity[0, -1, 1:] > 0]
        blocks = scales.reshape(-1, family.features // family.block, family.block, family.block)
        return cast(Standardised, self.memory.units).axes(blocks / self.model.spread_confidence)


@dataclass(frozen=True, kw_only=True)
class Refresh(CategoryMixture):
    """Clusters take their shapes from a learned repository that all categories share."""

    component_concentration: float = number(
        1.0,
        "How readily a cluster takes a shape that no other has.",
        symbol="α*",
        low=1e-6,
        high=1e6,
        usual=(0.01, 100),
        log=True,
    )
    max_components: int = number(
        8, "The most shapes in the repository.", low=1, high=1000, integer=True, advanced=True
    )
    spread_confidence: float = CategoryMixture.redeclare(
        "spread_confidence",
        default=2.0,
        meaning="The weight, in items, of the belief that a cluster has its component's shape.",
        low=0.5,
        high=1e4,
        words=(),
    )
    mean_confidence: float = CategoryMixture.redeclare("mean_confidence", default=0.001)

    title = "REFRESH-style"
    learner_type = RefreshLearner

    def crp(self, categories: int) -> CrpPrior:
        return CrpPrior(categories)

    def schedule(self, training: Training) -> Schedule:
        schedule = super().schedule(training)
        return schedule._replace(component_concentration=self.component_concentration)

    def begin(self, assignments: Indices, scale: Array) -> Samples:
        start, count = super().begin(assignments, scale), self.max_components + 1
        return start._replace(
            scales=start.scales.repeat(count, axis=2),
            popularity=np.full((*assignments.shape[:2], count), 1 / count),
        )
