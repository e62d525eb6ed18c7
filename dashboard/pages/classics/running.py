"""Runs and fits of any model, sized to the time that a visitor will wait."""

import threading
import time
from collections.abc import Hashable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any, NamedTuple

from catlib.analysis.classics import Experiment, Outcome
from catlib.model import Model

from ...live import Progress, in_words

FEWEST_LEARNERS = 2
FIT_SECONDS = 30
_SECONDS_A_CANDIDATE = 0.15
# Beyond this many, a model's older verdicts make way for its newer ones.
_VERDICTS_KEPT = 50


class Task(NamedTuple):
    experiment: Experiment
    model: Model[Any]
    seed: int


@dataclass(frozen=True, eq=False)
class Simulation:
    outcome: Outcome
    learners: int
    seed: int


#: A model's simulation, or the reason that it has none.
Verdict = Simulation | str


@dataclass(frozen=True)
class Found:
    """A fit's best settings so far."""

    model: Model[Any]
    final: bool = False


class _FitEnded(BaseException):
    """Unwinds a search. It is no `Exception`, so it is not taken for a bad candidate."""


class Runner:
    """Learns what a learner of each model costs, and simulates as many as there is time for."""

    def __init__(self, most_learners: int) -> None:
        self._most = most_learners
        self._seconds_a_learner: dict[Hashable, float] = {}
        self._verdicts: dict[Task, Verdict] = {}
        # One thread each, so that work which nobody waits for any more cannot pile up.
        self._simulator, self._fitter = ThreadPoolExecutor(1), ThreadPoolExecutor(1)

    def known(self, task: Task) -> Verdict | None:
        return self._verdicts.get(task)

    def can_improve(self, task: Task, seconds: float) -> bool:
        """Whether there is no verdict yet, or time for one from twice the learners."""
        verdict = self.known(task)
        if not isinstance(verdict, Simulation):
            return verdict is None
        enough = min(2 * verdict.learners, self._most)
        return verdict.learners < self._most and self._affordable(task.model, seconds) >= enough

    def simulate(self, task: Task, seconds: float) -> None:
        """Make the task's verdict `known`."""
        experiment, model, seed = task
        for oldest in list(self._verdicts)[:-_VERDICTS_KEPT]:
            if type(oldest.model) is type(model):
                self._verdicts.pop(oldest, None)
        while self.can_improve(task, seconds):
            learners, began = self._affordable(model, seconds), time.thread_time()
            try:
                outcome = experiment.run(model, learners=learners, rng=seed)
            except Exception as error:
                self._verdicts[task] = in_words(error)
                return
            taken = max(time.thread_time() - began, 1e-3)
            self._seconds_a_learner[_cost_key(model)] = taken / learners
            _ = outcome.summary  # It may take time, which the event loop should not spend.
            self._verdicts[task] = Simulation(outcome, learners, seed)

    def simulate_aside(self, task: Task, seconds: float, progress: Progress) -> Iterator[Progress]:
        return _follow(self._simulator.submit(self.simulate, task, seconds), progress, 0.02)

    def _affordable(self, model: Model[Any], seconds: float) -> int:
        cost = self._seconds_a_learner.get(_cost_key(model), seconds)
        return int(min(max(seconds / cost, FEWEST_LEARNERS), self._most))

    def fit(
        self, experiment: Experiment, model: Model[Any], seed: int
    ) -> Iterator[Found | Progress]:
        """Ever better settings: for people's numbers if there are any, or else for the effect."""
        search = experiment.seek_effect if experiment.human is None else experiment.fit
        learners = self._affordable(model, _SECONDS_A_CANDIDATE)
        began, ended, best = time.monotonic(), threading.Event(), [model]

        def watch(outcome: Outcome) -> None:
            best[0] = outcome.model or model
            if ended.is_set() or time.monotonic() > began + FIT_SECONDS:
                raise _FitEnded

        def work() -> None:
            search(model, learners=learners, rng=seed, watch=watch)

        shown = model
        try:
            for progress in _follow(self._fitter.submit(work), Progress(None, "Fitting…"), 0.25):
                yield progress
                if best[0] != shown:
                    yield Found(shown := best[0])
        except _FitEnded:
            pass
        finally:
            ended.set()
        yield Found(best[0], final=True)


def _cost_key(model: Model[Any]) -> Hashable:
    """Choices and whole numbers set what a learner costs; real numbers hardly do."""
    values = (getattr(model, name) for name in model.declared())
    return type(model), *(value for value in values if isinstance(value, str | int))


def _follow(work: Future[None], progress: Progress, interval: float) -> Iterator[Progress]:
    """Yield `progress` until the work is done, so that a newer request need not wait for it."""
    try:
        while not wait([work], interval).done:
            yield progress
        work.result()
    finally:
        work.cancel()
