"""Reasons not to take a fitted value at face value."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Array, Mask
from .parameters import Scalar, Shares
from .space import Space

#: Estimates that correlate more than this cannot be told apart.
CONFOUNDED = 0.99
# With less information, a standard error spans seven usual ranges, or seven units of a log.
_LEAST_INFORMATION = 0.02


def parameter_flags(space: Space, point: Array, information: Array, judged: Mask) -> Iterator[str]:
    """A sentence for each parameter that is on a bound, has no effect or is confounded.

    Parameters
    ----------
    information : (coordinates, coordinates) the curvature of the negative log likelihood
    judged : the coordinates to look at
    """
    low, high = space.box
    on_bound = (point <= low + 1e-9) | (point >= high - 1e-9)
    flat = (np.diag(information) < _LEAST_INFORMATION) & ~space.whole
    information = information.copy()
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
            for name in (name for name, number in numbers.items() if number <= 1e-9):
                yield f"{name} is on its lower bound, 0."
        if flat[slot].all():
            yield f"{parameter.name} has next to no effect here, so the data do not determine it."
        if isinstance(parameter, Shares) and len(parameter.parts) > 2:
            # These weights have one coordinate too many; pin their sum.
            information[slot, slot] += 100 * information[slot, slot].trace()

    (inside,) = np.nonzero(judged & ~on_bound & ~flat & ~space.whole)
    owners = [parameter for parameter in space.parameters for _ in parameter.box]
    scaled = _as_correlations(information[inside][:, inside])
    correlations = _as_correlations(np.linalg.inv(scaled + 1e-9 * np.eye(len(inside))))
    for first, second in np.argwhere(np.triu(np.abs(correlations) > CONFOUNDED, 1)):
        one, other = inside[first], inside[second]
        if owners[one] is not owners[other]:
            yield (
                f"{names[one]} and {names[other]} cannot be told apart: their estimates "
                f"correlate at {correlations[first, second]:.3f}. Fix one of them."
            )


def _as_correlations(matrix: np.ndarray) -> Array:
    scale = np.sqrt(np.diag(matrix))
    return matrix / scale / scale[:, None]
