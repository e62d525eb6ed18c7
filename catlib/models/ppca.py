"""A prototype and a subspace for each category (Hong & Wang, 2023, Eqs. 4-10)."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .. import ppca
from ..arrays import Array, Indices, Mask, Seed, read_only
from ..core.learner import Learner, Stored
from ..core.model import Model
from ..core.training import Training
from ..settings import flag, number, suggestion, whole_number
from .histories import Histories, kept

MAX_MENTAL_SAMPLES = 10**6
# Variances within this share are equal, which allows for single precision.
_TIE = 1e-5


@dataclass(frozen=True, eq=False)
class Subspaces:
    """A batch of learners' categories.

    Attributes
    ----------
    means : (b, k, d)
    components : (b, k, q, d), longest first
    noise_variance, sizes : (b, k)
    seed : of the mental samples
    """

    means: Array
    components: Array
    noise_variance: Array
    sizes: Indices
    seed: int


class _Moments(NamedTuple):
    """All that matters of each category's members: `scatter` lies `along` the `directions`."""

    sizes: Indices
    means: Array
    scatter: Array
    directions: Array
    along: Array


class PpcaLearner(Learner[Subspaces]):
    """A trained `Ppca`. Its arrays have a row for each of `categories`.

    A method that takes a `category` uses, if given none, the likeliest one for each probe.
    """

    model: "Ppca"

    @property
    def means(self) -> Array:
        """(k, d): the prototypes."""
        return read_only(self.memory.means[0])

    @property
    def components(self) -> Array:
        """(k, q, d), longest first. One is 0 where the members vary no more than the noise."""
        return read_only(self.memory.components[0])

    @property
    def noise_variance(self) -> Array:
        """(k,), all equal unless `shared_noise` is off."""
        return read_only(self.memory.noise_variance[0])

    def log_density(self, probes: Any) -> Array:
        """(n,): the exact density of each probe under all categories together (Eqs. 1 and 5)."""
        rational = self.model.replace(mental_samples="exact", base_rates=True)
        joint = rational.recall(self.memory, self.as_probes(probes)[None])[0]
        return np.logaddexp.reduce(joint, axis=-1)

    def scores(self, probes: Any, category: Any = None) -> Array:
        """(n, q): where each probe probably lies on the components, in deviations (Eq. 7)."""
        return self._by_category(ppca.latent_scores, probes, category)

    def reconstruct(self, probes: Any, category: Any = None) -> Array:
        """(n, d): the MAP exemplar of each probe, generated from its `scores`."""
        return self._by_category(ppca.reconstruct, probes, category)

    def project(self, probes: Any, category: Any = None) -> Array:
        """(n, d): the nearest point of the category's subspace to each probe (Eq. 8)."""
        return self._by_category(lambda *given: ppca.project(*given[:3]), probes, category)

    def generate(self, count: int, rng: Seed = None) -> Array:
        """(k, count, d): noiseless exemplars of each category (Eq. 4).

        Without `rng` these are the learner's own mental samples.
        """
        count = whole_number("count", count, 0, MAX_MENTAL_SAMPLES)
        scores = ppca.draw_scores(count, self.components, self.memory.seed if rng is None else rng)
        return ppca.generate(scores, self.means, self.components)

    def _by_category(self, function: Any, probes: Any, category: Any) -> Array:
        points = self.as_probes(probes)
        if category is None:
            codes = self.log_similarity(points).argmax(axis=1)
        elif category in self.categories:
            codes = np.full(len(points), self.categories.index(category))
        else:
            raise ValueError(
                f"There is no category {category!r}. {suggestion(category, self.categories)}"
            )
        subspaces = zip(self.means, self.components, self.noise_variance, strict=True)
        parts = [function(points[codes == code], *one) for code, one in enumerate(subspaces)]
        return np.concatenate(parts)[np.argsort(np.argsort(codes, kind="stable"))]


