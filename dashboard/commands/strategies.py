"""Find each person's best strategy in each block: a decision bound, or guessing."""

import argparse
import sys

from ..console import say
from ..reading_flags import add_fitting_arguments, split_names, values_by_column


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
    import catlib
    from catlib.data.writing import csv_bytes
    from catlib.figures.strategies import save_everyone

    from ..report.terminal import check_out_folder, follow, print_table, read_files

    check_out_folder(options.out)
    trials, notes = read_files(options)
    say("\n".join(notes), sys.stderr)
    names = ("blocks", "block_size", "forms", "exclude", "jobs")
    given = {name: getattr(options, name) for name in names}
    job = catlib.strategies.job(trials, score=values_by_column(options.score or []), **given)
    result = follow(job, "Fitting")
    print_table("Each block's best strategy", result.table.loc[:, :"rule"])
    print_table("People best described by each strategy", result.counts)
    if not options.out:
        say("\nAdd --out FOLDER to save these tables, and draw the bounds.", sys.stderr)
        return
    options.out.mkdir(parents=True, exist_ok=True)
    (options.out / "strategies.csv").write_bytes(csv_bytes(result.table))
    (options.out / "counts.csv").write_bytes(csv_bytes(result.counts))
    # The figures are slow, so they come after every number is safe.
    result.plot().save(options.out / "strategies.svg")
    follow(save_everyone.job(result, options.out / "everyone.pdf"), "Drawing")
    say(f"\nSaved in {options.out}", sys.stderr)
