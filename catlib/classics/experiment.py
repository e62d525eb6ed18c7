"""What every classic experiment offers: run a model, test the effect, and fit."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from ..arrays import Array, Seed
from ..core.model import Model
from ..core.tasks import as_seed
from ..fitting.search import minimise
from ..fitting.space import usual_free_of_learner
from ..settings import whole_number

#: The most learners of one condition that a run simulates.
MAX_LEARNERS = 10_000
#: A search for the effect is content when every claim is ahead of its mark by this much.
CLEAR_LEAD = 0.1
# The most evaluations for each free setting, from each start. More would only fit sampling noise.
_RUNS_A_SETTING = 20

Watcher = Callable[["Outcome"], None]


@dataclass(frozen=True)
class Claim:
    """One ordering that people show.

    Attributes
    ----------
    lead : by how much it is so; negative if the opposite is
    needed : the lead that counts, so that a tie or sampling noise does not
    """

    statement: str
    lead: float
    needed: float = 0.01

    def __post_init__(self) -> None:
        object.__setattr__(self, "lead", float(self.lead))

    @property
    def holds(self) -> bool:
        return self.lead > self.needed


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a model did in an experiment; or people, if `model` is None.

    Attributes
    ----------
    values : (rows, columns), as the experiment names them; NaN where nothing was published
    """

    experiment: "Experiment"
    model: Model[Any] | None
    values: Array = field(repr=False)

    @cached_property
    def summary(self) -> Array:
        """(rows,): see `Experiment.summarize`."""
        return self.experiment.summarize(self.values)

    @cached_property
    def claims(self) -> list[Claim]:
        return self.experiment.claims(self)

    @property
    def gets_effect(self) -> bool:
        return all(claim.holds for claim in self.claims)

    @property
    def residuals(self) -> Array:
        """Its differences from people, at each published point."""
        human = self.experiment.human
        if human is None:
            raise ValueError("This experiment has no human data; see `Experiment.with_people`.")
        return (self.values - human)[~np.isnan(human)]

    @property
    def sse(self) -> float:
        return float(self.residuals @ self.residuals)

    def table(self) -> pd.DataFrame:
        """The values, with named rows and columns."""
        design = self.experiment
        rows = pd.Index(design.rows, name=design.row_name)
        return pd.DataFrame(self.values, rows, pd.Index(design.columns, name=design.column_name))


@dataclass(frozen=True, eq=False)
class Experiment(ABC):
    """A design with two categories, and the orderings that people showed in it.

    Attributes
    ----------
    human : people's values, once `with_people` has supplied them
    """

    human: Array | None = field(default=None, repr=False)

    title: ClassVar[str]
    citation: ClassVar[str]
    feature_count: ClassVar[int]
    #: The names of the values' two axes, and of the places along each.
    row_name: ClassVar[str]
    column_name: ClassVar[str]
    rows: ClassVar[Sequence[Hashable]]
    columns: ClassVar[Sequence[Hashable]]
    #: Enough learners in each condition for a steady verdict.
    usual_learners: ClassVar[int] = 100

    @abstractmethod
    def measure(self, model: Model[Any], learners: int, rng: np.random.Generator) -> Array:
        """The values, averaged over learners."""

    @abstractmethod
    def claims(self, outcome: Outcome) -> list[Claim]:
        """The ordinal test."""

    def summarize(self, values: Array) -> Array:
        """One number for each row: its mean, unless the experiment says otherwise."""
        return values.mean(axis=1)

    def obstacle(self, model: Model[Any]) -> str:
        """Why the model cannot take part, or "" if it can."""
        return ""

    def with_people(self, download: bool = True) -> Self:
        """This experiment with people's values, where it has any. See `catlib.datasets`."""
        return self

    @cached_property
    def people(self) -> Outcome | None:
        return None if self.human is None else Outcome(self, None, self.human)

    def run(self, model: Model[Any], *, learners: int | None = None, rng: Seed = None) -> Outcome:
        """Simulate `learners` in each condition, each with its own order of trials."""
        if obstacle := self.obstacle(model):
            raise ValueError(obstacle)
        given = self.usual_learners if learners is None else learners
        learners = whole_number("learners", given, 1, MAX_LEARNERS)
        return Outcome(self, model, self.measure(model, learners, np.random.default_rng(rng)))

    def fit(self, model: Model[Any], free: Sequence[str] | None = None, **search: Any) -> Outcome:
        """The outcome of the settings with the least squared error from people.

        Parameters
        ----------
        free : the settings to vary; by default the real numbers that `catlib.fit` would, but lapse
        learners, rng : as in `run`. Every candidate meets the same learners' trials.
        starts : the search begins at `model`, and then at `starts - 1` random settings
        watch : called with the best outcome so far after each run; it may raise to stop
        """
        design = self if self.human is not None else self.with_people()
        if design.human is None:
            raise ValueError(f"We have no human numbers for {self.title}; use `seek_effect`.")
        return design._search(lambda each: each.residuals, lambda _: True, model, free, **search)

    def seek_effect(
        self, model: Model[Any], free: Sequence[str] | None = None, **search: Any
    ) -> Outcome:
        """The outcome of the settings that show the effect best, or of `model` if none does.

        Arguments are as in `fit`.
        """

        def shortfalls(outcome: Outcome) -> Array:
            leads = np.array([claim.lead - claim.needed for claim in outcome.claims])
            # Meeting every claim comes before meeting any of them by more.
            return np.maximum(CLEAR_LEAD - leads, 0) + 100 * np.maximum(0.005 - leads, 0)

        return self._search(shortfalls, lambda each: each.gets_effect, model, free, **search)

    def _search(
        self,
        misses: Callable[[Outcome], Array],
        acceptable: Callable[[Outcome], bool],
        model: Model[Any],
        free: Sequence[str] | None,
        *,
        learners: int | None = None,
        starts: int = 3,
        rng: Seed = None,
        watch: Watcher = lambda outcome: None,
    ) -> Outcome:
        seed = as_seed(rng)
        best = self.run(model, learners=learners, rng=seed)
        least = float(np.sum(misses(best) ** 2))

        def loss(candidate: Model[Any]) -> Array:
            nonlocal best, least
            outcome = self.run(candidate, learners=learners, rng=seed)
            residuals = misses(outcome)
            if acceptable(outcome) and (residuals @ residuals < least or not acceptable(best)):
                best, least = outcome, float(residuals @ residuals)
            watch(best)
            return residuals

        if free is None:
            free = [name for name in usual_free_of_learner(model) if name != "lapse"]
        minimise(
            loss,
            model,
            free,
            features=self.feature_count,
            starts=starts,
            smooth=not model.stochastic,
            max_evaluations=_RUNS_A_SETTING * (len(free) + 1),
            jobs=1,
            rng=seed,
        )
        return best
