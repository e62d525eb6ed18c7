"""The menus that show which column is which, and let the visitor change that."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from catlib.data.layout import Layout
from catlib.data.names import NameColumn, listed, spelling_key
from catlib.data.rows import ROW_KEY, coalesced, matching_rows
from catlib.data.tables import MISSING_WORDS, Table

from ..layout import group, set_visible, shortened
from ..menus import Menu, as_options, tick
from .uploaded import CONTROLS, Uploaded

_MOST_VALUES = 200
_MOST_RECODED = 12
_SEVERAL, _COUNTS = ("several",), ("counts",)
_PARTS = {
    "participant": "Without one, all the rows are one participant's.",
    "condition": "A participant starts afresh in each condition.",
    "order": "What to sort each participant's trials by. With none, they stay as in the file.",
    "label": "The category that the feedback named.",
    "response": "The category that was chosen.",
    "count": "How many times the row's response was given.",
    "total": "How many times the row's stimulus was shown.",
    "stimulus": "The column that names a row of the table of coordinates.",
    "stimulus_key": "The column of the table of coordinates that holds those names.",
}
_ROW_CHOICES = {
    "where": ("Read", "every row", "The rows that are trials."),
    "feedback": ("Feedback on", "every row", "The rows whose label the participant saw."),
    "correct": ("Right answers", "by the label", "For a file that says only right or wrong."),
}
_VALUES: dict[str, dict[Any, str]] = {
    "header": {None: "automatic", True: "names the columns", False: "is data"},
    "missing": {None: "automatic", tuple(sorted(MISSING_WORDS)): "no value", (): "a category"},
    "decimal": {None: "automatic", ".": "point", ",": "comma"},
}
_TICKS = {
    "pooled": ("Rows are totals after training", "Teach every label first, then score the rows."),
    "proportions": (CONTROLS["proportions"], "They are shares of “Out of”."),
    "match_case": (CONTROLS["match_case"], "A and a are different names."),
}


class _ColumnChoice:
    """A menu of columns, which opens into a list for choosing several."""

    def __init__(self, part: str, choose: Callable[[Any], None]) -> None:
        self._choose, self._value = choose, list[Any]()
        self._one = Menu(part, CONTROLS[part], self._pick, _PARTS[part])
        self._several = Menu(f"{part}-several", "", choose, _PARTS[part], several=True)
        self.widgets = [self._one.widget, self._several.widget]

    def _pick(self, column: Any) -> None:
        self._choose(self._value if column == _SEVERAL else column)

    def show(self, options: dict[Any, str], value: Any, visible: bool, several: bool) -> None:
        self._value, is_list = listed(value) if value != _COUNTS else [], isinstance(value, list)
        offered = {None: "none"} | options | ({_SEVERAL: "several columns…"} if several else {})
        self._one.offer(offered, _SEVERAL if is_list else value, visible)
        columns = {name: text for name, text in options.items() if name != _COUNTS}
        self._several.offer(columns if is_list else {}, self._value, visible and is_list)


class _RowChoice:
    """A column, and those of its values that pick a row."""

    def __init__(self, part: str, choose: Callable[[Any], None]) -> None:
        label, self._nothing, tip = _ROW_CHOICES[part]
        self._column = Menu(part, label, lambda column: self._pick(column, None), tip)
        self._values = Menu(
            f"{part}-values", "", lambda values: self._pick(self._shown, values), tip, several=True
        )
        self._choose = choose
        self.widget = group(self._column.widget, self._values.widget)

    def _pick(self, column: Any, values: list[str] | None) -> None:
        self._choose({} if column is None else {column: values or self._values_in(column)})

    def _values_in(self, column: Any) -> list[str]:
        names = NameColumn.read(self._table, column)
        return names.values[:_MOST_VALUES] + ([] if names.filled.all() else [""])

    def show(self, table: Table, wanted: Any, visible: bool) -> None:
        self._table, self._shown = table, next(iter(wanted), None)
        columns = {None: self._nothing} | {name: f"by {name}" for name in table.columns}
        self._column.offer(columns, self._shown)
        values = [] if self._shown is None else self._values_in(self._shown)
        keys = set(map(spelling_key, wanted.get(self._shown, [])))
        options = {value: value or "(empty)" for value in values}
        self._values.offer(options, [v for v in values if spelling_key(v) in keys], bool(values))
        set_visible(self.widget, visible)


class Mapping:
    """Menus for the `columns`, and for rows and `values`. Each change calls `choose`."""

    def __init__(self, choose: Callable[..., None]) -> None:
        self._choose, self._layout = choose, Layout()
        self._parts = {part: _ColumnChoice(part, partial(self._pick, part)) for part in _PARTS}
        self._rows = {part: _RowChoice(part, partial(self._pick, part)) for part in _ROW_CHOICES}
        self._menus = {
            name: Menu(name, CONTROLS[name], partial(self._pick, name))
            for name in ("sheet", "stimuli_sheet", *_VALUES)
        }
        self._lists = {
            name: Menu(name, label, partial(self._pick, name), tip, several=True)
            for name, label, tip in [
                ("counts", CONTROLS["counts"], "A column for each response."),
                ("features", CONTROLS["features"], "The stimulus's coordinates."),
            ]
        }
        self._recodes = [
            Menu(f"recode-{at}", "", partial(self._pick_meaning, at)) for at in range(_MOST_RECODED)
        ]
        self._responses: list[Any] = []
        self._ticks = {
            part: tick(part, *words, partial(self._pick, part)) for part, words in _TICKS.items()
        }
        self._kept = Menu(
            "keep",
            "Blocks are in",
            lambda column: self._choose(keep=listed(column)),
            "A column by which Strategies can divide each person's trials.",
        )
        sheets, values = list(self._menus.values())[:2], list(self._menus.values())[2:]
        self.columns = group(
            *(menu.widget for menu in sheets),
            *(widget for part in self._parts.values() for widget in part.widgets),
            *(menu.widget for menu in self._lists.values()),
        ).add_class("cl-mapping")
        self._rows["where"].widget.add_class("cl-new-line")
        rest: list[Any] = [*self._recodes, *self._rows.values(), *values, self._kept]
        rest += self._ticks.values()
        self.values = group(*(each.widget for each in rest)).add_class("cl-pairs")

    def _pick(self, part: str, value: Any) -> None:
        if part == "counts" or value == _COUNTS:
            columns = value if part == "counts" else []
            self._choose(response=None, counts={column: column for column in columns})
        elif part == "response":
            self._choose(response=value, counts={}, recode_responses={})
        else:
            self._choose(**{part: value})

    def _pick_meaning(self, position: int, meaning: Any) -> None:
        layout, name = self._layout, self._responses[position]
        if layout.counts:
            counts = {key: column for key, column in layout.counts.items() if column}
            self._choose(counts={meaning if c == name else key: c for key, c in counts.items()})
        else:
            recode = {spelling_key(old): new for old, new in layout.recode_responses.items()}
            self._choose(recode_responses=recode | {spelling_key(name): meaning})

    def show(self, uploaded: Uploaded) -> None:
        (table, stimuli), options = uploaded.tables, uploaded.reading.proposal.options
        self._layout = layout = Layout.of(options)
        trials = not uploaded.of_stimuli
        by_counts = layout.response is None and "counts" in uploaded.chosen
        counted = by_counts or layout.count is not None
        own, joined = as_options(table.columns), as_options(stimuli.columns if stimuli else [])
        offered = {
            "label": own | joined,
            "response": own | {_COUNTS: "counts, a column each"},
            "stimulus_key": joined | {ROW_KEY: "the row's number"},
        }
        wanted = {"label": True, "count": trials and not by_counts, "total": counted}
        wanted |= dict.fromkeys(("stimulus", "stimulus_key"), stimuli is not None)
        for part, choice in self._parts.items():
            value = _COUNTS if part == "response" and by_counts else getattr(layout, part)
            several = trials and part not in ("count", "total")
            choice.show(offered.get(part, own), value, wanted.get(part, trials), several)
        self._lists["counts"].offer(own, list(layout.counts.values()), by_counts)
        self._lists["features"].offer(joined or own, layout.features)
        for name, source in (("sheet", table), ("stimuli_sheet", stimuli)):
            titles = source.sheets if source else ()
            self._menus[name].offer(as_options(sorted(titles)), options.get(name), len(titles) > 1)
        for name, values in _VALUES.items():
            value = options.get(name)
            self._menus[name].offer(values, tuple(value) if isinstance(value, list) else value)
        self._kept.offer({None: "no column"} | own, next(iter(listed(layout.keep)), None), trials)
        for part, rows in self._rows.items():
            unlabelled = part != "correct" or layout.label is None
            rows.show(table, getattr(layout, part), trials and unlabelled)
        for part, box in self._ticks.items():
            box.show(getattr(layout, part), part == "match_case" or counted)
        self._show_recodes(*_labels_and_responses(table, stimuli, layout))

    def _show_recodes(self, labels: Sequence[Any], responses: Sequence[Any]) -> None:
        """A menu for every response, if any is not a label: 0 and 1 may stand for 1 and 2."""
        layout, known = self._layout, {spelling_key(label): label for label in labels}
        strays = [each for each in responses if spelling_key(each) not in known]
        shown = responses if len(responses) <= _MOST_RECODED else strays[:_MOST_RECODED]
        self._responses = list(shown) if labels and (strays or layout.recode_responses) else []
        meanings = dict.fromkeys(listed(layout.missing)) | dict(layout.recode_responses)
        meanings |= {column: name for name, column in layout.counts.items()}
        meanings = {spelling_key(old): new for old, new in meanings.items()}
        for position, menu in enumerate(self._recodes):
            set_visible(menu.widget, False)
            if position < len(self._responses):
                value = self._responses[position]
                options = {value: "its own category"} | as_options(labels)
                options |= {} if layout.counts else {None: "no response"}
                meaning = meanings.get(spelling_key(value), value)
                menu.widget.description = f"Response “{shortened(value, 10)}” is"
                label = None if meaning is None else known.get(spelling_key(meaning), value)
                menu.offer(options, label)


def _labels_and_responses(
    table: Table, stimuli: Table | None, layout: Layout
) -> tuple[list[Any], list[Any]]:
    """Those of the chosen rows, as the file writes them."""
    try:
        table = table.take(matching_rows(table, layout.where))
        own = all(table.find(name) is not None for name in listed(layout.label))
        labels = coalesced(table if own or stimuli is None else stimuli, layout.label)
        responses = coalesced(table, layout.response).without(MISSING_WORDS).values
    except ValueError:
        return [], []
    counted = [column for column in layout.counts.values() if column]
    return labels.without(MISSING_WORDS).values[:_MOST_VALUES], counted or responses
