"""The decision bound of a form under which some responses are likeliest, for a batch of people.

`models/decision_bound.py` states the model. Here each choice of features, and of corners for a
conjunctive rule, is climbed by Fisher scoring on standardised features.
"""

import functools
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, ndtr

from ..arrays import Array, Indices, Mask
from ..core.jobs import stop_if_cancelled
from ..core.similarity import log_sum_exp

#: The side of each criterion in corners 1 to 4 of a conjunctive rule.
CORNERS = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
#: A prior precision that changes no fit, but keeps one finite if it makes no errors.
NO_PRIOR = 1e-9
# A conjunctive rule's criteria are first tried here, in standard deviations from the mean.
_CRITERIA = np.linspace(-1.5, 1.5, 7)
_FIRST_SLOPE = 2.0
# How many ways of sharing out the corners are climbed.
_CLIMBS = 8
_MOST_STEPS = 200
# A gain in nats that is too small to pursue.
_NEGLIGIBLE = 1e-6
# A climb that levels off this many nats below another is given up.
_HOPELESS = 2.0


@dataclass(frozen=True, eq=False)
class Bounds:
    """The bounds of b people.

    Attributes
    ----------
    coefficients : (b, rows, terms). A row is a criterion of a conjunctive rule, or else one
        category's lead over the last.
    corners : (b, k) each category's corner in a conjunctive rule, or 0 for those left over
    origin, unit : (b, 1, d) a feature x counts as (x - origin) / unit
    """

    coefficients: Array
    corners: Indices | None = None
    origin: Array | float = 0.0
    unit: Array | float = 1.0

    def rows(self, form: str, person: int) -> list[list[float]]:
        """One person's fitted bound in the data's own units, with any corners as a last row."""
        units = change_of_units(
            form, np.asarray(self.origin)[person, 0], np.asarray(self.unit)[person, 0]
        )
        corners = [] if self.corners is None else [self.corners[person].tolist()]
        return [*(self.coefficients[person] @ units).tolist(), *corners]


@functools.cache
def term_pairs(form: str, width: int) -> Indices:
    """(2, terms): each term is the product of two features, where feature `width` is always 1."""
    products = np.triu_indices(width if form == "quadratic" else 0)
    return np.hstack([products, [np.arange(width + 1), np.full(width + 1, width)]])


def terms_of(form: str, stimuli: Array) -> Array:
    """(b, terms, n) from (b, n, d): any products of two features, the features, and then 1."""
    values = np.concatenate([stimuli, np.ones((*stimuli.shape[:2], 1))], axis=2).swapaxes(1, 2)
    first, second = term_pairs(form, stimuli.shape[2])
    return values[:, first] * values[:, second]


def change_of_units(form: str, origin: Array, unit: Array) -> Array:
    """(terms, terms): coefficients for (x - origin) / unit, times this, are those for x."""
    mix = np.diag([*1 / unit, 1.0])
    mix[:-1, -1] = -origin / unit
    i, j = term_pairs(form, len(unit))
    return mix[i][:, i] * mix[j][:, j] + (i != j) * mix[i][:, j] * mix[j][:, i]


@functools.cache
def sides(count: int, conjunctive: bool) -> Array:
    """(regions, margins, rows): a region is where these sums of a bound's rows are positive."""
    if conjunctive:
        return CORNERS[:, :, None] * np.eye(2)
    leads = np.eye(count)[:, :-1]
    margins = (leads[:, None] - leads)[~np.eye(count, dtype=bool)]
    return margins.reshape(count, count - 1, count - 1)


def corner_shares(corners: Indices) -> Array:
    """(..., k, 4) from (..., k): each category's share of the answers in each corner.

    Categories with one corner share it evenly, and so do all of them if it is nobody's.
    """
    own = corners[..., None] == np.arange(1, 5)
    own |= (corners[..., None] == 0) & ~own.any(axis=-2, keepdims=True)
    own |= ~own.any(axis=-2, keepdims=True)
    return own / own.sum(axis=-2, keepdims=True)


@functools.cache
def corner_choices(count: int) -> Indices:
    """(choices, k): every conjunctive way to share the four corners among at most 4 categories."""
    every = itertools.permutations(range(5), count)
    return np.array([choice for choice in every if (0 in choice) == (count < 4)])


def best_bounds(form: str, stimuli: Array, tallies: Array, prior: float) -> tuple[Bounds, Array]:
    """The likeliest bounds, and their (b,) log likelihoods.

    Parameters
    ----------
    stimuli : (b, n, d)
    tallies : (b, k, n) how often each stimulus got each response
    prior : the precision of a normal prior on each standardised coefficient
    """
    origin, unit = standard_units(stimuli, tallies.sum(axis=1) > 0)
    terms = terms_of(form, (stimuli - origin) / unit)
    candidates = _conjunctions if form == "conjunctive" else _discriminants
    best = None
    for found in candidates(form, terms, tallies, prior):
        best = best or found
        better = found[0] > best[0] + _NEGLIGIBLE
        for kept, other in zip(best, found, strict=True):
            kept[better] = other[better]
    assert best is not None
    merit, coefficients, *corners = best
    if corners:
        # Someone who has seen nothing gives every corner to every category, and so guesses.
        corners[0][~tallies.any(axis=(1, 2))] = 0
    return Bounds(coefficients, corners[0] if corners else None, origin, unit), merit


