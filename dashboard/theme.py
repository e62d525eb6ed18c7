"""Colours and figure style. A colour means the same thing on every page."""

import math
import pickle
import re
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from bokeh.models import ColumnDataSource, FixedTicker, HoverTool, Label
from bokeh.palettes import interp_palette
from bokeh.plotting import figure as bokeh_figure

from catlib.arrays import Array

FONT = '-apple-system, "Segoe UI", Roboto, Helvetica, Arial, sans-serif'
INK = "#1b2233"
MUTED = "#596275"
FAINT = "#a9b0bf"
LINE = "#dde1e8"
ACCENT = "#4338a8"

#: By category code; Okabe & Ito's colour-blind safe set.
CATEGORIES = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    "#f0e442",
    "#777777",
)
#: A dot's shape, by category code. The diamond is kept for what a model stores.
MARKERS = ("circle", "square", "triangle", "plus", "inverted_triangle", "star", "hex", "square_pin")
#: Bokeh's hatching for a cell, by category code. The first two are told apart as dark and light.
HATCHES = (" ", " ", "-", "|", "/", "\\", "+", "x")
#: Human data, and nothing else.
PEOPLE = INK
#: Chance, baselines and controls.
BASELINE = FAINT
#: From none to most, for densities and generalization gradients.
GRADIENT = interp_palette(("#ffffff", "#dfe3f6", "#9fa8e0", "#5b55bd", "#2a1d73"), 256)

# Paul Tol's muted and vibrant sets, which are colour-blind safe too.
_MODELS = {
    "Exemplar": "#cc3311",
    "DynamicExemplar": "#ee3377",
    "Prototype": "#44aa99",
    "HdpPpca": ACCENT,
    "Ppca": "#7b6fe0",
    "Dpmm": "#999933",
    "Refresh": "#aa4499",
    "Rational": "#117733",
    "Hdp": "#33bbee",
    "VaryingAbstraction": "#bb9944",
    "Sustain": "#882255",
    "Alcove": "#ee7733",
    "BayesianRules": "#6699cc",
    "DecisionBound": "#997700",
}


def model_color(model: Any) -> str:
    """The colour of a model, given as an instance, a class or a class name."""
    name = model if isinstance(model, str) else getattr(model, "__name__", type(model).__name__)
    return _MODELS.get(name) or list(_MODELS.values())[zlib.crc32(name.encode()) % len(_MODELS)]


def category_colors(codes: Any) -> list[str]:
    """A colour for each category code; grey for an unlabelled item."""
    return [FAINT if code < 0 else CATEGORIES[code % len(CATEGORIES)] for code in codes]


def category_markers(codes: Any) -> list[str]:
    return [MARKERS[max(code, 0) % len(MARKERS)] for code in codes]


def category_looks(codes: Any) -> dict[str, list[str]]:
    """The columns color and marker, for dots."""
    return {"color": category_colors(codes), "marker": category_markers(codes)}


def rgb(colors: Any) -> Array:
    """(n, 3) channels from 0 to 255, of colours written #rrggbb."""
    return np.array([list(bytes.fromhex(color[1:])) for color in colors], dtype=float)


def tinted(strengths: Array, colors: Any) -> Array:
    """Channels (..., 3) of white that takes on each colour by its strength (..., k), up to 1."""
    return (255 - strengths @ (255 - rgb(colors))).clip(0, 255)


def lead(shares: Array) -> Array:
    """Strengths (..., k) for `tinted`: the largest share's lead over the next, and otherwise 0."""
    second = np.sort(shares)[..., -2:-1] if shares.shape[-1] > 1 else 0
    return (shares - second).clip(0)


def hex_colors(channels: Array) -> list[str]:
    return [f"#{color.tobytes().hex()}" for color in channels.round().astype(np.uint8)]


def packed(channels: Array, alpha: Any = 255) -> np.ndarray:
    """The image that Bokeh's `image_rgba` takes, from channels (..., 3)."""
    pixels = np.empty((*channels.shape[:-1], 4), dtype=np.uint8)
    pixels[..., :3], pixels[..., 3] = channels, alpha
    return pixels.view(np.uint32)[..., 0]


