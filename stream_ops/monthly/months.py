"""A monthly window as five years of seasons, turned so that the slope moves forwards."""

from typing import NamedTuple

import numpy as np

from stream_ops.compiled import Array
from stream_ops.monthly.series import earlier, held, mean
from stream_ops.windows import KNOT_LEADS, WINDOW_STEPS, Windows, knots_for

YEAR = 12
YEARS = WINDOW_STEPS // YEAR
KNOTS = knots_for(YEAR)
LEADS = np.array(KNOT_LEADS[:KNOTS])
"""The months ahead at which monthly models answer."""

CREDIBLE_JUMP_YEARS, CREDIBLE_JUMP_MM = 10, 500.0
"""A held jump forwards is believed up to so many years of movement, plus so much."""
LEAST_SWING_M = 5.0
RETURN_TO_RULE = 0.6
"""The share of the reservoir's departure from its usual level that is left a month later."""

_LARGEST = 1e6
_AGE_YEARS = np.arange(YEARS)[::-1]


class Months(NamedTuple):
    """Series are [n, WINDOW_STEPS], oldest first and NaN where unknown; the rest are [n, 1]."""

    way: Array
    """1, or -1 where readings fall as the slope moves."""
    start_mm: Array
    """Forwards from `base_mm` to where the station is believed to be."""
    displacement_mm: Array
    """Forwards, and 0 at the origin."""
    moved_mm: Array
    noise_mm: Array
    yearly_mm: Array
    """[n, YEARS]: the mean month's movement in each year. Always above 0."""
    pace_mm: Array
    """The mean month's movement in a typical year. Always above 0."""
    rain_mm: Array
    level_m: Array


def months_of(windows: Windows) -> Months:
    rows = windows.rows
    displacement_mm, rain_mm, level_m, jump_mm = (
        rows[name].astype(np.float64).clip(-_LARGEST, _LARGEST)
        for name in ("displacement_mm", "rain_mm", "reservoir_m", "jump_mm")
    )
    drift_mm = mean(np.diff(displacement_mm), otherwise=0.0)[:, None]
    way = np.where(drift_mm < 0, -1.0, 1.0)
    # The cleaner holds a wet season's first surge until the next reading, a month later. Such
    # surges are what these slopes do, whereas none moves back uphill.
    jump_mm = way * np.nan_to_num(jump_mm[:, None])
    credible_mm = CREDIBLE_JUMP_YEARS * YEAR * np.abs(drift_mm) + CREDIBLE_JUMP_MM
    start_mm = np.where((jump_mm > 0) & (jump_mm < credible_mm), jump_mm, 0.0)
    displacement_mm = way * displacement_mm - start_mm
    displacement_mm[:, -1] = 0.0

    moved_mm = np.diff(displacement_mm, prepend=np.nan)
    # In the quiet months, the change in movement from one to the next is mostly noise.
    bends_mm = np.sort(np.abs(np.diff(moved_mm)))
    third = np.isfinite(bends_mm).sum(axis=1, keepdims=True) // 3
    noise_mm = np.nan_to_num(np.take_along_axis(bends_mm, third, 1)) + 0.01
    years_mm = moved_mm.reshape(-1, YEARS, YEAR)
    yearly_mm = mean(years_mm).clip(min=0) + 0.3 * noise_mm
    # Geometric, so that the year of first filling does not set the pace for five. Part of a year
    # says little, because it may be all of the wet season or none.
    weights = 0.85**_AGE_YEARS * np.isfinite(years_mm).mean(axis=2) ** 4
    pace_mm = np.exp(mean(np.log(yearly_mm), weights, otherwise=0.0))[:, None]
    return Months(
        way, start_mm, displacement_mm, moved_mm, noise_mm, yearly_mm, pace_mm, rain_mm, level_m
    )


def usual(series: Array, fading: float, otherwise: Array | float = np.nan) -> Array:
    """[n, YEAR]: what each of the coming months brought in earlier years, the later for more."""
    by_month = series.reshape(-1, YEARS, YEAR).transpose(0, 2, 1)
    return mean(by_month, fading**_AGE_YEARS, otherwise)


def usual_rain_mm(months: Months) -> Array:
    """[n, YEAR]. NaN with no gauge."""
    return usual(months.rain_mm, 1.0, otherwise=mean(months.rain_mm)[:, None])


def usual_levels_m(months: Months) -> Array:
    """[n, YEAR]: from the present level back to that of recent years. NaN with no reservoir."""
    now_m = held(months.level_m)[:, -1:]
    rule_m = usual(months.level_m, 0.4, otherwise=now_m)
    off_rule_m = now_m - usual(earlier(months.level_m), 0.4, otherwise=now_m)[:, :1]
    return np.asarray(rule_m + off_rule_m * RETURN_TO_RULE ** np.arange(1, YEAR + 1))


def operating_range_m(months: Months) -> tuple[Array, Array]:
    """The lowest level of the last two years, and the swing above it. NaN with no reservoir."""
    lately_m = held(months.level_m)[:, -2 * YEAR :]
    lowest_m = lately_m.min(axis=1, keepdims=True)
    return lowest_m, np.maximum(lately_m.max(axis=1, keepdims=True) - lowest_m, LEAST_SWING_M)
