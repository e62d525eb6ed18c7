"""Closed-form variational inference for HDP-PPCA: coordinate ascent, with moves between optima.

The search uses no randomness, so the same stimuli and settings always give the same answer.
"""

import math
from collections.abc import Callable
from contextlib import nullcontext
from typing import Self

import numpy as np

from ...arrays import Array, Indices
from ..interrupts import interrupts_held
from ..threads import one_blas_thread
from .components import best_factors, least_gain, regroup, search_components
from .equations import Factors
from .factors import assign, break_sticks
from .moves import Move, Problem, SearchState, apply_moves, compatible, deletes, merges, splits
from .ordering import rearranged, standard_order
from .summary import summarize
from .updates import HORIZON, refine

#: The most clusters that the search makes, beside those that have labels.
MAX_CLUSTERS = 200
# A search of more items starts from a search of a sample of them.
_MOST_ITEMS_FROM_SCRATCH = 3000
_SAMPLED_SHARE = 1 / 12
# Sizes at which one BLAS thread is up to three times as fast as two.
_CONTENDED_CELLS = range(2**13, 2**23)
_FIRST_CLUSTERS = 16
_MOST_SWEEPS = 200
_MOST_MOVES = 300
# The shares of `_FIRST_CLUSTERS` to start from. Unless items are few, two that agree are enough.
_START_SHARES = (1, 0.5, 0.72, 0.37, 0.27)
_CELLS_FOR_STARTS = 2000
_FEW_ITEMS = 64
_SAME_OPTIMUM = 0.1


def fit(problem: Problem) -> tuple[SearchState, list[float]]:
    """The best state found, and the ELBO after each sweep and accepted move on the way to it.

    Which optimum a search reaches can turn on the order of the items or the features, or on their
    last digits. So it is given them rounded, in an order that follows from their values.
    """
    items, features = standard_order(problem.stimuli, problem.labels)
    stimuli = rearranged(problem.stimuli, items, features)
    (shares, _, factors), trace = fit_as_given(
        Problem(stimuli, problem.labels[items], problem.named, problem.priors)
    )
    shares, back = shares.take(items.argsort(), axis=1), features.argsort()
    factors = factors._replace(
        means=factors.means.take(back, axis=1), components=factors.components.take(back, axis=1)
    )
    return SearchState(shares, summarize(problem.stimuli, shares), factors), trace


@interrupts_held()  # Once for the whole search is cheaper than once for each of its loops.
def fit_as_given(problem: Problem) -> tuple[SearchState, list[float]]:
    """`fit`, with the items and the features in the order that they came in."""
    free = int(np.count_nonzero(problem.labels < 0))
    if not free:
        state = first_state(problem, one_hot(problem.labels))
        return state, [state.factors.elbo]
    with one_blas_thread() if problem.stimuli.size in _CONTENDED_CELLS else nullcontext():
        return _search(problem, free)


