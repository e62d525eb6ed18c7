"""Pictures of what HDP-PPCA has learned and expected. A colour, with its shape, is a component."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from catlib.arrays import Array, Indices
from catlib.hong_wang.prior import PriorDraw
from catlib.models.hdp_ppca_learner import HdpPpcaLearner

from ... import theme
from ...layout import counted
from ...plots.gradient_map import contours
from ...plots.hatching import Hatching
from ...widgets.bridge import Plot
from .shared import Stimuli

_MOST_DOTS = 2000
_MOST_LABELLED_BRANCHES = 6
_JOINING_SIDE = 81
_BAR = 0.76


def _angles(vectors: Array) -> Array:
    return np.arctan2(vectors[:, 1], vectors[:, 0])


def _hues(learner: HdpPpcaLearner, stimuli: Stimuli) -> Indices:
    """A colour code for each component, then -1 for a new one. They stay as the world turns."""
    turn = np.radians((stimuli.world.rotation if stimuli.world else 0) - 25)
    return np.append(np.argsort(np.argsort((_angles(learner.components) - turn) % np.pi)), -1)


class WorldMap:
    """The stimuli, their clusters, and where the next one would join a cluster, from -1 to 1.

    Its sources are `name`, `name`-clusters and `name`-joining.
    """

    def __init__(self, name: str, title: str) -> None:
        plot = theme.figure(axes=False, x_range=(-1, 1), y_range=(-1, 1))
        self._dots = theme.source("x y color marker", name)
        self._clusters = theme.source(
            "x y length width angle color x0 y0 x1 y1", f"{name}-clusters"
        )
        self._lens = theme.source("side", f"{name}-lens")
        self._joining = theme.source("x y", f"{name}-joining")
        plot.patches("x", "y", fill_color="#e2e5ec", line_color=theme.FAINT, source=self._joining)
        theme.name_axes(plot)
        dashed = {"fill_color": None, "line_color": theme.FAINT, "line_dash": "dashed"}
        plot.rect(0, 0, "side", "side", source=self._lens, **dashed)
        look = {"color": "color", "source": self._clusters}
        plot.ellipse("x", "y", "length", "width", "angle", fill_alpha=0.14, line_alpha=0.55, **look)
        plot.segment("x0", "y0", "x1", "y1", line_width=2.5, line_cap="round", **look)
        self._marks = plot.scatter(
            "x",
            "y",
            size=7,
            marker="marker",
            fill_color="color",
            fill_alpha=0.85,
            line_color="white",
            line_width=0.7,
            source=self._dots,
        )
        self.plot = Plot(plot, title, aspect=1)
        self._shown: tuple[Any, ...] = ()

    def show_lens(self, zoom: float) -> None:
        """Outline the part that the gradients enlarge."""
        theme.fill(self._lens, side=[2 / zoom])

    def show(self, stimuli: Stimuli, learner: HdpPpcaLearner | None) -> None:
        if self._shown == (stimuli, learner):
            return
        self._shown, window = (stimuli, learner), stimuli.window
        count = len(stimuli.points)
        rows = np.random.default_rng(0).permutation(count)[:_MOST_DOTS]
        dots = theme.xy((stimuli.points[rows] - window.place(0)) / window.reach)
        self._marks.glyph.size = 8 if count < 150 else 6 if count < 600 else 4
        if learner is None:
            theme.fill(self._dots, **dots, **theme.category_looks([-1] * len(rows)))
            for source in (self._clusters, self._joining):
                theme.fill(source, **{column: [] for column in source.data})
            return
        odds = learner.log_odds_of_joining(window.probes(_JOINING_SIDE))
        theme.fill(self._joining, **contours(odds, levels=[0]))
        hues = _hues(learner, stimuli)[learner.owners]
        theme.fill(self._dots, **dots, **theme.category_looks(hues[learner.assignments[rows]]))
        centers = (learner.means - window.place(0)) / window.reach
        axes = learner.cluster_components / window.reach
        noise = learner.noise_variance / window.reach**2
        # An ellipse reaches two standard deviations from its centre, and a line one.
        columns = {
            "length": 4 * np.sqrt((axes**2).sum(axis=1) + noise),
            "width": np.full(len(axes), 4 * np.sqrt(noise)),
            "angle": _angles(axes),
        }
        for suffix, points in (("", centers), ("0", centers - axes), ("1", centers + axes)):
            columns |= {f"x{suffix}": points[:, 0], f"y{suffix}": points[:, 1]}
        theme.fill(self._clusters, **columns, color=theme.category_colors(hues))
        self.plot.note = (
            f"{counted(len(hues), 'cluster')}. Grey: a new dot would join one "
            f"({np.mean(odds > 0):.0%} of the map). Elsewhere it would start its own."
        )


class Tree:
    """Components above their clusters. Its sources are tree-components and tree-clusters."""

    def __init__(self) -> None:
        plot = theme.figure(axes=False, lines=False, x_range=(0, 1), y_range=(0, 1))
        self._components = theme.source("x color angle weight text mark word", "tree-components")
        self._clusters = theme.source("x parent color marker size text name", "tree-clusters")
        top, bottom = 0.76, 0.17
        middle = (top + bottom) / 2 - 0.04
        look = {"color": "color", "source": self._clusters}
        ends, pulls = ("parent", top - 0.1, "x", bottom), ("parent", middle, "x", middle + 0.08)
        plot.bezier(*ends, *pulls, line_width=1.6, **look)
        leaves = plot.scatter("x", bottom, size="size", marker="marker", **look)
        plot.text("x", bottom, "text", source=self._clusters, **theme.text_style(12, "white"))
        theme.add_tooltip(plot, leaves, "@name")
        look = {"line_color": "color", "source": self._components}
        plot.scatter("x", top, size=38, fill_color="white", line_width=1.6, **look)
        needle = {"marker": "dash", "angle": "angle", "line_width": 4, "line_cap": "round"}
        plot.scatter("x", top, size="mark", **needle, **look)
        plot.text("x", top, "word", source=self._components, **theme.text_style(12))
        style = theme.text_style(13, theme.INK, "left")
        plot.text("x", top, "text", x_offset=25, source=self._components, **style)
        self.plot = Plot(
            plot,
            "The slants (components) that HDP-PPCA has found",
            note="Top: the chance that a new group has that slant. Below: dots in each cluster.",
        )
        self._shown: Any = None

    def show(self, stimuli: Stimuli, learner: HdpPpcaLearner) -> None:
        if learner is self._shown:
            return
        self._shown, hues, owners = learner, _hues(learner, stimuli), learner.owners
        # Each branch is as wide as its clusters need, with the one for a new component last.
        branches = np.append(np.argsort(hues[:-1]), -1)
        members = [np.flatnonzero(owners == branch) for branch in branches]
        widths = np.array([max(len(each), 2.2) + 0.4 for each in members])
        unit = 1 / widths.sum()
        middles = unit * (widths.cumsum() - widths / 2)
        middles[-1] -= 0.6 * unit * (len(members[-1]) < 2)
        weights = np.append(learner.component_weights, learner.new_component_weight)[branches]
        texts = [f"{weight:.0%}" for weight in weights]
        theme.fill(
            self._components,
            x=middles.tolist(),
            color=theme.category_colors(hues[branches]),
            angle=np.append(_angles(learner.components), 0)[branches].tolist(),
            mark=[22] * (len(branches) - 1) + [0],
            word=[""] * (len(branches) - 1) + ["new"],
            weight=weights.tolist(),
            text=texts if len(texts) <= _MOST_LABELLED_BRANCHES else [""] * len(texts),
        )
        order, counts = np.concatenate(members), [len(each) for each in members]
        offsets = np.concatenate([np.arange(count) - (count - 1) / 2 for count in counts])
        sizes, parents = learner.sizes[order], np.repeat(middles, counts)
        largest = min(32, max(420 * unit, 5))
        diameters = largest * (0.6 + 0.4 * np.sqrt(sizes / sizes.max()))
        names = [*map(str, learner.categories), *["A cluster"] * len(order)]
        theme.fill(
            self._clusters,
            x=(parents + unit * offsets).tolist(),
            parent=parents.tolist(),
            **theme.category_looks(hues[owners[order]]),
            size=diameters.tolist(),
            text=[f"{size:.0f}" if largest > 24 and size < 999 else "" for size in sizes],
            name=[f"{names[c]}: {counted(round(learner.sizes[c]), 'item')}" for c in order],
        )


class PriorDraws:
    """A bar for each draw, cut into its clusters. Its source is prior, with the column draw."""

    def __init__(self, count: int) -> None:
        plot = theme.figure(axes=False, lines=False, x_range=(0, 1), y_range=(count - 0.55, -0.45))
        self._source = theme.source("draw left right color gap", "prior")
        plot.hbar(
            "draw",
            _BAR,
            "right",
            "left",
            fill_color="color",
            fill_alpha=0.8,
            line_color="white",
            line_width="gap",
            source=self._source,
        )
        self._hatching = Hatching(plot, "prior-hatching", hatch_color="white")
        self.plot = Plot(plot, "How it expected the dots to split, before seeing any")

    def show(self, draws: Sequence[PriorDraw]) -> None:
        columns = []
        for row, (sizes, owners) in enumerate(draws):
            order = np.lexsort((-sizes, owners))
            shares = sizes[order] / sizes.sum()
            columns.append(
                [np.full(len(order), row), shares.cumsum() - shares, shares.cumsum(), owners[order]]
            )
        draw, left, right, owners = np.concatenate(columns, axis=1)
        codes = owners.astype(int)
        theme.fill(
            self._source,
            draw=draw,
            left=left,
            right=right,
            color=theme.category_colors(codes.tolist()),
            gap=np.minimum(100 * (right - left), 1.5),
        )
        sizes = np.column_stack([right - left, np.full_like(draw, _BAR)])
        self._hatching.show(codes, np.column_stack([left, draw - _BAR / 2]), sizes)
