"""Four memories of the same items, and how well each categorizes.

Every memory judges by one rule, Eq. 10's normal noise around each of its points, so only the
points differ:

stored : the studied items
generated : mental samples from the mean and components that `Ppca` learns from those items
prototype : that mean alone
told : mental samples from the world's true mean and component, as if they had been given

The noise is the world's own. For a table it is the one that `Ppca` learns.
"""

import numpy as np
from scipy.special import softmax

from .. import ppca
from ..arrays import Array
from ..models.ppca import Ppca
from .episodes import Episodes

#: One value a run, by measure and memory.
Scores = dict[tuple[str, str], Array]


class Memories:
    """What each memory keeps of a batch of episodes."""

    def __init__(self, episodes: Episodes, model: Ppca, seed: int) -> None:
        self.episodes, self.world = episodes, episodes.world
        learned = model.remember(episodes.training(), np.random.default_rng([seed, 1]))
        self.seed = learned.seed
        self.noise = np.ones_like(learned.noise_variance) if self.world else learned.noise_variance
        self.subspaces = {"generated": (learned.means, learned.components)}
        if self.world:
            # The true means and components are 0 beyond the first two dimensions.
            truth = np.stack([self.world.means, self.world.components], axis=1)
            truths = np.broadcast_to(truth, (len(learned.means), 2, 2, 2))
            self.subspaces["told"] = truths[:, :, 0], truths[:, :, 1:]
        # Distances come from products, which keep their precision only near the origin.
        center = learned.means.mean(axis=1, keepdims=True)
        self.probes = _flat(episodes.probes)
        points = np.concatenate([episodes.studied, learned.means[:, :, None]], axis=2)
        distances = _squared_distances(_flat(points) - center, self.probes - center)
        self.log_terms = distances.reshape(*points.shape[:3], -1) / -2 / self.noise[..., None, None]

    def judge(self, mental_samples: int | str, stored: int | None = None) -> Scores:
        """Confidence and accuracy, from these mental samples and the first `stored` items."""
        similarities = {
            "stored": ppca.log_sample_sum(self.log_terms[:, :, :-1][:, :, :stored]),
            "prototype": self.log_terms[:, :, -1],
        }
        for name, (means, components) in self.subspaces.items():
            probes = self.probes[:, None, :, : means.shape[-1]]
            similarities[name] = ppca.log_mental_density(
                probes, means, components, self.noise, mental_samples, self.seed
            )
        categories, count = self.episodes.probes.shape[1:3]
        right = np.arange(categories).repeat(count), np.arange(categories * count)
        scores = {}
        for name, similarity in similarities.items():
            scores["confidence", name] = softmax(similarity, axis=1)[:, *right].mean(axis=1)
            best = similarity == similarity.max(axis=1, keepdims=True)
            scores["accuracy", name] = (best[:, *right] / best.sum(axis=1)).mean(axis=1)
        return scores

    def exemplars(self, memory: str, count: int) -> Array:
        """(b, k, count, d): the first mental samples of "generated" or "told"."""
        means, components = self.subspaces[memory]
        return ppca.generate(ppca.draw_scores(count, components, self.seed), means, components)

    def gaps(self) -> Scores:
        studied = self.episodes.studied
        points = {name: self.exemplars(name, studied.shape[2]) for name in self.subspaces}
        return {
            ("gap", name): distance_gap(one) for name, one in ({"stored": studied} | points).items()
        }


def distance_gap(points: Array) -> Array:
    """(b,): the mean distance between categories of points (b, k, n, d), less that within them.

    It is in standard deviations of the distances within, and NaN if those do not vary.
    """
    _, categories, count, _ = points.shape
    flat = _flat(points - points.mean(axis=(1, 2), keepdims=True))
    distances = np.sqrt(_squared_distances(flat, flat))
    codes = np.arange(categories).repeat(count)
    within = distances[:, np.triu(codes[:, None] == codes, 1)]
    between = distances[:, codes[:, None] < codes]
    spread = within.std(axis=1)
    return (between.mean(axis=1) - within.mean(axis=1)) / np.where(spread > 1e-6, spread, np.nan)


def _flat(points: Array) -> Array:
    return points.reshape(len(points), -1, points.shape[-1])


def _squared_distances(first: Array, second: Array) -> Array:
    lengths = [np.einsum("bnd,bnd->bn", points, points) for points in (first, second)]
    products = first @ second.swapaxes(1, 2)
    return np.maximum(lengths[0][:, :, None] + lengths[1][:, None] - 2 * products, 0)
