"""A slope that steps as its reservoir is drawn down. It owes nothing to the product's simulator."""

import numpy as np
import polars as pl
from models.made_windows import windows_ending

from stream_ops.units import MONTH

RULE_M = np.array([174, 171, 167, 163, 157, 147, 146, 148, 160, 172, 175, 175.0])
RAIN_MM = np.array([15, 30, 50, 90, 130, 140, 200, 150, 100, 70, 40, 15.0])


def series(months, seed=0):
    """Displacement without noise, rain and level, from a January."""
    rng = np.random.default_rng(seed)
    level_m = np.resize(RULE_M, months) + rng.normal(0, 0.7, months)
    rain_mm = np.resize(RAIN_MM, months) * rng.gamma(12, 1 / 12, months)
    fall_m = -np.diff(level_m, prepend=175)
    moved_mm = 1 + 8 * (fall_m + np.roll(fall_m, 1) - 9).clip(min=0) + (rain_mm - 110).clip(0) / 6
    return 100 + np.cumsum(moved_mm), rain_mm, level_m


def readings(months, site="bank", seed=0):
    """Two stations, from January 2015. The readings of B fall."""
    true_mm, rain_mm, level_m = series(months, seed)
    days = (np.datetime64("2015-02") + np.arange(months)).astype("M8[D]") - 1
    noise_mm = np.random.default_rng(seed).normal(0, 1.5, (2, months))
    tables = [
        pl.DataFrame(
            {
                "site": site,
                "station": station,
                "time": days.astype(str),
                "displacement_mm": (share * true_mm + noise).round(1),
                "rainfall_mm": rain_mm.round(1),
                "reservoir_level_m": level_m.round(2),
            }
        )
        for station, share, noise in zip("AB", (1, -0.6), noise_mm, strict=True)
    ]
    return pl.concat(tables).sort("time", maintain_order=True)


def window(months, way=1, jump_mm=0.0):
    true_mm, rain_mm, level_m = (each[:months] for each in series(60))
    windows = windows_ending([way * true_mm], MONTH, jump_mm=jump_mm)
    windows.rows["rain_mm"][0, -months:] = rain_mm
    windows.rows["reservoir_m"][0, -months:] = level_m
    return windows
