"""Score models on published human data that they were not fitted to."""

import argparse
import sys
from pathlib import Path
from typing import Any

from ..console import say
from ..reading_flags import split_names


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--models",
        type=Path,
        metavar="FILE.py",
        help="score the models in this file, and put them beside the built-in ones' stored scores",
    )
    add("--only", type=split_names, metavar="A,B", help="score only the models of these names")
    add("--data", type=split_names, metavar="A,B", help="only these experiments (default: all 13)")
    add(
        "--out",
        type=Path,
        default=Path("catlib-benchmark.json"),
        metavar="FILE",
        help="the results; a run goes on from what is there (default: %(default)s)",
    )
    add("--again", action="store_true", help="score again what the results have already")
    add("--seed", type=int, default=0, metavar="N", help="decides the folds (default: 0)")
    add("--jobs", type=int, default=-1, metavar="N", help="processes (default: one a core)")


def run(options: argparse.Namespace) -> None:
    import catlib
    from catlib.benchmarking import Results, built_in_models
    from catlib.benchmarking.running import open_results
    from catlib.settings import suggestion

    from ..report.terminal import follow
    from ..serving.own_models import load_models

    results, models = open_results(options.out, options.seed), built_in_models()
    if options.models:
        names = load_models(str(options.models.absolute()))
        for name in models.keys() & set(names):
            raise ValueError(f"{name} is the name of a built-in model. Rename your class.")
        own = {name: catlib.available_models()[name]() for name in names}
        models = {**models, **own} if options.only else dict(own)
        shipped = Results.open()
        if (shipped.version, shipped.seed) == (results.version, results.seed):
            results.samples = shipped.samples | results.samples
            results.cells = shipped.cells | results.cells
    for name in set(options.only or ()) - models.keys():
        raise ValueError(f"--only names {name!r}, which is no model. {suggestion(name, models)}")
    models = {name: models[name] for name in options.only or models}
    for data, name in list(results.cells) if options.again else []:
        if name in models and data in (options.data or [data]):
            del results.cells[data, name]
    options.out.parent.mkdir(parents=True, exist_ok=True)
    results.write(options.out)

    say(f"Each score is saved in {options.out}. If stopped, run this again.", sys.stderr)
    given = {"file": options.out, "jobs": options.jobs, "rng": options.seed}
    table = follow(catlib.benchmark.job(models, options.data, **given), "Per cent scored")
    for row in table[table["failure"] != ""].itertuples():
        say(f"{row.model} failed on {row.data}: {row.failure}", sys.stderr)

    results, shown = open_results(options.out, options.seed), list(table["data"].unique())
    say(_as_text(results.table(key for key in results.cells if key[0] in shown), shown))
    for name in shown:
        say(f"{name}: {results.samples[name].credit}")
    say(f"For errors and pictures, run `catlib serve` and open {options.out} on Benchmark.")


def _as_text(table: Any, experiments: list[str]) -> str:
    marks = table["sees_answers"].map({True: "*", False: " "})
    marks += table["shows_effect"].fillna(False).map({True: "+", False: " "})
    cells = (table["held_out_nats"].map("{:.3f}".format) + marks).mask(
        table["failure"] != "", "failed"
    )
    wide = table.assign(cell=cells).pivot(index="model", columns="data", values="cell")
    wide = wide[experiments].fillna("").rename_axis(index=None, columns=None)
    return (
        "Held-out nats per response; lower is better.\n"
        "* conditions on the person's earlier answers   + shows the experiment's effect\n\n"
        f"{wide.to_string(line_width=100)}\n"
    )
