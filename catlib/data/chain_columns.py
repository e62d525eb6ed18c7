"""Chains as long columns, with an entry for each answer of each learner, and back."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..arrays import Array, Indices
from ..core.chains import ENDED, Chains
from ..core.inputs import Names, decode_labels, find_categories
from ..core.iteration import MAX_TRIALS
from .names import combined
from .tables import name_key

#: The column that lists the categories, where the labels alone would give fewer or another order.
ALL_CATEGORIES = "all_categories"
# These columns are always conditions. Another is one only if some chains share a value of it.
_CONDITIONS = ("learner", "condition", "stimuli", "simulated")


def as_columns(parts: Sequence[Chains], features: Sequence[str] | None) -> Iterator[dict[str, Any]]:
    """The columns of each part, with the chains of all the parts numbered in turn."""
    first, repeated = 0, any(part.shown is not None for part in parts)
    for part in parts:
        names = features or [f"feature {number + 1}" for number in range(part.stimuli.shape[1])]
        chain, generation, stimulus = at = np.nonzero(part.codes != ENDED)
        columns: dict[str, Any] = {"chain": first + chain}
        columns |= {"generation": generation, "stimulus": stimulus}
        columns |= dict(zip(names, part.stimuli[stimulus].T, strict=True))
        columns["label"] = decode_labels(part.codes[at], part.categories)
        if part.seen is not None:
            columns["seen"] = np.insert(part.seen, 0, False, axis=1)[at].astype(int)
        if repeated:
            columns["times_shown"] = 1 if part.shown is None else part.shown[chain, stimulus]
        if part.guessed is not None:
            columns["guessed"] = np.insert(part.guessed, 0, False, axis=1)[at[:2]].astype(int)
        if part.strata is not None:
            columns["stratum"] = part.strata[stimulus]
        used = find_categories(part.categories[code] for code in np.unique(part.codes[at]))
        if len(part) and used != tuple(part.categories):
            columns[ALL_CATEGORIES] = json.dumps(part.categories, default=str)
        yield {**columns, **part.about}
        first += len(part)


def from_columns(
    stimuli: Array,
    categories: Names,
    names: Names,
    columns: Mapping[str, Any],
    about: Mapping[str, Any],
) -> Chains:
    """Chains in which every learner must label every stimulus once.

    Parameters
    ----------
    columns : `chain` (a position in `names`), `generation`, `stimulus` and `code`, and perhaps
        `seen`, `times_shown`, `guessed` and `stratum`. The lowest generation is the start.
    """
    present, chain = np.unique(columns["chain"], return_inverse=True)
    chain_names, start = tuple(names[each] for each in present), columns["generation"].min()
    at = chain, columns["generation"] - start, columns["stimulus"]
    _check_whole(*at[:2], len(stimuli), chain_names, start)

    def laid_out(name: str, filler: Any, kind: Any) -> np.ndarray:
        array = np.full((len(chain_names), at[1].max() + 1, len(stimuli)), filler, kind)
        array[at] = columns[name]
        return array

    codes = laid_out("code", ENDED, np.min_scalar_type(-len(categories)))
    seen = laid_out("seen", False, bool)[:, 1:] if "seen" in columns else None
    guessed = laid_out("guessed", False, bool)[:, 1:].max(axis=-1) if "guessed" in columns else None
    strata = laid_out("stratum", 0, np.intp)[0, 0] if "stratum" in columns else None
    if strata is not None and (strata[at[2]] != columns["stratum"]).any():
        raise ValueError("A stimulus must have the same stratum in every row.")
    shown = laid_out("times_shown", 1, np.intp)[:, 0] if "times_shown" in columns else None
    if shown is not None and (shown[at[::2]] != columns["times_shown"].clip(1, MAX_TRIALS)).any():
        raise ValueError(
            f"times_shown must be from 1 to {MAX_TRIALS:,}, and the same for a stimulus in every "
            "generation of a chain."
        )
    return Chains(stimuli, categories, codes, seen, guessed, strata, about, shown)


def _check_whole(chain: Indices, generation: Indices, size: int, names: Names, start: int) -> None:
    learners, counts = np.unique(chain * (generation.max() + 1) + generation, return_counts=True)
    chains, generations = np.divmod(learners, generation.max() + 1)
    expected = np.arange(len(chains)) - np.searchsorted(chains, chains)
    counts[generations != expected] = 0
    if (short := counts < size).any():
        at = short.argmax()
        raise ValueError(
            f"Chain {names[chains[at]]!r}, generation {expected[at] + start} labels {counts[at]} "
            f"of the {size} stimuli. Each must label them all, but a chain may end early."
        )


def condition_name(column: Any) -> str:
    """A column's key in `Chains.about`: ours, however it is spelled, or else its own name."""
    return name_key(column) if name_key(column) in _CONDITIONS else str(column)


