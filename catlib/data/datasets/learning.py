"""Learning by trial and error, with every person's trials in order."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath
from typing import ClassVar

import numpy as np
import pandas as pd

from ...arrays import Array
from ...stimuli.classic import CUBE, EXCEPTION_ITEMS, EXCEPTION_LABELS
from .files import (
    NO_LICENCE,
    PublishedTrials,
    checked,
    coordinates,
    fetched,
    published_files,
    r_table,
    stacked,
)


@dataclass(frozen=True, eq=False, repr=False)
class Nosofsky1994:
    """Mean learning curves for the six types of Shepard, Hovland & Jenkins.

    Attributes
    ----------
    table : `type` (1 to 6), `block` (1 to 16, of 16 trials each), `error`
    errors : (6, 16) the same error rates, by type and block
    trials : of 120 people, who each learned two types (the `condition`) until they made no more
        errors. It has a file of its own, fetched on first use.
    """

    citation: ClassVar[str] = (
        "Nosofsky, Gluck, Palmeri, McKinley & Glauthier (1994), Memory & Cognition 22, 352-369"
    )
    licence: ClassVar[str] = "GPL 2 or later, as packaged in catlearn by Andy Wills and others"

    table: pd.DataFrame
    errors: Array
    _download: bool

    @cached_property
    def trials(self) -> pd.DataFrame:
        table = r_table(*fetched("nosofsky1994/trials", self._download))
        # Rows without an answer only fill the blocks after a person had finished.
        table = table.dropna(subset="resp").astype(int).reset_index(drop=True)
        rows = coordinates(CUBE[table["logstim"] - 1]).assign(
            participant=pd.factorize(table["subj"] // 10)[0] + 1,
            condition=np.array(["I", "II", "III", "IV", "V", "VI"])[table["type"] - 1],
            label=table["cat"],
            response=table["resp"],
            kept_block=table["block"],
        )
        return checked(rows)


def nosofsky1994(download: bool = True) -> Nosofsky1994:
    """Nosofsky, Gluck, Palmeri, McKinley & Glauthier (1994)."""
    table = r_table(*fetched("nosofsky1994", download)).astype({"type": int, "block": int})
    return Nosofsky1994(table, table.pivot(index="type", columns="block").to_numpy(), download)


def conaway2017(download: bool = True) -> PublishedTrials:
    """121 people learn XOR over 96 trials, then classify new squares without feedback.

    In the `condition` "full" all four quadrants are taught. In "partial" and "2b" that of high
    `x` and low `y` is not, and "2a" is a like design on a larger grid. `kept_phase` is "training"
    or "test".
    """
    first, *others = map(pd.read_csv, fetched("conaway2017", download))
    # In the training rows of this file alone, the two columns are swapped.
    swapped, pair = first["phase"] == "training", ["response", "correctresponse"]
    first.loc[swapped, pair] = first.loc[swapped, pair[::-1]].to_numpy()
    table = pd.concat([first, others[0].assign(condition="2a"), others[1].assign(condition="2b")])
    rows = table.assign(
        participant=table.groupby(["condition", "subjectid"], sort=False).ngroup() + 1,
        kept_phase=table["phase"].replace("generalization", "test"),
    ).rename(columns={"F1": "x", "F2": "y", "correctresponse": "label"})
    rows = rows.sort_values(["participant", "responsenumber"]).astype({"label": "Int64"})
    columns = ["participant", "condition", "x", "y", "label", "response", "kept_phase"]
    return PublishedTrials(
        checked(rows[columns]),
        "Conaway & Kurtz (2017), Psychonomic Bulletin & Review 24, 1312-1323, and further "
        "conditions from its repository",
    )


def crossley2013(download: bool = True) -> PublishedTrials:
    """66 people's first 300 trials on four categories, at the corners of a square.

    In the `condition` "rule-based" the square is upright, and in "integration" it is turned by 45
    degrees. They are separate studies. Nobody is left out, though the authors drop poor learners.
    """
    parts = []
    for number, path in enumerate(fetched("crossley2013", download), 1):
        x, y, label, response = np.loadtxt(path, usecols=(1, 2, 4, 5), max_rows=300).T
        condition = "rule-based" if path.name.startswith("uRB") else "integration"
        answers = {"label": label.astype(int), "response": response.astype(int)}
        parts.append({"participant": number, "condition": condition, "x": x, "y": y} | answers)
    return PublishedTrials(
        checked(stacked(parts)),
        "Matthew Crossley's files; the integration group seems to be from Crossley, Ashby & Maddox "
        "(2013), JEP: General 142, 710-741",
    )


def devraj2024(download: bool = True) -> PublishedTrials:
    """120 people's 616 trials on Smith & Minda's 14 items, where each category has an exception.

    In the `condition` "control" the items are equally frequent; in "fading" they enter in turn and
    then grow rarer. `kept_item` counts from 0, and 6 and 13 are the exceptions. We assume feedback
    on every trial.
    """
    answers, *others = fetched("devraj2024", download)
    lists, parts = {path.stem: path for path in others}, []
    for number, person in enumerate(np.loadtxt(answers, delimiter=",", dtype=int), 1):
        items = np.loadtxt(lists[f"stim_list_{person[0]}"], dtype=int)
        parts.append(
            {"participant": number, "condition": "fading" if person[0] % 2 else "control"}
            | {"label": EXCEPTION_LABELS[items] + 1, "response": person[1:], "kept_item": items}
        )
    rows = stacked(parts)
    return PublishedTrials(
        checked(rows.join(coordinates(EXCEPTION_ITEMS[rows["kept_item"]]))),
        "Devraj, Griffiths & Zhang (2024), Psychonomic Bulletin & Review, Experiment 1",
    )


@dataclass(frozen=True, eq=False, repr=False)
class Sanders2018:
    """125 people learn ten kinds of rock from two photographs each, and are tested on two more.

    Like the authors, we leave out eight who scored under 60% in the test.

    Attributes
    ----------
    trials : the `condition` is "igneous", "metamorphic" or "mixed", and the `kept_phase` "training"
        or "test". `kept_picture` is one of `names`, `kept_category` its kind, and `kept_item` "old"
        or "new". Half of the old pictures in the test had feedback.
    stimuli : (120, 8) where each picture lies, by other people's judgements of similarity
    names, labels : (120,) each picture's file and its kind of rock
    """

    citation: ClassVar[str] = (
        "Sanders & Nosofsky (2018), Proceedings of the Cognitive Science Society"
    )
    licence: ClassVar[str] = NO_LICENCE

    trials: pd.DataFrame
    stimuli: Array
    names: tuple[str, ...]
    labels: tuple[str, ...]

    @staticmethod
    def pictures(download: bool = True) -> list[Path]:
        """The 120 photographs, in the order of `names`. Only this fetches their 12 MB."""
        return fetched("sanders2018/pictures", download)


def sanders2018(download: bool = True) -> Sanders2018:
    """Sanders & Nosofsky's rocks, without their photographs: see `Sanders2018.pictures`."""
    scaling, *people = fetched("sanders2018", download)
    stimuli = np.loadtxt(scaling)
    names = np.array([PurePath(file.name).name for file in published_files("sanders2018/pictures")])
    labels = np.array([name.split("_")[1] for name in names])
    conditions = {
        1: ("igneous", np.arange(10)),
        2: ("metamorphic", np.arange(10, 20)),
        4: ("mixed", np.array([1, 2, 5, 8, 11, 14, 24, 25, 26, 28])),
    }
    parts: list[dict[str, object]] = []
    for path in people:
        table = np.loadtxt(path, skiprows=1, usecols=(0, 2, 5, 6, 7, 8, 9), dtype=int)
        group, session, kind, token, response, correct, feedback = table.T
        condition, kinds = conditions[group[0]]
        shown = 4 * kinds[kind - 1] + token - 1
        if correct[session == 2].mean() >= 0.6:
            parts.append(
                {"participant": len(parts) + 1, "condition": condition, "shown": shown}
                | {"label": np.where(feedback, labels[shown].astype(object), np.array(None))}
                # The key 0 meant the tenth kind.
                | {"response": labels[4 * kinds[(response - 1) % 10]]}
                | {"kept_phase": np.where(session == 1, "training", "test")}
                | {"kept_picture": names[shown], "kept_category": labels[shown]}
                | {"kept_item": np.where(token > 2, "new", "old")}
            )
    rows = stacked(parts)
    trials = checked(rows.drop(columns="shown").join(coordinates(stimuli[rows["shown"]])))
    return Sanders2018(trials, stimuli, tuple(names.tolist()), tuple(labels.tolist()))
