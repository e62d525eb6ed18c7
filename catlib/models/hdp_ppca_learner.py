"""What a trained `HdpPpca` holds and shows."""

import dataclasses
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ..arrays import Array, Indices, Seed, read_only
from ..core.learner import Learner
from ..inference.hdp_ppca.posterior import Posterior, log_shares
from ..inference.units import Standardised

if TYPE_CHECKING:
    from .hdp_ppca import HdpPpca


@dataclass(frozen=True, eq=False)
class Beliefs:
    """A batch of learners' posteriors, and how the first of them shared out its items.

    Attributes
    ----------
    seed : of the mental samples
    labels : (n,) the first learner's, as in `Training`
    responsibilities : (K, n) for the clusters of the posterior
    elbo_trace : in the data's units
    """

    posterior: Posterior
    category_count: int
    seed: int
    units: Standardised
    labels: Indices
    responsibilities: Array
    elbo_trace: Array


class HdpPpcaLearner(Learner[Beliefs]):
    """A trained `HdpPpca`, with K clusters and J components in use, in the data's units.

    The first clusters are the `categories`. The others have no label, and come largest first.
    """

    model: "HdpPpca"

    @property
    def responsibilities(self) -> Array:
        """(n, K): the probability that each item belongs to each cluster."""
        return read_only(self.memory.responsibilities.T)

    @property
    def assignments(self) -> Indices:
        """(n,): each item's likeliest cluster."""
        shares = self.memory.responsibilities
        return shares.argmax(axis=0) if len(shares) else np.empty(0, np.intp)

    @property
    def means(self) -> Array:
        """(K, d): the prototypes."""
        return read_only(self.memory.posterior.means[0])

    @property
    def sizes(self) -> Array:
        """(K,): the expected number of items in each cluster."""
        return read_only(self.memory.posterior.sizes[0])

    @property
    def components(self) -> Array:
        """(J, d), the most used first. Each is one standard deviation long; its sign is free."""
        found = self.memory.posterior.components[0, self._in_use]
        largest = np.take_along_axis(found, np.abs(found).argmax(axis=1)[:, None], axis=1)
        return np.copysign(1, largest) * found

    @property
    def component_weights(self) -> Array:
        """(J,): the probability that a new cluster uses each. The rest goes to a new component."""
        return self.memory.posterior.component_weights[0, self._in_use]

    @property
    def ownership(self) -> Array:
        """(K, J): the probability that each cluster uses each. The rest goes to a new component."""
        return self.memory.posterior.ownership[0][:, self._in_use]

    @property
    def owners(self) -> Indices:
        """(K,): each cluster's likeliest component, or -1 if that is a new one."""
        shares = self.ownership
        return np.column_stack([1 - shares.sum(axis=1), shares]).argmax(axis=1) - 1

    @property
    def cluster_components(self) -> Array:
        """(K, d): each cluster's likeliest component, or 0 if that is a new one."""
        return np.vstack([self.components, np.zeros(self.training.feature_count)])[self.owners]

    @property
    def noise_variance(self) -> float:
        return float(self.memory.posterior.noise_variance[0])

    @property
    def new_cluster_weight(self) -> float:
        """The probability that the next item starts a cluster (Eq. 2)."""
        return self.model.concentration / (self.sizes.sum() + self.model.concentration)

    @property
    def new_component_weight(self) -> float:
        """The probability that the next cluster brings a component of its own."""
        return float(self.memory.posterior.component_weights[0, -1])

    @property
    def elbo_trace(self) -> Array:
        """The lower bound on the log evidence as inference went on."""
        return read_only(self.memory.elbo_trace)

    def log_density(self, probes: Any) -> Array:
        """(n,): the predictive density under all clusters, a new one included (Eq. 1)."""
        return np.logaddexp.reduce(self._log_joint(probes), axis=0)

    def log_odds_of_joining(self, probes: Any) -> Array:
        """(n,): that the next item, if it lay there, would join a cluster and not start one."""
        joint = self._log_joint(probes)
        return np.logaddexp.reduce(joint[:-1], axis=0) - joint[-1]

    def _log_joint(self, probes: Any) -> Array:
        """(K + 1, n): of each probe with each cluster, and last with a new one."""
        points, posterior = self.as_probes(probes)[None], self.memory.posterior
        fresh = posterior.log_new_cluster_density(points)
        densities = np.concatenate([posterior.log_cluster_densities(points)[0], fresh])
        counts = np.append(self.sizes, self.model.concentration)
        return densities + log_shares(counts)[:, None]

    def run_svi(
        self, rng: Seed = None, pyro_model: Callable[..., None] | None = None, **settings: Any
    ) -> Iterator[Self]:
        """Fit the same items with the Pyro engine, and yield a learner every few steps.

        `pyro_model` is an altered copy of `catlib.inference.svi_model.model`, and `settings` are
        changes to the model's. Leave the loop to stop.
        """
        model = self.model.replace(**settings, engine="svi")
        generative, generator = pyro_model or model.pyro_model(), np.random.default_rng(rng)
        for memory in model.remember_in_steps(self.training, generative, generator):
            changes: dict[str, Any] = {"model": model, "memory": memory}
            yield dataclasses.replace(self, **changes)

    @property
    def _in_use(self) -> Indices:
        weights = self.memory.posterior.component_weights[0, :-1]
        return np.argsort(-weights.round(6), kind="stable")[: np.count_nonzero(weights)]
