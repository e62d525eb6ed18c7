"""Prototype models (Reed, 1972), in the three forms that Canini et al. (2011) discuss."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Indices, Mask
from ..core.learner import Stored
from ..core.model import weights_or_ones
from ..core.training import Training
from ..settings import number, option
from .distance_based import DistanceBased

_POINT_ONLY = {"form": ("point",)}


@dataclass(frozen=True, eq=False)
class Prototypes:
    """A batch of learners' prototypes.

    Attributes
    ----------
    centers : (b, k, d)
    sizes : (b, k)
    spreads : Laplace scales (b, k, d), or Cholesky factors of the covariances (b, k, d, d)
    """

    centers: Array
    sizes: Indices
    spreads: Array


@dataclass(frozen=True, kw_only=True)
class Prototype(DistanceBased[Prototypes]):
    """Keeps one summary of each category: its centre, and in two forms its spread."""

    form: str = option(
        "point",
        {"point": "point", "laplace": "Laplace", "normal": "normal"},
        "A point at the mean, a product of Laplace densities, or a full normal density.",
    )
    spread_floor: float = number(
        0.1,
        "The narrowest spread, as a share of the feature's standard deviation in training.",
        low=1e-6,
        high=100,
        usual=(0.01, 1),
        log=True,
        only_if={"form": ("laplace", "normal")},
    )
    specificity: float = DistanceBased.redeclare("specificity", only_if=_POINT_ONLY)
    metric: float = DistanceBased.redeclare("metric", only_if=_POINT_ONLY)
    decay: float = DistanceBased.redeclare("decay", only_if=_POINT_ONLY)
    attention: tuple[float, ...] | None = DistanceBased.redeclare("attention", only_if=_POINT_ONLY)

    def remember(self, training: Training, rng: np.random.Generator) -> Prototypes:
        shares = training.membership / np.maximum(training.sizes, 1)[..., None]
        centers = _medians(training) if self.form == "laplace" else shares @ training.stimuli
        if self.form == "point":
            return Prototypes(centers, training.sizes, np.empty(0))
        floor = self.spread_floor * _feature_spreads(training)[:, None]
        gaps = training.stimuli[:, None] - centers[:, :, None]
        if self.form == "laplace":
            spreads = np.maximum((shares[:, :, None] @ np.abs(gaps))[:, :, 0], floor)
        else:
            spreads = _floored_factors(gaps * np.sqrt(shares)[..., None], floor)
        return Prototypes(centers, training.sizes, spreads)

    def recall(self, memory: Prototypes, probes: Array) -> Array:
        if self.form == "point":
            result = self.pairwise_log_similarity(memory.centers, probes)
        else:
            gaps = probes.swapaxes(1, 2)[:, None] - memory.centers[..., None]
            density = _log_laplace if self.form == "laplace" else _log_normal
            result = density(gaps, memory.spreads)
        result[memory.sizes == 0] = -np.inf
        return result.swapaxes(1, 2)

    @property
    def usually_fixed(self) -> tuple[str, ...]:
        # A point's response scaling only multiplies its specificity.
        own = "response_scaling" if self.form == "point" else "spread_floor"
        return (*super().usually_fixed, own)

    def feature_weights(self, training: Training) -> Array | None:
        return super().feature_weights(training) if self.form == "point" else None

    def recall_trials(self, trials: Training, scored: Mask, rng: np.random.Generator) -> Array:
        if self.form != "point":
            return super().recall_trials(trials, scored, rng)
        running = running_prototypes(trials)
        result = self.pairwise_log_similarity(running.centers, trials.stimuli[:, :, None])[..., 0]
        return np.where(running.sizes > 0, result, -np.inf)

    def describe(self, memory: Prototypes) -> Stored:
        (known,) = np.nonzero(memory.sizes[0])
        centers, sizes = memory.centers[0, known], memory.sizes[0, known].astype(float)
        if self.form == "point":
            attention = weights_or_ones(self.attention, centers.shape[1])
            return Stored("prototype", centers, known, sizes, attention=attention)
        spreads = memory.spreads[0, known]
        if self.form == "laplace":
            axes = np.sqrt(2) * spreads[..., None] * np.eye(centers.shape[1])
        else:
            directions, lengths, _ = np.linalg.svd(spreads)
            axes = (directions * lengths[:, None]).swapaxes(1, 2)
        return Stored("prototype", centers, known, sizes, axes)


def running_prototypes(trials: Training) -> Prototypes:
    """The category means as they stood before each trial: centres (b, n, k, d), sizes (b, n, k)."""
    joins = np.zeros((*trials.items.shape, trials.category_count), dtype=bool)
    joins[:, 1:] = trials.membership.swapaxes(1, 2)[:, :-1]
    previous = np.roll(trials.stimuli, 1, axis=1)
    sizes = joins.cumsum(axis=1)
    totals = (joins[..., None] * previous[:, :, None]).cumsum(axis=1)
    return Prototypes(totals / np.maximum(sizes, 1)[..., None], sizes, np.empty(0))


def _medians(training: Training) -> Array:
    """(b, k, d), and 0 for an empty category."""
    sizes = training.sizes[..., None, None]
    if not sizes.any():
        return np.zeros((*training.sizes.shape, training.feature_count))
    values = training.stimuli.swapaxes(1, 2)[:, None]
    ordered = np.sort(np.where(training.membership[:, :, None], values, np.inf))
    middle = [np.take_along_axis(ordered, at, axis=-1) for at in ((sizes - 1) // 2, sizes // 2)]
    return np.where(sizes > 0, (middle[0] + middle[1]) / 2, 0)[..., 0]


def _feature_spreads(training: Training) -> Array:
    """(b, d) standard deviations. A constant feature borrows the widest one's, or 1."""
    taught = (training.labels >= 0)[:, None]
    shares = taught / np.maximum(taught.sum(axis=-1, keepdims=True), 1)
    means = shares @ training.stimuli
    spreads = np.sqrt(shares @ (training.stimuli - means) ** 2)[:, 0]
    # Rounding leaves a constant feature with a trace of spread.
    spreads[spreads <= 1e-13 * np.abs(means[:, 0])] = 0
    widest = spreads.max(axis=-1, keepdims=True)
    return np.where(spreads > 0, spreads, np.where(widest > 0, widest, 1))


def _floored_factors(weighted_gaps: Array, floor: Array) -> Array:
    """Cholesky factors of the covariances, widened only in directions below the floor."""
    scaled = weighted_gaps / floor[:, :, None]
    variances, directions = np.linalg.eigh(scaled.swapaxes(-1, -2) @ scaled)
    floored = (directions * np.maximum(variances, 1)[..., None, :]) @ directions.swapaxes(-1, -2)
    return floor[..., None] * np.linalg.cholesky(floored)


def _log_laplace(gaps: Array, scales: Array) -> Array:
    distance = ((1 / scales)[:, :, None] @ np.abs(gaps))[:, :, 0]
    return -distance - np.log(2 * scales).sum(axis=-1, keepdims=True)


def _log_normal(gaps: Array, factors: Array) -> Array:
    whitened = np.linalg.inv(factors) @ gaps
    widths = np.sqrt(2 * np.pi) * np.diagonal(factors, axis1=-2, axis2=-1)
    return -0.5 * (whitened**2).sum(axis=2) - np.log(widths).sum(axis=-1, keepdims=True)
