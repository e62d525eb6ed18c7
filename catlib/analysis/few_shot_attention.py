"""The attention with which an exemplar model best classifies the items that it was taught."""

import math

import numpy as np

from ..arrays import Array, Indices
from ..compiled import compiled
from ..distance_loops import as_loop_input
from ..training import Training
from .few_shot_lessons import MAX_CELLS

# Where categories can be told apart perfectly the likeliest specificity is infinite, so attention
# is fitted at this one.
_SPECIFICITY = 2.0
_STEPS = 60


def fitted_attention(training: Training, spread: float) -> Array:
    """(b, d): the attention weights, summing to d, under which each lesson's labels are likeliest.

    Each item is classified from the other stimuli (Nosofsky, 1986), unless it is alone in its
    category. With nothing to classify, attention stays even.
    """
    count, width = training.items.shape[1], training.feature_count
    if count**2 * width > MAX_CELLS:
        raise ValueError(f"Training items squared x features must be at most {MAX_CELLS:,}.")
    scale = _SPECIFICITY / spread
    weights = [
        _ascend(as_loop_input(scale * stimuli[labels >= 0]), labels[labels >= 0].astype(np.intp))
        for stimuli, labels in training.each()
    ]
    return width * np.array(weights)


@compiled
def _ascend(stimuli: Array, labels: Indices) -> Array:
    """Exponentiated gradient ascent, which stays on the simplex."""
    width = stimuli.shape[1]
    weights = np.full(width, 1 / width)
    for step in range(_STEPS):
        slopes = _slopes(stimuli, labels, weights)
        steepest = max(slopes)
        rate, total = 0.8 * 0.9**step / max(steepest - min(slopes), 1e-9), 0.0
        for feature in range(width):
            weights[feature] *= math.exp(rate * (slopes[feature] - steepest))
            total += weights[feature]
        for feature in range(width):
            weights[feature] /= total
    return weights


@compiled
def _slopes(stimuli: Array, labels: Indices, weights: Array) -> Array:
    """Of the mean log likelihood: the expected gap to any other item, less that to its own kin."""
    count, width = stimuli.shape
    slopes, distances, classified = np.zeros(width), np.zeros(count), 0
    for item in range(count):
        nearest = nearest_kin = math.inf
        for other in range(count):
            distance = 0.0
            for feature in range(width):
                distance += weights[feature] * abs(stimuli[item, feature] - stimuli[other, feature])
            distances[other] = distance or math.inf
            nearest = min(nearest, distances[other])
            if labels[other] == labels[item]:
                nearest_kin = min(nearest_kin, distances[other])
        if nearest_kin == math.inf:
            continue
        classified += 1
        for only_kin, least in ((False, nearest), (True, nearest_kin)):
            gaps, total = np.zeros(width), 0.0
            for other in range(count):
                if labels[other] == labels[item] or not only_kin:
                    similarity = math.exp(least - distances[other])
                    total += similarity
                    for feature in range(width):
                        gap = abs(stimuli[item, feature] - stimuli[other, feature])
                        gaps[feature] += similarity * gap
            for feature in range(width):
                slopes[feature] += (-1 if only_kin else 1) * gaps[feature] / total
    for feature in range(width):
        slopes[feature] /= max(classified, 1)
    return slopes
