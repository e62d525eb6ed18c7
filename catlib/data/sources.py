"""Where a table comes from: paths, buffers and uploads, all held to one limit of size."""

import glob
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .errors import ReadError

#: The most that one read accepts, over all its files.
LARGEST_BYTES = 100_000_000
MOST_COLUMNS = 20_000
_ENDINGS = "csv tsv txt dat xlsx json jsonl rds rdata rda mat npy"
SUFFIXES = tuple(f".{each}" for each in _ENDINGS.split())


@dataclass(frozen=True)
class File:
    """A file's name and bytes, as an upload brings them."""

    name: str
    content: bytes = field(repr=False)


def check_size(size: int, what: str) -> None:
    """Refuse a size past the limit."""
    if size > LARGEST_BYTES:
        raise ReadError(
            f"{what} is over the limit of {LARGEST_BYTES / 1e6:g} MB. "
            "Leave out columns that you do not need, or read part of the data."
        )


def check_cells(name: str, rows: int, columns: int) -> None:
    """Short rows are filled out, so a small file can make a huge table."""
    if columns > MOST_COLUMNS or rows * columns > LARGEST_BYTES:
        raise ReadError(
            f"The table in {name} has {rows:,} rows and {columns:,} columns. The limits are "
            f"{MOST_COLUMNS:,} columns and {LARGEST_BYTES:,} cells."
        )


def natural_key(name: Any) -> list[Any]:
    """Sorts day2 before day10."""
    parts = re.split(r"([0-9]{1,30})", str(name).casefold())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)]


def load_files(source: Any) -> list[File]:
    """The files of a path, folder, wildcard, buffer, bytes or `File`, or of a list of these."""
    given = source if isinstance(source, list | tuple) else [source]
    parts = [part for each in given for part in _expanded(each)]
    if not parts:
        raise ReadError("No file was given.")
    files: list[File] = []
    total = 0
    for number, part in enumerate(parts, 1):
        name = "the file" if len(parts) == 1 else f"file {number}"
        if isinstance(part, Path):
            check_size(total + part.stat().st_size, str(part) if not files else "The data")
            file = File(str(part), part.read_bytes())
        elif isinstance(part, File):
            file = part
        elif isinstance(part, bytes | bytearray | memoryview):
            file = File(name, bytes(part))
        elif hasattr(part, "read"):
            content = part.read(LARGEST_BYTES + 1)
            content = content.encode() if isinstance(content, str) else content
            file = File(str(getattr(part, "name", name)), content)
        else:
            raise ReadError(
                f"A table comes from a path, a buffer, bytes or a DataFrame, not {type(part)}."
            )
        total += len(file.content)
        check_size(total, file.name if not files else "The data")
        files.append(file)
    # An alphabetical list came from a shell or a file chooser, so day2 is put before day10.
    names = [file.name for file in files]
    return sorted(files, key=lambda f: natural_key(f.name)) if names == sorted(names) else files


def _expanded(source: Any) -> list[Any]:
    if not isinstance(source, str | os.PathLike):
        return [source]
    if "\n" in str(source):
        raise ReadError("Text is taken as a path. Pass the text of a table as io.StringIO(text).")
    path = Path(source).expanduser()
    if path.is_dir():
        found = _tables_under(path)
    else:
        matches = [path] if path.exists() else glob.glob(str(path), recursive=True)  # noqa: PTH207
        found = [Path(each) for each in matches if not Path(each).is_dir()]
    if not found:
        raise ReadError(f"There is no table at {str(source)!r}.")
    return sorted(found, key=natural_key)


def _tables_under(folder: Path) -> list[Path]:
    # Excel, Jupyter and macOS leave hidden companions beside the real files.
    found = [
        each
        for each in folder.rglob("*")
        if each.suffix.lower() in SUFFIXES
        and not any(part.startswith((".", "~$", "__")) for part in each.relative_to(folder).parts)
    ]
    depths, bare = {len(each.parts) for each in found}, {each.with_suffix("") for each in found}
    if len(depths) > 1 or len(bare) < len(found):
        cause = "in folders at different depths" if len(depths) > 1 else "saved in two formats"
        ending = f"*{found[0].suffix}"
        raise ReadError(
            f"{folder} has tables {cause}. Say which to read with a wildcard: "
            f"{str(folder / ending)!r}, or with its subfolders {str(folder / '**' / ending)!r}."
        )
    return found
