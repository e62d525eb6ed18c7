"""Generalization from a few examples, with no feedback."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from ...arrays import Array, Indices
from .files import PublishedTrials, checked, fetched, stacked


@dataclass(frozen=True, eq=False, repr=False)
class Austerweil2024:
    """305 people who saw four Alphas, invented four Betas and then classified all 81 squares.

    Attributes
    ----------
    trials : for each person, the Alphas and their own Betas as taught items, then the 81 answers
    participants : `participant`, `experiment`, `condition`, the authors' `published_id`, and
        which of size and grey level each feature was for that person (`xax`, `yax`) and which
        way each ran (`color`, `size`). Its rows are those of the arrays below.
    stimuli : (81, 2) from -1 to 1; the index is 9 * y level + x level
    alphas, betas : (305, 4) positions in `stimuli`; the Betas are in the order invented
    answers : (305, 81) 1 where the person called that stimulus Beta, else 0
    """

    citation: ClassVar[str] = (
        "Austerweil, Liew, Conaway & Kurtz (2024), Computational Brain & Behavior"
    )
    licence: ClassVar[str] = "MIT licence"

    trials: pd.DataFrame
    participants: pd.DataFrame
    stimuli: Array
    alphas: Indices
    betas: Indices
    answers: Indices


def austerweil2024(download: bool = True) -> Austerweil2024:
    """Experiments 1 and 2 of Austerweil, Liew, Conaway & Kurtz (2024)."""
    people, alphas, betas, tests = [], [], [], []
    for experiment, path in enumerate(fetched("austerweil2024", download), 1):
        with closing(sqlite3.connect(":memory:")) as database:
            # The cache may be read-only or on a network, where SQLite cannot lock a file.
            database.deserialize(path.read_bytes())
            group = pd.read_sql(
                "SELECT participant AS published_id, condition, xax, yax, color, size "
                "FROM participants JOIN counterbalance USING (counterbalance) ORDER BY participant",
                database,
            )
            in_order = "ORDER BY participant, trial"
            betas.append(pd.read_sql(f"SELECT stimulus FROM generation {in_order}", database))
            tests.append(pd.read_sql(f"SELECT * FROM generalization {in_order}", database))
            alphas.append(pd.read_sql("SELECT * FROM alphas", database)[group["condition"]].T)
            stimuli = pd.read_sql("SELECT F1, F2 FROM stimuli", database).to_numpy()
        people.append(group.assign(experiment=experiment))

    participants = pd.concat(people, ignore_index=True)
    count = len(participants)
    participants.insert(0, "participant", np.arange(1, count + 1))
    taught = np.hstack([np.vstack(alphas), np.vstack(betas).reshape(count, 4)])
    test = pd.concat(tests)
    probes, given = (test[name].to_numpy().reshape(count, 81) for name in ("stimulus", "response"))
    shown = stimuli[np.hstack([taught, probes]).ravel()]
    responses = np.hstack([np.full((count, 8), None), np.where(given, "Beta", "Alpha")])
    trials = pd.DataFrame(
        {
            "participant": np.repeat(participants["participant"].to_numpy(), 89),
            "condition": np.repeat(participants["condition"].to_numpy(), 89),
            "x": shown[:, 0],
            "y": shown[:, 1],
            "label": (["Alpha"] * 4 + ["Beta"] * 4 + [None] * 81) * count,
            "response": responses.ravel().tolist(),
        }
    )
    answers = np.take_along_axis(given, np.argsort(probes), axis=1)
    return Austerweil2024(trials, participants, stimuli, taught[:, :4], taught[:, 4:], answers)


def hayes2019(download: bool = True) -> PublishedTrials:
    """225 people rate whether rocks of seven sizes have a property that some small rocks had.

    The `condition` says whether the examples were chosen for being small ("category") or for having
    it ("property"). Ratings come after 2, 6 and 12 examples (`kept_examples`), labelled "yes".
    A rating r, from 0 to 9, is a `count` of r "yes" and 9 - r "no", so the counts are not
    independent. The examples' order is unknown; like the authors, we use two sizes equally.
    """
    table = pd.read_csv(*fetched("hayes2019", download))
    sizes, parts = np.array([0.4, 0.6, 1.0, 1.4, 1.8, 2.2, 2.6]), []
    for number, person in enumerate(table.to_dict("records"), 1):
        for examples, new in [(2, 2), (6, 4), (12, 6)]:
            ratings = np.array([person[f"SS{examples}-R{rock}"] for rock in range(1, 8)])
            parts.append(
                {"participant": number, "condition": person["Sampling"], "kept_examples": examples}
                | {"size": [*np.resize(sizes[:2], new), *sizes.repeat(2)]}
                | {"label": ["yes"] * new + [None] * 14}
                | {"response": [None] * new + ["yes", "no"] * 7}
                | {"count": [*[1] * new, *np.column_stack([ratings, 9 - ratings]).ravel()]}
            )
    return PublishedTrials(
        checked(stacked(parts), order_known=False, recode_responses={"no": "no"}),
        "Hayes, Banner, Forrester & Navarro, Sampling frames and inductive inference with "
        "censored evidence (preprint), Experiment 2",
    )
