"""Whether a design can tell parameters and models apart: simulate, fit, and see."""

import dataclasses
import re
from collections.abc import Hashable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Seed
from ..core.jobs import LongCall, NothingFinished
from ..core.model import Model
from ..core.tasks import Tasks, as_seed, attempt
from ..settings import one_of, whole_number
from .candidates import TIE, Entries, named_entries, plans_of, selection_among, sole_best
from .design import Design
from .maximum_likelihood import planned_fit
from .parameters import Scalar
from .plan import Plan
from .population import Population
from .results import Fitted, group_columns
from .simulation import answerable, check_estimated, simulated

#: The most simulated data sets for each model.
MAX_REPEATS = 100_000
_KIND = re.compile(r"(?:^|(?<=^shares\[))kind (\d+)")
Ranges = Mapping[str, tuple[float, float]]


@LongCall
def recover_parameters(
    model: Model[Any],
    trials: pd.DataFrame,
    free: str | Iterable[str] | None = None,
    *,
    repeats: int = 30,
    ranges: Ranges | None = None,
    jobs: int | None = None,
    rng: Seed = None,
    **options: Any,
) -> Tasks[pd.DataFrame]:
    """Draw true values, simulate the trials' responses from them, and fit.

    Parameters
    ----------
    trials : the design; its responses say only which rows are answered
    ranges : (low, high) to draw any free number from, in place of its usual range
    **options : those of `fit`. With `by`, each group has true values of its own.

    Returns
    -------
    A row for each repeat, group and number: `parameter`, `true`, `fitted` and `flagged`.
    """
    design = answerable(trials, **options)
    plan = Plan.of(design, model, free, rng=rng, **options)
    # Ranges must meet the same rules as bounds.
    drawn_from: dict[str, Any] = plan.options() | {"bounds": ranges}
    ranges = Plan.of(design, model, **drawn_from).bounds
    count = whole_number("repeats", repeats, 1, MAX_REPEATS)
    tasks = [partial(_recover_once, plan, design, ranges, repeat) for repeat in range(count)]
    columns = ["repeat", *plan.by, "parameter", "true", "fitted", "flagged"]
    return Tasks(
        tasks,
        lambda done: pd.DataFrame([row for rows in done.values() for row in rows], columns=columns),
        jobs,
    )


def recovery_summary(recovered: pd.DataFrame) -> pd.DataFrame:
    """A row a parameter: rank correlation, median error, median absolute error, share flagged."""
    rows = {}
    for name, each in recovered.groupby("parameter", sort=False):
        error = each["fitted"] - each["true"]
        with np.errstate(invalid="ignore", divide="ignore"):
            agreement = each[["true", "fitted"]].corr("spearman").iloc[0, 1]
        rows[name] = agreement, error.median(), error.abs().median(), each["flagged"].mean()
    columns = ["rank_correlation", "median_error", "median_absolute_error", "flagged"]
    return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("parameter")


def _draw_truths(
    plan: Plan, design: Design, ranges: Ranges, rng: np.random.Generator
) -> tuple[dict[Hashable, Population], dict[Hashable, dict[str, float]]]:
    """Each group's mixture and its numbers, with shared parameters the same for all."""
    mixtures, numbers, common = {}, {}, None
    for group, part in design.parts(plan.by).items():
        if len(part.answered):
            space = plan.replace(bounds=plan.bounds | dict(ranges)).space(part)
            parameters = tuple(
                dataclasses.replace(each, usual=each.limits())
                if isinstance(each, Scalar) and each.setting in ranges
                else each
                for each in space.parameters
            )
            space = dataclasses.replace(space, parameters=parameters)
            point = space.draw(1, rng)[0]
            shared = space.marking(space.keeping(plan.shared).parameters)
            point[shared] = common = point[shared] if common is None else common
            mixtures[group], numbers[group] = space.mixture(point), space.named(point)
    return mixtures, numbers


def _recover_once(plan: Plan, design: Design, ranges: Ranges, repeat: int) -> list[dict[str, Any]]:
    rng = np.random.default_rng([plan.seed, 4, repeat])
    mixtures, truths = _draw_truths(plan, design, ranges, rng)
    fit = attempt(planned_fit(plan, simulated(plan, design, mixtures, rng)).run_here)
    rows = []
    for group, numbers in truths.items():
        part = None if isinstance(fit, str) else fit.parts.get(group)
        fitted = _matched(plan, numbers, part.parameters) if part else {}
        known = {"repeat": repeat, "flagged": not part or bool(part.flags)}
        rows += [
            known
            | group_columns(plan, group)
            | {"parameter": n, "true": v, "fitted": fitted.get(n)}
            for n, v in numbers.items()
        ]
    return rows


