"""Which model, given the same training, best predicts one person's test answers?"""

import functools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Indices
from ..fitting.search import minimise
from ..gradual import Gradual
from ..model import Model
from ..models import available_models
from ..stimuli.few_shot_designs import FewShotDesign
from ..stimuli.sets import STIMULUS_SETS
from .canini_presets import TABLE_1
from .few_shot_lessons import Lessons
from .few_shot_profile import fit_folds
from .few_shot_rivals import RIVALS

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


@Gradual
def match_grid(
    stimulus_set: str,
    items: ArrayLike,
    labels: ArrayLike,
    tally: Array,
    models: Iterable[Model[Any]] | None = None,
) -> Iterator[list[Match]]:
    """Rank models on one learner of Canini et al.'s procedure, the best first.

    Only response scaling and lapse are fitted, so every model has the same freedom. A model to
    which order matters studies every trial; the others study each item once.

    Parameters
    ----------
    stimulus_set : a key of `STIMULUS_SETS`
    items, labels : (n,) the stimulus and category code of each training trial, in order
    tally : (64, k) the test answers
    models : by default all: Table 1's prototype and exemplar models, and the others as they come
    """
    space = STIMULUS_SETS[stimulus_set].space
    shown: Indices = np.asarray(items)
    once = np.sort(np.unique(shown, return_index=True)[1])
    matches: list[Match] = []
    for model in _every_model(stimulus_set) if models is None else models:
        trials = slice(None) if model.order_matters else once
        learner = model.learn(
            space[shown[trials]],
            np.asarray(labels)[trials],
            categories=range(tally.shape[1]),
            rng=0,
        )
        account = functools.partial(_account, learner.log_similarity(space), tally)
        best = minimise(
            functools.partial(_loss, account),
            model.replace(lapse=0.1),
            list(_CHOICE_BOUNDS),
            bounds=_CHOICE_BOUNDS,
            starts=1,
            rng=0,
        )
        matches = _ranked([*matches, account(best.model)])
        yield matches


@Gradual
def match_few_shot(design: FewShotDesign, tally: Array) -> Iterator[list[Match]]:
    """Rank the `RIVALS` on one person, fitting each one's width, response scaling and lapse.

    Parameters
    ----------
    tally : (p, k) the answers to `design.second_test`, with columns as in `design.responses`
    """
    lessons = Lessons.of(design)
    matches: list[Match] = []
    for rival in RIVALS.values():
        if not (rival.needs_examples and design.subcategory):
            *_, fitted = fit_folds(rival.study(lessons), tally[None], bias=False)
            matches = _ranked([*matches, Match(rival.title, rival.family, fitted[0], tally)])
            yield matches


def front_runners(matches: Sequence[Match]) -> list[Match]:
    """The best model and those that are not clearly behind it; none if guessing is not either."""
    best = matches[0]
    bar = best.log_likelihood - CLEAR_LEAD
    if -best.tally.sum() * np.log(best.tally.shape[1]) > bar:
        return []
    return [match for match in matches if match.log_likelihood > bar]


def _every_model(stimulus_set: str) -> Iterator[Model[Any]]:
    presets = [TABLE_1[name][stimulus_set].model for name in ("prototype", "exemplar")]
    yield from presets
    for kind in available_models().values():
        if kind not in map(type, presets):
            has_metric = "metric" in kind.declared()
            yield kind().replace(
                **{"metric": STIMULUS_SETS[stimulus_set].metric} if has_metric else {}
            )


def _account(log_similarity: Array, tally: Array, model: Model[Any]) -> Match:
    family = type(model).__name__
    return Match(model.title or family, family, model.choose(log_similarity), tally)


def _loss(account: Any, model: Model[Any]) -> float:
    return -account(model).log_likelihood


def _ranked(matches: list[Match]) -> list[Match]:
    return sorted(matches, key=lambda match: -match.log_likelihood)
