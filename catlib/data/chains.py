"""Chains as a tidy table: a row for each stimulus, in each generation of each chain."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array, Indices, Mask
from ..chains import Chains
from ..inputs import as_stimuli, encode_labels, find_categories
from .layout import listed, numeric_columns, usual_column
from .names import NameColumn, required_names, settle_labels, spelling_key
from .numbers import read_features, read_numbers
from .sources import ReadError
from .tables import Table, read_table, warn_of

VERSION = 1
_PARTS = ("chain", "generation", "stimulus", "label", "seen", "guessed", "version")
_FLAGS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


def chain_table(chains: Chains, features: Sequence[str] | None = None) -> pd.DataFrame:
    """The table that `read_chains` reads. Generation 0 is the start, which nobody learned."""
    names = features or [f"feature {number + 1}" for number in range(chains.stimuli.shape[1])]
    chain, generation, stimulus = np.indices(chains.codes.shape).reshape(3, -1)
    columns = {"chain": chain, "generation": generation, "stimulus": stimulus}
    columns |= dict(zip(names, chains.stimuli[stimulus].T, strict=True))
    columns["label"] = chains.labels.ravel()
    learned = generation > 0
    if chains.seen is not None and chains.generations:
        columns["seen"] = (learned & chains.seen[chain, generation - 1, stimulus]).astype(int)
    if chains.guessed is not None and chains.generations:
        columns["guessed"] = (learned & chains.guessed[chain, generation - 1]).astype(int)
    return pd.DataFrame(columns).assign(version=VERSION)


def read_chains(source: Any, features: Sequence[Any] | None = None, **options: Any) -> Chains:
    """Read chains from a table. The arguments are those of `chains_and_notes`."""
    chains, notes = chains_and_notes(source, features, **options)
    warn_of(notes)
    return chains


def chains_and_notes(
    source: Any,
    features: Sequence[Any] | None = None,
    *,
    stimuli: Any = None,
    missing: Sequence[str] | None = None,
    match_case: bool = False,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> tuple[Chains, list[str]]:
    """Chains from a table, and a sentence for each thing that was skipped or chosen.

    The table needs `chain`, `generation` and `label`, with the features or a `stimulus` number.
    `seen` and `guessed` are optional. Rows may come in any order. Stimuli are put in the order of
    their numbers, or else of their coordinates. Longer chains are cut to the shortest.

    Parameters
    ----------
    source : as for `read_table`, as are `encoding` and `sheet`
    features : by default every other column of numbers
    stimuli : (s, d) coordinates for a table that has only `stimulus`, numbered from 0 or 1
    missing, match_case, decimal : as in `Layout`
    """
    table = read_table(source, encoding=encoding, sheet=sheet)
    notes = list(table.notes)
    version = NameColumn.read(table, table.find("version"))
    if {spelling_key(value) for value in version.values} - {str(VERSION)}:
        raise ReadError(f"{table.name} is in version {version.values}; this is version {VERSION}.")
    label = usual_column(table, "label") or usual_column(table, "response") or table.column("label")
    written = NameColumn.read(table, label)
    labels = settle_labels(table, written, notes, missing, match_case)
    if not labels.filled.all():
        hint = " If what stands there is a category, pass missing=[]." * bool(written.filled.all())
        place = table.describe(~labels.filled)
        raise ReadError(f"The column {label!r} has no label in {place}.{hint}")
    chain_names = required_names(table, table.column("chain"), match_case)
    chain, chain_order = _ranked(chain_names)
    numbers = _whole_numbers(table, "generation")
    generation = numbers - numbers.min()
    if features is None:
        features = numeric_columns(table, [*_PARTS, label, usual_column(table, "participant")])
    stimulus, space = _stimuli(table, listed(features), stimuli, decimal, notes)

    cells = pd.DataFrame({"chain": chain, "generation": generation, "stimulus": stimulus})
    if (twice := cells.duplicated().to_numpy()).any():
        raise ReadError(
            f"Found a second label for the same chain, generation and stimulus in "
            f"{table.describe(twice)}."
        )
    lengths = cells.groupby("chain")["generation"].max().to_numpy() + 1
    kept = generation < lengths.min()
    if not kept.all():
        notes.append(
            f"The shortest chain ends at generation {numbers[kept].max()}, so the others were cut "
            f"there, which left out {table.describe(~kept)}."
        )
    shape = (len(chain_order), int(lengths.min()), len(space))
    sizes = cells[kept].groupby(["chain", "generation"]).size()
    if kept.sum() != np.prod(shape, dtype=float):
        at = next(each for each in np.ndindex(shape[:2]) if sizes.get(each, 0) < len(space))
        raise ReadError(
            f"Chain {chain_order[at[0]]!r}, generation {at[1] + numbers.min()} of {table.name} "
            f"labels {sizes.get(at, 0)} of the {len(space)} stimuli. Each must label them all."
        )
    order = np.flatnonzero(kept)[np.lexsort((stimulus[kept], generation[kept], chain[kept]))]
    rows = order.reshape(shape)
    codes, categories = _ranked(labels)
    seen, guessed = (_flags(table, name) for name in ("seen", "guessed"))
    return Chains(
        space,
        categories,
        codes[rows],
        None if seen is None else seen[rows[:, 1:]],
        None if guessed is None else guessed[rows[:, 1:]].max(axis=-1),
    ), notes


def _ranked(names: NameColumn) -> tuple[Indices, tuple[Any, ...]]:
    """Each row's position among the sorted names, and those names."""
    ordered = find_categories(names.values)
    return encode_labels(names.values, ordered)[names.codes], ordered


def _whole_numbers(table: Table, name: str) -> Indices:
    column = table.column(name)
    values = read_numbers(table, [column])[:, 0]
    if (wrong := (values % 1 != 0) | (np.abs(values) > 1e9)).any():
        raise ReadError(f"A whole number is needed in {table.place(wrong.argmax(), column)}.")
    return values.astype(np.intp)


def _stimuli(
    table: Table, features: list[Any], given: Any, decimal: str | None, notes: list[str]
) -> tuple[Indices, Array]:
    """Each row's stimulus, and the (s, d) coordinates of all of them."""
    if not features:
        if given is None:
            raise ReadError(f"Found no columns of coordinates in {table.name}.")
        space, numbers = as_stimuli(given), _whole_numbers(table, "stimulus")
        numbers = numbers - (numbers.min() == 1)
        if (wrong := (numbers < 0) | (numbers >= len(space))).any():
            place = table.place(wrong.argmax(), "stimulus")
            raise ReadError(f"The number in {place} is not one of the {len(space)} stimuli.")
        return numbers, space
    coordinates = read_features(table, features, decimal, notes)
    if (column := table.find("stimulus")) is None:
        space, inverse = np.unique(coordinates, axis=0, return_inverse=True)
        return inverse.ravel(), space
    rows, _ = _ranked(required_names(table, column))
    space = coordinates[np.unique(rows, return_index=True)[1]]
    if (moved := (coordinates != space[rows]).any(axis=1)).any():
        raise ReadError(f"A stimulus has other coordinates than before in {table.describe(moved)}.")
    return rows, space


def _flags(table: Table, name: str) -> Mask | None:
    if (column := table.find(name)) is None:
        return None
    names = NameColumn.read(table, column).renamed(spelling_key).without(["na", "nan"])
    if (wrong := names.rows_where(lambda value: value and value not in _FLAGS)).any():
        raise ReadError(f"Either 1 or 0 is needed in {table.place(wrong.argmax(), column)}.")
    return names.rows_where(_FLAGS.get)
