"""Scoring a model on responses that it was not fitted to."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..arrays import Array, Indices
from ..core.training import UNANSWERED
from ..data.layout import KEPT
from ..settings import SettingError
from .columns import column_called
from .design import Design
from .maximum_likelihood import planned_fit
from .plan import Plan


def units_of(design: Design, trials: pd.DataFrame, groups: Any) -> tuple[int, ...] | None:
    """A number for the group of each learner, or of each row if a learner's rows differ."""
    if groups is None:
        return None
    if isinstance(groups, str):
        if groups == "stimulus" and f"{KEPT}stimulus" not in trials:
            return _by_learner_or_row(design, design.items)
        groups = trials[column_called(groups, trials, "groups")]
    if isinstance(groups, pd.Series) and groups.index.is_unique:
        # A column of the table from which these trials were chosen.
        whole = len(groups) >= len(trials) and trials.index.isin(groups.index).all()
        if whole and groups.index.name != "participant":
            groups = groups.loc[trials.index]
    by_row = groups.index.equals(trials.index) if isinstance(groups, pd.Series) else None
    if isinstance(groups, Mapping) or by_row is False:
        for _, participant in design.learners:
            if participant not in groups:
                raise SettingError(f"groups has no group for participant {participant!r}.")
        units = pd.factorize(pd.Series([groups[each] for _, each in design.learners]))[0]
        return _by_learner_or_row(design, units[design.learner_of_row])
    if np.shape(groups) != (len(trials),):
        raise SettingError(
            "groups must map each participant to a group, give one for each row, or name a column."
        )
    return _by_learner_or_row(design, pd.factorize(pd.Series(groups))[0][design.positions])


def _by_learner_or_row(design: Design, of_row: Indices) -> tuple[int, ...]:
    for row in design.answered[of_row[design.answered] < 0][:1]:
        participant = design.learners[design.learner_of_row[row]][1]
        raise SettingError(
            f"groups is empty for participant {participant!r}, in row {design.index[row]}."
        )
    of_learner = of_row[design.first_rows]
    return tuple(
        (of_learner if (of_learner[design.learner_of_row] == of_row).all() else of_row).tolist()
    )


@dataclass(frozen=True, eq=False)
class Folds:
    """A split of the responses. Lessons are never held out: only answers are.

    Attributes
    ----------
    of_row : (rows,) the fold of each, or None if the responses are dealt one by one
    offsets : (rows,) where each row's responses begin in the order in which they are dealt
    """

    design: Design
    count: int
    description: str
    of_row: Indices | None = None
    offsets: Array | None = None

    @classmethod
    def of(
        cls,
        design: Design,
        count: int,
        groupings: Sequence[tuple[str, ...]],
        units: Sequence[int] | None,
        seed: int,
    ) -> "Folds":
        """Hold out whole participants or `units`, if every group fitted then keeps somebody."""
        rng = np.random.default_rng([seed, 3])
        names: Sequence[Hashable] = units or [participant for _, participant in design.learners]
        answered = design.responses != UNANSWERED
        conditions = pd.factorize(pd.Series([condition for condition, _ in design.learners]))[0]
        if len(names) == len(design.learners):
            answering, places = design.response_counts > 0, design.learner_of_row
        else:
            answering, places = answered, np.arange(len(names))
            conditions = conditions[design.learner_of_row]
        # Dealing condition by condition spreads each over the folds.
        order = np.lexsort((rng.random(len(names)), conditions, ~answering))
        dealt = {name: at for at, name in enumerate(dict.fromkeys(names[each] for each in order))}
        folds = np.array([dealt[name] % count for name in names])[places]
        if all(
            len(np.unique(folds[rows][answered[rows]])) != 1
            for by in groupings
            for rows in design.group_rows(by).values()
        ):
            used = int(folds[answered].max()) + 1
            unit = "participants" if units is None else "groups"
            return cls(design, used, f"{used} folds of whole {unit}", of_row=folds)
        if units is not None:
            raise SettingError("groups cannot be held out: that would leave a fit with no data.")
        counts = np.zeros(len(design.items))
        counts[design.answered] = design.counts[design.answered]
        order = np.lexsort((rng.random(len(counts)), design.learner_of_row))
        offsets = np.empty(len(counts))
        offsets[order] = np.cumsum(counts[order]) - counts[order]
        return cls(design, count, f"{count} folds of each participant's responses", offsets=offsets)

    def split(self, fold: int) -> tuple[Design, Design]:
        """The design with only the responses to fit, and with only those to score."""
        design = self.design
        if self.of_row is not None:
            held = design.counts * (self.of_row == fold)
        else:
            assert self.offsets is not None
            before = self.offsets - fold - 1
            held = (before + design.counts) // self.count - before // self.count
        return design.with_counts(design.counts - held), design.with_counts(held)

    def held_out(self, plan: Plan, fold: int) -> Array:
        """(learners,) log likelihoods of one fold, or NaN where the rest could not be fitted."""
        rest, held = self.split(fold)
        fits = planned_fit(plan, rest).run_here().parts
        result, groups = np.zeros(len(held.learners)), held.groups(plan.by)
        for group, part in held.parts(plan.by).items():
            if group not in fits:
                result[groups[group]] += np.where(part.response_counts > 0, np.nan, 0.0)
            elif len(part.answered):
                result[groups[group]] += fits[group].held_out(part)
        return result


def mean_and_error(losses: ArrayLike, responses: ArrayLike) -> tuple[float, float]:
    """Nats per response and their standard error, from the totals of units of unequal size."""
    totals, counts = np.asarray(losses, dtype=float), np.asarray(responses, dtype=float)
    mean = totals.sum() / counts.sum()
    spread = np.std(totals - mean * counts, ddof=1)
    return float(mean), float(spread * np.sqrt(len(counts)) / counts.sum())
