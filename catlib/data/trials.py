"""Trials tables: a row a trial, in order.

The columns are `participant`, optionally `condition`, the features, `label`, `response` and
optionally `count` and kept columns. A response is scored by the learner as it stood before that
row, and a label then teaches it. Either may be empty.
"""

import dataclasses
import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Indices
from ..core.scales import unequal_scales
from .errors import Options, ReadError, Reading, ReadNote, some
from .layout import FILE_OPTIONS, KEPT, ROLES, Layout, is_kept
from .names import NameColumn, listed, whole_numbers_restored
from .numbers import read_features, read_numbers
from .pictures import Pictures, holds_pictures, read_pictures
from .proposal import propose_trials
from .rows import Rows, categories, coalesced, identities, matching_rows, sort_keys, trial_rows
from .tables import MISSING_WORDS, Table, read_table, warn_of


def read_trials(
    source: Any, features: Sequence[Any] | None = None, *, stimuli: Any = None, **options: Any
) -> pd.DataFrame:
    """Read a lab's data as a trials table, or check one.

    Nothing that changes a result is assumed. A table that could be read in more than one way is
    refused with a `ValueError`, which gives the reasons and a call to check and paste. Rows that
    were skipped are reported as `ReadNote` warnings.

    Parameters
    ----------
    source : a DataFrame, path, folder, wildcard, buffer or bytes, or a list of files
    features : the columns of coordinates
    stimuli : a second table that holds the coordinates, joined on the stimulus's name; or a folder
        of pictures, or what `read_pictures` made of one
    **options : any part of a `Layout`, such as `response="key"`; the options of `read_table`; and
        `stimuli_sheet`
    """
    options = options if features is None else {"features": features, **options}
    reading = proposed_trials(*open_tables(source, stimuli, options), options)
    reading.proposal.insist("catlib.read_trials", source, stimuli)
    warn_of(reading.notes)
    return reading.result


def open_tables(source: Any, stimuli: Any, options: Options) -> tuple[Table, Table | None]:
    """The table of trials, and that of stimuli if there is one."""
    given = {name: options.get(name) for name in FILE_OPTIONS}
    second = {"encoding": given["encoding"], "sheet": given.pop("stimuli_sheet")}
    table = read_table(source, **given)
    if holds_pictures(stimuli):
        with warnings.catch_warnings(action="ignore", category=ReadNote):  # The table has them.
            stimuli = read_pictures(stimuli)
    if isinstance(stimuli, Pictures):
        known = {"features": list(stimuli.features), "stimulus_key": "picture"}
        stimuli = dataclasses.replace(read_table(stimuli.table()), notes=stimuli.notes, known=known)
    return table, None if stimuli is None else read_table(stimuli, **second)


def proposed_trials(table: Table, stimuli: Table | None, given: Options) -> Reading:
    """The trials as the given options read them, with a proposal for the other options."""
    known = dict(stimuli.known if stimuli else {})
    proposal = propose_trials(table, stimuli, {**known, **given})
    # The call to paste leaves out what goes without saying.
    said = {
        name: each for name, each in proposal.options.items() if name in given or name not in known
    }
    proposal = dataclasses.replace(proposal, options=said)
    return Reading.of(
        proposal, lambda own: _tidy_trials(table, Layout.of({**known, **own}), stimuli)
    )


def feature_columns(trials: pd.DataFrame) -> list[Any]:
    """The features of a trials table."""
    return [name for name in trials.columns if name not in ROLES and not str(name).startswith(KEPT)]


def describe_trials(trials: pd.DataFrame) -> str:
    """Its size in words, such as "96 responses, 2 participants, 3 features"."""
    answered = trials["response"].notna()
    responses = trials["count"][answered].sum() if "count" in trials else answered.sum()
    counts = {"response": int(responses), "participant": trials["participant"].nunique()}
    if "condition" in trials:
        counts["condition"] = trials["condition"].nunique()
    counts["feature"] = len(feature_columns(trials))
    return ", ".join(f"{n:,} {name}{'' if n == 1 else 's'}" for name, n in counts.items())


