"""A trials table as arrays: who met what, what they were told and what they answered."""

import dataclasses
import hashlib
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array, Indices, Mask
from ..core.inputs import LARGEST_COORDINATE, Names, encode_labels
from ..core.training import UNANSWERED, UNTAUGHT, Training
from ..data.layout import KEPT
from .columns import (
    as_numbers,
    checked_features,
    column_called,
    distinct,
    encode_answers,
    identities,
    read_counts,
    rows_with,
    selection_of,
)

#: The column that marks simulated rows. Its name keeps it from being taken for a feature.
SIMULATED = "kept_simulated"
# What tells learners apart, in the order of their pairs.
_IDENTITIES = ("condition", "participant")


@dataclass(frozen=True, eq=False)
class Batch:
    """Learners of one condition, with about as many trials each, padded to one length.

    Attributes
    ----------
    rows : (b, n) the row of the design in each slot, or -1 for padding
    scored : (b, n) whether the slot has a response
    """

    training: Training
    rows: Indices
    scored: Mask
    categories: Names


@dataclass(frozen=True, eq=False, repr=False)
class Design:
    """The rows of a trials table, sorted by learner: one participant in one condition.

    Attributes
    ----------
    pool : (s, d) the distinct stimuli
    spreads : (d,) the standard deviations of the whole table's stimuli
    categories : those of each condition; the condition is None if the table has no such column
    learners : (condition, participant) pairs
    lengths : (learners,) how many rows each has
    items, labels, responses, counts : (rows,) with `UNTAUGHT` and `UNANSWERED` where empty
    answers : (rows,) the responses, scored or not, for a model that sees its own. Counts pool many
        people, and so have none.
    positions, index : (rows,) where each row stood in the table, and its index there
    order_known : whether study rows are in the order in which people met them
    kept : for each kept column, (rows,) codes into its values, with -1 where it is empty
    selection : the `score` and `exclude` that chose these responses
    """

    features: Names
    pool: Array
    spreads: Array
    categories: dict[Hashable, Names]
    learners: tuple[tuple[Hashable, Hashable], ...]
    lengths: Indices
    items: Indices
    labels: Indices
    responses: Indices
    answers: Indices
    counts: Array
    positions: Indices
    index: pd.Index
    order_known: bool
    kept: dict[str, tuple[Indices, list[Any]]]
    selection: dict[str, Any]

    @classmethod
    def of(cls, trials: pd.DataFrame, like: "Design | None" = None, **options: Any) -> "Design":
        """Encode a trials table. Faults in one learner's rows are left to `check`.

        With `like`, the features and the categories of its conditions are that design's. Of a
        fit's `options`, `exclude` drops people, and `score` every response but those it names.
        """
        features, selection = checked_features(trials), selection_of(**options)
        scored = np.ones(len(trials), dtype=bool)
        for name, values in selection["score"].items():
            scored &= rows_with(trials[column_called(name, trials, "score")], values, "score")
        positions = np.arange(len(trials))
        if selection["exclude"]:
            positions = positions[
                ~rows_with(trials["participant"], selection["exclude"], "exclude")
            ]
            if not len(positions):
                raise ValueError("exclude names every participant, so there is nothing to fit.")
            trials = trials.iloc[positions]
        if like is not None:
            for name in set(like.features) - set(features):
                raise ValueError(f"The trials lack the column {name!r}.")
            features = like.features
        condition_codes, conditions = identities(trials, "condition")
        participant_codes, participants = identities(trials, "participant")
        pairs, learner_codes = np.unique(
            condition_codes * len(participants) + participant_codes, return_inverse=True
        )
        order = np.argsort(learner_codes, kind="stable")
        categories, labels, responses = encode_answers(
            trials, condition_codes, conditions, like.categories if like else {}
        )
        counts = read_counts(trials)
        pooled = np.bincount(learner_codes, counts > 1)[learner_codes] > 0
        answers = np.where(pooled | (counts == 0), UNANSWERED, responses)
        counts = counts * scored[positions]
        responses[counts == 0] = UNANSWERED
        stimuli = trials[list(features)]
        items = stimuli.groupby(list(features), sort=False, dropna=False).ngroup().to_numpy()
        pool = as_numbers(stimuli.iloc[np.unique(items, return_index=True)[1]])
        kept = {name: distinct(trials[name]) for name in trials if str(name).startswith(KEPT)}
        return cls(
            features=features,
            pool=pool,
            spreads=spreads_of(pool),
            categories=categories,
            learners=tuple(
                (conditions[condition], participants[participant])
                for condition, participant in zip(*divmod(pairs, len(participants)), strict=True)
            ),
            lengths=np.bincount(learner_codes),
            items=items[order],
            labels=np.where(labels < 0, UNTAUGHT, labels)[order],
            responses=responses[order],
            answers=answers[order],
            counts=counts[order],
            positions=positions[order],
            index=trials.index[order],
            order_known=trials.attrs.get("order_known", True),
            kept={str(name): (codes[order], values) for name, (codes, values) in kept.items()},
            selection=selection,
        )

    @cached_property
    def first_rows(self) -> Indices:
        """(learners,)"""
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def learner_of_row(self) -> Indices:
        """(rows,)"""
        return np.repeat(np.arange(len(self.learners)), self.lengths)

    @cached_property
    def answered(self) -> Indices:
        """The rows that have a response."""
        return np.flatnonzero(self.responses != UNANSWERED)

    @cached_property
    def response_counts(self) -> Array:
        """(learners,) how many responses each gave."""
        return self.sum_by_learner(self.counts[self.answered])

    @cached_property
    def category_counts(self) -> Indices:
        """(learners,) how many categories each could choose from."""
        return np.array([len(self.categories[condition]) for condition, _ in self.learners])

    @cached_property
    def all_categories(self) -> Names:
        """Those of all the conditions, in order of appearance."""
        return tuple(dict.fromkeys(name for own in self.categories.values() for name in own))

    @property
    def common_categories(self) -> Names | None:
        """Those of every condition, or None if they differ."""
        found = set(self.categories.values())
        return found.pop() if len(found) == 1 else None

    @property
    def teaches(self) -> bool:
        """Whether any response comes after a label that its learner was given."""
        taught = self.labels != UNTAUGHT
        before = np.cumsum(taught) - taught
        return bool((before > before[self.first_rows][self.learner_of_row])[self.answered].any())

    @cached_property
    def strays(self) -> Names:
        """The responses that are never a label, in a table that has labels."""
        taught = set(self.recoded(self.labels, self.all_categories).tolist()) - {-1}
        return tuple(n for at, n in enumerate(self.all_categories) if taught and at not in taught)

    @cached_property
    def rates_one_category(self) -> bool:
        """Whether a condition teaches one of its two categories, and the other means "not that"."""
        taught: dict[Hashable, set[int]] = {condition: set() for condition in self.categories}
        each = np.split(self.labels, self.first_rows[1:])
        for (condition, _), labels in zip(self.learners, each, strict=True):
            taught[condition].update(labels[labels >= 0].tolist())
        return any(
            len(taught[name]) == 1 and len(own) == 2 for name, own in self.categories.items()
        )

    def recoded(self, codes: Indices, names: Names) -> Indices:
        """(rows,) labels or responses as positions among `names`, and -1 where they are empty."""
        lookups = {
            condition: np.pad(encode_labels(own, names), (0, len(names) - len(own)))
            for condition, own in self.categories.items()
        }
        lookup = np.array([lookups[condition] for condition, _ in self.learners])
        return np.where(codes < 0, -1, lookup[self.learner_of_row, np.maximum(codes, 0)])

    def sum_by_learner(self, values: Array) -> Array:
        """(learners,) from a value for each answered row."""
        sums = np.bincount(self.learner_of_row[self.answered], values, len(self.learners))
        return sums.astype(float)

    def examples(self) -> list[int]:
        """A learner who responded from each condition."""
        answering = np.flatnonzero(self.response_counts).tolist()
        return list({self.learners[learner][0]: learner for learner in answering}.values())

    def check(self) -> None:
        """Raise a `ValueError` unless there are responses, and stimuli that can be used."""
        if not len(self.answered):
            raise ValueError("There is no row with a response, so there is nothing to fit.")
        faulty = ~(np.abs(self.pool) <= LARGEST_COORDINATE)
        if faulty.any():
            used = (self.labels != UNTAUGHT) | (self.responses != UNANSWERED)
            for row, column in np.argwhere(faulty[self.items] & used[:, None])[:1]:
                raise ValueError(
                    f"The trials have {self.pool[self.items[row], column]} in row "
                    f"{self.index[row]}, column {self.features[column]!r}: it needs a number."
                )

    def kept_among(self, by: Iterable[str]) -> dict[str, str]:
        """The kept columns that `by` names, with or without their prefix."""
        known = [*_IDENTITIES, *self.kept]
        columns = {name: str(column_called(name, known, "by")) for name in by}
        return {name: column for name, column in columns.items() if column in self.kept}

    def group_rows(self, by: Sequence[str]) -> dict[Hashable, Indices]:
        """The rows of each group; with no `by`, all of them, as None.

        A kept column divides a learner's responses, so its groups hold only answered rows.
        """
        if "condition" in by and None in self.categories:
            raise ValueError("by='condition' needs a 'condition' column in the trials.")
        kept = self.kept_among(by)
        rows = self.answered if kept else np.arange(len(self.items))
        columns, numbers = [], np.zeros(len(rows), dtype=np.intp)
        for name in by:
            if name in kept:
                codes, values = self.kept[kept[name]]
                for row in rows[codes[rows] < 0][:1]:
                    raise ValueError(
                        f"The column {kept[name]!r} is empty in row {self.index[row]}."
                    )
            else:
                own = [learner[_IDENTITIES.index(name)] for learner in self.learners]
                codes, values = distinct(pd.Series(own, dtype=object))
                codes = codes[self.learner_of_row]
            columns.append((codes, values))
            numbers = pd.factorize(numbers * len(values) + codes[rows])[0]
        found = {}
        for places in pd.Series(numbers).groupby(numbers).indices.values():
            key = tuple(values[codes[rows[places[0]]]] for codes, values in columns)
            found[key[0] if len(key) == 1 else key or None] = rows[places]
        return found

    @property
    def simulated(self) -> bool:
        """Whether any row came from `simulate`."""
        values = self.kept[SIMULATED][1] if SIMULATED in self.kept else []
        return bool((pd.to_numeric(pd.Series(values), "coerce") == 1).any())

    def groups(self, by: Sequence[str]) -> dict[Hashable, list[int]]:
        """The learners of each group."""
        return {group: self._learners_in(rows) for group, rows in self.group_rows(by).items()}

    def parts(self, by: Sequence[str]) -> dict[Hashable, "Design"]:
        """For each group, all the lessons of its learners and its own responses."""
        found = {}
        for group, rows in self.group_rows(by).items():
            learners = self._learners_in(rows)
            found[group] = part = self.subset(learners)
            if len(rows) < len(part.items):
                found[group] = part.with_counts(part.counts * np.isin(self.rows_of(learners), rows))
        return found

    def _learners_in(self, rows: Indices) -> list[int]:
        return np.unique(self.learner_of_row[rows]).tolist()

    def rows_of(self, learners: Sequence[int] | Indices) -> Indices:
        lengths = self.lengths[learners]
        shifts = self.first_rows[learners] - (np.cumsum(lengths) - lengths)
        return np.arange(lengths.sum()) + np.repeat(shifts, lengths)

    def subset(self, learners: Sequence[int] | Indices) -> "Design":
        """These learners alone, who may be repeated. Conditions keep all their categories."""
        chosen = tuple(self.learners[learner] for learner in learners)
        design = self.with_rows(self.rows_of(learners), self.lengths[learners])
        used, items = np.unique(design.items, return_inverse=True)
        categories = {condition: self.categories[condition] for condition, _ in chosen}
        return design.replace(
            pool=self.pool[used], items=items, learners=chosen, categories=categories
        )

    def with_rows(self, rows: Indices, lengths: Indices) -> "Design":
        names = ("items", "labels", "responses", "answers", "counts", "positions", "index")
        kept = {name: (codes[rows], values) for name, (codes, values) in self.kept.items()}
        columns = {name: getattr(self, name)[rows] for name in names}
        return self.replace(lengths=lengths, kept=kept, **columns)

    def with_counts(self, counts: Array) -> "Design":
        """The same lessons, with each response counted this often."""
        return self.replace(counts=counts, responses=np.where(counts, self.responses, UNANSWERED))

    def replace(self, **changes: Any) -> "Design":
        return dataclasses.replace(self, **changes)

    def batches(self) -> Iterator[Batch]:
        """Every learner who responded, in batches where padding at most doubles the work."""
        members: dict[tuple[Hashable, int], list[int]] = {}
        for learner in np.flatnonzero(self.response_counts).tolist():
            key = self.learners[learner][0], int(self.lengths[learner] - 1).bit_length()
            members.setdefault(key, []).append(learner)
        conditions: dict[Hashable, list[int]] = {}
        for learner, (condition, _) in enumerate(self.learners):
            conditions.setdefault(condition, []).append(learner)
        for (condition, _), learners in members.items():
            pool, places = self.pool_of(conditions[condition])
            slots = np.arange(self.lengths[learners].max())
            real = slots < self.lengths[learners, None]
            rows = np.where(real, self.first_rows[learners, None] + slots, -1)
            labels = np.where(real, self.labels[rows], UNTAUGHT)
            categories = self.categories[condition]
            answers = np.where(real, self.answers[rows], UNANSWERED)
            training = Training(pool, places[self.items[rows]], labels, len(categories), answers)
            yield Batch(training, rows, real & (self.responses[rows] != UNANSWERED), categories)

    def pool_of(self, learners: Sequence[int]) -> tuple[Array, Indices]:
        """These learners' own stimuli, and the place among them of each row of `pool`.

        Models of nominal features read the possible values from the pool, so it must hold no
        others. A row that neither teaches nor is scored may lack its stimulus, and borrows one.
        """
        kept = np.zeros(len(self.pool), dtype=bool)
        kept[self.items[self.rows_of(learners)]] = True
        kept &= (np.abs(self.pool) <= LARGEST_COORDINATE).all(axis=1)
        return self.pool[kept], np.maximum(np.cumsum(kept) - 1, 0)

    def answers_fingerprint(self) -> str:
        """A SHA-256 that also covers the responses that are not scored, which a model may see."""
        return hashlib.sha256(self.answers.astype("<i8").tobytes()).hexdigest()

    def fingerprint(self, by: Iterable[str] = ()) -> str:
        """A SHA-256 of all that a fit reads, whatever the table's index, dtypes or file format."""
        names = (self.features, self.learners, self.categories)
        digest = hashlib.sha256(repr(names).encode())
        stimuli, counts = self.pool[self.items], self.counts[self.answered]
        for array in (self.lengths, stimuli, self.labels, self.responses, counts):
            digest.update(array.astype("<f8").tobytes())
        for name in sorted(self.kept_among(by).values()):
            codes, values = self.kept[name]
            digest.update(repr([values[code] for code in codes[self.answered].tolist()]).encode())
        return digest.hexdigest()


def spreads_of(pool: Array) -> Array:
    """(d,) the standard deviations of the stimuli that can be used."""
    sound = pool[(np.abs(pool) <= LARGEST_COORDINATE).all(axis=1)]
    if not len(sound):
        return np.zeros(pool.shape[1])
    # Rounding leaves a constant feature with a trace of spread.
    return sound.std(axis=0) * (np.ptp(sound, axis=0) > 1e-14 * np.abs(sound[0]))
