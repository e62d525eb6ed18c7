"""The class's scores in an experiment for a lecture, beside models' and published people's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from catlib.arrays import Array
from catlib.classics import five_four
from catlib.stimuli import classic
from catlib.stimuli.dots import DOT_KINDS, KINDS

from ... import theme
from ...classroom.database import Database
from ...classroom.experiments.lectures import DotPatterns, SixTypes
from ...classroom.matching import simulated_counts
from ...classroom.progress import answer_counts
from ...classroom.rounds import Cohort
from ...layout import card, grid
from ...plots.bars import Bar, Bars
from ...plots.curves import Curve, Curves
from ...plots.drawings import five_four_items, six_cubes, strip


@dataclass(frozen=True)
class Scoring:
    """How an experiment's answers become a score for each of its conditions.

    Attributes
    ----------
    place : from what was taught and the stimulus, the condition and the answer that scores
    pictures : of the conditions
    published : the scores in a published data set, and what to call its people
    """

    measure: str
    axis: str
    conditions: Sequence[str]
    place: Callable[[str, int], tuple[int, str]]
    pictures: Callable[[], list[str]]
    note: str
    published: Callable[[Any], tuple[str, Array]] | None = None

    def scores(self, counts: pd.DataFrame) -> tuple[Array, Array]:
        """Each condition's score, or NaN, and its number of answers."""
        hits, totals = np.zeros((2, len(self.conditions)))
        for taught, stimulus, response, count in counts.itertuples(index=False):
            condition, wanted = self.place(taught, stimulus)
            totals[condition] += count
            hits[condition] += count if response == wanted else 0
        return hits / np.where(totals, totals, np.nan), totals


def _dot_pictures() -> list[str]:
    dots = DotPatterns("dots", True)
    return [
        f"<figure>{dots.svg(item)}<figcaption>{dots.labels[item]}: {kind}</figcaption></figure>"
        for kind in KINDS
        for item in dots.of_kind(kind)[:: KINDS[kind][0]]
    ]


SCORINGS = {
    "dots": Scoring(
        "share right in the test",
        "kind of pattern",
        list(KINDS),
        lambda _, item: (list(KINDS).index(DOT_KINDS[item]), DotPatterns.labels[item]),
        _dot_pictures,
        "Posner & Keele (1968) found the prototype easier than other new patterns. We do not have "
        "their numbers.",
    ),
    "six-types": Scoring(
        "share right in 48 trials",
        "type",
        list(SixTypes.types.values()),
        lambda taught, item: (list(SixTypes.types).index(taught), taught[item]),
        six_cubes,
        "Each person learned one type. The published scores are for the first 48 trials too.",
        lambda data: ("Nosofsky et al.'s people", 1 - data.errors[:, :3].mean(axis=1)),
    ),
    "five-four": Scoring(
        "share called A in the test",
        "item",
        list(map(classic.item_name, classic.FIVE_FOUR_ITEMS)),
        lambda _, item: (item, "A"),
        five_four_items,
        "Compare the first two items, 1110 and 1010. The published people trained for up to 16 "
        "blocks, and this class for 4.",
        lambda data: ("Medin & Schaffer's people", five_four.shares_called_a(data.trials)[0]),
    ),
}


class ScoreBoard:
    def __init__(self, redraw: Callable[[], None]) -> None:
        self._key = ""
        self._pictures = strip((), "cl-conditions")
        self._bars = Bars("class-scores", "This class (people)", limit=1)
        self._curves = Curves("scores", "Beside the others", "", x_range=(0, 1), y_range=(0, 1.03))
        plots = grid(self._bars.plot, self._curves.plot, columns=(1, 1.9))
        self.widget = grid(card("", self._pictures), plots, rows=(0, 1))

    @staticmethod
    def read(database: Database, cohort: Cohort, now: float, people: Any) -> Any:
        scoring = SCORINGS[cohort.experiment.key]
        others = [
            (
                f"{model.title} (simulated)",
                theme.model_color(model),
                scoring.scores(counts)[0],
            )
            for model, counts in simulated_counts(cohort.experiment)
        ]
        published = scoring.published(people) if people and scoring.published else None
        return scoring.scores(answer_counts(database, cohort, now)), others, published

    def show(self, experiment: Any, reading: Any) -> None:
        (scores, totals), models, published = reading
        scoring, figure = SCORINGS[experiment.key], self._curves.figure
        places = np.arange(len(scoring.conditions))
        if self._key != experiment.key:
            self._key, self._pictures.value = experiment.key, "".join(scoring.pictures())
            theme.name_ticks(figure.xaxis, scoring.conditions)
            slant = "vertical" if len(places) > 8 else "horizontal"
            figure.xaxis.update(major_label_orientation=slant, axis_label=scoring.axis)
            figure.x_range.update(start=-0.4, end=len(places) - 0.6)
            figure.yaxis.axis_label = self._bars.figure.xaxis.axis_label = scoring.measure
            self._curves.plot.note = f"{scoring.note} The models are not fitted."
        answered = totals > 0
        names = np.array(scoring.conditions)[answered].tolist()
        self._bars.show(
            [Bar(*pair, theme.PEOPLE) for pair in zip(names, scores[answered], strict=True)]
        )
        self._bars.plot.note = f"From {totals.sum():,.0f} answers."
        curves = [Curve(name, places, values, color) for name, color, values in models]
        if published:
            curves.append(Curve(published[0], places, published[1], theme.MUTED, dashed=True))
        self._curves.show([*curves, Curve("This class", places, scores, theme.PEOPLE, dots=True)])
        lowest = np.nanmin([0.45, *scores])
        figure.y_range.start = 0 if experiment.key == "five-four" else max(lowest - 0.05, -0.03)
