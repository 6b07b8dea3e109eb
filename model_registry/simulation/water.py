"""Storms, the reservoir, and the pore pressure that they leave on the slip surface."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from model_registry.simulation.attributes import CLIMATES, Attributes
from model_registry.simulation.chance import befalls, lagged, log_uniform, swell, wander
from model_registry.simulation.variety import REALISTIC, Variety
from stream_ops.compiled import Array

YEAR_DAYS = 365.25
SPIN_UP_DAYS = 2 * YEAR_DAYS
"""Weather before the record, so that even a short one starts with the ground's memory in it."""

RESERVOIR_SHARE = 0.15


@dataclass(frozen=True)
class Water:
    """Series on `day` (days since 1970), which is even and starts before the record."""

    day: Array
    rain_total_mm: Array
    reservoir_m: Array | None
    pressure: Array
    """Pore pressure, in standard deviations from this slope's mean."""


def draw_water(
    rng: Generator,
    slope: Attributes,
    first_day: float,
    last_day: float,
    step_days: float,
    ungauged_share: float = 0.0,
    variety: Variety = REALISTIC,
) -> Water:
    """`ungauged_share` of the slope's water is from storms or melt that its gauge never sees."""
    day = np.arange(last_day, first_day - SPIN_UP_DAYS, -step_days)[::-1]
    rain_mm = _storms(rng, slope, day, step_days, variety)
    inflow_mm = rain_mm
    if ungauged_share:
        unseen_mm = _storms(rng, slope, day, step_days, variety)
        inflow_mm = rain_mm + ungauged_share * (unseen_mm - rain_mm)
    if befalls(rng, variety.frosty_share):
        inflow_mm = _through_snow(rng, inflow_mm, day, step_days)
    if befalls(rng, variety.fickle_share):
        inflow_mm = inflow_mm * _uptake(rng, day, step_days)
    pressure = _rain_pressure(rng, slope, inflow_mm, step_days, variety)
    if befalls(rng, variety.cracked_share):
        cleft = lagged(np.sqrt(inflow_mm), step_days, log_uniform(rng, 0.1, 1.5))
        pressure += log_uniform(rng, 0.15, 1) * _standard(cleft)
    reservoir_m = None
    if slope.elevation_m < 1500 and rng.random() < RESERVOIR_SHARE:
        reservoir_m = _reservoir(rng, slope, day, step_days)
        # Water stays in the bank while the lake falls, and seeps outwards.
        swing_m = reservoir_m - reservoir_m[0]
        drawdown_m = lagged(swing_m, step_days, 8 * slope.response_days) - swing_m
        pressure += rng.uniform(0.3, 1.2) * _standard(drawdown_m)
    return Water(day, np.cumsum(rain_mm), reservoir_m, _standard(pressure))


def _standard(series: Array) -> Array:
    return np.asarray((series - series.mean()) / max(series.std(), 1e-12))


def _storms(
    rng: Generator, slope: Attributes, day: Array, step_days: float, variety: Variety
) -> Array:
    """Rain in each step: bursts that cluster in storms, in a wet season, in wet and dry years."""
    count = len(day)
    wettest_day = rng.normal(195, variety.wet_season_spread_days)
    season = np.cos(2 * np.pi * (day - wettest_day) / YEAR_DAYS)
    storminess = np.exp(
        CLIMATES[slope.climate].seasonality * season
        + 1.1 * wander(rng, count, step_days, 1.5)
        + 0.3 * wander(rng, count, step_days, 200)
    )
    burst_mm = 7.0
    bursts = slope.annual_rainfall_mm / burst_mm * step_days / YEAR_DAYS
    depth_mm = rng.gamma(0.8 * rng.poisson(bursts * storminess / storminess.mean()), burst_mm / 0.8)
    return lagged(depth_mm, step_days, 0.08)


def _through_snow(rng: Generator, fallen_mm: Array, day: Array, step_days: float) -> Array:
    """A degree-day snowpack. The gauge counts snow as it falls; the slope gets it as it melts."""
    season = np.cos(2 * np.pi * (day / YEAR_DAYS + rng.random()))
    weather = swell(rng, len(day), step_days, log_uniform(rng, 1, 4))
    celsius = rng.uniform(0, 8) + rng.uniform(5, 11) * season + 3.5 * weather
    could_melt_mm = rng.uniform(2, 5) * np.maximum(celsius, 0) * step_days
    balance_mm = np.cumsum(fallen_mm * expit(1 - celsius) - could_melt_mm)
    pack_mm = balance_mm - np.minimum.accumulate(np.minimum(balance_mm, 0))
    return np.asarray(np.maximum(fallen_mm - np.diff(pack_mm, prepend=0), 0))


def _uptake(rng: Generator, day: Array, step_days: float) -> Array:
    """The share of rain that gets in: little when the ground is frozen, or dry and growing."""
    season = rng.uniform(0, 4) * np.cos(2 * np.pi * (day / YEAR_DAYS + rng.random()))
    spells = rng.uniform(0.5, 3) * wander(rng, len(day), step_days, log_uniform(rng, 5, 90))
    return np.asarray(expit(season + spells - 1))


def _rain_pressure(
    rng: Generator, slope: Attributes, rain_mm: Array, step_days: float, variety: Variety
) -> Array:
    """A quick response to each storm, on top of a water table that remembers the season."""
    # The gauge is not on the slip surface: the slope gets more of one storm and less of the next.
    soaked_mm = rain_mm * np.exp(rng.uniform(0.2, 0.6) * wander(rng, len(rain_mm), step_days, 2))
    melt_mm = lagged(lagged(soaked_mm, step_days, 30), step_days, 30)
    soaked_mm += slope.snow_share * (melt_mm - soaked_mm)
    response_days = slope.response_days * log_uniform(rng, *variety.slowness)
    arrived_mm = lagged(soaked_mm, step_days, response_days * log_uniform(rng, *variety.delay))
    storm = lagged(arrived_mm, step_days, response_days)
    water_table = lagged(arrived_mm, step_days, log_uniform(rng, 12, 70) * response_days**0.3)
    storm_share = rng.uniform(*variety.storm_share)
    return _standard(storm_share * _standard(storm) + (1 - storm_share) * _standard(water_table))


def _reservoir(rng: Generator, slope: Attributes, day: Array, step_days: float) -> Array:
    """Drawn down before the flood season and filled after it."""
    fullness = np.interp(day % YEAR_DAYS, [0, 90, 160, 245, 300, YEAR_DAYS], [1, 0.7, 0, 0.1, 1, 1])
    floods = lagged(wander(rng, len(day), step_days, 15), step_days, 3)
    return np.asarray(slope.elevation_m + rng.uniform(8, 30) * (fullness + 0.07 * floods - 1))
