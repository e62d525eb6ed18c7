"""The one control for data that a view does not simulate."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import catlib
from catlib.data.datasets import TABLES
from catlib.data.datasets.files import fetched

from ..classroom import sources
from ..classroom.records import ClassStudy
from ..layout import Words, button, group, set_visible
from ..uploads.dialog import TableDialog
from ..uploads.uploaded import Uploaded
from ..view import View
from ..widgets.upload import Upload


def credit_of(data: Any) -> str:
    return f"Human data: {data.citation} ({data.licence})"


def download_on(view: View[Any, Any], *names: str) -> None:
    """Fetch published files, with progress and Stop. The view then computes again."""

    def work() -> Iterator[Any]:
        job = catlib.datasets.download.job(*names)
        yield from view.job.follow(job, shape=lambda _: None, activity="Downloading")
        yield None

    view.run(work, lambda _: view.refresh())


class DataSource:
    """`compute` asks it for `published`, `uploaded` or `of_class` data, and `draw` calls `show`.

    Published data are fetched only on a click of "Download `what`", and are always credited.

    Attributes
    ----------
    widget : goes among the view's controls. Its parts are `credit` and `own`, which has uploads.
    """

    def __init__(self, view: View[Any, Any], what: str = "the human data") -> None:
        self._view, self._missing, self._key = view, "", ""
        self._read: dict[str, Any] = {}
        self._studies = functools.lru_cache(maxsize=1)(lambda finishers: sources.class_studies())
        self._download = button(
            f"Download {what}",
            lambda: download_on(view, *TABLES[self._missing].files),
            primary=True,
        )
        self._credit, self._about = Words(), Words()
        self._changes = group(self._about)
        self.credit, self.own = group(self._download, self._credit), group()
        self.widget = group(self.credit, self.own)
        self.show()
        view.on_show(self._look_again)

    def accept(
        self,
        label: str,
        key: str,
        argument: str,
        make: Callable[[Uploaded], Any],
        back: str = "",
        **fields: Any,
    ) -> None:
        """Add a button that uploads a table.

        Parameters
        ----------
        key, argument : its names among the visit's uploads, and in `catlib_dashboard.show`
        make : turns a confirmed table into what `uploaded` gives, in a thread. Its `ValueError`
            is shown in the dialog, whose menus may mend it.
        back : labels a button that puts the file away, for a view with no menu of sources
        fields : those of `Uploaded`
        """
        view, fields = self._view, fields | {"of_stimuli": argument != "trials"}
        self._key = key

        def use(made: Any = None) -> None:
            view.visit.keep(key, made)
            view.set(**{} if back else {"source": "upload"})

        def take(**given: Any) -> None:
            # At once, so that a notebook gets any error from its own call.
            uploaded = Uploaded(**fields, **given).checked()
            if uploaded.ready:
                use(make(uploaded))
            else:
                dialog.show(uploaded)

        dialog, view.takes[argument] = TableDialog(view, make, use), take
        upload = Upload(label, lambda files: dialog.attempt(lambda: Uploaded.of(files, **fields)))
        if back:
            change = button("Change its columns", lambda: dialog.attempt(self.uploaded.upload.hold))
            self._changes.children = change, button(back, use), self._about
        self.own.children = upload, self._changes

    @property
    def uploaded(self) -> Any:
        return self._view.uploaded(self._key)

    def published(self, name: str) -> Any:
        """What the loader of one of `TABLES` returns, or None until it has been downloaded."""
        if name not in self._read:
            loader, _, files = TABLES[name]
            with contextlib.suppress(OSError, ValueError):
                for part in files if name != loader else ():
                    fetched(part, download=False)
                self._read[name] = getattr(catlib.datasets, loader)(download=False)
        return self._read.get(name)

    def of_class(self) -> dict[str, ClassStudy]:
        """By title. They are the same objects until someone finishes or is deleted."""
        self._view.watch(sources.finishers)
        return self._studies(tuple(sources.finishers()))

    def show(self, published: str = "", credit: str = "", *, upload: str = "") -> None:
        """Credit a published set or offer its download, and describe the upload in use.

        A view that has read the published set itself gives its `credit`.
        """
        credit = credit or (credit_of(self._read[published]) if published in self._read else "")
        self._missing = "" if credit else published
        set_visible(self.credit, bool(published))
        set_visible(self._download, not credit)
        self._credit.say(credit or "The human data are not on this computer yet.")
        set_visible(self._changes, bool(upload))
        self._about.say(upload)

    def _look_again(self) -> None:
        """Another view may have downloaded it meanwhile."""
        if self._missing and self.published(self._missing):
            self._view.refresh()
