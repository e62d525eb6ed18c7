"""The search for the highest of a likelihood's maxima."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..arrays import Array
from ..core.tasks import After, Task, Tasks
from .diagnostics import information_at, standard_errors, vague_errors
from .likelihood import Likelihood
from .optimiser import Descent, Measured, descend
from .parameters import Scalar
from .plan import USUAL_STARTS, Plan
from .rough_search import rough_search
from .search import best_of, starting_points
from .space import Space

# Two searches that end within this many nats have found the same maximum.
_SAME = 0.2
# A maximum within this many nats of the best is a rival, and a sign that there are more.
_RIVAL, _MOST_RIVALS = 4.0, 4
# Later starts end after so many without a gain, and these shares of `max_starts` more: the first
# always, and the second for each rival.
_FRUITLESS, _ALWAYS, _FOR_EACH_RIVAL = 2, 0.1, 0.2
# Beyond this many rows those shares shrink, since starts cost more and find less.
_FEW_ROWS = 100
# But until the best has been found so many times, they go on for at least this share.
_AGREEING, _IF_RARE = 3, 0.12
# They stop at gains of about this many nats. Only the best of them is taken to its very top.
_CLOSE = 0.01
# Later starts are of three kinds in turn: a random draw, a point part of the way there from the
# best, and the best with this share of its numbers drawn afresh.
_KINDS, _PART_WAY, _CROSSED = 3, (0.1, 0.6), 0.4
# The shares of its range at which the lapse may be held at first, and for how many steps.
_HIGH_LAPSE, _HELD_STEPS = (0.2, 0.9), 12
# Where a walk pauses on its way from the best: in factors of e, and in usual ranges.
_LOG_STEPS, _LINEAR_STEPS = (1.2, 2.4, 3.6, 5.0, 7.0), (0.3, 0.8, 2.0, 5.0, 15.0)
# A walk ends this many nats below the best, and does not begin with so many standard errors.
_HOPELESS = 3.0
# While one number is held, the others are refitted to within about so many nats, and at each pause
# of a walk in so many steps.
_ROUGH, _ROUGH_STEPS = 0.1, 4
_MOST_ROUNDS = 3
# Of searches that used only some of the runs, so many are finished with all.
_TAKEN_ON = 3


def times_found(searches: Sequence[Descent], starts: int, within: float) -> int:
    """How many searches ended so near the best, leaving out those that began near it."""
    best = best_of(searches)
    others = [each for at, each in enumerate(searches) if at < starts or at % _KINDS == 0]
    return 1 + sum(each is not best and each.loss <= best.loss + within for each in others)


@dataclass(eq=False)
class Restarts:
    """Searches from the given values and from random ones, until more are unlikely to help."""

    plan: Plan
    likelihood: Likelihood
    space: Space
    _first: Descent | None = None

    def tasks(self) -> list[Task]:
        """One for each of the first starts, and then one that gives the list of all searches."""
        count = self.plan.starts if len(self.space) else 1
        runs = self.plan.searching_runs(self.likelihood.design)
        if len(self.space) and runs < self.likelihood.runs:
            likelihood = dataclasses.replace(self.likelihood, runs=runs)
            quick = Restarts(self.plan, likelihood, self.space)
            early = [partial(quick._early, number) for number in range(count)]
            return [*early, After(count, partial(self._with_all_runs, quick))]
        tasks: list[Task] = [partial(self._early, number) for number in range(count)]
        if len(self.space) and self.plan.max_starts > 1 and not self.plan.legacy:
            tasks.append(After(count, self.go_on))
        return tasks

    def _with_all_runs(self, quick: "Restarts", early: list[Descent]) -> list[Descent]:
        """The searches that used fewer runs, scored with all, and with the best few taken on."""
        objective = dataclasses.replace(self.likelihood.objective(self.space), precision=_CLOSE)
        found = quick.go_on(early) if self.plan.max_starts > 1 else early
        found = [dataclasses.replace(each, loss=objective.loss(each.point)) for each in found]
        for each in sorted(found, key=lambda each: each.loss)[:_TAKEN_ON]:
            on = descend(objective, each.point, self.plan.max_evaluations, self.space.fixed)
            spent = each.evaluations + on.evaluations
            found[found.index(each)] = dataclasses.replace(on, start=each.start, evaluations=spent)
        return found

    def searches(self, done: dict[int, Any]) -> tuple[Descent, ...]:
        """Those among the values of the `tasks` that have finished."""
        return tuple(done.get(self.plan.starts, done.values()))

    def run(self) -> tuple[Descent, ...]:
        return Tasks(self.tasks(), self.searches).run_here()

    @cached_property
    def _draws(self) -> list[Array]:
        return starting_points(self.space, self.plan.starts, self.plan.seed)

    @cached_property
    def _rough(self) -> bool:
        return self.plan.is_rough(self.space)

    def candidates(self, number: int) -> list[Array]:
        """The points from the best of which a search starts."""
        if number < len(self._draws):
            points = self._draws[number]
        else:
            # The best of several draws tends to lie where the earlier starts did.
            points = self.space.draw(1, np.random.default_rng([self.plan.seed, 7, number]))
        chosen = not number and any(kind.response_scaling != 1 for kind in self.space.base.kinds)
        if self.plan.legacy or chosen:
            return list(points)
        return [self.likelihood.calibrated(self.space, point) for point in points]

    def search(self, number: int, known: Descent | None) -> Descent:
        if self._rough:
            rng = np.random.default_rng([self.plan.seed, 7, number])
            given = None if number else self.space.start(self.space.base)
            return rough_search(self.likelihood, self.space, given, self.plan.max_evaluations, rng)
        objective = self.likelihood.objective(self.space)
        start = min(self.candidates(number), key=objective.loss)
        return self._climb(objective, start, number, known)

    def _climb(
        self, objective: Measured, start: Array, number: int, known: Descent | None
    ) -> Descent:
        """Every other later search holds the lapse high at first.

        That leads to the maxima at which answers are all but certain, and errors are all lapses.
        """
        space, point, spent = self.space, start, objective.evaluations
        plain = objective.smooth and not objective.whole.any()
        lapse = space.marking(space.keeping(["lapse"]).parameters) & ~space.fixed
        if number >= USUAL_STARTS and number % 2 and plain and lapse.any() and not self.plan.legacy:
            share = np.random.default_rng([self.plan.seed, 8, number]).uniform(*_HIGH_LAPSE)
            start = np.where(lapse, np.average(space.box, 0, [1 - share, share]), start)
            rough = dataclasses.replace(objective, precision=_ROUGH)
            held = descend(rough, start, self._steps(_HELD_STEPS), lapse | space.fixed)
            point, spent = held.point, spent - held.evaluations
        budget = self.plan.max_evaluations
        found = descend(objective, point, budget, space.fixed, known if plain else None)
        return dataclasses.replace(found, start=start, evaluations=objective.evaluations - spent)

    def _steps(self, count: int) -> int:
        """The evaluations that so many steps take."""
        return min(count * (len(self.space) + 1), self.plan.max_evaluations or 10**9)

    def _early(self, number: int) -> Descent:
        if self._rough or (
            number and (self.space.whole.any() or not self.likelihood.objective(self.space).smooth)
        ):
            return self.search(number, None)
        # A search ends as soon as it is bound for the first one's maximum. A task in another
        # process repeats that first search, and so gives the same numbers.
        self._first = self._first or self.search(0, None)
        return self.search(number, self._first) if number else self._first

    def go_on(self, early: list[Descent]) -> list[Descent]:
        """These searches and as many more as are needed, with the best taken further if it can."""
        found, objective = list(early), self.likelihood.objective(self.space)
        if self._rough or not objective.smooth:
            return self._until_repeated(found)
        close = dataclasses.replace(objective, precision=_CLOSE)
        first = best_of(found)
        errors = standard_errors(self.space, information_at(objective, first.point))
        vague = (errors > 2 * vague_errors(self.space))[~self.space.whole & ~self.space.fixed]
        if vague.any() or times_found(found, len(found), _SAME) < len(found):
            self._explore(close, found)
        best, close.evaluations = best_of(found), 0
        walked = self._walked(close, best) if best.converged else best
        if walked is not first:
            walked = descend(objective, walked.point, self.plan.max_evaluations, self.space.fixed)
        spent = best.evaluations + close.evaluations + objective.evaluations
        found[found.index(best)] = dataclasses.replace(walked, start=best.start, evaluations=spent)
        return found

    def _until_repeated(self, found: list[Descent]) -> list[Descent]:
        """Where there are no slopes: until two searches agree, to within the simulation error."""
        if len(found) >= self.plan.max_starts:
            return found
        error = self.likelihood.simulation_error(self.space.mixture(best_of(found).point))
        for number in range(len(found), self.plan.max_starts):
            if sum(each.loss <= best_of(found).loss + max(2 * error, 0.5) for each in found) > 1:
                break
            found.append(self.search(number, None))
        return found

    def _explore(self, objective: Measured, found: list[Descent]) -> None:
        """Add searches from random points, and from near the best, where its rivals tend to lie."""
        effort = self.plan.max_starts * min(_FEW_ROWS / len(self.likelihood.design.items), 1) ** 2
        fruitless = 0
        for number in range(len(found), self.plan.max_starts):
            best, losses = best_of(found), np.sort([each.loss for each in found])
            rivals = min((np.diff(losses[losses < best.loss + _RIVAL]) > _SAME).sum(), _MOST_RIVALS)
            patience = _FRUITLESS + effort * (_ALWAYS + rivals * _FOR_EACH_RIVAL)
            if times_found(found, self.plan.starts, _SAME) < _AGREEING:
                patience = max(patience, _IF_RARE * self.plan.max_starts)
            if fruitless >= patience:
                return
            rng = np.random.default_rng([self.plan.seed, 9, number])
            drawn = self.candidates(number)[0]
            part_way = rng.uniform(*_PART_WAY) * ~self.space.whole
            share = (1.0, part_way, rng.random(len(drawn)) < _CROSSED)[number % _KINDS]
            start = (best.point + share * (drawn - best.point)).clip(*self.space.box)
            found.append(self._climb(objective, start, number, best))
            fruitless = 0 if found[-1].loss < best.loss - _SAME else fruitless + 1

    def _walked(self, objective: Measured, first: Descent) -> Descent:
        """The best that is met along the profile of each number that the data leave in doubt.

        Random starts seldom find a maximum beyond a plateau or far outside the usual range.
        """
        best, rough = first, dataclasses.replace(objective, precision=_ROUGH, evaluations=0)
        for _ in range(_MOST_ROUNDS):
            origin = best
            for coordinate, values in self._paths(objective, origin.point):
                last = origin.loss
                for here in self._profile(rough, origin.point, coordinate, values):
                    if here.loss < last - _ROUGH / 2:
                        budget, fixed = self.plan.max_evaluations, self.space.fixed
                        freed = descend(objective, here.point, budget, fixed, best)
                        best = freed if freed.loss < best.loss - _ROUGH / 10 else best
                    if (last := here.loss) > best.loss + _HOPELESS:
                        break
            if best.loss > origin.loss - _SAME:
                break
        objective.evaluations += rough.evaluations
        return best

    def _paths(self, objective: Measured, point: Array) -> Iterator[tuple[int, Array]]:
        """A coordinate and the values that it is to take, each way from the point."""
        errors = standard_errors(self.space, information_at(objective, point))
        for parameter, slot in self.space.slots:
            if not isinstance(parameter, Scalar) or parameter.whole or self.space.fixed[slot.start]:
                continue
            steps = np.array(_LOG_STEPS if parameter.log else _LINEAR_STEPS)
            if parameter.setting == "lapse":
                # With no lapse, the few wild answers hold every other setting back.
                doubtful = point[slot.start] == 0
            else:
                doubtful = steps[0] < _HOPELESS * errors[slot.start]
            if doubtful:
                for sign in (1, -1):
                    values = (point[slot] + sign * steps).clip(*parameter.box[0])
                    yield slot.start, values[np.diff(values, prepend=point[slot]) != 0]

    def _profile(
        self, objective: Measured, point: Array, coordinate: int, values: Array
    ) -> Iterator[Descent]:
        own, trend = np.arange(len(point)) == coordinate, np.zeros(len(point))
        budget, fixed = self._steps(_ROUGH_STEPS), own | self.space.whole | self.space.fixed
        for value in values:
            stride, start = value - point[coordinate], np.where(own, value, point)
            if trend.any():
                ahead = np.where(own, value, point + stride * trend).clip(*self.space.box)
                start = min(start, ahead, key=objective.loss)
            here = descend(objective, start, budget, fixed)
            trend, point = (here.point - point) / stride, here.point
            yield here
