"""Three ways to predict an answer without a model of learning, on the same folds as the models."""

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar

from ..arrays import Array, Mask
from .experiments import Split

CHANCE, OTHERS, REPEAT = BASELINES = "chance", "other people", "last answer"


def baseline_losses(split: Split) -> dict[str, Array]:
    """For each baseline that the experiment allows, the held-out nats of each answered row."""
    design = split.design
    learners, taught = design.learner_of_row, design.labels >= 0
    labels = pd.Series(design.labels).where(taught)
    rows = pd.DataFrame(
        {
            "learner": learners,
            "condition": pd.factorize(split.trials["kept_condition"])[0],
            "item": design.items,
            # In a chain everyone is taught differently, so this is part of the stimulus.
            "told": labels.groupby([learners, design.items]).shift(),
            "stage": np.floor(2 * np.log2(1 + pd.Series(taught).groupby(learners).cumsum())),
            "response": design.responses,
            "count": design.counts,
            "chance": 1 / design.category_counts[learners],
        }
    )
    rows["told"] = rows.groupby(["learner", "item"])["told"].ffill().fillna(-1)
    rows = rows.iloc[design.answered].reset_index(drop=True)
    chances = {CHANCE: rows["chance"].to_numpy()}
    if split.experiment.units != "stimuli":
        chances |= {OTHERS: np.empty(len(rows)), REPEAT: np.empty(len(rows))}
        last = _last_answers(rows, ratings=not split.experiment.single)
        for fitted, held in (np.array(pair)[:, design.answered] for pair in split.rounds()):
            chances[OTHERS][held] = _others_rates(rows, fitted)[held]
            chances[REPEAT][held] = _repeating(rows, last, fitted)[held]
    return {name: -rows["count"].to_numpy() * np.log(each) for name, each in chances.items()}


def _others_rates(rows: pd.DataFrame, fitted: Mask) -> Array:
    """How often others gave this response to this stimulus at this stage.

    Sparse counts lean on those of all stages, and those on chance, by one response a category.
    """
    stimulus = ["condition", "item", "told"]
    counts, chances = rows["count"] * fitted, rows["chance"]
    for names in stimulus, [*stimulus, "stage"]:
        cell = [rows[name] for name in names]
        same, every = (
            counts.groupby(by).transform("sum") for by in ([*cell, rows["response"]], cell)
        )
        chances = (same + chances / rows["chance"]) / (every + 1 / rows["chance"])
    return chances.to_numpy()


def _last_answers(rows: pd.DataFrame, ratings: bool) -> list[Array]:
    """Each response's share in the person's last answer to this stimulus, and to any; or NaN."""
    # A rating is one answer in two rows.
    changes = rows[["learner", "item"]].diff().ne(0).any(axis=1) | (not ratings)
    turn = changes.cumsum().to_numpy() - 1
    counts = rows.pivot_table("count", turn, "response", "sum", fill_value=0)
    shares, turns = counts.div(counts.sum(axis=1), axis=0), rows[changes].reset_index()
    same, every = [turns["learner"], turns["item"]], turns["learner"]
    return [shares.groupby(by).shift().to_numpy()[turn, rows["response"]] for by in (same, every)]


def _repeating(rows: pd.DataFrame, last: list[Array], fitted: Mask) -> Array:
    """Repeat the last answer to the same stimulus, or else to any, as often as others do."""
    chances, unsettled = rows["chance"].to_numpy(copy=True), np.ones(len(rows), dtype=bool)
    for shares in last:
        own = unsettled & ~np.isnan(shares)
        used = own & fitted

        def loss(weight: float, used: Mask = used, shares: Array = shares) -> float:
            mixed = weight * shares[used] + (1 - weight) * chances[used]
            return -rows["count"].to_numpy()[used] @ np.log(mixed)

        weight = minimize_scalar(loss, bounds=(0, 1)).x
        chances[own] += weight * (shares[own] - chances[own])
        unsettled &= ~own
    return chances
