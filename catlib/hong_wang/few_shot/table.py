"""Which model predicts how people use a new category? (Hong & Wang, 2023, Table 1)"""

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Array, Seed
from ...core.jobs import LongCall, Steps
from ...fitting.cross_validation import mean_and_error
from ...fitting.matches import Match, ranking
from ...fitting.width_grid import fit_folds
from ...settings import whole_number
from ...stimuli.few_shot_designs import FewShotDesign
from .lessons import Answers, Lessons
from .rivals import RIVALS, Rival, rival_named

MAJORITY = "Majority"
#: What a model can be taught by, and whether that is each person's own assignments.
SOURCES = {"training": False, "own assignments": True}


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One model's predictions of people whom its settings were not fitted to.

    Attributes
    ----------
    rival : a key of `RIVALS`, or `MAJORITY`
    taught_by : "training" or "own assignments"
    probabilities : (r, responses) for each response of `answers`
    """

    rival: str
    taught_by: str
    answers: Answers
    probabilities: Array

    def by_person(self) -> tuple[Any, Any]:
        """Each participant's hits and log likelihood."""
        answers, column = self.answers, self.answers.lessons.target_column
        given = answers.cells % self.probabilities.shape[1]
        hits = (self.probabilities[:, column] > 0.5) == (given == column)
        logs = np.log(self.probabilities[np.arange(len(given)), given])
        total = functools.partial(np.bincount, answers.people)
        return total(answers.counts * hits), total(answers.counts * logs)


@LongCall
def held_out(
    trials: pd.DataFrame,
    target: Any = None,
    *,
    rivals: Iterable[str] = tuple(RIVALS),
    bias: bool = True,
    folds: int = 5,
    rng: Seed = None,
) -> Steps[list[HeldOut]]:
    """Predict every response of a few-shot test, with people held out.

    A model learns the categories from each person's training items, and again from their own
    assignments if they took a test before the instruction. Its width, response scaling, lapse and
    bias are fitted to the few-shot responses of the other folds' people.

    Parameters
    ----------
    trials : a trials table. The few-shot test is each person's responses after their last label.
        Conditions are pooled, and the order of training is ignored.
    target : the label of the new category, by default the one that people met last; or a
        `Subcategory`, whose two responses make up the test
    rivals : keys of `RIVALS`
    bias : whether to fit a preference for each response
    folds : how many groups the people are split into
    """
    chosen = {key: rival_named(key) for key in rivals}
    folds, generator = whole_number("folds", folds, 2), np.random.default_rng(rng)
    results: list[HeldOut] = []
    most = len(SOURCES) * (1 + len(chosen))
    for source, own in SOURCES.items():
        answers = Answers.of(trials, target, own)
        if answers is None or len(answers.participants) < 2:
            if own:
                return
            raise ValueError(
                "Holding people out needs at least two participants who were taught the new "
                "category, or its parent, and then responded."
            )
        fold_of = generator.permutation(len(answers.participants)) % folds
        tallies = np.array([answers.tally(fold_of != fold) for fold in np.unique(fold_of)])
        rows = fold_of[answers.people], answers.cells // tallies.shape[-1]
        # Half a response of each kind keeps a base rate above 0.
        rates = tallies.sum(axis=(1, 2)) + 0.5
        rates /= rates.sum(axis=1, keepdims=True)
        results = [*results, HeldOut(MAJORITY, source, answers, rates[rows[0]])]
        yield results, len(results) / most
        for key, rival in chosen.items():
            if rival.needs_examples and answers.lessons.subcategory:
                continue
            for fitted in fit_folds(rival.study(answers.lessons), tallies, bias):  # noqa: B007
                yield results, len(results) / most
            predictions = fitted.reshape(len(tallies), -1, tallies.shape[-1])[rows]
            results = [*results, HeldOut(key, source, answers, predictions)]
            yield results, len(results) / most


def summarize(results: Iterable[HeldOut]) -> pd.DataFrame:
    """A row for each model and way of teaching it, the best first.

    Returns
    -------
    A DataFrame with the columns

    accuracy : how often the model's verdict, new category or not, is the person's
    log_likelihood : of the response that was given, in nats per response
    behind, error : how far that falls short of the best model's, and the standard error of this
        difference over people
    """
    results, rows = list(results), []
    for source in SOURCES:
        scores = [(each, *each.by_person()) for each in results if each.taught_by == source]
        scores.sort(key=lambda score: -score[2].sum())
        for each, hits, logs in scores:
            counts = np.bincount(each.answers.people, each.answers.counts)
            total, (behind, error) = counts.sum(), mean_and_error(scores[0][2] - logs, counts)
            title = RIVALS[each.rival].title if each.rival in RIVALS else each.rival
            rows.append(
                (source, title, hits.sum() / total, logs.sum() / total, behind, error, len(counts))
            )
    columns = ["taught_by", "model", "accuracy", "log_likelihood", "behind", "error", "people"]
    return pd.DataFrame(rows, columns=columns)


def few_shot_table(trials: pd.DataFrame, target: Any = None, **options: Any) -> pd.DataFrame:
    """Table 1 for any trials: `summarize` of `held_out`, whose arguments it takes."""
    return summarize(held_out(trials, target, **options))


@LongCall
def match_few_shot(design: FewShotDesign, tally: Array) -> Steps[list[Match]]:
    """Rank the `RIVALS` on one person, fitting each one's width, response scaling and lapse.

    Parameters
    ----------
    tally : (p, k) the answers to `design.second_test`, with columns as in `design.responses`
    """
    lessons = Lessons.of(design)

    def match(rival: Rival) -> Match:
        *_, fitted = fit_folds(rival.study(lessons), tally[None], bias=False)
        return Match(rival.title, rival.family, fitted[0], tally)

    able = [each for each in RIVALS.values() if not (each.needs_examples and design.subcategory)]
    yield from ranking(map(match, able), len(able))
