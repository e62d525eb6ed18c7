"""Experiments of about 90 seconds, in which everyone has the same number of trials."""

import itertools
import math
import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from catlib.arrays import Array, Indices
from catlib.stimuli import classic
from catlib.stimuli.dots import DOT_KINDS, DOT_PATTERNS, KINDS, dots_svg
from catlib.stimuli.few_shot_designs import FEATURES
from catlib.stimuli.forms import FORM_FEATURES, form_svg
from catlib.stimuli.grids import grid
from catlib.stimuli.plane import SIDE
from catlib.stimuli.semicircles import semicircle_svg

from .base import (
    CATEGORIES,
    UNTAUGHT,
    ClassExperiment,
    Panel,
    Trial,
    Trials,
    by_rows,
    in_order,
    one_of_these,
    shuffled_block,
)


def _letters(codes: Indices) -> str:
    return "".join(UNTAUGHT if code < 0 else CATEGORIES[code] for code in codes)


@dataclass(frozen=True)
class LectureExperiment(ClassExperiment):
    """Blocks of training on the taught items, and then any test."""

    noun: ClassVar[str]
    blocks: ClassVar[int]
    duration = "about 90 seconds"

    @property
    def name(self) -> str:
        return self.key

    def training_items(self, taught: str, block: int, rng: np.random.Generator) -> list[int]:
        return [item for item, label in enumerate(taught) if label != UNTAUGHT]

    @property
    def test_items(self) -> list[int]:
        return self.tested.tolist()

    def trials(self, taught: str, rng: np.random.Generator) -> Trials:
        return in_order(self.plan(taught, rng))

    def plan(self, taught: str, rng: np.random.Generator) -> list[Trial]:
        choices, training = self.responses, []
        for block in range(1, self.blocks + 1):
            items = self.training_items(taught, block, rng)
            training += shuffled_block(
                "training", block, items, rng, "", labels=taught, choices=choices
            )
        opening = (
            f"Each {self.noun} is {one_of_these(choices)}. Guess at first: you are told which."
        )
        # The blocks run on without a break, under one progress bar.
        plan = [
            replace(trial, position=at, length=len(training), briefing="" if at else opening)
            for at, trial in enumerate(training)
        ]
        briefing = "Now sort some more, with no feedback. Go with your first impression."
        return plan + shuffled_block("test", 1, self.test_items, rng, briefing, choices=choices)

    def heading(self, trial: Trial) -> str:
        return trial.phase.capitalize()


