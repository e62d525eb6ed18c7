"""Where a table comes from: paths, buffers and uploads, all held to one limit of size."""

import glob
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

#: The most that one read accepts, over all its files.
LARGEST_BYTES = 100_000_000
SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".json")


class ReadError(ValueError):
    """A table cannot be read, or could be read in more than one way."""


class ReadNote(UserWarning):
    """A reader skipped a row, or made a choice that the user should know of."""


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
    return files


def _expanded(source: Any) -> list[Any]:
    if not isinstance(source, str | os.PathLike):
        return [source]
    if "\n" in str(source):
        raise ReadError("Text is taken as a path. Pass the text of a table as io.StringIO(text).")
    path = Path(source).expanduser()
    if path.is_dir():
        # Excel and macOS leave hidden companions beside the real files.
        found = [
            each
            for each in path.iterdir()
            if each.suffix.lower() in SUFFIXES and not each.name.startswith((".", "~$"))
        ]
    else:
        found = [path] if path.exists() else list(map(Path, glob.glob(str(path))))  # noqa: PTH207
    if not found:
        raise ReadError(f"There is no table at {str(source)!r}.")
    return sorted(found)
