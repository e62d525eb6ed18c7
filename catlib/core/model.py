"""The contract that every model keeps."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from ..arrays import Array, Indices, Mask, Seed
from ..settings import NamedWeights, Points, SettingError, Settings, Weights, number, weights
from .choice import choice_probabilities, draw_responses, log_choice_probabilities
from .jobs import stop_if_cancelled
from .learner import Learner, Stored
from .training import UNANSWERED, UNLABELLED, UNTAUGHT, Training

Memory = TypeVar("Memory")


@dataclass(frozen=True, kw_only=True)
class Model(Settings, ABC, Generic[Memory]):
    """A frozen set of settings that can learn categories.

    A model defines `remember` and `recall`, both over a batch of learners. Users call `learn`;
    chains and fits call the batch methods.
    """

    response_scaling: float = number(
        1.0,
        "How firmly the most similar category is chosen: 0 guesses and 1 matches probabilities.",
        symbol="γ",
        high=1e6,
        usual=(0.1, 20),
        log=True,
    )
    bias: tuple[float, ...] | None = weights(
        "category", "A preference for each response, whatever the stimulus.", symbol="β"
    )
    lapse: float = number(
        0.0, "The share of responses that are uniform guesses.", high=1, usual=(0, 0.5)
    )
    rival_similarity: float = number(
        0.0,
        "The similarity of a category with no examples. Above 0, it lets a learner who has met "
        "only one category reject what is unlike it.",
        usual=(0.01, 10),
        log=True,
        advanced=True,
    )

    #: The name in menus and legends; the class name unless the class itself gives one.
    title: ClassVar[str] = ""
    #: Whether it can study items that have no label.
    learns_unlabelled: ClassVar[bool] = False
    #: Whether `resume` takes any batch, so that `recall_trials` need not start afresh each time.
    resumes_between_trials: ClassVar[bool] = False
    #: A subclass of `Learner` can expose what this model in particular has learned.
    learner_type: ClassVar[type[Learner[Any]]] = Learner

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.title = vars(cls).get("title") or cls.__name__

    @abstractmethod
    def remember(self, training: Training, rng: np.random.Generator) -> Memory:
        """What each learner of the batch keeps from its training, which may be empty."""

    @abstractmethod
    def recall(self, memory: Memory, probes: Array) -> Array:
        """Each learner's log similarity of probes to each category.

        Parameters
        ----------
        probes : (b, m, d), or (1, m, d) when all learners see the same ones

        Returns
        -------
        (b, m, k); -inf rules a category out
        """

    def resume(self, memory: Memory, training: Training, rng: np.random.Generator) -> Memory:
        """Carry on from `memory`. `training` holds the old items, then the new ones."""
        return self.remember(training, rng)

    def describe(self, memory: Memory) -> Stored | None:
        """What the first learner of the batch stores, for drawing."""
        return None

    @property
    def stochastic(self) -> bool:
        """Whether what it learns depends on `rng`, so that a fit must average over runs."""
        return False

    @property
    def order_matters(self) -> bool:
        """Whether what it learns depends on the order of the training items."""
        return False

    @property
    def ignores_training(self) -> bool:
        """Whether its settings alone decide its answers, as a fixed strategy's do."""
        return False

    @property
    def sees_answers(self) -> bool:
        """Whether `recall_trials` reads `answers`, so that each answer can change the next."""
        return False

    @property
    def slow(self) -> bool:
        """Whether one learner takes seconds, so that a page must not be asked for thousands."""
        return False

    @property
    def jumps(self) -> bool:
        """Whether a slight change of a setting can change what it learns abruptly."""
        return self.stochastic

    @property
    def relearns(self) -> bool:
        """Whether answering every trial costs far more than learning them all once."""
        return type(self).recall_trials is Model.recall_trials

    @property
    def usually_fixed(self) -> tuple[str, ...]:
        """The settings that a fit leaves alone unless it is told to free them."""
        return ("bias",)

    def feature_weights(self, training: Training) -> Array | None:
        """(d,): what one unit of each feature adds to a distance.

        `learn` warns if that lets one feature swamp another. None means that the features need
        not share a unit.
        """
        return None

    def recall_trials(self, trials: Training, scored: Mask, rng: np.random.Generator) -> Array:
        """Log similarities on each trial, from the learner as it stood before that trial.

        This relearns after every label, and every answer if it `sees_answers`. A model that learns
        trial by trial overrides it.

        Parameters
        ----------
        scored : (b, n), the trials whose result is wanted; the others may hold anything finite

        Returns
        -------
        (b, n, k)
        """
        if self.ignores_training:
            return self.recall(self.remember(trials, rng), trials.stimuli)
        count = trials.items.shape[1]
        result = np.zeros((len(trials), count, trials.category_count))
        memory = None
        labels = (trials.self_labelled if self.sees_answers else trials).labels
        after_label = np.flatnonzero((labels != UNTAUGHT).any(axis=0)) + 1
        for start, stop in zip([0, *after_label], [*after_label, count], strict=True):
            if scored[:, start:stop].any():
                stop_if_cancelled()
                if memory is not None and self.resumes_between_trials:
                    memory = self.resume(memory, trials.first(start), rng)
                else:
                    memory = self.remember(trials.first(start), rng)
                result[:, start:stop] = self.recall(memory, trials.stimuli[:, start:stop])
        return result

    def answer_trials(
        self, trials: Training, asked: Mask, uniform: Array, rng: np.random.Generator
    ) -> Indices:
        """(b, n): the trials' `answers`, with those `asked` drawn in turn at `uniform` (b, n)."""
        answers = np.where(
            asked, UNANSWERED, UNANSWERED if trials.answers is None else trials.answers
        )
        # One seed throughout keeps a stochastic model the same learner from answer to answer.
        seed = rng.integers(2**63)
        for slot in np.flatnonzero(asked.any(axis=0)).tolist():
            stop_if_cancelled()
            so_far, now = replace(trials, answers=answers).first(slot + 1), asked[:, slot]
            scored = now[:, None] & (np.arange(slot + 1) == slot)
            recalled = self.recall_trials(so_far, scored, np.random.default_rng(seed))[now, slot]
            answers[now, slot] = draw_responses(self.choose(recalled), uniform[now, slot])
        return answers

    def learn(
        self,
        stimuli: Any,
        labels: Any = None,
        *,
        categories: Iterable[Any] | None = None,
        rng: Seed = None,
    ) -> Any:
        """Train a learner.

        Parameters
        ----------
        stimuli : (n, d) array or DataFrame
        labels : (n,) values of any kind; None or NaN marks an item without a label
        categories : the categories in order; by default the sorted labels
        rng : a seed or a NumPy Generator

        Returns
        -------
        A `Learner`, of this model's `learner_type`.
        """
        return self.learner_type.trained(self, stimuli, labels, categories, rng)

    def choose(self, log_similarity: Array) -> Array:
        """Response probabilities from log similarities (..., k)."""
        return choice_probabilities(self.with_rival(log_similarity), *self._choice_settings())

    def log_choose(self, log_similarity: Array) -> Array:
        """Log response probabilities from log similarities (..., k)."""
        return log_choice_probabilities(self.with_rival(log_similarity), *self._choice_settings())

    def with_rival(self, log_similarity: Array) -> Array:
        """Log similarities, with `rival_similarity` for the categories that are ruled out."""
        if not self.rival_similarity:
            return log_similarity
        return np.where(log_similarity == -np.inf, np.log(self.rival_similarity), log_similarity)

    def _choice_settings(self) -> tuple[float, Array | float, float]:
        if self.bias is None:
            return self.response_scaling, 0.0, self.lapse
        with np.errstate(divide="ignore"):
            return self.response_scaling, np.log(self.bias), self.lapse

    def arranged(self, features: Iterable[Any] | None, categories: Iterable[Any] | None) -> Self:
        """This model with its named weights and points in the order of these names, if any."""
        parts = {"feature": features, "category": categories}
        changes = {
            name: setting.arranged(name, value, names)
            for name, setting in self.declared().items()
            if isinstance(setting, Weights)
            and isinstance(value := getattr(self, name), NamedWeights)
            and (names := parts[setting.per]) is not None
        }
        changes |= {
            name: setting.arranged(name, rows, features)
            for name, setting in self.declared().items()
            if isinstance(setting, Points) and features is not None
            if (rows := getattr(self, name)) and isinstance(rows[0], NamedWeights)
        }
        return self.replace(**changes) if changes else self

    def check(self, training: Training) -> None:
        """Raise a `ValueError` if these settings cannot be used on this training."""
        sizes = {"feature": training.feature_count, "category": training.category_count}
        for name, setting in self.declared().items():
            value = getattr(self, name)
            if isinstance(setting, Weights) and value and len(value) != sizes[setting.per]:
                raise SettingError(
                    f"{name} needs one weight a {setting.per}, which makes "
                    f"{sizes[setting.per]}, but it has {len(value)}."
                )
            if isinstance(setting, Points) and value and len(value[0]) != training.feature_count:
                raise SettingError(
                    f"{name} needs rows of {training.feature_count} features, like the stimuli, "
                    f"but its rows have {len(value[0])}."
                )
        if not self.learns_unlabelled and (training.labels == UNLABELLED).any():
            row = np.argwhere(training.labels == UNLABELLED)[0, 1]
            raise ValueError(
                f"{type(self).__name__} needs labels for all stimuli, but row {row} has none."
            )


def weights_or_ones(given: tuple[float, ...] | None, count: int) -> Array:
    """The value of a `Weights` setting as an array."""
    return np.ones(count) if given is None else np.array(given)
