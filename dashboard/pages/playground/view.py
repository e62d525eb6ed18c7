"""Up to four models learn the same stimuli, which the visitor can edit in any panel."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import ipywidgets as widgets
import numpy as np
import pandas as pd

import catlib
from catlib.core.model import Model

from ... import theme
from ...classroom.experiments import find_experiment
from ...for_class import send_button
from ...layout import Words, bare, button, counted, divide, grid, group, row, section, set_visible
from ...menus import Choice
from ...plots.choice_map import CELLS, PROBES, ChoiceMap, Choices, attention_shares
from ...scripts import as_code
from ...view import TryThis, View
from ...widgets.bridge import Pointer
from .state import ALCOVE, EXEMPLAR, LETTERS, SLOTS, State

ERASER = len(LETTERS)
# A model that took longer than this last time does not hold up the others.
_QUICK_SECONDS = 0.03
# By the number of panels, the columns and rows that share a panel between plot and settings.
_TRACKS = {1: ((1.5, 1), (1,)), 2: ((1,), (1.6, 1)), 3: ((1,), (1.6, 1)), 4: ((1,), (1.15, 1))}


@dataclass(frozen=True, eq=False)
class Panel:
    """One model's answer. `task` is everything that the answer depends on."""

    task: tuple[Any, ...]
    choices: Choices
    caption: str


#: A panel for each model, or None while it is being worked out.
Panels = list[Panel | None]


