"""The pictures that two views work on: the rocks, or the visitor's own photographs."""

import functools
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import pandas as pd

from catlib.data.datasets import DataUnavailableError, Sanders2018
from catlib.data.datasets.files import fetched
from catlib.data.pictures import Pictures, files, network
from catlib.hong_wang.pictures import rocks
from catlib.settings import Settings, option

from ...layout import Words, button, group, section, set_visible
from ...live import Progress
from ...sources.control import download_on
from ...state import text
from ...uploads.photographs import MOST_PHOTOGRAPHS, Photographs, PhotographUpload, thumbnail
from ...view import View
from ...widgets.gallery import Gallery

_NO_ROCKS = "The rocks are not on this computer yet. Download them, or add your own photographs."
_NO_NETWORK = "The network that looks at pictures is not on this computer yet. Download it."
_LOOKING = "The network has yet to look at every picture."
_FIRST_OWN = 1000
_rock_jobs = functools.cache(lambda by_network: rocks.job(by_network, download=False))


@dataclass(frozen=True, kw_only=True)
class AlbumState(Settings):
    features: str = option(
        "people",
        {"people": "People's ratings", "network": "A network"},
        "What describes a rock: 8 numbers from people's ratings of similarity, or a network's.",
        label="Features from",
    )
    taught: str = text(
        "A20 A21 B16 B18",
        r"([ABC]\d{1,4}( |$)){0,1200}",
        f"Each taught picture's category and number. A visitor's own count from {_FIRST_OWN}.",
    )


State = TypeVar("State", bound=AlbumState)


@dataclass(frozen=True, eq=False)
class Album:
    """Pictures with their thumbnails by name, and the table that a view made of them."""

    pictures: Pictures
    thumbnails: dict[str, str]
    table: pd.DataFrame


class AlbumView(View[State, Album | str]):
    """Its result is words while there are no pictures to show."""

    replaced_by_upload = "photographs"
    handmade = ("taught",)
    #: The first says why they are empty, when they are.
    galleries: tuple[Gallery, ...]

    @abstractmethod
    def tabulate(self, state: State, pictures: Pictures) -> pd.DataFrame: ...

    @abstractmethod
    def draw_album(self, state: State, album: Album) -> None: ...

    def sources(self) -> list[Any]:
        """The controls that choose the pictures."""
        fetch_rocks = functools.partial(download_on, self, "sanders2018", "sanders2018/pictures")
        self._fetches = {
            _NO_ROCKS: button("Download the rocks (18 MB)", fetch_rocks, primary=True),
            _NO_NETWORK: button("Download the network (88 MB)", self._fetch_network, primary=True),
        }
        self._features, self._about = group(self.control("features")), Words()
        self._back = button("Back to the rocks", lambda: self._keep(None))
        receive = self._receive, lambda: len(self._own.by_name)
        loose = PhotographUpload("Drop or choose your own photographs", *receive, folder=False)
        folder = PhotographUpload("Choose a folder of them", *receive, folder=True)
        self._show_sources("")
        self.on_show(self._look_again)
        own = loose.add_class("cl-drop"), folder, self._back
        return [section("Pictures"), *self._fetches.values(), self._features, *own, self._about]

    @property
    def _own(self) -> Photographs:
        return self.visit.uploads.get(self.replaced_by_upload) or Photographs()

    def numbers(self, pictures: Pictures) -> dict[str, str]:
        """Each picture's number in `taught`. No rock shares one with a photograph."""
        first = _FIRST_OWN if self._own.by_name else 0
        return {name: str(at) for at, name in enumerate(pictures.names, first)}

    def _look_again(self) -> None:
        if self.drawn and isinstance(self.drawn[1], str):  # Another view may have downloaded.
            self.refresh()

    def _receive(self, arrived: dict[str, Any]) -> None:
        self.run(lambda: self._own.plus(arrived), self._keep)

    def _keep(self, own: Photographs | None) -> None:
        # Pictures are taught by number, so what was taught holds only while more are added.
        adding, marks = own and self._own.by_name, self.state.taught.split()
        self.visit.keep(self.replaced_by_upload, own)
        self.set(taught=" ".join(each for each in marks if adding or int(each[1:]) < _FIRST_OWN))

    def _fetch_network(self) -> None:
        self.run(network.weights_folder, lambda _: self.refresh())

    def compute(self, state: State) -> Iterator[Album | str | Progress]:
        def album(pictures: Pictures) -> Album:
            named = dict(zip(pictures.names, thumbnails, strict=True))
            return Album(pictures, named, self.tabulate(state, pictures))

        own, lack = self.uploaded(self.replaced_by_upload), _NO_ROCKS
        try:
            job = own.job if own else _rock_jobs(state.features == "network")
            thumbnails = [p.thumbnail for p in own.by_name.values()] if own else _rock_thumbnails()
            lack = _NO_NETWORK
            if (own or state.features == "network") and not job.finished:
                yield _LOOKING
            yield from self.live.follow(job, shape=album, activity="Looking at the pictures")
        except DataUnavailableError:
            yield lack

    def draw(self, state: State, result: Album | str) -> None:
        self._show_sources(result)
        if isinstance(result, Album):
            return self.draw_album(state, result)
        for gallery in self.galleries:
            gallery.show(result if gallery is self.galleries[0] else "", {}, {})

    def _show_sources(self, result: Album | str) -> None:
        own = self._own
        for lack, fetch in self._fetches.items():
            set_visible(fetch, result == lack)
        set_visible(self._features, not own.by_name)
        set_visible(self._back, bool(own.by_name))
        yours = f"{len(own.by_name):,} of yours, kept only for this visit. You can add more."
        credit = (
            f"Rocks: {Sanders2018.citation} ({Sanders2018.licence}). You can add up to "
            f"{MOST_PHOTOGRAPHS:,} photographs. Each folder or upload is a category."
        )
        self._about.say(" ".join([*own.notes, yours]) if own.by_name else credit)

    def table(self, state: State, result: Album | str) -> pd.DataFrame:
        if isinstance(result, str):
            raise ValueError(result)
        return result.table

    def loading(self, state: State) -> str:
        """A line of code that leaves the pictures in `pictures`."""
        if self._own.by_name:
            return 'pictures = catlib.read_pictures("photos")  # A subfolder for each category.'
        return f"pictures = rocks(network={state.features == 'network'})"


@functools.cache
def _rock_thumbnails() -> list[str]:
    fetched("sanders2018", download=False)  # So that a missing file is not blamed on the network.
    return [thumbnail(files.square(p.name, p)) for p in Sanders2018.pictures(download=False)]
