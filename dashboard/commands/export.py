"""Write a class's responses as CSV files."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("classroom", type=Path, metavar="DIR", help="the folder given to serve")
    parser.add_argument("--out", type=Path, help="the folder to write; by default DIR/export")
    parser.add_argument(
        "--finished", action="store_true", help="leave out trials of those who failed or stopped"
    )


def run(options: argparse.Namespace) -> None:
    from catlib.data.writing import csv_text

    from ..classroom.database import Database
    from ..classroom.records import Records

    records = Records.read(Database(options.classroom))
    if records.responses.empty:
        raise ValueError(f"The class in {options.classroom} has no responses yet.")
    studies = records.studies(finished_only=options.finished)
    tables = {f"trials-{study.name}": study.trials for study in studies} | vars(records)
    folder = options.out or options.classroom / "export"
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        path = folder / f"{name}.csv"
        path.write_text(csv_text(table), encoding="utf-8")
        print(f"{path}: {len(table):,} rows")
