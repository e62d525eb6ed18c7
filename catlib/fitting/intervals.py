"""Confidence intervals for fitted parameters."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property, partial
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array, Seed
from ..core.jobs import LongCall
from ..core.tasks import Tasks, as_seed, attempt
from ..settings import SettingError, one_of, real_number, whole_number
from .bound_parameter import Bound
from .design import Design
from .optimiser import Descent, Measured, descend
from .parameters import Parameter, Scalar, Shares
from .restarts import Restarts
from .results import Fit, Fitted, group_columns
from .search import best_of
from .shared_parameters import fit_with_shared
from .simulation import simulated
from .space import Space

#: With fewer participants than this, resampling them gives intervals that are too narrow.
FEWEST_TO_RESAMPLE = 10
#: The most bootstrap draws.
MAX_DRAWS = 100_000
_MOST_JACKKNIFE_REFITS = 30
# Where accepted values are looked for past an end, in multiples of its distance, and in shares of
# the way that is left to the limit.
_BEYOND, _LEFT = (1.03, 1.5, 2.5, 5.0, 15.0), (0.5, 0.1, 0.0)
_MOST_STARTS = 8
_MOST_REFITS = 80


@LongCall
def intervals(
    fit: Fitted,
    method: str | None = None,
    *,
    level: float = 0.95,
    draws: int = 200,
    jobs: int | None = None,
    rng: Seed = None,
) -> Tasks[pd.DataFrame]:
    """An interval for each free number of a fit.

    Parameters
    ----------
    method : "profile" keeps the values that a likelihood-ratio test would not reject; it takes the
        model to be true. "jackknife" widens that by how much the participants of a fit differ, if
        there are several. "bootstrap" takes percentiles of refits: to resampled participants where
        a fit has ten or more, or else to responses simulated from the fit. The default is
        "jackknife", or "bootstrap" if some parameters are shared.
    draws : how many bootstrap samples

    Returns
    -------
    A row for each group and number: `parameter`, `estimate`, `low`, `high`, `method` and `note`.
    """
    if not isinstance(fit, Fitted):
        raise SettingError(f"fit must be the result of catlib.fit, not {type(fit).__name__}.")
    level = real_number("level", level, above=True, high=0.9999)
    method = method or ("bootstrap" if fit.plan.shared else "jackknife")
    if one_of("method", method, "jackknife", "profile", "bootstrap") == "bootstrap":
        count = whole_number("draws", draws, 2, MAX_DRAWS)
        return _bootstrap_job(fit, level, count, as_seed(rng), jobs)
    if fit.plan.shared:
        raise SettingError("A fit with shared parameters needs method='bootstrap'.")
    critical = NormalDist().inv_cdf((1 + level) / 2)
    profiles = [
        (group, Profile(part, parameter, name, critical))
        for group, part in fit.parts.items()
        for parameter in part.space.parameters
        for name in parameter.names
        if parameter.box
        and not (isinstance(parameter, Bound) and parameter.is_choice(name, part.parameters))
    ]
    pooled = [
        group
        for group, part in fit.parts.items()
        if method == "jackknife" and len(_participants(part.design)) > 1
    ]

    def assemble(done: dict[int, Any]) -> pd.DataFrame:
        refits, rows = {group: done.get(at) for at, group in enumerate(pooled)}, []
        for at, (group, profile) in enumerate(profiles, len(pooled)):
            if at in done and group not in refits:
                rows.append((group, profile.name, *done[at][:2], "profile", done[at][2]))
            elif at in done and (own := refits[group]):
                # By chance, or on a bound, a few people may agree more than their answers warrant.
                ends = [*done[at][:2], *_jackknife(profile, own, level)]
                rows.append((group, profile.name, np.min(ends), np.max(ends), method, done[at][2]))
        return _table(fit, rows)

    tasks = [partial(_without_each, fit.parts[group]) for group in pooled]
    return Tasks([*tasks, *(partial(_profile, each) for _, each in profiles)], assemble, jobs)


def _table(fit: Fitted, rows: list[tuple[Any, ...]]) -> pd.DataFrame:
    columns = ["parameter", "estimate", "low", "high", "method", "note"]
    cells = [
        [*group_columns(fit.plan, group).values(), name, fit.parts[group].parameters[name], *rest]
        for group, name, *rest in rows
    ]
    return pd.DataFrame(cells, columns=[*fit.plan.by, *columns])


def _profile(profile: "Profile") -> tuple[float, float, str]:
    low, high = attempt(profile.end, -1), attempt(profile.end, 1)
    if isinstance(low, str) or isinstance(high, str):
        return math.nan, math.nan, str(low if isinstance(low, str) else high)
    notes = [
        f"Its {side} end is {end[1]}." for side, end in (("lower", low), ("upper", high)) if end[1]
    ]
    return low[0], high[0], " ".join(notes)


def _without_each(fit: Fit) -> list[dict[str, float]]:
    """The estimates without each participant in turn, or each of some equal shares of them."""
    people = _participants(fit.design)
    count = min(len(people), _MOST_JACKKNIFE_REFITS)
    found = []
    for left_out in range(count):
        rest = [each for at, own in enumerate(people) if at % count != left_out for each in own]
        objective = fit.plan.likelihood(fit.design.subset(rest)).objective(fit.space)
        refit = descend(objective, fit.space.start(fit.mixture), fit.plan.max_evaluations)
        found.append(fit.space.named(refit.point))
    return found


def _jackknife(profile: "Profile", refits: list[dict[str, float]], level: float) -> list[float]:
    """Student's interval, with the standard error that the spread of the refits gives."""
    from scipy.special import stdtrit

    places = [profile.scaled(each[profile.name]) for each in refits]
    half = stdtrit(len(places) - 1, (1 + level) / 2) * np.std(places) * math.sqrt(len(places) - 1)
    return [profile.unscaled(profile.scaled(profile.estimate) + sign * half) for sign in (-1, 1)]