class DotPatterns(LectureExperiment):
    """After Posner & Keele (1968): train on distortions, then test the prototypes among others."""

    title, noun, blocks = "Dot patterns", "pattern", 3
    samples = (0, 11, 1)
    space = DOT_PATTERNS
    features = tuple(f"{axis}{dot}" for dot in range(1, 10) for axis in "xy")
    #: The category of every pattern, taught or not.
    labels = "".join(name * (len(DOT_KINDS) // 2) for name in "AB")

    def deal(self, number: int) -> str:
        pairs = zip(self.labels, DOT_KINDS, strict=True)
        return "".join(label if kind == "studied" else UNTAUGHT for label, kind in pairs)

    @property
    def test_items(self) -> list[int]:
        """Every pattern, and the prototypes twice."""
        return [*super().test_items, *self.of_kind("prototype")]

    def of_kind(self, kind: str) -> list[int]:
        return [item for item, each in enumerate(DOT_KINDS) if each == kind]

    @cached_property
    def pictures(self) -> list[str]:
        return list(map(dots_svg, DOT_PATTERNS))

    def panels(self, taught: str) -> list[Panel]:
        titles = {
            "prototype": "The two prototypes, which you never studied",
            "studied": "The patterns that you studied",
            "new, near": "New patterns, near a prototype",
            "new, far": "New patterns, further from it",
        }
        return [
            Panel(title, items, max(KINDS[kind][0], 2), [self.labels[item] for item in items])
            for kind, title in titles.items()
            for items in [self.of_kind(kind)]
        ]

    def debrief(self, taught: str) -> str:
        return (
            "Every pattern was made by shaking the dots of one of two prototypes. You met those "
            "only in the test. People usually sort them better than other new patterns. Did you "
            "form an average, or is a prototype just like many of the examples that you remember?"
        )


class _Forms(LectureExperiment):
    """Binary features. Which one is shape, size and so on, and which way round, varies by run."""

    noun = "picture"

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(f"feature {number + 1}" for number in range(self.space.shape[1]))

    @cached_property
    def _orders(self) -> list[tuple[str, ...]]:
        return list(itertools.permutations(list(FORM_FEATURES)[: len(self.features)]))

    def _looks(self, seed: int) -> list[tuple[str, int]]:
        """For each feature, what shows it and whether its two values are swapped."""
        swaps, order = divmod(seed, len(self._orders))
        return [(name, swaps >> at & 1) for at, name in enumerate(self._orders[order])]

    def svg(self, stimulus: int, seed: int = 0) -> str:
        pairs = zip(self._looks(seed), self.space[stimulus].tolist(), strict=True)
        return form_svg({name: int(value) ^ swapped for (name, swapped), value in pairs})

    def appearance(self, seed: int) -> str:
        """What 0 and 1 look like, feature by feature."""
        values = (
            FORM_FEATURES[name][:: -1 if swapped else 1] for name, swapped in self._looks(seed)
        )
        return " ".join(map("/".join, values))


class SixTypes(_Forms):
    """Each person learns one type, in the first three blocks of Nosofsky et al. (1994)."""

    title, blocks = "Six types", 3
    samples = (0, 3, 5)
    space = classic.CUBE
    last_phase = "training"
    #: The name of each type, by its labels.
    types: ClassVar[dict[str, str]] = dict(
        zip(map(_letters, classic.SIX_TYPES), ("I", "II", "III", "IV", "V", "VI"), strict=True)
    )

    def deal(self, number: int) -> str:
        return list(self.types)[(number - 1) % len(self.types)]

    def condition(self, taught: str) -> str:
        return f"type {self.types[taught]}"

    def training_items(self, taught: str, block: int, rng: np.random.Generator) -> list[int]:
        return 2 * super().training_items(taught, block, rng)

    @property
    def test_items(self) -> list[int]:
        return []

    def panels(self, taught: str) -> list[Panel]:
        return [
            Panel(f"The {name}s, and your last answer to each", items, 4, name * 4)
            for name in self.responses
            for items in [[item for item, label in enumerate(taught) if label == name]]
        ]

    def debrief(self, taught: str) -> str:
        name = self.types[taught]
        nature = {
            "I": "one feature decides it. People find it the easiest",
            "II": "two features decide it together. People usually find it the second easiest",
            "VI": "no rule helps, so it must be learned by heart. People find it the hardest",
        }.get(name, "one feature nearly decides it, with exceptions. People find that quite hard")
        return (
            "There are six kinds of way to split these eight pictures into two fours, and people "
            f"are dealt different ones. Yours was type {name}: {nature}."
        )


class FiveFour(_Forms):
    """Medin & Schaffer (1978): nine items with feedback, then those and seven new ones without."""

    title, blocks = "The 5-4 structure", 4
    samples = (6, 1, 12)
    space = classic.FIVE_FOUR_ITEMS

    def deal(self, number: int) -> str:
        return _letters(classic.FIVE_FOUR_LABELS)

    def panels(self, taught: str) -> list[Panel]:
        return [
            Panel("The five As, and your answers in the test", range(5), 5, taught[:5]),
            Panel("The four Bs", range(5, 9), 5, taught[5:9]),
            Panel("New pictures, which have no right answer", range(9, 16), 5),
        ]

    def debrief(self, taught: str) -> str:
        return (
            "No one feature told the As from the Bs. Look at the first two As below. The first is "
            "more like the average A, but the second is more like particular As. People tend to "
            "find the second easier, as they would if they remembered examples."
        )


@dataclass(frozen=True)
class OwnStructure(LectureExperiment):
    """A Playground's items as semicircles, with x as size and y as colour, and a test on a grid.

    In `design` an item is its letter, and then each coordinate in two digits of tenths.
    """

    title, noun, blocks = "From the Playground", "semicircle", 1
    samples = (0, -1, -13)
    features = FEATURES
    training_trials: ClassVar[int] = 28
    levels: ClassVar[int] = 5

    def __post_init__(self) -> None:
        whole = re.fullmatch("([A-D][0-9]{4}){2,300}", self.design)
        if not whole or len(self.responses) < 2:
            raise ValueError("A class needs stimuli of at least two categories. Place some more.")

    @cached_property
    def responses(self) -> tuple[str, ...]:
        return tuple(sorted(set(self.design[::5])))

    @cached_property
    def space(self) -> Array:
        """The teacher's items, and then the grid."""
        items = np.array(re.findall("([0-9]{2})([0-9]{2})", self.design), dtype=float) / 10
        return np.vstack([items, (grid(self.levels) + 0.5) * SIDE / self.levels])

    @property
    def tested(self) -> Indices:
        return np.arange(len(self.space))[-(self.levels**2) :]

    def deal(self, number: int) -> str:
        return self.design[::5]

    def training_items(self, taught: str, block: int, rng: np.random.Generator) -> list[int]:
        """A random selection, in which no item comes twice more often than another."""
        passes = math.ceil(self.training_trials / len(taught))
        return np.tile(rng.permutation(len(taught)), passes)[: self.training_trials].tolist()

    @cached_property
    def pictures(self) -> list[str]:
        return [semicircle_svg(*point) for point in self.space / SIDE]

    def panels(self, taught: str) -> list[Panel]:
        items = by_rows(self.levels, len(taught), upwards=True)
        return [Panel("Your answers in the test", items, self.levels)]

    def debrief(self, taught: str) -> str:
        return (
            "Your teacher placed these categories on a plane of size and colour. The test covered "
            "the whole plane, so your map shows how you filled the gaps between the examples."
        )
