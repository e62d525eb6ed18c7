"""Local search in a box.

A fit takes a handful of steps when it uses the curvature that a sum of terms gives for free.
SciPy's bounded methods take no such estimate for a likelihood, and need several times as many.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from ..arrays import Array, Indices, Mask
from ..core.jobs import stop_if_cancelled
from ..settings import SettingError

_FINE_STEP = 1e-7
_ROUNDING = 1e-11
# Wide enough to see the trend through the jumps of a loss that is simulated.
_COARSE_STEP = 0.03
_FIRST_RADIUS = 1.5
_LARGEST_RADIUS = 4.0
# Points closer than half a standard error belong to one minimum.
_SAME_MINIMUM = 0.25
# How many steps a coordinate the simplex may take without gain.
_PATIENCE = 12


class Objective(Protocol):
    """What the optimiser needs.

    Attributes
    ----------
    box : (2, coordinates), the lowest and the highest
    whole : which coordinates are whole numbers
    smooth : False if the loss has jumps
    """

    box: Array
    whole: Mask
    smooth: bool
    evaluations: int

    def negligible(self, loss: float) -> float:
        """A gain too small to pursue."""

    def loss(self, point: Array) -> float:
        """Infinite where the settings are impossible."""

    def slope(self, point: Array, moving: Indices) -> tuple[Array, Array | None]:
        """The gradient along some coordinates, and an estimate of the Hessian if there is one."""


@dataclass(eq=False)
class Measured:
    """A loss made of many terms, whose own slopes give the curvature at no further cost.

    Attributes
    ----------
    measure : the terms at a point; its second argument says that nearby points will follow
    weights : None for residuals, whose squares are summed (Gauss-Newton), or for a bare loss of
        no dimensions. Otherwise the terms are log likelihoods, and their weighted outer products
        estimate the information (Berndt, Hall, Hall & Hausman, 1974).
    precision : the gain in log likelihood that is too small to pursue
    jacobian : the terms' exact slopes, (coordinates, terms), if they are known
    """

    measure: Callable[[Array, bool], Array]
    box: Array
    whole: Mask
    smooth: bool
    weights: Array | None = None
    precision: float = 1e-4
    jacobian: Callable[[Array], Array] | None = None
    evaluations: int = 0
    _last: tuple[bytes, Array] | None = field(default=None, repr=False)

    def negligible(self, loss: float) -> float:
        if self.weights is None:
            return 1e-8 * abs(loss) + 1e-18
        return 1e-11 * abs(loss) + self.precision

    def _terms(self, point: Array, keep: bool) -> Array:
        stop_if_cancelled()
        self.evaluations += 1
        try:
            return self.measure(point, keep)
        except (SettingError, np.linalg.LinAlgError):
            # Settings that are each allowed may be impossible together.
            return np.array(math.nan)

    def _centre(self, point: Array) -> Array:
        if self._last is None or self._last[0] != point.tobytes():
            self._last = point.tobytes(), self._terms(point, True)
        return self._last[1]

    def loss(self, point: Array) -> float:
        terms = self._centre(point)
        if self.weights is not None:
            loss = -float(terms.sum())
        else:
            loss = float(terms @ terms if terms.ndim else terms)
        return loss if math.isfinite(loss) else math.inf

    def _slopes(self, point: Array, moving: Indices) -> Array:
        terms = self._centre(point)
        if self.jacobian:
            # A budget buys as many steps either way.
            self.evaluations += len(moving)
            return self.jacobian(point)[moving]
        jacobian = np.empty((len(moving), terms.size))
        for row, coordinate in enumerate(moving.tolist()):
            low, high = self.box[:, coordinate].tolist()
            step = min(_FINE_STEP if self.smooth else _COARSE_STEP, (high - low) / 2)
            step = step if point[coordinate] + step <= high else -step
            nearby = point.copy()
            nearby[coordinate] += step
            np.subtract(self._terms(nearby, False), terms, out=jacobian[row])
            jacobian[row] *= 1 / step
        return jacobian

    def slope(self, point: Array, moving: Indices) -> tuple[Array, Array | None]:
        terms, jacobian = self._centre(point), self._slopes(point, moving)
        gradient = jacobian.sum(axis=1)
        if not math.isfinite(gradient.sum()):
            jacobian[~np.isfinite(jacobian)] = 0.0
            gradient = jacobian.sum(axis=1)
        if self.weights is not None:
            information = (jacobian * self.weights) @ jacobian.T
            # A setting that does nothing must not wander off on rounding errors.
            return -gradient * (information.diagonal() > _ROUNDING), information
        if terms.ndim:
            return 2 * jacobian @ terms, 2 * jacobian @ jacobian.T
        return gradient, None


@dataclass(frozen=True, eq=False)
class Descent:
    """Where a search began and ended."""

    start: Array
    point: Array
    loss: float
    converged: bool
    evaluations: int


def descend(
    objective: Objective,
    start: Array,
    budget: int | None = None,
    fixed: Mask | None = None,
    known: Descent | None = None,
) -> Descent:
    """Search from `start` for a local minimum, with about `budget` evaluations at most.

    Whole coordinates move by a pattern search, and the others are refitted after each such move.
    A search of a log likelihood that is bound for the `known` minimum ends there at once.
    """
    free = np.ones(len(start), dtype=bool) if fixed is None else ~fixed
    real, whole = np.flatnonzero(free & ~objective.whole), np.flatnonzero(free & objective.whole)
    spent = objective.evaluations
    limit = spent + (budget or 400 * (len(real) + 1) * (1 + 5 * len(whole)))
    point, loss, converged = _descend_real(objective, start, real, limit, known)
    low, high = objective.box
    strides = np.maximum((high - low)[whole] // 4, 1)
    tried = {point[whole].tobytes()}
    while strides.any() and objective.evaluations < limit:
        before = loss
        for coordinate, stride in zip([*whole, *whole], [*strides, *-strides], strict=True):
            moved = point.copy()
            moved[coordinate] += stride
            moved = moved.clip(low, high)
            if moved[whole].tobytes() not in tried:
                tried.add(moved[whole].tobytes())
                found = _descend_real(objective, moved, real, limit)
                if found[1] < loss - objective.negligible(found[1]):
                    point, loss, converged = found
        if loss == before:
            strides //= 2
    converged = converged and not strides.any()
    return Descent(start, point, loss, converged, objective.evaluations - spent)


def _descend_real(
    objective: Objective, start: Array, moving: Indices, limit: int, known: Descent | None = None
) -> tuple[Array, float, bool]:
    loss = objective.loss(start)
    if not len(moving) or loss == math.inf:
        return start, loss, loss < math.inf
    point, loss, converged = _newton(objective, start, loss, moving, limit, known)
    # Its estimate of the curvature may have gone astray, and starting afresh costs little.
    while objective.smooth and not converged and objective.evaluations < limit:
        before = loss
        point, loss, converged = _newton(objective, point, loss, moving, limit, known)
        if loss > before - objective.negligible(loss):
            break
    if (converged and objective.smooth) or objective.evaluations >= limit:
        return point, loss, converged and objective.smooth
    return _simplex(objective, point, loss, moving, limit)


def _newton(
    objective: Objective,
    point: Array,
    loss: float,
    moving: Indices,
    limit: int,
    known: Descent | None,
) -> tuple[Array, float, bool]:
    """Trust-region steps on the estimated curvature, corrected by the last secant."""
    low, high = objective.box[:, moving]
    radius, smallest = _FIRST_RADIUS, 1e-9 if objective.smooth else 0.02
    secants: list[tuple[Array, Array]] = []
    last: tuple[Array, Array] | None = None
    while objective.evaluations < limit:
        gradient, estimate = objective.slope(point, moving)
        if last is not None:
            secants.append((last[0], gradient - last[1]))
        curvature = _corrected(estimate, secants, gradient)
        here, negligible, gain = point[moving], objective.negligible(loss), 0.0
        while not gain > 0:
            step = _bounded_step(gradient, curvature, low - here, high - here, radius)
            promised = -float(step @ (gradient + 0.5 * (curvature @ step)))
            length = math.sqrt(step @ step)
            # A step that the radius cut short says nothing of where the minimum lies.
            whole_step = length < 0.5 * radius or radius >= _FIRST_RADIUS
            if known and known.converged and whole_step and known.loss < loss:
                miss = known.point[moving] - here - step
                as_foreseen = -1 < known.loss - (loss - promised) < 0.1
                if as_foreseen and miss @ curvature @ miss < _SAME_MINIMUM:
                    return known.point, known.loss, True
            moved = point.copy()
            moved[moving] = np.minimum(np.maximum(here + step, low), high)
            new_loss = objective.loss(moved)
            gain = loss - new_loss
            if gain > 0:
                point, loss, last = moved, new_loss, (step, gradient)
            if not promised > negligible and gain <= 2 * negligible:
                # Steps that had to shrink to nothing have met a jump or a kink.
                return point, loss, whole_step or length > 1e-4
            if not gain > 0.25 * promised:
                radius = min(radius, length) / 3
            elif gain > 0.6 * promised:
                radius = min(max(radius, 2.5 * length), _LARGEST_RADIUS)
            if radius < smallest:
                return point, loss, False
    return point, loss, False


def _corrected(
    estimate: Array | None, secants: list[tuple[Array, Array]], gradient: Array
) -> Array:
    """The curvature after a BFGS update for each recent step and its change of gradient."""
    if estimate is None:
        bends = [change @ change / (step @ change) for step, change in secants if step @ change > 0]
        curvature = np.eye(len(gradient)) * (bends[-1] if bends else math.sqrt(gradient @ gradient))
        recent = secants[-20:]
    else:
        curvature, recent = estimate, secants[-1:]
    for step, change in recent:
        pushed = curvature @ step
        expected, seen = float(step @ pushed), float(step @ change)
        if expected > 0:
            if seen < 0.2 * expected:
                # Powell's damping keeps the curvature positive.
                share = 0.8 * expected / (expected - seen)
                change, seen = share * change + (1 - share) * pushed, 0.2 * expected
            curvature = curvature + change[:, None] * (change / seen)
            curvature -= pushed[:, None] * (pushed / expected)
    return curvature


def _bounded_step(
    gradient: Array, curvature: Array, down: Array, up: Array, radius: float
) -> Array:
    """A step that lowers the quadratic model, within the bounds and about the radius."""
    step = _damped_step(gradient, curvature, radius)
    if ((down <= step) & (step <= up)).all():
        return step
    step = np.zeros(len(gradient))
    free = ~(((down >= 0) & (gradient > 0)) | ((up <= 0) & (gradient < 0)))
    while free.any():
        # Go as far as the first bound in the way, stay on it, and solve again for the rest.
        direction = np.zeros(len(step))
        slope = (gradient + curvature @ step)[free]
        direction[free] = _damped_step(slope, curvature[free][:, free], radius)
        ends = np.where(direction > 0, up, down)
        blocked = np.abs(direction) > np.abs(ends - step)
        room = np.divide(ends - step, direction, out=np.ones(len(step)), where=blocked)
        first = room.argmin()
        if room[first] >= 1:
            return step + direction
        step += room[first] * direction
        step[first], free[first] = ends[first], False
    return step


def _damped_step(gradient: Array, curvature: Array, radius: float) -> Array:
    """The Newton step, damped until it is no longer than the radius (Moré & Sorensen, 1983)."""
    bends, axes = np.linalg.eigh(curvature)
    slopes = gradient @ axes
    bends = np.maximum(bends, 1e-13 * bends[-1] + 1e-100)
    # No damping below this could be enough, and Newton's method rises from it to the root.
    damping = max(float((np.abs(slopes) / radius - bends).max()), 0.0)
    while True:
        step = slopes / (bends + damping)
        length = math.sqrt(step @ step)
        if not length > 1.1 * radius:
            return -(axes @ step)
        damping += (length / radius - 1) * length**2 / (step @ (step / (bends + damping)))


def _simplex(
    objective: Objective, point: Array, loss: float, moving: Indices, limit: int
) -> tuple[Array, float, bool]:
    """Nelder and Mead's search, which needs no slope."""
    from scipy.optimize import minimize

    def placed(coordinates: Array) -> Array:
        moved = point.copy()
        moved[moving] = coordinates
        return moved

    history: list[float] = []

    def stop_on_plateau(intermediate_result: Any) -> None:
        # A simplex can stretch along a level valley for ever.
        history.append(intermediate_result.fun)
        earlier = history[: -_PATIENCE * len(moving)]
        if earlier and earlier[-1] - history[-1] <= objective.negligible(history[-1]):
            raise StopIteration

    low, high = objective.box[:, moving]
    here = point[moving]
    edges = np.minimum(0.25, (high - low) / 2)
    found = minimize(
        lambda coordinates: min(objective.loss(placed(coordinates)), 1e300),
        here,
        method="Nelder-Mead",
        callback=stop_on_plateau,
        bounds=np.column_stack([low, high]),
        options={
            "initial_simplex": [
                here,
                *(here + np.diag(np.where(here + edges > high, -edges, edges))),
            ],
            "maxfev": limit - objective.evaluations,
            "xatol": 1e-4 if objective.smooth else 0.01,
            "fatol": math.inf,
            "adaptive": len(moving) > 4,
        },
    )
    if found.fun < loss:
        point, loss = placed(found.x), float(found.fun)
    # SciPy's status is 1 or 2 when it ran out of evaluations.
    return point, loss, found.status not in (1, 2)
