"""Which model learns the way that one participant did, and what each expects of a class."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

import catlib
from catlib.canini.fits import match_grid
from catlib.classics.procedures import match_trials, similarities_met
from catlib.core import training
from catlib.core.jobs import Job
from catlib.core.model import Model
from catlib.fitting.matches import Match, front_runners
from catlib.hong_wang.few_shot.table import match_few_shot
from catlib.stimuli.suited import suited_models

from .experiments import (
    ChainExperiment,
    ClassExperiment,
    FewShotExperiment,
    LectureExperiment,
    OwnStructure,
    Trial,
)
from .progress import COUNT_COLUMNS
from .records import as_codes
from .store import Participant

#: Log likelihoods closer than this differ only by where each search stopped.
_TIE = 0.05
_BARS = 5
_SIMULATED = 120


def lecture_models(experiment: ClassExperiment) -> list[Model[Any]]:
    """The models that stand beside a class, with settings that suit its stimuli."""
    if experiment.key == "dots":
        return [kind(specificity=0.4, metric=2) for kind in (catlib.Prototype, catlib.Exemplar)]
    suited = suited_models("plane" if isinstance(experiment, OwnStructure) else "binary")
    return [suited[name] for name in ("Prototype", "Exemplar", "Alcove", "Sustain")]


def as_training(experiment: ClassExperiment, runs: Sequence[Sequence[Trial]]) -> training.Training:
    """The trials of some runs, all of one length, as models meet them."""
    codes = {name: code for code, name in enumerate(experiment.responses)}
    items = [[trial.stimulus for trial in run] for run in runs]
    labels = [[codes.get(str(trial.label), training.UNTAUGHT) for trial in run] for run in runs]
    return training.Training(experiment.space, np.array(items), np.array(labels), len(codes))


def rankings(run: Participant) -> Job[list[Match]]:
    """Fits the models to a finished run, and ranks them."""
    experiment = run.experiment
    tally = experiment.tally((t.phase, t.stimulus, a.response) for t, a in run.history)
    if isinstance(experiment, FewShotExperiment):
        return match_few_shot.job(experiment.stimuli, tally)
    if isinstance(experiment, ChainExperiment):
        items = [trial.stimulus for trial in run.trials if trial.label]
        return match_grid.job(experiment.key, items, as_codes(run.taught)[items], tally)
    responses = np.array([experiment.responses.index(str(each.response)) for each in run.answers])
    trials = as_training(experiment, [run.trials])
    return match_trials.job(trials, responses, lecture_models(experiment))


def verdict(matches: list[Match]) -> str:
    leaders = [match.title for match in front_runners(matches)]
    if not leaders:
        return "No model predicts your answers clearly better than guessing."
    tied = sum(matches[0].log_likelihood - match.log_likelihood < _TIE for match in matches)
    if tied > 1:
        return f"No single best fit: the first {tied} models predict your answers equally well."
    best, *close = leaders
    if not close:
        return f"Best fit: {best}, by a clear margin."
    others = "; ".join(close) if len(close) < 3 else f"the next {len(close)}"
    return f"Best fit: {best}. Too close to rule out: {others}."


def for_screen(matches: list[Match]) -> dict[str, Any]:
    """The verdict, and a bar for each of the best models and for guessing."""
    bars = [(match.title, round(match.typical_probability, 2)) for match in matches[:_BARS]]
    return {
        "verdict": verdict(matches),
        "bars": [*bars, ("Guessing", 1 / matches[0].tally.shape[1])],
    }


@functools.lru_cache(maxsize=16)
def simulated_counts(experiment: LectureExperiment) -> list[tuple[Any, pd.DataFrame]]:
    """Each model, and the `answer_counts` to expect of it in a class of simulated students."""
    taught = [experiment.deal(number) for number in range(_SIMULATED)]
    runs = [experiment.plan(each, np.random.default_rng(seed)) for seed, each in enumerate(taught)]
    trials = as_training(experiment, runs)
    scored = np.array([trial.phase == experiment.last_phase for trial in runs[0]])
    index = pd.MultiIndex.from_arrays(
        [np.repeat(taught, scored.sum()), trials.items[:, scored].ravel()], names=COUNT_COLUMNS[:2]
    )
    responses, found = pd.Index(experiment.responses, name="response"), []
    for model in lecture_models(experiment):
        chances = model.choose(similarities_met(model, trials))[:, scored].reshape(len(index), -1)
        expected = pd.DataFrame(chances, index, responses).groupby(COUNT_COLUMNS[:2]).sum()
        found.append((model, expected.stack().rename("count").reset_index()))
    return found
