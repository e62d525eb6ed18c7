"""Experiments with a category structure for each condition, between which attention may differ."""

from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np

from ..arrays import Array, Indices
from ..core.model import Model
from ..core.training import Training
from ..models.exemplar import Exemplar
from .experiment import Experiment

# Attention weights are tried in steps of a sixth, so that two or three features can be equal.
_PARTS = 6


@dataclass(frozen=True, eq=False)
class Conditions(Experiment):
    """Each row is a condition, with learners of its own.

    Attributes
    ----------
    attention_by_condition : a model whose attention is a fixed setting gets its `best_attention`
        in each condition. No weight is fitted to people.
    """

    attention_by_condition: bool = field(default=False, kw_only=True)

    def in_condition(self, model: Model[Any], stimuli: Array, labels: Indices) -> Model[Any]:
        """The model as it takes part in the condition with these labels."""
        if self.attention_by_condition and has_fixed_attention(model):
            return best_attention(model, stimuli, labels)
        return model


def has_fixed_attention(model: Model[Any]) -> bool:
    """Whether it weighs the features by a setting, which its trials do not move."""
    setting = model.declared().get("attention")
    # An exemplar model that forgets depends on order, but still never learns where to look.
    learns = model.order_matters and not isinstance(model, Exemplar)
    return setting is not None and setting.applies_to(model) and not learns


def best_attention(model: Model[Any], stimuli: Array, labels: Indices) -> Model[Any]:
    """The model with the attention that gets most of the taught items right (Nosofsky, 1984).

    Weights average 1, as they do by default. Of equally good ones, the most even are taken.
    """
    taught, features = np.flatnonzero(labels >= 0), stimuli.shape[1]
    training = Training(stimuli, taught[None], labels[None, taught], 2)

    def accuracy(candidate: Model[Any]) -> float:
        memory = candidate.remember(training, np.random.default_rng(0))
        answers = candidate.choose(candidate.recall(memory, stimuli[None, taught]))[0]
        return round(float(answers[np.arange(len(taught)), labels[taught]].mean()), 9)

    deals = [deal for deal in product(range(_PARTS + 1), repeat=features) if sum(deal) == _PARTS]
    deals.sort(key=lambda deal: sum(parts**2 for parts in deal))
    weights = np.array(deals) * features / _PARTS
    return max((model.replace(attention=each) for each in weights), key=accuracy)
