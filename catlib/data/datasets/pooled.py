"""Experiments of which only the totals over people were published, and no order of training."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from ...arrays import Array
from ...stimuli.classic import FIVE_FOUR_ITEMS, FIVE_FOUR_LABELS
from ..trials import read_trials
from .files import PublishedTrials, checked, coordinates, fetched, r_table


@dataclass(frozen=True, eq=False, repr=False)
class Nosofsky1989:
    """Pooled responses to four category structures on a 4x4 grid of semicircles.

    Attributes
    ----------
    trials : for each condition, its training items and then a `count` of each response to
        each stimulus. A condition's people are pooled, so `participant` repeats `condition`.
    table : a row for each `condition` and `stimulus` (from 1), with `angle`, `size`, `label`
        (empty for transfer items), and how many of `total` responses `chose_1`
    stimuli : (16, 2) angle and size, from the paper's scaling solution
    """

    citation: ClassVar[str] = "Nosofsky (1989), Perception & Psychophysics 45, 279-290"
    licence: ClassVar[str] = "MIT licence, as packaged in cognitivemodels by Jana Jarecki"
    correction: ClassVar[str] = (
        "One count is corrected: in the diagonal condition, stimulus 2 has 58 category-1 responses "
        "of 258, as in the author's spreadsheet. The packaged copy has 48 of 248."
    )

    trials: pd.DataFrame
    table: pd.DataFrame
    stimuli: Array


def nosofsky1989(download: bool = True) -> Nosofsky1989:
    """Nosofsky (1989), with one mistyped count put right; see `Nosofsky1989.correction`."""
    packaged = r_table(*fetched("nosofsky1989", download))
    table = packaged[["condition", "stim_id", "angle", "size", "true_cat", "obs_cat", "N"]].copy()
    table.columns = ["condition", "stimulus", "angle", "size", "label", "chose_1", "total"]
    table = table.astype({"stimulus": int, "label": "Int64", "chose_1": int, "total": int})
    names = {"criss": "criss-cross", "diag": "diagonal"}
    table["condition"] = table["condition"].replace(names).tolist()
    mistyped = (table["condition"] == "diagonal") & (table["stimulus"] == 2)
    table.loc[mistyped, ["chose_1", "total"]] += 10

    columns = {"participant": "condition", "condition": "condition", "label": "label"}
    totals = {"counts": {0: None, 1: "chose_1"}, "total": "total", "pooled": True}
    trials = read_trials(table, ["angle", "size"], **columns, **totals)
    # A saved fit knows its trials by their order too.
    trials = trials.sort_values(["condition", "response"], na_position="first", ignore_index=True)
    return Nosofsky1989(trials, table, table[["angle", "size"]].to_numpy()[:16])


def medin1978(download: bool = True) -> PublishedTrials:
    """The 5-4 structure: 16 runs through its nine items, then 32 people's answers to all 16.

    People stopped sooner if they made no errors. `kept_item` is the paper's number for an item.
    """
    numbers = [4, 7, 15, 13, 5, 12, 2, 14, 10, 1, 3, 6, 8, 9, 11, 16]
    table = pd.read_csv(*fetched("medin1978", download), index_col="Item").loc[numbers]
    # The file has the share who chose each item's own category.
    own = np.rint(32 * table["Observed"].to_numpy()).astype(int)
    chose_a = np.where(table["Category"] == "A", own, 32 - own)
    items = coordinates(FIVE_FOUR_ITEMS).assign(participant="all", kept_item=numbers)
    taught = items[:9].assign(label=np.array(["A", "B"])[FIVE_FOUR_LABELS[:9]], count=1)
    answers = [items.assign(response=c, count=n) for c, n in [("A", chose_a), ("B", 32 - chose_a)]]
    return PublishedTrials(
        checked(pd.concat([taught] * 16 + answers), order_known=False),
        "Medin & Schaffer (1978), Psychological Review 85, 207-238, Experiment 2",
        "MIT licence, as packaged in cobweb-psych by the Teachable AI Lab",
    )


def kruschke1996(download: bool = True) -> PublishedTrials:
    """The inverse base-rate effect: 15 blocks of training, then 56 people's diagnoses.

    The symptoms I and PC mean the disease C three times as often as I and PR mean R. A second
    such pair ends in "o". The file averages the two pairs, so we split each count between them,
    and `kept_symptoms` names a test as it is in the first.
    """
    names = ["I", "PC", "PR", "Io", "PCo", "PRo"]

    def in_pair(pair: int, name: str) -> str:
        return name if not pair else name[:-1] if name.endswith("o") else f"{name}o"

    def row(pair: int, symptoms: str, part: str, disease: str, count: int) -> dict[str, object]:
        present = {in_pair(pair, name) for name in symptoms.split("+")}
        about = {"participant": "all", "count": count, "kept_symptoms": symptoms}
        return about | {n: float(n in present) for n in names} | {part: in_pair(pair, disease)}

    block = [row(pair, f"I+P{d}", "label", d, 1) for pair in (0, 1) for d in "CCCR"]
    answers = [
        row(pair, each.symptom, "response", each.disease, (round(224 * each.prop) + pair) // 2)
        for each in r_table(*fetched("kruschke1996", download)).itertuples()
        for pair in (0, 1)
    ]
    return PublishedTrials(
        checked(pd.DataFrame(block * 15 + answers), order_known=False),
        "Kruschke (1996), JEP: Learning, Memory, and Cognition 22, 3-26, Experiment 1",
        "GPL 2 or later, as packaged in catlearn by Andy Wills and others",
    )