def free_numbers(form: str, stimuli: Array, tallies: Array) -> Indices:
    """(b,) how many numbers of a bound can be fitted, with the arguments of `best_bounds`.

    A term that the others fix, such as the square of a binary feature, is not counted. Nor is
    the region of a category that is never the answer.
    """
    used = tallies.sum(axis=1) > 0
    origin, unit = standard_units(stimuli, used)
    terms = terms_of(form, (stimuli - origin) / unit) * used[:, None]
    rank = np.linalg.matrix_rank(terms, rtol=1e-9)
    if form == "conjunctive":
        return np.minimum(rank, 3) + 1
    return free_shares(tallies) * (np.minimum(rank, 2) if form == "one" else rank)


def free_shares(tallies: Array) -> Indices:
    """(b,) one less than the number of categories that are ever the answer, but at least 1."""
    return np.maximum(tallies.any(axis=2).sum(axis=1) - 1, 1)


def standard_units(stimuli: Array, used: Mask) -> tuple[Array, Array]:
    """(b, 1, d) means and deviations. A feature that never varies has an infinite unit."""
    shares = used[:, None] / np.maximum(used.sum(axis=1), 1)[:, None, None]
    origin = shares @ stimuli
    unit = np.sqrt(shares @ (stimuli - origin) ** 2)
    # Rounding leaves a constant feature with a trace of spread: that of single precision at most.
    trace = np.minimum(2e-7 * np.abs(origin), 1e-5 * unit.max(axis=2, keepdims=True))
    return origin, np.where(unit > np.maximum(trace, 1e-13 * np.abs(origin)), unit, np.inf)


def _varying(terms: Array, fewest: int) -> list[int]:
    """The features that vary for anyone, and others if those are too few."""
    varies = terms[:, :-1].any(axis=(0, 2))
    return sorted(np.argsort(~varies, kind="stable")[: max(varies.sum(), fewest)].tolist())


def _discriminants(
    form: str, terms: Array, tallies: Array, prior: float
) -> Iterator[tuple[np.ndarray, ...]]:
    """The likelihood of a line or a curve has one maximum, and so has that of each feature."""
    (people, size, _), count = terms.shape, tallies.shape[1]
    # The prior treats all the categories alike, though each row is a lead over the last.
    precision = prior * (np.eye(count - 1) - 1 / count)
    for used in [[at, -1] for at in _varying(terms, 1)] if form == "one" else [list(range(size))]:
        coefficients = np.zeros((people, count - 1, size))
        start = coefficients[..., used]
        merit, coefficients[..., used] = _climb(start, terms[:, None, used], tallies, precision)
        yield merit, coefficients


def _conjunctions(
    form: str, terms: Array, tallies: Array, prior: float
) -> Iterator[tuple[np.ndarray, ...]]:
    best = np.full(len(terms), -np.inf)
    for pair in itertools.combinations(_varying(terms, 2), 2):
        own = terms[:, [[pair[0], -1], [pair[1], -1]]]
        for start, corners in _conjunctive_starts(own[:, :, 0], tallies):
            shares = corner_shares(corners)
            merit, found = _climb(start, own, tallies, prior * np.eye(2), shares, best)
            best = np.maximum(best, merit)
            # Turn each criterion to face upward, so that a rule is written in only one way.
            turned = found[:, :, 0] < 0
            found[turned] *= -1
            corners = np.where(corners, ((corners - 1) ^ (turned @ [[2], [1]])) + 1, 0)
            coefficients = np.zeros((len(terms), 2, terms.shape[1]))
            coefficients[:, [0, 1], pair], coefficients[..., -1] = found[..., 0], found[..., 1]
            yield merit, coefficients, corners


def _conjunctive_starts(values: Array, tallies: Array) -> Iterator[tuple[Array, Indices]]:
    """The likeliest ways to share the corners, each with the criteria that suit it best.

    Parameters
    ----------
    values : (b, 2, n) the two standardised features
    """
    people, count, _ = tallies.shape
    above = ndtr(_FIRST_SLOPE * (values[:, :, None] - _CRITERIA[:, None]))
    first, second = np.stack([above, 1 - above], axis=2).swapaxes(0, 1)
    # (b, places of the two criteria, k, 4): about how many of each response lie in each corner.
    inside = np.einsum("bsin,btjn,bkn->bijkst", first, second, tallies, optimize=True)
    inside = inside.reshape(people, -1, count, 4)
    if count <= 4:
        choices = np.tile(corner_choices(count), (people, 1, 1))
    else:
        # There are too many ways to try, so each category goes where most of its responses lie.
        choices = inside.argmax(axis=3) + 1
    hits = np.einsum("bpkq,bckq->bcp", inside, corner_shares(choices), optimize=True)
    hits[_repeats(choices)] = -1
    everyone, order = np.arange(people), np.argsort(-hits.max(axis=2), axis=1, kind="stable")
    if count == 4:
        # Assignments that are mirror images reach the same maximum, so only one of them is tried.
        mirrors = ((choices[0] - 1) ^ (choices[0, :, :1] - 1)) @ 4 ** np.arange(4)
        order = order[~_repeats(mirrors[order][..., None])].reshape(people, -1)
    for choice in order.T[:_CLIMBS]:
        places = np.column_stack(divmod(hits[everyone, choice].argmax(axis=1), len(_CRITERIA)))
        start = np.stack([np.ones(places.shape), -_CRITERIA[places]], axis=2)
        yield _FIRST_SLOPE * start, choices[everyone, choice]


