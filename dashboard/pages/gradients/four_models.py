"""Hong & Wang's Fig. 2: four models' gradients after the same training."""

from typing import Any

import catlib
from catlib.core.model import Model

from ...layout import grid
from ...plots.gradient_map import GradientMap
from ...view import TryThis
from .shared import Stimuli
from .teaching import Gradients, Teaching, TeachingView, city_block

_CARDS = {
    "exemplar": ("Exemplar", "Ignores the slant."),
    "dpmm": ("DPMM", "Learns no slant."),
    "refresh": ("REFRESH-style", "Copies a whole shape."),
    "hdp_ppca": ("HDP-PPCA", "Copies each slant."),
}


def mixtures(state: Any) -> dict[str, Model[Any]]:
    """The three models that learn from a world, with the same concentrations."""
    return {
        "dpmm": catlib.Dpmm(concentration=state.concentration),
        "refresh": catlib.Refresh(**state.model.changed()),
        "hdp_ppca": state.model,
    }


class FourModels(TeachingView[Teaching]):
    slug = "models"
    title = "Four models"
    question = "Known categories slant. Which models expect a new one to slant too?"
    hint = (
        "Each dot is an object seen before. Purple is what each of four models would put with the "
        "white example of a new category; each paler shade is half as similar. Click to move the "
        "example, or shift-click to add one. This is Hong & Wang's Fig. 2."
    )
    first_step = "Drag Rotation, and see which models follow the slant."
    state_type = Teaching
    side = 81
    suggestions = (
        TryThis(
            "Aligned training",
            "In a world that varies along the axes, the exemplar model's diamond points the right "
            "way by design. REFRESH and HDP-PPCA had to learn their crosses.",
            {"rotation": 0.0, "size": 180},
        ),
        TryThis(
            "Turned training",
            "Turned by 45°, the two learned crosses follow the world. The DPMM stays round, and "
            "the exemplar model now favours just the wrong directions.",
            {"rotation": 45.0, "size": 180},
        ),
        TryThis(
            "Three in line",
            "With three examples in line, even the DPMM stretches along them. HDP-PPCA is the "
            "surest: it knows how thin such a category is.",
            {"size": 180, "examples": "0,0;0.127,0.059;-0.127,-0.059"},
        ),
    )

    def models(self, state: Teaching, stimuli: Stimuli) -> dict[str, Model[Any]]:
        return {"exemplar": city_block(stimuli), **mixtures(state)}

    def build(self) -> tuple[list[Any], Any]:
        maps = {name: GradientMap(name, *words) for name, words in _CARDS.items()}
        models = grid(*(card.plot for card in maps.values()), columns=(1, 1), rows=(1, 1))
        return self.teaching_controls(maps), grid(self._world.plot, models, columns=(1, 1.12))

    def draw(self, state: Teaching, result: Gradients) -> None:
        super().draw(state, result)
        whose = "A simulated world" if result.stimuli.world else "Your stimuli"
        self._world.plot.title = f"{whose}, with HDP-PPCA's clusters"
