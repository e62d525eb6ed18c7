"""The one table reader. It finds the header and the rows, and leaves every cell as written."""

import dataclasses
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Indices, Mask
from ..settings import suggestion
from .sheets import LOOKS_NUMERIC, TOP_ROWS, counts_columns, find_header, load_sheet
from .sources import File, ReadError, ReadNote, load_files
from .writing import unprotected

#: The column that is added when several files are read, holding each row's file name.
FILE_COLUMN = "(file)"
_SAMPLE_ROWS = 30
_TWIN = re.compile(r" \(column \d+\)$")
_FOOTER = re.compile(r"END OF FILE|```", re.IGNORECASE)
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of cells that remember where they came from.

    Attributes
    ----------
    cells : text if read from files, indexed by row number; otherwise the user's own DataFrame
    files : the names of the files; none for a DataFrame
    origins : (n,) each row's position in `files`
    separators : each file's, if it had one
    lacking : for a column that is not in every file, one file that lacks it
    notes : what was skipped or chosen so far, as sentences
    """

    cells: pd.DataFrame = field(repr=False)
    files: tuple[str, ...]
    origins: Indices = field(repr=False)
    separators: tuple[str | None, ...] = ()
    lacking: Mapping[Hashable, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def columns(self) -> list[Any]:
        return list(self.cells.columns)

    @property
    def name(self) -> str:
        return self.files[0] if len(self.files) == 1 else "the table"

    @cached_property
    def sample(self) -> dict[Any, list[Any]]:
        """Each column's cells in a few rows, spread from top to bottom."""
        rows = self.cells.iloc[:: max(len(self) // _SAMPLE_ROWS, 1)].to_numpy(dtype=object)
        return dict(zip(self.columns, rows.T.tolist(), strict=True))

    @cached_property
    def _by_key(self) -> dict[str, list[Any]]:
        found: dict[str, list[Any]] = {}
        for column in self.columns:
            found.setdefault(name_key(_TWIN.sub("", str(column))), []).append(column)
        return found

    def find(self, name: Any) -> Any:
        """The column of this name, whatever its case, spaces and underscores; None if absent."""
        if name in self.cells.columns:
            return name
        alike = self._by_key.get(name_key(name), [])
        if len(alike) > 1:
            raise ReadError(f"In {self.name}, {name!r} could mean any of the columns {alike}.")
        return alike[0] if alike else None

    def column(self, name: Any, in_every_file: bool = True) -> Any:
        """As `find`, but an absent column is an error."""
        found = self.find(name)
        if found is None:
            known = suggestion(name, self.columns[:200])
            raise ReadError(f"There is no column {name!r} in {self.name}. {known}")
        if in_every_file and found in self.lacking:
            raise ReadError(f"There is no column {name!r} in {self.lacking[found]}.")
        return found

    def take(self, rows: Mask | Indices) -> "Table":
        """Some of the rows, chosen by position."""
        if rows.dtype == bool and rows.all():
            return self
        return dataclasses.replace(self, cells=self.cells.iloc[rows], origins=self.origins[rows])

    def place(self, position: Any, column: Any = None) -> str:
        """Where a row or cell is, in words that lead the user to it."""
        file = f" of {self.files[self.origins[position]]}" if self.files else ""
        cell = "" if column is None else f", column {column!r}"
        return f"row {self.cells.index[position]}{file}{cell}"

    def describe(self, rows: Mask) -> str:
        """How many rows these are, and where the first is."""
        count, first = int(rows.sum()), self.place(rows.argmax())
        return first if count == 1 else f"{count:,} rows (the first is {first})"


def clean_text(cell: str) -> str:
    """A cell without outer spaces or formula protection, and with accents in one form."""
    return unicodedata.normalize("NFC", unprotected(cell.strip()))


def name_key(name: Any) -> str:
    """What is left of a column's name without case, spaces, underscores and points."""
    return re.sub(r"[\s_.]", "", unicodedata.normalize("NFKC", str(name)).casefold())


def warn_of(notes: Iterable[str]) -> None:
    """Tell the caller of a public reader what was skipped or chosen."""
    for note in notes:
        warnings.warn(note, ReadNote, stacklevel=3)


def read_table(source: Any, *, encoding: str | None = None, sheet: str | None = None) -> Table:
    """Read CSV, TSV, xlsx or JSON records, or wrap a DataFrame.

    Parameters
    ----------
    source : a DataFrame, path, folder, wildcard, buffer, bytes or `File`, or a list of files
    encoding : needed only for text that is neither Unicode nor Western European
    sheet : a workbook's sheet; by default the first that holds a table
    """
    if isinstance(source, Table):
        return source
    if isinstance(source, pd.DataFrame):
        if source.columns.has_duplicates:
            twice = source.columns[source.columns.duplicated()][0]
            raise ReadError(f"The table has two columns called {twice!r}.")
        table = Table(source, (), np.zeros(len(source), dtype=np.intp))
    else:
        tables = [_file_table(file, encoding, sheet) for file in load_files(source)]
        table = tables[0] if len(tables) == 1 else _stacked(tables)
    if not len(table):
        raise ReadError(f"There are no rows below the header of {table.name}.")
    return table


def _file_table(file: File, encoding: str | None, sheet_name: str | None) -> Table:
    sheet = load_sheet(file, encoding, sheet_name)
    filled = sheet.cells.to_numpy() != ""
    in_use = np.ix_(filled.any(axis=1), filled.any(axis=0))
    cells, filled = sheet.cells.iloc[in_use[0][:, 0], in_use[1][0]], filled[in_use]
    top = cells.iloc[:TOP_ROWS].to_numpy().tolist()
    position = find_header(top)
    if position is None:
        raise ReadError(f"There is no table in {file.name}: it is empty.")
    header, notes = top[position], list(sheet.notes)
    if position:
        notes.append(f"Skipped {position} title row(s) at the top of {file.name}.")
    if _is_data(header, top[position + 1 :]):
        if position:
            raise ReadError(
                f"Row {cells.index[position]} of {file.name} has more cells than the row above it, "
                "which may be its header. Name every column; a lone column needs decimal points."
            )
        notes.append(f"Found no header in {file.name}, so its columns are numbered.")
        names = _column_names([""] * len(header), cells.columns)
    else:
        names = _column_names(header, cells.columns)
        position += 1
    body = cells.iloc[position:].set_axis(names, axis=1)
    table = Table(body, (file.name,), np.zeros(len(body), dtype=np.intp), (sheet.separator,))
    if len(body):
        if not header[-1].strip() and filled[position:, -1].mean() > 0.5 and any(header):
            raise ReadError(
                f"The rows of {file.name} have one more cell than its header (row "
                f"{cells.index[position - 1]}), so the names may not stand above their columns. "
                "Give every column a name, and quote any value that holds the separator."
            )
        table = _without_furniture(table, header, notes)
    return dataclasses.replace(table, notes=tuple(notes))


def _is_data(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a supposed header has numbers just where the row after it does."""
    numeric = [[bool(LOOKS_NUMERIC.fullmatch(cell)) for cell in each] for each in (row, *below[:1])]
    numbers = [cell for cell, number in zip(row, numeric[0], strict=True) if number]
    # A first row of 0, 1 above more binary digits is data.
    binary = all(cell.strip() in ("0", "1") for each in below[:1] for cell in each[-2:])
    numbered = counts_columns(numbers) and (len(numbers) > 2 or not binary or not row[0])
    return bool(numbers) and numeric[0] == numeric[-1] and not numbered


def _column_names(header: Sequence[str], positions: Sequence[int]) -> list[str]:
    names = [
        " ".join(clean_text(cell).split()) or f"column {position + 1}"
        for cell, position in zip(header, positions, strict=True)
    ]
    # Twins are both renamed, so that asking for the bare name cannot silently pick one.
    counts = Counter(names)
    return [
        name if counts[name] == 1 else f"{name} (column {position + 1})"
        for name, position in zip(names, positions, strict=True)
    ]


def _without_furniture(table: Table, header: Sequence[str], notes: list[str]) -> Table:
    """The table without its footer, or the repeated headers of files joined end to end."""
    cells = table.cells.to_numpy()
    repeats = (cells[:, -1] == header[-1]) & (not LOOKS_NUMERIC.fullmatch(header[-1]))
    repeats[repeats] = (cells[repeats, 1:] == np.array(header[1:], dtype=object)).all(axis=1)
    if repeats.any():
        notes.append(f"Skipped a repeat of the header in {table.describe(repeats)}.")
    last = [cell.strip() for cell in cells[-1] if cell.strip()] or [""]
    if len(last) == 1 and _FOOTER.fullmatch(last[0]):
        notes.append(f"Skipped the footer in {table.place(-1)}.")
        repeats[-1] = True
    elif _SUMMARY.fullmatch(last[0]) and len(last) > 1 and (cells == last[0]).sum() == 1:
        raise ReadError(f"Delete {table.place(-1)}: it is a summary ({last[0]!r}), not data.")
    return table.take(~repeats)


def _stacked(tables: Sequence[Table]) -> Table:
    """Files one below another. Columns are matched by name, as the first file spells it."""
    files = tuple(table.files[0] for table in tables)
    stems = [PurePath(name).stem for name in files]
    if len(set(files)) < len(files):
        raise ReadError(f"{max(files, key=files.count)} was given twice.")
    spelling: dict[str, str] = {}
    parts = []
    for table, stem in zip(tables, stems if len(set(stems)) == len(files) else files, strict=True):
        own = table.columns
        shared = {name: spelling.setdefault(name_key(name), name) for name in own}
        renamed = {name: known for name, known in shared.items() if known not in own}
        parts.append(table.cells.rename(columns=renamed).assign(**{FILE_COLUMN: stem}))
    cells = pd.concat(parts).astype(object)
    lacking = {
        name: file
        for file, part in zip(files, parts, strict=True)
        for name in cells.columns.difference(part.columns)
        if len(part)
    }
    notes = [note for table in tables for note in table.notes]
    notes += [f"{table.name} has no rows." for table in tables if not len(table)]
    origins = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    cells = cells.where(cells.notna(), "")
    separators = tuple(table.separators[0] for table in tables)
    return Table(cells, files, origins, separators, lacking, tuple(notes))
