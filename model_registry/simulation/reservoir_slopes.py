"""Monthly records of many slopes beside reservoirs, for a model to learn what such slopes do.

A site has a few dozen monthly readings and three or four wet seasons, too few to learn from alone.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from stream_ops.compiled import Array

_STEPS = 6  # In a month.
_YEAR = 12 * _STEPS
_SPIN_UP_MONTHS = 12


class MonthlyRecords(NamedTuple):
    """[slopes, months]. Column 0 is a January. A driver that is not measured is NaN."""

    displacement_mm: Array
    rain_mm: Array
    reservoir_m: Array


def simulate_reservoir_slopes(slopes: int, years: int, seed: int) -> MonthlyRecords:
    rng = np.random.default_rng(seed)
    year = np.arange((years + 1) * _YEAR) / _YEAR
    wettest = rng.random((slopes, 1))
    rain_mm = _rain_mm(rng, year - wettest)
    # Most are drawn down ahead of the floods. Others, for irrigation or power, at any season.
    lead = np.where(_some(rng, slopes, 0.75), rng.normal(0.06, 0.03, (slopes, 1)), 0.0)
    lowest = np.where(lead == 0, rng.random((slopes, 1)), wettest - lead)
    level_m = _level_m(rng, year - lowest + 2)
    has_reservoir = _some(rng, slopes, 0.88)
    velocity = _velocity(rng, rain_mm, level_m, has_reservoir, year)

    def by_month(series: Array) -> Array:
        return series.reshape(slopes, -1, _STEPS)[:, _SPIN_UP_MONTHS:]

    moved = by_month(velocity).mean(axis=2)
    moved *= np.exp(_uniform(rng, slopes, 0.03, 0.25) * rng.normal(size=moved.shape))
    pace_mm = np.exp(_uniform(rng, slopes, 1, 4)) * _some(rng, slopes, 0.96)
    # Part of a survey's error is its own, and part lasts for months.
    lasting = _uniform(rng, slopes, 0, 1.2) * _wander(rng, moved.shape, 3)
    noise_mm = np.exp(_uniform(rng, slopes, -0.7, 2)) * (rng.standard_t(6, moved.shape) + lasting)
    levels_m = by_month(level_m)
    stated_m = np.where(_some(rng, slopes, 0.6), levels_m.mean(axis=2), levels_m[..., -1])
    return MonthlyRecords(
        np.cumsum(pace_mm * moved, axis=1) + noise_mm,
        np.where(_some(rng, slopes, 0.92), by_month(rain_mm).sum(axis=2), np.nan),
        np.where(has_reservoir & _some(rng, slopes, 0.96), stated_m, np.nan),
    )


def _rain_mm(rng: Generator, season: Array) -> Array:
    slopes = len(season)
    wetness = np.exp(_uniform(rng, slopes, 0.3, 1.4) * np.cos(2 * np.pi * season))
    return np.asarray(12 * wetness * rng.gamma(0.8, 1 / 0.8, season.shape))


def _level_m(rng: Generator, season: Array) -> Array:
    """A rule curve with its low point at whole `season`s, kept a little differently each year."""
    slopes = len(season)
    when = season + _uniform(rng, slopes, 0.01, 0.04) * _wander(rng, season.shape, _YEAR / 3)
    phase = when % 1
    low_for, filling = _uniform(rng, slopes, 0.1, 0.3), _uniform(rng, slopes, 0.1, 0.25)
    slow, fast = _uniform(rng, slopes, 0.2, 0.35), _uniform(rng, slopes, 0.08, 0.16)
    fast_share = _uniform(rng, slopes, 0.3, 0.7)
    fullness = (
        ((phase - low_for) / filling).clip(0, 1)
        - (1 - fast_share) * ((phase - 1 + fast + slow) / slow).clip(0, 1)
        - fast_share * ((phase - 1 + fast) / fast).clip(0, 1)
    )
    floods = _uniform(rng, slopes, 0.03, 0.2) * _wander(rng, season.shape, _STEPS).clip(min=0)
    # New reservoirs are raised to their full height in stages.
    is_early = _some(rng, slopes, 0.4) & (np.floor(when) < rng.integers(3, 7, (slopes, 1)))
    height = np.where(is_early, _uniform(rng, slopes, 0.3, 0.7), 1.0)
    swing_m = _uniform(rng, slopes, 10, 40)
    return np.asarray(100 + swing_m * (height * fullness + floods * (1 - fullness)))


def _velocity(
    rng: Generator, rain_mm: Array, level_m: Array, has_reservoir: Array, year: Array
) -> Array:
    """Creep, and sliding while the load of water is above a threshold. Its mean is about 1."""
    slopes, shape = len(rain_mm), rain_mm.shape
    seepage = _lagged(level_m, np.exp(_uniform(rng, slopes, 0.9, 2.8))) - level_m
    # A low lake no longer props the toe. On some slopes it is a high one that lifts it.
    is_buoyed = _some(rng, slopes, 0.1)
    unpropped = np.where(is_buoyed, 2.0, -1.0) * _standard(level_m)
    soaked_mm = rain_mm * rng.lognormal(0, 0.4, shape)
    soaking = _lagged(soaked_mm, np.exp(_uniform(rng, slopes, 0.7, 2.4)))
    shares = rng.dirichlet([1.5, 1.5, 1.8], (slopes, 1)).transpose(2, 0, 1)
    lake = shares[0] * _standard(seepage) + shares[1] * unpropped
    load = _standard(has_reservoir * lake + shares[2] * _standard(soaking))
    load += _uniform(rng, slopes, 0, 0.35) * _wander(rng, shape, 8)
    excess = np.logaddexp(0, 6 * (load - _uniform(rng, slopes, 0.1, 1.3)))
    sliding = _lagged(excess ** _uniform(rng, slopes, 1, 2), _uniform(rng, slopes, 0.5, 4))
    sliding /= sliding.mean(axis=1, keepdims=True)
    creep = _uniform(rng, slopes, 0, 1) * np.where(_some(rng, slopes, 0.2), 1.0, 0.2)
    mobility = _uniform(rng, slopes, 0.05, 0.5) * _wander(rng, shape, _YEAR)
    mobility += rng.normal(0, 0.1, (slopes, 1)) * (year - year.mean())
    # Monitoring often begins because a first filling has woken the slope, which then settles.
    woken = year - _uniform(rng, slopes, 0.5, 3)
    waking = _some(rng, slopes, 0.4) * _uniform(rng, slopes, 1, 8) * (woken > 0)
    mobility += np.log1p(waking * np.exp(-woken / _uniform(rng, slopes, 0.3, 1.3)))
    # A few go into tertiary creep, and must not be expected to calm down with the season.
    since = (year - _uniform(rng, slopes, 2, year[-1])).clip(min=0)
    runaway = _some(rng, slopes, 0.08) * np.expm1(
        (_uniform(rng, slopes, 0.5, 3) * since).clip(0, 6)
    )
    return np.asarray(((1 - creep) * sliding + creep) * np.exp(mobility) + runaway)


def _uniform(rng: Generator, slopes: int, low: float, high: float) -> Array:
    return rng.uniform(low, high, (slopes, 1))


def _some(rng: Generator, slopes: int, share: float) -> Array:
    return rng.random((slopes, 1)) < share


def _lagged(series: Array, steps: Array | float) -> Array:
    """Each slope has its own lag, which rules out one filter for all."""
    lagged, kept = series.T.copy(), np.exp(-1 / np.ravel(steps))
    for step in range(1, len(lagged)):
        lagged[step] += kept * (lagged[step - 1] - lagged[step])
    return lagged.T


def _wander(rng: Generator, shape: tuple[int, ...], steps: float) -> Array:
    kicks = rng.normal(size=shape)
    kicks[:, 0] /= np.sqrt(2 * steps)
    return _standard(_lagged(kicks, steps))


def _standard(series: Array) -> Array:
    centred = series - series.mean(axis=1, keepdims=True)
    return np.asarray(centred / (centred.std(axis=1, keepdims=True) + 1e-9))
