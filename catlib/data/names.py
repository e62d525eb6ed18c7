"""Columns of cells as names: of people, conditions, stimuli and categories.

Each function works on a column's few distinct values, and never on its rows one by one.
"""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Indices, Mask
from .errors import ReadError, some
from .sources import natural_key
from .tables import MISSING_WORDS, Table, clean_text

_WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,14})(\.0+)?")


@dataclass(frozen=True, eq=False)
class NameColumn:
    """Row i holds `values[codes[i]]`, or nothing if its code is -1. Every value is in use."""

    column: Any
    codes: Indices
    values: list[Any]

    @classmethod
    def read(cls, table: Table, column: Any) -> "NameColumn":
        """A column of the table, or an empty one for None. A DataFrame's values stay as given."""
        if column is None:
            return cls(None, np.full(len(table), -1), [])
        if column not in table.read_columns:
            try:
                codes, distinct = pd.factorize(table.cells[column])
            except TypeError:  # A DataFrame's cells may hold lists.
                codes, distinct = pd.factorize(table.cells[column].map(str))
            clean = clean_text if table.files else lambda value: value
            names = cls(column, codes, list(map(clean, distinct.tolist())))
            table.read_columns[column] = names.renamed(lambda value: None if value == "" else value)
        return table.read_columns[column]

    @classmethod
    def joined(cls, parts: Sequence["NameColumn"], length: int) -> "NameColumn":
        """A name for each combination of the parts' names."""
        if len(parts) == 1:
            return parts[0]
        codes = combined(np.zeros(length, dtype=np.intp), *(part.codes for part in parts))
        firsts = np.unique(codes, return_index=True)[1] if parts else [0]
        values = [" / ".join(str(part[row]) for part in parts) for row in firsts]
        return cls([part.column for part in parts], codes, values)

    def __getitem__(self, row: Any) -> Any:
        return self.values[self.codes[row]] if self.codes[row] >= 0 else None

    @property
    def filled(self) -> Mask:
        return self.codes >= 0

    def renamed(self, rename: Callable[[Any], Any]) -> "NameColumn":
        """With each value replaced; values may merge, and None empties their rows."""
        positions: dict[Any, int] = {}
        new_names = map(rename, self.values)
        moved = [
            -1 if name is None else positions.setdefault(name, len(positions)) for name in new_names
        ]
        return NameColumn(self.column, np.array([*moved, -1])[self.codes], list(positions))

    def without(self, words: Collection[Any]) -> "NameColumn":
        if not any(value in words for value in self.values):
            return self
        return self.renamed(lambda value: None if value in words else value)

    def only(self, rows: Mask) -> "NameColumn":
        """With the other rows emptied."""
        emptied = NameColumn(self.column, np.where(rows, self.codes, -1), self.values)
        return self if rows.all() else emptied.take(np.arange(len(rows)))

    def ranks(self) -> Indices:
        """Each row's place among the names in their natural order."""
        order = sorted(range(len(self.values)), key=lambda at: natural_key(self.values[at]))
        return np.argsort(order)[self.codes]

    def take(self, rows: Mask | Indices) -> "NameColumn":
        part = NameColumn(self.column, self.codes[rows], self.values)
        in_use = np.bincount(part.codes + 1, minlength=len(self.values) + 1)[1:]
        return part.without({self.values[code] for code in np.flatnonzero(in_use == 0)})

    def rows_where(self, test: Callable[[Any], Any]) -> Mask:
        """The rows whose value passes the test, which sees None for an empty row."""
        return np.array([bool(test(value)) for value in [*self.values, None]])[self.codes]

    def rows_of(self, wanted: Any) -> Mask:
        return self.rows_where(lambda value: value == wanted)

    def array(self) -> Any:
        """The rows as a pandas array: integers stay integers even where some rows are empty."""
        if self.values and all(type(value) is int for value in self.values):
            numbers = pd.array(self.values, dtype="Int64").take(self.codes, allow_fill=True)
            return numbers.to_numpy(np.int64) if self.filled.all() else numbers
        values = np.fromiter([*self.values, None], dtype=object)
        if all(isinstance(value, str) for value in self.values) and self.values:
            return pd.Series(values.tolist()).array.take(self.codes)
        return pd.Series(values[self.codes], dtype=object).infer_objects().array


def combined(*columns: Indices) -> Indices:
    """One code, from 0, for each combination of these columns' codes."""
    codes = np.zeros(len(columns[0]), dtype=np.intp)
    for column in columns:
        codes = pd.factorize(codes * (column.max(initial=0) + 2) + column)[0]
    return codes


