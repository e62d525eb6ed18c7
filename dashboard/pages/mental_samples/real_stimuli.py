"""Subspaces of real stimuli: handwritten digits, or the visitor's own table."""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from catlib import Ppca, ppca
from catlib.arrays import Array
from catlib.core.jobs import Job
from catlib.hong_wang.dimensionality import ITEM_LEVELS, MAX_WAYS, ScoreCurves, TableStudy
from catlib.hong_wang.episodes import DIGITS_CREDIT, digits
from catlib.settings import Settings, number

from ... import theme
from ...layout import Words, grid, section, shortened
from ...live import Progress
from ...plots.tiles import Tiles, shaded
from ...sources.control import DataSource
from ...state import random_seed
from ...view import TryThis, View
from ...widgets.bridge import Pointer
from .shared import MemoryCurves

RUNS = 40
_SHEET_ROWS = 7
_COMPONENTS_SHOWN = 3
_LARGEST_SIDE = 32
_LONGEST_NAME = 3
_SHEET_NOTE = "The average is also called the prototype, and each change a component."
_INK = theme.rgb(["#f4f5f8", theme.INK])
_SIGNED = theme.rgb(["#b35806", "#f4f5f8", theme.ACCENT])


@dataclass(frozen=True, kw_only=True)
class State(Settings):
    rank: int = Ppca.redeclare(
        "rank",
        default=3,
        low=1,
        high=10,
        usual=None,
        meaning="How many components each category has. The first three are drawn.",
    )
    items: int = number(
        20,
        "How many members of each category the pictures are learned from.",
        label="Training items",
        integer=True,
        low=2,
        high=ITEM_LEVELS[-1],
        log=True,
    )
    score: float = number(
        1.5,
        "How far to go along the framed component, in standard deviations.",
        label="How much (score)",
        symbol="x",
        low=-3,
        high=3,
    )
    column: int = number(3, "The framed category.", integer=True, high=MAX_WAYS - 1)
    component: int = number(0, "The framed component.", integer=True, high=_COMPONENTS_SHOWN - 1)
    seed: int = random_seed()


