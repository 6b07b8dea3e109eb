"""The maximal information coefficient, by the approximation that defines it in practice.

Reshef et al., "Detecting novel associations in large data sets", Science 334 (2011). One axis is
cut into equal shares, and the other wherever that gives the most mutual information.
"""

import math

import numpy as np
from scipy.special import xlogy

from stream_ops.compiled import Array

CELLS_EXPONENT = 0.6
CLUMPS_A_COLUMN = 15


def mic(x: Array, y: Array) -> float:
    """From 0 for no association to 1 for a noiseless function.

    >>> round(mic(np.arange(40), (np.arange(40) - 19.5) ** 2), 6)
    1.0
    """
    most_cells = max(len(x) ** CELLS_EXPONENT, 4)
    return max(
        _best_grid(along, across, rows, int(most_cells / rows))
        for along, across in ((x, y), (y, x))
        for rows in range(2, int(most_cells / 2) + 1)
    )


def _best_grid(x: Array, y: Array, rows: int, most_columns: int) -> float:
    _, tie, ties = np.unique(y, return_inverse=True, return_counts=True)
    row = _equal_shares(ties, rows)[tie]
    if row.max() == 0:
        return 0.0
    edges = _column_edges(x, row, CLUMPS_A_COLUMN * most_columns)
    # The count in each row of a column from one edge to another, and the entropy that it leaves.
    counts = (edges[None] - edges[:, None]).clip(min=0)
    totals = counts.sum(axis=2)
    left = xlogy(totals, totals) - xlogy(counts, counts).sum(axis=2)
    left[np.tril_indices(len(edges), -1)] = np.inf
    least, best = left[0], 0.0
    for columns in range(2, most_columns + 1):
        least = (least[:, None] + left).min(axis=0)
        information = (left[0, -1] - least[-1]) / len(x)
        best = max(best, information / math.log(min(columns, row.max() + 1)))
    return float(best)


def _column_edges(x: Array, row: Array, most: int) -> Array:
    """At each place where a column may end, the count so far in each row.

    No best grid cuts a clump: a run of points in one row, or points of equal x.
    """
    _, tie = np.unique(x, return_inverse=True)
    counts = np.zeros((tie.max() + 1, row.max() + 1))
    np.add.at(counts, (tie, row), 1)
    is_pure = (counts > 0).sum(axis=1) == 1
    only_row = np.where(is_pure, counts.argmax(axis=1), -1 - np.arange(len(counts)))
    so_far = counts.cumsum(axis=0)[_is_last(only_row)]
    if len(so_far) > most:
        so_far = so_far[_is_last(_equal_shares(np.diff(so_far.sum(axis=1), prepend=0), most))]
    return np.pad(so_far, ((1, 0), (0, 0)))


def _is_last(labels: Array) -> Array:
    return np.append(labels[1:] != labels[:-1], True)


def _equal_shares(sizes: Array, bins: int) -> Array:
    """The bin of each group of points, for bins as even as can be with no group parted."""
    chosen, current, in_current, left = [], 0, 0, sizes.sum()
    wanted = left / bins
    for size in sizes.tolist():
        if in_current and abs(in_current + size - wanted) >= abs(in_current - wanted):
            current, in_current = current + 1, 0
            wanted = left / (bins - current)
        chosen.append(current)
        in_current, left = in_current + size, left - size
    return np.array(chosen)