def listed(value: Any) -> list[Any]:
    """None, one value or several, as a list."""
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return list(value)
    return [] if value is None else [value]


def spelling_key(value: Any) -> str:
    """Equal for names that differ only by case, spacing, a final point, or as 1 and 1.0 do."""
    text = " ".join(unicodedata.normalize("NFKC", str(value)).casefold().split())
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text.removesuffix(".") or text


def whole_numbers_restored(columns: Sequence[NameColumn]) -> list[NameColumn]:
    """Integers if every name in these columns is plainly one. "007" keeps them all as text."""
    values = [value for column in columns for value in column.values]
    if all(isinstance(value, str) and _WHOLE_NUMBER.fullmatch(value) for value in values):
        return [column.renamed(lambda text: int(text.partition(".")[0])) for column in columns]
    return list(columns)


def refuse_near_twins(table: Table, names: NameColumn) -> None:
    """Refuse two spellings that are probably one name, since they would count as two."""
    seen: dict[str, Any] = {}
    for value in names.values:
        twin = seen.setdefault(spelling_key(value), value)
        if twin != value:
            rare, common = sorted((twin, value), key=lambda each: names.rows_of(each).sum())
            raise ReadError(
                f"Found {rare!r} in {table.place(names.rows_of(rare).argmax(), names.column)}, but "
                f"{common!r} elsewhere. Spell them alike, or say that letter case matters.",
                match_case=True,
            )


def required_names(table: Table, column: Any, match_case: bool = False) -> NameColumn:
    """A column that names something in every row, such as the participant."""
    names = NameColumn.read(table, column)
    if not names.filled.all():
        raise ReadError(f"The column {column!r} is empty in {table.describe(~names.filled)}.")
    if table.files:
        (names,) = whole_numbers_restored([names])
        if not match_case:
            refuse_near_twins(table, names)
    return names


def settle_categories(
    table: Table,
    label: NameColumn,
    response: NameColumn,
    notes: list[str],
    missing: Any = None,
    match_case: bool = False,
) -> tuple[NameColumn, NameColumn]:
    """Labels and responses with one spelling and type for each category, and None for missing."""
    words = _missing_words(table, label, response, notes, missing)
    label, response = label.without(words), response.without(words)
    if table.files:
        written = sorted({*label.values, *response.values})
        label, response = whole_numbers_restored([label, response])
        categories = sorted({*label.values, *response.values})
        # A note is needed only if reading them as numbers changes their spelling or order.
        if list(map(str, categories)) != written:
            notes.append(f"Read the categories {some(written)} as the numbers {some(categories)}.")
    if table.files and not match_case:
        refuse_near_twins(table, label)
        taught = {spelling_key(value): value for value in label.values}
        for value in response.values:
            if (meant := taught.get(spelling_key(value), value)) != value:
                notes.append(f"Read the response {value!r} as the category {meant!r}.")
        response = response.renamed(lambda value: taught.get(spelling_key(value), value))
        refuse_near_twins(table, response)
    return label, response


def settle_labels(
    table: Table, label: NameColumn, notes: list[str], missing: Any, match_case: bool
) -> NameColumn:
    """`settle_categories` for a table that has no responses."""
    nobody = NameColumn.read(table, None)
    return settle_categories(table, label, nobody, notes, missing, match_case)[0]


def _missing_words(
    table: Table, label: NameColumn, response: NameColumn, notes: list[str], missing: Any
) -> set[Any]:
    """The values that mean "no value". NA and its like do, unless `missing` speaks of them."""
    values, keys = {*label.values, *response.values}, set(map(spelling_key, listed(missing)))
    words = {value for value in values if keys and spelling_key(value) in keys}
    decided = missing is not None and (not keys or MISSING_WORDS & set(listed(missing)))
    for word in [] if decided or not table.files else sorted(values & MISSING_WORDS):
        taught, chosen = label.rows_of(word), response.rows_of(word)
        place, alone = table.describe(taught | chosen), len(values - MISSING_WORDS) < 2
        known = (taught & chosen).sum() > max(1, taught.sum() / 2)
        if taught.any() and (known or alone or word == "None" or not label.filled.all()):
            reason = f"{word!r} in {place} could be a category or a missing value."
            raise ReadError(reason, missing=sorted(values & MISSING_WORDS - {word}))
        notes.append(f"Read {word!r} as no value in {place}.")
        words.add(word)
    return words
