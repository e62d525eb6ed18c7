"""Iterated learning: each learner is taught a sample of the last one's answers.

The loop over generations is `_Procedure.run`, which holds labels as codes from 0. `iterate` checks
its arguments and runs the chains in blocks. It yields them as they finish, and `@LongCall` makes a
plain call return the last of those.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, Indices, Mask, Seed
from ..settings import NamedWeights, Weights, real_number, whole_number
from .chains import ENDED, Chains
from .choice import draw_responses
from .inputs import Names, as_labels, as_stimuli, encode_labels, feature_names, find_categories
from .jobs import LongCall, Steps
from .model import Model, weights_or_ones
from .training import UNTAUGHT, Training

#: The most responses that one call simulates; each takes two bytes.
MAX_RESPONSES = 10**9
#: The most training trials of one learner.
MAX_TRIALS = 100_000
#: How many learners may fail the criterion for one place before the run is given up.
MAX_REPLACEMENTS = 100
# Chains run in blocks of about this many probabilities, which stay in the processor's cache.
_BLOCK_CELLS = 2**15
_FIRST_BLOCK = 6
_SHARES = Weights(default=None, meaning="The share of learners of each kind.", per="category")


@LongCall
def iterate(
    model: Model[Any] | Sequence[Model[Any]],
    stimuli: Any,
    start: Any,
    *,
    generations: int = 10,
    chains: int | None = None,
    train_size: int | None = None,
    categories: Iterable[Any] | None = None,
    strata: Any = None,
    guessers: float = 0.0,
    criterion: float = 0.0,
    shares: Any = None,
    repeats: int = 1,
    frequencies: Any = None,
    stop_within: int | None = None,
    rng: Seed = None,
) -> Steps[Chains]:
    """Run chains of learners (Canini et al., 2011).

    Each learner studies `train_size` items in random order, labelled as the learner before it
    labelled them, and then labels every item. `iterate.gradually` yields those finished so far.

    Parameters
    ----------
    model : or a list of kinds of learner, from which each learner's is drawn afresh
    stimuli : (s, d)
    start : (s,) labels, or (starts, s), which the chains take in turn
    chains : by default one for each start
    train_size : by default half of the stimuli
    categories : by default the sorted labels of the start
    strata : (s,) groups of equal size, from which training items are drawn as evenly as can be
    guessers : the share of learners who answer at random, whatever they were taught
    criterion : the share of its training items that a learner must get right in one of 20 tests.
        One who fails is replaced. A guesser is tested as a learner, and guesses only afterwards.
    shares : how common each kind is, in order or by the models' names; equally by default
    repeats : the blocks of training. Each shows the learner's items in a new order.
    frequencies : (s,) or (starts, s), how many times a block shows each item, if it is taught
    stop_within : a chain ends early with a learner who changes at most this many labels
    """
    pool = as_stimuli(stimuli)
    starts, found = _encode_starts(start, len(pool), categories)
    kinds, shares = _checked_kinds(model, shares)
    often = _checked_frequencies(frequencies, starts.shape)
    generations = whole_number("generations", generations)
    count = len(starts) if chains is None else whole_number("chains", chains, 1)
    if count * (generations + 1) * len(pool) > MAX_RESPONSES:
        raise ValueError(f"chains x generations x stimuli must be at most {MAX_RESPONSES:,}.")
    size = max(len(pool) // 2, 1) if train_size is None else train_size
    size = whole_number("train_size", size, 1, len(pool))
    layers = None if strata is None else _encode_strata(strata, len(pool))
    procedure = _Procedure(
        [kind.arranged(feature_names(stimuli), found) for kind in kinds],
        shares,
        pool,
        len(found),
        size,
        None if layers is None else layers.argsort(kind="stable").reshape(layers.max() + 1, -1),
        whole_number("repeats", repeats, 1),
        int(np.sort(often)[:, -size:].sum(axis=1).max()),
        real_number("guessers", guessers, high=1),
        real_number("criterion", criterion, high=1),
        None if stop_within is None else whole_number("stop_within", stop_within),
    )
    if (trials := procedure.repeats * procedure.block_size) > max(MAX_TRIALS, size):
        raise ValueError(f"repeats and frequencies may make at most {MAX_TRIALS:,} trials.")
    for kind in procedure.kinds:
        kind.check(Training(pool, np.arange(len(pool))[None], starts[:1], len(found)))

    codes = np.full((count, generations + 1, len(pool)), ENDED, np.min_scalar_type(-len(found)))
    origins = np.arange(count) % len(starts)
    codes[:, 0] = starts[origins]
    seen = np.zeros((count, generations, len(pool)), dtype=bool)
    guessed = np.zeros((count, generations), dtype=bool)
    shown = None if trials == size else procedure.repeats * often[origins]
    names = " and ".join(dict.fromkeys(type(kind).__name__ for kind in kinds))
    about = {"learner": f"simulated {names}", "simulated": True}
    largest = max(_BLOCK_CELLS // max(len(pool) * len(found), trials), 1)
    generator = np.random.default_rng(rng)

    def first(done: int) -> tuple[Chains, float]:
        record = codes[:done], seen[:done], guessed[:done], layers, about
        some = Chains(pool, found, *record, None if shown is None else shown[:done])
        return some.until(longest), done / count

    done, longest = 0, generations if stop_within is None else 0
    while done < count:
        # Blocks start small and double, so that a slow model soon has something to show.
        block = slice(done, min(done + min(done + _FIRST_BLOCK, largest), count))
        record = codes[block], seen[block], guessed[block]
        for _ in procedure.run(*record, often[origins[block]], generator):
            yield first(done)
        done, longest = block.stop, max(longest, (codes[block, 1:, 0] != ENDED).sum(axis=1).max())
        yield first(done)


class _Learners(NamedTuple):
    """One generation, before it is taught.

    Attributes
    ----------
    kinds : (b,)
    items : (b, train_size) the stimuli that each is taught
    trials : (b, n) the same in the order shown, among any -1s that make the lengths equal
    """

    kinds: Indices
    items: Indices
    trials: Indices


@dataclass(frozen=True)
class _Procedure:
    kinds: list[Model[Any]]
    shares: Array
    pool: Array
    category_count: int
    train_size: int
    groups: Indices | None
    repeats: int
    block_size: int
    guessers: float
    criterion: float
    stop_within: int | None

    def run(
        self, codes: Indices, seen: Mask, guessed: Mask, often: Indices, rng: np.random.Generator
    ) -> Iterator[None]:
        """Fill in a block of chains from their starts, pausing after each generation."""
        # The model draws from a stream of its own, so that with one seed every model and
        # setting meets the same items and the same response noise.
        model_rng = np.random.default_rng(rng.integers(2**63))
        going = np.arange(len(codes))
        for generation in range(seen.shape[1]):
            teacher = codes[going, generation]
            learners = self._recruit(often, rng)
            probabilities = self._teach(teacher, learners, model_rng)
            if self.criterion:
                self._replace_failures(teacher, often, learners, probabilities, model_rng)
            guessing = guessed[going, generation] = rng.random(len(going)) < self.guessers
            uniform = rng.random(teacher.shape)
            answers = draw_responses(probabilities, uniform)
            for model, rows in self._by_kind(learners):
                if model.sees_answers:
                    lesson = self._lesson(teacher[rows], learners.trials[rows])
                    answers[rows] = _answer_in_turn(model, lesson, uniform[rows], model_rng)
            answers[guessing] = uniform[guessing] * self.category_count
            codes[going, generation + 1] = answers
            seen[going[:, None], generation, learners.items] = True
            yield
            if self.stop_within is not None:
                changed = (answers != teacher).sum(axis=1) > self.stop_within
                going, often = going[changed], often[changed]
                if not len(going):
                    return

    def _recruit(self, often: Indices, rng: np.random.Generator) -> _Learners:
        count = len(often)
        items, kinds = self._draw_items(count, rng), np.zeros(count, dtype=np.intp)
        if len(self.kinds) > 1:
            kinds = rng.choice(len(self.kinds), count, p=self.shares)
        if self.repeats * self.block_size == self.train_size:
            return _Learners(kinds, items, items)
        copies = np.take_along_axis(often, items, axis=1)
        block = np.full((count, self.block_size), -1)
        used = np.arange(self.block_size) < copies.sum(axis=1, keepdims=True)
        block[used] = np.repeat(items, copies.ravel())
        orders = _permutations((count, self.repeats, self.block_size), rng).reshape(count, -1)
        return _Learners(kinds, items, np.take_along_axis(block, orders, axis=1))

    def _draw_items(self, count: int, rng: np.random.Generator) -> Indices:
        if self.groups is None:
            return _permutations((count, len(self.pool)), rng)[:, : self.train_size]
        groups, members = self.groups.shape
        within = _permutations((count, groups, members), rng)
        order = _permutations((count, groups), rng)
        # Deal one item from each group in turn, then shuffle what was dealt.
        dealt = self.groups[order[..., None], within].swapaxes(1, 2).reshape(count, -1)
        return np.take_along_axis(dealt, _permutations((count, self.train_size), rng), axis=1)

    def _by_kind(self, learners: _Learners) -> Iterator[tuple[Model[Any], Indices | slice]]:
        """Each kind of learner that is present, with its rows."""
        for kind, model in enumerate(self.kinds):
            if (own := learners.kinds == kind).any():
                yield model, slice(None) if own.all() else np.flatnonzero(own)

    def _lesson(self, teacher: Indices, trials: Indices) -> Training:
        items = np.maximum(trials, 0)
        labels = np.take_along_axis(teacher, items, axis=1)
        labels[trials < 0] = UNTAUGHT
        return Training(self.pool, items, labels, self.category_count)

    def _teach(self, teacher: Indices, learners: _Learners, rng: np.random.Generator) -> Array:
        """(b, s, k): the chance of each answer, before the learner has given any."""
        # Categories go outermost in memory: NumPy is slow over a short innermost axis.
        probabilities = np.zeros((self.category_count, *teacher.shape)).transpose(1, 2, 0)
        for model, rows in self._by_kind(learners):
            if self.criterion or not model.sees_answers:
                memory = model.remember(self._lesson(teacher[rows], learners.trials[rows]), rng)
                probabilities[rows] = model.choose(model.recall(memory, self.pool[None]))
        return probabilities

    def _replace_failures(
        self,
        teacher: Indices,
        often: Indices,
        learners: _Learners,
        probabilities: Array,
        rng: np.random.Generator,
    ) -> None:
        needed = np.ceil(self.criterion * self.train_size - 1e-9)
        open_places = np.arange(len(teacher))
        for _ in range(MAX_REPLACEMENTS):
            rows, studied = open_places[:, None], learners.items[open_places]
            right = probabilities[rows, studied, teacher[rows, studied]]
            scores = (rng.random((20, *right.shape)) < right).sum(axis=-1)
            open_places = open_places[scores.max(axis=0) < needed]
            if not len(open_places):
                return
            newcomers = self._recruit(often[open_places], rng)
            for old, new in zip(learners, newcomers, strict=True):
                old[open_places] = new
            probabilities[open_places] = self._teach(teacher[open_places], newcomers, rng)
        raise ValueError(
            f"{MAX_REPLACEMENTS} learners in a row failed the criterion of {needed:.0f} right in "
            f"{self.train_size}. Lower the criterion, or use settings that learn better."
        )


def _answer_in_turn(
    model: Model[Any], lesson: Training, uniform: Array, rng: np.random.Generator
) -> Indices:
    """Test on every item in a random order, for a model that sees its earlier answers."""
    size, taught = len(lesson.pool), lesson.items.shape[1]
    items = np.hstack([lesson.items, _permutations(uniform.shape, rng)])
    labels = np.pad(lesson.labels, [(0, 0), (0, size)], constant_values=UNTAUGHT)
    asked = np.tile(np.arange(taught + size) >= taught, (len(items), 1))
    trials = replace(lesson, items=items, labels=labels)
    given = model.answer_trials(trials, asked, np.take_along_axis(uniform, items, axis=1), rng)
    answers = np.empty(uniform.shape, lesson.labels.dtype)
    np.put_along_axis(answers, items[:, taught:], given[:, taught:], axis=1)
    return answers


def _permutations(shape: tuple[int, ...], rng: np.random.Generator) -> Indices:
    """Independent random orders along the last axis."""
    # Sorting random keys that carry their position in the low bits is several times faster
    # than argsort or shuffling.
    low_bits = np.uint32(2 ** shape[-1].bit_length() - 1)
    if low_bits > 2**10:
        return rng.random(shape).argsort()
    keys = rng.integers(2**32, size=shape, dtype=np.uint32) & ~low_bits
    keys |= np.arange(shape[-1], dtype=np.uint32)
    keys.sort()
    return (keys & low_bits).astype(np.intp)


def _encode_starts(
    start: Any, size: int, categories: Iterable[Any] | None
) -> tuple[Indices, Names]:
    table = np.asarray(start, dtype=object)
    if table.ndim not in (1, 2) or table.shape[-1] != size or not table.size:
        raise ValueError(
            f"start needs a label for each of the {size} stimuli, but has shape {table.shape}."
        )
    labels = as_labels(table.ravel(), table.size)
    if None in labels:
        raise ValueError(f"start has no label for stimulus {labels.index(None) % size}.")
    found = find_categories(labels, categories)
    return encode_labels(labels, found).reshape(-1, size), found


def _checked_kinds(model: Any, shares: Any) -> tuple[Sequence[Model[Any]], Array]:
    kinds = model if isinstance(model, list | tuple) and model else [model]
    if not all(isinstance(kind, Model) for kind in kinds):
        raise ValueError(
            f"model must be a model, such as catlib.Exemplar(), or a list of them, not {model!r}."
        )
    if isinstance(shares := _SHARES.checked("shares", shares), NamedWeights):
        shares = _SHARES.arranged("shares", shares, [type(kind).__name__ for kind in kinds])
    weights = weights_or_ones(shares, len(kinds))
    if len(weights) != len(kinds):
        raise ValueError(f"shares needs a number for each of the {len(kinds)} kinds of learner.")
    return kinds, weights / weights.sum()


def _checked_frequencies(frequencies: Any, shape: tuple[int, ...]) -> Indices:
    try:
        table = np.asarray(np.ones(shape[1]) if frequencies is None else frequencies)
    except ValueError:
        raise ValueError("The rows of frequencies differ in length.") from None
    if table.shape not in (shape, shape[1:]):
        raise ValueError(f"frequencies needs shape {shape[1:]} or {shape}, not {table.shape}.")
    for value in set(table.ravel().tolist()):
        whole_number("frequencies", value, 1, MAX_TRIALS)
    return np.broadcast_to(table.astype(np.intp), shape)


def _encode_strata(strata: Any, size: int) -> Indices:
    names = as_labels(strata, size, "strata")
    codes = encode_labels(names, find_categories(names))
    if codes.min() < 0 or np.ptp(np.bincount(codes)):
        raise ValueError("strata must split the stimuli into groups of equal size.")
    return codes
