"""Fig. 4 of Canini et al. (2011): the clusters in the last five generations' answers.

Each call gives a table with a row a bar: `stimuli`, `who`, `simulated`, `settings`, the fields of
`ClusterSummary`, and `converged`. `.gradually` yields the table as it fills in.
"""

import dataclasses
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Mask, Seed
from ..core.chains import ENDED, Chains
from ..core.iteration import iterate
from ..core.jobs import LongCall, Steps
from ..stimuli.grids import grid
from ..stimuli.sets import STIMULUS_SETS
from ..stimuli.structures import STRUCTURES
from .cluster_counts import ClusterCounts, count_clusters, grid_dpmm
from .fits import fit_table_1
from .presets import Preset
from .settling import LAST_GENERATIONS
from .study import Study

#: The paper runs each model four times from each of four starts.
MODEL_CHAINS = 4 * len(STRUCTURES)


@LongCall
def people_clusters(
    chains: Chains, *, metric: float = 1, strata: Any = None, sweeps: int = 1000, rng: Seed = None
) -> Steps[pd.DataFrame]:
    """Observed chains, beside chains of the paper's two models after fitting them to these.

    The observed learners come in the paper's three groups: all; those whom at most one model takes
    for guessers; and those whom neither does. Without `chains.seen` nothing can be fitted, and
    there is only the first row.

    Parameters
    ----------
    metric : as in `fit_table_1`
    strata : as in `iterate`; by default the chains' own
    """
    generator = np.random.default_rng(rng)
    parts = 1 if chains.seen is None else 3
    simulated = bool(chains.about.get("simulated"))
    for counts, share in _count(chains, sweeps, generator):
        yield _bars(counts, {"all": True}, simulated=simulated), share / parts
    if chains.seen is None:
        return
    fits = fit_table_1(chains, metric, generator)
    guessing = np.array([each.participants["guessing"] > 0.5 for each in fits.values()])
    counted = chains.last_learners(LAST_GENERATIONS)[:, 1:]
    votes = guessing.sum(axis=0)[counted[chains.reached[:, 1:]]]
    groups = {"all": votes >= 0, "no sure guessers": votes <= 1, "no guessers": votes == 0}
    options = {"strata": strata, "sweeps": sweeps, "rng": generator}
    models = [
        model_clusters.job(Preset(each.model, each.guessers), chains, name=name, **options)
        for name, each in fits.items()
    ]
    observed = [(_bars(counts, groups, simulated=simulated), 1.0)]
    yield from _one_after_another([observed, *(job.steps() for job in models)])


@LongCall
def model_clusters(
    preset: Preset,
    like: Chains,
    *,
    name: str = "",
    strata: Any = None,
    sweeps: int = 1000,
    rng: Seed = None,
) -> Steps[pd.DataFrame]:
    """One row: chains of a model with the starts, lengths and training of the chains `like`.

    It runs each start equally often, in at least 16 chains.
    """
    generator, repeats = np.random.default_rng(rng), math.ceil(MODEL_CHAINS / len(like))
    chains = iterate(
        preset.model,
        like.stimuli,
        like.codes[:, 0],
        categories=range(len(like.categories)),
        generations=like.generations,
        chains=len(like) * repeats,
        train_size=like.train_size,
        strata=like.strata if strata is None else strata,
        guessers=preset.guessers,
        frequencies=like.shown,
        rng=generator,
    )
    chains.codes[~np.tile(like.reached, (repeats, 1))] = ENDED
    groups = {name or type(preset.model).__name__: True}
    settings = f"{preset.model.as_code()}, guessers={preset.guessers}"
    for counts, share in _count(chains, sweeps, generator):
        yield _bars(counts, groups, settings=settings), share


@LongCall
def study_clusters(study: Study, *, sweeps: int = 1000, rng: Seed = None) -> Steps[pd.DataFrame]:
    """A row for each stimulus set and learner of a study, from 16 chains as in the paper."""
    generator = np.random.default_rng(rng)

    def part(key: str, name: str) -> Steps[pd.DataFrame]:
        for counts, share in _count(study.chains[name][key][:MODEL_CHAINS], sweeps, generator):
            yield _bars(counts, {name: True}, stimuli=STIMULUS_SETS[key].title), share

    yield from _one_after_another(
        [part(key, name) for key in STIMULUS_SETS for name in study.chains]
    )


def _count(chains: Chains, sweeps: int, rng: np.random.Generator) -> Steps[ClusterCounts]:
    answers = chains.codes[chains.last_learners(LAST_GENERATIONS)]
    # All 8 x 8 sets share one prior. The rectangles crowd together in their log space, so theirs
    # would otherwise be far narrower, and their counts not comparable.
    model = grid_dpmm(grid()) if chains.stimuli.shape == grid().shape else None
    return count_clusters.job(chains.stimuli, answers, sweeps=sweeps, model=model, rng=rng).steps()


def _bars(
    counts: ClusterCounts,
    groups: Mapping[str, Mask | bool],
    *,
    stimuli: str = "",
    simulated: bool = True,
    settings: str = "",
) -> pd.DataFrame:
    rows = []
    for who, keep in groups.items():
        summary = counts.summary(keep)
        row = {"stimuli": stimuli, "who": who, "simulated": simulated, "settings": settings}
        rows.append(row | dataclasses.asdict(summary) | {"converged": summary.converged})
    return pd.DataFrame(rows)


def _one_after_another(
    parts: Sequence[Iterable[tuple[pd.DataFrame, float]]],
) -> Steps[pd.DataFrame]:
    finished: list[pd.DataFrame] = []
    for done, part in enumerate(parts):
        for table, share in part:
            yield pd.concat([*finished, table], ignore_index=True), (done + share) / len(parts)
        finished.append(table)
