"""Trial-by-trial answers of models that learn the same from their items in any order.

Such a model need learn each distinct history only once, and can take hundreds in one batch.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from ..arrays import Array, Indices, Mask
from ..core.jobs import stop_if_cancelled
from ..core.training import UNTAUGHT, Training

Result = TypeVar("Result")

# The most histories in a batch, and the most numbers in their stimuli.
_BATCH_SIZE, _BATCH_CELLS = 256, 2**20


@dataclass(frozen=True, eq=False)
class Batch:
    """h histories, and the stimuli that are asked about after each.

    Attributes
    ----------
    learners, lengths : (h,) each is so many leading slots of this learner
    probes : (h, m) rows of the pool, padded with repeats
    """

    learners: Indices
    lengths: Indices
    probes: Indices

    def training(self, trials: Training) -> Training:
        count = self.lengths.max()
        before = np.arange(count) < self.lengths[:, None]
        labels = np.where(before, trials.labels[self.learners, :count], UNTAUGHT)
        items = trials.items[self.learners, :count]
        return Training(trials.pool, items, labels, trials.category_count)


@dataclass(frozen=True, eq=False)
class Histories:
    """The distinct sets of labelled items that come before scored trials.

    Attributes
    ----------
    places : (b, n) where each scored trial lies among all the batches' probes, laid end to end
    """

    batches: list[Batch]
    places: Indices

    @classmethod
    def of(cls, trials: Training, scored: Mask) -> "Histories":
        return kept(trials, "histories", scored.tobytes(), lambda: cls._found(trials, scored))

    @classmethod
    def _found(cls, trials: Training, scored: Mask) -> "Histories":
        # Hash each history as a sum of random codes for (item, label), which ignores their order.
        shape = len(trials.pool), trials.category_count - UNTAUGHT
        codes = np.random.default_rng(0).integers(2**64, size=shape, dtype=np.uint64)
        codes[:, 0] = 0
        terms = codes[trials.items, trials.labels.astype(np.intp) - UNTAUGHT]
        learners, slots = np.nonzero(scored)
        names = (terms.cumsum(axis=1) - terms)[scored]
        _, firsts, histories = np.unique(names, return_index=True, return_inverse=True)
        pairs, asked = np.unique(histories * shape[0] + trials.items[scored], return_inverse=True)
        owners, probes = np.divmod(pairs, shape[0])
        counts = np.bincount(owners)
        starts, offsets = counts.cumsum() - counts, np.zeros_like(counts)
        batches, used = [], 0
        for chosen in _batched(slots[firsts], counts, trials.feature_count):
            width = counts[chosen].max()
            columns = starts[chosen, None] + np.arange(width) % counts[chosen, None]
            batches.append(Batch(learners[firsts[chosen]], slots[firsts[chosen]], probes[columns]))
            offsets[chosen], used = used + width * np.arange(len(chosen)), used + columns.size
        places = np.zeros(scored.shape, np.intp)
        places[scored] = asked + (offsets - starts)[histories]
        return cls(batches, places)

    def trainings(self, trials: Training) -> Iterator[Training]:
        for batch in self.batches:
            stop_if_cancelled()
            yield batch.training(trials)

    def recall(
        self, trials: Training, recall: Callable[[Any, Array], Array], memories: Iterable[Any]
    ) -> Array:
        """(b, n, k) from a model's `recall`, and its memory of each of `trainings`."""
        found = [
            recall(memory, trials.pool[batch.probes]).reshape(-1, trials.category_count)
            for batch, memory in zip(self.batches, memories, strict=True)
        ]
        return np.concatenate([*found, np.zeros((1, trials.category_count))])[self.places]


def _batched(lengths: Indices, counts: Indices, features: int) -> Iterator[Indices]:
    """Histories that are alike in length and in their number of probes, so padding costs little."""
    magnitudes = np.frexp(counts)[1]
    for magnitude in np.unique(magnitudes):
        (alike,) = np.nonzero(magnitudes == magnitude)
        alike = alike[np.argsort(-lengths[alike], kind="stable")]
        while len(alike):
            cells = (lengths[alike[0]] + counts[alike[0]]) * features
            size = min(1 + _BATCH_CELLS // cells, _BATCH_SIZE)
            yield alike[:size]
            alike = alike[size:]


def kept(trials: Training, name: str, key: Hashable, make: Callable[[], Result]) -> Result:
    """What `make` gives, made again for these trials only when `key` has changed.

    A fit asks about the same trials at hundreds of settings.
    """
    last = trials.derived.get(name)
    if last is None or last[0] != key:
        last = trials.derived[name] = key, make()
    return last[1]
