"""Hayes et al.'s two groups of people, beside the model that is fitted to them."""

from typing import Any

from catlib.classics.rock_ratings import SIZES, Ratings

from ... import theme
from ...layout import grid
from ...plots.curves import Curve, Curves
from .rule_table import PURPLE

_STAGES = (2, 12)
_TITLES = {
    "property": "Real people, who saw only small members",
    "category": "Others, told that only small rocks were tested",
}


class RatingCards:
    """A card for each group. Their sources are ratings-property and ratings-category."""

    def __init__(self) -> None:
        limits: dict[str, Any] = {"x_range": (0.3, 2.7), "y_range": (0, 1)}
        self._cards = {
            name: Curves(
                f"ratings-{name}", title, "size of a rock (cm)", "rated to belong", **limits
            )
            for name, title in _TITLES.items()
        }
        for card in self._cards.values():
            card.plot.note = "Download the ratings to see people, and the model fitted to them."
        self.widget = grid(*(card.plot for card in self._cards.values()), rows=(1, 1))
        self._shown: Ratings | None = None

    def show(self, ratings: Ratings | None) -> None:
        if ratings is None or ratings is self._shown:
            return
        self._shown = ratings
        for name, card in self._cards.items():
            few, many = (ratings.means[name, count] for count in _STAGES)
            early, late = (ratings.predicted(name, count) for count in _STAGES)
            card.show(
                [
                    Curve("after 2 rocks", few.index, few, theme.PEOPLE, dashed=True, dots=True),
                    Curve("after 12", many.index, many, theme.PEOPLE, dots=True),
                    Curve("model: 2", SIZES, early, theme.GRADIENT[125], dashed=True),
                    Curve("model: 12", SIZES, late, PURPLE),
                ]
            )
            strength = ratings.fit[name].parameters["strong_sampling"]
            card.plot.note = (
                f"The largest is rated {few.iloc[-1]:.2f}, then {many.iloc[-1]:.2f}. "
                f"The model needs θ = {strength:.1f}."
            )
