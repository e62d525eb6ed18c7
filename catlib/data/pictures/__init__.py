"""Pictures as stimuli, through a pretrained network."""

import contextlib
import hashlib
import os
import unicodedata
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from platformdirs import user_cache_path

from ...arrays import Array
from ...core.jobs import LongCall, Steps
from ..errors import ReadError, ReadNote
from . import files
from .network import FILES, look, stamp, weights_folder

#: Raise this when `files.square` or `network.features_of` changes what a picture's features are.
_CACHE_VERSION = 1


@dataclass(frozen=True, eq=False)
class Pictures:
    """What `read_pictures` returns. `model.learn(pictures.stimuli, pictures.labels)` learns it.

    Attributes
    ----------
    stimuli : (n, d)
    labels : (n,) each picture's subfolder, or None outside one; None if there are no subfolders
    names : (n,) each picture's path from the folder, such as "cats/1.jpg"
    notes : what was skipped, as sentences to show the user
    """

    stimuli: Array = field(repr=False)
    labels: np.ndarray | None = field(repr=False)
    names: np.ndarray = field(repr=False)
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, names: Sequence[str], stimuli: Any, notes: Sequence[str] = ()) -> Self:
        """Labelled by the first folder in each name."""
        names = [unicodedata.normalize("NFC", name) for name in names]
        folders = [name.split("/")[0] if "/" in name else None for name in names]
        labels = np.array(folders, object) if any(folders) else None
        return cls(np.array(stimuli, float), labels, np.array(names, object), tuple(notes))

    def __len__(self) -> int:
        return len(self.stimuli)

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(f"feature {at + 1}" for at in range(self.stimuli.shape[1]))

    def table(self) -> Any:
        """A DataFrame with a row a picture: its name as `picture`, its `category`, its features."""
        import pandas as pd

        about = {"picture": self.names} | ({} if self.labels is None else {"category": self.labels})
        return pd.DataFrame(about).join(pd.DataFrame(self.stimuli, columns=list(self.features)))


@LongCall
def read_pictures(
    source: str | Path | Iterable[str | Path],
    network: str | Path | None = None,
    *,
    download: bool = True,
    cache: bool | str | Path = True,
    progress: bool = True,
) -> Steps[Any]:
    """Turn a folder of pictures, with a subfolder for each category, into `Pictures`.

    Other files are skipped with a `ReadNote` warning. A damaged picture is a `ValueError`.

    Parameters
    ----------
    source : a folder, or a list of files, which keep their order and have no labels
    network : a name on huggingface.co, or a folder. By default it is the one that `CATLIB_NETWORK`
        names, or else facebook/dinov2-small.
    download : whether to fetch the network if it is not on this computer
    cache : a folder in which to keep the features; True for the user's cache, and False for none
    progress : whether to show a bar while the network works
    """
    paths = _paths(source)
    names, notes = files.sift(list(paths), files.MOST_PICTURES)
    if not isinstance(source, str | os.PathLike):
        names = list(filter(files.is_picture, paths))
    folder = weights_folder(network, download)
    from tqdm import tqdm  # It comes with the extra, which the line above has checked for.

    home = Path(cache or "").expanduser() if cache is not True else user_cache_path("catlib")
    version = f"{_CACHE_VERSION}{stamp(*(folder / name for name in FILES))}"
    kept = {name: _entry(home, version, paths[name]) for name in names if cache}
    found = {name: row for name in kept if (row := _recalled(kept[name])) is not None}
    waiting = [name for name in names if name not in found]
    files.check({name: paths[name] for name in waiting})
    rows = look(waiting, lambda name: files.square(name, paths[name]), folder)
    bar = tqdm(rows, total=len(waiting), unit=" pictures", disable=not (progress and waiting))
    for name, row in zip(waiting, bar, strict=True):
        found[name] = row
        with contextlib.suppress(OSError):  # A full or read-only disk only costs time.
            if cache:
                kept[name].parent.mkdir(parents=True, exist_ok=True, mode=0o700)
                np.save(kept[name], row)
        yield None, len(found) / (len(names) + 1)
    for note in notes:
        warnings.warn(note, ReadNote, stacklevel=6)
    yield Pictures.of(names, [found[name] for name in names], notes), 1.0


def holds_pictures(source: Any) -> bool:
    """Whether this is a folder with a picture in it."""
    if not (isinstance(source, str | os.PathLike) and (path := Path(source).expanduser()).is_dir()):
        return False
    return any(map(files.is_picture, files.files_under(path)))


def _paths(source: Any) -> dict[str, Path]:
    if not isinstance(source, str | os.PathLike):
        given = [Path(each).expanduser() for each in source]
        if len(paths := {each.name: each for each in given}) < len(given):
            raise ReadError("Two of the files have the same name. Give their folder instead.")
        return paths
    if not (folder := Path(source).expanduser()).is_dir():
        raise ReadError(f"There is no folder {str(source)!r}.")
    return {name: folder / name for name in files.files_under(folder)}


def _entry(home: Path, version: str, path: Path) -> Path:
    return home / "features" / f"{hashlib.sha256((version + stamp(path)).encode()).hexdigest()}.npy"


def _recalled(entry: Path) -> np.ndarray | None:
    with contextlib.suppress(OSError, ValueError, EOFError):  # Absent, or cut short.
        return np.load(entry)
    return None