class Playground(View[State, Panels]):
    slug = "playground"
    title = "Playground"
    question = "What does each model make of the same examples?"
    hint = (
        "Each dot is an example with two features, x and y, in its category's colour. The "
        "background is the model's choice, and white is doubt. Rings are stored items, diamonds "
        "stand for several, outlines show spread, and any bars show attention."
    )
    first_step = "Click a map to add a dot."
    state_type = State
    handmade = ("own",)
    suggestions = (
        TryThis(
            "XOR defeats prototypes",
            "Both prototypes fall in the middle, so that model is near chance. The HDP grows a "
            "cluster for each clump. At α = 0 it has one a category, and still succeeds: unlike a "
            "point, its outline can tilt.",
            {"structure": "xor"},
        ),
        TryThis(
            "Attention finds the rule",
            "Only x matters. ALCOVE and SUSTAIN move their attention to it, and SUSTAIN needs just "
            "two clusters. Drag Trials back to watch it happen.",
            {"structure": "rule", "panels": 4, "second": EXEMPLAR, "third": ALCOVE},
        ),
        TryThis(
            "Spread matters",
            "Halfway between the centres, a point prototype is undecided. The normal prototype and "
            "the HDP know that A is tight, and give that ground to B.",
            {"structure": "variance", "third": catlib.Prototype(form="normal")},
        ),
    )

    def build(self) -> tuple[list[Any], Any]:
        self._held: int | None = None
        self._bare: set[str] = set()
        self._panels: Panels = [None] * len(SLOTS)
        self._on_screen: Panels = [None] * len(SLOTS)
        self._seconds: dict[type, float] = {}
        self._maps = [ChoiceMap(slot) for slot in SLOTS]
        self._columns = []
        self._settings: dict[str, widgets.VBox] = {}
        for slot, each in zip(SLOTS, self._maps, strict=True):
            each.plot.on_pointer(self._edit)
            theme.name_axes(each.figure, "x", "y")
            settings = bare(widgets.VBox, "cl-card", "cl-compact", children=[self.control(slot)])
            self._settings[slot] = settings
            self._columns.append(grid(each.plot, settings))
        self._stage = grid(*self._columns)
        self._stepper = self._build_stepper()
        controls = [
            *send_button(self, lambda: find_experiment("playground", True, self.state.written)),
            section("Stimuli"),
            self.control("structure"),
            row(self.control("seed"), button("Clear", self._clear)),
            self._build_tools(),
            Words("Click to place a stimulus, drag to move it, and double-click to delete it."),
            section("Learning"),
            self._stepper,
            section("Models"),
            self.control("panels"),
        ]
        return controls, self._stage

    def _build_tools(self) -> widgets.Widget:
        def tool(index: int, label: str, tooltip: str) -> widgets.Button:
            made = widgets.Button(description=label, tooltip=tooltip)
            made.on_click(lambda _: self._take_tool(index))
            return made

        self._tools = [tool(*pair, f"Place category {pair[1]}") for pair in enumerate(LETTERS)]
        self._tools.append(tool(ERASER, "Erase", "Delete the stimuli that you click or drag over"))
        self._take_tool(0)
        return row(*self._tools)

    def _take_tool(self, chosen: int) -> None:
        self._tool = chosen
        for index, tool in enumerate(self._tools):
            color = theme.MUTED if index == ERASER else theme.CATEGORIES[index]
            tool.style.button_color = color if index == chosen else None
            tool.style.text_color = "white" if index == chosen else None
            tool.layout.border_bottom = f"4px solid {color}"

    def _build_stepper(self) -> widgets.Widget:
        # The slider's length follows the stimuli, which a declared control cannot do. Its count
        # is in its label, since a readout makes the browser lay the page out again on each edit.
        slider = bare(widgets.IntSlider, readout=False, tooltip="Items studied so far.")
        self._trials = Choice("trials", slider, self._go_to)
        back = button("Step back", lambda: self._go_to(self.state.seen - 1))
        on = button("Step on", lambda: self._go_to(self.state.seen + 1))
        return group(slider, row(back, on))

    def _go_to(self, trials: int) -> None:
        self.set(trials="all" if trials >= len(self.state.items[1]) else max(trials, 0))

    def _clear(self) -> None:
        self.set(structure="own", own="", trials="all")

    def _edit(self, pointer: Pointer) -> None:
        state, place = self.state, (pointer.x, pointer.y)
        near = state.item_near(*place)
        if pointer.kind == "release":
            self._held = None
        elif pointer.kind == "double" or self._tool == ERASER:
            state = state if near is None else state.without_item(near)
        elif pointer.kind == "drag":
            state = state if self._held is None else state.with_item_moved(self._held, *place)
        elif near is not None:
            self._held = near
        else:
            try:
                state = state.with_item(*place, self._tool)
                self._held = state.seen - 1
            except ValueError as error:
                self.complain(str(error))
        if state != self.state:
            self.set_state(state)

    def set_state(self, state: State) -> None:
        count = len(state.items[1])
        self._trials.show(state.seen, max=count, description=f"Trial {state.seen} of {count}")
        self._arrange(state.panels)
        super().set_state(state)

    def hide(self, names: Sequence[str]) -> None:
        super().hide(names)
        self._bare = {slot for slot in SLOTS if {slot, "controls"} & set(names)}
        set_visible(self._stepper, "trials" not in names)
        self._arrange(self.state.panels)

    def _arrange(self, panels: int) -> None:
        bare = self._bare >= set(SLOTS[:panels])
        for index, (slot, column) in enumerate(zip(SLOTS, self._columns, strict=True)):
            set_visible(column, index < panels)
            set_visible(self._settings[slot], slot not in self._bare)
            divide(column, *(((1,), (1,)) if bare else _TRACKS[panels]))
        divide(self._stage, (1,) * panels)

    def compute(self, state: State) -> Iterator[Panels]:
        tasks = [
            (model, state.structure, state.own, state.seen, state.seed) for model in state.models
        ]
        panels = [
            panel if panel and panel.task == task else None
            for panel, task in zip(self._panels, tasks, strict=False)
        ]

        def cost(index: int) -> float:
            return self._seconds.get(type(state.models[index]), math.inf)

        waiting = [index for index, panel in enumerate(panels) if panel is None]
        for index in sorted(waiting, key=cost):
            if _QUICK_SECONDS < cost(index) < math.inf and len(waiting) > 1:
                yield list(panels)
            model, began = state.models[index], time.thread_time()
            panels[index] = self._panels[index] = Panel(tasks[index], *_study(model, state))
            self._seconds[type(model)] = time.thread_time() - began
        yield panels

    def draw(self, state: State, result: Panels) -> None:
        for index, panel in enumerate(result):
            each = self._maps[index]
            each.show_items(*state.items, state.seen)
            if panel and panel is not self._on_screen[index]:
                self._on_screen[index] = panel
                each.show(panel.choices)
                each.plot.title, each.plot.note = state.models[index].title, panel.caption

    def table(self, state: State, result: Panels) -> pd.DataFrame:
        table = pd.DataFrame(PROBES, columns=["x", "y"])
        for number, (model, panel) in enumerate(zip(state.models, result, strict=True), 1):
            if panel:
                name, choices = f"{number} {type(model).__name__}", panel.choices
                table[[f"{name} {LETTERS[c]}" for c in choices.categories]] = choices.probabilities
        return table

    def statements(self, state: State) -> str:
        stimuli, labels = state.items
        if not len(labels):
            raise ValueError("Place some stimuli first.")
        letters = "".join(LETTERS[label] for label in labels)
        return f"""models = {as_code(state.models)}
stimuli = np.array({stimuli.tolist()})
labels = {letters!r}
seen, categories = {state.seen}, sorted(set(labels))
probes = (grid({CELLS}) + 0.5) * 10 / {CELLS}
table = pd.DataFrame(probes, columns=["x", "y"])
for number, model in enumerate(models, 1):
    learner = model.learn(stimuli[:seen], labels[:seen], categories=categories, rng={state.seed})
    names = [f"{{number}} {{type(model).__name__}} {{label}}" for label in categories]
    table[names] = learner.predict_proba(probes)
"""


def _study(model: Model[Any], state: State) -> tuple[Choices, str]:
    """What the model does after the trials so far, and a caption."""
    stimuli, labels = state.items
    categories = np.unique(labels)
    if not len(categories):
        return Choices(np.empty((len(PROBES), 0)), categories, None), "Click to place a stimulus."
    studied, taught = stimuli[: state.seen], labels[: state.seen]
    learner = model.learn(studied, taught, categories=categories, rng=state.seed)
    facts = []
    if (stored := learner.stored) is not None:
        facts.append(counted(len(stored.centers), stored.kind))
        if stored.attention is not None and np.ptp(stored.attention):
            facts.append(f"x gets {attention_shares(stored.attention)[0]:.0%}")
    if state.seen:
        chances, own = learner.predict_proba(studied), taught[:, None] == categories
        right = chances[own] > np.where(own, 0, chances).max(axis=1) + 1e-9
        facts.append(f"{right.sum()} of {state.seen} dots right")
    return Choices(learner.predict_proba(PROBES), categories, stored), " · ".join(facts)
