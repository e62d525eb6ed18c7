"""What a column's name and contents say that it is: a copy of an answer, a counter, a phase."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Array, Indices
from ..names import NameColumn, combined, listed
from ..tables import MISSING_WORDS, Table, name_key

# A column's name only ranks it as a candidate for a part. The user must still confirm it.
_NAMES = {
    "participant": r"(participant|sub(j(ect)?)?|ppt?|person|worker|prolific|observer|run)?"
    r"(private|public)?([ps]?id|idx|nr|no|num|number|code)?",
    "response": r"(participant|subject)?(resp(onse)?|choice|chosen|said|key(press)?|button\w*)",
    "label": r"(corr(ect)?|true)?(labels?|cat(egory)?|class|ans(wer)?)|correct(response|key)",
    "accuracy": r"acc(uracy)?|(is|was)?(correct|right)|corr|feedback|fb",
    "feedback": r"(show)?(feedback|fb)(given|shown)?",
    "condition": r"cond(ition)?|group|task|exp(eriment)?|study|problem",
    "stimulus": r"(stim(ulus)?|item|image|picture|name|word|file(name)?)(id|no|nr)?|id",
    "feature": r"([xyzf]|dim(ension)?|feature)\d*",
    "order": r".*(trial|order|stamp|elapsed|started)(n|no|nr|num|number|index|idx|in\w+|total\w*)?",
}
RIGHT = frozenset(["1", "true", "yes", "right", "correct"])
WRONG = frozenset(["0", "-1", "false", "no", "none", "wrong", "incorrect", "error"])
_MOST_ROWS, _MOST_CELLS = 5_000, 200_000


def words(name: Any) -> str:
    """A name in small letters with spaces between its words, and without Gorilla's prefix."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_\s]+", " ", str(name).rpartition(": ")[2]).lower()


def named_like(part: str, names: Iterable[Any]) -> list[Any]:
    return [name for name in names if re.fullmatch(_NAMES[part], name_key(words(name)) or "?")]


def names_a_test(value: Any) -> bool:
    return bool(re.search(r"\b(test|transfer|generali[sz]|probe|quiz|no ?feedback)", words(value)))


def levels(*columns: Indices) -> int:
    return int(combined(*columns).max(initial=-1)) + 1


def determines(given: Indices, target: Indices) -> bool:
    return levels(given, target) == levels(given)


def predictability(given: Indices, target: Indices) -> float:
    """The share of filled rows whose target is the commonest one for their given value."""
    pairs = pd.DataFrame({"given": given, "target": target})[target >= 0].value_counts()
    return float(pairs.groupby(level=0).max().sum() / pairs.sum()) if len(pairs) else 1.0


def agreement(first: NameColumn, second: NameColumn) -> Indices:
    """1 where two columns hold the same name, 0 where they differ, and -1 where one is empty."""
    same_name = pd.Index(first.values, dtype=object).get_indexer(second.values)
    same = np.append(same_name, -1)[second.codes] == first.codes
    return np.where(first.filled & second.filled, same, -1)


def as_floats(names: NameColumn) -> Array:
    """Roughly each row's number, or NaN. It serves as evidence, and is never returned."""
    texts = [str(value).replace(",", ".").removesuffix("%") for value in names.values]
    return np.append(pd.to_numeric(texts, errors="coerce").astype(float), np.nan)[names.codes]


class FirstRows:
    """The first few learners' rows, one learner after another."""

    def __init__(
        self, table: Table, rows: Indices, learner: Indices, label: NameColumn, response: NameColumn
    ) -> None:
        self.rows = rows = rows[: min(_MOST_ROWS, max(200, _MOST_CELLS // len(table.columns)))]
        self.table, self.learner = table.take(rows), learner[rows]
        self.label, self.response = label.codes[rows], response.codes[rows]
        self.answer_columns = [*listed(label.column), *listed(response.column)]
        self.agree = agreement(label, response)[rows]
        #: Whether each row but the first has the learner of the row before it.
        self.follows = np.diff(self.learner) == 0

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, name: Any) -> NameColumn:
        return NameColumn.read(self.table, name).without(MISSING_WORDS)

    def stimuli(self, features: Sequence[Any]) -> Indices:
        return combined(0 * self.learner, *(self[name].codes for name in features))

    def copy_of(self, name: Any) -> str | None:
        """The answer that a column repeats, under any coding that each learner keeps to."""
        answers = {"label": self.label, "response": self.response, "accuracy": self.agree}
        for what, answer in answers.items():
            each, own, theirs = (x[answer >= 0] for x in (self.learner, self[name].codes, answer))
            for who in (0 * each, each):
                counts = {levels(who, own), levels(who, theirs), levels(who, own, theirs)}
                if len(counts) == 1 and levels(who) < min(counts) <= len(own) / 2:
                    return what
        return None

    def constant(self, name: Any) -> bool:
        enough = 2 * levels(self.learner) <= len(self)
        return enough and determines(self.learner, self[name].codes)

    def in_runs(self, name: Any) -> bool:
        """Whether its values never come back, or change far more seldom than by chance."""
        codes = self[name].codes
        changes = int((np.diff(codes) != 0)[self.follows].sum())
        runs, shares = changes + levels(self.learner), np.bincount(codes + 1) / len(self)
        once_each = runs == levels(self.learner, codes) and 2 * runs <= len(self)
        by_chance = len(self) * float(1 - shares @ shares)
        return changes > 0 and (once_each or changes < 0.12 * by_chance)

    def numbers_rows(self, *names: Any) -> bool:
        """Whether these whole numbers, with few gaps, tell each learner's rows apart."""
        numbers = pd.DataFrame({at: as_floats(self[name]) for at, name in enumerate(names)})
        if levels(self.learner, *(self[name].codes for name in names)) < len(self):
            return False
        each = numbers.groupby(self.learner)
        room = (each.max() - each.min() + 1).prod(axis=1).sum()
        whole = (numbers % 1 == 0).all(axis=None)
        return bool(whole and 3 * len(each) <= len(self) and room <= 2.5 * len(self))

    def runs_on(self, name: Any) -> bool:
        """Whether it counts, rises like a clock, or keeps a score."""
        numbers = as_floats(self[name])
        steps, after = np.diff(numbers)[self.follows], numbers[1:][self.follows]
        if len(steps) < 4:
            return False
        kinds = pd.factorize(steps)[0]
        counts = (steps == 1).mean() > 0.7 and ((steps == 1) | (after == numbers.min())).all()
        scores = levels(kinds) == 2 and any(
            determines(agree[self.follows], kinds) for agree in (self.agree[1:], self.agree[:-1])
        )
        long = len(self) >= 8 * levels(self.learner)
        return counts or scores or (long and ((steps > 0).all() or self.numbers_rows(name)))
