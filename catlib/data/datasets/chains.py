"""Iterated learning: each person is taught the answers of the one before."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ...arrays import Array, Indices
from ...core.chains import ENDED, Chains, pool_chains
from .files import NO_LICENCE, checked, fetched, published_files, r_table, stacked

_SKEWED = (10, 5, 4, 3, 2, 2, 1, 1, 1, 1)


@dataclass(frozen=True, eq=False, repr=False)
class Carr2020:
    """Iterated learning by 224 people in 12 chains, on an 8x8 grid of Shepard circles.

    Attributes
    ----------
    trials : for each person, the 32 items taught and then the 64 answers. These rows are in no
        true order.
    ordered_trials : the same people's trials as they came: 128 of study, among them 32 questions
        with feedback, then the 64 answers. `kept_phase` is "study", "training" or "test".
    experiment1 : likewise for 120 other people, whose `condition` is a fixed system of categories:
        by "angle", "size" or "both". Each of these two has a file of its own, fetched on first use.
    participants : `participant`, `chain`, `generation`
    stimuli : (64, 2) angle and size in grid steps; the index is 8 * angle + size
    strata : (64,) the 2x2 block of each stimulus; two of every block were taught
    chains : generations 0 to 10 of all 12 chains; generation 0 is random, not a person
    whole_chains : the same chains at their full lengths, which differ
    prod_error : (12, 10) the authors' variation of information from the generation before, in bits
    """

    citation: ClassVar[str] = "Carr, Smith, Culbertson & Kirby (2020), Cognition 202, 104289"
    licence: ClassVar[str] = "CC BY 4.0"

    trials: pd.DataFrame
    participants: pd.DataFrame
    stimuli: Array
    strata: Indices
    chains: Chains
    whole_chains: Chains
    prod_error: Array
    _download: bool

    @cached_property
    def ordered_trials(self) -> pd.DataFrame:
        records = {(each["chain_id"], each["generation"]): each for each in self._records(2)}
        return self._in_order(
            (records[chain, generation], {"kept_chain": chain, "kept_generation": generation})
            for _, chain, generation in self.participants.to_numpy()
        )

    @cached_property
    def experiment1(self) -> pd.DataFrame:
        angle, size = self.stimuli.astype(int).T
        systems = {"angle": angle // 2, "size": size // 2, "both": angle // 4 * 2 + size // 4}
        return self._in_order(
            (
                each | {"training_partition": systems[each["condition"]]},
                {"condition": each["condition"]},
            )
            for each in self._records(1)
            if each["test_type"] == "production"
        )

    def _records(self, experiment: int) -> list[dict[str, Any]]:
        file = published_files("carr2020/trials")[experiment - 1]
        records = map(json.loads, file.fetch(self._download).read_bytes().splitlines())
        return [each for each in records if each["status"] == "finished"]

    def _in_order(self, people: Iterable[tuple[dict[str, Any], dict[str, Any]]]) -> pd.DataFrame:
        parts = []
        for number, (record, about) in enumerate(people, 1):
            kinds, taught = zip(*record["training_sequence"], strict=True)
            phases = ["study" if kind == "training_trial" else "training" for kind in kinds]
            items = [*taught, *record["test_sequence"]]
            parts.append(
                about
                | {"participant": number, "angle": self.stimuli[items, 0]}
                | {"size": self.stimuli[items, 1], "kept_phase": phases + ["test"] * 64}
                | {"kept_category": np.array(record["training_partition"])[items]}
                | {"response": record["training_responses"] + record["test_responses"]}
            )
        rows = stacked(parts)
        # On a study trial the label came before the click.
        rows["response"] = rows["response"].astype("Int64").mask(rows["kept_phase"] == "study")
        rows["label"] = rows["kept_category"].astype("Int64").mask(rows["kept_phase"] == "test")
        return checked(rows)


def carr2020(download: bool = True) -> Carr2020:
    """Experiment 2 of Carr, Smith, Culbertson & Kirby (2020)."""
    (path,) = fetched("carr2020", download)
    records = [chain["generations"] for chain in json.loads(path.read_bytes())["chains"]]
    levels = np.column_stack(np.divmod(np.arange(64), 8))
    stimuli, categories = levels.astype(float), (0, 1, 2, 3)
    strata = levels // 2 @ np.array([4, 1])
    about = {"learner": "people", "stimuli": "shepard-circles", "simulated": False}
    whole, people, parts = [], [], []
    for chain, generations in enumerate(records):
        codes = np.array([generation["productions"] for generation in generations])
        seen = np.zeros((len(codes) - 1, 64), dtype=bool)
        for number, teacher in enumerate(generations[:-1]):
            taught = [8 * angle + size for (angle, size), _ in teacher["data_out"]]
            seen[number, taught] = True
            angles, sizes = stimuli[[*taught, *range(64)]].T
            labels = [label for _, label in teacher["data_out"]] + [None] * 64
            answers = [None] * len(taught) + codes[number + 1].tolist()
            people.append((chain, number + 1))
            shown = {"participant": len(people), "angle": angles, "size": sizes}
            parts.append(shown | {"label": labels, "response": answers})
        whole.append(Chains(stimuli, categories, codes[None], seen[None], None, strata, about))

    trials = stacked(parts).astype({"label": "Int64", "response": "Int64"})
    trials.attrs["order_known"] = False
    participants = pd.DataFrame(people, columns=["chain", "generation"])
    participants.insert(0, "participant", participants.index + 1)
    errors = np.array([[each["prod_error"] for each in chain[1:11]] for chain in records])
    pool = pool_chains(whole)
    return Carr2020(trials, participants, stimuli, strata, pool.until(10), pool, errors, download)


@dataclass(frozen=True, eq=False, repr=False)
class Ferdinand2020:
    """270 chains that pass on two labels for ten shades, until the labels stop changing.

    A round is 30 trials with feedback, then all ten shades without. In the condition "people" each
    round is a new person's. In "alone" one person relearns their own answers, up to eight times.

    Attributes
    ----------
    trials : of 610 people, with their rounds in order. `kept_chain`, a position in `chains`, and
        `kept_generation` tell the 1,334 rounds apart.
    chains : all 270, at their full lengths; generation 0 is random
    table : a row a chain: its `experiment` (1 grey, 2 purple to blue), `condition`, `distribution`
    groups : the chains again, as the 12 groups that are alike in those three, which `about` gives
    frequencies : for each `distribution`, how often a round shows each shade
    stimuli : (10, 1) the shades, in steps
    """

    citation: ClassVar[str] = (
        "Ferdinand & Perfors (2020), Proceedings of the Cognitive Science Society"
    )
    licence: ClassVar[str] = NO_LICENCE
    frequencies: ClassVar[dict[str, tuple[int, ...]]] = {
        "uniform": (3,) * 10,
        "left": _SKEWED,
        "right": _SKEWED[::-1],
    }

    stimuli: Array
    chains: Chains
    table: pd.DataFrame
    groups: tuple[Chains, ...]
    _rounds: pd.DataFrame

    @property
    def procedure(self) -> dict[str, Any]:
        """The options of `iterate` that teach and stop chains from these starts as people were."""
        return {"train_size": len(self.stimuli), "frequencies": self.chains.shown, "stop_within": 0}

    @cached_property
    def trials(self) -> pd.DataFrame:
        parts = []
        for each in self._rounds.itertuples():
            shades = _digits(f"{each.trainset},{each.testset}")
            # One round's answers in training were not recorded.
            practice = _digits(each.trainresponses) if "," in each.trainresponses else [-1] * 30
            parts.append(
                {"participant": each.person, "condition": each.condition, "shade": shades}
                | {"response": [*practice, *_digits(each.testresponses)]}
                | {"kept_phase": ["training"] * 30 + ["test"] * 10}
                | {"kept_category": _digits(each.correct_mapping)[shades]}
                | {"kept_experiment": each.experiment, "kept_distribution": each.distribution}
                | {"kept_chain": each.chain, "kept_generation": each.iteration}
            )
        rows = stacked(parts)
        rows["response"] = rows["response"].astype("Int64").mask(rows["response"] < 0)
        rows["label"] = rows["kept_category"].astype("Int64").mask(rows["kept_phase"] == "test")
        return checked(rows)


def ferdinand2020(download: bool = True) -> Ferdinand2020:
    """Experiments 1 and 2 of Ferdinand & Perfors (2020)."""
    files = enumerate(fetched("ferdinand2020", download), 1)
    rounds = pd.concat([r_table(path).astype(str).assign(experiment=n) for n, path in files])
    words = {"C": "people", "I": "alone", "U": "uniform", "L": "left", "R": "right"}
    alike = ["experiment", "condition", "distribution"]
    rounds[alike[1:]] = rounds[alike[1:]].replace(words)
    rounds["chain"] = rounds.groupby([*alike, "lineage"]).ngroup()
    rounds = rounds.astype({"iteration": int}).sort_values(["chain", "iteration"])
    rounds["person"] = rounds.groupby(["experiment", "participant"], sort=False).ngroup() + 1
    kept = r"(train|test)(set|responses)|\w+_mapping|chain|iteration|person|" + "|".join(alike)
    rounds = rounds.filter(regex=f"^({kept})$").reset_index(drop=True)

    table = rounds.groupby("chain")[alike].first()
    codes = np.full((len(table), rounds["iteration"].max() + 1, 10), ENDED)
    for each in rounds.itertuples():
        codes[each.chain, each.iteration - 1] = _digits(each.correct_mapping)
        codes[each.chain, each.iteration] = _digits(each.produced_mapping)
    stimuli, about = np.arange(10.0)[:, None], {"learner": "people", "simulated": False}
    shown = np.array([Ferdinand2020.frequencies[each] for each in table["distribution"]])
    chains = Chains(stimuli, (0, 1), codes, codes[:, 1:] != ENDED, about=about, shown=shown)
    groups = tuple(
        replace(chains[rows.index], about=about | rows.iloc[0].to_dict())
        for _, rows in table.groupby(alike)
    )
    return Ferdinand2020(stimuli, chains, table, groups, rounds)


def _digits(listed: str) -> Indices:
    return np.array(listed.split(","), dtype=np.intp)
