"""Views in which the visitor places examples of a new category, and may bring stimuli."""

import functools
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pandas as pd

import catlib
from catlib.arrays import Array
from catlib.core.model import Model
from catlib.hong_wang.gradients import Window, main_plane
from catlib.settings import number
from catlib.stimuli.worlds import World

from ...layout import button, group, row, section, set_visible
from ...plots.gradient_map import GradientMap
from ...scripts import as_code
from ...sources.control import DataSource
from ...state import text
from ...view import View
from ...widgets.bridge import Pointer
from .figures import WorldMap
from .shared import WHOLE, ZOOM, Gradient, SampleSettings, Stimuli, gradient, simulated, trained

MAX_ROWS = 50_000
MAX_EXAMPLES = 8
_POINT = r"-?[01](\.\d{1,3})?,-?[01](\.\d{1,3})?"


@dataclass(frozen=True, kw_only=True)
class Teaching(SampleSettings):
    """Training, and then examples of a new category."""

    examples: str = text(
        "0,0",
        f"{_POINT}(;{_POINT}){{0,{MAX_EXAMPLES - 1}}}",
        "Each example's place, from -1 to 1 across the world.",
    )
    zoom: float = number(
        ZOOM,
        "How much the gradients are enlarged, as far as keeps the examples in sight.",
        low=1,
        high=4,
    )

    @property
    def places(self) -> Array:
        """(m, 2)"""
        return np.array([point.split(",") for point in self.examples.split(";")], dtype=float)


def city_block(stimuli: Stimuli) -> Model[Any]:
    """The exemplar model of Fig. 2, about as far-reaching in any units."""
    return catlib.Exemplar(specificity=float(f"{1.4 * WHOLE.reach / stimuli.window.reach:.3g}"))


@dataclass(frozen=True, eq=False)
class Gradients:
    """Each model's gradient by its name, after living among the stimuli."""

    stimuli: Stimuli
    by_model: dict[str, Gradient]


State = TypeVar("State", bound=Teaching)


