"""The last three steps: the ideas that the other pages take further."""

import functools
from dataclasses import dataclass

import numpy as np

import catlib
from catlib.arrays import Array
from catlib.canini.curves import boundaries
from catlib.core.chains import Chains
from catlib.hong_wang.gradients import Window, log_gradient
from catlib.settings import Settings, number
from catlib.stimuli.grids import grid
from catlib.stimuli.worlds import World

from ... import theme
from ...plots.chain_rows import ChainRows
from ...plots.gradient_map import Contours, GradientMap, contours
from ...widgets.bridge import Key, Plot
from .scene import COLORS, NAMES, Item, Scene
from .step import Step, prediction

_WINDOW = Window(0.0, 0.0, 9.0)
#: Two objects that are equally far from the one example, which lies at the origin.
CANDIDATES = 2.2 * np.array([[np.cos(angle), np.sin(angle)] for angle in np.radians([120, 30])])


@dataclass(frozen=True, kw_only=True)
class Turned(Settings):
    guess: str = prediction(
        "Predict: which is more likely a blick?", {"1": "Object 1", "2": "Object 2"}
    )
    rotation: float = number(
        30.0, "The direction of the known categories.", label="Turn the world", high=180
    )


@dataclass(frozen=True, eq=False)
class Generalization:
    stimuli: Array
    shades: Contours
    log_gradients: Array


class Directions(Step[Turned, Generalization]):
    slug = "directions"
    title = "Directions"
    question = "What can one example tell you?"
    hint = "Once you answer, shading shows what a simulated learner expects (Hong & Wang, 2023)."
    story = (
        "From here on, a dot is an object. You know six categories already, and in each the "
        "members vary in the same direction. Then you meet one blick. Objects 1 and 2 are equally "
        "far from it."
    )
    state_type, knob, leads_to = Turned, "rotation", "gradients"

    def figure(self) -> Plot:
        self._map = GradientMap(
            "blick", "Six known categories, and one blick", axes=("size", "colour")
        )
        self._known, figure = theme.source("x y", "known"), self._map.figure
        figure.scatter("x", "y", size=6, color=theme.MUTED, alpha=0.6, source=self._known)
        x, y = CANDIDATES.T / _WINDOW.reach
        figure.scatter(x, y, size=26, marker="square", fill_color="white", line_color=theme.INK)
        figure.text(x, y, ["1", "2"], **theme.text_style(16, theme.INK))
        self._map.plot.legend = [
            Key("known objects", theme.MUTED),
            Key("the blick", theme.INK, "ring"),
        ]
        return self._map.plot

    def compute(self, state: Turned) -> Generalization:
        world = World(size=120, rotation=state.rotation, noise=0.25, directions=1, spacing=5.5)
        stimuli = world.sample(0).stimuli
        probes = np.vstack([CANDIDATES, _WINDOW.probes(121)])
        values = log_gradient(catlib.HdpPpca().learn(stimuli), [[0, 0]], probes, rng=0)
        return Generalization(stimuli, contours(values[2:]), values[:2])

    def show(self, state: Turned, result: Generalization, revealed: bool) -> str:
        theme.fill(self._known, **theme.xy(result.stimuli / _WINDOW.reach))
        self._map.show(result.shades if revealed else None, [[0, 0]])
        lead = np.ptp(result.log_gradients)
        verdict = f"It favours object {result.log_gradients.argmax() + 1}."
        return (
            "The learner has noticed which way categories vary, and expects the same of blicks. "
            f"{verdict if lead > np.log(1.5) else 'Here it hardly favours either object.'}"
        )


#: Four daxes that grow darker as they grow larger.
FEW = np.array([(0.08, 0.36), (0.42, 0.16), (0.54, 0.80), (0.92, 0.66)])


