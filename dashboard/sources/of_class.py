"""A class's own results, in the forms that published people's have."""

import functools
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from catlib.arrays import Array
from catlib.canini.human_chains import HumanChains, chain_measures
from catlib.classics import Experiment
from catlib.classics.five_four import shares_called_a
from catlib.classics.six_types import BLOCK_SIZE
from catlib.core.chains import Chains
from catlib.settings import option
from catlib.stimuli.grids import grid

from ..classroom import sources
from ..classroom.records import ClassStudy


def whose_people() -> Any:
    """Declare the field `people`."""
    options = {"published": "Published"} | ({"class": "This class"} if sources.SERVING else {})
    return option("published", options, "Whose numbers the model is set beside, and fitted to.")


@functools.lru_cache(maxsize=2)
def with_class(design: Experiment, study: ClassStudy | None) -> Experiment:
    """The design with the numbers of those who have finished it, if any have."""
    if study is None:
        return design
    if study.name == "six-types":
        return replace(design, human=_errors(design, study.trials))
    tests = study.trials[study.trials.label.isna()].assign(count=1)
    # A class that never gave one of the two answers still needs a count of it.
    none = tests.assign(count=0, response=np.where(tests.response == "A", "B", "A"))
    return replace(design, human=shares_called_a(pd.concat([tests, none])))


def _errors(design: Experiment, trials: pd.DataFrame) -> Array:
    """(types, blocks); NaN for the blocks that a lecture has no time for."""
    blocks = trials.groupby("participant").cumcount() // BLOCK_SIZE + 1
    types = trials.condition.str.removeprefix("type ")
    errors = (trials.response != trials.label).groupby([types, blocks]).mean().unstack()
    return errors.reindex(design.rows, columns=design.columns).to_numpy(float)


@functools.lru_cache(maxsize=1)
def class_as_people(study: ClassStudy | None) -> HumanChains | None:
    """A study of chains, for `judge_models`; None until two chains can be held apart."""
    if study is None or len(study.whole_chains) < 2:
        return None
    trials = study.trials[study.trials.participant.isin(study.chain_of.index)]
    trials = trials.drop(columns="condition").assign(
        kept_chain=trials.participant.map(study.chain_of).astype(int),
        kept_phase=np.where(trials.label.isna(), "test", "training"),
    )
    once = trials.drop_duplicates(["participant", *study.experiment.features, "label"])
    taught, met = (table.label.count() for table in (once, trials))
    procedure = {"train_size": taught // len(study.chain_of), "repeats": round(met / taught)}

    def measure(chains: Chains, rng: Any) -> Any:
        return chain_measures(replace(chains, stimuli=grid()), rng)

    chains = study.chains
    return HumanChains(
        "class", chains, measure, lambda: trials, procedure, chains.lengths, lambda: once
    )


def chain_study(studies: dict[str, ClassStudy], stimuli: str) -> ClassStudy | None:
    """The class's chains on one stimulus set: of its forms the largest, or the "latest" round's."""
    latest = stimuli == "latest"
    return max(
        (
            each
            for each in studies.values()
            if each.whole_chains and (latest or each.experiment.key == stimuli)
        ),
        key=lambda each: (latest and each.last_round, each.chains.lengths.sum()),
        default=None,
    )
