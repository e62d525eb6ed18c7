"""The record of iterated-learning chains, and what can be read from it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Array, Indices, Mask
from .display import Plottable
from .information import label_counts, variation_of_information
from .inputs import Names, decode_labels

#: The code of every stimulus in the generations after a chain has ended.
ENDED = -1
_BLOCK_CELLS = 2**16


@dataclass(frozen=True, eq=False)
class Chains(Plottable):
    """Chains of learners, human or simulated. They may differ in length.

    Past the end of a chain its codes are `ENDED`, its labels None and its measures NaN.
    `chains[3]` and `chains[:5]` are `Chains` too.

    Attributes
    ----------
    stimuli : (s, d) as the models see them
    categories : the k labels
    codes : (chains, generations + 1, s) positions among the categories; the start comes first
    seen : (chains, generations, s) whether each learner was taught each item, if that is known
    guessed : (chains, generations) whether each learner guessed throughout, if that is known
    strata : (s,) the groups from which training items were drawn evenly, if they were
    about : what is known of all these chains, such as "learner", "simulated", "condition" and
        "stimuli" (a key of `STIMULUS_SETS`)
    shown : (chains, s) how many times a learner who is taught an item sees it, if not just once
    """

    stimuli: Array = field(repr=False)
    categories: Names
    codes: Indices = field(repr=False)
    seen: Mask | None = field(default=None, repr=False)
    guessed: Mask | None = field(default=None, repr=False)
    strata: Indices | None = field(default=None, repr=False)
    about: Mapping[str, Any] = field(default_factory=dict)
    shown: Indices | None = field(default=None, repr=False)

    _drawn_by = "plot_chains"

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, which: Any) -> "Chains":
        rows = np.atleast_1d(np.arange(len(self))[which])
        return self._part(rows, self.lengths[rows].max() if len(rows) else self.generations)

    def until(self, generation: int) -> "Chains":
        """The chains without their later generations."""
        return self._part(slice(None), generation)

    def _part(self, rows: Indices | slice, last: int) -> "Chains":
        seen, guessed = (
            None if known is None else known[rows, :last] for known in (self.seen, self.guessed)
        )
        codes = self.codes[rows, : last + 1]
        shown = None if self.shown is None else self.shown[rows]
        return replace(self, codes=codes, seen=seen, guessed=guessed, shown=shown)

    @property
    def generations(self) -> int:
        """The learners of the longest chain."""
        return self.codes.shape[1] - 1

    @property
    def reached(self) -> Mask:
        """(chains, generations + 1): whether each chain got as far as each generation."""
        return self.codes[..., 0] != ENDED

    @property
    def lengths(self) -> Indices:
        """(chains,): the learners of each chain."""
        return self.reached.sum(axis=1) - 1

    @property
    def train_size(self) -> int | None:
        """How many items a learner was taught, on average, if that is known."""
        if self.seen is None or not self.generations:
            return None
        return max(round(self.seen.sum() / self.lengths.sum()), 1)

    def last_learners(self, count: int) -> Mask:
        """(chains, generations + 1): the last `count` learners of each chain, never its start."""
        first = np.maximum(self.lengths - count + 1, 1)
        return self.reached & (np.arange(self.generations + 1) >= first[:, None])

    @cached_property
    def labels(self) -> np.ndarray:
        """(chains, generations + 1, s): every learner's answers, after the start."""
        if self.reached.all():
            return decode_labels(self.codes, self.categories)
        return decode_labels(self.codes, (*self.categories, None))

    def change(self) -> Array:
        """(chains, generations): variation of information from the generation before, in bits."""
        if not self.generations:
            return np.empty((len(self), 0))
        return self._measure(lambda codes: variation_of_information(codes[:, 1:], codes[:, :-1]))

    def distance_from_start(self) -> Array:
        """(chains, generations + 1): variation of information from the start, in bits."""
        return self._measure(lambda codes: variation_of_information(codes, codes[:, :1]))

    def categories_in_use(self) -> np.ndarray:
        """(chains, generations + 1)"""
        count = len(self.categories)
        return self._measure(lambda codes: np.count_nonzero(label_counts(codes, count), axis=-1))

    def _measure(self, measure: Callable[[Indices], np.ndarray]) -> np.ndarray:
        # A measure takes some 30 times the memory of its codes, so it gets a few at a time.
        count = min(self.codes.size // _BLOCK_CELLS + 1, max(len(self), 1))
        blocks = np.array_split(self.codes, count)
        values = np.concatenate([measure(np.maximum(block, 0)) for block in blocks])
        reached = self.reached[:, -values.shape[1] :]
        return values if reached.all() else np.where(reached, values, np.nan)


def pool_chains(parts: Sequence[Chains]) -> Chains:
    """Several `Chains` as one, with the first one's coordinates and what is true of them all."""
    first, longest = parts[0], max(part.generations for part in parts)
    if len(parts) == 1:
        return first
    if len({(len(part.stimuli), part.categories) for part in parts}) > 1:
        raise ValueError("Only chains with the same categories and number of stimuli are pooled.")

    def stacked(name: str, filler: Any) -> Any:
        arrays = []
        for part in parts:
            if (array := getattr(part, name)) is None:
                return None
            padding = [(0, 0), (0, longest - part.generations), (0, 0)][: array.ndim]
            arrays.append(np.pad(array, padding, constant_values=filler))
        return np.concatenate(arrays)

    strata = {None if part.strata is None else tuple(part.strata) for part in parts}
    mixed = differences(parts)
    shown = np.concatenate(
        [np.ones_like(p.codes[:, 0], np.intp) if p.shown is None else p.shown for p in parts]
    )
    return replace(
        first,
        codes=stacked("codes", ENDED),
        seen=stacked("seen", False),
        guessed=stacked("guessed", False),
        shown=shown if (shown != 1).any() else None,
        strata=first.strata if len(strata) == 1 else None,
        about={name: value for name, value in first.about.items() if name not in mixed},
    )


def differences(parts: Sequence[Chains]) -> dict[str, list[Any]]:
    """The values of everything in `about` on which some parts differ."""
    names = dict.fromkeys(name for part in parts for name in part.about)
    values = {name: list(dict.fromkeys(part.about.get(name) for part in parts)) for name in names}
    return {name: each for name, each in values.items() if len(each) > 1}


def chains_where(parts: Sequence[Chains], wanted: Mapping[str, Sequence[Any]]) -> list[Chains]:
    """The parts whose `about` has one of the wanted values, as text, under every name."""
    chosen = list(parts)
    for name, values in wanted.items():
        known = list(dict.fromkeys(str(part.about[name]) for part in parts if name in part.about))
        for value in sorted(set(map(str, values)) - set(known)):
            raise ValueError(f"No chain has {value!r} as its {name!r}. There are {known}.")
        chosen = [part for part in chosen if str(part.about.get(name)) in map(str, values)]
    if not chosen:
        raise ValueError(f"No chain has that {' and that '.join(wanted)} together.")
    return chosen