def _bootstrap_job(
    fit: Fitted, level: float, draws: int, seed: int, jobs: int | None
) -> Tasks[pd.DataFrame]:
    # Groups that share parameters must be refitted together.
    sets = [fit.parts] if fit.plan.shared else [{group: each} for group, each in fit.parts.items()]
    tasks = [
        partial(attempt, _refit_to_resample, fits, [seed, number, draw])
        for draw in range(draws)
        for number, fits in enumerate(sets)
    ]

    def assemble(done: dict[int, Any]) -> pd.DataFrame:
        found: dict[Hashable, list[dict[str, float]]] = {group: [] for group in fit.parts}
        for each in done.values():
            for group, numbers in {} if isinstance(each, str) else each.items():
                found[group].append(numbers)
        rows = []
        for group, samples in found.items():
            part = fit.parts[group]
            method = "resampled participants" if _resamples(part) else "simulated responses"
            note = "" if len(samples) == draws else f"It rests on {len(samples)} of {draws} draws."
            for name in part.parameters:
                values = [sample[name] for sample in samples] or [math.nan]
                ends = np.quantile(values, [(1 - level) / 2, (1 + level) / 2], method="weibull")
                rows.append((group, name, *ends, f"bootstrap, {method}", note))
        return _table(fit, rows)

    return Tasks(tasks, assemble, jobs)


def _participants(design: Design) -> list[list[int]]:
    groups = design.groups(["participant"]).values()
    return [learners for learners in groups if design.response_counts[learners].any()]


def _resamples(fit: Fit) -> bool:
    return len(_participants(fit.design)) >= FEWEST_TO_RESAMPLE


def _resample(fit: Fit, rng: np.random.Generator) -> Design:
    if not _resamples(fit):
        return simulated(fit.plan.replace(by=()), fit.design, {None: fit.mixture}, rng)
    people = _participants(fit.design)
    drawn = rng.integers(len(people), size=len(people))
    return fit.design.subset([learner for each in drawn for learner in people[each]])


