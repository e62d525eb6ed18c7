"""Hong & Wang's Fig. 3, with the component learned from the data."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from bokeh.models import Range1d
from bokeh.transform import linear_cmap

from catlib import Ppca
from catlib.arrays import Array
from catlib.hong_wang.dimensionality import (
    NOISE_LEVELS,
    SAMPLE_LEVELS,
    NoiseStudy,
    SampleStudy,
    ScoreCurves,
)
from catlib.settings import Settings

from ... import theme
from ...layout import Words, grid, section
from ...live import Progress
from ...state import random_seed
from ...view import TryThis, View
from ...widgets.bridge import Key, Plot
from .shared import MemoryCurves

RUNS = 100
_ASPECT = 1.35
_COUNTS = [level for level in SAMPLE_LEVELS if isinstance(level, int)]
# Where each level lies on Fig. 3B's axis: the logs of the counts, and then the two words.
_PLACES = [*np.log10(_COUNTS).tolist(), 3.55, 4.1]


@dataclass(frozen=True, kw_only=True)
class State(Settings):
    world: str = NoiseStudy.redeclare("world")
    noise_dimensions: int = SampleStudy.redeclare("noise_dimensions", high=500)
    items: int = NoiseStudy.redeclare("items", high=50)
    mental_samples: int | str = NoiseStudy.redeclare("mental_samples", high=1000)
    seed: int = random_seed()

    @property
    def studies(self) -> tuple[NoiseStudy, SampleStudy]:
        common: dict[str, Any] = {"world": self.world, "items": self.items}
        return (
            NoiseStudy(mental_samples=self.mental_samples, **common),
            SampleStudy(noise_dimensions=self.noise_dimensions, **common),
        )


@dataclass(frozen=True, eq=False)
class Result:
    """One learner with its `stored` and `generated` exemplars (2, n, d), and many runs' curves."""

    learner: Any
    stored: Array
    generated: Array
    by_noise: ScoreCurves | None = None
    by_samples: ScoreCurves | None = None


class NoiseDimensions(View[State, Result]):
    slug = "noise"
    title = "Noise dimensions"
    question = "When most details mean nothing, is it better to remember or to imagine?"
    hint = (
        "Circles and squares are two categories. Each object also has many hidden features that "
        "mean nothing (noise). One learner remembers its examples, noise and all (red). Another "
        "imagines cleaner ones (purple), and a third keeps only averages (green). A higher curve "
        "is better."
    )
    first_step = "Drag “Noise dimensions”, or press “Drown it in noise”."
    state_type = State
    suggestions = (
        TryThis(
            "Drown it in noise",
            "At 500 noise dimensions generated exemplars are far ahead of stored ones. But a plain "
            "prototype does as well, and only a learner who is told the truth is immune.",
            {"noise_dimensions": 500},
        ),
        TryThis(
            "Where the component matters",
            "Both categories have the same centre, so a prototype is near chance. Five generated "
            "exemplars on each learned line do better than all 20 stored ones.",
            {"world": "crossed", "mental_samples": 5},
        ),
        TryThis(
            "Where reduction hurts",
            "No line describes a ring. Generated exemplars fill its empty middle, and stored ones "
            "are more accurate at every level of noise. The gap is no guide: it only measures "
            "how far apart the points lie, and not whether they lie where real members do.",
            {"world": "rings", "noise_dimensions": 10, "mental_samples": 50},
        ),
    )

    def build(self) -> tuple[list[Any], Any]:
        self._job = functools.lru_cache(maxsize=64)(lambda study, seed: study.job(RUNS, seed))
        self._stored = _Exemplars("stored", "Remembered (stored)")
        self._generated = _Exemplars("generated", "Imagined (generated)")
        self._generated.plot.legend = [
            Key("prototype", theme.MUTED, "diamond"),
            Key("learned component", theme.MUTED, "line"),
        ]
        noise: dict[str, Any] = {"x_range": (-8, 520)}
        across, right = "noise dimensions", "share right"
        self._gap = MemoryCurves(
            "gap", "gap", "How far apart they lie", across, "gap, in SDs", legend=False, **noise
        )
        self._gap.figure.y_range.start = 0
        self._gap.plot.note = "Between categories, less within."
        self._by_noise = MemoryCurves(
            "by-noise",
            "confidence",
            "Right answers, as noise grows",
            across,
            right,
            y_range=(0.48, 1),
            **noise,
        )
        self._by_samples = MemoryCurves(
            "by-samples",
            "confidence",
            "Right answers, as more examples are used",
            "examples used from each category",
            right,
            x_range=(-0.08, 4.35),
            legend=False,
            y_range=(0.48, 1),
        )
        self._by_samples.plot.note = "At the right: only the best match, and an endless supply."
        axis = self._by_samples.figure.xaxis
        ticks = {float(np.log10(count)): str(count) for count in (1, 3, 10, 30, 100, 1000)}
        ticks |= {_PLACES[-2]: "best", _PLACES[-1]: "endless"}
        axis.ticker, axis.major_label_overrides = list(ticks), ticks
        self._runs = Words()
        controls = [
            section("The world"),
            *self.controls("world", "noise_dimensions"),
            section("The learner"),
            *self.controls("items", "mental_samples", "seed"),
            self._runs,
        ]
        curves = grid(
            self._by_noise.plot,
            grid(self._by_samples.plot, self._gap.plot, columns=(1.65, 1)),
            rows=(1, 1),
        )
        planes = grid(self._stored.plot, self._generated.plot, rows=(1, 1.07))
        return controls, grid(planes, curves, columns=(1, 2.5))

    def explained(self, state: State) -> Ppca:
        return Ppca().replace(mental_samples=state.mental_samples)

    def compute(self, state: State) -> Iterator[Result | Progress]:
        episode = state.studies[0].episodes(1, state.seed, state.noise_dimensions)
        stored, labels = episode.studied[0], np.repeat([0, 1], state.items)
        learner = Ppca().learn(np.concatenate(stored), labels, rng=state.seed)
        if state.mental_samples == "map":
            generated = np.stack([learner.reconstruct(episode.probes[0, k], k) for k in (0, 1)])
        else:
            generated = learner.generate(
                1000 if state.mental_samples == "exact" else state.mental_samples
            )
        yield Result(learner, stored, generated)
        jobs = [self._job(study, state.seed) for study in state.studies]
        for job in jobs:  # Both pictures appear before either is refined.
            if not job.share:
                job.step()
        yield from self.live.follow(
            *jobs, shape=functools.partial(Result, learner, stored, generated)
        )

    def draw(self, state: State, result: Result) -> None:
        if not self.drawn or self.drawn[1].learner is not result.learner:
            self._stored.show(state.world, result.stored)
            self._generated.show(state.world, result.generated, result.learner)
        samples = state.mental_samples
        place = (
            np.log10(samples) if isinstance(samples, int) else _PLACES[SAMPLE_LEVELS.index(samples)]
        )
        self._by_samples.show(result.by_samples, _PLACES, place)
        for card in (self._gap, self._by_noise):
            card.show(result.by_noise, NOISE_LEVELS, state.noise_dimensions)
        if result.by_noise is None:
            return
        self._runs.say(
            f"Simulated. Curves are means of {result.by_noise.runs} learners, with 95% confidence "
            "bands, after Hong & Wang's Fig. 3. Dotted lines mark the sliders. “Told the truth” "
            "imagines from the true lines."
        )

    def table(self, state: State, result: Result) -> pd.DataFrame:
        if not (result.by_noise and result.by_samples):
            raise ValueError("There are no curves yet.")
        return pd.concat([result.by_noise.table(), result.by_samples.table()], ignore_index=True)

    def statements(self, state: State) -> str:
        by_noise, by_samples = (study.as_code() for study in state.studies)
        return f"""studies = [{by_noise}, {by_samples}]
table = pd.concat([study.run({RUNS}, rng={state.seed}).table() for study in studies])
"""


