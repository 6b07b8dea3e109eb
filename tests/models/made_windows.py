"""Windows made directly from series, for tests that need no engine."""

import numpy as np

from stream_ops.windows import CURVE_WEEKS, WINDOW_STEPS, Windows, blank_windows

DAY = 86_400.0


def windows_ending(series_mm, step_s=DAY, noise_mm=0.3, jump_mm=0.0):
    """One window for each series, with its last value as the origin, and no drivers."""
    rows = blank_windows(step_s, len(series_mm)).rows
    curves = np.zeros((len(rows), CURVE_WEEKS), np.float32)
    weeks_s = np.arange(1 - CURVE_WEEKS, 1) * 7 * DAY
    rows["station"] = rows["curve"] = np.arange(len(rows))
    rows["noise_mm"], rows["jump_mm"] = noise_mm, jump_mm
    for row, series in zip(rows, series_mm, strict=True):
        recent = np.asarray(series, float)[-WINDOW_STEPS:]
        row["base_mm"] = recent[-1]
        row["displacement_mm"][-len(recent) :] = recent - recent[-1]
        times_s = np.arange(1 - len(series), 1) * step_s
        curves[row["curve"]] = np.interp(weeks_s, times_s, series, left=np.nan) - recent[-1]
    return Windows(step_s, rows, curves)


def creeping(mm_per_step, count=20, steps=60, noise_mm=0.3, seed=0):
    noise = np.random.default_rng(seed).normal(0, noise_mm, (count, steps))
    return mm_per_step * np.arange(steps) + noise


def varied(count=700, seed=0):
    """Every size, sign, length and group, with and without drivers."""
    rng = np.random.default_rng(seed)
    series = [
        np.cumsum(rng.normal(rng.normal(), 1, rng.integers(1, 90))) * 10 ** rng.uniform(-2, 3)
        for _ in range(count)
    ]
    rows = windows_ending(series, jump_mm=rng.choice([0, 0, 0, 40, -900], count)).rows
    rows["rain_mm"][::2] = rng.gamma(0.2, 20, rows["rain_mm"][::2].shape)
    rows["reservoir_m"][::3] = 160 + np.cumsum(rng.normal(0, 0.2, WINDOW_STEPS))
    rows["curve"] = rng.integers(3, size=count)
    year = np.linspace(0, 1, CURVE_WEEKS)
    curves = 100 * np.array([np.tanh(12 * year - 6), year, year**4], np.float32)
    return Windows(DAY, rows, curves - curves[:, -1:])
