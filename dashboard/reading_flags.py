"""The options of `read_trials` as a command's flags, and back again."""

import argparse
import csv
import io
import os
import shlex
import subprocess
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

_COLUMNS = {
    "participant": "may repeat, as may --condition, --order, --stimulus and --stimulus-key",
    "condition": "a participant starts afresh in each",
    "order": "sort each participant's rows by this",
    "label": "the category that the feedback named",
    "response": "the category that was chosen; may repeat, if each row fills one",
    "count": "how often the row's response was given",
    "total": "how often the row's stimulus was shown; or that number",
    "stimulus": "names a row of --stimuli",
    "stimulus_key": "the column of --stimuli that holds those names",
}
_LISTS = {
    "features": "the columns of coordinates",
    "keep": "other columns to keep, for --score and --by",
    "missing": "the values that mean no label or response",
    "names": "of the columns from the left, for a file without a header",
}
_FILTERS = {
    "where": "read only these rows",
    "feedback": "the label was shown only in these rows",
    "correct": "these rows were answered rightly, in a file with no labels",
}
_PAIRS = {
    "recode": ("KEY=CATEGORY", "rename a response or label"),
    "recode_responses": ("KEY=CATEGORY", "rename a response alone"),
    "counts": ("CATEGORY=COLUMN", "a column that counts one response; none for the rest"),
}
_SWITCHES = {
    "header": "a row names the columns",
    "pooled": "the rows are totals after training",
    "proportions": "the counts are shares of --total",
    "standardize": "scale each feature to mean 0 and deviation 1",
    "match_case": "names that differ by letter case are different",
}
_WORDS = ("stimuli", "decimal", "encoding", "sheet", "stimuli_sheet")


def _flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def split_names(written: str) -> list[str]:
    """Names between commas. One that holds a comma goes in double quotes."""
    return [name.strip() for name in next(csv.reader([written]), []) if name.strip()]


def _joined(names: Iterable[Any]) -> str:
    csv.writer(text := io.StringIO(), lineterminator="").writerow(names)
    return text.getvalue()


def split_pair(written: str) -> tuple[str, str]:
    name, equals, value = written.partition("=")
    if written and not equals:
        raise argparse.ArgumentTypeError(f"{written!r} must have the form NAME=VALUE")
    return name, value


def values_by_column(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """What the repeats of a flag of the form COLUMN=A,B say."""
    found: dict[str, list[str]] = {}
    for column, values in pairs:
        if column:
            found.setdefault(column, []).extend(next(csv.reader([values]), [""]))
    return found


def add_fitting_arguments(parser: argparse.ArgumentParser, results: str) -> Callable[..., Any]:
    """What every command that fits takes. Returns the `add_argument` for its own flags."""
    add: Callable[..., Any] = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="a table, or a folder of them; 100 MB in all")
    add("--out", type=Path, metavar="FOLDER", help=f"a new folder for {results}")
    add_reading_flags(parser)
    add = parser.add_argument_group("fitting").add_argument
    add(
        "--score",
        type=split_pair,
        action="append",
        metavar="COLUMN=A,B",
        help="score only these rows, though a model learns from all; may repeat",
    )
    add("--exclude", type=split_names, metavar="A,B", help="participants to leave out")
    add("--jobs", type=int, metavar="N", help="processes; -1 for one a core (default: 1)")
    return add


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    about = (
        "A table that could be read in more than one way is refused, with a command to check and "
        "paste. An empty value, as in --participant= or --feedback=, says that there is none."
    )
    add: Callable[..., Any] = parser.add_argument_group("reading", about).add_argument
    for name, meaning in _LISTS.items():
        add(_flag(name), type=split_names, metavar="A,B", help=meaning)
    for name, meaning in _COLUMNS.items():
        add(_flag(name), action="append", metavar="COLUMN", help=meaning)
    forms = {name: ("COLUMN=A,B", meaning) for name, meaning in _FILTERS.items()} | _PAIRS
    for name, (form, meaning) in forms.items():
        add(
            _flag(name),
            type=split_pair,
            action="append",
            metavar=form,
            help=f"{meaning}; may repeat",
        )
    for name, meaning in _SWITCHES.items():
        add(_flag(name), action=argparse.BooleanOptionalAction, help=meaning)
    add(
        "--stimuli",
        metavar="PATH",
        help="a table of coordinates or a folder of pictures, joined on --stimulus",
    )
    add("--decimal", choices=[".", ","], metavar="MARK")
    for name in _WORDS[2:]:
        add(_flag(name))


def reading_options(flags: argparse.Namespace) -> dict[str, Any]:
    """The keywords of `read_trials` that were given."""
    names = [*_LISTS, *_COLUMNS, *_FILTERS, *_PAIRS, *_SWITCHES, *_WORDS]
    options = {name: value for name in names if (value := getattr(flags, name)) is not None}
    for name in options.keys() & _COLUMNS:
        columns = [column for column in options[name] if column]
        options[name] = columns if len(columns) > 1 else next(iter(columns), None)
    for name in options.keys() & _PAIRS:
        options[name] = {key: value or None for key, value in options[name] if key}
    for name in options.keys() & _FILTERS:
        options[name] = values_by_column(options[name])
    if str(options.get("total")).isdecimal():
        options["total"] = int(options["total"])
    return options


def as_flags(options: Mapping[str, Any]) -> list[str]:
    """The arguments from which `reading_options` gives these options again."""
    arguments = []
    for name, value in options.items():
        if name in _SWITCHES:
            arguments.append(_flag(name if value else f"no_{name}"))
            continue
        if name in _LISTS:
            values = [_joined(value)]
        elif name in _FILTERS:
            values = [f"{column}={_joined(each)}" for column, each in value.items()]
        elif name in _PAIRS:
            values = [f"{key}={'' if each is None else each}" for key, each in value.items()]
        else:
            values = value if isinstance(value, list) else [] if value is None else [value]
        arguments += [f"{_flag(name)}={each}" for each in values or [""]]
    return arguments


def command_line(arguments: Iterable[str]) -> str:
    """Quoted for this computer's shell."""
    return subprocess.list2cmdline(list(arguments)) if os.name == "nt" else shlex.join(arguments)


def without_reading_flags(arguments: list[str]) -> list[str]:
    parser = argparse.ArgumentParser(add_help=False)
    add_reading_flags(parser)
    return parser.parse_known_args(arguments)[1]
