"""The work of `catlib fit`: read, fit, print and save."""

import argparse
import ast
import re
import signal
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

import catlib
from catlib.core.jobs import Job, NothingFinished
from catlib.core.model import Model
from catlib.core.tasks import Tasks
from catlib.data.writing import csv_bytes
from catlib.fitting.comparison import Comparison, compare_in_full
from catlib.fitting.hierarchical import fit_hierarchical, posterior_cautions, posterior_table
from catlib.fitting.intervals import intervals
from catlib.fitting.recovery import recover_models, recover_parameters, recovery_summary
from catlib.fitting.results import Fitted
from catlib.fitting.storage import from_json, to_json
from catlib.inference.availability import require_pyro
from catlib.settings import SettingError, suggestion, whole_number

from ..console import say
from ..reading_flags import command_line, values_by_column
from .document import report_html, results_of, scale_warnings
from .terminal import check_out_folder, follow, print_table, read_files

_FIT_OPTIONS = ("free", "by", "shared", "score", "exclude", "starts", "folds")
_PRINTED = ["parameters", "log_likelihood", "aic", "bic", "held_out_log_likelihood", "best_for"]


def run_fit(options: argparse.Namespace) -> None:
    """After an interrupt or a failure in a later step, what was finished is saved and shown."""
    check_out_folder(options.out)
    if options.recover is not None:
        whole_number("--recover", options.recover, 1)
    if options.hierarchical:
        require_pyro()
    trials, notes = read_files(options)
    say("\n".join(notes), sys.stderr)
    job = _main_job(options, trials)
    if options.out:
        options.out.mkdir(parents=True, exist_ok=True)
    extras: dict[str, pd.DataFrame] = {}
    handlers = {number: signal.signal(number, _interrupt) for number in _stop_signals()}
    # A script's background job starts with this one ignored.
    handlers[signal.SIGINT] = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        fits = results_of(follow(job, "Fitting"))[0]
        for heading, step, shape in _further_jobs(options, trials, fits, notes):
            try:
                follow(step, heading)
            finally:
                if step.done:
                    cut = f" ({step.done} of {step.total} parts)" if step.done < step.total else ""
                    extras[heading + cut] = shape(step.result())
    except KeyboardInterrupt:
        notes.append(f"Interrupted, with {job.done} of the {job.total} parts of the fits done.")
        say(f"\n{notes[-1]}", sys.stderr)
        raise
    finally:
        _ignore_stop_signals()
        try:
            if job.done:
                cut = f"Stopped with {job.done} of {job.total} parts done."
                stopped = cut if job.done < job.total else ""
                _deliver(options, notes, _so_far(job), extras, stopped)
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)


def _so_far(job: Job[Any]) -> Fitted | Comparison:
    """A comparison holds only whole models. Until it has one, the groups fitted so far count."""
    try:
        return job.result()
    except NothingFinished:
        if isinstance(job, Tasks) and job.parts and isinstance(first := job.first_part(), Fitted):
            return first
        raise


def _stop_signals() -> list[signal.Signals]:
    """Those of `kill` and of a terminal that closes, unless they are ignored, as under nohup."""
    named = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
    return [each for each in named if signal.getsignal(each) != signal.SIG_IGN]


def _ignore_stop_signals() -> None:
    """None may cut the saving short, and `timeout`, for one, sends two."""
    for number in _stop_signals():
        signal.signal(number, signal.SIG_IGN)


def _interrupt(number: int, frame: Any) -> None:
    _ignore_stop_signals()
    # As Ctrl-C, which compiled code puts off until it is safe.
    signal.raise_signal(signal.SIGINT)


def parse_model(written: str) -> Model[Any]:
    """A model from text such as "exemplar" or "Exemplar(metric=2)". No code is run."""
    name, bracket, rest = written.partition("(")
    known = catlib.available_models()
    kinds = [
        kind for key, kind in known.items() if key.lower() == re.sub(r"[\W_]", "", name).lower()
    ]
    if not kinds:
        raise SettingError(f"There is no model {name!r}. {suggestion(name, known)}")
    try:
        call: Any = ast.parse(f"model({rest if bracket else ')'}", mode="eval").body
        settings = {each.arg: ast.literal_eval(each.value) for each in call.keywords}
        if call.args or None in settings or not isinstance(call.func, ast.Name):
            raise ValueError
    except (SyntaxError, ValueError, AttributeError):
        raise SettingError(
            f"Cannot read {written!r}. Write settings as in \"Exemplar(metric=2, pooling='mean')\"."
        ) from None
    return kinds[0](**settings)