def find_conditions(
    chain: Indices, columns: Mapping[Any, Indices], notes: list[str]
) -> list[tuple[dict[Any, int], Indices]]:
    """Groups of whole chains: a row that holds each one's value of each column, and its rows.

    An empty cell, whose code is -1, takes the value of its chain: a start often has none.
    """
    sources = {}
    for name, codes in columns.items():
        filled, source = np.flatnonzero(codes >= 0), np.zeros(chain.max() + 1, dtype=np.intp)
        source[chain], source[chain[filled]] = np.arange(len(chain)), filled
        named = condition_name(name) in _CONDITIONS
        if (codes[filled] != codes[source[chain[filled]]]).any():
            notes += [f"{name!r} changes within a chain, so it was not used."] if named else []
        elif len(filled) and (named or codes.max() < max(chain.max(), 1)):
            sources[name] = source
    values = (columns[name][source] for name, source in sources.items())
    group = combined(np.zeros(chain.max() + 1, dtype=np.intp), *values)
    return [
        (
            {name: source[first] for name, source in sources.items()},
            np.flatnonzero(group[chain] == group[first]),
        )
        for first in np.sort(np.unique(group, return_index=True)[1])
    ]


def find_features(
    places: Sequence[Indices],
    columns: Mapping[Any, tuple[Indices, Array]],
    known: Collection[Any],
    described: int,
) -> tuple[list[Any], list[Any]]:
    """The columns that are functions of the stimulus, and the others that vary within a chain.

    Parameters
    ----------
    places : the codes of each row's chain, generation and stimulus; -1 if there is no such column
    columns : each one's codes, and its numbers
    known : the only columns that may be constant, or count a learner's rows beside another
    described : how many stimuli have coordinates from elsewhere, which a counter cannot displace
    """
    chain, learner = places[0] + 1, combined(places[0], places[1])
    sizes, order = np.bincount(learner), learner.argsort(kind="stable")
    position = np.arange(len(order)) - np.repeat(sizes.cumsum() - sizes, sizes)
    stimuli_of_chain = np.zeros(chain.max() + 1, dtype=np.intp)
    np.maximum.at(stimuli_of_chain, chain, sizes[learner])
    ranks = {}
    for name, (codes, numbers) in columns.items():
        if name in known or _varies(codes[codes >= 0], chain[codes >= 0]):
            # Every learner meets the same values of a coordinate, and so has the same sum.
            sums = np.unique(np.bincount(learner, codes**2))
            ranks[name] = len(sums), name not in known and np.ptp(numbers[order] - position) == 0
    found, stimulus = set[Any](), combined(chain, places[2])
    placed = places[2].max() + 1 == described > 0
    for name, (_, counts_rows) in sorted(ranks.items(), key=lambda each: each[1]):
        codes = columns[name][0]
        finer, most = combined(stimulus, codes), max(stimuli_of_chain.sum(), stimulus.max() + 1)
        # A coordinate with a stray cell is kept, so that reading it names that cell. But a score
        # of 0 or 1 may be almost constant.
        strays = 1 + most // 100 if np.ptp(codes) > 1 else 0
        if finer.max() < most + strays and not (counts_rows and (found or placed)):
            found, stimulus = found | {name}, finer
    return [name for name in ranks if name in found], [name for name in ranks if name not in found]


def _varies(codes: Indices, chain: Indices) -> bool:
    return len(codes) > 0 and combined(chain, codes).max() >= len(np.unique(chain))
