"""The columns of a trials table as codes and numbers, with faults named by row."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array, Indices, Mask
from ..core.inputs import Names, as_labels, encode_labels, find_categories
from ..data.layout import KEPT, ROLES
from ..data.trials import feature_columns
from ..settings import SettingError, shown, suggestion

#: More categories than this in one condition means that the wrong column was chosen.
MAX_CATEGORIES = 1000
_FEATURE_RULE = f"Any column but {', '.join(ROLES)} is a feature, unless named {KEPT}..."


def checked_features(trials: pd.DataFrame) -> Names:
    if not isinstance(trials, pd.DataFrame):
        raise ValueError(
            f"trials must be a DataFrame from read_trials, not {type(trials).__name__}."
        )
    for name in ("participant", "label", "response"):
        if name not in trials.columns:
            raise ValueError(f"The trials lack the column {name!r}. {suggestion(name, trials)}")
    if not trials.columns.is_unique:
        raise ValueError(f"The column {trials.columns[trials.columns.duplicated()][0]!r} repeats.")
    features = tuple(feature_columns(trials))
    if not features or trials.empty:
        raise ValueError("The trials need at least one row and one feature column.")
    for name in trials[list(features)].select_dtypes(["datetime", "datetimetz", "timedelta"]):
        raise ValueError(f"The column {name!r} holds times. {_FEATURE_RULE}")
    return features


def column_called(name: Any, columns: Iterable[Hashable], option: str) -> Hashable:
    """The column that an option names; a kept one may go without its prefix."""
    known = list(columns)
    for each in (name, f"{KEPT}{name}"):
        if each in known:
            return each
    bare = [str(each).removeprefix(KEPT) for each in known]
    raise SettingError(
        f"{option} cannot be {shown(name)}. {suggestion(name, bare)} "
        "Any other column must be kept when the trials are read."
    )


def as_values(given: Any) -> list[Any]:
    """One value or several, as plain ones."""
    values = [*given] if pd.api.types.is_list_like(given) else [given]
    return as_labels(values, len(values))


def rows_with(column: pd.Series, wanted: list[Any], option: str) -> Mask:
    """The rows that hold any of these values. Text matches a number that is written so."""
    codes, values = distinct(column)
    written = [str(each) for each in values[:-1]]
    for each in wanted:
        if each not in values[:-1] and str(each) not in written:
            raise SettingError(
                f"{option} names {shown(each)}, but no row has that in the column "
                f"{column.name!r}. {suggestion(each, written[:30])}"
            )
    texts = {str(each) for each in wanted}
    chosen = [each in wanted or text in texts for each, text in zip(values, written, strict=False)]
    return np.array([*chosen, False])[codes]


def selection_of(score: Any = None, exclude: Any = None, **_: Any) -> dict[str, Any]:
    """Of a fit's options, those that choose rows, in plain form."""
    if not isinstance(score, Mapping | None):
        raise SettingError(f"score must be like {{'phase': 'test'}}, not {shown(score)}.")
    people = [] if exclude is None else as_values(exclude)
    if any(isinstance(each, bool) for each in people):
        raise SettingError("exclude needs the participants themselves, not True and False.")
    return {
        "score": {name: as_values(values) for name, values in (score or {}).items()},
        "exclude": people,
    }


def distinct(column: pd.Series) -> tuple[Indices, list[Any]]:
    """Codes into the column's values. The last value is None, for the code -1."""
    codes, found = pd.factorize(column)
    if "" in found:
        codes, found = pd.factorize(column.mask(column == ""))
    # An empty cell turns a column of whole numbers into floats.
    values = [
        int(value) if isinstance(value, float) and value.is_integer() else value
        for value in as_labels(list(found), len(found))
    ]
    return codes, [*values, None]


def identities(trials: pd.DataFrame, name: str) -> tuple[Indices, list[Any]]:
    """Each row's code, and the participants or conditions in order of appearance."""
    if name not in trials.columns:
        return np.zeros(len(trials), dtype=np.intp), [None]
    codes, values = distinct(trials[name])
    if codes.min() < 0:
        raise ValueError(f"The column {name!r} is empty in row {trials.index[codes.argmin()]}.")
    return codes, values[:-1]


def encode_answers(
    trials: pd.DataFrame,
    condition_codes: Indices,
    conditions: list[Any],
    known: dict[Hashable, Names],
) -> tuple[dict[Hashable, Names], Indices, Indices]:
    """Each condition's categories, and every row's label and response as a code, or -1."""
    labels, label_values = distinct(trials["label"])
    responses, response_values = distinct(trials["response"])
    values = np.fromiter(label_values + response_values, dtype=object)
    cells = np.stack([labels % len(label_values), responses % len(response_values)])
    cells[1] += len(label_values)
    categories = {}
    for code, rows in pd.Series(condition_codes).groupby(condition_codes).indices.items():
        own = cells[:, rows]
        used = np.flatnonzero(np.bincount(own.ravel()))
        # A condition that was not fitted may still lack some of the categories that were.
        holding = {each for each in known.values() if set(values[used]) <= {None, *each}}
        given = known.get(conditions[code], holding.pop() if len(holding) == 1 else None)
        found = categories[conditions[code]] = find_categories(values[used], given)
        if len(found) > MAX_CATEGORIES:
            raise ValueError(
                f"The columns 'label' and 'response' hold {len(found):,} different values; "
                f"at most {MAX_CATEGORIES:,} categories can be fitted."
            )
        for text in {str(each) for each in found if not isinstance(each, str)} & {*found}:
            raise ValueError(
                f"The columns 'label' and 'response' hold both the text {text!r} and the value "
                f"{text}. Give them one type."
            )
        for stranger in set(values[used]) - {None, *found}:
            raise ValueError(f"{stranger!r} is not one of the fitted categories {list(found)}.")
        codes = np.zeros(len(values), dtype=np.intp)
        codes[used] = encode_labels(list(values[used]), found)
        cells[:, rows] = codes[own]
    return categories, cells[0], cells[1]


def read_counts(trials: pd.DataFrame) -> Array:
    if "count" not in trials.columns:
        return np.ones(len(trials))
    counts = as_numbers(trials[["count"]])[:, 0]
    counts = np.where(np.isnan(counts) & trials["response"].isna().to_numpy(), 1.0, counts)
    for row in np.flatnonzero(~((counts >= 0) & (counts <= 1e15) & (counts == counts.round())))[:1]:
        raise ValueError(
            f"The column 'count' has {counts[row]} in row {trials.index[row]}: "
            "it needs a whole number from 0."
        )
    return counts


def as_numbers(table: pd.DataFrame) -> Array:
    numbers = table.apply(pd.to_numeric, errors="coerce")
    for row, column in np.argwhere((numbers.isna() & table.notna()).to_numpy())[:1]:
        raise ValueError(
            f"The trials have {table.iat[row, column]!r} in row {table.index[row]}, column "
            f"{table.columns[column]!r}: not a number. {_FEATURE_RULE}"
        )
    return np.ascontiguousarray(numbers.to_numpy(dtype=float, na_value=np.nan))
