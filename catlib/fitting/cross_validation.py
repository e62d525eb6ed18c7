"""Scoring a model on responses that it was not fitted to."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array, Indices
from ..settings import SettingError
from .design import Design
from .maximum_likelihood import planned_fit
from .plan import Plan


def units_of(design: Design, trials: pd.DataFrame, groups: Any) -> tuple[int, ...] | None:
    """A number for the group of each learner, from a group a participant or a group a row."""
    if groups is None:
        return None
    by_row = groups.index.equals(trials.index) if isinstance(groups, pd.Series) else None
    if isinstance(groups, Mapping) or by_row is False:
        for _, participant in design.learners:
            if participant not in groups:
                raise SettingError(f"groups has no group for participant {participant!r}.")
        units = pd.factorize(pd.Series([groups[each] for _, each in design.learners]))[0]
    elif np.shape(groups) == (len(trials),):
        rows = pd.factorize(pd.Series(groups))[0][design.positions]
        units = rows[design.first_rows]
        for row in np.flatnonzero(rows != units[design.learner_of_row])[:1]:
            raise SettingError(f"groups changes within a participant, in row {design.index[row]}.")
    else:
        raise SettingError("groups must map each participant to a group, or give one for each row.")
    if units.min() < 0:
        raise SettingError(
            f"groups is empty for participant {design.learners[units.argmin()][1]!r}."
        )
    return tuple(units.tolist())


@dataclass(frozen=True, eq=False)
class Folds:
    """A split of the responses. Lessons are never held out: only answers are.

    Attributes
    ----------
    of_learner : (learners,) the fold of each, or None if each learner's responses are split
    offsets : (rows,) where each row's responses begin in the order in which they are dealt
    """

    design: Design
    count: int
    description: str
    of_learner: Indices | None = None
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
        answering = design.response_counts > 0
        # Dealing condition by condition spreads each over the folds.
        conditions = pd.factorize(pd.Series([condition for condition, _ in design.learners]))[0]
        order = np.lexsort((rng.random(len(names)), conditions, ~answering))
        dealt = {name: at for at, name in enumerate(dict.fromkeys(names[each] for each in order))}
        folds = np.array([dealt[name] % count for name in names])
        if all(
            len(set(folds[learners][answering[learners]])) != 1
            for by in groupings
            for learners in design.groups(by).values()
        ):
            used = int(folds[answering].max()) + 1
            unit = "participants" if units is None else "groups"
            return cls(design, used, f"{used} folds of whole {unit}", of_learner=folds)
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
        if self.of_learner is not None:
            held = design.counts * (self.of_learner[design.learner_of_row] == fold)
        else:
            assert self.offsets is not None
            before = self.offsets - fold - 1
            held = (before + design.counts) // self.count - before // self.count
        return design.with_counts(design.counts - held), design.with_counts(held)

    def held_out(self, plan: Plan, fold: int) -> Array:
        """(learners,) log likelihoods of one fold, or NaN where the rest could not be fitted."""
        rest, held = self.split(fold)
        fits = planned_fit(plan, rest).run_here().parts
        result = np.where(held.response_counts > 0, np.nan, 0.0)
        for group, learners in held.groups(plan.by).items():
            if group in fits and held.response_counts[learners].any():
                likelihood = plan.likelihood(held.subset(learners))
                result[learners] = likelihood.by_learner(fits[group].mixture)[0]
        return result