class _Exemplars:
    """Exemplars in the plane that matters, with the second dimension across.

    Its source is `name`, with columns x, y, code and marker.
    """

    def __init__(self, name: str, title: str) -> None:
        figure = theme.figure(axes=False, x_range=Range1d(), y_range=Range1d())
        self._points = theme.source("x y code marker", name)
        self._lines = theme.source("x y x0 y0 x1 y1 code", f"{name}-lines")
        color = linear_cmap("code", theme.CATEGORIES[:2], 0, 1)
        figure.segment("x0", "y0", "x1", "y1", color=color, line_width=2, source=self._lines)
        dots = {"marker": "marker", "size": 8, "alpha": 0.65, "line_width": 0}
        figure.scatter("x", "y", color=color, source=self._points, **dots)
        diamond = {"marker": "diamond", "size": 17, "line_color": theme.INK}
        figure.scatter("x", "y", fill_color=color, source=self._lines, **diamond)
        theme.name_axes(figure)
        self.plot = Plot(figure, title, aspect=_ASPECT)

    def show(self, world: str, exemplars: Array, learner: Any = None) -> None:
        height = 6.5 if world == "parallel" else 11.5
        self.plot.figure.x_range.update(start=-height * _ASPECT, end=height * _ASPECT)
        self.plot.figure.y_range.update(start=-height, end=height)
        x, y = np.concatenate(exemplars[..., 1::-1], dtype=np.float32).T.copy()
        codes = np.repeat([0, 1], exemplars.shape[1])
        self._points.data = {"x": x, "y": y, "code": codes, "marker": theme.category_markers(codes)}
        if learner:
            means, reach = learner.means[:, 1::-1], 2.5 * learner.components[:, 0, 1::-1]
            ends = np.hstack([means, means - reach, means + reach]).T.tolist()
            self._lines.data = dict(zip(self._lines.data, [*ends, [0, 1]], strict=True))
        astray = np.linalg.norm(exemplars[..., 2:], axis=-1).mean()
        self.plot.note = f"Hidden noise in each: {astray:.1f} SDs."
