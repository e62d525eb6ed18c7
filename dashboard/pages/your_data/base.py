"""What the page's views share: the choice of data, and long work that can stop and go on."""

from abc import abstractmethod
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import pandas as pd

from catlib.core.jobs import Job

from ...layout import Words, button, set_class, set_visible
from ...live import Progress
from ...menus import Menu, as_options
from ...sources.control import DataSource
from ...sources.trials import PUBLISHED, UPLOAD, DataChoice, Dataset, find_dataset
from ...uploads.uploaded import Uploaded
from ...view import View

State = TypeVar("State", bound=DataChoice)
Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Shown(Generic[Result]):
    """The data, or why there are none, and as much of the result as there is.

    Attributes
    ----------
    stopped : how far the work had got, if it was stopped short
    """

    data: Dataset | str
    studies: Sequence[str] = ()
    result: Result | None = None
    stopped: str = ""


def tabulated(result: Any) -> Any:
    """The same result, with its table worked out off the event loop."""
    _ = result.table
    return result


def fade(widget: Any, stale: bool) -> None:
    set_class(widget, "cl-stale", stale)


class DataView(View[State, Shown[Result]], Generic[State, Result]):
    """Subclasses define `assemble`, `work`, `show` and `result_code`."""

    @abstractmethod
    def assemble(self) -> tuple[Sequence[Any], Any]:
        """As `build`, without the choice of data."""

    @abstractmethod
    def work(self, state: State, data: Dataset) -> Iterator[Result | Progress]:
        """As `compute`, once there are trials."""

    @abstractmethod
    def show(self, state: State, data: Dataset, result: Result) -> None:
        """As `draw`, once there is a result."""

    def result_table(self, result: Any) -> pd.DataFrame:
        return result.table

    @abstractmethod
    def result_code(self, state: State, data: Dataset, result: Result) -> str:
        """The lines that make `table` from `trials`."""

    def build(self) -> tuple[Sequence[Any], Any]:
        # One worker serves both, so the frame's Stop button reaches the view's own work.
        self.job = self.live
        self.live.cuts_steps_short = True
        self._study = Menu("study", "Study", lambda title: self.set(study=title))
        self._source = DataSource(self, "these data")
        self._about = Words()
        self._stopped = Words()
        self.resume = button("Continue", self.refresh, primary=True)
        self._data_shown: Dataset | None = None
        set_visible(self.resume, False)
        self.takes["trials"] = self._take
        controls, self._stage = self.assemble()
        data = [self.control("source"), self._study.widget, self._about, self._source.widget]
        return [*data, self._stopped, self.resume, *controls], self._stage

    def _take(self, **fields: Any) -> None:
        uploaded = Uploaded(**fields).checked()
        if not uploaded.ready and self.slug != "data":
            raise ValueError(
                "These trials could be read in more than one way. Settle that in the view 'data', "
                "or pass what catlib.read_trials gives."
            )
        self._keep(uploaded)

    def _keep(self, uploaded: Uploaded) -> None:
        self.visit.keep(UPLOAD, uploaded)
        self.set(source="upload")

    def compute(self, state: State) -> Iterator[Shown[Result] | Progress]:
        data, studies = find_dataset(state, self, self._source)
        shown: Shown[Result] = Shown(data, studies)
        yield shown
        if isinstance(data, Dataset):
            for step in self.work(state, data):
                if not isinstance(step, Progress):
                    shown = Shown(data, studies, step)
                yield step if isinstance(step, Progress) else shown
            if self.live.stopped_at:
                yield replace(shown, stopped=self.live.stopped_at)

    def follow(
        self, job: Job[Any], activity: str, shape: Callable[[Any], Any] = lambda result: result
    ) -> Generator[Any, None, Any]:
        """`Live.follow`. A fit's pictures are costly, so a quick one is drawn only at its end."""
        return self.live.follow(job, shape=shape, activity=activity, first=0.3)

    def draw(self, state: State, result: Shown[Result]) -> None:
        data = result.data
        self._study.offer(as_options(result.studies), state.study, bool(result.studies))
        published = state.source if state.source in PUBLISHED else ""
        self._source.show(published, "" if isinstance(data, str) else data.notes[0])
        self._about.say("" if published else self.about(state, data))
        self._stopped.say(result.stopped)
        set_visible(self.resume, bool(result.stopped))
        if isinstance(data, Dataset) and result.result is not None:
            self.show(state, data, result.result)
            self._data_shown = data
        # The last picture fades while it is out of date. One of other data goes altogether,
        # since it may hold someone who has been deleted.
        fade(self._stage, result.result is None)
        set_class(self._stage, "cl-other-data", data is not self._data_shown)

    def shortfall(self, state: State, result: Shown[Result]) -> str:
        return result.stopped or super().shortfall(state, result)

    def about(self, state: State, data: Dataset | str) -> str:
        """The line under the choice of data."""
        if isinstance(data, str):
            return "Upload and confirm it under Data." if state.source == "upload" else data
        if state.source != "upload":
            return f"{data.summary}."
        return f"{data.title}{' (simulated)' if data.simulated else ''}: {data.summary}."

    def finished(self) -> tuple[Dataset, Result]:
        """What is on screen, for a download."""
        shown = self.drawn[1] if self.drawn else Shown("")
        if isinstance(shown.data, str) or shown.result is None:
            raise ValueError("There is no result yet.")
        return shown.data, shown.result

    def saving(self, label: str, name: str, content: Callable[[], str | bytes], tip: str) -> Any:
        """A button that saves a file once the work has ended, or says why it cannot."""

        def save() -> None:
            self.visit.download(name, content())

        return button(label, lambda: self.export(f"file {name}", save), tooltip=tip)

    def table(self, state: State, result: Shown[Result]) -> pd.DataFrame:
        return self.result_table(self.finished()[1])

    def statements(self, state: State) -> str:
        data, result = self.finished()
        return f"{data.code}\n{self.result_code(state, data, result)}"
