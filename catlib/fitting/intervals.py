"""Confidence intervals for fitted parameters."""

import math
from collections.abc import Hashable
from functools import partial
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Seed
from ..settings import SettingError, one_of, real_number, whole_number
from .design import Design
from .jobs import Job, Stepwise, as_seed, attempt
from .optimiser import descend
from .parameters import Parameter, Scalar
from .results import Fit, Fitted, group_columns
from .shared_parameters import fit_with_shared
from .simulation import simulated

#: With fewer participants than this, resampling them gives intervals that are too narrow.
FEWEST_TO_RESAMPLE = 10
#: The most bootstrap draws.
MAX_DRAWS = 100_000


@Stepwise
def intervals(
    fit: Fitted,
    method: str | None = None,
    *,
    level: float = 0.95,
    draws: int = 200,
    jobs: int | None = None,
    rng: Seed = None,
) -> Job[pd.DataFrame]:
    """An interval for each free number of a fit.

    Parameters
    ----------
    method : "profile" keeps the values that a likelihood-ratio test would not reject; it takes the
        model to be true. "bootstrap" takes percentiles of refits: to resampled participants where
        a fit has ten or more, or else to responses simulated from the fit. The default is
        "profile", or "bootstrap" if some parameters are shared.
    draws : how many bootstrap samples

    Returns
    -------
    A row for each group and number: `parameter`, `estimate`, `low`, `high`, `method` and `note`.
    """
    if not isinstance(fit, Fitted):
        raise SettingError(f"fit must be the result of catlib.fit, not {type(fit).__name__}.")
    level = real_number("level", level, above=True, high=0.9999)
    method = method or ("bootstrap" if fit.plan.shared else "profile")
    if one_of("method", method, "profile", "bootstrap") == "bootstrap":
        count = whole_number("draws", draws, 2, MAX_DRAWS)
        return _bootstrap_job(fit, level, count, as_seed(rng), jobs)
    if fit.plan.shared:
        raise SettingError("A fit with shared parameters needs method='bootstrap'.")
    wanted = [
        (group, parameter, name)
        for group, part in fit.parts.items()
        for parameter in part.space.parameters
        for name in parameter.names
        if parameter.box
    ]

    def assemble(done: dict[int, Any]) -> pd.DataFrame:
        return _table(fit, [(wanted[at][0], wanted[at][2], *done[at]) for at in done])

    tasks = [partial(_profile, fit.parts[group], each, name, level) for group, each, name in wanted]
    return Job(tasks, assemble, jobs)


def _table(fit: Fitted, rows: list[tuple[Any, ...]]) -> pd.DataFrame:
    columns = ["parameter", "estimate", "low", "high", "method", "note"]
    cells = [
        [*group_columns(fit.plan, group).values(), name, fit.parts[group].parameters[name], *rest]
        for group, name, *rest in rows
    ]
    return pd.DataFrame(cells, columns=[*fit.plan.by, *columns])


def _profile(fit: Fit, parameter: Parameter, name: str, level: float) -> tuple[Any, ...]:
    critical = NormalDist().inv_cdf((1 + level) / 2)
    ends = [
        attempt(_profile_end, fit, parameter, name, end, critical) for end in parameter.limits()
    ]
    low, high = ends
    if isinstance(low, str) or isinstance(high, str):
        return math.nan, math.nan, "profile", str(low if isinstance(low, str) else high)
    notes = [
        f"Its {side} end is {end[1]}." for side, end in (("lower", low), ("upper", high)) if end[1]
    ]
    return low[0], high[0], "profile", " ".join(notes)


def _profile_end(
    fit: Fit, parameter: Parameter, name: str, limit: float, critical: float
) -> tuple[float, str]:
    """Where the root of the deviance reaches `critical`, on the way from the estimate to `limit`.

    That root is close to a straight line on the scale that the fit searched, so few steps do.
    The text says what ended the interval, if the data did not.
    """
    log = isinstance(parameter, Scalar) and parameter.log
    scale, unscale = (math.log, math.exp) if log else (float, float)
    origin = scale(fit.parameters[name])
    reach = scale(limit) - origin
    own = fit.space.marking([parameter])
    # Several weights keep their coordinates: the others still share what is left.
    fixed = own if own.sum() == 1 else None
    inside, outside, point = (0.0, 0.0), None, fit.best.point
    unit = parameter.unit if isinstance(parameter, Scalar) and not log else 1.0
    information = np.diag(fit.information)[own].max(initial=0.0)
    distance = critical * unit / math.sqrt(max(information, critical**2))
    for _ in range(30):
        distance = min(distance, abs(reach))
        value = (
            limit if distance == abs(reach) else unscale(origin + math.copysign(distance, reach))
        )
        objective = fit.likelihood.objective(fit.space.holding(name, value))
        found = descend(objective, point, fit.plan.max_evaluations, fixed)
        root = math.sqrt(2 * max(found.loss - fit.best.loss, 0))
        if root < critical:
            inside, point = (distance, root), found.point
        else:
            outside = distance, root
        narrow = outside is not None and outside[0] - inside[0] < 1e-3 * outside[0]
        if abs(root - critical) < 0.005 or narrow or (value == limit and root < critical):
            break
        if outside is None:
            distance *= min(critical / max(root, 1e-9), 6)
        else:
            share = (critical - inside[1]) / (outside[1] - inside[1])
            distance = inside[0] + min(max(share, 0.1), 0.95) * (outside[0] - inside[0])
    if isinstance(parameter, Scalar) and parameter.whole:
        value = round(origin + math.copysign(inside[0], reach))
    if value == limit:
        return value, "the bound"
    # On a ridge it is another number's bound, and not the data, that ends the interval.
    numbers = fit.space.named(point)
    for other in fit.space.parameters:
        unlimited = other is not parameter and isinstance(other, Scalar) and other.log
        if unlimited and np.isclose(numbers[other.name], other.limits(), 1e-6, 0).any():
            return value, f"set by the bound of {other.name}"
    return value, ""


def _bootstrap_job(
    fit: Fitted, level: float, draws: int, seed: int, jobs: int | None
) -> Job[pd.DataFrame]:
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

    return Job(tasks, assemble, jobs)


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


def _refit_to_resample(
    fits: dict[Hashable, Fit], seed: list[int]
) -> dict[Hashable, dict[str, float]]:
    rng = np.random.default_rng(seed)
    designs = {group: _resample(each, rng) for group, each in fits.items()}
    group, first = next(iter(fits.items()))
    if first.plan.shared:
        guesses = {name: each.mixture for name, each in fits.items()}
        refits = fit_with_shared(first.plan.replace(starts=1), designs, guesses)[0]
        return {name: each.parameters for name, each in refits.items()}
    objective = first.plan.likelihood(designs[group]).objective(first.space)
    found = descend(objective, first.space.start(first.mixture), first.plan.max_evaluations)
    return {group: first.space.named(found.point)}
