"""Slow work that keeps its progress when a control interrupts it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, TypeVar

from .live import Progress, paced

Step = TypeVar("Step")


class Resumable(Generic[Step]):
    """The newest of some ever better results. The first is worked out at once.

    A view that caches one by its inputs pays nothing when a control does not affect them.

    Parameters
    ----------
    share : how much of the work a result stands for, from 0 to 1
    """

    def __init__(self, steps: Iterator[Step], share: Callable[[Step], float]) -> None:
        self._steps, self._share = steps, share
        self._failure: Exception | None = None
        self.latest = next(steps)

    @property
    def share(self) -> float:
        return self._share(self.latest)

    def remaining(self) -> Iterator[Step]:
        # A generator that has failed would otherwise pass for one that has finished.
        if self._failure:
            raise self._failure
        try:
            for step in self._steps:
                self.latest = step
                yield step
        except Exception as error:
            self._failure = error
            raise


def resumed(
    work: Sequence[Resumable[Any]], result: Callable[[], Step]
) -> Iterator[Step | Progress]:
    """`result` at once, and again as the work goes on."""
    yield result()
    steps = (result() for each in work for _ in each.remaining())
    yield from paced(steps, lambda _: Progress(sum(each.share for each in work) / len(work)), 0.2)
