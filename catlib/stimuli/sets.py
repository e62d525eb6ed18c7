"""The four stimulus sets of Canini et al. (2011), each on an 8 x 8 grid.

The circles have the sizes and angles of Carr et al. (2020). The rectangles' sizes and the blobs'
harmonics are ours, so those sets are in the style of the originals.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Array
from ..core.model import Model
from ..settings import whole_number
from .grids import LEVELS, grid
from .outlines import heading_contour, outline, picture, polygon, radial_contour


@dataclass(frozen=True, eq=False)
class StimulusSet:
    """64 pictures, and where they lie in the space that models see.

    Stimulus `8 * first + second` has those levels of the two dimensions. Figures run the first
    across and the second down.

    Attributes
    ----------
    axis_names : the two dimensions of the grid
    space : (64, 2) psychological coordinates
    space_names : the dimensions of `space`
    metric : 1 (city-block) for separable dimensions, 2 (Euclidean) for integral ones
    """

    title: str
    axis_names: tuple[str, str]
    space: Array = field(repr=False)
    space_names: tuple[str, str]
    metric: int
    draw: Callable[[int, int], str] = field(repr=False)

    def __post_init__(self) -> None:
        self.space.setflags(write=False)

    def svg(self, index: int) -> str:
        """The picture of one stimulus, which fills its box and takes the text's colour."""
        return picture(self.draw(*divmod(whole_number("index", index, 0, LEVELS**2 - 1), LEVELS)))


def _circle(angle_level: int, size_level: int) -> str:
    # Carr et al.'s radii run from 25 to 200 px, in proportion to these.
    radius = 6 * (size_level + 1)
    angle = 2.5656 + math.pi * angle_level / (LEVELS - 1)
    return outline("circle", r=radius) + outline(
        "line", x2=radius * math.cos(angle), y2=radius * math.sin(angle)
    )


def _rectangle(height_level: int, width_level: int) -> str:
    height, width = 11 * (height_level + 1), 11 * (width_level + 1)
    return outline("rect", filled=True, x=-width / 2, y=-height / 2, width=width, height=height)


def _rectangle_space() -> Array:
    """Log area and log aspect ratio (Krantz & Tversky, 1975) of sides 1 to 8 units long."""
    log_height, log_width = np.log(grid() + 1).T
    return np.column_stack([log_width + log_height, log_width - log_height])


def _cortese_blob(amplitude_level: int, phase_level: int) -> str:
    varied = (6, 0.4 + 0.12 * amplitude_level, math.radians(36 * phase_level))
    return polygon(43 * heading_contour([(2, 0.3, 0.0), (4, 0.35, 0.0), varied]))


def _shepard_blob(first_level: int, second_level: int) -> str:
    # A phase is circular, so the levels stop one step short of a full turn. The fixed harmonic
    # keeps any two blobs from being rotations of each other.
    step = 2 * math.pi / LEVELS
    harmonics = [(2, 0.2, 0.4), (3, 0.2, step * first_level), (4, 0.2, step * second_level)]
    return polygon(26.5 * radial_contour(harmonics))


def _in_grid_steps(
    title: str, axis_names: tuple[str, str], metric: int, draw: Callable[[int, int], str]
) -> StimulusSet:
    return StimulusSet(title, axis_names, grid(), axis_names, metric, draw)


STIMULUS_SETS = {
    "shepard-circles": _in_grid_steps("Shepard circles", ("angle", "size"), 1, _circle),
    "rectangles": StimulusSet(
        "Rectangles",
        ("height", "width"),
        _rectangle_space(),
        ("log area", "log aspect"),
        1,
        _rectangle,
    ),
    "cortese-blobs": _in_grid_steps("Cortese blobs", ("amplitude", "phase"), 2, _cortese_blob),
    "shepard-blobs": _in_grid_steps("Shepard blobs", ("phase 1", "phase 2"), 2, _shepard_blob),
}


def in_axis_order(model: Model[Any]) -> Model[Any]:
    """If its attention names the two dimensions of a set, or x and y, the first comes first."""
    given = set(getattr(getattr(model, "attention", None), "names", ()))
    pairs = [("x", "y"), *(each.space_names for each in STIMULUS_SETS.values())]
    return model.arranged(next((pair for pair in pairs if set(pair) == given), None), None)
