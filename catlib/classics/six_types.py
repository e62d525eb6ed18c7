"""The six types of Shepard, Hovland & Jenkins (1961), as Nosofsky et al. (1994) ran them."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from ..arrays import Array, Indices
from ..core.model import Model
from ..core.training import Training
from ..data import datasets
from ..stimuli.classic import CUBE, SIX_TYPES
from .conditions import Conditions, has_fixed_attention
from .experiment import Claim, Outcome
from .procedures import chance_of_error, shuffled_passes

BLOCKS, BLOCK_SIZE = 16, 16


class SixTypes(Conditions):
    """Every way to split eight items into two fours. Values are (6 types, 16 blocks) of errors."""

    title = "Six types"
    citation = "Shepard, Hovland & Jenkins (1961)"
    feature_count = 3
    row_name, column_name = "type", "block"
    rows = ("I", "II", "III", "IV", "V", "VI")
    columns = range(1, BLOCKS + 1)

    def measure(self, model: Model[Any], learners: int, rng: np.random.Generator) -> Array:
        if not (self.attention_by_condition and has_fixed_attention(model)):
            return _errors(model, SIX_TYPES, learners, rng)
        models = (self.in_condition(model, CUBE, labels) for labels in SIX_TYPES)
        pairs = zip(models, SIX_TYPES, strict=True)
        return np.vstack([_errors(own, labels[None], learners, rng) for own, labels in pairs])

    def claims(self, outcome: Outcome) -> list[Claim]:
        one, two, *middle, six = outcome.summary
        return [
            Claim("I is easier than II", two - one),
            Claim("II is easier than III, IV and V", min(middle) - two),
            Claim("VI is the hardest", six - max(one, two, *middle)),
        ]

    def with_people(self, download: bool = True) -> Self:
        return replace(self, human=datasets.nosofsky1994(download=download).errors)


def _errors(model: Model[Any], types: Indices, learners: int, rng: np.random.Generator) -> Array:
    """(types, blocks): the mean error of learners of each of these labellings of the cube."""
    everyone, once = len(types) * learners, np.arange(len(CUBE))
    # A block shows each item twice. In the first, all are shown before any is repeated.
    first = shuffled_passes(once, 2, everyone, rng)
    items = np.hstack([first, shuffled_passes(np.tile(once, 2), BLOCKS - 1, everyone, rng)])
    labels = np.take_along_axis(np.repeat(types, learners, axis=0), items, axis=1)
    errors = chance_of_error(model, Training(CUBE, items, labels, 2), rng)
    by_trial = errors.reshape(len(types), learners, -1).mean(axis=1)
    return by_trial.reshape(-1, BLOCKS, BLOCK_SIZE).mean(axis=-1)
