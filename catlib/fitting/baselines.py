"""What can be had without looking at the stimuli."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from .cross_validation import Folds
from .design import Design


@dataclass(frozen=True, eq=False)
class Score:
    """How one model or baseline did.

    Attributes
    ----------
    log_likelihood, held_out : (learners,), with NaN for any who were not fitted or scored
    own_parameters : (learners,) the parameters that were fitted to that participant alone
    """

    parameters: int
    accuracy: float
    log_likelihood: Array
    held_out: Array
    own_parameters: Array


def chance(design: Design, folds: Folds | None) -> Score:
    """Every category is as likely as any other."""
    counts, choices = design.response_counts, np.maximum(design.category_counts, 1)
    log_likelihood = -counts * np.log(choices)
    held_out = log_likelihood if folds else np.full(len(counts), np.nan)
    accuracy = float((counts / choices).sum() / counts.sum())
    return Score(0, accuracy, log_likelihood, held_out, np.zeros(len(counts)))


def majority(design: Design, by: Sequence[str], folds: Folds | None) -> Score:
    """Each category is as likely as it is common, so the best guess is the commonest response."""
    tallies = _tallies(design)
    splits = (
        [tuple(map(_tallies, folds.split(fold))) for fold in range(folds.count)] if folds else []
    )
    log_likelihood, own = np.zeros((2, len(tallies)))
    held_out = np.full(len(tallies), 0.0 if folds else np.nan)
    parameters, hits = 0, 0.0
    apart = [*by, *([] if None in design.categories else ["condition"])]
    for learners in design.groups(apart).values():
        size, totals = design.category_counts[learners[0]], tallies[learners].sum(axis=0)
        if totals.any():
            parameters, hits = parameters + size - 1, hits + totals.max()
            own[learners] = (size - 1) * ("participant" in by)
            log_likelihood[learners] = tallies[learners] @ np.log(
                np.maximum(totals, 1) / totals.sum()
            )
            for rest, held in splits:
                # Half a response for each category keeps one that was never seen possible.
                seen = rest[learners, :size].sum(axis=0) + 0.5
                held_out[learners] += held[learners, :size] @ np.log(seen / seen.sum())
    return Score(int(parameters), hits / tallies.sum(), log_likelihood, held_out, own)


def _tallies(design: Design) -> Array:
    """(learners, k): how often each gave each response."""
    tallies = np.zeros((len(design.learners), design.category_counts.max()))
    rows = design.answered
    np.add.at(tallies, (design.learner_of_row[rows], design.responses[rows]), design.counts[rows])
    return tallies