def _repeats(rows: Indices) -> Mask:
    """(b, c) from (b, c, k): which rows are the same as an earlier one."""
    return np.tril((rows[:, :, None] == rows[:, None]).all(axis=3), -1).any(axis=2)


def _climb(
    start: Array,
    terms: Array,
    tallies: Array,
    precision: Array,
    shares: Array | None = None,
    rival: Array | None = None,
) -> tuple[Array, Array]:
    """(b,) log likelihoods with the prior's penalty, and the coefficients that reach them.

    Parameters
    ----------
    start : (b, rows, t)
    terms : (b, rows or 1, t, n)
    precision : (rows, rows)
    shares : (b, k, 4) for a conjunctive rule
    rival : (b,) a climb that has no hope of passing this is given up
    """
    penalty = np.kron(precision, np.eye(start.shape[2]))
    point = start.reshape(len(start), len(penalty)).copy()
    step, promise, merit = np.zeros_like(point), np.zeros(len(point)), np.full(len(point), -np.inf)
    going = np.arange(len(point))
    for _ in range(_MOST_STEPS):
        stop_if_cancelled()
        tried = point[going] + step[going]
        value, gradient, information = _measure(
            tried.reshape(len(going), *start.shape[1:]),
            terms[going],
            tallies[going],
            None if shares is None else shares[going],
        )
        pull = tried @ penalty
        value, gradient = value - (pull * tried).sum(axis=1) / 2, gradient - pull
        rose = value > merit[going]
        moved, stayed = going[rose], going[~rose]
        point[moved], merit[moved] = tried[rose], value[rose]
        # Terms that repeat one another must not make the equations singular.
        curvature = information[rose] * (1 + 1e-12 * np.eye(len(penalty))) + penalty
        step[moved] = np.linalg.solve(curvature, gradient[rose, :, None])[..., 0]
        # A long leap can land where every answer is certain, and nothing has a slope.
        room = 4 + np.abs(point[moved]).max(axis=1, initial=0)
        step[moved] /= (np.abs(step[moved]).max(axis=1, initial=0) / room).clip(min=1)[:, None]
        promise[moved] = (step[moved] * gradient[rose]).sum(axis=1)
        step[stayed] /= 4
        promise[stayed] /= 4
        going = going[promise[going] > _NEGLIGIBLE]
        if rival is not None:
            going = going[(merit + 5 * promise + _HOPELESS > rival)[going]]
        if not len(going):
            break
    return merit, point.reshape(start.shape)


def _measure(
    coefficients: Array, terms: Array, tallies: Array, shares: Array | None
) -> tuple[Array, Array, Array]:
    """The (b,) log likelihoods, their (b, p) gradients and the (b, p, p) Fisher information."""
    (people, count, size), signs = tallies.shape, sides(tallies.shape[1], shares is not None)
    heights = (coefficients[:, :, None] @ terms)[:, :, 0]
    margins = (signs @ heights[:, None]).clip(-1e4, 1e4)
    log_sides = log_ndtr(margins)
    ratios = np.exp(-(margins**2) / 2 - log_sides) / math.sqrt(2 * math.pi)
    # (b, regions, n), and their slopes in each row's height: (b, regions, rows, n).
    logs, slopes = log_sides.sum(axis=2), signs.swapaxes(1, 2) @ ratios
    if shares is not None:
        with np.errstate(divide="ignore"):
            parts = np.log(shares)[..., None] + logs[:, None]
        logs = log_sum_exp(np.moveaxis(parts, 2, 0))
        slopes = np.einsum("bkqn,bqrn->bkrn", np.exp(parts - logs[:, :, None]), slopes)
    logs = logs - log_sum_exp(logs.swapaxes(0, 1))[:, None]
    chances = np.exp(logs)
    slopes = slopes - (chances[:, :, None] * slopes).sum(axis=1, keepdims=True)
    gradient = terms @ (tallies[:, :, None] * slopes).sum(axis=1)[..., None]
    slopes *= np.sqrt(chances * tallies.sum(axis=1, keepdims=True))[:, :, None]
    total = math.prod(coefficients.shape[1:])
    root = slopes.swapaxes(1, 2)[:, :, None] * terms[:, :, :, None]
    root = root.reshape(people, total, count * size)
    value = (tallies * logs).sum(axis=(1, 2))
    return value, gradient.reshape(people, total), root @ root.swapaxes(1, 2)
