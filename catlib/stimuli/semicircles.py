"""Semicircles that vary in size and colour, after the stimuli of Hong & Wang (2023)."""

import numpy as np

from ..settings import real_number
from .outlines import outline, picture

# Lightness falls steadily along this ramp, so its order survives any colour blindness.
_RAMP = np.array([(250, 226, 120), (122, 199, 150), (48, 144, 176), (46, 78, 150), (36, 24, 82)])


def semicircle_svg(size: float, colour: float) -> str:
    """A self-contained SVG of a semicircle that fills its box at size 1.

    Parameters
    ----------
    size : 0 (a fifth of the largest radius) to 1
    colour : 0 (pale yellow) to 1 (dark blue)
    """
    radius = 48 * (0.2 + 0.8 * real_number("size", size, high=1))
    place, stops = real_number("colour", colour, high=1), np.linspace(0, 1, len(_RAMP))
    fill = "".join(f"{round(np.interp(place, stops, channel)):02x}" for channel in _RAMP.T)
    arc = f"M{-radius:.2f} {radius / 2:.2f}a{radius:.2f} {radius:.2f} 0 0 1 {2 * radius:.2f} 0z"
    return picture(outline("path", d=arc, fill=f"#{fill}"))
