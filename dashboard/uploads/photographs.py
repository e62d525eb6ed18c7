"""A visitor's photographs. Each is shrunk as it arrives, and nothing of it goes to disk."""

import base64
import functools
import io
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from catlib.core.jobs import Job, Steps
from catlib.data.errors import ReadError
from catlib.data.pictures import Pictures, files, network

from ..widgets.upload import Upload

MOST_PHOTOGRAPHS = 1000
_THUMBNAIL = 160


def thumbnail(square: Any) -> str:
    square.resize((_THUMBNAIL, _THUMBNAIL)).save(stream := io.BytesIO(), "JPEG")
    return f"data:image/jpeg;base64,{base64.b64encode(stream.getvalue()).decode()}"


@dataclass(eq=False)
class Photograph:
    """Its square is let go once it has features."""

    thumbnail: str
    square: Any
    features: Any = None


@dataclass(frozen=True, eq=False)
class Photographs:
    by_name: dict[str, Photograph] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def plus(self, arrived: dict[str, Photograph | str]) -> "Photographs":
        """With more photographs, or why each is unread. Loose ones make one new category."""
        names, notes = files.sift(list(arrived), MOST_PHOTOGRAPHS)
        # The folder that was chosen is no category if it holds the others.
        outer = len({n.split("/")[0] for n in names}) == 1 and any(n.count("/") > 1 for n in names)
        sets = {name.split("/")[0] for name in self.by_name}
        loose = next(f"set {n}" for n in range(1, len(sets) + 2) if f"set {n}" not in sets)
        by_name, faults = dict(self.by_name), []
        for name in names:
            if isinstance(photograph := arrived[name], str):
                faults.append(photograph)
                continue
            inner = name.split("/", 1)[1] if outer and name.count("/") > 1 else name
            wanted = PurePosixPath(inner if "/" in inner else f"{loose}/{inner}")
            # Cameras use their names again. Only the same picture takes another's place.
            name, copy = str(wanted), 1
            while by_name.get(name, photograph).thumbnail != photograph.thumbnail:
                name = str(wanted.with_stem(f"{wanted.stem} ({(copy := copy + 1)})"))
            by_name[name] = photograph
        reasons = files.in_brief(faults, 5)
        if by_name == self.by_name:
            raise ReadError(reasons)
        return Photographs(by_name, (*notes, *([f"Left out: {reasons}"] if faults else [])))

    @functools.cached_property
    def job(self) -> Job[Pictures]:
        return Job(self._look)

    def _look(self) -> Steps[Pictures | None]:
        """Gives features to those that lack them."""
        every = self.by_name.values()
        waiting = {each: square for each in every if (square := each.square)}
        rows = network.look(list(waiting), waiting.get, network.weights_folder(download=False))
        for done, (each, row) in enumerate(zip(waiting, rows, strict=True)):
            each.features, each.square = row, None
            yield None, done / len(waiting)
        yield Pictures.of(list(self.by_name), [each.features for each in every]), 1.0


class PhotographUpload(Upload):
    """Calls `on_files` with what `Photographs.plus` takes. `held` counts those that came before."""

    def __init__(
        self, label: str, on_files: Callable[[Any], None], held: Callable[[], int], folder: bool
    ) -> None:
        accept, self._held = ",".join(files.SUFFIXES), held
        super().__init__(label, on_files, accept=accept, multiple=True, folder=folder, limit=10**10)

    def check(self, names: list[str]) -> None:
        network.require_extra()
        files.sift(names, MOST_PHOTOGRAPHS, self._held())

    def kept(self, name: str, content: bytes) -> Photograph | str:
        try:
            return Photograph(thumbnail(square := files.square(name, content)), square)
        except ReadError as error:
            return error.cause
