"""Fits in which some parameters are the same for every group and the rest are each group's own.

The shared ones are searched on the profile likelihood: at each of their values, every group's own
parameters are refitted. The work is therefore linear in the number of groups.
"""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from ..arrays import Array, Indices
from .design import Design
from .diagnostics import information_at, parameter_flags
from .optimiser import Descent, descend
from .plan import Plan
from .population import Population
from .restarts import Restarts
from .results import NOT_CONVERGED, Fit
from .search import best_of

# How often the shared parameters are searched, while the groups gain over so many nats in between.
_ROUNDS, _GAIN = 4, 0.1


class _Group:
    """One group's likelihood, and its optimum at the best and at the latest shared values."""

    def __init__(self, plan: Plan, design: Design, guess: Population) -> None:
        self.plan, self.design = plan, design
        self.space, self.likelihood = plan.space(design), plan.likelihood(design)
        self.objective = self.likelihood.objective(self.space)
        self.shared = self.space.marking(self.space.keeping(plan.shared).parameters)
        self.first = self.space.start(guess)
        self.best = self.latest = Descent(self.first, self.first, np.inf, False, 0)
        self.others: list[Descent] = []

    @property
    def values(self) -> Array:
        """The best shared values so far."""
        return self.best.point[self.shared]

    def refit(self, start: Array, values: Array) -> Descent:
        point = start.copy()
        point[self.shared] = values
        return descend(self.objective, point, self.plan.max_evaluations, fixed=self.shared)

    def search(self, seed: int) -> float:
        """Start its own parameters afresh, and say what that gained."""
        before = self.best
        self.others = self._as_in_version_1() if self.plan.legacy else self._as_if_alone(seed)
        self.others.remove(found := best_of(self.others))
        if found.loss < before.loss - 1e-4:
            self.best = found
        return before.loss - self.best.loss

    def _as_if_alone(self, seed: int) -> list[Descent]:
        """The searches of a fit to this group alone, with the shared values held."""
        plan, best = self.plan.without_shared().replace(seed=seed), self.best.point
        own, numbers = plan.space(self.design, self.space.mixture(best)), self.space.named(best)

        def placed(point: Array) -> Array:
            whole = self.space.point_named(numbers | own.named(point)).clip(*self.space.box)
            return np.where(self.shared, best, whole)

        searches = Restarts(plan, self.likelihood, own).run()
        found = [replace(s, start=placed(s.start), point=placed(s.point)) for s in searches]
        return [replace(each, loss=self.objective.loss(each.point)) for each in found]

    def _as_in_version_1(self) -> list[Descent]:
        restarts = Restarts(self.plan, self.likelihood, self.space)
        starts = [self.first, *(restarts.candidates(n)[0] for n in range(1, self.plan.starts))]
        return [self.refit(each, self.values) for each in starts]


class _Profile:
    """The loss over the shared coordinates, as an `Objective`."""

    def __init__(self, groups: list[_Group]) -> None:
        self.groups = groups
        first = groups[0]
        self.box = first.objective.box[:, first.shared]
        self.whole = first.objective.whole[first.shared]
        self.smooth = first.objective.smooth
        self.evaluations = 0
        self._least = np.inf

    def negligible(self, loss: float) -> float:
        return 1e-11 * abs(loss) + 1e-5 * len(self.groups)

    def loss(self, point: Array) -> float:
        self.evaluations += 1
        for group in self.groups:
            group.latest = group.refit(group.best.point, point)
        total = sum(group.latest.loss for group in self.groups)
        if total <= self._least:
            self._least = total
            for group in self.groups:
                group.best = group.latest
        return total

    def slope(self, point: Array, moving: Indices) -> tuple[Array, Array]:
        """The Schur complement allows for how each group's own parameters would follow."""
        gradient, curvature = np.zeros(len(moving)), np.zeros((len(moving), len(moving)))
        if not np.array_equal(self.groups[0].latest.point[self.groups[0].shared], point):
            self.loss(point)
        for group in self.groups:
            at, (low, high) = group.latest.point, group.objective.box
            own = np.flatnonzero(~group.shared & ~group.objective.whole & (low < at) & (at < high))
            both = np.concatenate([np.flatnonzero(group.shared)[moving], own])
            slope, bends = group.objective.slope(at, both)
            assert bends is not None
            size = len(moving)
            follow = bends[:size, size:] @ np.linalg.pinv(bends[size:, size:], 1e-9, hermitian=True)
            gradient += slope[:size]
            curvature += bends[:size, :size] - follow @ bends[size:, :size]
        return gradient, curvature


def fit_with_shared(
    plan: Plan, designs: dict[Hashable, Design], guesses: dict[Hashable, Population]
) -> tuple[dict[Hashable, Fit], tuple[str, ...]]:
    """Each group's fit, and the flags of the shared parameters."""
    groups = [_Group(plan, design, guesses[name]) for name, design in designs.items()]
    profile, space = _Profile(groups), groups[0].space
    point = groups[0].values
    for turn in range(_ROUNDS):
        search = descend(profile, point, plan.max_evaluations)
        point = search.point
        profile.loss(point)
        if plan.max_starts == 1 and not plan.legacy:
            break
        gain = sum(each.search(plan.seed + turn) for each in groups)
        if gain <= (1e-3 if plan.legacy else _GAIN):
            break
    fits = {
        name: Fit(plan, group.design, (group.best, *group.others))
        for name, group in zip(designs, groups, strict=True)
    }
    information, every = information_at(profile, point), np.ones(len(point), bool)
    flags = parameter_flags(space.keeping(plan.shared), profile, point, information, every)
    return fits, (*([] if search.converged else [NOT_CONVERGED]), *flags)