def _resample_together(fits: dict[Hashable, Fit], rng: np.random.Generator) -> dict[Any, Design]:
    """Someone who is in several groups is drawn for them all at once."""
    people = {
        group: {fit.design.learners[own[0]][1]: own for own in _participants(fit.design)}
        for group, fit in fits.items()
        if _resamples(fit)
    }
    everyone = list(dict.fromkeys(name for own in people.values() for name in own))
    if len(everyone) == sum(map(len, people.values())):
        return {group: _resample(fit, rng) for group, fit in fits.items()}
    drawn = [everyone[at] for at in rng.integers(len(everyone), size=len(everyone))]
    return {
        group: fit.design.subset([each for name in drawn for each in people[group].get(name, ())])
        if group in people
        else _resample(fit, rng)
        for group, fit in fits.items()
    }


def _refit_to_resample(
    fits: dict[Hashable, Fit], seed: list[int]
) -> dict[Hashable, dict[str, float]]:
    rng = np.random.default_rng(seed)
    designs = _resample_together(fits, rng)
    group, first = next(iter(fits.items()))
    if first.plan.shared:
        guesses = {name: each.mixture for name, each in fits.items()}
        refits = fit_with_shared(first.plan.replace(starts=1, max_starts=1), designs, guesses)[0]
        return {name: each.parameters for name, each in refits.items()}
    objective = first.plan.likelihood(designs[group]).objective(first.space)
    found = descend(objective, first.space.start(first.mixture), first.plan.max_evaluations)
    return {group: first.space.named(found.point)}


