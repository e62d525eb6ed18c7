"""Closed contours built from a few harmonics, and the SVG that holds any stimulus.

Pictures span -50 to 50 on both axes, with y pointing down. They have no size or colour of their
own: they fill their box and take the colour of the text around them.
"""

from collections.abc import Iterable

import numpy as np

from ..arrays import Array

#: A cosine around a contour: cycles a turn, amplitude, and phase in radians.
Harmonic = tuple[int, float, float]

# Enough corners that a contour looks smooth when it fills a screen.
_CORNERS = 144
_TURN = np.linspace(0, 2 * np.pi, _CORNERS, endpoint=False)


def radial_contour(harmonics: Iterable[Harmonic]) -> Array:
    """(n, 2) corners whose log radius is the sum of harmonics (Shepard & Cermak, 1973)."""
    return np.exp(_wave(harmonics))[:, None] * _unit_vectors(_TURN)


def heading_contour(harmonics: Iterable[Harmonic]) -> Array:
    """(n, 2) corners of a walk whose heading carries the harmonics (Cortese & Dyre, 1996).

    The walk is as long as the unit circle and is centred on the origin. It closes if every
    frequency is even, since its second half is then its first half turned about.
    """
    corners = np.cumsum(_unit_vectors(_wave(harmonics) - _TURN), axis=0) * (2 * np.pi / _CORNERS)
    return corners - corners.mean(axis=0)


def _wave(harmonics: Iterable[Harmonic]) -> Array:
    frequency, amplitude, phase = np.array(list(harmonics), dtype=float).T
    return np.cos(np.outer(_TURN, frequency) - phase) @ amplitude


def _unit_vectors(angles: Array) -> Array:
    return np.column_stack([np.cos(angles), np.sin(angles)])


def outline(tag: str, *, filled: bool = False, **geometry: float | str) -> str:
    """One SVG shape whose line is equally thick at any size."""
    attributes = "".join(
        f' {name}="{value if isinstance(value, str) else format(value, ".4g")}"'
        for name, value in geometry.items()
    )
    fill = ' fill="currentColor" fill-opacity=".18"' if filled else ""
    return f'<{tag}{attributes}{fill} vector-effect="non-scaling-stroke"/>'


def polygon(corners: Array) -> str:
    """The SVG shape through (n, 2) corners."""
    return outline("polygon", filled=True, points=" ".join(f"{x:.1f},{y:.1f}" for x, y in corners))


def picture(*shapes: str) -> str:
    """A self-contained SVG of the shapes."""
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="-50 -50 100 100" fill="none" '
        f'stroke="currentColor" stroke-width="1.5" stroke-linejoin="round">{"".join(shapes)}</svg>'
    )
