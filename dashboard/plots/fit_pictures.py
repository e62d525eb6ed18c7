"""The four live pictures of a fit. `catlib.figures.plot_fit` draws the same numbers."""

import pandas as pd

from catlib.fitting.responses import Goodness, Pictured, estimates_of

from .. import theme
from .agreement import Agreement
from .curves import Curve, Curves
from .estimates import MOST_PARAMETERS, Estimates, Series
from .fitted_surface import FittedSurface


class FitPictures:
    """The cards. Their sources are surface, agreement, learning and estimates."""

    def __init__(self) -> None:
        self.surface = FittedSurface("surface", "Fitted surface")
        self.agreement = Agreement(
            "agreement", "Observed against predicted", "predicted share", "observed share"
        )
        self.learning = Curves("learning", "Learning", "trial", "share correct", y_range=(0, 1.02))
        self.estimates = Estimates("estimates", "Estimates")
        self.plots = [
            each.plot for each in (self.surface, self.agreement, self.learning, self.estimates)
        ]

    def show(self, pictured: Pictured, intervals: pd.DataFrame | None = None) -> None:
        """`intervals` is a table from `catlib.fitting.intervals`."""
        fit, surface, simulated = pictured.fit, pictured.surface, pictured.fit.design.simulated
        name, color = fit.plan.model.title, theme.model_color(fit.plan.model)
        # A file may hold anything, so only the notes on a data set say that it is human.
        observed = ("Simulated", theme.MUTED) if simulated else ("Observed", theme.PEOPLE)
        self.surface.show(surface)
        others = " Other features are at their means." if len(fit.design.features) > 2 else ""
        self.surface.plot.note = (
            f"{name} model, trained{pictured.where}. Dots are the later "
            f"{'simulated ' if simulated else ''}responses.{others}"
        )

        agreement = pictured.agreement
        codes = [surface.categories.index(category) for category in agreement["category"]]
        colors = theme.category_colors(codes)
        self.agreement.show(agreement["predicted"], agreement["observed"], colors, (0, 1))
        self.agreement.plot.note = f"{Goodness.of(agreement)}. " + (
            "A dot for each stimulus and category. A perfect fit lies on the diagonal."
            if (agreement["pooled_by"] == "stimulus").all()
            else "Few stimuli repeat, so each dot pools trials with like predictions."
        )

        curve = pictured.curve
        lines = [
            Curve(name, curve["trial"], curve["predicted"], color),
            Curve(observed[0], curve["trial"], curve["observed"], observed[1], dots=True),
        ]
        self.learning.show(lines if len(curve) else [])
        self.learning.plot.note = (
            "On stimuli whose category has been taught."
            if len(curve)
            else "No curve: it needs trials in order, on stimuli whose category was taught."
        )

        estimates = estimates_of(fit, intervals)
        self.estimates.show([Series("", color, estimates)])
        count = estimates["parameter"].nunique()
        notes = [
            "Nothing is free." if count == 0 else "",
            f"A dot for each {' and '.join(fit.plan.by)}." if fit.plan.by and count else "",
            "Lines are 95% intervals." if intervals is not None else "",
            f"The first {MOST_PARAMETERS} of {count}." if count > MOST_PARAMETERS else "",
        ]
        self.estimates.plot.note = " ".join(filter(None, notes))
