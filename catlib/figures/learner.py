"""A learner: the items that it studied, what it stores, and what it would answer elsewhere."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Ellipse

from ..arrays import Array, Indices
from ..core.learner import Learner, Stored
from .categories import chosen_features, color, curves, key, keys, scatter, shade
from .picture import INK, Picture, labelled, legend, sentences, short

_MOST_ITEMS, _MOST_CENTERS = 2000, 60
# Probes times the numbers in the training items, which is about a second's work.
_MOST_WORK = 1e9
_STAR = {"marker": "*", "markersize": 10, "color": INK, "mew": 0.7, "linestyle": ""}


@dataclass(frozen=True, eq=False)
class _Plane:
    """The line or plane that is drawn: a stimulus on it is `origin + place @ directions`."""

    origin: Array
    directions: Array
    names: list[str]
    note: str = ""

    def place(self, stimuli: Array) -> Array:
        return (stimuli - self.origin) @ self.directions.T


def plot_learner(learner: Learner[Any], *, features: Any = None) -> Picture:
    """The chance of each answer, over one feature, two, or the two main axes of many.

    Parameters
    ----------
    features : two features to draw, by name or position; the others are held at their means
    """
    stimuli, codes = learner.training.pool, learner.training.labels[0]
    plane = _plane(learner, features)
    places = plane.place(stimuli)
    ends = np.array([places.min(axis=0), places.max(axis=0)]).T if len(places) else None
    ends = np.zeros((len(plane.names), 2)) if ends is None else ends
    limits = ends + np.where(np.diff(ends) > 0, 0.12 * np.diff(ends), 1.0) * [-1, 1]
    shown = np.random.default_rng(0).permutation(len(places))[:_MOST_ITEMS]

    figure = Picture.sized(5.2, 4.0 if len(limits) == 2 else 3.0)
    axes = figure.add_subplot()
    draw = _on_a_plane if len(limits) == 2 else _on_a_line
    note = draw(axes, learner, plane, limits, places[shown], codes[shown])
    entries = keys(learner.categories) + ([(key(-1), "no label")] if (codes < 0).any() else [])
    stored = learner.stored
    # Exemplars and nodes lie under the items.
    if stored and stored.kind not in ("exemplar", "node") and len(stored.centers):
        note = sentences(note, _draw_stored(axes, stored, plane))
        entries.append((Line2D([], [], mfc="white", **_STAR), stored.kind))
    axes.set_xlim(limits[0])
    legend(axes, entries, loc="upper left", bbox_to_anchor=(1, 1))
    some = f"{len(shown):,} of the items are shown." if len(shown) < len(places) else ""
    count = f"{len(places):,} item{'' if len(places) == 1 else 's'}"
    return figure.finished(
        f"{learner.model.title} model, after {count}", sentences(note, plane.note, some)
    )


def _plane(learner: Learner[Any], features: Any) -> _Plane:
    stimuli = learner.training.pool
    count, width = stimuli.shape
    names = learner.features or [f"feature {number + 1}" for number in range(width)]
    mean = stimuli.mean(axis=0) if count else np.zeros(width)
    if features is None and width > 2 and count > 2:
        centered = stimuli[:: count // _MOST_ITEMS + 1] - mean
        directions = _main_axes(centered)
        kept = np.square(centered @ directions.T).sum(axis=0) / (np.square(centered).sum() or 1)
        return _Plane(
            mean,
            directions,
            [f"direction {at + 1} ({share:.0%} of variance)" for at, share in enumerate(kept)],
            f"This is one plane through {width:,} features, and the items are projected onto it.",
        )
    columns = list(range(min(width, 2))) if features is None else chosen_features(features, names)
    directions = np.equal.outer(columns, range(width)).astype(float)
    mean[columns] = 0
    note = "Other features are at their means." if width > 2 else ""
    return _Plane(mean, directions, [short(names[column], 40) for column in columns], note)


def _main_axes(centered: Array) -> Array:
    """(2, d), tilted if items would hide one another, as the corners of a cube do."""
    axes = np.linalg.svd(centered, full_matrices=False)[2]
    places = (centered @ axes[:2].T / (np.abs(centered).max() or 1)).round(6)
    if len(np.unique(places, axis=0)) == len(np.unique(centered, axis=0)):
        return axes[:2]
    turns = np.arange(1, len(axes) - 1)
    tilt = 0.45 * 0.6 ** (turns - 1) * np.array([np.cos(0.6 * turns**2), np.sin(0.6 * turns**2)])
    return np.linalg.qr((axes[:2] + tilt @ axes[2:]).T)[0].T


def _answers(learner: Learner[Any], probes: Array) -> Array:
    """(n, k) chances. One category is always the answer, so its similarity stands in."""
    if len(learner.categories) > 1:
        return learner.predict_proba(probes)
    logs = learner.log_similarity(probes)
    return np.exp(logs - logs.max()) if np.isfinite(logs.max()) else np.zeros_like(logs)


def _on_a_plane(
    axes: Axes, learner: Learner[Any], plane: _Plane, limits: Array, places: Array, codes: Indices
) -> str:
    labelled(axes, *plane.names).set_ylim(limits[1])
    scatter(axes, places, codes)
    if not learner.categories:
        return "No item has a label."
    cells = int(np.clip(np.sqrt(_MOST_WORK / max(learner.training.pool.size, 1)), 16, 80))
    middles = limits[:, :1] + (np.arange(cells) + 0.5) / cells * np.diff(limits)
    mesh = np.stack(np.meshgrid(*middles), axis=-1).reshape(-1, 2)
    chances = _answers(learner, plane.origin + mesh @ plane.directions)
    shade(axes, chances.reshape(cells, cells, -1), limits)
    if len(learner.categories) == 1:
        return "The deeper the shade, the more similar to the one category."
    return "Shade is the likeliest answer, from white at chance to deep at certainty."


def _on_a_line(
    axes: Axes, learner: Learner[Any], plane: _Plane, limits: Array, places: Array, codes: Indices
) -> str:
    up = {0: "", 1: "similarity, relative to its peak"}
    labelled(axes, plane.names[0], up.get(len(learner.categories), "probability of the answer"))
    scatter(axes, np.column_stack([places, np.full(len(places), -0.08)]), codes)
    if learner.categories:
        probes = np.linspace(limits[0, 0], limits[0, 1], 200)
        curves(axes, probes, _answers(learner, probes[:, None]))
    axes.set(ylim=(-0.15, 1.04), yticks=[0, 0.5, 1] if learner.categories else [])
    return "The items lie along the bottom."


def _draw_stored(axes: Axes, stored: Stored, plane: _Plane) -> str:
    largest = np.argsort(-stored.weights, kind="stable")[:_MOST_CENTERS]
    centers, flat = plane.place(stored.centers), len(plane.names) == 1
    spreads = stored.axes is not None and stored.axes.any() and not flat
    for at in largest:
        center, code = (centers[at, 0], 0.02) if flat else centers[at], stored.labels[at]
        axes.plot(*center, mfc="white" if code < 0 else color(code), zorder=4, **_STAR)
        if stored.axes is not None and spreads:
            spread = stored.axes[at] @ plane.directions.T
            variances, turns = np.linalg.eigh(spread.T @ spread)
            angle = np.degrees(np.arctan2(turns[1, 0], turns[0, 0]))
            looks = {"fill": False, "color": INK, "linewidth": 0.7, "linestyle": "--"}
            axes.add_patch(Ellipse(center, *4 * np.sqrt(variances.clip(0)), angle=angle, **looks))
    return sentences(
        "Dashes show the learned spread, to 2 SD." if spreads else "",
        f"Only the {len(largest)} largest {stored.kind}s are starred."
        if len(largest) < len(centers)
        else "",
    )
