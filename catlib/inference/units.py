"""Data-relative units, which make a model's prior follow any shift or rescaling of the data."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import Array, Indices, Mask
from ..core.rounding import rounding_error
from ..core.training import UNTAUGHT, Training


@dataclass(frozen=True, eq=False)
class Standardised:
    """Continuous features, measured from the mean of each learner's items.

    Attributes
    ----------
    origin, unit : (b, 1, d)
    """

    origin: Array
    unit: Array

    @classmethod
    def of(cls, training: Training, by_range: bool = False) -> Self:
        """The unit is each feature's range if `by_range`. Otherwise all features have the same
        one, their root mean variance, so that no direction is special.
        """
        gaps, studied = training.pool[training.items], (training.labels != UNTAUGHT)[:, None]
        shares = studied / np.maximum(studied.sum(axis=-1, keepdims=True), 1)
        origin = shares @ gaps
        gaps -= origin
        if by_range:
            gaps *= studied.swapaxes(1, 2)
            unit = gaps.max(1, keepdims=True, initial=0) - gaps.min(1, keepdims=True, initial=0)
        else:
            squares = np.einsum("bnd,bnd->bn", gaps, gaps)[:, None]
            unit = np.sqrt((shares * squares).sum(axis=-1, keepdims=True) / training.feature_count)
            unit[unit <= 1e-140] = 0  # A variance in such a unit would underflow.
        return cls._varying(origin, unit)

    @classmethod
    def before_each(cls, trials: Training) -> Self:
        """With a row for each slot, in the one unit of the items studied before it."""
        studied = (trials.labels != UNTAUGHT)[..., None]
        # Sums about each learner's first item lose nothing to a distant origin.
        anchor = np.take_along_axis(trials.stimuli, studied.argmax(axis=1)[:, None], axis=1)
        gaps = (trials.stimuli - anchor) * studied
        terms = np.concatenate([gaps, (gaps**2).mean(axis=-1, keepdims=True), studied], axis=-1)
        sums = np.zeros_like(terms)
        terms[:, :-1].cumsum(axis=1, out=sums[:, 1:])
        means = sums / np.maximum(sums[..., -1:], 1)
        variance = means[..., -2:-1] - (means[..., :-2] ** 2).mean(axis=-1, keepdims=True)
        return cls._varying(anchor * means[..., -1:] + means[..., :-2], np.sqrt(variance.clip(0)))

    @classmethod
    def _varying(cls, origin: Array, unit: Array) -> Self:
        # Rounding leaves a constant feature with a trace of spread.
        unit = np.where(unit > 1e-13 * np.abs(origin).max(axis=-1, keepdims=True), unit, 0)
        widest = unit.max(axis=-1, keepdims=True)
        unit = np.where(unit > 0, unit, np.where(widest > 0, widest, 1))
        return cls(origin, np.broadcast_to(unit, origin.shape))

    def encode(self, stimuli: Array) -> Array:
        """(b, m, d) from (b, m, d) or (1, m, d)."""
        scores = np.subtract(stimuli, self.origin, order="C")
        scores /= self.unit
        return scores.clip(-1e60, 1e60, out=scores)

    def axes(self, blocks: Array) -> Array:
        """The principal axes of covariances, for the first learner and in the data's units.

        Parameters
        ----------
        blocks : (c, 1, d, d) lower triangles, or (c, d, 1, 1) variances

        Returns
        -------
        (c, d, d): rows one standard deviation long, the longest first
        """
        unit = self.unit[0, 0]
        covariances = blocks[:, 0] if blocks.shape[1] == 1 else blocks[..., 0] * np.eye(len(unit))
        variances, directions = np.linalg.eigh(covariances * np.outer(unit, unit))
        return (directions * np.sqrt(np.abs(variances))[:, None]).swapaxes(1, 2)[:, ::-1]

    @property
    def log_volume(self) -> Array:
        """(b, 1, 1): what a log density in these units exceeds one in the data's units by."""
        return np.log(self.unit).sum(axis=-1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Coded:
    """Nominal features, whose values are told apart but never compared.

    Attributes
    ----------
    values : each feature's sorted values in the pool
    reach : (d,) how far from one of them a probe may lie and still count as it
    value_prior : the prior count of each value
    """

    values: tuple[Array, ...]
    reach: Array
    value_prior: float
    learners: int
    log_volume: float = 0.0

    @classmethod
    def of(cls, training: Training, features: str, value_prior: float) -> Self | None:
        """None if the setting `features` takes these stimuli as continuous.

        Features that are only known to be binary may be magnitudes, so a probe counts as the value
        that it is nearer to. A name must match but for rounding.
        """
        binary = features == "auto" and looks_nominal(training.pool)
        if not binary and features != "nominal":
            return None
        pool = training.exact_pool
        reach = rounding_error(pool)
        if binary:
            # A feature that has shown one value borrows the smallest step of the others.
            steps = np.ptp(pool, axis=0)
            steps[steps == 0] = steps.min(where=steps > 0, initial=steps.max())
            reach = np.maximum(steps / 2 - 2 * reach, reach)
        return cls(tuple(np.unique(column) for column in pool.T), reach, value_prior, len(training))

    @property
    def value_counts(self) -> Indices:
        """(d,); a feature that has shown one value is taken to have two."""
        return np.array([max(len(values), 2) for values in self.values])

    def encode(self, stimuli: Array) -> Array:
        """(b, m, d) positions among the values, and -1 for a value that the pool lacks."""
        codes = np.full((self.learners, *stimuli.shape[1:]), -1.0)
        for feature, values in enumerate(self.values):
            if len(values):
                given = stimuli[..., feature]
                places = np.searchsorted((values[:-1] + values[1:]) / 2, given)
                near = np.abs(values[places] - given) <= self.reach[feature]
                codes[..., feature] = np.where(near, places, -1)
        return codes


def looks_nominal(pool: Array) -> bool:
    """Whether there are three or more features, and all are binary.

    They are if they hold just two numbers between them, or each is coded 0/1, 1/2 or -1/1.
    """
    if pool.shape[1] < 3 or not pool.size:
        return False
    # A few rows are enough to rule out most continuous features.
    if len(pool) > 64 and not looks_nominal(pool[:32]):
        return False
    error = rounding_error(pool).max()

    def holding_only(low: float, high: float) -> Mask:
        return (np.minimum(np.abs(pool - low), np.abs(pool - high)) <= error).all(axis=0)

    coded = holding_only(0, 1) | holding_only(1, 2) | holding_only(-1, 1)
    return bool(coded.all() or holding_only(pool.min(), pool.max()).all())
