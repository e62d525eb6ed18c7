"""Fit any model to trials by maximum likelihood."""

from collections.abc import Hashable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Seed
from ..core.jobs import LongCall, NothingFinished
from ..core.model import Model
from ..core.tasks import After, Tasks, attempt
from ..core.training import UNTAUGHT, Training
from .design import Design
from .plan import Plan
from .restarts import Restarts
from .results import Fit, GroupedFit
from .search import best_of
from .shared_parameters import fit_with_shared


@LongCall
def fit(
    model: Model[Any],
    trials: pd.DataFrame,
    free: str | Iterable[str] | None = None,
    *,
    by: str | Iterable[str] | None = None,
    jobs: int | None = None,
    rng: Seed = None,
    **options: Any,
) -> Tasks[Any]:
    """Find the settings under which the responses are likeliest.

    Parameters
    ----------
    model : holds the settings that stay fixed, and the first start of the others
    trials : a trials table, as from `read_trials`
    free : the settings to fit, with "guessers" and "shares" among the choices. An empty list
        only scores the model. By default, the model's usual ones.
    by : "participant", "condition", a kept column or several of these, for a fit of each group;
        by default one pooled fit. Each group's learners still learn from all their earlier rows.
    jobs : how many processes, as joblib's `n_jobs`; it does not change the result

    Other Parameters
    ----------------
    shared : those of `free` that have one value for all the groups
    score : such as {"phase": "test"}: learn from every row, but score only those that match
    exclude : the participants to leave out
    kinds : for each kind of learner, the settings in which it differs from `model`. Those that
        are free are fitted for each kind. The kinds are equally common unless "shares" is free.
        A kind with {"model": "Prototype"} is of that model, and frees only settings that it gives.
    guessers : the share of people who guess throughout, or its first start
    bounds : (low, high) for any free number, in place of the declared range
    starts : how many searches; all but the first begin at random. By default there are 3, and
        more while the best maximum is in doubt. A model that `jumps` has up to 10 wider ones.
    max_starts : the most searches: 200 by default, or `starts` if that is given. A larger number
        also makes the search slower to give up.
    runs : how many simulated learners stand for each person where that matters. By default 20,
        or up to 400 where a row counts many responses.
    shuffle : whether each run meets study rows in a random order. By default only where
        `trials.attrs["order_known"]` is False.
    average : "trials", the default, averages the runs' probabilities on each trial;
        "participants" averages their probabilities of each person's whole sequence
    max_evaluations : for each start

    Returns
    -------
    A `Fit`, or with `by` a `GroupedFit`. `fit.job(...)` gives a `Job` with progress instead.
    """
    design = Design.of(trials, **options)
    plan = Plan.of(design, model, free, by=by, rng=rng, **options)
    return planned_fit(plan, design, jobs)


def planned_fit(plan: Plan, design: Design, jobs: int | None = None) -> Tasks[Any]:
    """A pooled fit has a task a start, and a grouped fit a task a group."""
    if not plan.legacy and not design.teaches:
        _refuse_if_it_learns(plan, design)
    if not plan.by:
        return _pooled(plan, design, jobs)
    parts = design.parts(plan.by)
    if plan.shared:
        return Tasks([partial(_fit_together, plan, design, parts)], lambda done: done[0], jobs)
    names = list(parts)
    tasks = [partial(attempt, _fit_group, plan, part) for part in parts.values()]
    return Tasks(
        tasks, lambda done: _grouped(plan, design, {names[at]: done[at] for at in done}), jobs
    )


def forgiving_fit(plan: Plan, design: Design) -> Tasks[Any]:
    """The same job, but with the reason as its result if nothing can be fitted."""
    job = planned_fit(plan, design)
    if plan.by and not plan.shared:
        return Tasks(job.tasks, partial(attempt, job.assemble))

    def assemble(done: dict[int, Any]) -> Any:
        reasons = [each for each in done.values() if isinstance(each, str)]
        return reasons[0] if reasons else attempt(job.assemble, done)

    tasks = [
        After(task.count, partial(attempt, task.work))
        if isinstance(task, After)
        else partial(attempt, task)
        for task in job.tasks
    ]
    return Tasks(tasks, assemble)


def _pooled(plan: Plan, design: Design, jobs: int | None = None) -> Tasks[Fit]:
    space, likelihood = plan.space(design), plan.likelihood(design)
    likelihood.check(space.base)
    restarts = Restarts(plan, likelihood, space)

    def assemble(done: dict[int, Any]) -> Fit:
        result = Fit(plan, design, restarts.searches(done))
        vars(result).update(space=space, likelihood=likelihood, best=best_of(result.searches))
        return result

    return Tasks(restarts.tasks(), assemble, jobs)


def _refuse_if_it_learns(plan: Plan, design: Design) -> None:
    """With nothing taught, a model that learns can only guess. Whether it does is tried."""
    design.check()
    if "bound" in plan.free:
        # It is fitted to the responses, and learns nothing.
        return
    training = next(design.batches()).training
    items = np.arange(min(len(training.pool), 8))[None]
    for model in plan.base.kinds:
        recalled = []
        for labels in np.full_like(items, UNTAUGHT), items % training.category_count:
            lesson = Training(training.pool, items, labels, training.category_count)
            memory = model.remember(lesson, np.random.default_rng(0))
            recalled.append(model.recall(memory, lesson.stimuli))
        if not np.array_equal(recalled[0], recalled[1]):
            raise ValueError(
                f"Nothing is taught: there are no labels before any response, so "
                f"{type(model).__name__} could only guess. The trials need the rows that people "
                "learned from, each with its label, and responses that are categories."
            )


def _fit_group(plan: Plan, design: Design) -> Fit:
    result = _pooled(plan, _checked(plan, design)).run_here()
    # The flags take a few more evaluations, which belong in this task.
    _ = result.flags
    return result


def _checked(plan: Plan, design: Design) -> Design:
    if not plan.legacy and (design.labels == UNTAUGHT).all():
        _refuse_if_it_learns(plan, design)
    plan.likelihood(design).check(plan.base)
    return design


def _fit_together(plan: Plan, design: Design, parts: dict[Hashable, Design]) -> GroupedFit:
    checked = {name: attempt(_checked, plan, part) for name, part in parts.items()}
    sound = {name: each for name, each in checked.items() if not isinstance(each, str)}
    if not sound:
        return _grouped(plan, design, checked)
    groups = design.groups(plan.by)
    everyone = design.subset(list(dict.fromkeys(each for name in sound for each in groups[name])))
    poolable = tuple(name for name in plan.free if name != "bias" or name in plan.shared)
    pooled = _pooled(plan.replace(free=poolable), everyone).run_here()
    fits, flags = fit_with_shared(plan, sound, dict.fromkeys(sound, pooled.mixture))
    return _grouped(plan, design, checked | fits, flags)


def _grouped(
    plan: Plan, design: Design, outcomes: Mapping[Hashable, Any], flags: tuple[str, ...] = ()
) -> GroupedFit:
    fits = {name: each for name, each in outcomes.items() if isinstance(each, Fit)}
    failures = {name: each for name, each in outcomes.items() if isinstance(each, str)}
    if not fits:
        raise NothingFinished(f"No group could be fitted. {next(iter(failures.values()))}")
    return GroupedFit(plan, design, fits, failures, flags)
