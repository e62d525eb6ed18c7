"""Ways of putting models through trials: an experiment's, or the very ones that a person met."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from ..arrays import Array, Indices
from ..core.jobs import LongCall, Steps
from ..core.model import Model
from ..core.training import Training
from ..fitting.matches import Match, closest_match, ranking


def shuffled_passes(
    items: Indices, passes: int, learners: int, rng: np.random.Generator
) -> Indices:
    """(learners, passes * n): the n items over and over, in a new order each time."""
    return rng.permuted(np.tile(items, (learners, passes, 1)), axis=-1).reshape(learners, -1)


def study(
    stimuli: Array, labels: Indices, passes: int, learners: int, rng: np.random.Generator
) -> Training:
    """Shuffled passes over the stimuli whose label is 0 or 1."""
    items = shuffled_passes(np.flatnonzero(labels >= 0), passes, learners, rng)
    return Training(stimuli, items, labels[items], 2)


def second_category_after(
    model: Model[Any],
    stimuli: Array,
    labels: Indices,
    passes: Sequence[int],
    learners: int,
    rng: np.random.Generator,
) -> Array:
    """(len(passes), s): P(category 1) for every stimulus, in a test after each number of passes."""
    if not (model.stochastic or model.order_matters):
        learners = 1
    training = study(stimuli, labels, max(passes), learners, rng)
    model.check(training)
    taught = int(np.sum(labels >= 0))
    memories = (model.remember(training.first(count * taught), rng) for count in passes)
    tests = [model.choose(model.recall(memory, stimuli[None])) for memory in memories]
    return np.mean(tests, axis=1)[..., 1]


def chance_of_error(model: Model[Any], trials: Training, rng: np.random.Generator) -> Array:
    """(b, n): the probability of a wrong answer on each trial, before its feedback.

    A model that `relearns` would do so n times. Here it does so after
    1, 2, 3, 4, 6, 8, 12, 16, 24... trials, and answers from the last of those.
    """
    model.check(trials)
    count = trials.items.shape[1]
    if not model.relearns:
        answers = model.recall_trials(trials, np.ones(trials.items.shape, dtype=bool), rng)
    else:
        marks = {size * 2**power for size in (1, 3) for power in range(count.bit_length())}
        edges = [0, *sorted(mark for mark in marks if mark < count), count]
        parts = [
            model.recall(model.remember(trials.first(start), rng), trials.stimuli[:, start:stop])
            for start, stop in pairwise(edges)
        ]
        answers = np.concatenate(parts, axis=1)
    # With the categories first in memory, NumPy need not reduce over a short innermost axis.
    second = model.choose(np.moveaxis(np.moveaxis(answers, -1, 0).copy(), 0, -1))[..., 1]
    return np.abs(trials.labels - second)


def similarities_met(model: Model[Any], trials: Training) -> Array:
    """(b, n, k): the log similarities on each trial, before its feedback."""
    model.check(trials)
    everything = np.ones(trials.items.shape, dtype=bool)
    return model.recall_trials(trials, everything, np.random.default_rng(0))


@LongCall
def match_trials(
    trials: Training, responses: Indices, models: Sequence[Model[Any]]
) -> Steps[list[Match]]:
    """Rank models on every answer of one learner, fitting only response scaling and lapse.

    Parameters
    ----------
    trials : a batch of one, in which a trial without feedback is `UNTAUGHT`
    responses : (n,) the category code of each answer
    """
    tally = np.eye(trials.category_count)[responses]
    matches = (closest_match(model, similarities_met(model, trials)[0], tally) for model in models)
    yield from ranking(matches, len(models))
