"""The slow trend of a displacement record, and its continuation (reservoir paper, section 3.1)."""

import numpy as np
from scipy.linalg import solveh_banded

from stream_ops.compiled import Array

SMOOTHNESS = 100.0
LEVEL_GAIN, SLOPE_GAIN = 0.99, 0.98
"""The paper's alpha and beta, section 4.1."""


def hodrick_prescott(series: Array) -> Array:
    """The trend of each row of [n, months]. A row may begin with NaN, and its trend then does too.

    Every value of a row shapes all of its trend, so a forecast may filter only its own past.

    >>> hodrick_prescott(np.array([[np.nan, 1, 2, 3, 4]])).round(6).tolist()
    [[nan, 1.0, 2.0, 3.0, 4.0]]
    """
    trend = np.array(series, np.float64)
    lengths = np.isfinite(trend[:, ::-1]).cumprod(axis=1).sum(axis=1)
    for length in np.unique(lengths[lengths > 2]):
        # The identity plus the penalty on second differences, by its three upper diagonals.
        bends, bands = np.full(length - 2, SMOOTHNESS), np.zeros((3, length))
        bands[0, 2:] = bends
        bands[1, 1:] = np.convolve(bends, [-2, -2])
        bands[2] = 1 + np.convolve(bends, [1, 4, 1])
        rows = lengths == length
        trend[rows, -length:] = solveh_banded(bands, trend[rows, -length:].T).T
    return trend


def smoothed_ahead(trend: Array, leads: Array) -> Array:
    """Holt's double exponential smoothing: each row of [n, months] continued, as [n, leads].

    >>> smoothed_ahead(np.array([[np.nan, 0, 2, 4, 6, 8]]), np.array([1, 3])).round(2).tolist()
    [[10.0, 14.0]]
    """
    level, slope = trend[:, 0], np.zeros(len(trend))
    for value in trend.T:
        level = np.where(np.isnan(level), value, level)
        updated = LEVEL_GAIN * value + (1 - LEVEL_GAIN) * (level + slope)
        slope = np.nan_to_num(SLOPE_GAIN * (updated - level) + (1 - SLOPE_GAIN) * slope)
        level = updated
    return np.asarray(level[:, None] + slope[:, None] * leads)
