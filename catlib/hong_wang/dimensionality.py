"""Do generated exemplars escape the curse of dimensionality? (Hong & Wang, 2023, Sec. 4.2)

Each study repeats a comparison of stored exemplars, generated ones and two controls.
`dimensionality_memories` defines the four.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ..arrays import Array, Seed
from ..core.inputs import as_labels, as_stimuli, encode_labels, find_categories
from ..core.jobs import Job, Steps
from ..models.ppca import Ppca
from ..settings import Settings, number, option, whole_number
from .episodes import PROBES, WORLDS, Episodes, table_episodes
from .memories import Memories, Scores

NOISE_LEVELS = (0, 3, 10, 25, 50, 100, 200, 350, 500)
SAMPLE_LEVELS = (1, 2, 3, 5, 10, 20, 50, 100, 300, 1000, "map", "exact")
ITEM_LEVELS = (1, 2, 3, 5, 10, 20, 50)
#: A run on a table tells apart at most this many of its categories.
MAX_WAYS = 10
# A batch holds about this many coordinates, and is small enough to answer a slider.
_BATCH_CELLS = 2**19


@dataclass(frozen=True, eq=False)
class ScoreCurves:
    """The results of many runs at each level of one variable.

    Attributes
    ----------
    scores : (runs, levels) by measure and memory. "confidence" is the mean probability of the
        right answer, "accuracy" is how often that answer is the likeliest, and "gap" is
        `distance_gap`.
    """

    variable: str
    levels: Sequence[Any]
    scores: Scores

    @property
    def runs(self) -> int:
        return len(next(iter(self.scores.values())))

    def band(self, measure: str, memory: str) -> tuple[Array, Array, Array]:
        """The mean over runs at each level, and the ends of its 95% confidence interval."""
        values = self.scores[measure, memory]
        mean = values.mean(axis=0)
        reach = stdtrit(self.runs - 1, 0.975) * values.std(axis=0, ddof=1) / np.sqrt(self.runs)
        return mean, mean - reach, mean + reach

    def table(self) -> pd.DataFrame:
        """A row for each measure, memory and level."""
        rows = [
            (*key, *row)
            for key in self.scores
            for row in zip(self.levels, *self.band(*key), strict=True)
        ]
        columns = ["measure", "memory", self.variable, "mean", "low", "high"]
        return pd.DataFrame(rows, columns=columns)


class MemoryStudy(ABC):
    """A comparison of the memories that is repeated on fresh items."""

    variable: str
    levels: Sequence[Any]
    #: How many coordinates one run holds.
    cells: int

    @abstractmethod
    def score(self, runs: int, seed: int) -> Iterator[Scores]:
        """The scores of a batch of runs at each level in turn."""

    def _batches(self, runs: int, rng: Seed) -> Steps[ScoreCurves]:
        runs = whole_number("runs", runs, 2, 10**6)
        generator, step = np.random.default_rng(rng), int(np.clip(_BATCH_CELLS / self.cells, 2, 6))
        so_far: Scores = {}
        for start in range(0, runs, step):
            levels = list(self.score(min(step, runs - start), int(generator.integers(2**63))))
            for key in levels[0]:
                batch = np.column_stack([level[key] for level in levels])
                so_far[key] = np.concatenate([so_far[key], batch]) if start else batch
            curves = ScoreCurves(self.variable, self.levels, dict(so_far))
            yield curves, min((start + step) / runs, 1)

    def job(self, runs: int = 100, rng: Seed = None) -> Job[ScoreCurves]:
        """`run`, with a step for each batch of runs."""
        return Job(lambda: self._batches(runs, rng))

    def run(self, runs: int = 100, rng: Seed = None) -> ScoreCurves:
        """The curves from this many runs."""
        return self.job(runs, rng).run()


@dataclass(frozen=True, kw_only=True)
class WorldStudy(Settings, MemoryStudy):
    """A study of one of the simulated `WORLDS`. With one seed, all meet the same items."""

    world: str = option(
        "parallel",
        {key: world.title for key, world in WORLDS.items()},
        "The shape of the two categories in the two dimensions that matter.",
    )
    items: int = number(
        20,
        "How many members of each category are studied.",
        label="Training items",
        integer=True,
        low=3,
        high=1000,
        usual=(3, 50),
        log=True,
    )

    # It ignores `items`, so that batches, and so their random items, stay the same as that varies.
    cells = 4 * PROBES * NOISE_LEVELS[-1]

    def episodes(self, runs: int, seed: int, noise_dimensions: int = NOISE_LEVELS[-1]) -> Episodes:
        widest = max(noise_dimensions, NOISE_LEVELS[-1])
        drawn = WORLDS[self.world].episodes(runs, self.items, widest, seed)
        return drawn.with_features(2 + noise_dimensions)


@dataclass(frozen=True, kw_only=True)
class NoiseStudy(WorldStudy):
    """Fig. 3A's gap, and accuracy, as noise dimensions are added.

    The gap is measured on as many generated exemplars as there are stored ones.
    """

    mental_samples: int | str = Ppca.redeclare("mental_samples", default=20)

    variable = "noise_dimensions"
    levels = NOISE_LEVELS

    def score(self, runs: int, seed: int) -> Iterator[Scores]:
        episodes = self.episodes(runs, seed)
        for count in self.levels:
            memories = Memories(episodes.with_features(2 + count), Ppca(), seed)
            yield memories.judge(self.mental_samples) | memories.gaps()


@dataclass(frozen=True, kw_only=True)
class SampleStudy(WorldStudy):
    """Fig. 3B: accuracy as more exemplars are consulted. Stored ones run out at `items`."""

    noise_dimensions: int = number(
        50,
        "How many dimensions of pure noise are added to the two that matter.",
        integer=True,
        high=10_000,
        usual=(0, NOISE_LEVELS[-1]),
    )

    variable = "exemplars"
    levels = SAMPLE_LEVELS

    def score(self, runs: int, seed: int) -> Iterator[Scores]:
        memories = Memories(self.episodes(runs, seed, self.noise_dimensions), Ppca(), seed)
        for count in self.levels:
            yield memories.judge(count, count if isinstance(count, int) else None)


class TableStudy(MemoryStudy):
    """Few-shot accuracy on real stimuli, as more members of each category are studied.

    The items go as high as most of the categories allow. Smaller categories are left out, as are
    rows without a label.

    Parameters
    ----------
    stimuli : (s, d) array or DataFrame
    labels : (s,)
    model : a `Ppca`, whose rank, mental samples and noise floor are used

    Attributes
    ----------
    members : the rows of each category that takes part
    ways : how many of them a run tells apart
    """

    variable = "items"

    def __init__(self, stimuli: Any, labels: Any, model: Ppca | None = None) -> None:
        self.model = (model or Ppca()).replace(shared_noise=True)
        self.stimuli = as_stimuli(stimuli)
        names = as_labels(labels, len(self.stimuli))
        categories = find_categories(names)
        codes = encode_labels(names, categories)
        groups = np.split(np.argsort(codes, kind="stable"), np.bincount(codes + 1).cumsum()[:-1])
        sizes = sorted(len(rows) for rows in groups[1:] if len(rows) > 1)
        if len(sizes) < 2:
            raise ValueError("The labels must name at least two categories of two or more stimuli.")
        self.levels = [count for count in ITEM_LEVELS if count < sizes[(len(sizes) - 1) // 2]]
        named = zip(categories, groups[1:], strict=True)
        self.members = {name: rows for name, rows in named if len(rows) > self.levels[-1]}
        self.ways = min(len(self.members), MAX_WAYS)
        self.cells = self.ways**2 * PROBES * max(self.stimuli.shape[1], PROBES)

    def score(self, runs: int, seed: int) -> Iterator[Scores]:
        members = list(self.members.values())
        episodes = table_episodes(self.stimuli, members, runs, self.ways, self.levels[-1], seed)
        for count in self.levels:
            memories = Memories(episodes.with_items(count), self.model, seed)
            yield memories.judge(self.model.mental_samples)
