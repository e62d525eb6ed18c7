"""The record of iterated-learning chains, and what can be read from it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from .arrays import Array, Indices, Mask
from .information import label_counts, variation_of_information
from .inputs import Names, decode_labels

_BLOCK_CELLS = 2**16


@dataclass(frozen=True, eq=False)
class Chains:
    """Chains of learners, human or simulated.

    Attributes
    ----------
    stimuli : (s, d)
    categories : the k labels
    codes : (chains, generations + 1, s) positions among the categories; the start comes first
    seen : (chains, generations, s) whether each learner was taught each item, if that is known
    guessed : (chains, generations) whether each learner guessed throughout, if that is known
    """

    stimuli: Array = field(repr=False)
    categories: Names
    codes: Indices = field(repr=False)
    seen: Mask | None = field(default=None, repr=False)
    guessed: Mask | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def generations(self) -> int:
        return self.codes.shape[1] - 1

    @cached_property
    def labels(self) -> np.ndarray:
        """(chains, generations + 1, s): every learner's answers, after the start."""
        return decode_labels(self.codes, self.categories)

    def change(self) -> Array:
        """(chains, generations): variation of information from the generation before, in bits."""
        if not self.generations:
            return np.empty((len(self), 0))
        return self._by_blocks(lambda codes: variation_of_information(codes[:, 1:], codes[:, :-1]))

    def distance_from_start(self) -> Array:
        """(chains, generations + 1): variation of information from the start, in bits."""
        return self._by_blocks(lambda codes: variation_of_information(codes, codes[:, :1]))

    def categories_in_use(self) -> Indices:
        """(chains, generations + 1)"""
        count = len(self.categories)
        return self._by_blocks(lambda codes: np.count_nonzero(label_counts(codes, count), axis=-1))

    def _by_blocks(self, measure: Callable[[Indices], np.ndarray]) -> np.ndarray:
        """A measure takes some 30 times the memory of its codes, so it gets a few at a time."""
        blocks = min(self.codes.size // _BLOCK_CELLS + 1, max(len(self), 1))
        return np.concatenate([measure(block) for block in np.array_split(self.codes, blocks)])
