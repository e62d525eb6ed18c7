"""Fit models to a file of trials, and compare them."""

import argparse
from pathlib import Path

_COLUMNS = ("participant", "condition", "label", "response", "count", "stimulus", "stimulus-key")


def _names(written: str) -> list[str]:
    return [name.strip() for name in written.split(",") if name.strip()]


def _pair(written: str) -> tuple[str, str]:
    name, equals, value = written.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{written!r} must have the form NAME=VALUE")
    return name, value


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="CSV, TSV or xlsx, or a folder; 100 MB in all"
    )
    parser.add_argument(
        "--out", type=Path, metavar="FOLDER", help="save the report, tables and fit in a new folder"
    )

    add = parser.add_argument_group(
        "reading", "Columns that you do not name are guessed."
    ).add_argument
    add("--features", type=_names, metavar="A,B", help="the columns of coordinates")
    for part in _COLUMNS:
        add(f"--{part}", metavar="COLUMN")
    add("--stimuli", metavar="FILE", help="a table of coordinates, joined on --stimulus")
    for name, form, meaning in [
        ("where", "COLUMN=A,B", "read only these rows"),
        ("feedback", "COLUMN=A,B", "the label was shown only in these rows"),
        ("recode", "KEY=CATEGORY", "rename a response or label"),
        ("counts", "CATEGORY=COLUMN", "a column that counts one response"),
    ]:
        add(f"--{name}", type=_pair, action="append", metavar=form, help=f"{meaning}; may repeat")
    for name, meaning in [
        ("pooled", "the rows are totals after training"),
        ("standardize", "scale each feature to mean 0 and deviation 1"),
        ("match-case", "names that differ by letter case are different"),
    ]:
        add(f"--{name}", action="store_true", default=None, help=meaning)
    add("--missing", type=_names, metavar="NA,None", help="the words that mean no value")
    add("--decimal", choices=[".", ","], metavar="MARK")
    add("--encoding")
    add("--sheet")

    add = parser.add_argument_group("fitting").add_argument
    add(
        "--model",
        action="append",
        help="such as Alcove or 'Exemplar(metric=2)'; may repeat (default: Exemplar and Prototype)",
    )
    add("--free", type=_names, metavar="A,B", help="the settings to fit (default: the usual ones)")
    add("--by", type=_names, metavar="participant|condition", help="fit each apart")
    add("--shared", type=_names, metavar="A,B", help="free settings with one value for all groups")
    add("--starts", type=int, metavar="N", help="searches for each fit (default: 3)")
    add("--folds", type=int, metavar="N", help="of cross-validation; 0 for none (default: 5)")
    add("--intervals", choices=["profile", "bootstrap"])
    add("--hierarchical", choices=["svi", "nuts"], help="for the exemplar and prototype models")
    add("--recover", type=int, metavar="N", help="recover parameters and models N times")
    add(
        "--rerun", type=Path, metavar="JSON", help="take the models, starts and seed of a saved fit"
    )
    add("--seed", type=int, default=0, metavar="N", help="(default: 0)")
    add("--jobs", type=int, metavar="N", help="processes; -1 for one a core (default: 1)")


def run(options: argparse.Namespace) -> None:
    from ..report.study import run_study

    run_study(options)
