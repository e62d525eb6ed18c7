"""What HDP-PPCA learns from a world, and how it then generalizes from an example."""

import functools
from typing import Any

from catlib.core.model import Model
from catlib.hong_wang.prior import PriorDraw, draw_from_prior, expected_counts
from catlib.models.hdp_ppca import HdpPpca

from ...layout import grid
from ...plots.gradient_map import LEVELS, GradientMap
from ...view import TryThis
from .figures import PriorDraws, Tree
from .shared import Stimuli, trained
from .teaching import Gradients, Teaching, TeachingView, city_block

_DRAWS = 4
_FLAT = "Nearly flat: the clusters it knows are very wide."


class OneExample(TeachingView[Teaching]):
    slug = "example"
    title = "One example"
    question = "You meet one member of a new category. What else belongs to it?"
    hint = (
        "The first map shows groups of objects that a learner already knows. They slant. The white "
        "dot is the only example of a new group, and purple is what else a model would put in it. "
        "One model expects the same slants again, and the other does not."
    )
    first_step = "Drag Rotation to turn the known groups, then try “New clusters”."
    state_type = Teaching
    side = 111
    suggestions = (
        TryThis(
            "Three directions",
            "In a world whose clusters vary along three directions, one example generalizes along "
            "all three. They need not be at right angles.",
            {"directions": 3, "size": 180, "noise": 0.15},
        ),
        TryThis(
            "A cautious learner",
            "This learner is slow to make clusters. It lumps the dots, so its guess spreads far "
            "and loses the cross. Drag New clusters up to 1, and it finds all six.",
            {"concentration": 0.01},
        ),
        TryThis(
            "Expect novelty",
            "This learner sees the same clusters, but expects nearly every category to bring a "
            "direction of its own. The cross fades into a round gradient.",
            {"component_concentration": 100.0},
        ),
    )

    def models(self, state: Teaching, stimuli: Stimuli) -> dict[str, Model[Any]]:
        return {"hdp_ppca": state.model, "exemplar": city_block(stimuli)}

    def build(self) -> tuple[list[Any], Any]:
        self._tree, self._prior = Tree(), PriorDraws(_DRAWS)
        maps = {
            "hdp_ppca": GradientMap("hdp_ppca", "Learns the slants: HDP-PPCA"),
            "exemplar": GradientMap(
                "exemplar",
                "Does not: the exemplar model",
                "Each paler shade is half as similar. The known groups teach this model nothing.",
            ),
        }
        controls = self.teaching_controls(maps)
        stage = grid(
            grid(self._world.plot, *(card.plot for card in maps.values()), columns=(1, 1, 1)),
            grid(self._tree.plot, self._prior.plot, columns=(1, 1)),
            rows=(2, 1),
        )
        return controls, stage

    def draw(self, state: Teaching, result: Gradients) -> None:
        stimuli = result.stimuli
        super().draw(state, result)
        flat = result.by_model["hdp_ppca"].values.min() > LEVELS[-2]
        self._maps["hdp_ppca"].plot.note = (
            _FLAT if flat else "A close-up of the first map's square. Click to move the dot."
        )
        self._world.plot.title = "Known groups (simulated)" if stimuli.world else "Your stimuli"
        self._tree.show(stimuli, trained(state.model, stimuli))
        draws, (clusters, components) = _prior(state.model, len(stimuli.points), state.seed)
        self._prior.show(draws)
        self._prior.plot.note = (
            f"Each bar is one guess. On average: {clusters:.1f} clusters (pieces) with "
            f"{components:.1f} slants (colours)."
        )


@functools.lru_cache(maxsize=2)
def _prior(model: HdpPpca, items: int, seed: int) -> tuple[list[PriorDraw], tuple[float, float]]:
    draws = [draw_from_prior(model, items, _DRAWS * seed + row) for row in range(_DRAWS)]
    return draws, expected_counts(model, items)
