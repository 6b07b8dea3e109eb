"""Arithmetic on rows of monthly values, in which NaN is a month that is not known."""

import numpy as np

from stream_ops.compiled import Array


def mean(values: Array, weights: Array | float = 1.0, otherwise: Array | float = np.nan) -> Array:
    """Along the last axis, of the values that are known."""
    known = np.isfinite(values)
    total = (known * weights).sum(axis=-1)
    summed = (np.where(known, values, 0.0) * weights).sum(axis=-1)
    return np.where(total > 0, summed / np.maximum(total, 1e-30), otherwise)


def earlier(series: Array, months: int = 1) -> Array:
    """At each month, the value of so many months before."""
    return np.pad(series[:, :-months], ((0, 0), (months, 0)), constant_values=np.nan)


def held(level_m: Array) -> Array:
    """Each unknown level as the last one known. Before the first, as the first."""
    known = np.isfinite(level_m)
    last = np.maximum.accumulate(known * np.arange(level_m.shape[1]), axis=1)
    return np.take_along_axis(level_m, np.maximum(last, known.argmax(axis=1)[:, None]), 1)
