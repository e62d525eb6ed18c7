"""A proposal in the making, and the table as its options so far would read it."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import Indices
from ..errors import Doubt, Options
from ..layout import Layout, is_kept
from ..names import NameColumn, listed, spelling_key
from ..rows import Rows, categories, coalesced, identities, matching_rows, sort_keys, trial_rows
from ..tables import FILE_COLUMN, FOLDER_COLUMN, MISSING_WORDS, Table
from .clues import FirstRows


def unused_columns(table: Table, taken: Iterable[Any]) -> list[Any]:
    """The columns with no part, but for R's and pandas' unnamed row numbers and our own."""
    known = {*map(table.find, taken), FILE_COLUMN, FOLDER_COLUMN, "Unnamed: 0"}
    known |= set() if "column 2" in table.columns or len(table.columns) == 1 else {"column 1"}
    return [name for name in table.columns if name not in known and not is_kept(name)]


class Draft:
    def __init__(self, table: Table, stimuli: Table | None, given: Options) -> None:
        self.table, self.stimuli, self.options = table, stimuli, dict(given)
        self.layout = Layout.of(given)
        self.doubts: list[Doubt] = []
        for each in table.doubts:
            self.propose(each.reason, **each.proposed)
        for each in stimuli.doubts if stimuli else ():
            self.propose(each.reason, stimuli_sheet=each.proposed.get("sheet"))

    def propose(self, reason: str, otherwise: Options | None = None, **options: Any) -> None:
        """Take these options. With a reason, they will need confirming."""
        self.doubts += [Doubt(reason, options, otherwise or {})] if reason else []
        self.options |= options
        self.layout = Layout.of(self.options)
        stale = ["filtered", "head", "rows"] if "where" in options else []
        if "features" in options and len(self.rows.table) < len(self.filtered):
            stale.append("rows")
        if stale or options.keys() - {"features", "feedback", "order"}:
            stale += ["answers", "learner", "sample", "shown"]
        for name in stale:
            vars(self).pop(name, None)

    def candidates(self) -> list[Any]:
        """The unused columns that are in every file, short of an embedding's thousands."""
        unused = unused_columns(self.table, self.layout.columns())
        free = [name for name in unused if name not in self.table.lacking]
        return free if len(free) <= 300 else free[:150] + free[-150:]

    def names(self, column: Any) -> NameColumn:
        """The top of a column, spelt for comparing with others."""
        return coalesced(self.head, column).without(MISSING_WORDS).renamed(spelling_key)

    @cached_property
    def filtered(self) -> Table:
        return self.table.take(matching_rows(self.table, self.layout.where))

    @cached_property
    def head(self) -> Table:
        return self.filtered.take(np.arange(min(len(self.filtered), 2000)))

    @cached_property
    def rows(self) -> Rows:
        return trial_rows(self.table, self.layout, self.stimuli, [])

    @cached_property
    def answers(self) -> tuple[NameColumn, NameColumn]:
        return categories(self.rows, self.layout, [])

    @cached_property
    def learner(self) -> Indices:
        parts = listed(self.layout.participant) + listed(self.layout.condition)
        return identities(self.rows.table, parts).codes

    @cached_property
    def sample(self) -> FirstRows:
        table, layout = self.rows.table, self.layout
        order = np.lexsort([*sort_keys(table, layout), self.learner])
        return FirstRows(table, order, self.learner, *self.answers)

    @cached_property
    def shown(self) -> Indices:
        """A code for the stimulus in each row of the sample."""
        if self.rows.shown is not None:
            return self.rows.shown[self.sample.rows]
        return self.sample.stimuli([self.table.column(n) for n in self.layout.features[:30]])
