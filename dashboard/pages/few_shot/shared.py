"""What the views of the Few-shot page share."""

import html
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from bokeh.models import ColumnDataSource, LinearColorMapper

from catlib.arrays import Array
from catlib.hong_wang.few_shot.instruction import DESIGN, Instructed
from catlib.hong_wang.few_shot.rivals import RIVALS
from catlib.settings import Settings, number, option
from catlib.stimuli.grids import grid as grid_points
from catlib.stimuli.semicircles import semicircle_svg

from ... import theme
from ...layout import card, grid, markup
from ...plots.drawings import semicircle_address
from ...state import random_seed
from ...view import View
from ...widgets.bridge import Key, Plot

#: The models of Hong & Wang's Table 1, by short title.
SHOWN = {key: RIVALS[key].title.partition(",")[0] for key in ("composed", "exemplar", "attention")}
IMAGINED = 8
_CELLS = 64
_EDGE = 0.06
#: The middle of each cell of a `Plane`.
PROBES = (grid_points(_CELLS) + 0.5) * (1 + 2 * _EDGE) / _CELLS - _EDGE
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

    def show(self, result: Instructed, choices: bool) -> None:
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


State = TypeVar("State", bound=FewShotSettings)


class InstructedView(View[State, Instructed]):
    """Each model's plane, over a plot of the view's own and what HDP-PPCA imagines."""

    def assemble(self, controls: list[Any], plot: Plot) -> tuple[list[Any], Any]:
        self._planes, self._strips = [Plane(rival) for rival in SHOWN], markup("cl-strips")
        models = self.controls("noise", "specificity", "seed")
        planes = grid(*(plane.plot for plane in self._planes), columns=(1, 1, 1))
        below = grid(plot, card("Semicircles", self._strips), columns=(1.25, 1))
        return [*controls, *models], grid(planes, below, rows=(1.5, 1))

    def draw_models(self, state: State, result: Instructed, parent: str, caption: str) -> None:
        for plane in self._planes:
            plane.show(result, getattr(state, "shading", "") == "choice")
        imagined = result.concept.sample(IMAGINED, state.seed)
        rows = {f"The members of {parent}": members(parent), caption: imagined}
        self._strips.value = strips({words: _in_order(each) for words, each in rows.items()})


def strips(rows: Mapping[str, Iterable[str]]) -> str:
    """HTML for rows of small drawings, by their captions."""
    return "".join(
        f"<p>{html.escape(words)}</p><div>{''.join(rows[words])}</div>" for words in rows
    )


def _in_order(stimuli: Array) -> list[str]:
    """Semicircles, sorted by the feature in which they vary most."""
    order = stimuli[:, stimuli.std(axis=0).argmax()].argsort()
    return [semicircle_svg(*stimulus) for stimulus in stimuli[order].clip(0, 1)]


def members(name: str) -> Array:
    return DESIGN.training[np.array(DESIGN.labels) == name]