def figure(
    x_label: str = "", y_label: str = "", *, axes: bool = True, lines: bool = True, **options: Any
) -> Any:
    """An empty figure in the house style, which fills its `Plot`. Options are Bokeh's.

    With `lines` it has faint rules across it, or without `axes` an outline.
    """
    plot = bokeh_figure(
        sizing_mode="stretch_both",
        tools="",
        toolbar_location=None,
        outline_line_color=LINE if lines and not axes else None,
        min_border=6 if axes else 1,
        **({} if axes else {"x_axis_type": None, "y_axis_type": None}),
        **options,
    )
    for axis, label in zip((*plot.xaxis, *plot.yaxis), (x_label, y_label), strict=False):
        axis.update(
            # On a canvas of their own, axes are not painted again with every change of data.
            level="overlay",
            axis_label=label or None,
            axis_label_text_font=FONT,
            axis_label_text_font_size="13px",
            axis_label_text_font_style="normal",
            axis_label_text_color=MUTED,
            axis_label_standoff=4,
            major_label_text_font=FONT,
            major_label_text_font_size="12px",
            major_label_text_color=MUTED,
            axis_line_color=FAINT,
            major_tick_line_color=FAINT,
            major_tick_in=0,
            major_tick_out=4,
            minor_tick_line_color=None,
        )
    if axes:
        plot.xgrid.visible = False
        plot.ygrid.update(visible=lines, grid_line_color="#eceef3")
    return plot


def source(columns: str, name: str | None = None) -> ColumnDataSource:
    """A figure's data, with these columns and no rows yet. Tests find it by its name."""
    return ColumnDataSource({column: [] for column in columns.split()}, name=name)


def fill(source: ColumnDataSource, **columns: Any) -> None:
    """Give a figure its data. The same data again are not sent, and so cost no repaint."""
    if pickle.dumps(columns) != pickle.dumps(dict(source.data)):
        source.data = columns


def xy(points: Any) -> dict[str, Array]:
    """The columns x and y of points (n, 2)."""
    return dict(zip("xy", np.reshape(points, (-1, 2)).T.astype(float), strict=True))


def span(plot: Any, across: Sequence[float], up: Sequence[float]) -> None:
    """Move the ends of a figure's axes."""
    for axis, (start, end) in ((plot.x_range, across), (plot.y_range, up)):
        axis.update(start=float(start), end=float(end))


def name_ticks(axes: Any, names: Sequence[Any] | Mapping[Any, Any], most: int = 100) -> None:
    """Label `xaxis` or `yaxis` with names by place, or at 0, 1, 2...; of too many, with some."""
    (axis,), places = axes, names if isinstance(names, Mapping) else dict(enumerate(names))
    if not isinstance(axis.ticker, FixedTicker):
        axis.update(ticker=[], major_tick_line_color=None)
    axis.ticker.ticks = ticks = list(places)[:: math.ceil(len(places) / most) or 1]
    axis.major_label_overrides = {tick: plain(str(places[tick])) for tick in ticks}


def name_axes(plot: Any, across: str = "feature 1", up: str = "feature 2") -> None:
    """Name the directions of a map that has no room for axes, inside its lower left corner."""
    look = text_style(12, align="left") | {"text_font": FONT, "level": "overlay"}
    look |= {"background_fill_color": "white", "background_fill_alpha": 0.75}
    for name, x, y, angle in ((across, 20, 10, 0), (up, 10, 20, math.pi / 2)):
        place: Any = {"x": x, "y": y, "x_units": "screen", "y_units": "screen", "angle": angle}
        plot.add_layout(Label(text=f"{name} →", **place, **look))


def text_style(size: int = 13, color: str = MUTED, align: str = "center") -> dict[str, Any]:
    """Options for Bokeh's `text` glyph."""
    return {
        "text_font": {"value": FONT},
        "text_font_size": f"{size}px",
        "text_color": color,
        "text_align": align,
        "text_baseline": "middle",
    }


def plain(text: str) -> str:
    """Text for an axis, where Bokeh would read $$...$$ and \\(...\\) as TeX."""
    return re.sub(r"(?<=[$\\])", "\u200b", text)


def add_tooltip(plot: Any, renderer: Any, template: str) -> None:
    """Show `template` over a glyph. Bokeh escapes each `@column` unless it is marked `{safe}`."""
    plot.add_tools(HoverTool(renderers=[renderer], tooltips=template))
