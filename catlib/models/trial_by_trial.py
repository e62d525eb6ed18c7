"""What the models that learn from one trial at a time have in common."""

import dataclasses
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from ..arrays import Array, Indices, Mask, read_only
from ..core.learner import Learner, Stored
from ..core.model import Model
from ..core.training import UNLABELLED, UNTAUGHT, Training
from ..inference.exemplar.loops import as_loop_input
from ..inference.networks import Lesson, Record
from ..settings import number, whole_number


@dataclass(frozen=True, eq=False)
class TrialHistory:
    """What each of b learners did on each of t trials. A model adds the state that they end in.

    Attributes
    ----------
    log_similarity : (b, t, k), before the trial's feedback
    attention : (b, t, d), after it
    unit_counts : (b, t) nodes or clusters, after it
    """

    log_similarity: Array
    attention: Array
    unit_counts: Indices


Memory = TypeVar("Memory", bound=TrialHistory)


@dataclass(frozen=True, eq=False)
class TrialLearner(Learner[Memory]):
    """A learner that can replay its training: t trials, one for each item in each pass."""

    @property
    def trial_probabilities(self) -> Array:
        """(t, k): its response probabilities on each trial, before the feedback."""
        return self.model.choose(self.memory.log_similarity[0])

    @property
    def trial_attention(self) -> Array:
        """(t, d): its attention after each trial."""
        return read_only(self.memory.attention[0])

    @property
    def trial_unit_counts(self) -> Indices:
        """(t,): how many nodes or clusters it had after each trial."""
        return read_only(self.memory.unit_counts[0])

    def stored_after(self, trials: int) -> Stored:
        """Its nodes or clusters, and its attention, after so many trials."""
        model: Any = self.model
        every_trial = model.presentations(self.training)
        count = whole_number("trials", trials, 0, every_trial.items.shape[1])
        return model.describe(model.run(every_trial.first(count)))


@dataclass(frozen=True, kw_only=True)
class TrialByTrial(Model[Memory]):
    """A model that answers each trial and then learns from its feedback."""

    passes: int = number(
        1,
        "How many times it goes through the training items, in the same order each time.",
        low=1,
        high=1000,
        usual=(1, 40),
        log=True,
        integer=True,
    )

    learner_type = TrialLearner
    order_matters = True

    @abstractmethod
    def run(self, trials: Training) -> Memory:
        """Take each learner through its trials once. An untaught trial changes nothing."""

    def presentations(self, training: Training) -> Training:
        """The trials that all the passes make."""
        if self.passes == 1:
            return training
        items, labels = np.tile(training.items, self.passes), np.tile(training.labels, self.passes)
        return dataclasses.replace(training, items=items, labels=labels)

    def remember(self, training: Training, rng: np.random.Generator) -> Memory:
        return self.run(self.presentations(training))

    def recall_trials(self, trials: Training, scored: Mask, rng: np.random.Generator) -> Array:
        if self.passes > 1:
            # Each answer follows several passes over the items so far, so no one run gives all.
            return super().recall_trials(trials, scored, rng)
        return self.run(trials).log_similarity


def as_test_trials(probes: Array, memory: TrialHistory) -> Training:
    """Probes (b or 1, m, d) as trials that teach nothing, to take the loop that training takes."""
    learners, _, categories = memory.log_similarity.shape
    pool = probes.reshape(-1, probes.shape[-1])
    items = np.arange(len(pool)).reshape(probes.shape[:2]) + np.zeros((learners, 1), np.intp)
    return Training(pool, items, np.full_like(items, UNTAUGHT), categories)


def blank_record(trials: Training) -> Record:
    shape = trials.items.shape
    return (
        np.zeros((*shape, trials.category_count)),
        np.zeros((*shape, trials.feature_count)),
        np.zeros(shape, dtype=np.intp),
    )


def strongest_links(associations: Array) -> Indices:
    """(c,) from (c, k): the category that each unit excites most, or `UNLABELLED` for none."""
    return np.column_stack([np.zeros(len(associations)), associations]).argmax(axis=1) + UNLABELLED


def as_lesson(pool: Array, trials: Training) -> Lesson:
    """The trials, over `pool` in place of their own, in the one form that the loops take."""
    items, labels = as_loop_input(trials.items, np.intp), as_loop_input(trials.labels, np.intp)
    return as_loop_input(pool), items, labels


def as_loop_state(state: Any) -> Any:
    """A named tuple of arrays in that form too; a saved learner's may have become read-only."""
    return state._make(as_loop_input(part, part.dtype.type) for part in state)