class TeachingView(View[State, Gradients]):
    """A view whose visitor places examples on gradients, and may bring their own stimuli."""

    replaced_by_upload = "gradients"
    #: The probes along each side of a gradient.
    side: int

    @abstractmethod
    def models(self, state: State, stimuli: Stimuli) -> dict[str, Model[Any]]:
        """The models to compare, by the names of their columns and data sources."""

    def teaching_controls(self, maps: dict[str, GradientMap]) -> list[Any]:
        """Make the controls, and let the plots take clicks."""
        self._maps, self._held = maps, 0
        self._gradient = functools.lru_cache(maxsize=8)(self._work_out)
        for card in maps.values():
            card.plot.on_pointer(lambda pointer: self._point(pointer, 1 / self.state.zoom))
        self._world = WorldMap("world", "A simulated world")
        self._world.plot.on_pointer(lambda pointer: self._point(pointer, 1))
        self._simulation = group(
            *self.controls("rotation", "noise", "size", "directions"), self.control("seed")
        )
        self._own = DataSource(self)
        self._own.accept(
            "Load your own stimuli", "gradients", "stimuli", _stimuli, "Back to the simulation"
        )
        self._add = button("Add one", self._add_example, tooltip="Or shift-click a gradient.")
        self._remove = button("Remove one", lambda: self._place(self.state.places[:-1]))
        return [
            section("Learner's priors"),
            *self.controls("concentration", "component_concentration"),
            section("The world"),
            self._simulation,
            self._own.widget,
            section("Examples"),
            row(self._add, self._remove),
            self.control("zoom"),
        ]

    def explained(self, state: State) -> Model[Any]:
        return state.model

    def compute(self, state: State) -> Gradients:
        own = self._own.uploaded
        stimuli = own or simulated(state.world(state.size), state.seed)
        by_model = {}
        for name, model in self.models(state, stimuli).items():
            # A model that learns nothing from the world keeps its picture as the world changes.
            met = stimuli if model.learns_unlabelled or own else simulated(World(size=0), 0)
            by_model[name] = self._gradient(model, met, state.examples, state.zoom)
        return Gradients(stimuli, by_model)

    def _work_out(
        self, model: Model[Any], stimuli: Stimuli, examples: str, zoom: float
    ) -> Gradient:
        places = stimuli.window.place(Teaching(examples=examples).places)
        return gradient(trained(model, stimuli), places, _zoomed(stimuli, zoom), self.side)

    def draw(self, state: State, result: Gradients) -> None:
        self._world.show(result.stimuli, trained(state.model, result.stimuli))
        self._world.show_lens(state.zoom)
        for name, card in self._maps.items():
            card.show(result.by_model[name].shades, state.places * state.zoom)
        self._add.disabled = len(state.places) == MAX_EXAMPLES
        self._remove.disabled = len(state.places) == 1
        self._own.show(upload=result.stimuli.note)
        set_visible(self._simulation, bool(result.stimuli.world))

    def table(self, state: State, result: Gradients) -> pd.DataFrame:
        x, y = next(iter(result.by_model.values())).probes.T
        columns = {name: each.values for name, each in result.by_model.items()}
        return pd.DataFrame({"x": x, "y": y, **columns})

    def statements(self, state: State) -> str:
        stimuli = self.compute(state).stimuli
        return f"""{stimuli.code()}
examples = {stimuli.window.place(state.places).tolist()}
probes = {_zoomed(stimuli, state.zoom)}.probes({self.side})
models = {as_code(self.models(state, stimuli))}
table = pd.DataFrame(probes, columns=["x", "y"])
for name, model in models.items():
    learner = experience(model, stimuli, labels, rng=0)
    table[name] = log_gradient(learner, examples, probes, rng=0)
"""

    def _point(self, pointer: Pointer, scale: float) -> None:
        """A press takes hold of the nearest example, or with Shift makes a new one."""
        places, point = self.state.places, scale * np.clip([pointer.x, pointer.y], -1, 1)
        if pointer.kind == "press":
            if pointer.shift and len(places) < MAX_EXAMPLES:
                places = np.vstack([places, point])
            self._held = int(np.linalg.norm(places - point, axis=1).argmin())
        places[min(self._held, len(places) - 1)] = point
        self._place(places)

    def _add_example(self) -> None:
        """The next example goes a step further along the world's first direction."""
        places, angle = self.state.places, np.radians(self.state.rotation)
        steps = (len(places) + 1) // 2 * (-1) ** (len(places) + 1)
        point = places[0] + 0.1 * steps * np.array([np.cos(angle), np.sin(angle)])
        self._place(np.vstack([places, np.clip(point, -1, 1)])[:MAX_EXAMPLES])

    def _place(self, places: Array) -> None:
        examples = ";".join(f"{x:.3f},{y:.3f}" for x, y in places)
        if len(places) and examples != self.state.examples:
            self.set(examples=examples)

    def set(self, **changes: Any) -> None:
        """The gradients open out as far as it takes to keep every example in sight."""
        state = self.state.replace(**changes)
        closest = np.floor(100 / max(np.abs(state.places).max(), 0.01) + 1e-6) / 100
        self.set_state(state.replace(zoom=min(state.zoom, max(closest, 1))))


def _zoomed(stimuli: Stimuli, zoom: float) -> Window:
    return Window(stimuli.window.x, stimuli.window.y, stimuli.window.reach / zoom)


def _stimuli(upload: Any) -> Stimuli:
    table, name = upload.reading.result, upload.title
    count, width = table.stimuli.shape
    if not 2 <= count <= MAX_ROWS or width < 2:
        raise ValueError(
            f"This page takes 2 to {MAX_ROWS:,} stimuli with at least 2 features, but {name} has "
            f"{count:,} with {width}."
        )
    if width == 2:
        axes = f"{table.features[0]} runs across and {table.features[1]} up."
    else:
        axes = f"The models see only the two main axes of its {width:,} features."
    note = " ".join([f"{name} has {count:,} stimuli.", axes, upload.about])
    points = main_plane(table.stimuli)
    return Stimuli(points, Window.around(points), table.labels, upload=upload, note=note)
