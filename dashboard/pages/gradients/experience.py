"""How the dimensional bias grows as more of the world is seen."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from catlib.hong_wang.gradients import bias_by_experience

from ... import theme
from ...layout import grid, section
from ...live import Progress
from ...plots.curves import Curve, Curves
from ...plots.gradient_map import Contours, GradientMap
from ...scripts import as_code
from ...view import TryThis, View
from .four_models import mixtures
from .shared import CENTER, WorldSettings, central_gradient, simulated, trained

SIZES = (0, 12, 24, 48, 96, 192)
RUNS = 6
_PICTURED = (0, 24, 48, 192)


@dataclass(frozen=True, eq=False)
class Growth:
    pictures: list[Contours]
    biases: pd.DataFrame | None = None


class Experience(View[WorldSettings, Growth]):
    slug = "experience"
    title = "Experience"
    question = "How much experience does it take to learn which ways things vary?"
    hint = (
        "A model meets more and more objects, from groups that slant in a few directions. Purple "
        "is what it would then put with one new white dot: at first a round patch, and arms once "
        "it has picked up the slants. Children change in a similar way as they grow up. The curves "
        "follow this for three models."
    )
    first_step = "Drag Noise to blur the slants."
    state_type = WorldSettings
    suggestions = (
        TryThis(
            "A crisp world",
            "With little noise, the bias comes sooner and grows stronger.",
            {"noise": 0.08},
        ),
        TryThis(
            "A blurred world",
            "When clusters are nearly round there is little to learn, and every gradient stays "
            "nearly round too.",
            {"noise": 0.8},
        ),
    )

    def build(self) -> tuple[list[Any], Any]:
        self._maps = [
            GradientMap(f"after-{size}", f"After {size} stimuli" if size else "HDP-PPCA, untrained")
            for size in _PICTURED
        ]
        self._curves = Curves(
            "bias",
            "How strongly each model has picked up the slants",
            "stimuli seen",
            "strength (0 is round)",
            x_range=(-0.1, len(SIZES) - 0.9),
            ticks=SIZES,
        )
        controls = [
            *self.controls("rotation", "noise", "directions", "seed"),
            section("Learner's priors"),
            *self.controls("concentration", "component_concentration"),
        ]
        pictures = grid(*(card.plot for card in self._maps), columns=[1] * len(_PICTURED))
        return controls, grid(pictures, self._curves.plot, rows=(1, 1.08))

    def compute(self, state: WorldSettings) -> Iterator[Growth | Progress]:
        learners = (trained(state.model, simulated(state.world(n), state.seed)) for n in _PICTURED)
        pictures = [central_gradient(learner) for learner in learners]
        yield Growth(pictures)
        models = mixtures(state)
        run = len(models) * len(SIZES)

        def whole_runs(table: pd.DataFrame) -> Growth | None:
            return Growth(pictures, table[: len(table) // run * run]) if len(table) >= run else None

        job = bias_by_experience.job(models, state.world(0), SIZES, RUNS, state.seed)
        yield from self.live.follow(job, shape=whole_runs)

    def draw(self, state: WorldSettings, result: Growth) -> None:
        for card, shades in zip(self._maps, result.pictures, strict=True):
            card.show(shades, CENTER)
        if result.biases is None:
            self._curves.plot.note = "Working out the new curves…"
            return
        models, places = mixtures(state).values(), np.arange(len(SIZES))
        biases = np.reshape(result.biases["bias"].to_numpy(), (-1, len(models), len(SIZES)))
        curves = []
        for model, runs in zip(models, biases.swapaxes(0, 1), strict=True):
            low, high = np.quantile(runs, [0.25, 0.75], axis=0)
            name, color = model.title, theme.model_color(model)
            curves.append(Curve(name, places, runs.mean(axis=0), color, (low, high), dots=True))
        self._curves.show(curves)
        self._curves.plot.note = (
            "Similarity along the slants against that between them, as a log ratio. The mean and "
            f"middle half of {len(biases)} simulated worlds; the maps show one."
        )

    def table(self, state: WorldSettings, result: Growth) -> pd.DataFrame:
        if result.biases is None:
            raise ValueError("The curves are still being worked out.")
        return result.biases

    def statements(self, state: WorldSettings) -> str:
        return f"""models = {as_code(mixtures(state))}
world = {state.world(max(SIZES)).as_code()}
table = bias_by_experience(models, world, sizes={SIZES}, runs={RUNS}, rng={state.seed})
"""
