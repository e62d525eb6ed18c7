"""Tables of stimuli: a row a stimulus, a column a feature, and perhaps a label and a name."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Array
from ..inputs import Names
from .layout import listed, numeric_columns, usual_column
from .names import NameColumn, settle_labels
from .numbers import is_numeric, read_features
from .sources import ReadError
from .tables import read_table


@dataclass(frozen=True, eq=False)
class StimulusTable:
    """What `read_stimuli` returns. `model.learn(table.stimuli, table.labels)` learns it.

    Attributes
    ----------
    stimuli : (n, d)
    features : the names of the d columns
    labels : (n,) with None for an unlabelled row; None if no row has a label
    names : (n,) what each stimulus is called, if a column says
    notes : what was skipped or chosen, as sentences to show the user
    """

    stimuli: Array = field(repr=False)
    features: Names
    labels: np.ndarray | None = field(repr=False)
    names: np.ndarray | None = field(repr=False)
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.stimuli)


def read_stimuli(
    source: Any,
    features: Sequence[Any] | None = None,
    *,
    label: Any = ...,
    missing: Sequence[str] | None = None,
    match_case: bool = False,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> StimulusTable:
    """Read a table of stimuli, such as a scaling solution or a network's embeddings.

    Parameters
    ----------
    source : as for `read_table`, as are `encoding` and `sheet`
    features : by default every column of numbers that is not a label, a name or a row number
    label : the column of labels, or None. By default it is the one with a usual name such as
        "label" or "category", or else the only column of text in which values repeat.
    missing, match_case, decimal : as in `Layout`
    """
    table = read_table(source, encoding=encoding, sheet=sheet)
    notes = list(table.notes)
    chosen = listed(features)
    name = usual_column(table, "stimulus", [*chosen, label])
    taken = {table.find(each) for each in [*chosen, name]}
    texts = [each for each in table.columns if each not in taken and not is_numeric(table, each)]
    if label is ...:
        label = usual_column(table, "label", [*chosen, name])
        repeating = [
            each for each in texts if 1 < len(NameColumn.read(table, each).values) < len(table)
        ]
        if label is None and len(repeating) == 1:
            label = repeating[0]
            notes.append(f"Took the column {label!r} as the labels.")
    elif label is not None:
        label = table.column(label)
    if name is None:
        name = next((each for each in texts if each != label), None)
    if features is None:
        chosen = numeric_columns(table, [label, name])
        if unused := [each for each in table.columns if each not in {*chosen, label, name}]:
            notes.append(f"Left out the column(s) {unused}.")
    if not chosen:
        raise ReadError(f"Found no column of numbers in {table.name} to use as a feature.")

    stimuli = read_features(table, chosen, decimal, notes)
    labels = settle_labels(table, NameColumn.read(table, label), notes, missing, match_case)
    names = NameColumn.read(table, name)
    return StimulusTable(stimuli, tuple(chosen), _objects(labels), _objects(names), tuple(notes))


def _objects(column: NameColumn) -> np.ndarray | None:
    return np.fromiter([*column.values, None], object)[column.codes] if column.values else None