@dataclass(frozen=True, kw_only=True)
class Ppca(Model[Subspaces]):
    """Keeps each category's prototype and the few directions in which its members vary most."""

    rank: int = number(
        1,
        "How many components each category has. 0 leaves a plain prototype with round noise; "
        "one fewer than the features is the most that is used.",
        symbol="q",
        label="Components",
        integer=True,
        high=10_000,
        usual=(0, 5),
    )
    mental_samples: int | str = number(
        "exact",
        "How many exemplars it imagines to judge a stimulus: a number of random ones, the "
        "likeliest one (MAP), or infinitely many (exact).",
        symbol="Ng",
        integer=True,
        low=1,
        high=MAX_MENTAL_SAMPLES,
        usual=(1, 1000),
        log=True,
        words=("map", "exact"),
    )
    shared_noise: bool = flag(True, "Whether all categories have one noise variance.")
    noise_floor: float = number(
        0.03,
        "The least noise, as a share of a feature's typical standard deviation in training.",
        low=1e-6,
        high=100,
        usual=(0.01, 1),
        log=True,
    )
    base_rates: bool = flag(True, "Whether a category counts for more the more often it was seen.")
    drop_ties: bool = flag(
        True,
        "Whether a component is left out when another direction has just as much variance. "
        "Otherwise rounding picks one.",
        advanced=True,
    )

    title = "PPCA"
    relearns = True
    learner_type = PpcaLearner

    @property
    def stochastic(self) -> bool:
        return not isinstance(self.mental_samples, str)

    def feature_weights(self, training: Training) -> Array | None:
        return np.ones(training.feature_count)

    def remember(self, training: Training, rng: np.random.Generator) -> Subspaces:
        return self._subspaces(self._moments(training), rng)

    def recall_trials(self, trials: Training, scored: Mask, rng: np.random.Generator) -> Array:
        if self.stochastic or not self.drop_ties:
            return super().recall_trials(trials, scored, rng)
        histories = Histories.of(trials, scored)
        moments = kept(
            trials,
            "moments",
            (type(self), histories, self.rank),
            lambda: [self._moments(training) for training in histories.trainings(trials)],
        )
        return histories.recall(trials, self.recall, (self._subspaces(m, rng) for m in moments))

    def _moments(self, training: Training) -> _Moments:
        sizes, width = training.sizes, training.feature_count
        rank = min(self.rank, width - 1)
        means = np.zeros((*sizes.shape, width))
        directions = np.zeros((*sizes.shape, rank, width))
        scatter, along = np.zeros(sizes.shape), np.zeros((*sizes.shape, rank))
        for code in np.flatnonzero(sizes.any(axis=0)):
            means[:, code], gaps = _centered_members(training, code)
            scatter[:, code] = np.einsum("bnd,bnd->b", gaps, gaps)
            if found := min(rank, gaps.shape[1] - 1):
                axes = ppca.principal_axes(gaps, found, _TIE if self.drop_ties else 0.0)
                along[:, code, :found], directions[:, code, :found] = axes
        return _Moments(sizes, means, scatter, directions, along)

    def _subspaces(self, moments: _Moments, rng: np.random.Generator) -> Subspaces:
        sizes, means, scatter, directions, along = moments
        # The mean uses up one member, so a category of one says nothing about the noise.
        freedom = np.maximum(sizes - 1, 0)
        variances = along / np.maximum(freedom, 1)[..., None]
        noise = self._likeliest_noise(scatter, variances, freedom, means.shape[-1])
        floor = self.noise_floor**2 * _overall_variance(means, scatter, sizes)
        noise = np.maximum(noise, floor[:, None])
        components = ppca.scale_components(variances, directions, noise)
        return Subspaces(means, components, noise, sizes, int(rng.integers(2**63)))

    def _likeliest_noise(
        self, scatter: Array, variances: Array, freedom: Indices, width: int
    ) -> Array:
        """(b, k): the mean variance in the directions that have no component."""
        noise = np.full(scatter.shape, -np.inf)
        # A direction with less variance than the noise gets no component, so it joins the mean
        # and lowers it. This is Newton's method on a concave function, and ends in a few steps.
        kept = variances > noise[..., None]
        for _ in range(kept[0].size + 1):
            unexplained = scatter - freedom * (variances * kept).sum(axis=-1)
            cells = freedom * (width - kept.sum(axis=-1))
            pooled = unexplained.sum(axis=-1) / np.maximum(cells.sum(axis=-1), 1)
            own = (cells > 0) & (not self.shared_noise)
            noise = np.where(own, unexplained / np.maximum(cells, 1), pooled[:, None])
            kept, before = variances > noise[..., None], kept
            if (kept == before).all():
                break
        return noise

    def recall(self, memory: Subspaces, probes: Array) -> Array:
        result = ppca.log_mental_density(
            probes[:, None],
            memory.means,
            memory.components,
            memory.noise_variance,
            self.mental_samples,
            memory.seed,
        )
        if self.base_rates:
            sizes = np.maximum(memory.sizes, 1)
            totals = np.maximum(memory.sizes.sum(axis=-1, keepdims=True), 1)
            result += np.log(sizes / totals)[..., None]
        result[memory.sizes == 0] = -np.inf
        return result.swapaxes(1, 2)

    def describe(self, memory: Subspaces) -> Stored:
        (known,) = np.nonzero(memory.sizes[0])
        sizes = memory.sizes[0, known].astype(float)
        return Stored(
            "prototype", memory.means[0, known], known, sizes, memory.components[0, known]
        )


def _centered_members(training: Training, code: np.intp) -> tuple[Array, Array]:
    """A category's means (b, d), and its members' gaps from them (b, most, d), padded with 0."""
    members, sizes = training.membership[:, code], training.sizes[:, code, None]
    slots = np.argsort(~members, axis=1, kind="stable")[:, : sizes.max()]
    gaps = training.pool[np.take_along_axis(training.items, slots, axis=1)]
    present = np.arange(slots.shape[1]) < sizes
    means = (present / np.maximum(sizes, 1))[:, None] @ gaps
    gaps -= means
    gaps[~present] = 0
    return means[:, 0], gaps


def _overall_variance(means: Array, scatter: Array, sizes: Indices) -> Array:
    """(b,): the mean variance of a feature over all categories, or 1 if nothing varies."""
    totals = np.maximum(sizes.sum(axis=-1), 1)
    center = (sizes / totals[:, None])[:, None] @ means
    between = (sizes * ((means - center) ** 2).sum(axis=-1)).sum(axis=-1)
    variance = (scatter.sum(axis=-1) + between) / (totals * means.shape[-1])
    # Rounding leaves identical stimuli with a trace of spread.
    return np.where(variance > 1e-26 * (center[:, 0] ** 2).mean(axis=-1), variance, 1)