@dataclass(frozen=True, kw_only=True)
class Imagined(Settings):
    guess: str = prediction(
        "Predict: where will the imagined daxes lie?",
        {"round": "All around", "line": "Along a line"},
    )
    count: int = number(
        5, "How many it imagines.", label="Imagined daxes", low=1, high=20, integer=True
    )


class Imagining(Step[Imagined, Array]):
    slug = "imagining"
    title = "Imagining"
    question = "Can you use examples that you never saw?"
    hint = "Hong & Wang (2023) call imagined examples mental samples. The learner is simulated."
    story = (
        "There is a middle way between the average and every example. This learner keeps the "
        "prototype of these four daxes and the main way in which they vary. From those it can "
        "imagine more."
    )
    state_type, knob, leads_to = Imagined, "count", "mental-samples"

    def figure(self) -> Plot:
        self._scene = Scene("Four daxes", NAMES[:1])
        self._scene.plot.legend = [
            Key("seen", COLORS[0], "ring"),
            Key("imagined", COLORS[0], "dash"),
        ]
        return self._scene.plot

    def compute(self, state: Imagined) -> Array:
        imagined = catlib.Ppca().learn(FEW, [0] * len(FEW)).generate(60, rng=14)[0]
        # Only those that can be drawn.
        return imagined[((imagined >= 0) & (imagined <= 1)).all(axis=1)][: state.count]

    def show(self, state: Imagined, result: Array, revealed: bool) -> str:
        imagined = [Item(point, 0, real=False) for point in result] if revealed else []
        self._scene.show([*imagined, *(Item(point, 0) for point in FEW)])
        return (
            "They lie along a line: a larger dax is a darker one. The quirks of the four real "
            "ones are gone, which helps when most features are only noise."
        )


GENERATIONS = 8
# Pairs of cells that lie side by side in a map of 8 x 8.
_NEIGHBOURS = 2 * 8 * 7


@dataclass(frozen=True, kw_only=True)
class Passed(Settings):
    guess: str = prediction(
        "Predict: what becomes of the names?",
        {"random": "They stay jumbled", "simple": "They get tidier"},
    )
    generation: int = number(
        GENERATIONS,
        "How far the names have been passed.",
        label="Learners so far",
        high=GENERATIONS,
        integer=True,
    )


class Teaching(Step[Passed, Chains]):
    slug = "chains"
    title = "Passing it on"
    question = "What if each learner teaches the next?"
    hint = "These learners are simulated. Canini et al. (2011) ran such chains with people."
    story = (
        "Each small map holds 64 objects, named dax or wug at random. A learner is shown half of "
        "them, and then names them all. The next learner is taught from those answers, and so on."
    )
    state_type, knob, leads_to = Passed, "generation", "chains"

    def figure(self) -> Plot:
        self._rows = ChainRows("story-chains", "Five chains of learners, one in each row")
        self._rows.plot.legend = [
            Key(name, color, "square") for name, color in zip(NAMES, COLORS, strict=False)
        ]
        return self._rows.plot

    def compute(self, state: Passed) -> Chains:
        return _chains()

    def show(self, state: Passed, result: Chains, revealed: bool) -> str:
        reached = state.generation if revealed else 0
        self._rows.show(np.where(np.arange(GENERATIONS + 1)[:, None] <= reached, result.codes, -1))
        self._rows.plot.note = "In each map, size runs across and colour down."
        first, last = 1 - boundaries(result).mean(axis=0)[[0, reached]] / _NEIGHBOURS
        return (
            f"At the start, {first:.0%} of neighbouring objects shared a name. Now {last:.0%} do. "
            "Whatever is hard to learn gets lost, so a chain shows what its learners find easy."
        )


@functools.cache
def _chains() -> Chains:
    starts = np.random.default_rng(0).permuted(np.tile(np.arange(64) % 2, (5, 1)), axis=1)
    learner = catlib.Exemplar(specificity=1.2, response_scaling=6, pooling="mean")
    return catlib.iterate(learner, grid(), starts, generations=GENERATIONS, rng=0)
