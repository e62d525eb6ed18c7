"""The table of scores, in which every cell is a button."""

import html
from typing import Any

import pandas as pd

from catlib.benchmarking import BASELINES, EXPERIMENTS

from ... import theme
from ...controls import title_of

# The colour has faded by half this many nats behind the best model.
_HALF_FADED = 0.04


def row_title(name: str) -> str:
    return name.capitalize() if name in BASELINES else title_of(name)


def scores_html(table: pd.DataFrame) -> str:
    """Models in order of mean rank, and then the baselines. A button's value is "data/model"."""
    cells = {(row.data, row.model): _button(row) for row in table.itertuples()}
    names = [name for name in EXPERIMENTS if name in set(table["data"])]
    models = table[~table["model"].isin(BASELINES)]
    ranks = models.groupby("data")["held_out_nats"].rank(na_option="bottom")
    head = "".join(f'<th scope="col">{EXPERIMENTS[name].title}</th>' for name in names)
    rows = [
        f"<tr{' class=cl-baseline' if model in BASELINES else ''}>"
        f'<th scope="row">{html.escape(row_title(model))}</th>'
        + "".join(f"<td>{cells.get((name, model), '')}</td>" for name in names)
        for model in [*ranks.groupby(models["model"]).mean().sort_values().index, *BASELINES]
    ]
    return f"<table><tr><td>{head}{''.join(rows)}</table>"


def _button(row: Any) -> str:
    key, style = html.escape(f"{row.data}/{row.model}"), ""
    if row.failure:
        return f'<button value="{key}">failed</button>'
    if row.model not in BASELINES:
        nearness = 0.5 ** (row.behind / _HALF_FADED)
        style = f"background: {theme.GRADIENT[round(125 * nearness)]};"
        style += "font-weight: 700;" if row.behind < 0.0005 else ""
    marks = "*" if row.sees_answers else ""
    marks += "✓" if pd.notna(row.shows_effect) and row.shows_effect else ""
    return (
        f'<button value="{key}" style="{style}" title="± {row.error:.3f}">'
        f"{row.held_out_nats:.3f}<small>{marks}</small></button>"
    )
