"""Fits and comparisons as versioned JSON, which holds no code and none of the trials."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .. import __version__
from ..core.model import Model
from ..core.tasks import Tasks
from ..models import available_models
from ..settings import NamedWeights, SettingError, suggestion
from .comparison import Comparison, ComparisonPlan
from .design import Design
from .maximum_likelihood import planned_fit
from .optimiser import Descent
from .plan import Plan
from .results import Fit, Fitted, GroupedFit

FORMAT = "catlib fit"
VERSION = 3
#: The longest text that is read.
MAX_CHARACTERS = 200_000_000


def to_json(
    result: Fitted | Comparison, *, intervals: pd.DataFrame | None = None, stopped: str = ""
) -> str:
    """The settings, seed, starts and results of a fit or comparison, and a hash of its data.

    Parameters
    ----------
    intervals : the fit's table from `catlib.fitting.intervals`
    stopped : words for how far the work had got, if it was stopped short
    """
    extras: dict[str, Any] = {"stopped": stopped} if stopped else {}
    if intervals is not None:
        extras["intervals"] = _table_record(intervals)
    if isinstance(result, Comparison):
        whole, design, fits = result.plan, result.plan.design, [*result.fits.values()]
        content = {
            "plans": {name: _plan_record(plan) for name, plan in whole.plans.items()},
            "fits": {name: _fit_record(fit) for name, fit in result.fits.items()},
            "table": _table_record(result.table.reset_index()),
            "comparison": {
                "folds": whole.folds,
                "units": whole.units,
                "seed": whole.seed,
                "failures": result.failures,
                "held_out": result.held_out,
            },
        }
    elif isinstance(result, Fitted):
        name, design, fits = type(result.plan.model).__name__, result.design, [result]
        content = {
            "plans": {name: _plan_record(result.plan)},
            "fits": {name: _fit_record(result)},
            "table": _table_record(result.table()),
        }
    else:
        raise ValueError("Only the result of fit or of compare_in_full can be saved.")
    sha256 = design.fingerprint(_groupings(content["plans"]))
    data = {"sha256": sha256, "rows": len(design.items), "features": design.features}
    if any(fit.sees_answers for fit in fits):
        data["answers_sha256"] = design.answers_fingerprint()
    header = {"format": FORMAT, "version": VERSION, "catlib": __version__, "data": data}
    return json.dumps(_plain(header | extras | content), indent=1, allow_nan=False, default=str)


def _groupings(plans: dict[str, Any]) -> list[str]:
    return [name for plan in plans.values() for name in plan["options"]["by"]]


def _plan_record(plan: Plan) -> dict[str, Any]:
    options = plan.options()
    return {
        "model": type(plan.model).__name__,
        "settings": {name: getattr(plan.model, name) for name in plan.model.declared()},
        "seed": options.pop("rng"),
        "options": options,
    }


def _fit_record(fit: Fitted) -> dict[str, Any]:
    failures = fit.failures if isinstance(fit, GroupedFit) else {}
    groups = []
    for position, group in enumerate(fit.design.groups(fit.plan.by)):
        record: dict[str, Any] = {"group": group, "position": position}
        if group in failures:
            groups.append(record | {"failure": failures[group]})
        elif group in fit.parts:
            named = fit.parts[group].space.named
            starts = [
                {"start": named(each.start), "end": named(each.point)}
                | {name: getattr(each, name) for name in ("loss", "converged", "evaluations")}
                for each in fit.parts[group].searches
            ]
            groups.append(record | {"starts": starts})
    return {"groups": groups, "shared_flags": getattr(fit, "shared_flags", ())}


def _table_record(table: pd.DataFrame) -> dict[str, Any]:
    return {"columns": list(table.columns), "rows": table.astype(object).to_numpy()}


def _plain(value: Any) -> Any:
    """Lists, dicts and plain numbers. JSON has no infinity, so that becomes {"float": "inf"}."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, NamedWeights):
        value = value.as_dict()
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return {"float": str(value)} if isinstance(value, float) and not math.isfinite(value) else value


def _with_floats(record: dict[str, Any]) -> Any:
    return float(record["float"]) if record.get("float") in ("inf", "-inf", "nan") else record


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        raise ValueError(f"This saved fit is damaged: {type(error).__name__} {error}.") from None


def from_json(text: str | bytes) -> "SavedFit":
    """Read what `to_json` wrote."""
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"A saved fit may have at most {MAX_CHARACTERS:,} characters.")
    with _reading():
        try:
            record = json.loads(text, object_hook=_with_floats)
        except ValueError as error:
            raise ValueError(f"This is not a saved fit, as it is not JSON: {error}.") from None
        if not isinstance(record, dict) or record.get("format") != FORMAT:
            raise ValueError(f'This is not a saved fit: it lacks "format": "{FORMAT}".')
        while record["version"] in _MIGRATIONS:
            _MIGRATIONS[record["version"]](record)
            record["version"] += 1
        if record["version"] != VERSION:
            raise ValueError(
                f"This fit was saved in version {record['version']!r} of the format, and this "
                f"catlib reads versions 1 to {VERSION}."
            )
        saved = SavedFit(record, {name: _model(plan) for name, plan in record["plans"].items()})
        saved.table()
        saved.intervals()
        return saved


