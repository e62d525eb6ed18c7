"""The four category structures that the chains of Canini et al. (2011) start from.

The paper shows them only as pictures: two linear boundaries, and two structures from McKinley &
Nosofsky (1995) whose categories are mixtures of normals. Ours are in that style.
"""

from dataclasses import dataclass, field

import numpy as np

from ..arrays import Array, Indices
from .grids import grid

# A normal's centre, its standard deviations along and across its long axis, and that axis's angle.
_Normal = tuple[tuple[float, float], tuple[float, float], float]


@dataclass(frozen=True, eq=False)
class Structure:
    """A split of the 8 x 8 grid into two categories.

    Attributes
    ----------
    labels : (64,) 0 or 1, in the order of `grid(8)`
    """

    title: str
    labels: Indices = field(repr=False)

    def __post_init__(self) -> None:
        self.labels.setflags(write=False)


def _linear(across: float, down: float) -> Indices:
    """The two sides of a line through the grid's centre."""
    return ((grid() - 3.5) @ (across, down) > 0).astype(np.intp)


def _likelier(first: list[_Normal], second: list[_Normal]) -> Indices:
    """Which of two equal mixtures of normals is denser at each stimulus."""
    densities = [np.logaddexp.reduce([_log_density(*one) for one in c]) for c in (first, second)]
    return np.argmax(densities, axis=0)


def _log_density(
    center: tuple[float, float], spreads: tuple[float, float], degrees: float
) -> Array:
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    scores = (grid() - center) @ np.array([[cosine, -sine], [sine, cosine]]) / spreads
    return -0.5 * (scores**2).sum(axis=1) - np.log(spreads).sum()


STRUCTURES = {
    "rule": Structure("Rule", _linear(1, 0)),
    "interlocked": Structure(
        "Interlocked",
        _likelier(
            [((0.6, 3.2), (2.2, 1.0), 90), ((4.5, 2.4), (1.5, 1.0), 90)],
            [((6.4, 3.8), (2.2, 1.0), 90), ((2.5, 4.6), (1.5, 1.0), 90)],
        ),
    ),
    # The slight tilt shares the eight stimuli on the diagonal equally.
    "diagonal": Structure("Diagonal", _linear(1.01, 1)),
    "islands": Structure(
        "Islands",
        _likelier(
            [((1.7, 5.2), (1.4, 0.9), 45), ((5.2, 1.7), (1.4, 0.9), 45)],
            [((1.5, 1.5), (3.6, 2.4), 45), ((5.5, 5.5), (3.6, 2.4), 45)],
        ),
    ),
}
