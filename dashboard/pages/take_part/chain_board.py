"""A few of the class's chains drawn large, and curves that summarize them all."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

import catlib
from catlib.canini.curves import Columns, curve_columns
from catlib.stimuli.structures import STRUCTURES
from catlib.stimuli.suited import suited_models

from ... import theme
from ...classroom.database import Database
from ...classroom.experiments import ChainExperiment
from ...classroom.progress import ChainProgress, chain_progress
from ...classroom.records import as_codes
from ...classroom.rounds import Cohort
from ...layout import button, grid, row, set_visible
from ...plots.chain_rows import ChainRows
from ..chains.shared import MeasureCards

ROWS = 4
_FEWEST_COLUMNS = 6
_MODEL_CHAINS = 200


class ChainBoard:
    """`redraw` is called when other chains are asked for."""

    def __init__(self, redraw: Callable[[], None]) -> None:
        self._first, self._redraw = 0, redraw
        self._rows = ChainRows("class", "Chains of people in this class", label_width=0.5)
        self._measures = MeasureCards()
        self._pager = row(
            button("Previous chains", lambda: self._turn(-ROWS)),
            button("Next chains", lambda: self._turn(ROWS)),
        )
        chains = grid(self._rows.plot, self._pager, rows=(1, 0))
        self.widget = grid(chains, grid(*self._measures.plots[:2], rows=(1.3, 1)), columns=(1.7, 1))

    def _turn(self, step: int) -> None:
        self._first += step
        self._redraw()

    @staticmethod
    def read(database: Database, cohort: Cohort, now: float, people: Any) -> Any:
        progress = chain_progress(database, cohort, now)
        begun = progress.chains[progress.chains.lengths > 0]
        curves = list(_model_curves(cohort.experiment))
        if people:
            curves.append(
                ("Carr et al.'s people (4 categories)", theme.MUTED, _published_curves(people))
            )
        if len(begun):
            curves.append(("This class", theme.PEOPLE, curve_columns(begun)))
        return progress, curves

    def show(self, experiment: Any, reading: Any) -> None:
        progress, curves = reading
        count = len(progress.numbers)
        self._first %= max(-(-count // ROWS), 1) * ROWS
        shown = slice(self._first, self._first + ROWS)
        columns = max(progress.chains.generations + 2, _FEWEST_COLUMNS)
        # Empty rows and columns keep the first few maps from filling the card.
        padding = [(0, ROWS - len(progress.codes[shown])), (0, 0), (0, 0)]
        self._rows.show(
            np.pad(progress.codes[shown, :columns], padding, constant_values=-1),
            experiment.stimuli,
            row_labels=list(map(str, progress.numbers[shown])),
            marks=np.pad(progress.in_training[shown, :columns], padding),
        )
        self._rows.plot.note = _caption(progress, self._first, experiment)
        set_visible(self._pager, count > ROWS)
        most = max(int(table["mean"][table["measure"] == "categories"][0]) for *_, table in curves)
        self._measures.show(curves, most)


def _caption(progress: ChainProgress, first: int, experiment: ChainExperiment) -> str:
    count, lengths = len(progress.numbers), progress.chains.lengths
    if not count:
        return (
            "Each row will be a chain of people, and each square how one of them sorts the shapes."
        )
    across, down = experiment.stimuli.axis_names
    which = f"{first + 1} to {min(first + ROWS, count)} of {count:,} chains, longest first. "
    return (
        f"{which if count > ROWS else ''}People in a chain: {lengths.mean():.1f} on average, and "
        f"{lengths.max()} at most. {across.capitalize()} runs across, and {down} down. White dots "
        "mark what is being taught now. The curves summarize every chain."
    )


@functools.lru_cache(maxsize=16)
def _model_curves(experiment: ChainExperiment) -> list[tuple[str, str, Columns]]:
    """Simulated chains with the class's starts and size of lesson."""
    starts = [each.labels for each in STRUCTURES.values()]
    start = as_codes(experiment.design) if experiment.design else np.array(starts)
    sizes: dict[str, Any] = {"chains": _MODEL_CHAINS, "train_size": experiment.train_size, "rng": 0}
    return [
        (f"{name} (simulated)", theme.model_color(name), curve_columns(chains))
        for name in ("Prototype", "Exemplar")
        for chains in [
            catlib.iterate(suited_models("grid")[name], experiment.space, start, **sizes)
        ]
    ]


@functools.lru_cache(maxsize=1)
def _published_curves(people: Any) -> Columns:
    return curve_columns(people.chains)