#: Settings that version 1 lacked, with the values under which its models work as they did.
_MODELS_OF_VERSION_1: dict[str, dict[str, Any]] = {
    "HdpPpca": {"sort_stimuli": False},
    "Ppca": {"drop_ties": False},
    "VaryingAbstraction": {"ties": "first"},
}


def _from_version_1(record: dict[str, Any]) -> None:
    """Write out what version 1 took for granted, where the default has changed since."""
    for plan in record["plans"].values():
        plan["options"]["legacy"] = True
        plan["settings"] |= _MODELS_OF_VERSION_1.get(plan["model"], {})


def _from_version_2(record: dict[str, Any]) -> None:
    """Its mixtures swept through all their items after every label."""
    for plan in record["plans"].values():
        if plan["model"] in ("Dpmm", "Hdp", "Refresh"):
            plan["settings"]["revisits"] = "all"


#: For each old version, what changes a record in place into one of the next.
_MIGRATIONS = {1: _from_version_1, 2: _from_version_2}


def _model(plan: dict[str, Any]) -> Model[Any]:
    known = available_models()
    if plan["model"] not in known:
        raise ValueError(
            f"The saved model {plan['model']!r} is not defined. {suggestion(plan['model'], known)}"
        )
    return known[plan["model"]](**plan["settings"])


@dataclass(frozen=True, eq=False, repr=False)
class SavedFit:
    """A fit or a comparison that was read back.

    Attributes
    ----------
    record : the JSON's content
    models : the models as they were given, before fitting
    """

    record: dict[str, Any]
    models: dict[str, Model[Any]]

    def table(self) -> pd.DataFrame:
        """The table as it was saved, which needs no trials."""
        table = pd.DataFrame(self.record["table"]["rows"], columns=self.record["table"]["columns"])
        return table.set_index("model") if "comparison" in self.record else table

    def intervals(self) -> pd.DataFrame | None:
        """The intervals that were saved with the fit, if any."""
        saved = self.record.get("intervals")
        return pd.DataFrame(saved["rows"], columns=saved["columns"]) if saved else None

    @property
    def stopped(self) -> str:
        """How far the work had got, if it was saved unfinished."""
        return str(self.record.get("stopped", ""))

    def matches(self, trials: pd.DataFrame) -> bool:
        """Whether these are the trials that were fitted."""
        with _reading():
            try:
                design, saved = self._design(trials), self.record["data"]
                sha256 = design.fingerprint(_groupings(self.record["plans"]))
            except SettingError:
                # They lack a column, a value or a participant that the fit names.
                return False
            answers = saved.get("answers_sha256")
            return sha256 == saved["sha256"] and answers in (None, design.answers_fingerprint())

    def _design(self, trials: pd.DataFrame) -> Design:
        return Design.of(trials, **next(iter(self.record["plans"].values()))["options"])

    def restore(self, trials: pd.DataFrame) -> Any:
        """The `Fit`, `GroupedFit` or `Comparison` at its saved values, with no search."""
        design, plans = self._plans(trials)
        with _reading():
            fits = {
                name: _restored(plans[name], design, each)
                for name, each in self.record["fits"].items()
            }
            if "comparison" not in self.record:
                return fits[next(iter(plans))]
            saved = self.record["comparison"]
            held_out = {name: np.array(each, float) for name, each in saved["held_out"].items()}
            return Comparison(
                self._comparison_plan(design, plans), fits, dict(saved["failures"]), held_out
            )

    def job(self, trials: pd.DataFrame, jobs: int | None = None) -> Tasks[Any]:
        """`rerun`, as a `Job`."""
        design, plans = self._plans(trials)
        with _reading():
            if "comparison" in self.record:
                return self._comparison_plan(design, plans).job(jobs)
            return planned_fit(next(iter(plans.values())), design, jobs)

    def rerun(self, trials: pd.DataFrame, jobs: int | None = None) -> Any:
        """Fit again with the saved settings and seed, and so from the same starts."""
        return self.job(trials, jobs).run()

    def _plans(self, trials: pd.DataFrame) -> tuple[Design, dict[str, Plan]]:
        if not self.matches(trials):
            raise ValueError("These are not the trials that were fitted: their hash differs.")
        design = self._design(trials)
        with _reading():
            return design, {
                name: Plan.of(design, self.models[name], rng=plan["seed"], **plan["options"])
                for name, plan in self.record["plans"].items()
            }

    def _comparison_plan(self, design: Design, plans: dict[str, Plan]) -> ComparisonPlan:
        saved = self.record["comparison"]
        units = saved["units"] and tuple(saved["units"])
        return ComparisonPlan(design, plans, saved["folds"], units, saved["seed"])


def _restored(plan: Plan, design: Design, record: dict[str, Any]) -> Fitted:
    groups = list(design.parts(plan.by).items())
    fits, failures = {}, {}
    for each in record["groups"]:
        group, part = groups[each["position"]]
        if "failure" in each:
            failures[group] = str(each["failure"])
            continue
        point = plan.space(part).point_named
        searches = tuple(
            Descent(
                point(s["start"]),
                point(s["end"]),
                float(s["loss"]),
                bool(s["converged"]),
                int(s["evaluations"]),
            )
            for s in each["starts"]
        )
        fits[group] = Fit(plan, part, searches)
    flags = tuple(map(str, record["shared_flags"]))
    return GroupedFit(plan, design, fits, failures, flags) if plan.by else fits[None]
