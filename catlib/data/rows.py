"""Picking the trials out of a lab's table, and joining them to a table of stimuli."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..arrays import Indices, Mask
from ..settings import suggestion
from .layout import Layout, listed, stimulus_stem
from .names import MISSING_WORDS, NameColumn, required_names, spelling_key
from .sources import ReadError
from .tables import Table


def matching_rows(table: Table, wanted: Mapping[Any, Any]) -> Mask:
    """The rows that hold one of the wanted values in every column named."""
    rows = np.ones(len(table), dtype=bool)
    for name, values in wanted.items():
        names = NameColumn.read(table, table.column(name))
        keys = {spelling_key("" if value is None else value) for value in listed(values) or [None]}
        for key in keys - {spelling_key(value) for value in names.values} - {""}:
            known = suggestion(key, names.values[:30])
            raise ReadError(f"No row has {key!r} in the column {name!r}. {known}")
        matched = [spelling_key(value) in keys for value in [*names.values, ""]]
        rows &= np.array(matched)[names.codes]
    return rows


def coalesced(table: Table, wanted: Any) -> NameColumn:
    """One column of names from any number of columns, of which each row fills at most one."""
    alone = len(listed(wanted)) == 1
    parts = [NameColumn.read(table, table.column(name, alone)) for name in listed(wanted)]
    if alone:
        return parts[0]
    codes = np.full(len(table), -1)
    values: list[Any] = []
    for part in parts:
        part = part.without(MISSING_WORDS)
        if (clash := part.filled & (codes >= 0)).any():
            raise ReadError(
                f"More than one of the columns {listed(wanted)} is filled in "
                f"{table.describe(clash)}. Name only the ones that you mean."
            )
        codes = np.where(part.filled, part.codes + len(values), codes)
        values += part.values
    return NameColumn(wanted, codes, values).renamed(lambda value: value)


def trial_rows(
    table: Table, layout: Layout, stimuli: Table | None, label: NameColumn, response: NameColumn
) -> Mask:
    """The rows with a label, a response or a stimulus. The rest are instructions and markers."""
    found = label.without(MISSING_WORDS).filled | response.without(MISSING_WORDS).filled
    shown = layout.features if stimuli is None else [layout.stimulus]
    for name in [*shown, *layout.counts.values()]:
        doubtful = np.flatnonzero(~found)
        cells = table.cells[table.column(name)].iloc[doubtful]
        found[doubtful] = cells.notna() & ~cells.isin(["", *MISSING_WORDS])
    return found


def stimulus_rows(table: Table, layout: Layout, stimuli: Table) -> Indices:
    """Each trial's row of the stimulus table, by its name or else by its picture's file name."""
    shown = required_names(table, table.column(layout.stimulus), match_case=True)
    keys = NameColumn.read(stimuli, stimuli.column(layout.stimulus_key))
    lookups: list[tuple[Any, dict[str, list[int]]]] = [(str, {}), (stimulus_stem, {})]
    for row in np.flatnonzero(keys.filled):
        for spell, rows in lookups:
            rows.setdefault(spell(keys.values[keys.codes[row]]), []).append(int(row))
    found = []
    for name in shown.values:
        matches = next((rows[spell(name)] for spell, rows in lookups if spell(name) in rows), [])
        if len(matches) != 1:
            places = " and ".join(stimuli.place(row) for row in matches[:2])
            problem = f"could be either of {places}" if matches else f"is not in {stimuli.name}"
            place = table.place(shown.rows_of(name).argmax(), shown.column)
            raise ReadError(
                f"The stimulus {name!r} in {place} {problem}. Each stimulus needs one row there; "
                "filter out rows that are not trials."
            )
        found.append(matches[0])
    return np.array(found)[shown.codes]
