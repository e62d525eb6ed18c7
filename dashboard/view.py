"""One screen of a page: declared state, work that follows from it, and figures that show it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeVar

import ipywidgets as widgets

from catlib.core.model import Model
from catlib.settings import Settings

from .controls import Control, control_for
from .explaining.panel import HowItWorks
from .layout import bare, set_class, set_visible
from .live import Live, Progress, in_words
from .scripts import script

State = TypeVar("State", bound=Settings)
Result = TypeVar("Result")


@dataclass(frozen=True)
class TryThis:
    """A button that sets the controls to a telling case. Other settings take their defaults."""

    label: str
    notice: str
    settings: Mapping[str, Any]


@dataclass
class Visit:
    """What the views of one visitor share.

    Attributes
    ----------
    download : has the browser save a file, given its name and content
    report : tells the app that a view's status has changed
    go : opens a page, at the view with this slug or else where it was left
    changed : tells the app of a view's state before and after a change
    uploads : the visitor's own data, which stays in this kernel and out of links
    """

    download: Callable[[str, str | bytes], None] = lambda name, content: None
    report: Callable[[], None] = lambda: None
    go: Callable[[str, str | None], None] = lambda page, slug: None
    changed: Callable[[Any, Any], None] = lambda before, after: None
    uploads: dict[str, Any] = field(default_factory=dict)

    def keep(self, name: str, upload: Any) -> None:
        """Add to `uploads`. Views that have read it compute again when they are next shown."""
        self.uploads[name] = upload


class View(ABC, Generic[State, Result]):
    """Subclasses declare the class attributes, and define `build`, `compute` and `draw`."""

    #: Its name in links, its tab, and the one sentence above it.
    slug: ClassVar[str]
    title: ClassVar[str]
    question: ClassVar[str]
    #: What the status line says until a suggestion is chosen: how to read the picture.
    hint: ClassVar[str] = ""
    #: What to try first. It follows the hint, in bold.
    first_step: ClassVar[str] = ""
    state_type: ClassVar[type[Any]]
    suggestions: ClassVar[Sequence[TryThis]] = ()
    #: The upload that takes the place of the data which the suggestions speak of.
    replaced_by_upload: ClassVar[str] = ""
    #: Fields that only `draw` reads. They answer at once, and leave `compute` to carry on.
    for_drawing: ClassVar[Sequence[str]] = ()
    #: Fields that hold what the visitor has drawn or placed. Suggestions leave them alone.
    handmade: ClassVar[Sequence[str]] = ()
    #: Settings that start afresh when the model becomes one of another class.
    with_another_model: ClassVar[Mapping[str, Any]] = {}
    tools: ClassVar[Sequence[str]] = ("undo", "redo", "link", "table", "figure", "code")

    def __init__(self, visit: Visit | None = None) -> None:
        self.visit = visit or Visit()
        self.state: State = self.state_type()
        #: The state and result now on screen.
        self.drawn: tuple[State, Result] | None = None
        self.live = Live(self.report)
        self.job = Live(self.report)
        self._redrawing = Live(self.report)
        #: The downloads that wait for the work to end, by name.
        self.waiting: dict[str, Callable[[], None]] = {}
        #: What `compute` has read that can change outside this kernel, by the way to read it.
        self.watched: dict[Callable[[], Any], Any] = {}
        #: The data that `show` can give it, by argument. Each takes the fields of an `Uploaded`.
        self.takes: dict[str, Callable[..., None]] = {}
        self._asked_for: State | None = None
        self._uploads_read: dict[str, Any] = {}
        self.problem = ""
        self._controls: list[tuple[str, Control]] = []
        self._hidden: Sequence[str] = ()
        self._arrivals: list[Callable[[], None]] = []
        controls, stage = self.build()
        self._how = HowItWorks(alone=True) if self.explained(self.state) else None
        controls = [*controls, self._how.widget] if self._how else controls
        self._panel = bare(widgets.VBox, "cl-controls", children=controls)
        self._pane = bare(widgets.VBox, "cl-stage", children=[stage])
        self.widget = bare(widgets.HBox, "cl-view", children=[self._panel, self._pane])

    @abstractmethod
    def build(self) -> tuple[Sequence[widgets.Widget], widgets.Widget]:
        """Make the controls and the stage, once. Later, only the figures' data changes."""

    @abstractmethod
    def compute(self, state: State) -> Result | Iterator[Result | Progress]:
        """Work out what to show. This runs in a thread, so it touches no widget or figure.

        Slow work is a generator: a quick first result, then better ones and `Progress`.
        """

    @abstractmethod
    def draw(self, state: State, result: Result) -> None:
        """Put a result into the figures."""

    def table(self, state: State, result: Result) -> Any:
        """The numbers on screen, as a DataFrame. Needed unless `tools` leaves "table" out."""
        raise NotImplementedError

    def statements(self, state: State) -> str:
        """Code, without imports, that leaves those numbers in `table`. Needed as `table` is."""
        raise NotImplementedError

    def code(self, state: State) -> str:
        return script(self.statements(state))

    def shortfall(self, state: State, result: Result) -> str:
        """How those numbers fall short of the final ones, if they do, once the work has ended."""
        return self.live.shortfall

    def explained(self, state: State) -> Model[Any] | None:
        """The model that the view is about, if it has no menu of models to explain it."""
        return None

    def control(self, name: str) -> widgets.DOMWidget:
        """A control that stays in step with one field of the state."""
        setting = self.state.declared()[name]
        control = control_for(name, setting, lambda value: self._attempt(name, value))
        self._controls.append((name, control))
        return control.widget

    def controls(self, *names: str) -> list[widgets.DOMWidget]:
        return [self.control(name) for name in names]

    def set(self, **changes: Any) -> None:
        """Change some of the state, and redraw."""
        self.set_state(self.state.replace(**changes))

    def set_state(self, state: State) -> None:
        self.visit.changed(self.state, state)
        changed, self.state = state != self.state, state
        self.problem = self.job.error = self._redrawing.error = ""
        self._show_controls()
        if changed and self.drawn and not self._needs_work:
            self._redrawing.request(lambda: None, lambda _: self.redraw())
        else:
            self.refresh()

    def refresh(self) -> None:
        """Compute and draw again, as after an upload."""
        state = self._asked_for = self.state
        if self._watched_has_changed:
            # Someone may have been deleted, and must not stay on show if the new work fails.
            self.drawn = None
            self._pane.add_class("cl-withdrawn")

        def work() -> Result | Iterator[Result | Progress]:
            self._uploads_read, self.watched = {}, {}
            return self.compute(state)

        self.live.request(work, lambda result: self._show(state, result))

    def uploaded(self, name: str) -> Any:
        """What `visit.keep` holds under this name, or None. `compute` reads uploads only so."""
        upload = self.visit.uploads.get(name)
        self._uploads_read = self._uploads_read | {name: upload}
        return upload

    @property
    def uploads_in_use(self) -> list[str]:
        """The names of the uploads that the picture rests on, which a link cannot carry."""
        return [name for name, upload in self._uploads_read.items() if upload is not None]

    def watch(self, look: Callable[[], Any]) -> None:
        """From `compute`: have it run again once `look`, which must be quick, gives a new value."""
        self.watched = self.watched | {look: look()}

    def catch_up(self) -> None:
        """Compute again if something watched has changed."""
        if self._watched_has_changed:
            self.refresh()

    def export(self, name: str, action: Callable[[], None]) -> None:
        """Carry out a download once the numbers are up to date, and final or stopped."""
        self.problem = ""
        self.catch_up()
        self.waiting[name] = action
        self.report()

    def report(self) -> None:
        """Tell the app that the status has changed."""
        set_class(self._pane, "cl-stale", self.failed)
        while self.waiting and not (self.busy or self._redrawing.busy):
            try:
                self.waiting.pop(next(iter(self.waiting)))()
            except Exception as error:
                self.problem = in_words(error)
        self.visit.report()

    def redraw(self) -> None:
        """Draw the last result again, when only the way of showing it has changed."""
        if self.drawn:
            self._show(*self.drawn)

    @property
    def failed(self) -> bool:
        """Whether the present settings gave an error, and the picture is of earlier ones."""
        return bool(self.live.error and self.drawn and self.drawn[0] != self.state)

    @property
    def outdated(self) -> bool:
        """Whether the state or the visitor's data have changed since the last picture."""
        return self._needs_work or not (self.drawn and self.drawn[0] == self.state)

    @property
    def _needs_work(self) -> bool:
        uploads = self.visit.uploads
        if any(uploads.get(name) is not read for name, read in self._uploads_read.items()):
            return True
        asked_for = self._asked_for and self._as_drawn(self._asked_for)
        return asked_for != self.state or self._watched_has_changed

    @property
    def _watched_has_changed(self) -> bool:
        return any(look() != seen for look, seen in self.watched.items())

    @property
    def busy(self) -> bool:
        return self.live.busy or self.job.busy

    @property
    def answered(self) -> int:
        """How many requests of any kind have had an answer."""
        return self.live.answered + self.job.answered + self._redrawing.answered

    @property
    def error(self) -> str:
        """What the status line has to report, if anything."""
        return self.problem or self.job.error or self.live.error or self._redrawing.error

    def run(self, work: Callable[[], Any], show: Callable[[Any], None]) -> None:
        """Start a job that a button asked for, such as a fit or reading a file.

        It runs like `compute`, but beside it, and the visitor can stop it. Its errors are shown.
        """
        self.problem = ""
        self.job.request(work, show)

    def complain(self, problem: str) -> None:
        """Show a problem in the status line until the state next changes."""
        self.problem = problem
        self.visit.report()

    def on_show(self, callback: Callable[[], None]) -> None:
        """Have `callback` called each time that the visitor comes to this view."""
        self._arrivals.append(callback)

    def arrive(self) -> None:
        for callback in self._arrivals:
            callback()

    def hide(self, names: Sequence[str]) -> None:
        """Hide the controls of these fields, or with "controls" all of them."""
        self._hidden = names
        self._show_controls()

    def show_alone(self, card: widgets.Widget) -> None:
        """Fill the stage with one of its cards."""
        self._pane.children = [card]

    @property
    def offered(self) -> Sequence[TryThis]:
        """The suggestions that hold now."""
        return () if self._withheld else self.suggestions

    @property
    def step_offered(self) -> str:
        """The first step, unless what it names may be out of sight."""
        return "" if self._withheld else self.first_step

    @property
    def _withheld(self) -> bool:
        return bool(self._hidden or self.visit.uploads.get(self.replaced_by_upload))

    def suggested_state(self, index: int) -> State:
        kept = {name: getattr(self.state, name) for name in self.handmade}
        return self.state_type(**{**kept, **self.suggestions[index].settings})

    def _as_drawn(self, state: State) -> State:
        """A state that was computed for, with the present choices of how to draw it."""
        choices = {name: getattr(self.state, name) for name in self.for_drawing}
        return state.replace(**choices) if choices else state

    def _show(self, computed_for: State, result: Result) -> None:
        state = self._as_drawn(computed_for)
        self.draw(state, result)
        self.drawn = state, result
        self._pane.remove_class("cl-withdrawn")

    def _attempt(self, name: str, value: Any) -> None:
        try:
            if isinstance(value, ValueError):
                raise value
            self.set(**{name: value})
        except ValueError as error:
            self._show_controls()
            self.complain(str(error))

    def _show_controls(self) -> None:
        declared = self.state.declared()
        set_visible(self._panel, bool(self._panel.children) and "controls" not in self._hidden)
        if self._how and (model := self.explained(self.state)):
            self._how.show(model)
        for name, control in self._controls:
            control.show(getattr(self.state, name))
            wanted = declared[name].applies_to(self.state) and not {name, "controls"} & set(
                self._hidden
            )
            set_visible(control.widget, wanted)
