"""Chains as a tidy table: a row for each stimulus, in each generation of each chain."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array, Indices, Mask
from ..core.chains import Chains, chains_where, differences, pool_chains
from ..core.inputs import Names, as_stimuli, encode_labels, find_categories
from .chain_columns import (
    ALL_CATEGORIES,
    as_columns,
    condition_name,
    find_conditions,
    find_features,
    from_columns,
)
from .errors import Doubt, Options, Proposal, ReadError, Reading, some
from .layout import is_kept
from .names import NameColumn, listed, required_names, settle_labels, spelling_key
from .numbers import is_numeric, read_features, read_numbers
from .proposal.clues import named_like
from .tables import Table, read_table, warn_of

VERSION = 2
_PARTS = ("chain", "generation", "stimulus", "label")
_OPTIONAL_PARTS = ("seen", "times_shown", "guessed", "stratum", "version")
_FLAGS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


def chain_table(chains: Chains | Sequence[Chains], features: Any = None) -> pd.DataFrame:
    """The table that `read_chains` reads. Generation 0 is the start, which nobody learned."""
    parts = as_columns([chains] if isinstance(chains, Chains) else chains, features)
    return pd.concat(map(pd.DataFrame, parts), ignore_index=True).assign(version=VERSION)


def read_chains(source: Any, features: Any = None, stimuli: Any = None, **options: Any) -> Chains:
    """Read chains of any lengths. A doubtful table is refused with a call to check and paste.

    Parameters
    ----------
    source : as for `read_table`
    features : the columns of coordinates
    stimuli : (s, d) coordinates for a table that has only `stimulus`, numbered from 0 or 1
    **options : `where`, {column: value or values}, which chooses among learners or conditions, or
        pools them; `label`, `missing`, `match_case` and `decimal`; and those of `read_table`
    """
    options = options if features is None else {"features": features, **options}
    own = ("features", "where", "label", "missing", "match_case", "decimal")
    table = read_table(source, **{name: options[name] for name in options.keys() - own})
    reading = proposed_chains(table, options, stimuli)
    proposal, where = reading.proposal, options.get("where", {})
    mixed = differences(reading.result or [])
    chosen = _where(table, options)
    if mixed := {name: values for name, values in mixed.items() if name not in chosen}:
        doubt = Doubt(f"The chains differ in {some([*mixed])}.", {}, {"where": where | mixed})
        if _version(table) == "1":  # Those files have always opened pooled.
            warn_of([f"Pooled chains that differ: {mixed}. `where` chooses among them."])
        else:
            first = {"where": where | {name: values[0] for name, values in mixed.items()}}
            proposal = Proposal({**proposal.options, **first}, [*proposal.doubts, doubt])
    proposal.insist("read_chains", source, stimuli)
    if len({part.stimuli.tobytes() for part in reading.result}) > 1:
        warn_of(["The pooled chains differ in their coordinates. All were given the first one's."])
    warn_of(reading.notes)
    return pool_chains(reading.result)


def proposed_chains(table: Table, given: Options, stimuli: Any) -> Reading:
    """A `Chains` for each learner and condition, with a proposal for the options not given."""
    options, doubts = dict(given), list(table.doubts)
    for each in doubts:
        options |= each.proposed
    if "label" not in options:
        ours = list(filter(None, map(table.find, ("response", "label"))))
        likely = ours or named_like("response", table.columns) + named_like("label", table.columns)
        options["label"] = label = likely[0] if likely else table.column("label")
        doubts += [] if len(ours) == 1 else [Doubt(f"The answers seem to be in {label!r}.", {})]
    if "features" not in options:
        options["features"], others = _features(table, table.column(options["label"]), stimuli)
        doubts += [Doubt(f"Left out, as not coordinates: {some(others)}.", {})] if others else []
    return Reading.of(Proposal(options, doubts), lambda each: _parts(table, each, stimuli))


def _features(table: Table, label: Any, stimuli: Any) -> tuple[list[Any], list[Any]]:
    places = (table.column("chain"), table.column("generation"), table.find("stimulus"))
    # We write the coordinates before the label.
    ours = table.columns[: table.columns.index(label)] if _version(table) else []
    numbers = {
        name: (codes, pd.to_numeric(table.cells[name].to_numpy(), errors="coerce"))
        for name, codes in _other_columns(table, [label]).items()
        if is_numeric(table, name) and not is_kept(name)
    }
    at = [NameColumn.read(table, name).codes for name in places]
    return find_features(at, numbers, ours, 0 if stimuli is None else len(stimuli))


def _parts(table: Table, options: Options, stimuli: Any) -> tuple[list[Chains], list[str]]:
    if _version(table) not in ("", "1", "2"):
        raise ReadError(f"{table.name} is in version {_version(table)}; this reads 1 and 2.")
    notes, features = list(table.notes), listed(options["features"])
    match_case = options.get("match_case", False)
    written = NameColumn.read(table, table.column(options["label"]))
    labels = settle_labels(table, written, notes, options.get("missing"), match_case)
    if not labels.filled.all():
        cure: Options = {"missing": []} if written.filled.all() else {}
        raise ReadError(f"There is no label in {table.describe(~labels.filled)}.", **cure)
    code, categories = _ranked(labels)
    if declared := NameColumn.read(table, table.find(ALL_CATEGORIES)).values:
        used, categories = list(map(str, categories)), tuple(json.loads(declared[0]))
        code = encode_labels(used, tuple(map(str, categories)))[code]
    chain, names = _ranked(required_names(table, table.column("chain"), match_case))
    generation = _whole_numbers(table, "generation")
    columns: dict[str, np.ndarray] = {"chain": chain, "generation": generation, "code": code}
    columns |= {name: _flags(table, name) for name in ("seen", "guessed") if table.find(name)}
    if table.find("times_shown"):
        columns["times_shown"] = _whole_numbers(table, "times_shown")
    if table.find("stratum"):
        columns["stratum"] = _ranked(required_names(table, table.find("stratum")))[0]
    parts, others = [], _other_columns(table, [written.column, *features])
    for sources, rows in find_conditions(chain, others, notes):
        about = {
            condition_name(name): NameColumn.read(table, name)[row] for name, row in sources.items()
        }
        if "simulated" in about:
            about["simulated"] = _FLAGS.get(spelling_key(about["simulated"]))
        part, own = table.take(rows), {name: each[rows] for name, each in columns.items()}
        own["stimulus"], space = _stimuli(part, features, stimuli, options.get("decimal"), notes)
        if (twice := pd.DataFrame(own).duplicated(list(_PARTS[:3])).to_numpy()).any():
            raise ReadError(f"A learner gives a stimulus a second label in {part.describe(twice)}.")
        parts.append(from_columns(space, categories, names, own, about))
    return chains_where(parts, _where(table, options)), list(dict.fromkeys(notes))


def _where(table: Table, options: Options) -> dict[str, Any]:
    given = options.get("where", {})
    return {condition_name(table.column(name)): listed(values) for name, values in given.items()}


def _other_columns(table: Table, taken: list[Any]) -> dict[Any, Indices]:
    used = set(map(table.find, [*_PARTS, *_OPTIONAL_PARTS, ALL_CATEGORIES, *taken]))
    return {name: NameColumn.read(table, name).codes for name in table.columns if name not in used}


def _version(table: Table) -> str:
    return " and ".join(map(spelling_key, NameColumn.read(table, table.find("version")).values))


def _ranked(names: NameColumn) -> tuple[Indices, Names]:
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


def _flags(table: Table, name: str) -> Mask:
    column = table.column(name)
    names = NameColumn.read(table, column).renamed(spelling_key).without(["na", "nan"])
    if (wrong := names.rows_where(lambda value: value and value not in _FLAGS)).any():
        raise ReadError(f"Either 1 or 0 is needed in {table.place(wrong.argmax(), column)}.")
    return names.rows_where(_FLAGS.get)
