"""Where people lie between prototypes and exemplars: the question that Canini et al. (2011) leave.

Each model is fitted to the learners of human chains, scored on chains that it was not fitted to,
and then run as chains of its own from the human starts.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..arrays import Array, Seed
from ..core.chains import Chains
from ..core.jobs import LongCall, Steps
from ..core.tasks import as_seed
from ..data.datasets import Carr2020, Ferdinand2020
from ..fitting.candidates import Candidate
from ..fitting.comparison import compare_in_full
from ..fitting.population import Population
from ..fitting.results import Fit
from ..settings import SettingError, suggestion, whole_number
from .candidates import CANDIDATES, for_one_feature
from .estimates import Estimates, saved_estimates
from .human_chains import HumanChains, human_chains

PEOPLE = "People"


@dataclass(frozen=True, eq=False)
class Verdict:
    """How the people, or one model, did.

    Attributes
    ----------
    measures : a row a chain, and a column a measure
    estimates : the settings of the simulated `chains`, and how well they predict people
    fit : the one to all the people, unless the estimates are saved ones
    """

    chains: Chains = field(repr=False)
    measures: pd.DataFrame = field(repr=False)
    estimates: Estimates | None = field(default=None, repr=False)
    fit: Fit | None = field(default=None, repr=False)

    @property
    def held_out(self) -> Array | None:
        """(chains,): the negative log likelihood of each human chain, as fitted to the others."""
        return self.estimates.held_out if self.estimates else None

    @property
    def settings(self) -> str:
        """The fitted numbers, as text."""
        found = self.estimates.parameters if self.estimates else {}
        return ", ".join(f"{name} {value:.3g}" for name, value in found.items())


@dataclass(frozen=True, eq=False)
class Verdicts:
    """The verdicts so far, by name; the people's comes first."""

    by_name: Mapping[str, Verdict]

    def __getitem__(self, name: str) -> Verdict:
        return self.by_name[name]

    def gaps(self, name: str) -> pd.Series:
        """How far each measure lies above the people's, in standard errors of the difference."""
        own, people = self[name].measures, self[PEOPLE].measures
        # A measure that is the same in every chain of both has no error, and no gap.
        return ((own.mean() - people.mean()) / np.hypot(own.sem(), people.sem())).fillna(0.0)

    def table(self) -> pd.DataFrame:
        """A row each, with the mean of every measure and its standard error over chains.

        `held_out` and `in_sample` are in nats per response. `mismatch` is the root mean square of
        the `gaps`.
        """
        rows = []
        for name, verdict in self.by_name.items():
            means, errors = verdict.measures.mean(), verdict.measures.sem()
            row = {"name": name, "simulated": name != PEOPLE}
            row |= dict.fromkeys(("held_out", "in_sample", "mismatch"), math.nan)
            if found := verdict.estimates:
                row["held_out"], row["in_sample"] = found.cost, found.in_sample / found.responses
                row["mismatch"] = math.sqrt((self.gaps(name) ** 2).mean())
            row |= {**means, **errors.add_suffix("_error"), "settings": verdict.settings}
            rows.append(row)
        return pd.DataFrame(rows).set_index("name")

    def __repr__(self) -> str:
        shown = ["held_out", "in_sample", *self[PEOPLE].measures, "mismatch"]
        return self.table()[shown].round(3).to_string(na_rep="")


@LongCall
def judge_models(
    data: Carr2020 | Ferdinand2020 | HumanChains | str,
    names: Iterable[str] | Mapping[str, Candidate] | None = None,
    *,
    refit: bool = True,
    folds: int = 3,
    repeats: int = 5,
    jobs: int | None = None,
    rng: Seed = None,
) -> Steps[Verdicts]:
    """Set models beside people. `judge_models.gradually` yields between fits.

    With one seed, a model's result does not depend on which others are judged.

    Parameters
    ----------
    data : "carr2020", "carr2020-experiment1" or "ferdinand2020", or what their loaders return
    names : some of `CANDIDATES`, by default all; or candidates of your own, by name
    refit : False takes the estimates that come with catlib, for the names that have them
    folds : of whole chains
    repeats : the chains that a model runs from each human start
    jobs : how many processes share a model's fits, as in `fit`
    """
    candidates, seed = _chosen(names), as_seed(rng)
    people = data if isinstance(data, HumanChains) else human_chains(data)
    folds = whole_number("folds", folds, 2, len(people.chains))
    repeats = whole_number("repeats", repeats, 1, 10_000)
    saved = {} if refit or isinstance(names, Mapping) else saved_estimates().get(people.key, {})
    done = {PEOPLE: Verdict(people.chains, people.measure(people.chains, seed))}
    yield Verdicts(dict(done)), 0.0
    for position, (name, candidate) in enumerate(candidates.items()):
        estimates, fit = saved.get(name), None
        if estimates is None:
            for fitted, share in _estimated(people, candidate, folds, jobs, seed):
                estimates, fit = fitted or (None, None)
                yield Verdicts(dict(done)), (position + 0.9 * share) / len(candidates)
        assert estimates
        chains = people.run(estimates.mixture, repeats, seed)
        done[name] = Verdict(chains, people.measure(chains, seed), estimates, fit)
        yield Verdicts(dict(done)), (position + 1) / len(candidates)


def _estimated(
    people: HumanChains, candidate: Candidate, folds: int, jobs: int | None, seed: int
) -> Steps[tuple[Estimates, Fit] | None]:
    if people.chains.stimuli.shape[1] == 1:
        candidate = for_one_feature(candidate)
    trials = people.trials(Population.of(candidate.model, candidate.options.get("kinds")))
    job = compare_in_full.job(
        {"model": candidate},
        trials,
        score={"phase": "test"},
        folds=folds,
        groups="kept_chain",
        starts=1,
        jobs=jobs,
        rng=seed,
    )
    for _ in job:
        yield None, job.share
    comparison = job.result()
    fit = comparison.fits["model"].parts[None]
    chain_of = trials.groupby("participant")["kept_chain"].first()
    chains = chain_of[fit.participants["participant"]].to_numpy(int)
    held_out = np.bincount(chains, -comparison.held_out["model"]).astype(float)
    counts = np.bincount(chains, fit.participants["responses"]).astype(float)
    found = Estimates(fit.mixture, fit.parameters, -fit.log_likelihood, held_out, counts)
    yield (found, fit), 1


def _chosen(names: Iterable[str] | Mapping[str, Candidate] | None) -> Mapping[str, Candidate]:
    if isinstance(names, Mapping):
        if PEOPLE in names:
            raise SettingError(f"names cannot call a model {PEOPLE!r}.")
        return names
    wanted = list(CANDIDATES) if names is None else [names] if isinstance(names, str) else [*names]
    for name in wanted:
        if name not in CANDIDATES:
            raise SettingError(f"names cannot hold {name!r}. {suggestion(name, CANDIDATES)}")
    return {name: CANDIDATES[name] for name in wanted}
