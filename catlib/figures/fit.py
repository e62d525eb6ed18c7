"""A fit: what the model answers, how near that comes to the responses, and its estimates."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..fitting.responses import Goodness, Pictured, Surface, estimates_of
from ..fitting.results import Fitted
from .categories import chosen_features, curves, keys, scatter, shade
from .picture import INK, MODEL, MUTED, PAGE, Picture, labelled, legend, sentences, short

_MOST_PARAMETERS, _ABREAST, _MOST_NAMED = 15, 5, 4


def plot_fit(
    fit: Fitted,
    *,
    features: Any = None,
    participant: Hashable = None,
    condition: Hashable = None,
    intervals: pd.DataFrame | None = None,
    simulated: bool = False,
    stopped: str = "",
) -> Picture:
    """The fitted surface, observed against predicted with R² and RMSD, learning, and estimates.

    Parameters
    ----------
    features : the two that the surface spans, by name or position
    participant, condition : draw only their responses
    intervals : a table from `catlib.intervals`, to draw around the estimates
    simulated : label the responses so, though they did not come from `catlib.simulate`
    stopped : how far the work had got, if the fit itself does not know that it is partial
    """
    across, up = (0, 1) if features is None else chosen_features(features, fit.design.features)
    pictured = Pictured.of(fit, _learners(fit, participant, condition), (across, up))
    simulated = simulated or fit.design.simulated
    observed = "simulated" if simulated else "observed"
    estimates = estimates_of(fit, intervals)
    names = list(estimates["parameter"].unique())
    # One value with no interval reads better as a number.
    strips = names[:_MOST_PARAMETERS] if fit.plan.by or intervals is not None else []
    heights = [2.6, *([0.95 * math.ceil(len(strips) / _ABREAST)] if strips else [])]

    figure = Picture.sized(PAGE, sum(heights) + 0.9)
    parts = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    panels = parts[0].subplots(1, 3 if len(pictured.curve) else 2)
    _draw_surface(panels[0], pictured.surface)
    _draw_agreement(panels[1], pictured, observed)
    if len(pictured.curve):
        _draw_learning(panels[2], pictured.curve, observed)
    entries = keys(pictured.surface.categories)
    legend(parts[0], entries, loc="outside upper center", ncols=min(len(entries), 5))
    if strips:
        _draw_estimates(parts[1], estimates, strips, " and ".join(fit.plan.by))

    values = estimates[:_MOST_PARAMETERS].itertuples()
    numbers = ", ".join(f"{short(row.parameter, 32)} = {row.estimate:.3g}" for row in values)
    width, stopped = len(fit.design.features), stopped or getattr(fit, "stopped", "")
    note = sentences(
        f"Estimates: {numbers}." if numbers and not strips else "",
        f"Left: the model when trained{pictured.where}, and the later {observed} responses",
        "(the commonest, larger where they agree)." if width > 1 else "(filled).",
        "Other features are at their means." if width > 2 else "",
        f"R² and RMSD are over {Goodness.of(pictured.agreement).over}.",
        "Lines are the intervals." if intervals is not None else "",
        f"{_MOST_PARAMETERS} of {len(names)} parameters are shown."
        if len(names) > _MOST_PARAMETERS
        else "",
        stopped,
    )
    whose = ", ".join(short(each) for each in (participant, condition) if each is not None)
    title = sentences(
        f"{fit.plan.model.title} model, fitted to {fit.responses:,}",
        "simulated responses" if simulated else "responses",
        f"(showing {whose})" if whose else "",
        "(partial)" if stopped else "",
    )
    return figure.finished(title, note)


def _learners(fit: Fitted, participant: Hashable, condition: Hashable) -> list[int]:
    fitted = {each for part in fit.parts.values() for each in part.design.learners}
    chosen = [
        at
        for at, learner in enumerate(fit.design.learners)
        if learner in fitted and condition in (None, learner[0])
        if participant in (None, learner[1]) and fit.design.response_counts[at]
    ]
    if not chosen:
        asked = {"participant": participant, "condition": condition}
        who = " in ".join(f"{name} {each!r}" for name, each in asked.items() if each is not None)
        raise ValueError(f"The fit has no responses of {who or 'anyone'}.")
    return chosen


def _draw_surface(axes: Axes, surface: Surface) -> None:
    across, up = map(short, surface.features)
    count, cells = len(surface.categories), len(surface.probabilities)
    shares = surface.shares.reshape(-1, count)
    if surface.features[0] == surface.features[1]:
        low, high = surface.limits[0]
        middles = np.linspace(low, high, 2 * cells + 1)[1::2]
        curves(axes, middles, surface.probabilities[0])
        points = np.column_stack([surface.points[:, 0].repeat(count), shares.ravel()])
        scatter(axes, points, np.tile(np.arange(count), len(shares)), 14)
        up = "probability of the answer"
    else:
        shade(axes, surface.probabilities, surface.limits)
        scatter(axes, surface.points, shares.argmax(axis=1), 30 * shares.max(axis=1) ** 2)
    labelled(axes, across, up, "After training")


def _draw_agreement(axes: Axes, pictured: Pictured, observed: str) -> None:
    table, categories = pictured.agreement, pictured.surface.categories
    codes = np.array([categories.index(each) for each in table["category"]])
    axes.plot([0, 1], [0, 1], color=MUTED, linewidth=0.7)
    scatter(axes, table[["predicted", "observed"]].to_numpy(), codes, 12)
    labelled(axes, "predicted proportion", f"{observed} proportion", str(Goodness.of(table)))
    axes.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])


def _draw_learning(axes: Axes, curve: pd.DataFrame, observed: str) -> None:
    (model,) = axes.plot(curve["trial"], curve["predicted"], ".-", color=MODEL, markersize=2)
    (data,) = axes.plot(curve["trial"], curve["observed"], "o", color=INK, markersize=3.5, mfc="w")
    labelled(axes, "trial", "proportion correct", "Learning").set_ylim(0, 1.04)
    legend(axes, [(data, observed), (model, "model")], loc="best")


def _draw_estimates(part: Any, estimates: pd.DataFrame, names: list[str], by: str) -> None:
    """A strip for each parameter, with a dot for each group."""
    groups = list(estimates["who"].unique())
    columns = min(len(names), _ABREAST)
    for at, name in enumerate(names):
        axes = part.add_subplot(math.ceil(len(names) / columns), columns, at + 1)
        own, leftmost = estimates[estimates["parameter"] == name], at % columns == 0
        heights = pd.Index(groups).get_indexer(own["who"])
        axes.plot(own["estimate"], heights, "o", color=MODEL, markersize=3, alpha=0.8)
        if "low" in own:
            # An interval with no end runs off the side.
            ends = own[["estimate", "low", "high"]].to_numpy(float)
            low, high = np.percentile(ends[np.isfinite(ends)], [0, 100])
            margin = 0.1 * (high - low) or 0.1
            ends = ends.clip(low - margin, high + margin)
            axes.hlines(heights, ends[:, 1], ends[:, 2], color=MODEL, linewidth=0.8)
            axes.set_xlim(low - margin, high + margin)
        named = groups if by and leftmost and len(groups) <= _MOST_NAMED else []
        axes.set_yticks(range(len(named)), [short(each, 14) for each in named])
        axes.set_ylim(1.05 * len(groups) - 0.5, -0.5 - 0.05 * len(groups))
        axes.xaxis.set_major_locator(MaxNLocator(2 if columns > 3 else 4))
        labelled(axes, short(name, 22), short(by, 12) if leftmost else "")
