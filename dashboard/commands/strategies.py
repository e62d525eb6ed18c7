"""Find each person's best strategy in each block: a decision bound, or guessing."""

import argparse

from ..reading_flags import add_fitting_arguments, split_names


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = add_fitting_arguments(parser, "the tables and figures")
    add(
        "--blocks",
        type=lambda written: int(written) if written.isdecimal() else written,
        metavar="N|COLUMN",
        help="so many equal blocks of each person's responses, or a kept column (default: 1)",
    )
    add("--block-size", type=int, metavar="N", help="or blocks of so many responses")
    add(
        "--forms",
        type=split_names,
        metavar="A,B",
        default=["one", "conjunctive", "linear", "quadratic"],
        help="of one, conjunctive, linear and quadratic (default: all)",
    )


def run(options: argparse.Namespace) -> None:
    from ..report.strategies import run_strategies

    run_strategies(options)
