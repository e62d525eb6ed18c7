"""Published human data on a page: fetched only on a click, and always credited."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import catlib
from catlib.data.datasets import TABLES
from catlib.data.datasets.files import fetched

from ..layout import Words, button, group, set_visible
from ..view import View

_MISSING = "The human data are not on this computer yet."


def credit_of(data: Any) -> str:
    return f"Human data: {data.citation} ({data.licence})"


def download_on(view: View[Any, Any], *names: str, then: Callable[[], None] | None = None) -> None:
    """Fetch published files, with progress and Stop. By default the view then computes again."""

    def work() -> Iterator[Any]:
        job = catlib.datasets.download.job(*names)
        yield from view.job.follow(job, shape=lambda _: None, activity="Downloading")
        yield None

    view.run(work, lambda _: (then or view.refresh)())


class Published:
    """A download button that gives way to the citation once the data set is at hand.

    Parameters
    ----------
    files : what to give `datasets.download`, for a set whose many files need a progress bar

    Attributes
    ----------
    widget : goes among the view's controls
    """

    def __init__(
        self, view: View[Any, Any], loader: Callable[..., Any], name: str, files: Sequence[str] = ()
    ) -> None:
        self._view, self._loader, self._files = view, loader, files
        self._data = None
        self._button = button(f"Download {name}", self._download, primary=True)
        self._credit = Words()
        self.widget = group(self._button, self._credit)
        self._look()
        view.on_show(self._look_again)

    @property
    def data(self) -> Any:
        """The data set, or None until it has been downloaded."""
        return self._data

    def _look(self) -> None:
        try:
            self._accept(self._loader(download=False))
        except (OSError, ValueError):
            self._credit.say(_MISSING)

    def _look_again(self) -> None:
        """Another view may have downloaded it meanwhile."""
        if self._data is None:
            self._look()
            if self._data is not None:
                self._view.refresh()

    def _download(self) -> None:
        def show(data: Any) -> None:
            self._accept(data)
            self._view.refresh()

        if self._files:
            download_on(self._view, *self._files, then=self._look_again)
        else:
            self._view.run(self._loader, show)

    def _accept(self, data: Any) -> None:
        self._data = data
        set_visible(self._button, False)
        self._credit.say(credit_of(data))


class PublishedChoice:
    """The download button or credit of a published set, which is read only once it is chosen."""

    def __init__(self, view: View[Any, Any], what: str) -> None:
        self._missing = ""
        self._read: dict[str, Any] = {}
        self._button = button(
            f"Download {what}",
            lambda: download_on(view, *TABLES[self._missing].files),
            primary=True,
        )
        self._credit = Words()
        self.widget = group(self._button, self._credit)
        set_visible(self.widget, False)
        # Another view may have downloaded it meanwhile.
        view.on_show(lambda: view.refresh() if self._missing and self.get(self._missing) else None)

    def get(self, name: str) -> Any:
        """What the loader of one of `TABLES` returns, or None until it has been downloaded."""
        if name not in self._read:
            loader, _, files = TABLES[name]
            with contextlib.suppress(OSError, ValueError):
                for group_of_files in files:
                    fetched(group_of_files, download=False)
                self._read[name] = getattr(catlib.datasets, loader)(download=False)
        return self._read.get(name)

    def show(self, name: str, credit: str = "") -> None:
        """With no name, it is hidden. A view that read the data itself gives their `credit`."""
        credit = credit or (credit_of(self._read[name]) if name in self._read else "")
        self._missing = "" if credit else name
        set_visible(self.widget, bool(name))
        set_visible(self._button, not credit)
        self._credit.say(credit or _MISSING)
