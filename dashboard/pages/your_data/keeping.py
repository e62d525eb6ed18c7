"""Saving a result as a report or as JSON, and opening that JSON again."""

from collections.abc import Callable, Generator
from typing import Any

import pandas as pd

from catlib.fitting.comparison import Comparison
from catlib.fitting.storage import SavedFit, from_json, to_json

from ...layout import Words, button, group, row, section, set_visible
from ...report.document import report_html, results_of
from ...widgets.upload import Upload
from .base import DataView
from .sources import Dataset


class Keeping:
    """The buttons. While a saved fit is open it stands in for the view's own settings.

    Parameters
    ----------
    settings : the controls to hide meanwhile
    result : gives the fit or comparison on screen
    show_table : shows a saved table, which needs no trials
    """

    def __init__(
        self,
        view: DataView[Any, Any],
        settings: Any,
        result: Callable[[], Any],
        show_table: Callable[[pd.DataFrame], None],
    ) -> None:
        self._view, self._settings = view, settings
        self._result, self._show_table = result, show_table
        self.saved: SavedFit | None = None
        self._name, self._rerun = "", False
        self._about = Words()
        again = button("Rerun", self._run_again, tooltip="Fit again from the saved starts and seed")
        self._opened = group(
            section("Saved fit"), self._about, row(again, button("Close", self._close_and_refit))
        )
        report = view.saving("Report", "catlib-report.html", self._report, "One HTML file")
        save = view.saving(
            "Save fit", f"catlib-{view.slug}.json", lambda: to_json(result()), "JSON, to open later"
        )
        opener = Upload("Open fit", self._open, accept=".json")
        self.widget = group(self._opened, row(report, save, opener).add_class("cl-tight"))
        self.close()

    def _report(self) -> str:
        view = self._view
        data = view.finished()[0]
        fits, tables = results_of(self._result())
        notes = [f"{data.summary}.", *data.notes, data.scale_warning, view.follower.stopped_at]
        notes.append("Saved while fitting, so some results may be missing." * view.job.busy)
        return report_html(
            data.title,
            list(filter(None, notes)),
            fits,
            tables | data.findings,
            simulated=data.simulated,
            code=view.code(view.state),
        )

    def _open(self, files: dict[str, bytes]) -> None:
        ((name, content),) = files.items()

        def read() -> SavedFit:
            saved = from_json(content)
            tab = "Compare" if "comparison" in saved.record else "Fit"
            if tab != self._view.title:
                raise ValueError(f"{name} was saved under {tab}. Open it there.")
            return saved

        def accept(saved: SavedFit) -> None:
            self.saved, self._name, self._rerun = saved, name, False
            self._about.say(f"{name}, as it was saved.")
            self._show_panel()
            self._show_table(saved.table())
            self._view.refresh()

        self._view.run(read, accept)

    def _run_again(self) -> None:
        self._rerun = True
        self._about.say(f"{self._name}, fitted again from its starts and seed.")
        self._view.refresh()

    def close(self) -> None:
        self.saved = None
        self._show_panel()

    def _close_and_refit(self) -> None:
        self.close()
        self._view.refresh()

    def _show_panel(self) -> None:
        set_visible(self._opened, self.saved is not None)
        set_visible(self._settings, self.saved is None)

    def steps(
        self, saved: SavedFit, data: Dataset, shape: Callable[[Any], Any]
    ) -> Generator[Any, None, None]:
        """The saved result on these trials, as it was or fitted again."""
        if not saved.matches(data.trials):
            raise ValueError(
                f"{self._name} was fitted to other trials, so only its table is shown. Choose or "
                "upload the same trials, mapped the same way, to see its pictures and rerun it."
            )
        if self._rerun:
            job = data.job(saved, lambda: saved.job(data.trials))
            yield from self._view.follower.follow(job, "Fitting again", shape)
        else:
            yield shape(saved.restore(data.trials))

    def code(self) -> tuple[str, str]:
        """The `result_code` of the saved fit that is open."""
        imports = "from pathlib import Path\nfrom catlib.fitting.storage import from_json\n"
        table = "table" if isinstance(self._result(), Comparison) else "table()"
        return imports, (
            f"saved = from_json(Path({self._name!r}).read_text())\n"
            f"table = saved.{'rerun' if self._rerun else 'restore'}(trials).{table}"
        )
