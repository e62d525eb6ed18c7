"""How a benchmark measures and reports."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """One measurement.

    Attributes
    ----------
    peer, peer_value : another way to do the same job, measured in the same run
    at_most : the target for `value`
    times_faster : the target for `peer_value / value`
    """

    job: str
    value: float
    unit: str = "s"
    peer: str = ""
    peer_value: float | None = None
    at_most: float | None = None
    times_faster: float | None = None
    note: str = ""

    @property
    def missed(self) -> bool:
        too_slow = self.at_most is not None and self.value > self.at_most
        if self.times_faster is None or self.peer_value is None:
            return too_slow
        return too_slow or self.peer_value / self.value < self.times_faster

    def as_markdown(self) -> str:
        peer = ratio = ""
        if self.peer_value is not None:
            peer = f"{self.peer}: {self._written(self.peer_value)}"
            ratio = f"{_rounded(self.peer_value / self.value)}×"
        targets = [] if self.at_most is None else [f"≤ {self._written(self.at_most)}"]
        targets += [] if self.times_faster is None else [f"≥ {self.times_faster:,g}×"]
        target = ", ".join(targets) + (" **missed**" if self.missed else "")
        cells = (self.job, self._written(self.value), peer, ratio, target, self.note)
        return f"| {' | '.join(cells)} |"

    def _written(self, value: float) -> str:
        if self.unit == "s" and value < 1:
            return f"{_rounded(1000 * value)} ms"
        return f"{_rounded(value)} {self.unit}"


HEADER = "| job | catlib | peer | ratio | target | note |\n|---|---|---|---|---|---|"


def _rounded(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.10g}"


def seconds(work: Callable[[], object], repeats: int = 5, warm: bool = True) -> float:
    """The median wall time of `work`, after one untimed call unless `warm` is off."""
    if warm:
        work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)
