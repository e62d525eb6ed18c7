"""Each experiment's own effect, measured in the same way on people and on simulated learners.

A measure takes a trials table, and gives a figure and the claims about it. The figure is a Series
indexed by point, or by panel and point. A claim without a margin of its own needs half of people's
lead. Pages show a measure's docstring, which says what people did.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ..classics import AttentionShifts, Claim, FiveFour, Outcome, SixTypes
from ..classics.five_four import shares_called_a
from ..classics.six_types import BLOCK_SIZE, BLOCKS
from ..data.trials import feature_columns
from ..stimuli.classic import FIVE_FOUR_LABELS

Measured = tuple[pd.Series, list[Claim]]
_RIGHT = "Share of right answers"


@dataclass(frozen=True)
class Effect:
    """A measure, and the names of its figure's axes."""

    measure: Callable[[pd.DataFrame], Measured]
    x_label: str
    y_label: str
    #: What simulated learners are given, from people's trials.
    lessons: Callable[[pd.DataFrame], pd.DataFrame] = lambda rows: rows


def _effect(*parts: Any) -> Callable[[Any], Effect]:
    return lambda measure: Effect(measure, *parts)


def _claim(statement: str, lead: float) -> Claim:
    return Claim(statement, lead, math.nan)


def _share(rows: pd.DataFrame, which: pd.Series, *by: pd.Series | str) -> pd.Series:
    """The share of the responses in each group of which something is true."""
    counts = rows["response"].notna() * rows.get("count", 1)
    keys = [rows[key] if isinstance(key, str) else key for key in by]
    sums = pd.DataFrame({"so": counts * which.fillna(False), "all": counts}).groupby(keys).sum()
    return (sums["so"] / sums["all"])[sums["all"] > 0].astype(float)


def _trial_numbers(rows: pd.DataFrame) -> pd.Series:
    return rows.groupby("participant").cumcount()


