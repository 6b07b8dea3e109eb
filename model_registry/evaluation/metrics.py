"""The papers' measures of error, and the test of whether two forecasters differ.

Pairs with a value missing are left out. A measure that is not defined on what remains is NaN.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from stream_ops.compiled import Array

SIGNIFICANCE = 0.01
"""The rainfall paper's level, section 3.4.2."""

RAPID_FROM_PERCENTILE = 10


def rmse(observed: ArrayLike, predicted: ArrayLike) -> float:
    truth, forecast = _known(observed, predicted)
    return math.sqrt(np.mean((forecast - truth) ** 2)) if len(truth) else math.nan


def mae(observed: ArrayLike, predicted: ArrayLike) -> float:
    truth, forecast = _known(observed, predicted)
    return float(np.mean(np.abs(forecast - truth))) if len(truth) else math.nan


def r2(observed: ArrayLike, predicted: ArrayLike) -> float:
    """The share of the observations' variance that the forecast accounts for."""
    truth, forecast = _known(observed, predicted)
    if not len(truth) or np.ptp(truth) == 0:
        return math.nan
    return float(1 - np.mean((forecast - truth) ** 2) / np.var(truth))


def merdp(observed: ArrayLike, predicted: ArrayLike, velocity: ArrayLike | None = None) -> float:
    """Mean error of the rapid displacement period, for one station (rainfall paper, equation 6).

    RMSE'(v) is the RMSE of the forecasts during which the slope moved at v or faster, in either
    direction. MERDP is its mean over v, from the 10th percentile of those speeds to the highest.
    The unit of `velocity` does not matter, so where `observed` is movement over one lead, it
    serves as the velocity.

    >>> merdp([0, 0, 1, 4], [0, 0, 1, 4])
    0.0
    >>> merdp([0, 0, 4], [9, 9, 2])  # Only the error on the move counts.
    2.0
    """
    truth, forecast, speed = _known(observed, predicted, observed if velocity is None else velocity)
    if not len(truth):
        return math.nan
    order = np.argsort(np.abs(speed))
    speed, squared = np.abs(speed[order]), (forecast - truth)[order] ** 2
    # RMSE' is a staircase with a step at each sample, so the integral is an exact sum.
    from_here_on = np.sqrt(np.cumsum(squared[::-1]) / np.arange(1, len(speed) + 1))[::-1]
    slowest = np.percentile(speed, RAPID_FROM_PERCENTILE)
    widths = np.diff(np.maximum(speed, slowest), prepend=slowest)
    if not widths.any():
        return float(from_here_on[np.searchsorted(speed, speed[-1])])
    return float(np.average(from_here_on, weights=widths))


def wilcoxon_p(first: ArrayLike, second: ArrayLike) -> float:
    """Two-sided p of the paired signed-rank test. Equal pairs are dropped, as Wilcoxon did."""
    ours, theirs = _known(first, second)
    if not len(ours):
        return math.nan
    differences = (ours - theirs)[ours != theirs]
    return float(stats.wilcoxon(differences).pvalue) if len(differences) else 1.0


def _known(*series: ArrayLike) -> Array:
    together = np.stack([np.asarray(values, np.float64).ravel() for values in series])
    return np.asarray(together[:, np.isfinite(together).all(axis=0)])
