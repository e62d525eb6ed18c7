"""The dialog in which a doubtful table is checked, on pages with no room for a mapping."""

from collections.abc import Callable
from typing import Any

import ipywidgets as widgets

from ..layout import bare, button, card, markup, row, set_visible
from ..view import View
from .mapping import Mapping
from .review import Review, annotated, preview_html
from .uploaded import Uploaded


class TableDialog:
    """Calls `make` in a thread with a confirmed upload, and then `use` with what that returns."""

    def __init__(
        self, view: View[Any, Any], make: Callable[[Uploaded], Any], use: Callable[[Any], None]
    ) -> None:
        self._view, self._make, self._use = view, make, use
        self._dialog: Any = None

    def attempt(self, get: Callable[[], Uploaded]) -> None:
        def work() -> tuple[Uploaded, Any]:
            uploaded = get()
            if not uploaded.ready:
                return uploaded, ""
            try:
                return uploaded, self._make(uploaded)
            except ValueError as error:
                return uploaded.hold(), str(error)

        def show(outcome: tuple[Uploaded, Any]) -> None:
            if isinstance(outcome[1], str):
                return self.show(*outcome)
            self._close()
            self._use(outcome[1])

        self._view.run(work, show)

    def show(self, uploaded: Uploaded, problem: str = "") -> None:
        if self._dialog is None:
            self._build()
        self._uploaded = uploaded
        self._card.children[0].say(f"Check how {uploaded.title} will be read")
        self._preview.value = preview_html(annotated(uploaded))
        self._mapping.show(uploaded)
        self._review.show(self._uploaded, problem)
        set_visible(self._dialog, True)

    def _build(self) -> None:
        self._mapping = Mapping(lambda **each: self.attempt(lambda: self._uploaded.choose(**each)))
        self._review = Review(lambda: self.attempt(self._uploaded.confirmed))
        self._preview = markup("cl-sheet")
        menus = row(self._mapping.columns, self._mapping.values).add_class("cl-menus")
        buttons = row(button("Cancel", self._close), self._review.confirm)
        self._card = card("", self._review.widget, self._preview, menus, buttons)
        self._dialog = bare(widgets.Box, "cl-dialog", children=[self._card])
        # Inside the controls it would be clipped on a phone, where they are a drawer.
        self._view.widget.children += (self._dialog,)

    def _close(self) -> None:
        if self._dialog is not None:
            set_visible(self._dialog, False)
