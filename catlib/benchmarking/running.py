"""The whole table as a job that can be stopped, spread over a cluster, and taken up again."""

import contextlib
import dataclasses
import hashlib
import inspect
from collections.abc import Iterable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Seed
from ..core.jobs import LongCall, Steps
from ..core.model import Model
from ..core.tasks import Tasks, as_seed, attempt
from ..fitting.candidates import Candidate, Entries, Entry, as_candidate, named_entries
from ..fitting.space import as_names, usual_free
from ..models import available_models
from ..models.bayesian_rules import BayesianRules
from ..models.dynamic_exemplar import DynamicExemplar
from ..settings import SettingError, suggestion
from .baselines import BASELINES
from .experiments import EXPERIMENTS, Split
from .results import Cell, Results
from .scoring import people_of, score


def built_in_models() -> dict[str, Entry]:
    """Each of catlib's own at its defaults, and two variants."""
    found: dict[str, Entry] = {
        name: kind() for name, kind in available_models().items() if _is_ours(kind)
    }
    found["Bayesian stripes"] = BayesianRules(form="stripes")
    # A control: how much of its lead is left when it is not told people's answers?
    free = [name for name in usual_free(DynamicExemplar(), 2) if name != "own_answers"]
    return found | {"Dynamic without answers": Candidate(DynamicExemplar(own_answers=0), free)}


@LongCall
def benchmark(
    models: Entries | None = None,
    data: str | Iterable[str] | None = None,
    *,
    file: str | Path | None = None,
    jobs: int | None = None,
    rng: Seed = 0,
) -> Steps[pd.DataFrame]:
    """Score models on published responses that they were not fitted to.

    Parameters
    ----------
    models : a list, or a dict by name; by default all the built-in ones. A `Candidate` says which
        settings are `free`, in place of the usual ones.
    data : names of experiments, such as "conaway2017"; by default all 13. Each is downloaded once.
    file : each cell is saved there as it is finished, and those already there are not done again
    jobs : how many processes, as joblib's `n_jobs`; it does not change the result
    rng : decides the folds, which are the same for every model

    Returns
    -------
    A row for each experiment and model, and then for its baselines.

    held_out_nats, error : the negative log likelihood per response, and its standard error over
        people, chains or stimuli
    behind, behind_error : the same for its difference from the best of these models
    sees_answers : whether the score conditions on the person's earlier answers
    shows_effect : whether the fitted model, answering by itself, has the experiment's effect
    failure : why there is no score
    """
    named = named_entries(built_in_models() if models is None else models)
    entries = {name: as_candidate(entry) for name, entry in named.items()}
    if any(name in BASELINES or each.options.keys() - {"free"} for name, each in entries.items()):
        raise SettingError(f"models can have no option but free, and no name among {BASELINES}.")
    names = as_names(EXPERIMENTS if data is None else data, "data")
    for name in set(names or [""]) - EXPERIMENTS.keys():
        raise SettingError(f"There is no experiment {name!r}. {suggestion(name, EXPERIMENTS)}")
    path = None if file is None else Path(file)
    results = open_results(path, as_seed(rng))
    wanted = [(name, model) for name in names for model in (*entries, *BASELINES)]

    signatures, tasks = {name: _signature(model) for name, model in entries.items()}, {}
    # The scores of a model as it once was go from every experiment, so that no row mixes the two.
    for (name, model), cell in list(results.cells.items()):
        unsure = not cell.signature and name in names
        if model in signatures and (unsure or cell.signature not in ("", signatures[model])):
            del results.cells[name, model]
    for name in names:
        if waiting := [model for model in entries if (name, model) not in results.cells]:
            split = Split.of(name, results.seed)
            results.samples[name], cells = people_of(split)
            results.cells |= {(name, baseline): cell for baseline, cell in cells.items()}
            for model in waiting:
                tasks[name, model] = partial(_cell, entries[model], split, signatures[model])

    def saved() -> pd.DataFrame:
        if path:
            results.write(path)
        return results.table(wanted)

    keys = list(tasks)
    yield saved(), 0.0 if tasks else 1.0
    for job in Tasks([*tasks.values()], lambda done: {keys[at]: done[at] for at in done}, jobs):
        results.cells |= job.result()
        yield saved(), job.share


def open_results(path: Path | None, seed: int) -> Results:
    """What a run has saved so far, if this run may add to it."""
    fresh = Results(version("catlib-dashboard"), seed)
    if path is None or not path.exists():
        return fresh
    results = Results.open(path)
    if (results.version, results.seed) != (fresh.version, seed):
        raise ValueError(
            f"{path} has results of catlib {results.version} with the seed {results.seed}, which "
            f"do not mix with those of {fresh.version} with the seed {seed}. Name another file."
        )
    return results


def _cell(entry: Candidate, split: Split, signature: str) -> Cell:
    cell = attempt(score, entry.model, split, entry.options.get("free"))
    if isinstance(cell, str):
        # Without a signature it is tried again by the next run.
        return Cell([], failure=cell or "It failed.")
    return dataclasses.replace(cell, signature=signature)


def _is_ours(kind: type) -> bool:
    return kind.__module__.startswith("catlib.")


def _signature(entry: Candidate) -> str:
    """Its settings and, for a user's model, its file and its answers; empty without a file."""
    code = f"{entry.model.as_code()} {entry.options or ''}".strip()
    if _is_ours(type(entry.model)):
        return code
    with contextlib.suppress(OSError, TypeError):
        source = Path(inspect.getfile(type(entry.model))).read_bytes()
        answers = str(attempt(_sample_answers, entry.model)).encode()
        return f"{code} {hashlib.sha256(source + answers).hexdigest()[:16]}"
    return ""


def _sample_answers(model: Model[Any]) -> Any:
    """They change with code that its file imports, or that was loaded before the file changed."""
    rng = np.random.default_rng(0)
    learner = model.learn(stimuli := rng.normal(size=(12, 2)), np.arange(12) % 2, rng=rng)
    in_turn = model.recall_trials(learner.training, np.arange(12)[None] > 1, rng)
    return np.round([*learner.predict_proba(0.9 * stimuli), *in_turn[0, 2:]], 6).tolist()
