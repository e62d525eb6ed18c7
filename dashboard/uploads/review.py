"""What a visitor checks before their table is used: its top rows, and the reader's doubts."""

import html
from collections.abc import Callable, Iterable

import pandas as pd

from ..layout import Words, button, group, set_visible, shortened, table_html
from .uploaded import Uploaded

_PREVIEW_ROWS, _PREVIEW_COLUMNS = 30, 150
_MOST_LINES = 30


def preview_html(rows: pd.DataFrame) -> str:
    cells = rows.iloc[:_PREVIEW_ROWS, :_PREVIEW_COLUMNS].astype(object)
    written = (
        ["" if pd.isna(cell) else shortened(cell, 24) for cell in each] for each in cells.to_numpy()
    )
    return table_html(cells.columns, written)


def annotated(uploaded: Uploaded) -> pd.DataFrame:
    """The top of the file, with the columns in use first and marked with their part."""
    parts = uploaded.parts
    rows = uploaded.tables[0].cells[:_PREVIEW_ROWS]
    rows = rows[sorted(rows.columns, key=lambda column: column not in parts)]
    rows = rows.rename(columns=lambda c: f"{c}\n{'▸ ' + parts[c] if c in parts else '·'}")
    return rows.reset_index(names="row\n·", allow_duplicates=True)


class Lines(Words):
    """A sentence a line."""

    def say_each(self, lines: Iterable[str]) -> None:
        shown = list(lines)
        if len(shown) > _MOST_LINES:
            shown[_MOST_LINES:] = [f"And {len(shown) - _MOST_LINES} more."]
        self.value = "".join(f"<p>{html.escape(line)}</p>" for line in shown)
        set_visible(self, bool(shown))


class Review:
    """Why a table waits, in `widget`, and the button that accepts what the menus show."""

    def __init__(self, confirm: Callable[[], None]) -> None:
        self._problem, self._doubts = Words(style="cl-refusal"), Lines(style="cl-doubt")
        self.confirm = button("Confirm", confirm, primary=True, tooltip="Read it as the menus say.")
        self._columns = Words(style="cl-fact")
        self.widget = group(self._problem, self._doubts, self._columns)

    def show(self, uploaded: Uploaded, problem: str = "") -> None:
        problem = problem or uploaded.problem
        self._problem.say(problem)
        self._doubts.say_each(each.reason for each in uploaded.reading.proposal.doubts)
        self._columns.say(uploaded.columns_in_use)
        self.confirm.disabled = bool(problem)
