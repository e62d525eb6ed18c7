"""Stimuli and the designs of experiments, as SVG."""

import html
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Any
from urllib.parse import quote

import ipywidgets as widgets
import numpy as np

from catlib.arrays import Array, Indices
from catlib.classics import SixTypes
from catlib.stimuli.classic import CUBE, FIVE_FOUR_ITEMS, FIVE_FOUR_LABELS, SIX_TYPES
from catlib.stimuli.semicircles import semicircle_svg

from .. import theme
from ..layout import markup


def svg_address(svg: str, color: str = theme.INK) -> str:
    """A drawing as the address of an image."""
    return "data:image/svg+xml," + quote(svg.replace("currentColor", color), safe=" =/,:<>-.")


def semicircle_address(point: Any) -> str:
    return svg_address(semicircle_svg(*np.clip(point, 0, 1).tolist()))


def strip(pictures: Iterable[str] = (), *classes: str) -> widgets.HTML:
    """Pictures side by side."""
    return markup("cl-strip", *classes, value="".join(pictures))


def _picture(caption: str, width: float, height: float, shapes: Iterable[str]) -> str:
    words = html.escape(caption)
    return (
        f'<figure style="flex: {width} 1 0"><svg role="img" aria-label="{words}" '
        f'viewBox="0 0 {width} {height}">{"".join(shapes)}</svg>'
        f"<figcaption>{words}</figcaption></figure>"
    )


def six_cubes() -> list[str]:
    return list(map(_cube, (f"Type {name}" for name in SixTypes.rows), SIX_TYPES))


def _cube(caption: str, labels: Indices) -> str:
    """The eight items at the corners of a cube, coloured by category."""
    corners = np.array([10, 80]) + CUBE @ np.array([[52, 0], [0, -52], [24, -18]])
    edges = (
        f'<path d="M{corners[one, 0]} {corners[one, 1]}L{corners[other, 0]} {corners[other, 1]}" '
        f'stroke="{theme.FAINT}"/>'
        for one, other in combinations(range(len(CUBE)), 2)
        if np.abs(CUBE[one] - CUBE[other]).sum() == 1
    )
    dots = (
        f'<circle cx="{x}" cy="{y}" r="7.5" fill="{color}"/>'
        for (x, y), color in zip(corners, theme.category_colors(labels), strict=True)
    )
    return _picture(caption, 96, 90, [*edges, *dots])


def binary_items(caption: str, items: Array, labels: Indices, ringed: Sequence[int] = ()) -> str:
    """Each item as a column of squares, filled where its feature is 1."""
    count, features = items.shape
    colors = theme.category_colors(labels)
    shapes = [
        f'<rect x="{20 * item + 4.5}" y="{13 * feature + 5}" width="11" height="11" rx="2" '
        f'stroke="{colors[item]}" fill="{colors[item] if value else "white"}"/>'
        for (item, feature), value in np.ndenumerate(items)
    ]
    shapes += [
        f'<rect x="{20 * item + 1}" y="1" width="18" height="{13 * features + 6}" rx="4" '
        f'fill="none" stroke="{theme.INK}"/>'
        for item in ringed
    ]
    return _picture(caption, 20 * count, 13 * features + 8, shapes)


def five_four_items() -> list[str]:
    items, labels = FIVE_FOUR_ITEMS, FIVE_FOUR_LABELS
    return [
        binary_items(caption, items[labels == code], labels[labels == code], () if code else (0, 1))
        for code, caption in {0: "Category A", 1: "Category B", -1: "New items"}.items()
    ]


def dials(caption: str, labels: Indices) -> str:
    """Sixteen semicircles, with the angle of the line across and size upwards."""
    shapes = []
    for index, color in enumerate(theme.category_colors(labels)):
        size, angle = divmod(index, 4)
        x, y, radius = 15 + 30 * angle, 76 - 19 * size - size**2 / 2, 7 + 2.2 * size
        tip = radius * np.exp(1j * np.radians(135 - 30 * angle))
        taught = labels[index] >= 0
        shapes.append(
            f'<path d="M{x - radius} {y}a{radius} {radius} 0 0 1 {2 * radius} 0z" '
            f'fill="{color if taught else theme.LINE}"/>'
            f'<path d="M{x} {y}l{tip.real:.1f} {-tip.imag:.1f}" stroke-width="1.4" '
            f'stroke="{"white" if taught else theme.FAINT}"/>'
        )
    return _picture(caption, 120, 78, shapes)
