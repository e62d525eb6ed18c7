"""A plane coloured by a learner's choices, under its stimuli and what it stores."""

from dataclasses import dataclass

import numpy as np

from catlib.arrays import Array, Indices
from catlib.core.learner import Stored
from catlib.stimuli.grids import grid
from catlib.stimuli.plane import SIDE

from .. import theme
from ..widgets.bridge import Plot

CELLS = 50
#: (CELLS ** 2, 2): the middle of each cell.
PROBES = (grid(CELLS) + 0.5) * SIDE / CELLS
# Certainty is drawn this far from white, which leaves the stimuli darker than their ground.
_DEEPEST = 0.55
# Bokeh does not smooth an image, so it is first interpolated to twice the size.
_PIXELS = (np.arange(2 * CELLS) - 0.5) / 2
_ENLARGE = np.column_stack([np.interp(_PIXELS, range(CELLS), cell) for cell in np.eye(CELLS)])
_TURNS = np.linspace(0, 2 * np.pi, 33)
_BAR_INSET = 0.015 * SIDE


@dataclass(frozen=True, eq=False)
class Choices:
    """What one learner does on the plane.

    Attributes
    ----------
    probabilities : (CELLS ** 2, k) at `PROBES`
    categories : (k,) the code that gives each column its colour
    """

    probabilities: Array
    categories: Indices
    stored: Stored | None


class ChoiceMap:
    """A square card. Its sources are `name` (column image), `name`-items and `name`-stored."""

    def __init__(self, name: str) -> None:
        self.figure = theme.figure(axes=False, x_range=(0, SIDE), y_range=(0, SIDE))
        self._surface = theme.source("image", name)
        self._lines = theme.source("x y color width", f"{name}-lines")
        self._items = theme.source("x y color marker alpha size", f"{name}-items")
        self._stored = theme.source("x y color size marker fill", f"{name}-stored")
        plot = self.figure
        plot.image_rgba("image", 0, 0, SIDE, SIDE, source=self._surface)
        plot.multi_line("x", "y", color="color", line_width="width", source=self._lines)
        items = {"fill_color": "color", "alpha": "alpha", "line_color": "white"}
        plot.scatter("x", "y", size="size", marker="marker", source=self._items, **items)
        stored = {"fill_color": "color", "fill_alpha": "fill", "line_color": theme.INK}
        plot.scatter("x", "y", size="size", marker="marker", source=self._stored, **stored)
        self.plot = Plot(plot, aspect=1)

    def show_items(self, stimuli: Array, labels: Indices, seen: int) -> None:
        """Items beyond the first `seen` are faint, and then the last one seen is enlarged."""
        trial = np.arange(1, len(labels) + 1)
        theme.fill(
            self._items,
            **theme.xy(stimuli),
            **theme.category_looks(labels),
            alpha=np.where(trial <= seen, 1, 0.22),
            size=np.where((trial == seen) & (seen < len(labels)), 15.0, 9.0),
        )

    def show(self, choices: Choices) -> None:
        theme.fill(self._surface, image=[_picture(choices)])
        stored = choices.stored or Stored("", np.empty((0, 2)), np.empty(0, int), np.empty(0))
        codes = np.append(choices.categories, -1)[stored.labels]
        colors = theme.category_colors(codes)
        lines: list[tuple[Array, str, float]] = []
        if stored.axes is not None:
            outlines = map(_outline, stored.centers, stored.axes)
            lines += [
                (outline, color, 1.5) for outline, color in zip(outlines, colors, strict=True)
            ]
        if stored.attention is not None and np.ptp(stored.attention):
            lines += [(bar, theme.ACCENT, 4) for bar in _attention_bars(stored.attention)]
        theme.fill(
            self._lines,
            x=[points[:, 0] for points, _, _ in lines],
            y=[points[:, 1] for points, _, _ in lines],
            color=[color for _, color, _ in lines],
            width=[width for _, _, width in lines],
        )
        # What stands for one item rings it. What stands for more is a diamond that grows.
        single = stored.weights <= 1
        theme.fill(
            self._stored,
            **theme.xy(stored.centers),
            color=colors,
            size=np.where(single, 11, np.minimum(12 + 2.5 * np.sqrt(stored.weights), 30)),
            marker=np.where(single, theme.category_markers(codes), "diamond").tolist(),
            fill=1.0 - single,
        )


def _picture(choices: Choices) -> np.ndarray:
    """The colour of the likeliest category, fading to white as the next one catches up."""
    if not len(choices.categories):
        return theme.packed(np.full((1, 1, 3), 255))
    leads = theme.lead(choices.probabilities).T.reshape(-1, CELLS, CELLS)
    strengths = _DEEPEST * (_ENLARGE @ leads @ _ENLARGE.T).T
    return theme.packed(theme.tinted(strengths, theme.category_colors(choices.categories)))


def _outline(center: Array, axes: Array) -> Array:
    """The ellipse at one standard deviation; a line, where there is one direction of spread."""
    variances, directions = np.linalg.eigh(axes.T @ axes)
    circle = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])
    return center + (circle * np.sqrt(np.maximum(variances, 0))) @ directions.T


def attention_shares(attention: Array) -> Array:
    return attention / attention.sum() if attention.any() else attention


def _attention_bars(attention: Array) -> list[Array]:
    """Along each axis, a bar as long as that feature's share of attention."""
    ends = np.diag(attention_shares(attention) * (SIDE - 2 * _BAR_INSET))
    return [_BAR_INSET + np.array([[0, 0], end]) for end in ends]
