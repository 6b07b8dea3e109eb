"""How a slope moves: steady creep, sliding above a pore pressure, and tertiary creep to failure."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import boxcox

from model_registry.simulation.attributes import Attributes
from model_registry.simulation.chance import Range, befalls, lagged, log_uniform, swell, wander
from model_registry.simulation.variety import Variety
from model_registry.simulation.water import YEAR_DAYS, Water
from stream_ops.compiled import Array


@dataclass(frozen=True)
class Tertiary:
    """Voight's law, acceleration = A * velocity ** alpha, from an onset to failure.

    With alpha = 2 the inverse velocity falls along a straight line, as Fukuzono found.
    """

    onset_day: float
    failure_day: float
    onset_mm_per_day: float
    final_mm_per_day: float
    alpha: float

    def displacement_mm(self, day: Array) -> Array:
        """Movement beyond the velocity at the onset, so that velocity does not jump there."""
        length = self.failure_day - self.onset_day
        gain = (self.final_mm_per_day / self.onset_mm_per_day) ** (self.alpha - 1)
        # The law's velocity is infinite a little after the slope has gone at a finite one.
        to_infinity = length * gain / (gain - 1)
        elapsed = np.clip(day - self.onset_day, 0, length)
        integral = -to_infinity * boxcox(1 - elapsed / to_infinity, 1 - 1 / (self.alpha - 1))
        return np.asarray(self.onset_mm_per_day * (integral - elapsed))


@dataclass(frozen=True)
class Motion:
    displacement_mm: Array
    onset_day: float | None = None
    failure_day: float | None = None
    """Only when the slope fails within the record."""


def draw_motion(
    rng: Generator,
    slope: Attributes,
    water: Water,
    day: Array,
    shape: str,
    collapses: bool,
    variety: Variety,
) -> Motion:
    """Displacement on `day`, an even series of times."""
    step_days = day[1] - day[0]
    if shape == "dormant":
        return Motion(np.zeros(len(day)))
    pressure = np.interp(day, water.day, water.pressure)
    creep = log_uniform(rng, *variety.creep_mm_per_day) * slope.mobility
    # Creep answers to pore pressure, but no storm multiplies it without limit.
    wetting = np.exp(log_uniform(rng, *variety.creep_sensitivity) * 3 * np.tanh(pressure / 3))
    tertiary = None
    if shape == "stepwise":
        sliding = _sliding_mm_per_day(rng, slope, water, day, variety)
        sliding *= _unsteadiness(rng, len(day), step_days, variety.sliding_unsteadiness)
        background = min(creep, sliding.mean()) * log_uniform(rng, 0.01, 0.25)
        moved_mm = (background * wetting + sliding) * step_days
    else:
        moved_mm = creep * wetting * step_days
    if shape == "accelerating":
        tertiary = _draw_tertiary(rng, slope, day, creep, collapses, variety)
        moved_mm += np.diff(tertiary.displacement_mm(day), prepend=0) * wetting
    moved_mm *= _unsteadiness(rng, len(day), step_days, variety.unsteadiness)
    if befalls(rng, variety.swelling_share):
        moved_mm *= _swelling(rng, len(day), step_days)
    moved_mm[0] = 0
    displacement_mm = np.cumsum(moved_mm)
    if rng.random() < variety.stick_slip_share:
        displacement_mm = _stick_slip(rng, displacement_mm)
    if tertiary is None:
        return Motion(displacement_mm)
    return Motion(displacement_mm, tertiary.onset_day, tertiary.failure_day if collapses else None)


def _sliding_mm_per_day(
    rng: Generator, slope: Attributes, water: Water, day: Array, variety: Variety
) -> Array:
    """Viscous sliding while the pore pressure is above what the slip surface can hold."""
    surges = rng.random() < variety.surge_share
    peak = log_uniform(rng, *variety.surge_mm_per_day if surges else variety.wet_season_mm_per_day)
    sliding_share = min(rng.uniform(0.1, 0.3) * slope.wetness, 0.5)
    # Set by the years on record, or a slope called stepwise might stand still through all of them.
    on_record = water.day >= min(day[0], day[-1] - YEAR_DAYS)
    threshold, highest = np.quantile(water.pressure[on_record], [1 - sliding_share, 0.998])
    softness = log_uniform(rng, 0.02, 0.2)
    excess = softness * np.logaddexp(0, (water.pressure - threshold) / softness)
    overload = np.minimum(excess / (highest - threshold), 2)
    velocity = peak * slope.mobility * overload ** rng.uniform(1, 2.2)
    # The shear zone dilates and consolidates, so velocity follows pressure with some delay.
    velocity = lagged(velocity, water.day[1] - water.day[0], log_uniform(rng, 0.05, 3))
    return np.asarray(np.interp(day, water.day, velocity))


def _draw_tertiary(
    rng: Generator,
    slope: Attributes,
    day: Array,
    creep_mm_per_day: float,
    collapses: bool,
    variety: Variety,
) -> Tertiary:
    record_days = day[-1] - day[0]
    alpha = rng.uniform(1.5, 2.2)
    if collapses:
        failure_day = day[0] + record_days * rng.uniform(0.5, 1)
        length = log_uniform(rng, *variety.tertiary_days) * slope.warning_length
        onset = max(creep_mm_per_day, log_uniform(rng, 8, 120) / length)
        final = max(log_uniform(rng, 200, 20_000), 30 * onset)
        return Tertiary(failure_day - length, failure_day, onset, final, alpha)
    # Failure is still to come when the record ends.
    seen_days = min(record_days, 365) * rng.uniform(0.5, 1.1)
    failure_day = day[-1] + seen_days * rng.uniform(0.08, 0.25)
    onset = creep_mm_per_day * rng.uniform(1, 2.5)
    return Tertiary(day[-1] - seen_days, failure_day, onset, 1000 * onset, alpha)


def _unsteadiness(rng: Generator, count: int, step_days: float, sizes: Range) -> Array:
    """What no gauge explains: asperities, cracking and pushes from upslope, over hours to weeks."""
    size = log_uniform(rng, *sizes)
    shares = rng.dirichlet([1.2, 1.2, 1.2])
    memories_days = log_uniform(rng, 0.03, 0.6), log_uniform(rng, 1, 6), log_uniform(rng, 8, 50)
    log_factor = sum(
        np.sqrt(share) * wander(rng, count, step_days, memory_days)
        for share, memory_days in zip(shares, memories_days, strict=True)
    )
    return np.asarray(np.exp(size * log_factor - size**2 / 2))


def _swelling(rng: Generator, count: int, step_days: float) -> Array:
    """A heavy mass, or water from far upslope: surges that take days to build and to fade."""
    size = log_uniform(rng, 0.25, 1.1)
    log_factor = swell(rng, count, step_days, log_uniform(rng, 1.5, 20))
    return np.asarray(np.exp(size * log_factor - size**2 / 2))


def _stick_slip(rng: Generator, displacement_mm: Array) -> Array:
    """Part of the movement is stored, and comes in slips of uneven size."""
    slip_mm = max(log_uniform(rng, 0.3, 8), displacement_mm[-1] / 20_000)
    slips = rng.exponential(slip_mm, int(2 * displacement_mm[-1] / slip_mm) + 10)
    released_at = np.concatenate([[0], np.cumsum(slips)])
    released_mm = released_at[np.searchsorted(released_at, displacement_mm, side="right") - 1]
    return np.asarray(displacement_mm + rng.uniform(0.4, 1) * (released_mm - displacement_mm))
