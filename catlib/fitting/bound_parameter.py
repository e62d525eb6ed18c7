"""A decision bound as coordinates of a search: its coefficients on standardised features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Array, Indices
from ..inference.bound_search import (
    NO_PRIOR,
    best_bounds,
    change_of_units,
    corner_choices,
    free_numbers,
    standard_units,
)
from ..models.decision_bound import DecisionBound, named_rows, row_labels, row_lengths
from ..settings import SettingError
from .design import Design
from .parameters import Parameter
from .population import Population

# A bound that divides the responses perfectly grows steeper until it gains next to nothing.
_STEEPEST = 1e6


def starts_at_best(base: Population, free: Sequence[str]) -> bool:
    """Whether the fit is the one that `best_bounds` solves, so that one start is enough."""
    plain = len(base.kinds) == 1 and base.kinds[0].changed().keys() <= {"form", "bound", "noise"}
    return tuple(free) == ("bound",) and plain and not base.guessers


def tallies_of(design: Design) -> tuple[Array, Array]:
    """The (s, d) stimuli that were answered, and (k, s) how often each got each response."""
    rows = design.answered
    used, items = np.unique(design.items[rows], return_inverse=True)
    tallies = np.zeros((design.category_counts.max(), len(used)))
    np.add.at(tallies, (design.responses[rows], items), design.counts[rows])
    return design.pool[used], tallies


@dataclass(frozen=True)
class Bound(Parameter):
    """The coordinates end with the features that it uses, and with any corners.

    Those are rounded, so they have no slope, and each search keeps the ones that it began with.

    Attributes
    ----------
    alone : whether it describes all the responses, and not those of one kind of learner
    """

    model: DecisionBound
    design: Design = field(compare=False)
    alone: bool

    @cached_property
    def _answered(self) -> tuple[Array, Array]:
        self.design.check()
        return tallies_of(self.design)

    @cached_property
    def _units(self) -> tuple[Array, Array]:
        stimuli = self._answered[0][None]
        origin, unit = standard_units(stimuli, np.ones(stimuli.shape[:2], dtype=bool))
        return origin[0, 0], unit[0, 0]

    @cached_property
    def _to_data(self) -> Array:
        return change_of_units(self.model.form, *self._units)

    @cached_property
    def _from_data(self) -> Array:
        origin, unit = self._units
        with np.errstate(divide="ignore", invalid="ignore"):
            varies = np.isfinite(unit)
            back = np.where(varies, -origin / unit, -origin), np.where(varies, 1 / unit, 1.0)
        return change_of_units(self.model.form, *back)

    @cached_property
    def _labels(self) -> dict[str, list[str]]:
        """The names of each row's numbers."""
        features, categories = self.design.features, self.design.all_categories
        if len(categories) < 2:
            raise ValueError(
                f"A bound needs two categories, but the trials have {list(categories)}."
            )
        row_lengths(self.model.form, len(features), len(categories))
        return row_labels(self.model.form, features, categories)

    @cached_property
    def _layout(self) -> tuple[int, int, int, int]:
        """How many rows, coefficients in each, features to choose, and corners."""
        form, width = self.model.form, len(self.design.features)
        if form == "conjunctive":
            return 2, 2, 2, len(self._labels["corner"])
        chooses = form == "one" and width > 1
        return len(self._labels), 2 if chooses else len(self._to_data), int(chooses), 0

    def _places(self, features: Sequence[int]) -> tuple[Indices, Indices]:
        """Where the coordinates lie in the table of coefficients."""
        rows, each, *_ = self._layout
        columns = [[at, -1] for at in features] or [list(range(each))]
        return np.arange(rows)[:, None], np.array(columns)

    @property
    def box(self) -> list[tuple[float, float]]:
        rows, each, features, corners = self._layout
        last = len(self.design.features) - 1.0
        choices = [(0.0, last)] * features + [(0.0, 4.0)] * corners
        return [(-_STEEPEST, _STEEPEST)] * (rows * each) + choices

    @cached_property
    def degrees_of_freedom(self) -> int:
        stimuli, tallies = self._answered
        return int(free_numbers(self.model.form, stimuli[None], tallies[None])[0])

    def value(self, coordinates: Sequence[float]) -> Any:
        rows, each, features, corners = self._layout
        choices = [round(choice) for choice in coordinates[rows * each :]]
        table = np.zeros((rows, len(self._to_data)))
        table[self._places(choices[:features])] = np.reshape(coordinates[: rows * each], (rows, -1))
        numbers = [*(table @ self._to_data).tolist(), *([choices[features:]] if corners else [])]
        return named_rows(self._labels, numbers)

    def coordinates(self, value: Any) -> list[float]:
        rows, _, _, corners = self._layout
        if not isinstance(value[0], Sequence):
            ends = np.cumsum([len(names) for names in self._labels.values()])
            value = np.split(value, ends[:-1])
        return self._packed(np.array(value[:rows]) @ self._from_data, value[-1] if corners else [])

    def _packed(self, table: Array, corners: Any) -> list[float]:
        count = self._layout[2]
        sizes = np.abs(table[:, :-1])
        features = (sizes if count == 2 else sizes.sum(axis=0)[None]).argmax(axis=1)[:count]
        real = table[self._places(features.tolist())].ravel().clip(-_STEEPEST, _STEEPEST)
        return [*real.tolist(), *map(float, features), *map(float, corners)]

    @cached_property
    def _best(self) -> list[float]:
        stimuli, tallies = self._answered
        found, _ = best_bounds(self.model.form, stimuli[None], tallies[None], NO_PRIOR)
        corners = [] if found.corners is None else found.corners[0]
        return self._packed(found.coefficients[0] * self.model.noise, corners)

    def given_to(self, base: Population) -> Population:
        """With a flat bound where an owner has none, which would have it learn after each label."""
        flat = self.value(self.draw(np.full(len(self.box), 0.5)))
        kinds = [
            kind.replace(bound=flat) if at in self.owners and not vars(kind)["bound"] else kind
            for at, kind in enumerate(base.kinds)
        ]
        return replace(base, kinds=tuple(kinds))

    def start(self, value: Any) -> list[float]:
        return self._best if self.alone else self.coordinates(value)

    def draw(self, uniform: Array) -> list[float]:
        """A bound through the middle of the stimuli, with noise about half as wide as they are."""
        rows, each, features, corners = self._layout
        real, choices = np.split(uniform, [rows * each])
        table = (2 * real - 1).reshape(rows, each) * np.append(np.full(each - 1, 3.0), 1.0)
        width = len(self.design.features)
        chosen = [int(width * choice) for choice in choices[:features]]
        if corners:
            table[:, 0] = 1 + np.abs(table[:, 0])
            chosen = sorted([chosen[0], (chosen[0] + 1 + int((width - 1) * choices[1])) % width])
            ways = corner_choices(corners) if corners <= 4 else [1 + (4 * choices[2:]).astype(int)]
            chosen += list(ways[int(len(ways) * choices[2])])
        return [*(table * self.model.noise).ravel().tolist(), *map(float, chosen)]

    @property
    def names(self) -> list[str]:
        return [f"{self.name}[{row}, {name}]" for row, own in self._labels.items() for name in own]

    def named(self, value: Any) -> dict[str, float]:
        return dict(zip(self.names, (number for row in value for number in row), strict=True))

    def is_choice(self, name: str, numbers: Mapping[str, float]) -> bool:
        """Whether a number is a corner, or the 0 of a feature that the bound does not use."""
        corner = self._layout[3] and name in self.names[-self._layout[3] :]
        return bool(corner) or numbers[name] == 0

    def unit_of(self, name: str) -> float:
        """About how much one of its numbers changes when a coordinate does by 1."""
        return float(np.linalg.norm(self._to_data[:, self.names.index(name) % len(self._to_data)]))

    def limits(self) -> tuple[float, float]:
        furthest = _STEEPEST * float(np.abs(self._to_data).sum())
        return -furthest, furthest

    def with_number(self, value: Any, name: str, number: float) -> Any:
        if self.is_choice(name, self.named(value)):
            raise SettingError(f"This bound does not use {name}.")
        numbers = iter((self.named(value) | {name: number}).values())
        return {row: {each: next(numbers) for each in own} for row, own in self._labels.items()}
