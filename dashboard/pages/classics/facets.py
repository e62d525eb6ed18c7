"""Two plots with a column for each condition: its responses above, and their summary below."""

from typing import Any, ClassVar

import numpy as np

from catlib.arrays import Array
from catlib.classics import Experiment

from ...plots.curves import Curves
from ...widgets.bridge import Plot
from .running import Simulation
from .shared import ClassicView, curve_of, outcomes


class FacetsView(ClassicView):
    """Its sources are `name` and `name`-summary, where `facets` is given the name."""

    #: (points,) where each of a condition's values lies across its column, from -0.5 to 0.5.
    places: ClassVar[Array]
    #: How many values one line joins.
    joined: ClassVar[int]

    def facets(
        self, name: str, titles: tuple[str, str], axes: tuple[str, ...], top: float, **summary: Any
    ) -> list[Plot]:
        """Make the two plots. The first reaches up to `top`, and `summary` is for the second.

        `axes` names the first one's x and y, and the second one's y.
        """
        conditions = self.design.rows
        shared: dict[str, Any] = {"x_range": (-0.5, len(conditions) - 0.5), "ticks": conditions}
        heights = -0.03 * top, top * 1.03
        self._detail = Curves(name, titles[0], *axes[:2], y_range=heights, **shared)
        summary |= shared | {"legend": False}
        self._summary = Curves(f"{name}-summary", titles[1], "", axes[2], **summary)
        for each in (self._detail, self._summary):
            each.figure.min_border_left = 54
            each.figure.xgrid.update(
                visible=True, ticker=[at + 0.5 for at in range(len(conditions) - 1)]
            )
        self._summary.figure.yaxis.ticker.desired_num_ticks = 2
        return [self._detail.plot, self._summary.plot]

    def draw_figures(self, experiment: Experiment, simulation: Simulation | None) -> None:
        columns, shown = np.arange(len(experiment.rows)), outcomes(experiment, simulation)
        across = (columns[:, None] + self.places).reshape(-1, self.joined)
        self._detail.show(
            [
                curve_of(outcome, x, y)
                for outcome in shown
                for x, y in zip(across, outcome.values.reshape(across.shape), strict=True)
            ]
        )
        self._summary.show([curve_of(each, columns, each.summary, True) for each in shown[::-1]])
