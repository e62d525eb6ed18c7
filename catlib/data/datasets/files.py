"""The files of each data set, as `files.json` pins them, and what every loader does with them."""

import functools
import json
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...arrays import Array
from ...core.jobs import LongCall, Steps
from ...settings import suggestion
from ..downloads import PublishedFile, cache_folder
from ..layout import ROLES
from ..trials import feature_columns, read_trials

NO_LICENCE = "no licence stated: do not republish these data"


@dataclass(frozen=True, eq=False, repr=False)
class PublishedTrials:
    """A trials table and its credit. The loader describes the table."""

    trials: pd.DataFrame
    citation: str
    licence: str = NO_LICENCE


class TableSource(NamedTuple):
    """The loader that gives a trials table, the attribute that holds it, and what to `download`."""

    loader: str
    attribute: str
    files: tuple[str, ...]


_PLAIN = (
    "austerweil2024 carr2020 conaway2017 crossley2013 devraj2024 ferdinand2020 hayes2019 "
    "kruschke1996 medin1978 nosofsky1989 sanders2018"
)
#: Every published table of trials.
TABLES = {name: TableSource(name, "trials", (name,)) for name in _PLAIN.split()} | {
    name: TableSource(loader, attribute, (loader, f"{loader}/trials"))
    for name, loader, attribute in [
        ("carr2020-ordered", "carr2020", "ordered_trials"),
        ("carr2020-experiment1", "carr2020", "experiment1"),
        ("nosofsky1994", "nosofsky1994", "trials"),
    ]
}


@functools.cache
def pinned() -> dict[str, list[PublishedFile]]:
    """The files of each set, and of each part that is fetched apart, such as "carr2020/trials"."""
    groups = json.loads(Path(__file__).with_name("files.json").read_bytes())
    return {
        group: [
            PublishedFile(name, source["repository"], source["commit"], path, sha256)
            for name, (path, sha256) in source["files"].items()
        ]
        for group, source in groups.items()
    }


def published_files(name: str) -> list[PublishedFile]:
    if name not in pinned():
        raise ValueError(f"There is no data set {name!r}. {suggestion(name, pinned())}")
    return pinned()[name]


def fetched(name: str, download: bool) -> list[Path]:
    return [file.fetch(download) for file in published_files(name)]


@LongCall
def download(*names: str) -> Steps[Path]:
    """Fetch the files of these sets or parts, or of them all. Returns the folder that has them."""
    files = [file for name in names or pinned() for file in published_files(name)]
    for number, file in enumerate(files, 1):
        file.fetch()
        yield cache_folder(), number / len(files)


def r_table(path: Path) -> pd.DataFrame:
    import rdata

    with warnings.catch_warnings(action="ignore"):  # They speak of R's classes.
        found = [rdata.read_rds(path)] if path.suffix == ".rds" else rdata.read_rda(path).values()
    (table,) = found
    return table.rename(columns=str).reset_index(drop=True)


def coordinates(stimuli: Array) -> pd.DataFrame:
    """Features that have no names of their own, as the columns f1, f2 and so on."""
    return pd.DataFrame(stimuli).rename(columns=lambda at: f"f{at + 1}")


def stacked(parts: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """One table from the columns of many small ones. A lone value fills its column."""
    columns = [dict(zip(part, np.broadcast_arrays(*part.values()), strict=True)) for part in parts]
    return pd.DataFrame({name: np.concatenate([c[name] for c in columns]) for name in columns[0]})


def checked(rows: pd.DataFrame, order_known: bool = True, **options: Any) -> pd.DataFrame:
    """Rows whose columns are named as those of a trials table, through `read_trials`."""
    options |= {name: name for name in ROLES if name in rows}
    trials = read_trials(rows.reset_index(drop=True), feature_columns(rows), **options)
    trials.attrs |= {} if order_known else {"order_known": False}
    return trials
