"""The report: one HTML file that holds its own styles and figures."""

from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

import catlib
from catlib.core.scales import unequal_scales
from catlib.fitting.comparison import Comparison
from catlib.fitting.plan import Plan
from catlib.fitting.responses import Responses
from catlib.fitting.results import Fitted

from ..layout import table_html

REPORT_VERSION = 1
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
)


def described(plan: Plan) -> str:
    """What was fitted, and how."""
    grouping = f"by {' and '.join(plan.by)}" if plan.by else "pooled"
    sharing = f", sharing {', '.join(plan.shared)}" if plan.shared else ""
    rows = [f", scoring {name} {', '.join(map(str, each))}" for name, each in plan.score.items()]
    rows += [f", without {', '.join(map(str, plan.exclude))}"] if plan.exclude else []
    return (
        f"{plan.model.as_code()} with {', '.join(plan.free) or 'nothing'} free, {grouping}{sharing}"
        + "".join(rows)
    )


def scale_warnings(fits: Mapping[str, Fitted]) -> list[str]:
    """A sentence for each model that was left to measure very unequal features in one unit."""
    found = []
    for name, fit in fits.items():
        weights = fit.plan.model.feature_weights(next(fit.design.batches()).training)
        if weights is not None and "attention" not in fit.plan.free:
            spreads = fit.design.spreads * weights
            if warning := unequal_scales(spreads, fit.design.features):
                found.append(f"{name}: {warning}")
    return found


def frame_html(table: pd.DataFrame, digits: int = 3) -> str:
    """A DataFrame as an escaped table, with its index if that has a name."""
    table = table.reset_index() if any(table.index.names) else table
    cells = table.astype(object).where(table.notna(), None).to_numpy()
    return table_html([str(name).replace("_", " ") for name in table.columns], cells, digits)


def results_of(result: Fitted | Comparison) -> tuple[dict[str, Fitted], dict[str, pd.DataFrame]]:
    """The `fits` and `tables` of a report on a fit or a comparison."""
    if isinstance(result, Fitted):
        return {type(result.plan.model).__name__: result}, {}
    heading = f"Comparison (cross-validation: {result.cross_validation})"
    table = result.table.drop(columns=["responses", "free", "flags"]).sort_values("bic")
    tables = {heading: table, "Each participant's log likelihoods": result.participants}
    if result.failures:
        tables["Not fitted"] = pd.DataFrame(result.failures.items(), columns=["model", "reason"])
    return result.fits, tables


def report_html(
    title: str,
    notes: Sequence[str],
    result: Fitted | Comparison,
    tables: Mapping[str, pd.DataFrame],
    *,
    stopped: str = "",
    code: str = "",
    keep: Callable[[str, str], Any] = lambda heading, svg: None,
) -> str:
    """A report on a fit or a comparison.

    Parameters
    ----------
    notes : how the data were read
    tables : further results by heading, such as intervals
    stopped : how far the work had got, if it was stopped short
    code : the script or command that gives the same results
    keep : is given the heading and the SVG of each figure
    """

    def figure(heading: str, shown: Fitted | Comparison) -> dict[str, str]:
        try:
            svg = shown.plot(stopped=stopped).svg
        except Exception as error:  # The numbers are still worth having.
            return {"problem": f"No figure could be drawn: {error}"}
        keep(heading, svg)
        return {"heading": heading, "svg": b64encode(svg.encode()).decode()}

    fits, own_tables = results_of(result)
    design = next(iter(fits.values())).design
    sections = [
        {
            "name": name,
            "fit": fit,
            "method": described(fit.plan),
            "goodness": Responses(fit).goodness(),
            "figure": figure(f"Fit: {name}", fit),
            "table": frame_html(fit.table().drop(columns="flags")),
        }
        for name, fit in fits.items()
    ]
    return _TEMPLATES.get_template("report.html.j2").render(
        title=title,
        notes=notes,
        simulated=design.simulated,
        stopped=stopped,
        comparison=figure("Comparison", result) if isinstance(result, Comparison) else None,
        tables={heading: frame_html(each) for heading, each in {**own_tables, **tables}.items()},
        sections=sections,
        code=code,
        fingerprint=design.fingerprint(),
        versions=(catlib.__version__, REPORT_VERSION),
    )