def _without_stopping(rows: pd.DataFrame) -> pd.DataFrame:
    """People stopped once they had learned, which would tell a model how hard each type was."""
    return pd.concat([rows.groupby("participant").head(2 * BLOCK_SIZE)] * (BLOCKS // 2))


@_effect("Blocks of 32 trials, for each type", "Share of errors", _without_stopping)
def six_types(rows: pd.DataFrame) -> Measured:
    """Six ways to halve eight objects. People who had finished count as making no errors."""
    wrong, kinds = rows["response"] != rows["label"], rows["kept_condition"]
    sums = wrong.groupby([kinds, _trial_numbers(rows) // BLOCK_SIZE]).sum().unstack(fill_value=0)
    people = rows["participant"].groupby(kinds).nunique().to_numpy()[:, None]
    errors = sums.to_numpy()[:, :BLOCKS] / people / BLOCK_SIZE
    points = pd.MultiIndex.from_product([SixTypes.rows, range(1, BLOCKS // 2 + 1)])
    figure = pd.Series(errors.reshape(-1, 2).mean(axis=1), points)
    return figure, Outcome(SixTypes(), None, errors).claims


@_effect("Blocks of 56 trials", _RIGHT)
def exceptions(rows: pd.DataFrame) -> Measured:
    """Each of two categories had one item that looked like the other."""
    rows = rows[rows["kept_condition"] == "control"]
    kinds = (rows["kept_item"] % 7 == 6).map({False: "typical items", True: "exceptions"})
    figure = _share(rows, rows["response"] == rows["label"], kinds, _trial_numbers(rows) // 56 + 1)
    first, *_, last = figure["exceptions"]
    return figure, [
        _claim("Exceptions are first misjudged", 0.5 - first),
        _claim("Exceptions are slowly learned", last - first),
    ]


@_effect("Answers, of 9, that follow the chessboard", "Share of learners")
def extrapolation(rows: pd.DataFrame) -> Measured:
    """Three squares of a 2 by 2 chessboard (XOR) were taught. Some people infer the fourth."""
    rows = rows.query("kept_condition in ('partial', '2b') and x > 3 and y < 3")
    counts = rows.groupby("participant")["response"].sum().to_numpy(int)
    shares = np.bincount(counts // 2, minlength=5) / len(counts)
    return pd.Series(shares, ["0–1", "2–3", "4–5", "6–7", "8–9"]), [
        _claim("Some almost always complete the pattern", shares[-1]),
        _claim("Others almost never do", shares[0]),
    ]


@_effect("Blocks of 50 trials", _RIGHT)
def practice(rows: pd.DataFrame) -> Measured:
    """Four clouds of stimuli lay at the corners of a square, upright or turned."""
    blocks = _trial_numbers(rows) // 50 + 1
    figure = _share(rows, rows["response"] == rows["label"], "kept_condition", blocks)
    return figure, [
        _claim(f"The {name} group goes on improving", figure[name, 6] - figure[name, 1])
        for name in ("rule-based", "integration")
    ]


@_effect("Pictures in the test", _RIGHT)
def new_rocks(rows: pd.DataFrame) -> Measured:
    """People learned ten kinds of rock, each from two photographs."""
    rows = rows[rows["kept_phase"] == "test"]
    figure = _share(rows, rows["response"] == rows["kept_category"], "kept_condition", "kept_item")
    old, new = figure[:, "old"], figure[:, "new"]
    return figure, [
        _claim("Old pictures are easier than new", (old - new).mean()),
        _claim("New ones are easiest in the mixed set", new["mixed"] - new.drop("mixed").max()),
    ]


@_effect("What divides the categories", _RIGHT)
def stripes(rows: pd.DataFrame) -> Measured:
    """Four categories of circles were divided by angle, by size or by both."""
    rows = rows[rows["kept_phase"] == "test"]
    right = _share(rows, rows["response"] == rows["kept_category"], "kept_condition")
    return right[["angle", "size", "both"]], [
        _claim("Angle is easier than size", right["angle"] - right["size"]),
        _claim("Size is easier than both together", right["size"] - right["both"]),
    ]


@_effect("Share of neighbours that differ, as taught", "The same, as answered")
def tidying(rows: pd.DataFrame) -> Measured:
    """Each learner was taught the answers of the one before."""
    features = feature_columns(rows)
    test = rows[rows["kept_phase"] == "test"].sort_values(
        ["participant", "kept_generation", *features]
    )

    def patchiness(column: str) -> pd.Series:
        """For each test, the share of neighbouring stimuli whose labels differ."""
        maps = test[column].to_numpy(int).reshape(-1, *test[features].nunique())
        cuts = [(np.diff(maps, axis=at) != 0).reshape(len(maps), -1) for at in range(1, maps.ndim)]
        return pd.Series(np.hstack(cuts).mean(axis=1))

    taught, names = patchiness("kept_category"), ["under .15", "to .25", "to .35", "to .5", "more"]
    bins = pd.cut(taught, [-1, 0.15, 0.25, 0.35, 0.5, 1], labels=names)
    given, found = (
        each.groupby(bins, observed=True).mean() for each in (taught, patchiness("response"))
    )
    return found, [
        _claim("Patchy categories are passed on tidier", given["more"] - found["more"]),
        _claim("Tidy ones stay tidier than patchy ones", found["more"] - found[names[0]]),
    ]


@_effect("Steps nearer to a Beta than to an Alpha", "Share called Beta")
def new_category(rows: pd.DataFrame) -> Measured:
    """People saw four Alphas, made up four Betas, and then sorted every square."""
    places = np.rint(4 * rows[["x", "y"]].to_numpy()).reshape(-1, 8 + 81, 2)
    steps = np.abs(places[:, :, None] - places[:, None, :8]).sum(axis=-1)
    nearer = (steps[..., :4].min(axis=-1) - steps[..., 4:].min(axis=-1)).clip(-4, 4).astype(int)
    beta = _share(rows, rows["response"] == "Beta", pd.Series(nearer.ravel(), rows.index))
    return beta, [
        _claim("Squares go with the nearer examples", beta[4] - beta[-4]),
        _claim("One step nearer already counts", beta[1] - beta[-1]),
    ]


@_effect("Examples seen, by how they were chosen", "Rating of large rocks")
def sampling(rows: pd.DataFrame) -> Measured:
    """Small rocks all had a property. They were chosen for having it, or for being small."""
    rows = rows[rows["size"] > 1.5]
    figure = _share(rows, rows["response"] == "yes", "kept_condition", "kept_examples")
    fall = figure[:, 2] - figure[:, 12]
    return figure, [
        _claim("More examples narrow it, if chosen for the property", fall["property"]),
        _claim("They do less so if chosen for their size", fall["property"] - fall["category"]),
    ]


@_effect("Taught items", "Share called A")
def five_four(rows: pd.DataFrame) -> Measured:
    """1110 is nearer the prototype of A, but 1010 is nearer other members of A."""
    (values,) = shares_called_a(rows)
    figure = {"1110": values[0], "1010": values[1], "other As": values[2:5].mean()}
    figure["Bs"] = values[FIVE_FOUR_LABELS == 1].mean()
    return pd.Series(figure), Outcome(FiveFour(), None, values[None]).claims


@_effect("What decides the category", "Attention to angle")
def attention(rows: pd.DataFrame) -> Measured:
    """Four rules were taught for the same 16 shapes."""
    second = _share(rows, rows["response"] == 1, "kept_condition", "angle", "size")
    stimuli = rows[rows["response"].notna()][["angle", "size"]].drop_duplicates().to_numpy()
    values = second[[(name, *place) for name, place in product(AttentionShifts.rows, stimuli)]]
    outcome = Outcome(AttentionShifts(stimuli=stimuli), None, values.to_numpy().reshape(4, -1))
    return pd.Series(outcome.summary, AttentionShifts.rows), outcome.claims


@_effect("Symptoms in the test", "Share naming the rare one")
def base_rates(rows: pd.DataFrame) -> Measured:
    """The symptoms I and PC meant a common disease, and I and PR a rare one."""
    tests = ["PC", "I", "I+PC+PR", "PC+PR", "PR"]
    # Each test offers the two diseases of its own pair.
    own_pair = rows["response"].str.endswith("o") == (rows[["I", "PC", "PR"]].sum(axis=1) == 0)
    rows = rows[own_pair & rows["kept_symptoms"].isin(tests)]
    rare = _share(rows, rows["response"].isin(["R", "Ro"]), "kept_symptoms")[tests]
    return rare, [
        _claim("The shared symptom I suggests the common disease", 0.5 - rare["I"]),
        _claim("PC and PR together suggest the rare one", rare["PC+PR"] - 0.5),
    ]