def _matched(plan: Plan, true: dict[str, float], fitted: dict[str, float]) -> dict[str, float]:
    """Kinds that differ only in free settings come out of a fit in any order. Pair the nearest."""
    own, count = plan.kinds[0].keys(), len(plan.kinds)
    if count == 1 or not all(kind.keys() == own <= {*plan.free} for kind in plan.kinds):
        return fitted
    from scipy.optimize import linear_sum_assignment

    def as_kind(name: str, kind: int) -> str:
        return _KIND.sub(f"kind {kind + 1}", name)

    kind_of = {name: int(found[1]) - 1 for name in true if (found := _KIND.search(name))}
    gaps = np.zeros((count, count))
    for name, kind in kind_of.items():
        others = np.array([fitted[as_kind(name, other)] for other in range(count)])
        gaps[kind] += np.abs(others - true[name]) / (np.abs([*others, true[name]]).max() or 1)
    partners = linear_sum_assignment(gaps)[1]
    return fitted | {name: fitted[as_kind(name, partners[at])] for name, at in kind_of.items()}


@LongCall
def recover_models(
    models: Entries,
    trials: pd.DataFrame,
    *,
    free: str | Iterable[str] | None = None,
    repeats: int = 10,
    criterion: str = "bic",
    jobs: int | None = None,
    rng: Seed = None,
    **options: Any,
) -> Tasks[pd.DataFrame]:
    """Simulate the trials from each model, fit them all, and count which wins.

    Parameters
    ----------
    models : as for `compare`. A fit to these trials is simulated at its fitted values; any other
        model at values drawn from its usual ranges.
    criterion : "bic" or "aic"

    Returns
    -------
    The confusion matrix: a row for each model simulated, with the share of wins of each. A tie
    is nobody's win, so a row may sum to less than 1.
    """
    seed, entries = as_seed(rng), named_entries(models)
    design = answerable(trials, **selection_among(entries, options))
    plans = plans_of(entries, design, free, options | {"rng": seed})
    criterion = one_of("criterion", criterion, "bic", "aic")
    fitted = {
        name: {
            group: part.mixture.arranged(design.features, None)
            for group, part in entry.parts.items()
        }
        for name, entry in entries.items()
        if isinstance(entry, Fitted)
    }
    for name in fitted:
        failures = getattr(entries[name], "failures", {})
        check_estimated(design, plans[name].by, fitted[name] | failures)
    tasks = [
        partial(_winner, plans, design, name, fitted.get(name), criterion, [seed, 5, at, repeat])
        for repeat in range(whole_number("repeats", repeats, 1, MAX_REPEATS))
        for at, name in enumerate(plans)
    ]

    def assemble(done: dict[int, tuple[str, str | None]]) -> pd.DataFrame:
        wins = pd.DataFrame(
            0, pd.Index(list(plans), name="simulated"), pd.Index([*plans, TIE], name="best")
        )
        for source, best in done.values():
            if best is not None:
                wins.loc[source, best] += 1
        if not wins.any(axis=None):
            raise NothingFinished("No simulated data set could be fitted.")
        return wins.div(wins.sum(axis=1), axis=0).drop(columns=TIE)

    return Tasks(tasks, assemble, jobs)


def _winner(
    plans: dict[str, Plan],
    design: Design,
    source: str,
    mixtures: dict[Hashable, Population] | None,
    criterion: str,
    seed: list[int],
) -> tuple[str, str | None]:
    rng = np.random.default_rng(seed)
    mixtures = mixtures or _draw_truths(plans[source], design, {}, rng)[0]
    data = simulated(plans[source], design, mixtures, rng)
    fits = {name: attempt(planned_fit(plan, data).run_here) for name, plan in plans.items()}
    scores = {
        name: getattr(fit, criterion)
        for name, fit in fits.items()
        if not isinstance(fit, str) and fit.responses == data.response_counts.sum()
    }
    if not scores:
        return source, None
    return source, [*scores, TIE][sole_best(np.array([*scores.values()])[:, None] / -2)[0]]
