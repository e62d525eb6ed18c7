"""Runs and fits of any model, sized to the time that a visitor will wait."""

import threading
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any, TypeVar

from catlib.analysis.classics import Experiment, Outcome
from catlib.model import Model

from ...live import Progress

FEWEST_LEARNERS = 2
FIT_SECONDS = 30
_SECONDS_A_CANDIDATE = 0.15

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Simulation:
    outcome: Outcome
    learners: int
    seed: int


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
        self._seconds_a_learner: dict[type, float] = {}

    def affordable(self, model: Model[Any], seconds: float) -> int:
        cost = self._seconds_a_learner.get(type(model), seconds)
        return int(min(max(seconds / cost, FEWEST_LEARNERS), self._most))

    def can_improve(self, model: Model[Any], learners: int, seconds: float) -> bool:
        enough = min(2 * learners, self._most)
        return learners < self._most and self.affordable(model, seconds) >= enough

    def simulate(
        self, experiment: Experiment, model: Model[Any], seed: int, seconds: float
    ) -> Simulation:
        while True:
            learners, began = self.affordable(model, seconds), time.thread_time()
            outcome = experiment.run(model, learners=learners, rng=seed)
            self._seconds_a_learner[type(model)] = max(time.thread_time() - began, 1e-3) / learners
            if not self.can_improve(model, learners, seconds):
                _ = outcome.summary  # It may take time, which the event loop should not spend.
                return Simulation(outcome, learners, seed)

    def fit(
        self, experiment: Experiment, model: Model[Any], seed: int
    ) -> Iterator[Found | Progress]:
        """Ever better settings: for people's numbers if there are any, or else for the effect."""
        search = experiment.seek_effect if experiment.human is None else experiment.fit
        learners = self.affordable(model, _SECONDS_A_CANDIDATE)
        began, ended, best = time.monotonic(), threading.Event(), [model]

        def watch(outcome: Outcome) -> None:
            best[0] = outcome.model or model
            if ended.is_set() or time.monotonic() > began + FIT_SECONDS:
                raise _FitEnded

        def work() -> None:
            search(model, learners=learners, rng=seed, watch=watch)

        shown = model
        try:
            for progress in in_background(work, Progress(None, "Fitting…"), 0.25):
                yield progress
                if best[0] != shown:
                    yield Found(shown := best[0])
        except _FitEnded:
            pass
        finally:
            ended.set()
        yield Found(best[0], final=True)


def in_background(
    work: Callable[[], Value], progress: Progress, interval: float = 0.02
) -> Generator[Progress, None, Value]:
    """Yield `progress` until `work` is done, so that a newer request need not wait for it."""
    worker = ThreadPoolExecutor(1)
    future = worker.submit(work)
    worker.shutdown(wait=False)
    while not wait([future], interval).done:
        yield progress
    return future.result()
