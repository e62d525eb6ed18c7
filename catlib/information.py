"""Information measures on labellings of the same items."""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, Indices


def variation_of_information(first: ArrayLike, second: ArrayLike) -> Array:
    """The distance between two partitions in bits (Meilă, 2003); names of labels do not matter.

    Parameters
    ----------
    first, second : (..., n) labels of any kind; leading axes broadcast

    Returns
    -------
    (...)
    """
    one, other = _as_codes(first), _as_codes(second)
    if one.shape[-1] != other.shape[-1]:
        raise ValueError(f"The partitions have {one.shape[-1]} and {other.shape[-1]} items.")
    joint = one * (other.max() + 1) + other
    return np.maximum(2 * _entropy(joint) - _entropy(one) - _entropy(other), 0).round(14)


def label_counts(codes: Indices, category_count: int) -> Indices:
    """How often each code from 0 occurs along the last axis: (..., n) to (..., k)."""
    rows = codes.reshape(-1, codes.shape[-1])
    cells = rows + category_count * np.arange(len(rows))[:, None]
    counts = np.bincount(cells.ravel(), minlength=len(rows) * category_count)
    return counts.reshape(*codes.shape[:-1], category_count)


def _as_codes(labels: ArrayLike) -> Indices:
    array = np.asarray(labels)
    if array.ndim == 0 or array.size == 0:
        raise ValueError("A partition needs a label for each of at least one item.")
    if array.dtype.kind in "iu" and array.min() >= 0 and array.max() < array.shape[-1]:
        return array.astype(np.intp)
    return np.unique(array, return_inverse=True)[1].reshape(array.shape)


def _entropy(codes: Indices) -> Array:
    size = codes.shape[-1]
    if codes.max() >= size:
        # Renumber within each row, so the table of counts is never wider than the row.
        ordered = np.sort(codes)
        codes = np.cumsum(np.diff(ordered, prepend=ordered[..., :1]) != 0, axis=-1)
    shares = np.arange(size + 1) / size
    terms = -shares * np.log2(np.maximum(shares, 1 / size))
    return terms[label_counts(codes, int(codes.max()) + 1)].sum(axis=-1)
