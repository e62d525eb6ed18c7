"""The paper's own method, run in the background beside the closed form."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from catlib.core.jobs import Job, Steps
from catlib.models.hdp_ppca import HdpPpca
from catlib.models.hdp_ppca_learner import HdpPpcaLearner
from catlib.settings import flag

from ... import theme
from ...layout import button, grid, row, section
from ...plots.curves import Curve, Curves
from ...plots.gradient_map import Contours, GradientMap
from ...scripts import as_arguments
from ...view import TryThis, View
from .figures import WorldMap
from .shared import CENTER, SampleSettings, Stimuli, central_gradient, simulated, trained

# Each point of the curve is the mean of this many steps, whose estimates are noisy.
_STEPS_A_POINT = 10
_COLD = {"warm_start": (False,)}
_SVI_SETTINGS = ("steps", "batch_size", "first_clusters", "warm_start")


@dataclass(frozen=True, kw_only=True)
class State(SampleSettings):
    steps: int = HdpPpca.redeclare(
        "steps", default=500, low=20, high=5000, usual=(20, 5000), log=True, only_if={}
    )
    batch_size: int = HdpPpca.redeclare(
        "batch_size", default=100, high=400, usual=(5, 400), log=True, only_if={}
    )
    first_clusters: int = HdpPpca.redeclare(
        "first_clusters", default=10, high=30, label="Clusters to start with", only_if=_COLD
    )
    warm_start: bool = flag(
        False, HdpPpca.declared()["warm_start"].meaning, label="Start from the closed form"
    )

    @property
    def svi_settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _SVI_SETTINGS}


@dataclass(frozen=True, eq=False)
class Fits:
    """The closed form's learner, and SVI's with its gradient once it has been run."""

    stimuli: Stimuli
    closed_form: HdpPpcaLearner
    svi: HdpPpcaLearner | None = None
    shades: Contours | None = None


class PyroEngine(View[State, Fits]):
    slug = "pyro"
    title = "Pyro"
    question = "Do a quick and a slow way of learning find the same clusters?"
    hint = (
        "For those who use the models in research: the same learner can be computed in two ways, "
        "and they should agree. The quick way has grouped the dots in the first picture. Hong & "
        "Wang's way takes many small random steps, and its curve should climb to the dashed line."
    )
    first_step = "Press “Run SVI” to watch it."
    state_type = State
    suggestions = (
        TryThis(
            "From the closed form",
            "Press Run SVI. Its first steps shake it off the summit, and as they shrink it settles "
            "back to just under the dashed line, with the same clusters.",
            {"warm_start": True, "steps": 200, "size": 90},
        ),
        TryThis(
            "A crowded start",
            "Press Run SVI. Small steps cannot merge two clusters, so from 20 it keeps far too "
            "many, and its bound stays far below the closed form's.",
            {"first_clusters": 20, "steps": 100, "size": 90},
        ),
    )

    def build(self) -> tuple[list[Any], Any]:
        self._closed_form = WorldMap("closed-form", "The quick way, on simulated dots")
        self._svi = WorldMap("svi", "The slow way (SVI)")
        self._gradient = GradientMap("svi-gradient", "Its guess from one example")
        self._curve = Curves(
            "elbo",
            "How well the clusters explain the dots: higher is better",
            "step",
            "ELBO",
            x_range=(0, 1),
        )
        controls = [
            row(button("Run SVI", self._start, primary=True), self.control("seed")),
            *self.controls(*_SVI_SETTINGS),
            section("Learner's priors"),
            *self.controls("concentration", "component_concentration"),
            section("The world"),
            *self.controls("rotation", "noise", "size", "directions"),
        ]
        maps = self._closed_form.plot, self._svi.plot, self._gradient.plot
        return controls, grid(grid(*maps, columns=(1, 1, 1)), self._curve.plot, rows=(1.7, 1))

    def set_state(self, state: State) -> None:
        if state != self.state:
            self.job.stop()
        super().set_state(state)

    def compute(self, state: State) -> Fits:
        if self.drawn and self.drawn[0] == state:
            return self.drawn[1]
        stimuli = simulated(state.world(state.size), state.seed)
        return Fits(stimuli, trained(state.model, stimuli))

    def _start(self) -> None:
        state = self.state

        def steps() -> Steps[Fits]:
            fits = self.compute(state)
            for learner in fits.closed_form.run_svi(state.seed, **state.svi_settings):
                so_far = Fits(fits.stimuli, fits.closed_form, learner, central_gradient(learner))
                yield so_far, len(learner.elbo_trace) / state.steps

        def show(fits: Fits) -> None:
            if state == self.state:
                self.drawn = state, fits
                self.redraw()

        self.run(lambda: self.job.follow(Job(steps), activity="Running SVI"), show)

    def draw(self, state: State, result: Fits) -> None:
        self._closed_form.show(result.stimuli, result.closed_form)
        self._svi.show(result.stimuli, result.svi)
        self._gradient.show(result.shades, CENTER if result.svi else [])
        best = result.closed_form.elbo_trace[-1]
        curves = [
            Curve(
                "the quick way (closed form)",
                [0, state.steps],
                [best, best],
                theme.MUTED,
                dashed=True,
            )
        ]
        if result.svi:
            trace = result.svi.elbo_trace
            starts = np.arange(0, len(trace), _STEPS_A_POINT)
            ends = np.append(starts[1:], len(trace))
            means = np.add.reduceat(trace, starts) / (ends - starts)
            curves.append(Curve("Pyro SVI", ends, means, theme.ACCENT))
            self._gradient.plot.note = f"After {len(trace):,} steps."
        else:
            self._svi.plot.note = self._gradient.plot.note = "Press Run SVI."
        self._curve.figure.x_range.end = 1.02 * state.steps
        self._curve.show(curves)

    def table(self, state: State, result: Fits) -> pd.DataFrame:
        learners = {"closed form": result.closed_form, "svi": result.svi}
        traces = {name: pd.Series(each.elbo_trace) for name, each in learners.items() if each}
        return pd.DataFrame(traces).reset_index(names="step")

    def shortfall(self, state: State, result: Fits) -> str:
        steps = len(result.svi.elbo_trace) if result.svi else state.steps
        return f"Stopped at step {steps:,} of {state.steps:,}." if steps < state.steps else ""

    def statements(self, state: State) -> str:
        fits, running = self.compute(state), ""
        if fits.svi:
            settings = as_arguments(state.svi_settings)
            running = f"""for learner in world.run_svi(rng={state.seed}, {settings}):
    traces["svi"] = pd.Series(learner.elbo_trace)
    if len(learner.elbo_trace) >= {len(fits.svi.elbo_trace)}:
        break
"""
        return f"""{fits.stimuli.code()}
world = catlib.{state.model.as_code()}.learn(stimuli, labels)
traces = {{"closed form": pd.Series(world.elbo_trace)}}
{running}table = pd.DataFrame(traces).reset_index(names="step")
"""
