"""Distance in a psychological space, and sums of similarities in log space."""

import numpy as np
from array_api_compat import array_namespace

from .arrays import Array, Tensor

# A sum of exponentials below this has lost digits to underflow.
_SMALLEST_EXACT_SUM = 1e-280


def minkowski(probes: Tensor, points: Tensor, attention: Tensor, metric: float) -> Tensor:
    """Weighted Minkowski distances, with the weights inside the root (Nosofsky, 1986).

    Parameters
    ----------
    probes : (..., m, d)
    points : (..., n, d)
    attention : (d,)
    metric : 1 is city-block and 2 is Euclidean

    Returns
    -------
    (..., m, n)
    """
    xp = array_namespace(probes, points)
    total: Tensor = 0.0
    for feature in range(probes.shape[-1]):
        gap = xp.abs(probes[..., :, None, feature] - points[..., None, :, feature])
        total = total + attention[feature] * (gap if metric == 1 else gap**metric)
    return total if metric == 1 else total ** (1 / metric)


def log_weighted_sums(log_terms: Array, weights: Array) -> Array:
    """log(weights @ exp(log_terms)), exact however far apart the terms are.

    Parameters
    ----------
    log_terms : (b, n, m)
    weights : (b, r, n), none negative

    Returns
    -------
    (b, r, m), with -inf where a row of weights is all 0
    """
    peak = log_terms.max(axis=1, keepdims=True, initial=-1e300)
    sums = weights @ np.exp(log_terms - peak)
    with np.errstate(divide="ignore"):
        result = np.log(sums)
        result += peak
        if sums.min(initial=1) < _SMALLEST_EXACT_SUM:
            lost = (sums < _SMALLEST_EXACT_SUM) & weights.any(axis=-1, keepdims=True)
            batch, row, column = np.nonzero(lost)
            terms = log_terms[batch, :, column] + np.log(weights[batch, row])
            result[batch, row, column] = np.logaddexp.reduce(terms, axis=-1)
    return result