def scale_warning(trials: pd.DataFrame, features: Sequence[Any]) -> str | None:
    """A sentence about the two features furthest apart in scale, if they are very far apart."""
    spread = trials[list(features)].std(ddof=0)
    spread = spread.where(spread > 1e-12 * trials[list(features)].abs().max(), 0.0)
    return unequal_scales(spread.to_numpy(float), list(features))


def _tidy_trials(
    whole: Table, layout: Layout, stimuli: Table | None
) -> tuple[pd.DataFrame, list[str]]:
    """A trials table made by a layout, and a sentence for each thing that was skipped."""
    notes = [*whole.notes, *(stimuli.notes if stimuli else ())]
    _check_features(whole, layout, stimuli)
    rows = trial_rows(whole, layout, stimuli, notes)
    for name in listed(layout.participant)[-1:] if len(rows.table) < len(whole) else []:
        before, after = (set(coalesced(each, name).values) for each in (whole, rows.table))
        if gone := sorted(before - after, key=str):
            notes.append(f"There are no trials left of the participant(s) {some(gone, 20)}.")
    if stimuli is None or rows.shown is None:
        coordinates = read_features(rows.table, layout.features, layout.decimal, notes)
    else:
        used, places = np.unique(rows.shown, return_inverse=True)
        coordinates = read_features(stimuli.take(used), layout.features, layout.decimal, notes)
        coordinates = coordinates[places]
    counts = _counts(rows, layout)
    if layout.counts:
        # Each row becomes one for each response.
        each, codes = np.divmod(np.arange(len(counts)), len(layout.counts))
        names = list(map(str, layout.counts) if whole.files else layout.counts)
        rows = Rows(
            rows.table.take(each), rows.label.take(each), NameColumn(None, codes, names), None
        )
        coordinates = coordinates[each]
    table, (label, response) = rows.table, categories(rows, layout, notes)

    stem = PurePath(table.name).stem if len(table.files) == 1 else "the file"
    people = identities(table, layout.participant, layout.match_case)
    if not listed(layout.participant):
        people = dataclasses.replace(people, values=["all" if stem == "the file" else stem])
    conditions = identities(table, layout.condition, layout.match_case)
    columns = {"participant": people.array()}
    columns |= {"condition": conditions.array()} if listed(layout.condition) else {}
    columns |= dict(zip(layout.features, coordinates.T, strict=True))
    columns["label"] = label.only(matching_rows(table, layout.feedback)).array()
    columns["response"] = response.array()
    columns |= {"count": counts} if len(counts) else {}
    for name in [*listed(layout.keep), *filter(is_kept, table.columns)]:
        recased = is_kept(name) and not str(name).startswith(KEPT)
        bare = (str(name).lower() if recased else str(name)).removeprefix(KEPT)
        columns[KEPT + bare] = _kept_column(table, name, layout.decimal)
    trials = pd.DataFrame(columns)
    trials.attrs = dict(whole.cells.attrs)
    if listed(layout.order):
        order = np.lexsort([*sort_keys(table, layout), conditions.ranks(), people.ranks()])
        trials, table = trials.iloc[order], table.take(order)
    own_index = not table.files and not layout.counts
    trials = trials.set_axis(table.cells.index if own_index else range(len(table)))
    trials = _taught_first(trials) if layout.pooled else trials
    return _standardized(trials, layout.features) if layout.standardize else trials, notes


def _check_features(table: Table, layout: Layout, stimuli: Table | None) -> None:
    if not layout.features:
        raise ReadError(
            f"Say which columns of {(stimuli or table).name} hold the features.",
            features=["size", "angle"],
        )
    answers = {table.find(name) for name in [*listed(layout.label), *listed(layout.response)]}
    for name, uses in Counter(layout.features).items():
        if name in ROLES or uses > 1 or is_kept(name):
            raise ReadError(f"A trials table cannot have a feature called {name!r}, or two alike.")
        if stimuli is None and table.column(name) in answers:
            raise ReadError(f"The column {name!r} cannot be both a feature and an answer.")


