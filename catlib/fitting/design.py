"""A trials table as arrays: who met what, what they were told and what they answered."""

import dataclasses
import hashlib
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array, Indices, Mask
from ..inputs import LARGEST_COORDINATE, Names, encode_labels
from ..training import UNTAUGHT, Training
from .columns import as_numbers, checked_features, encode_answers, identities, read_counts

#: The code of a row that has no response.
UNANSWERED = -1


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
    positions, index : (rows,) where each row stood in the table, and its index there
    order_known : whether study rows are in the order in which people met them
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
    counts: Array
    positions: Indices
    index: pd.Index
    order_known: bool

    @classmethod
    def of(cls, trials: pd.DataFrame, like: "Design | None" = None) -> "Design":
        """Encode a trials table. Faults in one learner's rows are left to `check`.

        With `like`, the features and the categories of its conditions are that design's.
        """
        features = checked_features(trials)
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
        responses[counts == 0] = UNANSWERED
        stimuli = trials[list(features)]
        items = stimuli.groupby(list(features), sort=False, dropna=False).ngroup().to_numpy()
        pool = as_numbers(stimuli.iloc[np.unique(items, return_index=True)[1]])
        sound = pool[(np.abs(pool) <= LARGEST_COORDINATE).all(axis=1)]
        return cls(
            features=features,
            pool=pool,
            spreads=sound.std(axis=0) if len(sound) else np.zeros(len(features)),
            categories=categories,
            learners=tuple(
                (conditions[condition], participants[participant])
                for condition, participant in zip(*divmod(pairs, len(participants)), strict=True)
            ),
            lengths=np.bincount(learner_codes),
            items=items[order],
            labels=np.where(labels < 0, UNTAUGHT, labels)[order],
            responses=responses[order],
            counts=counts[order],
            positions=order,
            index=trials.index[order],
            order_known=trials.attrs.get("order_known", True),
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

    def groups(self, by: Sequence[str]) -> dict[Hashable, list[int]]:
        """The learners of each participant, each condition or each pair; or all, as None."""
        if "condition" in by and None in self.categories:
            raise ValueError("by='condition' needs a 'condition' column in the trials.")
        found: dict[Hashable, list[int]] = {}
        for learner, (condition, participant) in enumerate(self.learners):
            key = tuple(condition if name == "condition" else participant for name in by)
            found.setdefault(key[0] if len(key) == 1 else key or None, []).append(learner)
        return found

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
        names = ("items", "labels", "responses", "counts", "positions", "index")
        return self.replace(lengths=lengths, **{name: getattr(self, name)[rows] for name in names})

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
            training = Training(pool, places[self.items[rows]], labels, len(categories))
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

    def fingerprint(self) -> str:
        """A SHA-256 of all that a fit reads, whatever the table's index, dtypes or file format."""
        names = (self.features, self.learners, self.categories)
        digest = hashlib.sha256(repr(names).encode())
        stimuli, counts = self.pool[self.items], self.counts[self.answered]
        for array in (self.lengths, stimuli, self.labels, self.responses, counts):
            digest.update(array.astype("<f8").tobytes())
        return digest.hexdigest()
