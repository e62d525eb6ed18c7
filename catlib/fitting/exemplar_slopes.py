"""Exact slopes for the commonest fits, those of one kind of exemplar learner."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..arrays import Array, Indices
from ..core.model import weights_or_ones
from ..inference.exemplar.loops import as_loop_input
from ..inference.exemplar.slopes import SLOPES, score_with_slopes
from ..models.dynamic_exemplar import DynamicExemplar
from ..models.exemplar import Exemplar
from .design import Batch, Design
from .parameters import Scalar
from .space import Space

_STEP = 1e-7
# Stands in for own answers of 0, from which there is still a slope.
_FAINT = 1e-100


def has_slopes(space: Space) -> bool:
    model, *others = space.base.kinds
    return (
        type(model) in (Exemplar, DynamicExemplar)
        and getattr(model, "pooling", "") == "sum"
        and not (others or space.base.guessers or model.rival_similarity)
        and all(each.setting in (*SLOPES, "attention") for each in space.parameters)
        # The slope along a background is by its log, and so says nothing at 0.
        and all(space.logs[at].all() for each, at in space.slots if each.setting == "background")
    )


class ExemplarSlopes:
    """The log probability of each of a design's responses at a point, and its slopes there."""

    def __init__(self, design: Design, batches: Sequence[Batch], space: Space) -> None:
        model: Any = space.base.kinds[0]
        self.space, self.model = space, model
        slots = {each.setting: slot for each, slot in space.slots}
        self.fixed = {name: getattr(model, name, 0.0) for name in SLOPES}
        own = "own_answers" in slots or self.fixed["own_answers"] > 0
        self.batches = [(batch, _trials(design, batch, own)) for batch in batches]
        self.attention = weights_or_ones(model.attention, len(design.features))
        with np.errstate(divide="ignore"):
            self.log_bias = np.log(weights_or_ones(model.bias, design.category_counts.max()))
        weights = len(design.features) if "attention" in slots else 0
        self.rows = np.empty((1 + len(SLOPES) + weights, len(design.answered)))
        self.of_attention = range(len(space))[slots.get("attention", slice(0))]
        self.of_settings = [
            (slot.start, SLOPES.index(each.setting), each)
            for each, slot in space.slots
            if isinstance(each, Scalar)
        ]
        self._last: tuple[bytes, list[float]] = b"", []

    def measure(self, point: Array) -> Array:
        """(responses,), until the next call."""
        values = self._values(point)
        self._last = point.tobytes(), values
        scaling, lapse, log_background, specificity, forgetting, own, *weights = values
        for batch, trials in self.batches:
            score_with_slopes(
                batch.training.pool,
                trials,
                batch.scored,
                self.rows,
                np.array(weights) if weights else self.attention,
                self.log_bias[: len(batch.categories)],
                (specificity, self.model.metric, self.model.decay),
                (scaling, lapse, log_background, forgetting, own or _FAINT),
            )
        return self.rows[0]

    def jacobian(self, point: Array) -> Array:
        """(coordinates, responses)"""
        if self._last[0] != point.tobytes():
            self.measure(point)
        here = self._last[1]
        chain = np.zeros((len(point), len(here)))
        for coordinate, row, each in self.of_settings:
            by_its_log = each.setting == "background"
            chain[coordinate, row] = 1.0 if by_its_log else here[row] if each.log else each.unit
        # One coordinate of attention moves every weight, and specificity too.
        for coordinate in self.of_attention:
            nearby = point.copy()
            step = _STEP if point[coordinate] + _STEP <= self.space.box[1, coordinate] else -_STEP
            nearby[coordinate] += step
            pairs = zip(self._values(nearby), here, strict=True)
            chain[coordinate] = [(new - old) / step if new != old else 0.0 for new, old in pairs]
        return chain @ self.rows[1:]

    def _values(self, point: Array) -> list[float]:
        """Each of `SLOPES`, and then the attention if it is free."""
        values: dict[str, Any] = self.fixed | {
            each.setting: value for each, value in self.space.values(point)
        }
        values["background"] = math.log(values["background"]) if values["background"] else -math.inf
        weights = values.pop("attention", ())
        return [*values.values(), *weights]


def _trials(design: Design, batch: Batch, stores_answers: bool) -> Indices:
    training = batch.training
    stored = training.self_labelled.labels if stores_answers else training.labels
    parts = training.items, stored, stored != training.labels, training.clock[:, :-1]
    columns = np.searchsorted(design.answered, batch.rows)
    return as_loop_input(np.array([*parts, design.responses[batch.rows], columns]), np.intp)
