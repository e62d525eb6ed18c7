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
from .sources import ReadError
from .tables import Table, clean_text

#: What R, Python, JavaScript and Excel write for "no value".
MISSING_WORDS = frozenset(
    ["NA", "<NA>", "N/A", "n/a", "#N/A", "NaN", "nan", "None", "null", "NULL", "undefined"]
)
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
        try:
            codes, distinct = pd.factorize(table.cells[column])
        except TypeError:
            raise ReadError(f"The column {column!r} must hold single values.") from None
        names = cls(column, codes, distinct.tolist())
        if table.files:
            return names.renamed(lambda text: clean_text(text) or None)
        return names.renamed(lambda value: None if value == "" else value)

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
        return self.renamed(lambda value: None if value in words else value)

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
                f"{common!r} elsewhere. Spell them alike, or pass match_case=True if they differ."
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
    missing: Iterable[str] | None = None,
    match_case: bool = False,
) -> tuple[NameColumn, NameColumn]:
    """Labels and responses with one spelling and type for each category, and None for missing."""
    if missing is not None:
        words = {missing} if isinstance(missing, str) else set(missing)
    else:
        words = _missing_words(table, label, response, notes) if table.files else set()
    label, response = label.without(words), response.without(words)
    if table.files:
        written = {*label.values, *response.values}
        label, response = whole_numbers_restored([label, response])
        categories = sorted({*label.values, *response.values})
        # As plain digits in the same order, they are the same names for every purpose.
        if list(map(str, categories)) != sorted(written):
            notes.append(
                f"Read the categories {sorted(written)[:12]} as the numbers {categories[:12]}."
            )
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
    table: Table,
    label: NameColumn,
    notes: list[str],
    missing: Iterable[str] | None,
    match_case: bool,
) -> NameColumn:
    """`settle_categories` for a table that has no responses."""
    nobody = NameColumn.read(table, None)
    return settle_categories(table, label, nobody, notes, missing, match_case)[0]


def _missing_words(
    table: Table, label: NameColumn, response: NameColumn, notes: list[str]
) -> set[str]:
    """Which of the words such as NA mean "no value" here. Some may be the names of categories."""
    values = {*label.values, *response.values}
    only_one_other = len(values - MISSING_WORDS) < 2
    words = set()
    for word in sorted(values & MISSING_WORDS):
        taught, chosen = label.rows_of(word), response.rows_of(word)
        rows = taught | chosen
        alike = (taught & chosen).sum()
        has_blanks = not all(each.filled.all() for each in (label, response) if each.values)
        if not taught.any() or (response.values and not chosen.any() and label.filled.all()):
            is_category = False
        elif has_blanks or word == "None" or (only_one_other and (alike or not response.values)):
            is_category = True
        elif alike > max(1, taught.sum() / 2):
            raise ReadError(
                f"{word!r} in {table.describe(rows)} could be a category or a missing value. "
                f"Pass missing=[] if it is a category, or missing=[{word!r}] if not."
            )
        else:
            is_category = False
        meaning, other = ("a category", [word]) if is_category else ("no value", [])
        notes.append(
            f"Read {word!r} as {meaning} in {table.describe(rows)}; missing={other} reverses that."
        )
        if not is_category:
            words.add(word)
    return words
