"""Decision bounds (Ashby & Gott, 1988; Maddox & Ashby, 1993).

A bound is where a function h(x) is 0, and x is seen on its positive side with probability
Phi(h(x) / noise). A region is the sides of some bounds, and its probability is their product.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import log_ndtr

from ..arrays import Array
from ..core.inputs import Names
from ..core.learner import Stored
from ..core.model import Model
from ..core.training import Training
from ..inference.bound_search import Bounds, best_bounds, corner_shares, sides, term_pairs, terms_of
from ..settings import NamedWeights, SettingError, coefficients, number, option, shown

#: The name of the term that is 1 for every stimulus.
INTERCEPT = "(intercept)"
#: The rows of a conjunctive rule: its two criteria, and the corner of each category.
CONJUNCTIVE_ROWS = ("first", "second", "corner")
#: The most coefficients, categories, and features among which a pair is looked for.
MAX_COEFFICIENTS, MAX_CATEGORIES, MAX_CONJUNCTIVE_FEATURES = 2000, 100, 32
# The precision of the prior on standardised coefficients, with which a learned bound stays
# finite where it divides the labels perfectly.
_LEARNING_PRIOR = 0.1

Memory = tuple[Bounds, Training]


@dataclass(frozen=True, kw_only=True)
class DecisionBound(Model[Memory]):
    """Divides the stimuli into a region for each category, and answers by the region.

    It describes a strategy: with a `bound`, which a fit finds from people's responses, it ignores
    its training. Without one it takes the bound of its form that best divides the labels.
    """

    form: str = option(
        "linear",
        {
            "one": "one feature",
            "conjunctive": "two features at once",
            "linear": "straight line",
            "quadratic": "curve",
        },
        "A criterion on one feature, a criterion on each of two, a line, or a quadratic curve.",
    )
    bound: tuple[tuple[float, ...], ...] | None = coefficients(
        "Where the bound lies. By default, where it best divides the labels."
    )
    noise: float = number(
        1.0,
        "How unsure it is near the bound: the standard deviation of the noise that is added to h.",
        above=True,
        high=1e12,
        usual=(0.1, 10),
        log=True,
    )

    title = "Decision bound"

    def remember(self, training: Training, rng: np.random.Generator) -> Memory:
        if self.bound is None:
            tallies = training.membership.astype(float)
            return best_bounds(self.form, training.stimuli, tallies, _LEARNING_PRIOR)[0], training
        if self.form == "conjunctive":
            *criteria, corners = self.bound
            return Bounds(np.array([criteria]), np.array([corners], dtype=int)), training
        terms = term_pairs(self.form, training.feature_count).shape[1]
        return Bounds(np.reshape(self.bound, (1, -1, terms))), training

    def recall(self, memory: Memory, probes: Array) -> Array:
        bounds, training = memory
        terms = terms_of(self.form, (probes - bounds.origin) / bounds.unit)
        heights = bounds.coefficients @ terms / self.noise
        # A category's region is where it leads every other; a corner is a side of each criterion.
        margins = sides(training.category_count, bounds.corners is not None) @ heights[:, None]
        result = log_ndtr(margins).sum(axis=2)
        if bounds.corners is not None:
            with np.errstate(divide="ignore"):
                shares = np.log(corner_shares(bounds.corners))
            result = np.logaddexp.reduce(shares[..., None] + result[:, None], axis=2)
        # A given bound is the same for the whole batch.
        return np.repeat(result, max(len(training) // len(result), 1), axis=0).swapaxes(1, 2)

    def describe(self, memory: Memory) -> Stored:
        """The middle of the studied items in each category's region."""
        stimuli, _ = next(memory[1].each())
        regions = self.recall(memory, stimuli[None])[0].argmax(axis=1)
        labels, sizes = np.unique(regions, return_counts=True)
        centers = (labels[:, None] == regions) @ stimuli / sizes[:, None]
        return Stored("region", centers, labels, sizes.astype(float))

    @property
    def ignores_training(self) -> bool:
        return self.bound is not None

    @property
    def usually_fixed(self) -> tuple[str, ...]:
        # Noise only divides the coefficients, and labs fit these models with no lapse.
        return (*super().usually_fixed, "noise", "response_scaling", "lapse")

    def check(self, training: Training) -> None:
        super().check(training)
        width, count = training.feature_count, training.category_count
        lengths = row_lengths(self.form, width, count)
        if self.bound is None:
            return
        if [len(row) for row in self.bound] != lengths:
            raise SettingError(
                f"With {width} features and {count} categories, a {self.form!r} bound needs rows "
                f"of {shown(lengths)} numbers, not {shown([len(row) for row in self.bound])}."
            )
        if self.form == "conjunctive" and not set(self.bound[2]) <= set(range(5)):
            raise SettingError(f"A corner of a bound must be 0, 1, 2, 3 or 4: {self.bound[2]}.")
        criteria = {"one": [self.bound], "conjunctive": [self.bound[:1], self.bound[1:2]]}
        for rows in criteria.get(self.form, []):
            if np.array(rows)[:, :-1].any(axis=0).sum() > 1:
                raise SettingError(f"A criterion of a {self.form!r} bound may use one feature.")

    def arranged(self, features: Iterable[Any] | None, categories: Iterable[Any] | None) -> Self:
        model = super().arranged(features, categories)
        if not (self.bound and isinstance(self.bound, NamedWeights)):
            return model
        rows: dict[str, Any] = self.bound.as_dict()
        names = None if categories is None else list(categories)
        corners = rows.pop("corner", ()) if self.form == "conjunctive" else ()
        terms = None if features is None else term_names(self.form, features)
        rows = {name: _in_order(row, terms, 0.0) for name, row in rows.items()}
        if self.form == "conjunctive":
            rows["corner"] = _in_order(corners, names, 0.0)
            names = list(CONJUNCTIVE_ROWS)
        given = NamedWeights.of(rows, rows.values())
        if self.form == "conjunctive" or names is None:
            return model.replace(bound=_in_order(given, names, ()))
        # A category without a row is the one that the others lead, and now the last must be.
        first = next(iter(rows.values()))
        rows = {name: _in_order(row, first.names, 0.0) for name, row in rows.items()}
        table = np.array(_in_order(NamedWeights.of(rows, rows.values()), names, [0.0] * len(first)))
        leads = [NamedWeights.of(first.names, row) for row in (table[:-1] - table[-1]).tolist()]
        return model.replace(bound=dict(zip(names, leads, strict=False)))


