"""Several models' accounts of one person, and which of them lead."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array
from ..core.jobs import Steps
from ..core.model import Model
from .search import minimise

#: Models whose log likelihoods are closer than this cannot be told apart.
CLEAR_LEAD = 3.0
_CHOICE_BOUNDS = {"response_scaling": (0.01, 100), "lapse": (1e-3, 1)}


@dataclass(frozen=True, eq=False)
class Match:
    """One model's account of a person.

    Attributes
    ----------
    family : the name of the model's class
    probabilities : (s, k) of each response to each test stimulus
    tally : (s, k) how often the person gave it
    """

    title: str
    family: str
    probabilities: Array
    tally: Array

    @property
    def log_likelihood(self) -> float:
        given = self.tally > 0
        return float(self.tally[given] @ np.log(self.probabilities[given]))

    @property
    def typical_probability(self) -> float:
        """The geometric mean of the probabilities of the person's answers."""
        return float(np.exp(self.log_likelihood / self.tally.sum()))


def closest_match(model: Model[Any], log_similarity: Array, tally: Array) -> Match:
    """A model's account from (s, k) log similarities, with response scaling and lapse fitted."""

    def account(candidate: Model[Any]) -> Match:
        return Match(model.title, type(model).__name__, candidate.choose(log_similarity), tally)

    best = minimise(
        lambda candidate: -account(candidate).log_likelihood,
        model.replace(lapse=0.1),
        list(_CHOICE_BOUNDS),
        bounds=_CHOICE_BOUNDS,
        starts=1,
        rng=0,
    )
    return account(best.model)


def ranking(matches: Iterable[Match], count: int) -> Steps[list[Match]]:
    """The matches so far, the best first, as each of `count` is made."""
    ranked: list[Match] = []
    for match in matches:
        ranked = sorted([*ranked, match], key=lambda each: -each.log_likelihood)
        yield ranked, len(ranked) / count


def front_runners(matches: Sequence[Match]) -> list[Match]:
    """The best model and those that are not clearly behind it; none if guessing is not either."""
    best = matches[0]
    bar = best.log_likelihood - CLEAR_LEAD
    if -best.tally.sum() * np.log(best.tally.shape[1]) > bar:
        return []
    return [match for match in matches if match.log_likelihood > bar]
