"""The procedures of both papers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from catlib.arrays import Array, Indices
from catlib.stimuli.few_shot_designs import FEATURES, FEW_SHOT_DESIGNS, FewShotDesign
from catlib.stimuli.grids import LEVELS
from catlib.stimuli.semicircles import semicircle_svg
from catlib.stimuli.sets import STIMULUS_SETS, StimulusSet

from .base import (
    CATEGORIES,
    FEEDBACK_SECONDS,
    UNTAUGHT,
    Answer,
    ClassExperiment,
    Panel,
    Trial,
    Trials,
    by_rows,
    in_order,
    one_of_these,
    shuffled_block,
)


def training_seconds(trial: Trial, answer: Answer) -> float:
    """What a trial takes of the time limit: the time to answer, and the feedback."""
    return answer.seconds + FEEDBACK_SECONDS[answer.response == trial.label]


@dataclass(frozen=True)
class ChainExperiment(ClassExperiment):
    """Canini et al. (2011): train to a criterion on some items, then label all 64.

    Both criteria are the lowest scores that guessing reaches with probability under 0.05.
    """

    train_size: int = 32
    criterion: int = 22
    max_blocks: int = 20
    max_minutes: int = 25

    samples = (11, 37, 62)

    def __post_init__(self) -> None:
        whole = len(self.design) == LEVELS**2 and set(self.design) == set(self.responses)
        if self.design and not whole:
            raise ValueError("A start needs all 64 shapes painted, in two to four colours.")

    @property
    def title(self) -> str:
        return self.stimuli.title

    @cached_property
    def responses(self) -> tuple[str, ...]:
        return CATEGORIES[: max(len(set(self.design)), 2)]

    @property
    def stimuli(self) -> StimulusSet:
        return STIMULUS_SETS[self.key]

    @property
    def space(self) -> Array:
        return self.stimuli.space

    @property
    def features(self) -> tuple[str, str]:
        return self.stimuli.space_names

    @cached_property
    def pictures(self) -> list[str]:
        return [self.stimuli.svg(stimulus) for stimulus in range(LEVELS**2)]

    def panels(self, taught: str) -> list[Panel]:
        items = by_rows(LEVELS)
        return [
            Panel("How you sorted all 64", items, LEVELS),
            Panel("What you were taught", items, LEVELS, [taught[item] for item in items], True),
        ]

    def debrief(self, taught: str) -> str:
        return (
            f"You were taught only {self.train_size} of the 64 shapes, so the way that you sorted "
            "the rest came from you. When each person teaches the next, those leanings add up, and "
            "a category drifts towards whatever people find easy to learn."
        )

    def out_of_time(self, seconds: float) -> bool:
        return seconds > 60 * self.max_minutes

    def lesson(self, teacher: str, rng: np.random.Generator) -> str:
        """The teacher's labels for a random selection of the items."""
        ranks = rng.permutation(len(teacher))
        return "".join(np.where(ranks < self.train_size, list(teacher), UNTAUGHT))

    def trials(self, taught: str, rng: np.random.Generator) -> Trials:
        items = [item for item, label in enumerate(taught) if label != UNTAUGHT]
        goal = f"{self.criterion} of {self.train_size} right in one block"
        briefing = (
            f"Each shape is {one_of_these(self.responses)}. Guess at first: you are told which. "
            f"Get {goal}. You have {self.max_minutes} minutes."
        )
        seconds = 0.0
        for block in range(1, self.max_blocks + 1):
            right = 0
            for trial in shuffled_block(
                "training", block, items, rng, briefing, labels=taught, choices=self.responses
            ):
                answer = yield trial
                right += answer.response == trial.label
                seconds += training_seconds(trial, answer)
                if self.out_of_time(seconds):
                    return "failed"
            if right >= self.criterion:
                break
            briefing = f"You got {right} right. Here are the same shapes again. Get {goal}."
        else:
            return "failed"
        briefing = f"You got {right} right. Now sort all 64 shapes, some new, with no feedback."
        test = shuffled_block("test", 1, range(len(taught)), rng, briefing, choices=self.responses)
        return (yield from in_order(test))


@dataclass(frozen=True)
class FewShotExperiment(ClassExperiment):
    """Hong & Wang (2023, Sec. 4.3): training and a test, an instruction, and a second test."""

    training_blocks: int = 4
    test_blocks: int = 2

    last_phase = "second test"
    features = FEATURES

    @property
    def samples(self) -> tuple[int, ...]:  # type: ignore[override]
        return (1, 4, 7) if self.stimuli.subcategory else (1, 14, len(self.space) - 1)

    @property
    def title(self) -> str:
        return "A subcategory" if self.stimuli.subcategory else "A new category"

    def condition(self, taught: str) -> str:
        return self.key

    @property
    def stimuli(self) -> FewShotDesign:
        return FEW_SHOT_DESIGNS[self.key]

    @cached_property
    def space(self) -> Array:
        """The training items, both tests, and last the example if there is one."""
        design = self.stimuli
        example = [] if design.example is None else [design.example]
        return np.vstack([design.training, design.first_test, design.second_test, *example])

    @property
    def tested(self) -> Indices:
        design = self.stimuli
        return len(design.training) + len(design.first_test) + np.arange(len(design.second_test))

    @property
    def responses(self) -> tuple[str, ...]:
        return self.stimuli.responses

    @cached_property
    def pictures(self) -> list[str]:
        return [semicircle_svg(*point) for point in self.space]

    def panels(self, taught: str) -> list[Panel]:
        labels, tested = self.stimuli.labels, self.tested.tolist()
        laid_out = (
            (tested, 4) if self.stimuli.subcategory else (by_rows(5, tested[0], upwards=True), 5)
        )
        return [
            Panel("Your answers in the last test", *laid_out),
            Panel("What you were taught", range(len(labels)), 8, labels, True),
        ]

    def debrief(self, taught: str) -> str:
        if self.stimuli.subcategory:
            return (
                "Nobody said which As are large. You could still draw the line, because you had "
                "learned how much As vary in size. Words can pick out part of a known category."
            )
        return (
            "You saw just one C, so nothing told you how Cs vary. If you stretched C along size or "
            "along colour, you may have borrowed that from the way that As or Bs vary."
        )

    def trials(self, taught: str, rng: np.random.Generator) -> Trials:
        design = self.stimuli
        ends = np.cumsum([len(design.training), len(design.first_test), len(design.second_test)])
        training, first, second, example = np.split(np.arange(len(self.space)), ends)
        plan: list[Trial] = []

        def add(phase: Any, blocks: int, items: Indices, briefing: str, **details: Any) -> None:
            for block in range(1, blocks + 1):
                opening = briefing if block == 1 else ""
                plan.extend(shuffled_block(phase, block, items, rng, opening, **details))

        briefing = "Each semicircle is an A or a B. Guess at first: you are told which."
        add("training", self.training_blocks, training, briefing, labels=design.labels)
        add("test", self.test_blocks, first, "Now sort some new semicircles, with no feedback.")
        if len(example):
            shown = int(example[0])
            plan.append(Trial("example", 1, 0, 1, shown, design.target, (), design.instruction))
            briefing = "Now sort each semicircle into A, B or C, with no feedback."
        else:
            briefing = f"{design.instruction} Which of these As belong to it? There is no feedback."
        add("second test", self.test_blocks, second, briefing, choices=design.responses)
        return in_order(plan)