@dataclass(frozen=True)
class Profile:
    """One named number of a fit.

    Attributes
    ----------
    critical : the root of the deviance at which a value is rejected
    """

    fit: Fit
    parameter: Parameter
    name: str
    critical: float

    @cached_property
    def _odds(self) -> float:
        """The odds of a weight against the mean of the others when all count equally."""
        if not isinstance(self.parameter, Shares):
            return 1.0
        even = list(self.parameter.even)
        own = even.pop(self.parameter.names.index(self.name))
        return own * len(even) / sum(even) if own and sum(even) else 1.0

    def scaled(self, number: float) -> float:
        """A value on the scale that the fit searched, which is free of the features' units."""
        if isinstance(self.parameter, Scalar):
            return self.parameter.coordinate(number)
        if isinstance(self.parameter, Bound):
            return number / self.parameter.unit_of(self.name)
        return number / (number + (1 - number) * self._odds)

    def unscaled(self, place: float) -> float:
        low, high = self.limits
        if not self.scaled(low) < place < self.scaled(high):
            return low if place <= self.scaled(low) else high
        if isinstance(self.parameter, Scalar):
            return math.exp(place) if self.parameter.log else place * self.parameter.unit
        if isinstance(self.parameter, Bound):
            return place * self.parameter.unit_of(self.name)
        return place * self._odds / (place * self._odds + 1 - place)

    @cached_property
    def estimate(self) -> float:
        return self.fit.parameters[self.name]

    @cached_property
    def limits(self) -> tuple[float, float]:
        low, high = self.parameter.limits()
        return min(low, self.estimate), max(high, self.estimate)

    def _root(self, loss: float) -> float:
        return math.sqrt(2 * max(loss - self.fit.best.loss, 0))

    def _refit(self, place: float, point: Array, thorough: bool) -> tuple[float, Array]:
        """The root of the deviance with the number held here, and where the others went."""
        fit, space = self.fit, self.fit.space.holding(self.name, self.unscaled(place))
        objective, budget = fit.likelihood.objective(space), fit.plan.max_evaluations
        found = descend(objective, point, budget, space.fixed)
        if self._root(found.loss) >= self.critical and objective.smooth:
            found = best_of([found, *self._by_degrees(space, objective, point)])
        if self._root(found.loss) >= self.critical and thorough:
            plan = fit.plan.replace(starts=1, max_starts=_MOST_STARTS, legacy=False)
            restarts = Restarts(plan, fit.likelihood, space)
            found = best_of(restarts.go_on([found, restarts.search(0, found)]))
        return self._root(found.loss), found.point

    def _by_degrees(self, space: Space, objective: Measured, point: Array) -> list[Descent]:
        """Where answers are certain there is no slope, so soften them and firm them up again."""
        scaling = space.marking(space.keeping(["response_scaling"]).parameters) & ~space.fixed
        if not scaling.any():
            return []
        soft = self.fit.likelihood.calibrated(space, np.where(scaling, 0.0, point))
        steps = np.arange(soft[scaling][0] + 2, point[scaling][0], 1.5)[:4]
        budget = self.fit.plan.max_evaluations
        for step in steps:
            start = np.where(scaling, step, point)
            point = descend(objective, start, budget, space.fixed | scaling).point
        return [descend(objective, point, budget, space.fixed)] if len(steps) else []

    def end(self, sign: int) -> tuple[float, str]:
        """The lowest (-1) or highest (1) accepted value, and what ended it if the data did not."""
        fit, critical, limit = self.fit, self.critical, self.limits[sign > 0]
        origin = self.scaled(self.estimate)
        reach = abs(self.scaled(limit) - origin)
        # Each of these is a distance from the estimate, and the root of the deviance there.
        inside, outside, point = (0.0, 0.0), None, fit.best.point
        for search in fit.searches:
            away = sign * (self.scaled(fit.space.named(search.point)[self.name]) - origin)
            if away > inside[0] and self._root(search.loss) < critical:
                inside, point = (away, self._root(search.loss)), search.point
        information = np.diag(fit.information)[fit.space.marking([self.parameter])].max(initial=0)
        distance = inside[0] + critical / math.sqrt(max(information, critical**2))
        for _ in range(_MOST_REFITS):
            distance = min(distance, reach)
            root, ended = self._refit(origin + sign * distance, point, False)
            if root < critical:
                inside, point = (distance, root), ended
            else:
                outside = distance, root
            narrow = outside is not None and outside[0] - inside[0] < 1e-3 * outside[0]
            if inside[0] < reach and (abs(root - critical) < 0.005 or narrow):
                # A search from the last point may have missed a better maximum.
                if not (farther := self._accepted_beyond(origin, sign, distance, reach, point)):
                    break
                (distance, root, point), outside = farther, None
                inside = distance, root
            if inside[0] >= reach:
                return limit, "the bound"
            # The root is close to a straight line on this scale, so few steps do.
            if outside is None:
                distance *= min(critical / max(root, 1e-9), 6)
            else:
                share = (critical - inside[1]) / (outside[1] - inside[1])
                distance = inside[0] + min(max(share, 0.1), 0.95) * (outside[0] - inside[0])
        if isinstance(self.parameter, Scalar) and self.parameter.whole:
            return round(origin + sign * inside[0]), ""
        return self.unscaled(origin + sign * distance), self._other_bound(point)

    def _accepted_beyond(
        self, origin: float, sign: int, end: float, reach: float, point: Array
    ) -> tuple[float, float, Array] | None:
        distances = [factor * end for factor in _BEYOND if factor * end < reach]
        for distance in sorted({*distances, *(reach - left * (reach - end) for left in _LEFT)}):
            root, point = self._refit(origin + sign * distance, point, True)
            if root < self.critical:
                return distance, root, point
            if root > 2 * self.critical:
                break
        return None

    def _other_bound(self, point: Array) -> str:
        """On a ridge it is another number's bound, and not the data, that ends the interval."""
        for other, slot in self.fit.space.slots:
            unlimited = other is not self.parameter and isinstance(other, Scalar) and other.log
            if unlimited and np.isclose(point[slot], other.box, 0, 1e-6).any():
                return f"set by the bound of {other.name}"
        return ""
