"""The controls that correct the guess at which column is which."""

from collections.abc import Callable
from functools import partial
from typing import Any

from catlib.data.layout import ROLES, Layout, listed
from catlib.data.names import MISSING_WORDS, NameColumn
from catlib.data.rows import coalesced, matching_rows
from catlib.data.tables import Table

from ...layout import card, group, section, set_visible, shortened
from .menus import Menu, as_options, tick
from .sources import Uploaded

_MOST_VALUES = 200
_MOST_RECODED = 8
_COUNTS = ("counts",)
_TIPS = {
    "participant": "Without one, all the rows are one participant's.",
    "condition": "A participant starts afresh in each condition.",
    "label": "The category that the feedback named.",
    "response": "The category that was chosen.",
    "count": "How many times the row's response was given.",
    "stimulus": "The column that names a row of the table of coordinates.",
    "stimulus_key": "The column of the table of coordinates that holds those names.",
}
_MISSING = {None: "automatic", tuple(sorted(MISSING_WORDS)): "no value", (): "a category"}
_DECIMALS = {None: "automatic", ".": "point", ",": "comma"}
_TICKS = {
    "pooled": ("Rows are totals after training", "Teach every label first, then score the rows."),
    "match_case": ("Letter case matters", "A and a are different names."),
}


class _RowChoice:
    """A column, and those of its values that pick a row."""

    def __init__(self, part: str, label: str, tip: str, choose: Callable[..., None]) -> None:
        self._column = Menu(part, label, lambda column: self._pick(column, None), tip)
        self._values = Menu(
            f"{part}-values", "", lambda values: self._pick(self._shown, values), tip, several=True
        )
        self._choose = lambda wanted: choose(**{part: wanted})
        self.widgets = [self._column.widget, self._values.widget]

    def _pick(self, column: Any, values: list[str] | None) -> None:
        self._choose({} if column is None else {column: values or self._values_in(column)})

    def _values_in(self, column: Any) -> list[str]:
        names = NameColumn.read(self._table, column)
        return [*names.values[:_MOST_VALUES], *[""] * (not names.filled.all())]

    def show(self, table: Table, wanted: Any) -> None:
        self._table, self._shown = table, next(iter(wanted), None)
        columns = {None: "every row"} | {name: f"by {name}" for name in table.columns}
        self._column.offer(columns, self._shown)
        values = [] if self._shown is None else self._values_in(self._shown)
        options = {value: value or "(empty)" for value in values}
        self._values.offer(options, wanted.get(self._shown, []), bool(values))


class Mapping:
    """`columns` goes among the controls and `card` on the stage. Each change calls `choose`."""

    def __init__(self, choose: Callable[..., None]) -> None:
        self._choose, self._layout = choose, Layout()

        def setter(part: str) -> Callable[[Any], None]:
            return lambda value: choose(**{part: value})

        labels = {part: part.capitalize() for part in _TIPS} | {"stimulus_key": "…matches"}
        self._parts = {
            part: Menu(part, labels[part], partial(self._pick, part), tip)
            for part, tip in _TIPS.items()
        }
        self._features = Menu(
            "features", "Features", setter("features"), "The stimulus's coordinates.", several=True
        )
        self._counts = Menu(
            "counts", "Counts", self._pick_counts, "A column for each response.", several=True
        )
        self._where = _RowChoice("where", "Read", "The rows that are trials.", choose)
        self._feedback = _RowChoice(
            "feedback", "Feedback on", "The rows whose label the participant saw.", choose
        )
        self._recodes = [
            Menu(f"recode-{at}", "", partial(self._pick_meaning, at)) for at in range(_MOST_RECODED)
        ]
        self._strangers: list[Any] = []
        self._missing = Menu("missing", "NA or None is", setter("missing"))
        self._decimal = Menu("decimal", "Decimal mark", setter("decimal"))
        self._ticks = {part: tick(part, *words, setter(part)) for part, words in _TICKS.items()}
        menus = [*self._parts.values(), self._counts, self._features]
        self.columns = group(section("Columns"), *(menu.widget for menu in menus))
        self.columns.add_class("cl-mapping")
        rest = [self._missing, self._decimal, *self._ticks.values()]
        self.card = card(
            "Rows and values",
            group(
                *(menu.widget for menu in self._recodes),
                group(*self._where.widgets).add_class("cl-new-line"),
                group(*self._feedback.widgets),
                *(each.widget for each in rest),
            ).add_class("cl-pairs"),
        )

    def _pick(self, part: str, column: Any) -> None:
        if column == _COUNTS:
            self._pick_counts([])
        elif part == "response":
            self._choose(response=list(column) if isinstance(column, tuple) else column, counts={})
        else:
            self._choose(**{part: column})

    def _pick_counts(self, columns: list[Any]) -> None:
        self._choose(response=None, counts={column: column for column in columns})

    def _pick_meaning(self, position: int, meaning: Any) -> None:
        self._choose(recode={**self._layout.recode, self._strangers[position]: meaning})

    def show(self, uploaded: Uploaded) -> None:
        table, stimuli, layout = uploaded.table, uploaded.stimuli, uploaded.layout
        if table is None:
            return
        self._layout = layout
        by_counts = layout.response is None and "counts" in uploaded.chosen
        joined = as_options(stimuli.columns if stimuli else [])
        for part, menu in self._parts.items():
            value = getattr(layout, part)
            options: dict[Any, str] = {None: "none"}
            options |= joined if part == "stimulus_key" else as_options(table.columns)
            if part == "label":
                options |= joined
            if isinstance(value, list):
                value = tuple(value)
                options[value] = f"{len(value)} columns of keys"
            if part == "response":
                options[_COUNTS] = "counts, a column each"
                value = _COUNTS if by_counts else value
            wanted = part != "count" or not by_counts if part in ROLES else stimuli is not None
            menu.offer(options, value, wanted)
        self._counts.offer(as_options(table.columns), list(layout.counts), by_counts)
        self._features.offer(joined or as_options(table.columns), layout.features)
        self._where.show(table, layout.where)
        self._feedback.show(table, layout.feedback)
        self._missing.offer(_MISSING, layout.missing)
        self._decimal.offer(_DECIMALS, layout.decimal)
        for part, box in self._ticks.items():
            box.show(getattr(layout, part), part != "pooled" or layout.count is not None)
        self._show_recodes(*_labels_and_strangers(table, stimuli, layout))

    def _show_recodes(self, labels: list[Any], strangers: list[Any]) -> None:
        self._strangers = strangers if labels and len(strangers) <= _MOST_RECODED else []
        for position, menu in enumerate(self._recodes):
            set_visible(menu.widget, False)
            if position < len(self._strangers):
                value = self._strangers[position]
                options = {value: "its own category", **as_options(labels), None: "no response"}
                menu.widget.description = f"Response “{shortened(value, 10)}” is"
                menu.offer(options, self._layout.recode.get(value, value))


def _labels_and_strangers(
    table: Table, stimuli: Table | None, layout: Layout
) -> tuple[list[Any], list[Any]]:
    """The labels in the chosen rows, and the responses that are none of them."""
    try:
        table = table.take(matching_rows(table, layout.where))
        own = all(table.find(name) is not None for name in listed(layout.label))
        labels = coalesced(table if own or stimuli is None else stimuli, layout.label).values
        responses = list(layout.counts) or coalesced(table, layout.response).values
    except ValueError:
        return [], []
    known = {label.casefold() for label in labels}
    strangers = [each for each in responses if each.casefold() not in known]
    return labels[:_MOST_VALUES], [each for each in strangers if each not in MISSING_WORDS]
