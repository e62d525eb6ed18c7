"""A job made of independent tasks, which joblib can spread over processes or a cluster."""

import functools
import os
import pickle
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Seed
from ..settings import SettingError, whole_number
from .jobs import Job, NothingFinished, Result, Steps


def attempt(task: Callable[..., Result], *arguments: Any) -> Result | str:
    """A task's result, or else why it failed, so that one failure does not stop the rest."""
    try:
        return task(*arguments)
    except Exception as error:
        return str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"


@dataclass(frozen=True)
class After:
    """A task that is given the values of the `count` tasks before it, and so waits for them."""

    count: int
    work: Callable[[list[Any]], Any]


Task = Callable[[], Any] | After


def as_seed(rng: Seed) -> int:
    """One whole number that stands for `rng`, to be recorded and handed to every task."""
    if rng is None or isinstance(rng, np.random.Generator | np.random.SeedSequence):
        return int(np.random.default_rng(rng).integers(2**53))
    return whole_number("rng", rng)


class Tasks(Job[Result]):
    """Tasks, and a way to make a result from those that have finished. Each task is a step.

    Parameters
    ----------
    tasks : each carries its own seed, so neither their order nor their place changes a number
    assemble : makes the result from the finished tasks' values, by position
    jobs : joblib's `n_jobs`; None follows `joblib.parallel_config`, and so is 1 by default
    """

    def __init__(
        self,
        tasks: Sequence[Task],
        assemble: Callable[[dict[int, Any]], Result],
        jobs: int | None = None,
    ) -> None:
        if jobs is not None and not whole_number("jobs", jobs, -1):
            raise SettingError("jobs must be a number of processes, or -1 for one a core, not 0.")
        super().__init__(self._run_tasks)
        self.tasks, self.assemble, self.jobs, self.total = tasks, assemble, jobs, len(tasks)
        self.parts: Sequence[Tasks[Any]] = ()
        self._finished: dict[int, Any] = {}

    @classmethod
    def of_jobs(
        cls,
        parts: Sequence["Tasks[Any]"],
        assemble: Callable[[list[Any]], Result],
        jobs: int | None,
    ) -> "Tasks[Result]":
        """Several jobs as one. `assemble` gets their results, with None for the unfinished."""
        ends = np.cumsum([0] + [part.total for part in parts]).tolist()

        results: list[Any] = [None] * len(parts)

        def assemble_all(finished: dict[int, Any]) -> Result:
            for number, (part, first) in enumerate(zip(parts, ends, strict=False)):
                own = range(first, first + part.total)
                if results[number] is None and all(at in finished for at in own):
                    results[number] = part.assemble({at - first: finished[at] for at in own})
            return assemble(results.copy())

        tasks = [task for part in parts for task in part.tasks]
        whole = cls(tasks, assemble_all, jobs)
        whole.parts = parts
        return whole

    def __iter__(self) -> Iterator[Job[Result]]:
        try:
            yield from super().__iter__()
        finally:
            # Workers must not carry on with tasks that nobody waits for.
            with self._turn, warnings.catch_warnings():
                warnings.filterwarnings("ignore", ".*adjusting the input task iterator")
                steps, self._steps, self.finished = self._steps, None, self.done == self.total
                if isinstance(steps, Generator):
                    steps.close()

    def _run_tasks(self) -> Steps[None]:
        import joblib

        waits = [at for at, task in enumerate(self.tasks) if isinstance(task, After)]
        for first, stop in zip([0, *waits], [*waits, self.total], strict=True):
            waiting = [
                joblib.delayed(_numbered)(at, _Sealed(self._ready(at, self._finished)))
                for at in range(first, stop)
                if at not in self._finished
            ]
            workers = joblib.Parallel(
                self.jobs,
                return_as="generator_unordered",
                initializer=_end_with,
                initargs=(os.getpid(),),
            )
            for at, value in workers(waiting):
                self._finished[at] = value
                yield None, len(self._finished) / self.total

    def _ready(self, at: int, finished: dict[int, Any]) -> Callable[[], Any]:
        task = self.tasks[at]
        if not isinstance(task, After):
            return task
        return functools.partial(task.work, [finished[each] for each in range(at - task.count, at)])

    def result(self) -> Result:
        """The result so far, or `NothingFinished`."""
        if self.total and not self.done:
            raise NothingFinished("No part of this job has finished yet.")
        return self.assemble(dict(sorted(self._finished.copy().items())))

    def first_part(self) -> Any:
        """For a job made of jobs, the result so far of the first of them, finished or not."""
        first = self.parts[0]
        return first.assemble(
            {at: got for at, got in sorted(self._finished.items()) if at < first.total}
        )

    def run_here(self) -> Result:
        """Do all of it in this thread, as part of another job's task."""
        finished: dict[int, Any] = {}
        for at in range(self.total):
            finished[at] = self._ready(at, finished)()
        return self.assemble(finished)


def _end_with(parent_id: int) -> None:
    """Have this worker end when its parent does. A parent that is killed cannot tell it to."""
    import psutil

    def watch() -> None:
        try:
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        finally:
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


class _Sealed(functools.partial[Any]):
    """A task that is unpickled only as it runs. A Dask worker dies if that fails any sooner."""

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle

        task = functools.partial(self.func, *self.args, **self.keywords)
        return functools.partial, (_unsealed, cloudpickle.dumps(task))


def _unsealed(pickled: bytes) -> Any:
    try:
        task = pickle.loads(pickled)
    except ModuleNotFoundError as error:
        raise ValueError(
            f"A worker cannot import {error.name}. On a Dask cluster, first send it your file: "
            f"client.upload_file('{error.name}.py')."
        ) from None
    return task()


def _numbered(position: int, task: Callable[[], Any]) -> tuple[int, Any]:
    return position, task()
