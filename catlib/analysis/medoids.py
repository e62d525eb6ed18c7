"""k-medoids clustering of category structures under variation of information."""

import numpy as np

from ..arrays import Array, Indices

# Counts are made a block at a time, so that they stay in the processor's cache.
_BLOCK_CELLS = 2**16


def pairwise_variation(first: Indices, second: Indices) -> Array:
    """`variation_of_information` between all pairs of rows, without an (n, m, s) array.

    Parameters
    ----------
    first : (n, s) category codes
    second : (m, s)

    Returns
    -------
    (n, m) bits
    """
    size = first.shape[1]
    shares = np.arange(size + 1) / size
    terms = -shares * np.log2(np.maximum(shares, 1 / size))
    # Single precision counts exactly, and multiplies far faster than integers.
    ours, theirs = (
        (rows == np.unique(rows)[:, None, None]).astype(np.float32) for rows in (first, second)
    )
    own, other = (terms[side.sum(axis=-1).astype(np.intp)].sum(axis=0) for side in (ours, theirs))
    columns, distances = theirs.reshape(-1, size).T.copy(), np.empty((len(first), len(second)))
    step = max(_BLOCK_CELLS // (len(ours) * columns.shape[1]), 1)
    for start in range(0, len(first), step):
        block = slice(start, start + step)
        shared = (ours[:, block] @ columns).astype(np.intp)
        joint = terms.take(shared).sum(axis=0).reshape(-1, *theirs.shape[:2]).sum(axis=1)
        # Rounding makes equal distances equal, so that ties break the same way everywhere.
        distances[block] = np.abs((2 * joint - own[block, None] - other).round(10))
    return distances


def k_medoids(distances: Array, count: int) -> Indices:
    """Rows that leave a low total distance from every row to the nearest of them.

    They are chosen greedily, then exchanged until no single exchange helps (the PAM algorithm).

    Parameters
    ----------
    distances : (n, n)

    Returns
    -------
    (count,), or fewer if fewer rows differ
    """
    medoids: list[int] = []
    nearest = np.full(len(distances), np.inf)
    while len(medoids) < count and nearest.any():
        medoids.append(int(np.minimum(distances, nearest).sum(axis=1).argmin()))
        nearest = np.minimum(nearest, distances[medoids[-1]])
    chosen = np.array(medoids)
    while len(chosen) > 1:
        nearest, second = np.sort(distances[chosen], axis=0)[:2]
        members = distances[chosen].argmin(axis=0)[:, None] == np.arange(len(chosen))
        # Only a removed medoid's members fall back on their second nearest, so one matrix product
        # prices every exchange of a medoid for a row.
        with_row = np.minimum(distances, nearest)
        totals = (np.minimum(distances, second) - with_row) @ members
        totals += with_row.sum(axis=1, keepdims=True)
        row, place = np.unravel_index(totals.argmin(), totals.shape)
        if totals[row, place] > nearest.sum() - 1e-7:
            break
        chosen[place] = row
    return chosen