def _kept_column(table: Table, name: Any, decimal: str | None) -> Any:
    column = table.column(name, in_every_file=False)
    if not table.files:
        return table.cells[column].array
    (names,) = whole_numbers_restored([NameColumn.read(table, column).without(MISSING_WORDS)])
    if any(mark in str(value) for value in names.values[:1000] for mark in ".,"):
        numbers = np.full(len(table), np.nan)
        try:
            numbers[names.filled] = read_numbers(table.take(names.filled), [column], decimal)[:, 0]
        except ReadError:
            return names.array()
        return numbers
    return names.array()


def _counts(rows: Rows, layout: Layout) -> Indices:
    """How often each response was given: one for each row, or for each row and category."""
    columns = list(layout.counts.values()) or listed(layout.count)
    if layout.total is None and (None in columns or layout.proportions):
        raise ReadError("Say how often each stimulus was shown.", total="shown")
    counted = np.ones(len(rows.table), bool) if layout.counts else rows.response.filled
    table, counts = rows.table.take(counted), np.ones((len(counted), len(columns)))
    named = [table.column(name) for name in columns if name is not None]
    given = read_numbers(table, named, layout.decimal) if named else counts[counted]
    if layout.total is not None:
        if isinstance(layout.total, int) and table.find(layout.total) is None:
            total = np.full((len(table), 1), layout.total)
        else:
            total = read_numbers(table, [table.column(layout.total)], layout.decimal)
        given = np.rint(given * total) if layout.proportions else given
        rest = total[:, 0] - given.sum(axis=1)
        if (over := (given > total).any(axis=1) | ((rest < 0) & (None in columns))).any():
            raise ReadError(f"The counts are above their total in {table.describe(over)}.")
        given = np.insert(given, columns.index(None), rest, axis=1) if None in columns else given
    for row, at in np.argwhere((given < 0) | (given % 1 != 0) | (given > 1e15))[:1]:
        raise ReadError(
            f"Found {given[row, at]:g} in {table.place(row, columns[at])}, where a count is "
            "needed: a whole number of responses, 0 or more. Proportions need a total.",
            proportions=True,
            total=20,
        )
    counts[counted] = given
    return counts.astype(np.int64).ravel()


def _taught_first(trials: pd.DataFrame) -> pd.DataFrame:
    """For each learner, every labelled stimulus once and then all the responses."""
    learner = [name for name in ("condition", "participant") if name in trials]
    whole = [name for name in ("label", "response") if trials[name].dtype.kind == "i"]
    trials = trials.astype(dict.fromkeys(whole, "Int64"))
    taught = trials.dropna(subset="label").drop(columns=["response", "count"], errors="ignore")
    taught = taught.drop_duplicates([*learner, *feature_columns(trials), "label"])
    answered = trials.dropna(subset="response").drop(columns="label")
    parts = [taught.assign(count=1) if "count" in trials else taught, answered]
    rows = pd.concat(parts, ignore_index=True)[list(trials.columns)]
    order = np.argsort(rows.groupby(learner, sort=False).ngroup().to_numpy(), kind="stable")
    rows = rows.iloc[order].reset_index(drop=True)
    rows.attrs = trials.attrs | {"order_known": False}
    return rows


def _standardized(trials: pd.DataFrame, features: Sequence[Any]) -> pd.DataFrame:
    """With each feature at mean 0 and deviation 1 over the distinct stimuli; a constant is 0."""
    distinct = trials[list(features)].drop_duplicates()
    spread = distinct.std(ddof=0).where(distinct.nunique() > 1, float("inf"))
    result = trials.copy()
    result[list(features)] = (trials[list(features)] - distinct.mean()) / spread
    return result
