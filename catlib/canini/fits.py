"""Fitting models to chains, as for Table 1 of Canini et al. (2011), or to one learner."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..arrays import Array, Indices, Seed
from ..core.chains import Chains
from ..core.jobs import LongCall, Steps
from ..core.model import Model
from ..fitting.intervals import intervals
from ..fitting.matches import Match, closest_match, ranking
from ..fitting.maximum_likelihood import fit
from ..fitting.results import Fit
from ..fitting.simulation import chain_trials
from ..models.exemplar import Exemplar
from ..stimuli.sets import STIMULUS_SETS
from ..stimuli.suited import suited_models
from .presets import TABLE_1, prototype_for
from .study import run_study


def fit_table_1(chains: Chains, metric: float = 1, rng: Seed = None) -> dict[str, Fit]:
    """The prototype and exemplar models, each mixed with guessers: one row of Table 1.

    Parameters
    ----------
    metric : 1 for separable dimensions, 2 for integral ones
    """
    trials, generator = chain_trials(chains), np.random.default_rng(rng)
    models: dict[str, Model[Any]] = {
        "prototype": prototype_for(metric),
        "exemplar": Exemplar(metric=metric, pooling="mean"),
    }
    return {name: fit(model, trials, _free(model), rng=generator) for name, model in models.items()}


def recover_table_1(
    learner: str = "exemplar", *, level: float = 0.95, rng: Seed = None
) -> pd.DataFrame:
    """Simulate the paper's 800 learners from Table 1, and fit each stimulus set afresh.

    Returns
    -------
    A row a parameter: `stimuli`, `parameter`, `true`, `estimate`, and the profile interval from
    `low` to `high`.
    """
    generator = np.random.default_rng(rng)
    tables = []
    for key, chains in run_study(learner, rng=generator).chains[learner].items():
        preset = TABLE_1[learner][key]
        free = _free(preset.model)
        settings = {name: getattr(preset.model, name) for name in free[:-1]}
        # No search starts from the truth.
        start = preset.model.replace(**dict.fromkeys(settings, 1))
        table = intervals(
            fit(start, chain_trials(chains), free, rng=generator), "profile", level=level
        )
        true = table["parameter"].map(settings | {"guessers": preset.guessers})
        tables.append(table.assign(stimuli=STIMULUS_SETS[key].title, true=true))
    columns = ["stimuli", "parameter", "true", "estimate", "low", "high"]
    return pd.concat(tables, ignore_index=True)[columns]


def _free(model: Model[Any]) -> list[str]:
    own = ["specificity"] if isinstance(model, Exemplar) else []
    return [*own, "response_scaling", "guessers"]


@LongCall
def match_grid(
    stimulus_set: str,
    items: ArrayLike,
    labels: ArrayLike,
    tally: Array,
    models: Iterable[Model[Any]] | None = None,
) -> Steps[list[Match]]:
    """Rank models on one learner of Canini et al.'s procedure, the best first.

    Only response scaling and lapse are fitted, so every model has the same freedom. A model to
    which order matters studies every trial; the others study each item once.

    Parameters
    ----------
    stimulus_set : a key of `STIMULUS_SETS`
    items, labels : (n,) the stimulus and category code of each training trial, in order
    tally : (64, k) the test answers
    models : by default all: Table 1's prototype and exemplar models, and the others as suit a grid
    """
    space = STIMULUS_SETS[stimulus_set].space
    shown: Indices = np.asarray(items)
    once = np.sort(np.unique(shown, return_index=True)[1])
    models = list(_every_model(stimulus_set) if models is None else models)

    def match(model: Model[Any]) -> Match:
        trials = slice(None) if model.order_matters else once
        lesson = space[shown[trials]], np.asarray(labels)[trials]
        learner = model.learn(*lesson, categories=range(tally.shape[1]), rng=0)
        return closest_match(model, learner.log_similarity(space), tally)

    yield from ranking(map(match, models), len(models))


def _every_model(stimulus_set: str) -> Iterator[Model[Any]]:
    presets = [TABLE_1[name][stimulus_set].model for name in ("prototype", "exemplar")]
    yield from presets
    # The person's own trials supply the repetition.
    given = {"metric": STIMULUS_SETS[stimulus_set].metric, "passes": 1}
    for model in suited_models("grid").values():
        if type(model) not in map(type, presets):
            yield model.replace(**{name: given[name] for name in given.keys() & model.declared()})
