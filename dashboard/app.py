"""The app: every page in one kernel, each built when it is first opened."""

import gc
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any
from urllib.parse import parse_qsl, urlencode

import ipywidgets as widgets

from catlib.data.writing import csv_bytes
from catlib.settings import suggestion

from .arguments import card_for, give, hidden_fields, view_for
from .classroom.sources import TEACHING
from .history import History
from .layout import set_visible
from .links import LINK_VERSION, RESERVED, link_fields, migrated, restore
from .live import in_words
from .pages import PAGES, menu, views_of
from .sliders import type_into
from .view import View, Visit
from .widgets.frame import Frame
from .widgets.glossary import Glossary

HOME = next(iter(PAGES))
# Where a link that names nothing leads. A teacher's shows the code to join with.
_FRONT = ("take-part", "projector") if TEACHING else (HOME, None)
_EXPORTS = {"table": "CSV", "code": "code", "figure": "figure"}
_FILE_LEFT_OUT = "It was made with an uploaded file, which links do not include. Upload it again."


class App(widgets.Box):
    """The whole dashboard, or with `only` one page of it for a notebook.

    The whole dashboard stays empty until the browser tells it the link that was opened.
    """

    children: tuple[widgets.Widget, ...]

    def __init__(self, only: str | None = None) -> None:
        self._frame = Frame({} if only else menu(), self._try_to_answer)
        super().__init__([self._frame, Glossary()])
        self.add_class("cl-app")
        if only:
            self.add_class("cl-embedded")
        self._visit = Visit(self._frame.download, self._report, self._frame.go)
        self._views: dict[tuple[str, str], View[Any, Any]] = {}
        self._last_opened: dict[str, View[Any, Any]] = {}
        self._histories = {page: History() for page in PAGES}
        self._whole = only is None
        self._page = ""
        self._hidden: list[str] = []
        self._has_tabs = True
        self._changes_shown = 0
        self._turn = 0

    @property
    def view(self) -> View[Any, Any]:
        """The view on screen."""
        return self._last_opened[self._page]

    def go_to(self, page: str, slug: str | None = None) -> View[Any, Any]:
        """Show a page at the named view, or else where it was left."""
        self._hidden = []
        return self._show(page, slug)

    def start_at(
        self,
        page: str,
        slug: str | None,
        arguments: Mapping[str, Any],
        panel: int | str | None = None,
        hide: str | Sequence[str] = (),
    ) -> None:
        """Show a view as a notebook asks for it; see `catlib_dashboard.show`."""
        named = self._built(page, slug)
        others = (self._built(page, kind.slug) for kind in views_of(page))
        view = view_for(page, chain([named], others), slug, arguments)
        self._hidden, self._has_tabs = hidden_fields(view, hide), panel is None
        if panel is not None:
            view.show_alone(card_for(view, panel))
        give(view, arguments)
        self._jump(page, view.slug, view.state)

    def follow(self, query: str) -> None:
        """Show what a link asks for. What is damaged in it falls back, with a message."""
        fields = dict(parse_qsl(query, keep_blank_values=True))
        version, page, slug, hide, upload, _ = (fields.pop(key, None) for key in RESERVED)
        self._hidden = hide.split(",") if hide else []
        problems = []
        try:
            fields = migrated(fields, version)
        except ValueError as error:
            problems.append(str(error))
            fields = {}
        # Gradients was once the first page, so a link with settings but no page is for it.
        if not page:
            page, slug = ("gradients", slug) if slug or fields or hide else _FRONT
        try:
            view = self._built(page, slug)
        except ValueError as error:
            problems.append(str(error))
            page = page if page in PAGES else HOME
            view, fields = self._built(page, None), {}
        state, faults = restore(view.state_type(), fields)
        self._jump(page, view.slug, state)
        if upload and any(self._visit.uploads.get(name) is None for name in upload.split(",")):
            problems.insert(0, _FILE_LEFT_OUT)
        if problems := problems + faults:
            view.complain(f"Part of this link was left out. {' '.join(problems)}"[:400])

    def prepare(self) -> "App":
        """Build the likeliest page before any visitor arrives, without showing it."""
        view = self._built(*_FRONT)
        view.set_state(view.state)
        return self

    def _built(self, page: str, slug: str | None) -> View[Any, Any]:
        if page not in PAGES:
            raise ValueError(f"There is no page {page!r}. {suggestion(page, PAGES)}")
        kinds = {kind.slug: kind for kind in views_of(page)}
        if slug is None:
            slug = self._last_opened[page].slug if page in self._last_opened else next(iter(kinds))
        if slug not in kinds:
            raise ValueError(f"There is no view {slug!r}. {suggestion(slug, kinds)}")
        if (page, slug) not in self._views:
            visit = replace(self._visit, changed=partial(self._histories[page].record, slug))
            self._views[page, slug] = kinds[slug](visit)
            if self._whole:
                # Views live as long as the kernel, and searching them for garbage stalls a slider.
                gc.collect()
                gc.freeze()
        return self._views[page, slug]

    def _jump(self, page: str, slug: str, state: Any) -> None:
        history = self._histories[page]
        history.jump(slug, state)
        if page not in self._last_opened:
            history.forget()
        self._show(page, slug)

    def _show(self, page: str, slug: str | None) -> View[Any, Any]:
        """Put a view on screen, in the state that its page now has."""
        view = self._built(page, slug)
        self._page, self._last_opened[page] = page, view
        self._changes_shown += 1
        view.hide(self._hidden)
        for other in self._views.values():
            set_visible(other.widget, other is view)
        if view.widget not in self.children:
            self.children = (*self.children, view.widget)
        state = self._histories[page].state(view.state_type)
        if view.state != state or view.outdated:
            view.set_state(state)
        view.arrive()
        self._report()
        return view

    def _report(self) -> None:
        if not self._page:
            return
        view = self.view
        tabs = [(kind.slug, kind.title) for kind in views_of(self._page)]
        self._frame.heading = {
            "page": self._page,
            "view": view.slug,
            "tabs": tabs if len(tabs) > 1 and self._has_tabs else [],
            "question": view.question,
            "suggestions": [each.label for each in view.offered],
            "tools": list(view.tools),
        }
        tried = [view.suggested_state(index) for index in range(len(view.offered))]
        chosen = tried.index(view.state) if view.state in tried else None
        progress = view.job.progress if view.job.busy else view.live.progress
        link = {"page": self._page, "view": view.slug, **link_fields(view.state)}
        if self._hidden:
            link["hide"] = ",".join(self._hidden)
        if view.uploads_in_use:
            link["upload"] = ",".join(view.uploads_in_use)
        answers = sum(each.answered for each in self._views.values())
        self._frame.status = {
            "busy": view.busy,
            "stoppable": view.job.busy,
            "progress": progress.share,
            "activity": _waiting_words(view) + progress.activity,
            "error": view.error,
            "notice": view.hint if chosen is None else view.suggestions[chosen].notice,
            "first_step": view.step_offered if chosen is None else "",
            "suggestion": chosen,
            "query": urlencode(link | {"v": LINK_VERSION}, safe=",[]"),
            "turn": self._turn,
            "steps": self._histories[self._page].possible,
            "watching": bool(view.watched),
            "drawn": answers + self._changes_shown,
        }

    def _try_to_answer(self, request: dict[str, Any]) -> None:
        self._turn = request.get("turn", self._turn)
        try:
            self._answer(request)
        except Exception as error:
            self._changes_shown += 1
            if self._page:
                self.view.complain(in_words(error))
            else:
                self._frame.status = {"error": in_words(error), "busy": False, "drawn": 1}

    def _answer(self, request: dict[str, Any]) -> None:
        match request["type"]:
            case "link":
                self.follow(request["query"])
            case "page":
                self.go_to(request["page"], request.get("view"))
            case "soon":
                self._built(request["page"], request.get("view"))
            case "suggestion":
                self.view.problem = ""
                self._jump(self._page, self.view.slug, self.view.suggested_state(request["index"]))
            case "undo" | "redo" as way if way in self._histories[self._page].possible:
                self._show(self._page, self._histories[self._page].step(way))
            case "typed":
                type_into(request["slider"], request["text"])
            case "look" if not self.view.busy:
                self.view.catch_up()
            case "stop":
                self.view.job.stop()
            case "table" | "code" | "figure" as what:
                self.view.export(_EXPORTS[what], partial(self._export, self.view, what))

    def _export(self, view: View[Any, Any], what: str) -> None:
        if view.drawn is None or view.failed:
            raise ValueError(view.error or "There is no result yet.")
        shortfall = view.shortfall(*view.drawn)
        name = f"catlib-{view.slug}{'-partial' if shortfall else ''}"
        if what == "table":
            table = view.table(*view.drawn)
            table = table.assign(partial=shortfall) if shortfall else table
            self._frame.download(f"{name}.csv", csv_bytes(table))
        elif view is not self.view:
            raise ValueError(f"The {_EXPORTS[what]} was not ready when you left. Ask for it again.")
        elif what == "code":
            self._frame.show_code(view.code(view.drawn[0]), shortfall)
        else:
            self._frame.save_figure(f"{name}.png", shortfall)


def _waiting_words(view: View[Any, Any]) -> str:
    if not view.waiting:
        return ""
    sooner = " Stop gives what is done so far." if view.job.busy else ""
    return f"You will get the {' and the '.join(view.waiting)} when the work ends.{sooner} "