def term_names(form: str, features: Iterable[Any]) -> list[str]:
    """Such as "angle*size", with its two names sorted, then "size", and last the intercept."""
    names = [*map(str, features)]
    pairs = term_pairs(form, len(names)).T
    factors = [sorted(names[at] for at in pair if at < len(names)) for pair in pairs]
    return ["*".join(each) or INTERCEPT for each in factors]


def row_labels(form: str, features: Names, categories: Names) -> dict[str, list[str]]:
    """The names of a bound's rows, and of the numbers in each."""
    terms, names = term_names(form, features), [*map(str, categories)]
    if form == "conjunctive":
        return dict(zip(CONJUNCTIVE_ROWS, [terms, terms, names], strict=True))
    return dict.fromkeys(names[:-1], terms)


def named_rows(labels: dict[str, list[str]], rows: Iterable[Iterable[float]]) -> Any:
    """A `bound` from its numbers and their `row_labels`."""
    return NamedWeights.of(labels, map(NamedWeights.of, labels.values(), rows))


def row_lengths(form: str, width: int, count: int) -> list[int]:
    """How many numbers each row of a bound has, if the form can be used on so many features."""
    terms = (width + 1) * (width + 2) // 2 if form == "quadratic" else width + 1
    lengths = [terms, terms, count] if form == "conjunctive" else [terms] * (count - 1)
    if form == "conjunctive" and not 2 <= width <= MAX_CONJUNCTIVE_FEATURES:
        raise SettingError(
            f"A conjunctive rule needs 2 to {MAX_CONJUNCTIVE_FEATURES} features, not {width:,}."
        )
    if count > MAX_CATEGORIES:
        raise SettingError(f"Bounds can divide at most {MAX_CATEGORIES} categories, not {count:,}.")
    if sum(lengths) > MAX_COEFFICIENTS:
        raise SettingError(
            f"With {width:,} features and {count:,} categories, this bound would have "
            f"{sum(lengths):,} coefficients; the most is {MAX_COEFFICIENTS:,}."
        )
    return lengths


def _in_order(given: Any, names: Iterable[Any] | None, missing: Any) -> Any:
    """Named values in the order of these names, with `missing` for those that are left out."""
    if names is None or not isinstance(given, NamedWeights):
        return given
    wanted, by_name = [*map(str, names)], given.as_dict()
    for stranger in by_name.keys() - set(wanted):
        raise SettingError(f"bound names {stranger!r}, which is not one of {shown(wanted)}.")
    return NamedWeights.of(wanted, [by_name.get(name, missing) for name in wanted])
