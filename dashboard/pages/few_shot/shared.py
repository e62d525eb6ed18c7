"""What the views of the Few-shot page share."""

import functools
import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import ipywidgets as widgets
import numpy as np
from bokeh.models import ColumnDataSource, LinearColorMapper

from catlib.arrays import Array
from catlib.hong_wang.few_shot.instruction import DESIGN, Instructed
from catlib.hong_wang.few_shot.rivals import RIVALS
from catlib.settings import Settings, number, option
from catlib.stimuli.grids import grid
from catlib.stimuli.semicircles import semicircle_svg

from ... import theme
from ...layout import bare_options
from ...plots.drawings import semicircle_address
from ...state import random_seed
from ...widgets.bridge import Key, Plot

#: The models of Hong & Wang's Table 1, by short title.
SHOWN = {key: RIVALS[key].title.partition(",")[0] for key in ("composed", "exemplar", "attention")}
IMAGINED = 8
_CELLS = 64
_EDGE = 0.06
#: The middle of each cell of a `Plane`.
PROBES = (grid(_CELLS) + 0.5) * (1 + 2 * _EDGE) / _CELLS - _EDGE
# Stimuli are drawn over the gradient, so it stops short of its darkest colour.
_SHADES = theme.GRADIENT[:176]


def rival_color(key: str) -> str:
    return theme.model_color(RIVALS[key].family) if key in RIVALS else theme.BASELINE


@dataclass(frozen=True, kw_only=True)
class FewShotSettings(Settings):
    parent: str = option(
        "A",
        {"A": "A (varies in size)", "B": "B (varies in colour)"},
        "The known category that the description starts from.",
    )
    noise: float = number(
        0.0,
        "Perceptual noise for HDP-PPCA, on top of the noise that it learned.",
        label="HDP-PPCA's added noise",
        symbol="σ",
        high=0.2,
    )
    specificity: float = number(
        6.0,
        "How quickly similarity falls with distance, for both exemplar models.",
        label="Exemplars' specificity",
        symbol="c",
        low=2,
        high=40,
        log=True,
    )
    seed: int = random_seed()

    @property
    def arguments(self) -> str:
        return f"noise={self.noise}, specificity={self.specificity}"


class Plane:
    """One model's gradient over size and colour. Its source is `rival`, with the column image."""

    def __init__(self, rival: str) -> None:
        self._rival = rival
        ends = -_EDGE, 1 + _EDGE
        figure = theme.figure("size", "colour", lines=False, x_range=ends, y_range=ends)
        figure.axis.ticker = [0, 0.5, 1]
        self._field = theme.source("image", rival)
        self._example = ColumnDataSource(_semicircles([]), name=f"{rival}-example")
        side, shades = 1 + 2 * _EDGE, LinearColorMapper(_SHADES, low=0, high=1)
        figure.image("image", -_EDGE, -_EDGE, side, side, color_mapper=shades, source=self._field)
        figure.scatter(
            "x", "y", size=38, fill_color=None, line_color=theme.INK, source=self._example
        )
        for source in (ColumnDataSource(_semicircles(DESIGN.training)), self._example):
            figure.image_url("address", "x", "y", 0.125, 0.125, anchor="center", source=source)
        style = theme.text_style(16, theme.INK) | {"text_font_style": "bold"}
        figure.text([0.35, 1.01], [0.04, 0.5], ["A", "B"], **style)
        self.plot = Plot(figure, SHOWN[rival], aspect=1.05)

    def show(self, result: Instructed, choices: bool = False) -> None:
        """The category's gradient, scaled to its peak, or else how often it is chosen."""
        if choices:
            values = result.probability(self._rival)[: len(PROBES)]
        else:
            logs = result.gradients[self._rival][: len(PROBES), result.lessons.target_column]
            values = np.exp(logs - result.peaks[self._rival])
        theme.fill(self._field, image=[values.reshape(_CELLS, _CELLS).T.astype(np.float32)])
        if self._rival == next(iter(SHOWN)):  # The planes share one scale.
            half, full = ("P(C) = 0.5", "P(C) = 1") if choices else ("half as alike", "most alike")
            middle = _SHADES[len(_SHADES) // 2]
            self.plot.legend = [Key(half, middle, "square"), Key(full, _SHADES[-1], "square")]
        theme.fill(
            self._example, **_semicircles([] if result.example is None else [result.example])
        )


def off_the_plot(result: Instructed) -> str:
    """A sentence, if the instructed category's centre is no semicircle that can be drawn."""
    if result.example is None or ((result.example >= 0) & (result.example <= 1)).all():
        return ""
    size, colour = result.example
    return (
        f"This description puts C at size {size:.2f} and colour {colour:.2f}, off the plot. "
        "Semicircles run only from 0 to 1, so at most its edge is shaded."
    )


def _semicircles(stimuli: Any) -> dict[str, Any]:
    return {**theme.xy(stimuli), "address": list(map(semicircle_address, stimuli))}


class Strips(widgets.HTML):
    """Captioned rows of small drawings."""

    def __init__(self) -> None:
        super().__init__(**bare_options(widgets.HTML, "cl-strips"))

    def show(self, rows: Sequence[tuple[str, Iterable[str]]]) -> None:
        self.value = "".join(
            f"<p>{html.escape(caption)}</p><div>{''.join(drawings)}</div>"
            for caption, drawings in rows
        )


def in_order(stimuli: Array) -> list[str]:
    """Semicircles, sorted by the feature in which they vary most."""
    order = stimuli[:, stimuli.std(axis=0).argmax()].argsort()
    return [semicircle_svg(*stimulus) for stimulus in stimuli[order].clip(0, 1)]


def members(name: str) -> Array:
    return DESIGN.training[np.array(DESIGN.labels) == name]


@functools.cache
def drawn_members(name: str) -> tuple[str, list[str]]:
    """A row for `Strips`."""
    return f"The members of {name}", in_order(members(name))
