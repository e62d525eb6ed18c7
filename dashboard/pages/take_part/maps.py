"""Maps of answers: a person's, a class's or a model's."""

from collections.abc import Sequence

import numpy as np

from catlib.arrays import Array
from catlib.stimuli.few_shot_designs import FEATURES
from catlib.stimuli.grids import LEVELS

from ... import theme
from ...widgets.bridge import Key, Plot

# What the instruction introduces is green in both few-shot experiments.
_CODES = {"A": 0, "B": 1, "C": 2, "D": 3, "large A": 2, "other A": 0}


class AnswerMap:
    """A square card of stimuli, each in the colour of its usual answer and paler if that varies.

    Its source is `name`, with columns x, y and answer.

    Parameters
    ----------
    on_grid : cells of the 8 x 8 grid, or else dots in the semicircles' space
    large : it has axes and a legend. A small map shows its surest answer in full colour.
    """

    def __init__(self, name: str, title: str, *, on_grid: bool, large: bool = False) -> None:
        self._large = large
        self._source = theme.source("x y radius color answer", name)
        look = {"fill_color": "color", "source": self._source}
        if on_grid:
            ends = (-0.5, LEVELS - 0.5)
            figure = theme.figure(axes=False, x_range=ends, y_range=ends[::-1])
            figure.rect("x", "y", 1, 1, line_color="white", **look)
        else:
            figure = theme.figure(*FEATURES, axes=large, x_range=(0, 1), y_range=(0, 1))
            figure.circle("x", "y", "radius", line_color=theme.FAINT, **look)
        self.plot = Plot(figure, title, aspect=1)

    def show(
        self, points: Array, weights: Array, names: Sequence[str], radius: float = 0.035
    ) -> None:
        """Draw points (s, 2), given counts or probabilities (s, k) of the answers `names`."""
        colors = theme.category_colors([_CODES[name] for name in names])
        lead = theme.lead(weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-9))
        if not self._large:
            # A model that fits badly is nearly all lapses, and its map would be blank.
            lead = lead / max(lead.max(), 1e-9)
        theme.fill(
            self._source,
            **theme.xy(points),
            radius=np.full(len(points), radius),
            color=theme.hex_colors(theme.tinted(lead, colors)),
            answer=[names[code] for code in weights.argmax(axis=1)],
        )
        if self._large:
            self.plot.legend = list(map(Key, names, colors))

    def show_taught(self, points: Array, labels: Sequence[str], radius: float = 0.035) -> None:
        names, codes = np.unique(labels, return_inverse=True)
        self.show(points, np.eye(len(names))[codes], names.tolist(), radius)
