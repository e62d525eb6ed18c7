"""Searches of a likelihood that jumps, where slopes say little about the way to its maximum."""

import dataclasses
import math
from typing import Any

import numpy as np

from ..arrays import Array
from .likelihood import Likelihood
from .optimiser import Descent, Measured, descend
from .space import Space

# For each number that they move, the members of the first population and of the second.
_MEMBERS, _NEAR_MEMBERS = 7, 5
# The second is spread over this share of the usual ranges.
_NEAR = 0.2
# Each has settled when its losses differ by about this share of their root, in nats.
_SETTLED = 0.02
_MOST_GENERATIONS, _LAST_STEPS = 300, 12
# A sparing search begins at the best of so many draws. Until its last step it uses one run in
# so many.
_DRAWS, _THINNING = 12, 4
# It ends after so many tries for each number without a gain of this share of the root of the loss,
# which is how simulation error grows.
_PATIENCE, _GAIN = 3, 0.03
# Its first steps are this share of each number's usual range.
_FIRST_STEP = 0.2


def rough_search(
    likelihood: Likelihood,
    space: Space,
    given: Array | None,
    budget: int | None,
    rng: np.random.Generator,
) -> Descent:
    """One search, from random draws and the `given` point."""
    sparing = any(model.stochastic or model.relearns for model in space.examples)
    draws = space.draw(_DRAWS if sparing else _MEMBERS * max(len(space), 3), rng)
    if given is not None:
        draws[0] = given
    if sparing:
        return _sparingly(likelihood, space, draws, budget)
    objective = likelihood.objective(space)
    members = np.array([draws[0], *(likelihood.calibrated(space, point) for point in draws)])
    across = np.concatenate([space.box, draws])[:budget]
    gaps = _NEAR * (draws[: _NEAR_MEMBERS * max(len(space), 3)] - draws.mean(axis=0))
    for _ in range(2):
        point, settled = _evolve(objective, members, budget, rng)
        # A population that has closed in on a plateau can miss a step along it, or one beside it.
        for own in np.eye(len(space), dtype=bool):
            point = min([point, *np.where(own, across, point)], key=objective.loss)
        members = np.array([point, *(point + gaps)])
    # Between its jumps the likelihood is smooth, so a few steps by the slope finish the climb.
    last = descend(objective, point, min(_LAST_STEPS * (len(space) + 1), budget or 10**6))
    return Descent(draws[0], last.point, last.loss, settled, objective.evaluations)


def _evolve(
    objective: Measured, members: Array, budget: int | None, rng: np.random.Generator
) -> tuple[Array, bool]:
    """SciPy's differential evolution: the best member, and whether the population settled."""
    from scipy.optimize import differential_evolution

    def settled(intermediate_result: Any) -> bool:
        losses = intermediate_result.population_energies
        return bool(np.median(losses) - losses.min() <= _SETTLED * math.sqrt(abs(losses.min())))

    # SciPy replaces a step past a bound by a random point, so a maximum on one is hard to reach.
    low, high = objective.box
    most = budget // (2 * len(members)) if budget else _MOST_GENERATIONS
    found = differential_evolution(
        lambda point: min(objective.loss(point.clip(low, high)), 1e100),
        np.column_stack([2 * low - high, 2 * high - low]),
        init=members,
        maxiter=most,
        recombination=0.9,
        tol=0,
        callback=settled,
        polish=False,
        seed=rng,
    )
    return found.x.clip(low, high), found.nit < most


def _sparingly(
    likelihood: Likelihood, space: Space, candidates: Array, budget: int | None
) -> Descent:
    """Nelder and Mead's simplex from the best candidate, for a model that is slow to learn.

    It moves only what shapes learning. The rest need no new learning, and are refitted at each
    step.
    """
    from scipy.optimize import minimize

    rough = dataclasses.replace(likelihood, runs=-(-likelihood.runs // _THINNING))
    learning = space.marking(p for p in space.parameters if p.setting in rough.learning(space))
    objective, tried = _given_learning(rough, space, 0.1), []
    noisy = any(model.stochastic for model in space.examples)

    def loss_at(point: Array) -> float:
        tried.append(descend(objective, point, budget, learning))
        return min(tried[-1].loss, 1e300)

    def best() -> Descent:
        return min(tried, key=lambda each: each.loss)

    def moved_to(coordinates: Array) -> float:
        if np.array_equal(coordinates, start[learning]):
            return first.loss
        point = best().point.copy()
        point[learning] = coordinates
        return loss_at(point)

    def stop_on_plateau(intermediate_result: Any) -> None:
        earlier = [each.loss for each in tried[: -_PATIENCE * learning.sum()]]
        level = best().loss + (_GAIN * math.sqrt(abs(best().loss)) if noisy else _GAIN)
        if len(earlier) > explored and min(earlier) <= level:
            raise StopIteration

    # One simulation more sets response scaling near enough for every candidate.
    scaled = rough.calibrated(space, candidates[0])
    for candidate in candidates[:budget]:
        loss_at(np.where(learning, candidate, scaled))
    # The end of a range, such as a cluster for every item, can fit best and lie beyond a valley.
    drawn, usual = best().point, space.draw(20, np.random.default_rng(0))
    for coordinate in np.flatnonzero(learning)[:budget]:
        for ends in usual.min(axis=0), usual.max(axis=0):
            loss_at(np.where(np.arange(len(space)) == coordinate, ends, drawn))
    first, explored = best(), len(tried)
    start, (low, high), usual = first.point, space.box[:, learning], usual[:, learning]
    # The first steps lead outward from the middle of the usual ranges, which the draws have seen.
    steps = np.copysign(_FIRST_STEP * np.ptp(usual, axis=0), start[learning] - usual.mean(axis=0))
    steps[(start[learning] + steps < low) | (start[learning] + steps > high)] *= -1
    found = minimize(
        moved_to,
        start[learning],
        method="Nelder-Mead",
        callback=stop_on_plateau,
        bounds=np.column_stack([low, high]),
        options={
            "initial_simplex": [start[learning], *(start[learning] + np.diag(steps))],
            "maxfev": budget,
        },
    )
    last = descend(_given_learning(likelihood, space, 1e-3), best().point, budget, learning)
    # SciPy's status is 1 or 2 when it ran out of evaluations.
    converged = last.converged and found.status not in (1, 2)
    return Descent(
        first.start, last.point, last.loss, converged, objective.evaluations + last.evaluations
    )


def _given_learning(likelihood: Likelihood, space: Space, precision: float) -> Measured:
    """The objective for moves of the other numbers, along which it is smooth."""
    return dataclasses.replace(likelihood.objective(space), smooth=True, precision=precision)
