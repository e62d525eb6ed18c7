"""What a participant sees afterwards: their map, the models' maps, and which fits best."""

from typing import Any

from catlib.fitting.matches import Match
from catlib.stimuli.grids import grid as grid_points

from ... import theme
from ...classroom.experiments import ChainExperiment
from ...classroom.records import as_codes
from ...classroom.store import Participant
from ...layout import grid
from ...plots.bars import Bar, Bars
from ...plots.stimulus_grid import StimulusGrid
from ...widgets.bridge import Key
from .maps import AnswerMap

_MODEL_MAPS = 4


class ResultCards:
    """The cards for one kind of experiment."""

    def __init__(self, on_grid: bool) -> None:
        prefix = "grid" if on_grid else "few-shot"
        self._own: list[Any] = [
            StimulusGrid(f"{prefix}-{name}", title)
            if on_grid
            else AnswerMap(f"{prefix}-{name}", title, on_grid=False, large=True)
            for name, title in (("taught", "You were taught"), ("yours", "You answered"))
        ]
        self._models = [
            AnswerMap(f"{prefix}-model-{rank}", "", on_grid=on_grid) for rank in range(_MODEL_MAPS)
        ]
        self._bars = Bars(
            f"{prefix}-ranking", "Which fits you best?", "probability of your answers", limit=1.08
        )
        models = grid(*(m.plot for m in self._models), columns=[1] * 4).add_class("cl-best-maps")
        own = grid(*(each.plot for each in self._own), columns=(1, 1))
        self.widget = grid(grid(own, models, rows=(1.55, 1)), self._bars.plot, columns=(1.6, 1))

    def show(self, run: Participant, matches: list[Match]) -> None:
        experiment, tally = run.experiment, matches[0].tally
        taught, yours = self._own
        if isinstance(experiment, ChainExperiment):
            points = grid_points()
            taught.show(as_codes(run.taught), experiment.stimuli)
            yours.show(tally.argmax(axis=1), experiment.stimuli)
            across, down = experiment.stimuli.axis_names
            taught.plot.note = "A colour is a category. Grey shapes came only in the test."
            yours.plot.note = f"{across.capitalize()} runs across, and {down} down."
            yours.plot.legend = list(map(Key, experiment.responses, theme.CATEGORIES))
        else:
            points = experiment.space[experiment.tested]
            lesson = {trial.stimulus: trial.label for trial, _ in run.history if trial.label}
            taught.show_taught(experiment.space[list(lesson)], list(lesson.values()))
            yours.show(points, tally, experiment.responses)
        for rank, (card, match) in enumerate(zip(self._models, matches, strict=False), 1):
            card.plot.title = f"{rank}. {match.title}"
            card.show(points, match.probabilities, experiment.responses)
        bars = [Bar(m.title, m.typical_probability, theme.model_color(m.family)) for m in matches]
        self._bars.show([*bars, Bar("Guessing", 1 / tally.shape[1], theme.BASELINE)])
        self._bars.plot.note = (
            "The small maps are the four best models, simulated from your training. "
            "Each one's surest answer is in full colour, however unsure that is."
        )
