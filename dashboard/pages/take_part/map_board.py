"""The class's map of the semicircles, beside the maps of two models."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from catlib.arrays import Array
from catlib.hong_wang.few_shot.table import match_few_shot
from catlib.stimuli.plane import SIDE

from ...classroom.database import Database
from ...classroom.experiments import ClassExperiment, FewShotExperiment
from ...classroom.matching import simulated_counts
from ...classroom.progress import answer_counts
from ...classroom.rounds import Cohort
from ...layout import grid
from .maps import AnswerMap


class MapBoard:
    def __init__(self, redraw: Callable[[], None]) -> None:
        self._class = AnswerMap("class-answers", "This class (people)", on_grid=False, large=True)
        self._others = [AnswerMap(f"class-beside-{at}", "", on_grid=False) for at in range(4)]
        beside = grid(*(each.plot for each in self._others), columns=(1, 1), rows=(1, 1))
        self.widget = grid(self._class.plot, beside, columns=(1, 1))

    @staticmethod
    def read(database: Database, cohort: Cohort, now: float, people: Any) -> Any:
        experiment = cohort.experiment
        tally = _tally(experiment, answer_counts(database, cohort, now))
        if not isinstance(experiment, FewShotExperiment):
            models = simulated_counts(experiment)[:3]
            return tally, [(f"{m.title} (simulated)", _tally(experiment, c)) for m, c in models]
        matches = match_few_shot(experiment.stimuli, tally)[:3] if tally.any() else []
        return tally, [(f"{each.title} (fitted)", each.probabilities) for each in matches]

    def show(self, experiment: Any, reading: Any) -> None:
        tally, models = reading
        few_shot = isinstance(experiment, FewShotExperiment)
        space = experiment.space / (1 if few_shot else SIDE)
        points, names = space[experiment.tested], experiment.responses
        radius = 0.085 if len(points) == 25 else 0.02
        self._class.show(points, tally, names, radius)
        self._class.plot.note = (
            f"From {tally.sum():,.0f} answers. Dots are paler where people disagree. "
            "A model's map has its surest answer in full colour, however unsure that is."
        )
        taught, *others = self._others
        labels = list(experiment.stimuli.labels if few_shot else experiment.deal(0))
        lesson = space[: len(labels)]
        if few_shot and experiment.stimuli.example is not None:
            lesson, labels = np.vstack([lesson, space[-1]]), [*labels, experiment.stimuli.target]
        taught.show_taught(lesson, labels, 0.025)
        taught.plot.title = "What was taught"
        blank = ("A model, once there are answers", np.zeros(tally.shape))
        for card, (title, weights) in zip(others, [*models, *[blank] * 3], strict=False):
            card.plot.title = title
            card.show(points, weights, names, radius)


def _tally(experiment: ClassExperiment, counts: pd.DataFrame) -> Array:
    """(tested, responses)"""
    table = counts.pivot_table("count", "stimulus", "response", "sum", fill_value=0)
    return table.reindex(experiment.tested, columns=experiment.responses, fill_value=0).to_numpy(
        float
    )