def _search(problem: Problem, free: int) -> tuple[SearchState, list[float]]:
    if free > _MOST_ITEMS_FROM_SCRATCH:
        best = _Search(problem, _state_from_sample(problem), patience=0).run()
        return best.state, best.trace
    # Few items leave many near-equal optima, but then more starts cost little.
    most = min(math.ceil(free / 2), _FIRST_CLUSTERS)
    shares = _START_SHARES[: max(_CELLS_FOR_STARTS // problem.stimuli.size, 1)]
    searches: list[_Search] = []
    for clusters in dict.fromkeys(math.ceil(most * share) for share in shares):
        start = first_state(problem, seed_clusters(problem, clusters))
        searches.append(_Search(problem, start, patience=2).run())
        elbos = [search.trace[-1] for search in searches]
        if len(elbos) == 2 and free >= _FEW_ITEMS and abs(elbos[0] - elbos[1]) < _SAME_OPTIMUM:
            break
    best = max(searches, key=lambda search: search.trace[-1])
    return best.state, best.trace


def first_state(problem: Problem, responsibilities: Array) -> SearchState:
    """The best factors for these responsibilities (K, n)."""
    summary = summarize(problem.stimuli, responsibilities)
    factors = best_factors(summary, problem.priors, problem.stimuli.size)
    return SearchState(responsibilities, summary, factors)


def sweep(problem: Problem, factors: Factors, sizes: Array) -> SearchState:
    """One round of coordinate ascent, from the factors of clusters with these sizes."""
    log_weights = break_sticks(sizes, problem.priors.concentration)[0]
    responsibilities = assign(problem.stimuli, problem.labels, factors, log_weights)
    summary = summarize(problem.stimuli, responsibilities)
    return SearchState(
        responsibilities, summary, refine(summary, factors, problem.priors, 1, 0.0, -math.inf)
    )


def one_hot(clusters: Indices) -> Array:
    """(K, n) responsibilities that put each item wholly in its cluster, with none left empty."""
    return (np.flatnonzero(np.bincount(clusters))[:, None] == clusters).astype(float)


def seed_clusters(problem: Problem, count: int) -> Array:
    """Responsibilities from the labels, and from k-means on the other items."""
    clusters, free = problem.labels.copy(), problem.labels < 0
    if count:
        stimuli = problem.stimuli[free]
        squares = np.einsum("nd,nd->n", stimuli, stimuli)
        # Each seed is the item farthest from those before it.
        distances, nearest = np.full(len(stimuli), np.inf), np.zeros(len(stimuli), np.int64)
        for cluster in range(count):
            seed = (distances if cluster else squares).argmax()
            to_seed = squares + squares[seed] - 2 * (stimuli @ stimuli[seed])
            nearest[to_seed < distances] = cluster
            distances = np.minimum(distances, to_seed)
        for _ in range(3):
            members = one_hot(nearest)
            centers = members @ stimuli / members.sum(axis=1, keepdims=True)
            nearest = (stimuli @ centers.T - (centers**2).sum(axis=1) / 2).argmax(axis=1)
        clusters[free] = problem.named + nearest
    return one_hot(clusters)


def _state_from_sample(problem: Problem) -> SearchState:
    count = len(problem.stimuli)
    share = max(_SAMPLED_SHARE, _MOST_ITEMS_FROM_SCRATCH / 2 / count)
    # Steps of the golden ratio sample evenly, whatever blocks or cycles the rows come in.
    chosen = np.arange(count) * (math.sqrt(5) - 1) / 2 % 1 < share
    chosen[np.unique(problem.labels, return_index=True)[1]] = True
    sample = problem._replace(stimuli=problem.stimuli[chosen], labels=problem.labels[chosen])
    state = fit_as_given(sample)[0]
    return sweep(problem, state.factors, state.summary.sizes)


class _Search:
    """Climbs from one start. Of each kind of move it tries `patience` that do not seem to pay."""

    def __init__(self, problem: Problem, state: SearchState, patience: int) -> None:
        self.problem, self.state, self.patience = problem, state, patience
        self.tolerance = least_gain(problem.stimuli.size)
        self.trace = [state.factors.elbo]

    def run(self) -> Self:
        self._climb(2)
        for _ in range(_MOST_MOVES):
            if any(
                self._try_together(kind(self.problem, self.state)) for kind in (merges, deletes)
            ):
                self._climb(1)
                continue
            self._climb(10)
            self._search_components()
            if not any(self._try_each(kind) for kind in (merges, splits, deletes)):
                break
            self._climb(2)
        self._climb(_MOST_SWEEPS)
        return self

    def _keep(self, state: SearchState) -> None:
        self.state = state
        self.trace.append(state.factors.elbo)

    def _climb(self, sweeps: int) -> None:
        for _ in range(sweeps):
            self._keep(sweep(self.problem, self.state.factors, self.state.summary.sizes))
            if self.trace[-1] - self.trace[-2] < self.tolerance:
                break

    def _search_components(self) -> None:
        _, summary, factors = self.state
        factors = search_components(summary, factors, self.problem.priors, self.tolerance)
        self._keep(self.state._replace(factors=factors))

    def _try_together(self, moves: list[Move]) -> bool:
        """Try at once all the moves that seem to pay, and then fewer and fewer of them."""
        chosen = compatible(move for move in moves if move.gain > 0)
        while chosen and not self._try(chosen):
            chosen = chosen[: len(chosen) // 3]
        return bool(chosen)

    def _try_each(self, kind: Callable[[Problem, SearchState], list[Move]]) -> bool:
        room = self.problem.named + MAX_CLUSTERS - len(self.state.responsibilities)
        moves = kind(self.problem, self.state)[: room if kind is splits else None]
        return self._try_together(moves) or any(
            self._try([move]) for move in moves[: self.patience]
        )

    def _try(self, moves: list[Move]) -> bool:
        problem, target = self.problem, self.trace[-1] + self.tolerance
        responsibilities, owners = apply_moves(problem, self.state, moves)
        if not len(responsibilities):
            # Clusters that overlap each seem worth deleting, but some cluster must hold the items.
            return False
        summary = summarize(problem.stimuli, responsibilities)
        start = regroup(summary, owners, self.state.factors.precisions, problem.priors)
        factors = refine(summary, start, problem.priors, 3, self.tolerance, -math.inf)
        trial, gain = SearchState(responsibilities, summary, factors), math.inf
        for _ in range(_MOST_SWEEPS):
            elbo = trial.factors.elbo
            if elbo > target:
                self._keep(trial)
                return True
            if not elbo + HORIZON * gain > target:
                break
            trial = sweep(problem, trial.factors, trial.summary.sizes)
            gain = trial.factors.elbo - elbo
        return False
