"""A file chooser that refuses an oversized file before sending any of it."""

from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

import anywidget
import traitlets

from catlib.data.sources import LARGEST_BYTES, SUFFIXES


class Upload(anywidget.AnyWidget):
    """Calls `on_files` with the contents of the chosen files, by name. Nothing goes to disk.

    Attributes
    ----------
    limit : in bytes, for all the files together
    folder : whether a folder is chosen. Its files' names then begin with it.
    """

    _esm = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")

    label = traitlets.Unicode().tag(sync=True)
    accept = traitlets.Unicode(",".join(SUFFIXES)).tag(sync=True)
    multiple = traitlets.Bool().tag(sync=True)
    folder = traitlets.Bool().tag(sync=True)
    limit = traitlets.Int(LARGEST_BYTES).tag(sync=True)
    largest = traitlets.Int(LARGEST_BYTES, read_only=True).tag(sync=True)

    def __init__(self, label: str, on_files: Callable[[Any], None], **attributes: Any) -> None:
        super().__init__(label=label, **attributes)
        self.add_class("cl-upload")
        self._on_files = on_files
        self._forget()
        self.on_msg(self._receive)

    def check(self, names: list[str]) -> None:
        """Sees the names before any file is taken, and may refuse them with a `ValueError`."""

    def kept(self, name: str, content: bytes) -> Any:
        """What is kept of each file as it arrives."""
        return content

    def _forget(self) -> None:
        self._files: dict[str, Any] = {}
        self._pending, self._count = bytearray(), 0

    def _receive(self, _: Any, message: dict[str, Any], buffers: list[memoryview]) -> None:
        """Take one piece of the files, which come end to end, and ask for the next."""
        try:
            self._take(message["start"], message["names"], message["sizes"], b"".join(buffers))
        except ValueError as error:
            self._forget()
            self.send({"id": message["id"], "refusal": str(error)})
            return
        self.send({"id": message["id"]})
        if len(files := self._files) == len(message["names"]):
            self._forget()
            self._on_files(files)

    def _take(self, start: int, names: list[str], sizes: list[int], piece: bytes) -> None:
        if start == 0:
            self._forget()
            self.check(names)
        fits = start + len(piece) <= sum(sizes) <= self.limit and max(sizes) <= LARGEST_BYTES
        if not (fits and start == self._count):
            raise ValueError("The file arrived damaged. Try again.")
        self._pending += piece
        self._count += len(piece)
        while (at := len(self._files)) < len(names) and sizes[at] <= len(self._pending):
            path = PurePosixPath(names[at])
            while str(path) in self._files:  # Phones call every new photograph image.jpg.
                path = path.with_stem(f"{path.stem} ({at + 1})")
            self._files[str(path)] = self.kept(str(path), bytes(self._pending[: sizes[at]]))
            del self._pending[: sizes[at]]