def _main_job(options: argparse.Namespace, trials: pd.DataFrame) -> Job[Any]:
    given = {name: value for name in _FIT_OPTIONS if (value := getattr(options, name)) is not None}
    if options.rerun:
        if given or options.model:
            raise ValueError("--rerun takes its models and their options from the saved fit.")
        return from_json(options.rerun.read_bytes()).job(trials, options.jobs)
    given["score"] = values_by_column(options.score or [])
    models = [parse_model(each) for each in options.model or ["Exemplar", "Prototype"]]
    return compare_in_full.job(models, trials, jobs=options.jobs, rng=options.seed, **given)


def _further_jobs(
    options: argparse.Namespace, trials: pd.DataFrame, fits: dict[str, Fitted], notes: list[str]
) -> Iterator[tuple[str, Job[Any], Any]]:
    """A heading, a job, and the way from its result to a table."""
    common = {"jobs": options.jobs, "rng": options.seed}

    def posterior(result: Any) -> pd.DataFrame:
        table = posterior_table(result)
        for caution in posterior_cautions(result, table):
            notes.append(f"{result.posterior.attrs['model']}: {caution}")
            say(notes[-1], sys.stderr)
        return table

    for name, fit in fits.items():
        model: Any = fit.plan.model
        if options.intervals:
            job = intervals.job(fit, options.intervals, **common)
            yield f"Intervals: {name}", job, pd.DataFrame
        if options.recover:
            arguments = fit.plan.options() | common | {"repeats": options.recover}
            job = recover_parameters.job(model, trials, **arguments)
            yield f"Parameter recovery: {name}", job, recovery_summary
        if options.hierarchical:
            try:
                step = fit_hierarchical.job(
                    model,
                    trials,
                    fit.plan.free,
                    method=options.hierarchical,
                    **common,
                    **fit.design.selection,
                )
            except SettingError as error:
                notes.append(f"No hierarchical fit of {name}. {error}")
                say(notes[-1], sys.stderr)
            else:
                yield f"Hierarchical fit: {name}", step, posterior
    if options.recover and len(fits) > 1:
        job = recover_models.job(fits, trials, repeats=options.recover, **common)
        yield "Model recovery", job, pd.DataFrame


def _deliver(
    options: argparse.Namespace,
    notes: list[str],
    result: Fitted | Comparison,
    extras: dict[str, pd.DataFrame],
    stopped: str,
) -> None:
    fits = results_of(result)[0]
    tables = {f"Parameters: {name}": fit.table() for name, fit in fits.items()} | extras
    unequal = [f"{each} Consider --standardize." for each in scale_warnings(fits)]
    notes = notes + unequal
    if options.out:
        _save(options, notes, result, tables, extras, stopped)
    if isinstance(result, Comparison):
        print_table(
            f"Comparison (cross-validation: {result.cross_validation})", result.table[_PRINTED]
        )
        for name, reason in result.failures.items():
            say(f"{name} was not fitted. {reason}")
    for heading, table in tables.items():
        print_table(
            heading, table.drop(columns=["flags", "aic", "bic", "converged"], errors="ignore")
        )
    for name, fit in fits.items():
        for flag in fit.flags[:10]:
            say(f"Flag, {name}: {flag}")
        if len(fit.flags) > 10:
            say(f"{name} has {len(fit.flags) - 10} more flags.")
    for warning in unequal:
        say(warning, sys.stderr)
    if options.out:
        say(f"\nSaved. Open {options.out / 'report.html'}", sys.stderr)
    else:
        say("\nAdd --out FOLDER to save a report, these tables and the fit.", sys.stderr)


def _save(
    options: argparse.Namespace,
    notes: list[str],
    result: Fitted | Comparison,
    saved: dict[str, pd.DataFrame],
    extras: dict[str, pd.DataFrame],
    stopped: str,
) -> None:
    (options.out / "fit.json").write_text(to_json(result, stopped=stopped), encoding="utf-8")
    if isinstance(result, Comparison):
        saved = saved | {"comparison": result.table, "participants": result.participants}
    for heading, table in saved.items():
        marked = table.assign(partial=stopped) if stopped else table
        _new_path(options.out, heading).write_bytes(csv_bytes(marked))
    # The figures are slow, so they come after every number is safe.
    names = ", ".join(Path(each).name for each in options.files[:3])
    report = report_html(
        f"{names}…" if len(options.files) > 3 else names,
        notes,
        result,
        extras,
        stopped=stopped,
        code=command_line(["catlib", *options.arguments]),
        keep=lambda heading, svg: _new_path(options.out, heading, "svg").write_text(svg, "utf-8"),
    )
    (options.out / "report.html").write_text(report, encoding="utf-8")


def _new_path(folder: Path, heading: str, suffix: str = "csv") -> Path:
    stem = re.sub(r"\W+", "-", heading.lower()).strip("-")[:80]
    while (folder / f"{stem}.{suffix}").exists():
        stem += "-2"
    return folder / f"{stem}.{suffix}"
