"""Saving a result as a report or as JSON, and opening that JSON again."""

from collections.abc import Callable, Generator
from typing import Any

import pandas as pd

from catlib.fitting.comparison import Comparison
from catlib.fitting.storage import SavedFit, from_json, to_json

from ...layout import Words, button, group, row, section, set_visible
from ...report.document import report_html, results_of, scale_warnings
from ...sources.trials import Dataset
from ...widgets.upload import Upload
from .base import DataView, Shown, fade


class Keeping:
    """The buttons. While a saved fit is open it stands in for the view's own settings.

    Parameters
    ----------
    settings : the controls to hide meanwhile
    result : gives the fit or comparison on screen
    show_table : shows a saved table, which needs no trials
    intervals : gives the intervals on screen, if there are any
    """

    def __init__(
        self,
        view: DataView[Any, Any],
        settings: Any,
        result: Callable[[], Any],
        show_table: Callable[[pd.DataFrame], None],
        intervals: Callable[[], pd.DataFrame | None] = lambda: None,
    ) -> None:
        self._view, self._settings = view, settings
        self._result, self._show_table, self._intervals = result, show_table, intervals
        self._upload = f"saved-{view.slug}"
        self._name, self.rerun = "", False
        self._about = Words()
        again = button("Rerun", self._run_again, tooltip="Fit again from the saved starts and seed")
        self._opened = group(
            section("Saved fit"), self._about, row(again, button("Close", lambda: self._use(None)))
        )
        report = view.saving("Report", "catlib-report.html", self._report, "One HTML file")
        save = view.saving(
            "Save fit", f"catlib-{view.slug}.json", self._json, "JSON, to open later"
        )
        opener = Upload("Open fit", self._open, accept=".json")
        self.widget = group(self._opened, row(report, save, opener).add_class("cl-tight"))
        self._keep(None)

    @property
    def saved(self) -> SavedFit | None:
        """The fit that is open."""
        return self._view.uploaded(self._upload)

    @property
    def _shortfall(self) -> str:
        return self._view.shortfall(*self._view.drawn) if self._view.drawn else ""

    def _json(self) -> str:
        return to_json(self._result(), intervals=self._intervals(), stopped=self._shortfall)

    def _report(self) -> str:
        view = self._view
        data = view.finished()[0]
        tables = {}
        notes = [f"{data.summary}.", *data.notes, *scale_warnings(results_of(self._result())[0])]
        # Intervals that were opened or stopped are not among the findings.
        intervals = self._intervals()
        if intervals is not None and not any(intervals is each for each in data.findings.values()):
            tables["95% intervals"] = intervals
        return report_html(
            data.title,
            notes,
            self._result(),
            tables | data.findings,
            stopped=self._shortfall,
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

        self._view.run(read, lambda saved: self._use(saved, name))

    def _use(self, saved: SavedFit | None, name: str = "") -> None:
        self._keep(saved)
        self._name, self.rerun = name, False
        self._view.refresh()

    def _run_again(self) -> None:
        self.rerun = True
        self._about.say(f"{self._name}, fitted again from its starts and seed.")
        self._view.refresh()

    def _keep(self, saved: SavedFit | None) -> None:
        self._view.visit.keep(self._upload, saved)
        set_visible(self._opened, saved is not None)
        set_visible(self._settings, saved is None)

    def give_way_to(self, state: Any) -> None:
        """Any new setting closes a saved fit, but for other trials, which may be its own."""
        if state != self._view.state and state.source == self._view.state.source:
            self._keep(None)

    def draw(self, shown: Shown[Any], stage: Any) -> bool:
        """Show the saved table while there is no other result, and say whether that is so."""
        saved = self.saved
        if saved and not self.rerun:
            set_visible(self._view.resume, False)
            note = "" if shown.stopped else saved.stopped
            self._about.say(f"{self._name}, as it was saved. {note}")
        if not saved or shown.result is not None:
            return False
        self._show_table(saved.table())
        fade(stage, False)
        return True

    def steps(
        self, saved: SavedFit, data: Dataset, shape: Callable[[Any], Any]
    ) -> Generator[Any, None, None]:
        """The saved result on these trials, as it was or fitted again."""
        if not saved.matches(data.trials):
            raise ValueError(
                f"{self._name} was fitted to other trials, so only its table is shown. Choose or "
                "upload the same trials, mapped the same way, to see its pictures and rerun it."
            )
        if self.rerun:
            job = data.job(saved, lambda: saved.job(data.trials))
            yield from self._view.follow(job, "Fitting again", shape)
        else:
            self._view.live.stopped_at = saved.stopped
            yield shape(saved.restore(data.trials))

    def code(self) -> str:
        """The `result_code` of the saved fit that is open."""
        table = "table" if isinstance(self._result(), Comparison) else "table()"
        call = f"{'rerun' if self.rerun else 'restore'}(trials).{table}"
        call = call if self._intervals() is None else "intervals()"
        return f"saved = from_json(Path({self._name!r}).read_text())\ntable = saved.{call}"
