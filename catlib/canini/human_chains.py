"""The human experiments on which `judge_models` tries models, and what it measures of each."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Indices, Seed
from ..core.chains import ENDED, Chains
from ..core.information import mutual_information
from ..core.iteration import iterate
from ..data.datasets import Carr2020, Ferdinand2020, carr2020, ferdinand2020
from ..fitting.population import Population
from ..settings import one_of
from .cluster_counts import count_clusters
from .curves import boundaries
from .settling import LAST_GENERATIONS

CARR, EXPERIMENT_1, FERDINAND = "carr2020", "carr2020-experiment1", "ferdinand2020"
# Carr et al.'s people studied each item four times, and were asked about it once with feedback.
_CARR_REPEATS = 5
# Someone who relearned their own answers was stopped after this many rounds.
_MOST_ROUNDS_ALONE = 8
# Gibbs sweeps: enough for the mean number of clusters, though not for each learner's own.
_SWEEPS = 200


@dataclass(frozen=True, eq=False)
class HumanChains:
    """People's chains and trials, and how to put a model through the same experiment.

    Attributes
    ----------
    measure : gives a row for each chain
    ordered : gives the trials as they came, with `kept_phase` and `kept_chain`
    procedure : the options of `iterate` that teach a learner as those trials did
    longest : (chains,) the generation at which each would have been stopped
    once : the trials with each taught item once, if all were shown equally often
    """

    key: str
    chains: Chains
    measure: Callable[[Chains, Seed], pd.DataFrame]
    ordered: Callable[[], pd.DataFrame]
    procedure: dict[str, Any] = field(repr=False)
    longest: Indices | None = None
    once: Callable[[], pd.DataFrame] | None = None

    def _in_order(self, mixture: Population) -> bool:
        """Whether to teach every trial. A model that ignores order would overcount repeats."""
        return not self.once or any(k.order_matters or k.sees_answers for k in mixture.kinds)

    def trials(self, mixture: Population) -> pd.DataFrame:
        """The table that these learners are fitted to."""
        return self.once() if self.once and not self._in_order(mixture) else self.ordered()

    def run(self, mixture: Population, repeats: int, rng: Seed = None) -> Chains:
        """`repeats` chains of these learners from each of the people's starts."""
        chains = iterate(
            mixture.kinds,
            self.chains.stimuli,
            self.chains.codes[:, 0],
            chains=repeats * len(self.chains),
            generations=self.chains.generations,
            categories=range(len(self.chains.categories)),
            strata=self.chains.strata,
            shares=mixture.shares,
            guessers=mixture.guessers,
            rng=rng,
            **self.procedure | ({} if self._in_order(mixture) else {"repeats": 1}),
        )
        if self.longest is not None:
            late = np.arange(chains.generations + 1) > np.tile(self.longest, repeats)[:, None]
            chains.codes[late] = ENDED
        return replace(chains, seen=None, guessed=None)


def human_chains(data: Carr2020 | Ferdinand2020 | str, download: bool = True) -> HumanChains:
    """From a published data set, or its name."""
    if isinstance(data, Carr2020):
        return _carr(data)
    if isinstance(data, Ferdinand2020):
        return _ferdinand(data)
    if one_of("data", data, CARR, EXPERIMENT_1, FERDINAND) == FERDINAND:
        return _ferdinand(ferdinand2020(download))
    return (_carr if data == CARR else _experiment_1)(carr2020(download))


def _carr(data: Carr2020) -> HumanChains:
    def once() -> pd.DataFrame:
        chain = data.trials["participant"].map(data.participants.set_index("participant")["chain"])
        return data.trials.assign(kept_chain=chain, kept_phase="test")

    procedure = {"repeats": _CARR_REPEATS}
    return HumanChains(
        CARR, data.chains, chain_measures, lambda: data.ordered_trials, procedure, once=once
    )


def _experiment_1(data: Carr2020) -> HumanChains:
    """Each person is a chain of one, whose start is the system that they were taught."""
    trials = data.experiment1.assign(kept_chain=data.experiment1["participant"] - 1)
    test = trials[trials["kept_phase"] == "test"].sort_values(["participant", "angle", "size"])
    codes = test[["kept_category", "response"]].to_numpy(int).reshape(-1, 64, 2).swapaxes(1, 2)
    chains = replace(data.chains, codes=codes, seen=None)
    return HumanChains(
        EXPERIMENT_1,
        chains,
        chain_measures,
        lambda: trials,
        {"repeats": _CARR_REPEATS},
        once=lambda: trials.drop_duplicates(["participant", "angle", "size", "label"]),
    )


def _ferdinand(data: Ferdinand2020) -> HumanChains:
    def rounds() -> pd.DataFrame:
        # As in a simulated chain, every round has a new learner.
        number = data.trials.groupby(["kept_chain", "kept_generation"]).ngroup()
        return data.trials.assign(participant=number).drop(columns="condition")

    alone = data.table["condition"].to_numpy() == "alone"
    longest = np.where(alone, _MOST_ROUNDS_ALONE, data.chains.generations)
    return HumanChains(FERDINAND, data.chains, _ending_measures, rounds, data.procedure, longest)


def chain_measures(chains: Chains, rng: Seed = None) -> pd.DataFrame:
    """A row for each chain on a grid of angle and size, averaged over its last five generations.

    Returns
    -------
    Columns `categories` in use, `change` from the teacher (bits), `angle_use` and `size_use` (the
    mutual information of the answers with that dimension, in bits), and DPMM `clusters`.
    """
    last = chains.last_learners(LAST_GENERATIONS)
    answers = chains.codes[last]
    angle_use, size_use = (mutual_information(answers, levels) for levels in chains.stimuli.T)
    learners = {
        "categories": chains.categories_in_use()[last],
        "change": chains.change()[last[:, 1:]],
        "angle_use": angle_use,
        "size_use": size_use,
        "clusters": count_clusters(chains.stimuli, answers, sweeps=_SWEEPS, rng=rng).clusters,
    }
    return pd.DataFrame(learners).groupby(np.nonzero(last)[0]).mean()


def _ending_measures(chains: Chains, rng: Seed = None) -> pd.DataFrame:
    """For chains that stop once they settle: their last learners, mean change and length."""
    last = chains.last_learners(1)
    measures = {
        "boundaries": boundaries(chains)[last],
        "categories": chains.categories_in_use()[last],
        "change": np.nanmean(chains.change(), axis=1),
        "length": chains.lengths,
    }
    return pd.DataFrame(measures, dtype=float)
