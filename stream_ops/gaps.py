"""Filling a long gap by ARIMA, once the reading that closes it has come.

The increments before the gap are fitted with an ARIMA(2,1,0) model with drift, and its forecast is
conditioned on arriving at the closing value. A slope that was slowing when the sensor stopped is
so given most of its movement early in the gap.
"""

import numpy as np
from scipy.linalg import solve_toeplitz

from stream_ops.compiled import Array

LONG_GAP_STEPS = 5
"""Shorter gaps are filled along a line."""
LEAST_HISTORY = 16
ORDER = 2


def fill_long_gap(before_mm: Array, closing_mm: float, missing: int) -> Array:
    """The `missing` values between the end of `before_mm` and `closing_mm`."""
    increments = np.diff(before_mm)
    drift, steps = increments.mean(), missing + 1
    departures = increments - drift
    coefficients = yule_walker(departures) if departures.std() > 1e-6 else np.zeros(ORDER)
    forecast = before_mm[-1] + np.cumsum(_continued(departures, coefficients, steps) + drift)

    # Each value takes the share of the miss that its error has in common with the last one's.
    response = np.cumsum([1, *_continued(np.eye(ORDER)[-1], coefficients, missing)])
    shared = np.convolve(response, response[::-1])[:steps]
    filled: Array = forecast + (closing_mm - forecast[-1]) * shared / shared[-1]
    return filled[:-1]


def yule_walker(departures: Array) -> Array:
    """As statsmodels gives it, whose import alone would cost every start a second and 80 MB."""
    covariances = np.correlate(departures, departures, "full")[len(departures) - 1 :]
    return np.asarray(solve_toeplitz(covariances[:ORDER], covariances[1 : ORDER + 1]))


def _continued(series: Array, coefficients: Array, steps: int) -> Array:
    values = list(series[-ORDER:])
    for _ in range(steps):
        values.append(coefficients @ values[: -ORDER - 1 : -1])
    return np.array(values[ORDER:])
