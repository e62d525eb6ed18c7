"""Fit models to a file of trials, and compare them."""

import argparse
from pathlib import Path

from ..reading_flags import add_fitting_arguments, split_names


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = add_fitting_arguments(parser, "the report, figures and fit")
    add(
        "--model",
        action="append",
        help="such as Alcove or 'Exemplar(metric=2)'; may repeat (default: Exemplar and Prototype)",
    )
    add(
        "--free",
        type=split_names,
        metavar="A,B",
        help="the settings to fit (default: the usual ones)",
    )
    add("--by", type=split_names, metavar="A,B", help="participant, condition or a kept column")
    add(
        "--shared",
        type=split_names,
        metavar="A,B",
        help="free settings with one value for all groups",
    )
    add("--starts", type=int, metavar="N", help="searches for each fit (default: as needed)")
    add("--folds", type=int, metavar="N", help="of cross-validation; 0 for none (default: 5)")
    add("--intervals", choices=["jackknife", "profile", "bootstrap"])
    add("--hierarchical", choices=["svi", "nuts"], help="for the exemplar and prototype models")
    add("--recover", type=int, metavar="N", help="recover parameters and models N times")
    add(
        "--rerun", type=Path, metavar="JSON", help="take the models, starts and seed of a saved fit"
    )
    add("--seed", type=int, default=0, metavar="N", help="(default: 0)")


def run(options: argparse.Namespace) -> None:
    from ..report.study import run_fit

    run_fit(options)
