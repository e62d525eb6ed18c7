"""What HDP-PPCA has learned, in the data's units, and what it predicts. Both engines end here."""

import dataclasses
import inspect
from dataclasses import dataclass

import numpy as np

from ... import ppca
from ...arrays import Array, Indices
from ..units import Standardised
from .equations import Priors
from .factors import score_gain
from .fits import Fits

# Terms of a mixture with less weight than this are left out.
_LEAST_WEIGHT = 1e-9


@dataclass(frozen=True, eq=False)
class Posterior:
    """A batch of learners, padded to K clusters and J components.

    Cluster c is category c, which may be empty; unnamed clusters follow. The last component stands
    for all that have not been met yet: its mean is 0 and its variance is the prior's.

    Attributes
    ----------
    means : (b, K, d)
    sizes : (b, K)
    ownership : (b, K, J + 1) the probability that each cluster uses each component
    components : (b, J + 1, d)
    component_variances : (b, J + 1)
    component_weights : (b, J + 1) the probability that a new cluster would use each
    noise_variance : (b,)
    center, mean_variance : (b, d) and (b,), where a new cluster's mean is expected
    """

    means: Array
    sizes: Array
    ownership: Array
    components: Array
    component_variances: Array
    component_weights: Array
    noise_variance: Array
    center: Array
    mean_variance: Array

    @classmethod
    def of(
        cls, fits: Fits, units: Standardised, priors: Priors, integrate_means: bool
    ) -> "Posterior":
        """With `integrate_means`, it predicts with each cluster's mean integrated out under a flat
        prior. The factorized posterior cannot let a mean depend on its component, which matters
        when a cluster has few members. A cluster of one is always treated so.
        """
        means, centers, sizes, ownership, along, components, variances, prior_variances = fits
        mean_variance, variances[:, -1], noise = prior_variances.T

        # One item says nothing about its component, so it lends it no weight.
        several = sizes[..., None] > 1.5
        weights = (ownership * several).sum(axis=1)
        weights[weights < 0.5] = 0
        weights[:, -1] = priors.component_concentration
        weights /= weights.sum(axis=1, keepdims=True)
        spans = (components**2).sum(axis=-1) + means.shape[-1] * variances
        integrated = _integrated_ownership(along, sizes, 1 + spans / noise[:, None], noise, weights)
        as_fitted = several & (not integrate_means)
        ownership = np.where(as_fitted, ownership * (weights[:, None] > 0), 0)
        ownership += (1 - ownership.sum(axis=-1, keepdims=True)) * integrated

        center, scale = units.origin[:, 0], units.unit[..., 0]
        return cls(
            center[:, None] + scale[..., None] * np.where(as_fitted, means, centers),
            sizes,
            ownership,
            scale[..., None] * components,
            scale**2 * variances,
            weights,
            scale[:, 0] ** 2 * noise,
            center,
            scale[:, 0] ** 2 * mean_variance,
        )

    def with_examples(self, examples: Array) -> "Posterior":
        """With one more cluster at each example (m, d), which borrows the components."""
        added = len(self.means), len(examples)
        borrowed = np.repeat(self.component_weights[:, None], len(examples), axis=1)
        return dataclasses.replace(
            self,
            means=np.concatenate([self.means, examples + np.zeros((*added, 1))], axis=1),
            sizes=np.concatenate([self.sizes, np.ones(added)], axis=1),
            ownership=np.concatenate([self.ownership, borrowed], axis=1),
        )

    def select(self, clusters: Indices | slice) -> "Posterior":
        """With only these clusters, in this order."""
        return dataclasses.replace(
            self,
            means=self.means[:, clusters],
            sizes=self.sizes[:, clusters],
            ownership=self.ownership[:, clusters],
        )

    def log_cluster_densities(
        self, probes: Array, mental_samples: int | str = "exact", seed: int = 0
    ) -> Array:
        """(b, K, m): the predictive density of probes (b or 1, m, d) in each cluster.

        It is Eq. 5 or 10 mixed over components, and widened by the doubt about the mean.
        """
        result = np.full((*self.sizes.shape, probes.shape[1]), -np.inf)
        present = (self.ownership > _LEAST_WEIGHT) & (self.sizes[..., None] > 0)
        row, cluster, component = np.nonzero(present)
        if not len(row):
            return result
        widening = 1 + 1 / np.maximum(self.sizes[row, cluster], 1)
        terms = ppca.log_mental_density(
            probes if len(probes) == 1 else probes[row],
            self.means[row, cluster],
            (np.sqrt(widening)[:, None] * self.components[row, component])[:, None],
            widening * (self.noise_variance[row] + self.component_variances[row, component]),
            mental_samples,
            seed,
        )
        terms += np.log(self.ownership[present])[:, None]
        rank = (np.cumsum(present, axis=-1) - 1)[present]
        for turn in range(rank.max() + 1):
            now = rank == turn
            place = row[now], cluster[now]
            result[place] = np.logaddexp(result[place], terms[now]) if turn else terms[now]
        return result

    def log_new_cluster_density(self, probes: Array) -> Array:
        """(b, m): a round normal with the variance of an item from a cluster not yet met."""
        spans = (self.components**2).mean(axis=-1) + self.component_variances
        variance = self.noise_variance + self.mean_variance
        variance = variance + (self.component_weights * spans).sum(axis=-1)
        return ppca.log_density(probes, self.center, self.components[:, -1:], variance)


def _integrated_ownership(
    along: Array, sizes: Array, score_precisions: Array, noise_variance: Array, weights: Array
) -> Array:
    """(b, K, J + 1): the update of ownership, when the mean uses up one of the members."""
    freedom, precisions = np.maximum(sizes - 1, 0)[..., None], score_precisions[:, None]
    noise_precision = 1 / noise_variance[:, None, None]
    scores = inspect.unwrap(score_gain)(along, freedom, precisions, noise_precision)
    scores = np.where(weights[:, None] > 0, scores, -np.inf)
    odds = weights[:, None] * np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def log_shares(counts: Array) -> Array:
    """The log of each count (..., k) over their sum, or something finite where it is 0."""
    floored = np.maximum(counts, 1e-300)
    return np.log(floored / floored.sum(axis=-1, keepdims=True))
