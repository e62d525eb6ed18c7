"""Reasons not to take a fitted value at face value."""

import math
from collections.abc import Iterator

import numpy as np

from ..arrays import Array, Indices, Mask
from .bound_parameter import Bound
from .optimiser import Objective
from .parameters import Parameter, Scalar, Shares
from .space import Space

#: Estimates that correlate more than this, and are vague, cannot be told apart.
CONFOUNDED = 0.99
# With less information, a standard error spans seven usual ranges, or seven units of a log.
_LEAST_INFORMATION = 0.02
_NO_EFFECT = "has next to no effect here"


def information_at(objective: Objective, point: Array) -> Array:
    """(coordinates, coordinates): the curvature of the loss, and 0 for whole numbers."""
    (real,) = np.nonzero(~objective.whole)
    information = np.zeros((len(point), len(point)))
    if len(real):
        information[np.ix_(real, real)] = objective.slope(point, real)[1]
    return information


def parameter_flags(
    space: Space, objective: Objective, point: Array, information: Array, judged: Mask
) -> Iterator[str]:
    """A sentence for each parameter that is on a bound, has no effect or is confounded.

    Parameters
    ----------
    information : (coordinates, coordinates) the curvature of the negative log likelihood
    judged : the coordinates to look at
    """
    low, high = space.box
    on_bound = (point <= low + 1e-9) | (point >= high - 1e-9)
    flat = (np.diag(information) < _LEAST_INFORMATION) & ~space.whole
    names: list[str] = []
    for (parameter, slot), (_, value) in zip(space.slots, space.values(point), strict=True):
        numbers = parameter.named(value)
        names += list(numbers)[: len(parameter.box)]
        if not judged[slot].any():
            continue
        if isinstance(parameter, Scalar) and on_bound[slot].all():
            side = "lower" if point[slot] < (low + high)[slot] / 2 else "upper"
            yield f"{parameter.name} is on its {side} bound, {value:.4g}."
        elif isinstance(parameter, Shares) and on_bound[slot].any():
            shares = parameter.named(parameter.value(point[slot].tolist()))
            for name in (name for name, number in shares.items() if number <= 1e-9):
                yield f"{name} is on its lower bound, 0."
        if flat[slot].all() and _level(objective, point, parameter, slot):
            perfect = isinstance(parameter, Bound) and objective.loss(point) < math.log(2)
            why = "fits every response" if perfect else _NO_EFFECT
            yield f"{parameter.name} {why}, so the data do not determine it."

    owners = [parameter for parameter in space.parameters for _ in parameter.box]
    # A search can slide along a ridge until a log scale ends.
    (inside,) = np.nonzero(judged & (space.logs | ~on_bound) & ~flat & ~space.whole)
    covariance = _covariance(space, information, inside)
    correlations = _as_correlations(covariance)
    # Many responses can pin down even estimates that correlate closely.
    vague = np.sqrt(np.diag(covariance)) > vague_errors(space)[inside]
    for first, second in np.argwhere(np.triu(np.abs(correlations) > CONFOUNDED, 1)):
        one, other = inside[first], inside[second]
        if owners[one] is not owners[other] and (vague[first] or vague[second]):
            yield (
                f"{names[one]} and {names[other]} cannot be told apart: their estimates "
                f"correlate at {correlations[first, second]:.3f}. Fix one of them."
            )


def _level(objective: Objective, point: Array, parameter: Parameter, slot: slice) -> bool:
    """Whether a long step one way costs nothing. With certain answers no short step does."""
    step, loss = (
        1.0 if isinstance(parameter, Scalar) and parameter.log else 0.25,
        objective.loss(point),
    )
    for sign in (1, -1):
        moved = point.copy()
        moved[slot.start : min(slot.stop, slot.start + 1)] += sign * step
        moved = moved.clip(*objective.box)
        if (moved != point).any() and objective.loss(moved) < loss + 0.1:
            return True
    return not parameter.box


def vague_errors(space: Space) -> Array:
    """(coordinates,) standard errors whose 95% intervals span a factor of 10 or the usual range."""
    return np.where(space.logs, 0.6, 0.25)


def standard_errors(space: Space, information: Array) -> Array:
    """(coordinates,) with infinity for one that has no effect."""
    errors = np.full(len(space), np.inf)
    (known,) = np.nonzero(np.diag(information) >= _LEAST_INFORMATION)
    errors[known] = np.sqrt(np.diag(_covariance(space, information, known)))
    return errors


def _covariance(space: Space, information: Array, among: Indices) -> Array:
    pinned = information.copy()
    for parameter, slot in space.slots:
        if isinstance(parameter, Shares) and len(parameter.parts) > 2:
            # These weights have one coordinate too many; pin their sum.
            pinned[slot, slot] += 100 * pinned[slot, slot].trace()
    pinned = pinned[among][:, among]
    scale = np.sqrt(np.diag(pinned))
    inverse = np.linalg.inv(_as_correlations(pinned) + 1e-9 * np.eye(len(among)))
    return inverse / scale / scale[:, None]


def _as_correlations(matrix: np.ndarray) -> Array:
    scale = np.sqrt(np.diag(matrix))
    return matrix / scale / scale[:, None]