@dataclass(frozen=True, eq=False)
class LabelledStimuli:
    """Labelled stimuli, and the upload that they came from unless they are the digits."""

    stimuli: Array
    labels: Any
    upload: Any = None
    note: str = ""

    @functools.cached_property
    def limits(self) -> Array:
        return np.quantile(self.stimuli[:: len(self.stimuli) // 1000 + 1], [0.005, 0.995])

    def picture(self, stimuli: Array) -> Array:
        return _tiles(stimuli, _INK, *self.limits)


@dataclass(frozen=True, eq=False)
class Learned:
    """What one learner made of the first categories, as tiles with a column a category."""

    source: LabelledStimuli
    learner: Any
    sheet: Array
    reconstructions: Array
    items: int


@dataclass(frozen=True, eq=False)
class Result:
    pictures: Learned
    curves: ScoreCurves
    ways: int


class RealStimuli(View[State, Result]):
    slug = "real"
    title = "Digits and your data"
    question = "Can an average and a few ways of varying stand in for real examples?"
    hint = (
        "From a few handwritten digits, a model keeps each one's average (top row) and a few ways "
        "that it varies (purple adds ink, and brown takes it away). From those alone it imagines "
        "new digits. The curves show whether they serve as well as remembered ones."
    )
    first_step = "Click a coloured picture, then drag “How much” to apply it."
    state_type = State
    for_drawing = ("score", "column", "component")
    replaced_by_upload = "embeddings"
    suggestions = (
        TryThis(
            "Five examples",
            "With five examples of each digit, exemplars generated from them classify new digits "
            "better than the stored ones do, by about one in a hundred.",
            {"items": 5},
        ),
        TryThis(
            "One line is too few",
            "Digits vary in many ways. With one component and 50 examples, generated exemplars "
            "beat the prototype but fall well short of stored ones.",
            {"rank": 1, "items": 50},
        ),
        TryThis(
            "Ten are enough",
            "With ten components, 11 images a digit classify as well as 50 stored ones, and the "
            "reconstructions follow the writer's hand.",
            {"rank": 10, "items": 50},
        ),
    )

    def build(self) -> tuple[list[Any], Any]:
        self._source: LabelledStimuli | None = None
        self._study = functools.lru_cache(maxsize=16)(_study)
        self._pictures = functools.lru_cache(maxsize=1)(self._learn)
        self._sheet = Tiles("sheet", "What is learned", _SHEET_ROWS, MAX_WAYS, margin=3.3)
        self._sheet.plot.on_pointer(self._choose)
        self._along = Tiles("along", "The outlined change, applied", 1, 2, header=0.15)
        self._rebuilt = Tiles(
            "rebuilt", "A new item, drawn again from what was learned", 3, MAX_WAYS, margin=3.3
        )
        self._rebuilt.plot.note = (
            "With few components, a copy can go astray (Hong & Wang's Eqs. 7 and 8)."
        )
        self._accuracy = MemoryCurves(
            "few-shot",
            "accuracy",
            "Sorting new items",
            "training items in each category",
            "share right",
            x_range=(0.9, 1.15 * ITEM_LEVELS[-1]),
            x_axis_type="log",
        )
        self._accuracy.figure.xaxis.ticker = list(ITEM_LEVELS)
        self._own, self._credit = DataSource(self), Words()
        self._own.accept(
            "Load an embedding table", "embeddings", "stimuli", _uploaded, "Back to the digits"
        )
        controls = [
            section("The learner"),
            *self.controls("rank", "items", "score", "seed"),
            section("Stimuli"),
            self._own.widget,
            self._credit,
        ]
        left = grid(self._sheet.plot, self._rebuilt.plot, rows=(1.85, 1))
        right = grid(self._along.plot, self._accuracy.plot, rows=(1, 1.6))
        return controls, grid(left, right, columns=(1.35, 1))

    def explained(self, state: State) -> Ppca:
        return Ppca(rank=state.rank)

    def compute(self, state: State) -> Iterator[Result | Progress]:
        source = self.uploaded("embeddings") or _digits()
        if source is not self._source:  # A file that was put away must not stay in memory.
            self._source = source
            self._study.cache_clear()
        study, job = self._study(source, state.rank, state.seed)
        pictures = self._pictures(source, study, state.items, state.seed)
        return self.live.follow(
            job, shape=lambda so_far: Result(pictures, so_far, study.ways), first=0
        )

    @staticmethod
    def _learn(source: LabelledStimuli, study: TableStudy, items: int, seed: int) -> Learned:
        rng, items = np.random.default_rng(seed), min(items, study.levels[-1])
        names = list(study.members)[:MAX_WAYS]
        rows = np.array([rng.permutation(study.members[name])[: items + 1] for name in names])
        labels = [name for name in names for _ in range(items)]
        learner = study.model.learn(
            study.stimuli[rows[:, 1:].ravel()], labels, categories=names, rng=rng
        )
        components = learner.components[:, :_COMPONENTS_SHOWN].swapaxes(0, 1)
        reach = np.abs(components).max(initial=0)
        generated = learner.generate(_SHEET_ROWS - 1 - len(components)).swapaxes(0, 1)
        sheet = [
            source.picture(learner.means[None]),
            _tiles(components, _SIGNED, -reach, reach),
            source.picture(generated),
        ]
        unseen = study.stimuli[rows[:, 0]]
        rebuilt = np.stack([unseen, learner.reconstruct(unseen), learner.project(unseen)])
        return Learned(source, learner, np.concatenate(sheet), source.picture(rebuilt), items)

    def draw(self, state: State, result: Result) -> None:
        pictures = result.pictures
        source, learner = pictures.source, pictures.learner
        names, key = [*map(str, learner.categories)], ""
        if max(map(len, names)) > _LONGEST_NAME:  # A heading is only as wide as a tile.
            key = ", ".join(f"{at} {shortened(name, 20)}" for at, name in enumerate(names, 1))
            names = [str(at + 1) for at in range(len(names))]
        self._sheet.plot.note = f"Categories: {key}." if key else _SHEET_NOTE
        shown = min(learner.components.shape[1], _COMPONENTS_SHOWN)
        column, component = min(state.column, len(names) - 1), min(state.component, shown - 1)
        rows = ["average", *(f"change {index + 1}" for index in range(shown))]
        rows += ["imagined"] * (_SHEET_ROWS - len(rows))
        self._sheet.show(pictures.sheet, rows, names, [(component + 1, column)])
        self._rebuilt.show(
            pictures.reconstructions, ["new item", "likeliest copy", "nearest copy"], names
        )
        scores = np.outer([0, state.score], np.arange(learner.components.shape[1]) == component)
        moved = ppca.generate(scores, learner.means[column], learner.components[column])
        self._along.show(
            source.picture(moved[None]), (), ["average", f"changed by {state.score:g}"]
        )
        self._accuracy.show(result.curves, result.curves.levels, pictures.items)
        self._accuracy.plot.note = (
            f"Telling {result.ways} categories apart. Means of {result.curves.runs} learners, "
            "with 95% bands."
        )
        if pictures.items < state.items:
            self._accuracy.plot.note += f" The pictures learn from only {pictures.items}."
        self._own.show(upload=_about(source) if source.upload else "")
        self._credit.say("" if source.upload else _about(source))

    def _choose(self, pointer: Pointer) -> None:
        row, column = self._sheet.tile_at(pointer)
        if pointer.kind == "press" and 0 <= column < MAX_WAYS:
            on_component = 1 <= row <= min(self.state.rank, _COMPONENTS_SHOWN)
            self.set(column=column, component=row - 1 if on_component else self.state.component)

    def table(self, state: State, result: Result) -> pd.DataFrame:
        return result.curves.table()

    def statements(self, state: State) -> str:
        own = self.visit.uploads.get("embeddings")
        loading = f"own = {own.upload.code}" if own else ""
        given = "own.stimuli, own.labels" if own else "*digits()"
        return f"""{loading}
study = TableStudy({given}, catlib.Ppca(rank={state.rank}))
table = study.run({RUNS}, rng={state.seed}).table()
"""


@functools.cache
def _digits() -> LabelledStimuli:
    return LabelledStimuli(*digits())


def _uploaded(upload: Any) -> LabelledStimuli:
    table = upload.reading.result
    if table.labels is None or len(table.features) < 2:
        raise ValueError("This page needs a “Label” and at least two “Features”.")
    left_out = len(table) - sum(map(len, TableStudy(table.stimuli, table.labels).members.values()))
    note = f" Left out {left_out:,} rows with no label or a small category." if left_out else ""
    return LabelledStimuli(table.stimuli, table.labels, upload, upload.about + note)


def _study(source: LabelledStimuli, rank: int, seed: int) -> tuple[TableStudy, Job[ScoreCurves]]:
    study = TableStudy(source.stimuli, source.labels, Ppca(rank=rank))
    return study, study.job(RUNS, seed)


def _about(source: LabelledStimuli) -> str:
    if not source.upload:
        return (
            f"Handwritten digits: {DIGITS_CREDIT}. Your own table needs a row for each stimulus, "
            "a column for each feature, and one named “label”."
        )
    count, width = source.stimuli.shape
    drawn = f"the first {_LARGEST_SIDE**2:,}" if width > _LARGEST_SIDE**2 else "its"
    size = f"{source.upload.title}: {count:,} stimuli, {width:,} features."
    return " ".join([size, f"A tile shows {drawn} features row by row.", source.note])


def _tiles(values: Array, palette: Array, low: float, high: float) -> Array:
    """(..., side, side, 3): rows of values (..., d), wrapped into squares and coloured."""
    values = values[..., : _LARGEST_SIDE**2]
    side = math.isqrt(values.shape[-1] - 1) + 1
    tiles = np.full((*values.shape[:-1], side**2, 3), 255.0)
    tiles[..., : values.shape[-1], :] = shaded(values, palette, low, high)
    return tiles.reshape(*values.shape[:-1], side, side, 3)
