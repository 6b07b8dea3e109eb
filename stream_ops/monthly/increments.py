"""What the increment model reads: recent months against the station's own seasons.

Movement is in units of the station's pace, rain of its mean and the reservoir of its swing, so that
the stations of a site, and simulated slopes, can be learnt from together.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from stream_ops.compiled import Array
from stream_ops.monthly.months import (
    LEADS,
    YEAR,
    Months,
    months_of,
    operating_range_m,
    usual,
    usual_levels_m,
    usual_rain_mm,
)
from stream_ops.monthly.series import earlier, held, mean
from stream_ops.units import MONTH
from stream_ops.windows import Windows, blank_windows

_LIMIT = 6.0


class Increments(NamedTuple):
    signs: Array
    """[n, features]: see `signs_of`. Always finite."""
    calendar: Array
    """[n, 2]: the coming month, as a point on a circle."""
    pace_mm: Array
    """[n, 1]. Negative where readings fall."""
    start_mm: Array
    """[n, 1]: the held jump, if it is believed."""


def increments_of(windows: Windows) -> Increments:
    months = months_of(windows)
    signs = np.nan_to_num(np.hstack(list(signs_of(months).values()))).clip(-_LIMIT, _LIMIT)
    turn = 2 * np.pi * (np.round(windows.rows["time"] / MONTH) % YEAR) / YEAR
    calendar = np.column_stack([np.sin(turn), np.cos(turn)])
    parts = (signs, calendar, months.way * months.pace_mm, months.way * months.start_mm)
    return Increments(*(part.astype(np.float32) for part in parts))


def signs_of(months: Months) -> dict[str, Array]:
    """Named blocks of columns. Past months run backwards from the origin. NaN is unknown."""
    moved = np.arcsinh(months.moved_mm / months.pace_mm)
    shares = months.moved_mm / np.repeat(months.yearly_mm, YEAR, axis=1)
    season = usual(shares.clip(-2, YEAR), 0.8, otherwise=1.0)
    lowest_m, swing_m = operating_range_m(months)
    fullness = (held(months.level_m) - lowest_m) / swing_m
    ahead = (usual_levels_m(months) - lowest_m) / swing_m
    fall = -4 * np.diff(fullness, prepend=np.nan)
    mean_rain_mm = mean(months.rain_mm)[:, None] + 1
    rain = months.rain_mm / mean_rain_mm - 1
    rain_ahead = usual_rain_mm(months) / mean_rain_mm - 1
    fall_ahead = 4 * (fullness[:, -1:] - ahead[:, :1])
    # A fall or a storm does most harm when the lake is already low.
    low = (1 - fullness[:, -1:]).clip(0, 1)
    harms = [low * fall[:, -1:].clip(min=0), fall_ahead.clip(min=0), rain[:, -1:]]
    causes = (fall, earlier(fall), -fullness, rain, earlier(rain), earlier(moved))
    known = (months.moved_mm, months.level_m, months.rain_mm)
    return {
        "moved": moved[:, :-7:-1],
        "next_season": np.arcsinh(_smoothed(season)[:, :1]),
        "season": np.arcsinh(season),
        "last_year": moved[:, -YEAR - 1 : -YEAR + 2],
        "years": np.log(months.yearly_mm / months.pace_mm)[:, :-4:-1],
        "noise": np.log(months.noise_mm / months.pace_mm) / 2,
        "fullness": 2 * fullness[:, -1:] - 1,
        "fall": fall[:, :-4:-1],
        "fall_ahead": fall_ahead,
        "at_low_water": 2 * low * np.hstack(harms),
        "fall_last_year": fall[:, -YEAR - 1 : -YEAR + 1],
        "fullness_ahead": 2 * ahead[:, LEADS - 1] - 1,
        "rain": rain[:, :-4:-1],
        "rain_ahead": _smoothed(rain_ahead)[:, LEADS - 1],
        "responses": np.column_stack([2 * _correlation(moved, cause) for cause in causes]),
        "known": np.column_stack([np.sqrt(np.isfinite(each).mean(axis=1)) for each in known]),
    }


@cache
def column_of(block: str, within: int = 0) -> int:
    """Where one of `signs_of` stands in `Increments.signs`."""
    blocks = signs_of(months_of(blank_windows(MONTH, 1)))
    before = list(blocks)[: list(blocks).index(block)]
    return int(sum(blocks[name].shape[1] for name in before)) + within


def _smoothed(season: Array) -> Array:
    """A wet season comes a month early or late."""
    return np.asarray(0.6 * season + 0.2 * (np.roll(season, 1, 1) + np.roll(season, -1, 1)))


def _correlation(first: Array, second: Array) -> Array:
    """Drawn towards 0 where there are few pairs."""
    known = np.isfinite(first + second)
    count = known.sum(axis=1)
    x, y = (np.where(known, each, 0.0) for each in (first, second))
    x, y = (known * (each - (each.sum(axis=1) / count.clip(min=1))[:, None]) for each in (x, y))
    spread = np.sqrt((x * x).sum(axis=1) * (y * y).sum(axis=1)) + 1e-6
    return np.asarray((x * y).sum(axis=1) / spread * count / (count + 6))
