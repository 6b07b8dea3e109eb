"""Random sizes and random processes. Times are in days."""

from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from stream_ops.compiled import Array

Range: TypeAlias = tuple[float, float]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    """A size of which only the order of magnitude is known."""
    return float(low * (high / low) ** rng.random())


def either_sign(rng: Generator) -> float:
    return 1.0 if rng.random() < 0.5 else -1.0


def befalls(rng: Generator, share: float) -> bool:
    """A share of zero draws nothing, so a seed gives the same slopes as if it did not exist."""
    return share > 0 and rng.random() < share


def lagged(inflow: Array, step_days: float, memory_days: float) -> Array:
    """A linear store: it follows `inflow`, late by about `memory_days`."""
    kept = np.exp(-step_days / memory_days)
    return np.asarray(lfilter([1 - kept], [1, -kept], inflow))


def wander(rng: Generator, count: int, step_days: float, memory_days: float) -> Array:
    """A stationary Ornstein-Uhlenbeck process of unit variance."""
    kept = np.exp(-step_days / memory_days)
    shocks = rng.standard_normal(count)
    shocks[1:] *= np.sqrt(1 - kept**2)
    return np.asarray(lfilter([1.0], [1, -kept], shocks))


def swell(rng: Generator, count: int, step_days: float, memory_days: float) -> Array:
    """Like `wander`, but smooth: what has begun to rise goes on rising for a while."""
    kept = np.exp(-step_days / memory_days)
    rough = wander(rng, count, step_days, memory_days)
    smooth, _ = lfilter([1 - kept], [1, -kept], rough, zi=[kept * rough[0] / 2])
    return np.asarray(smooth * (1 + kept) / np.sqrt(1 + kept**2))
