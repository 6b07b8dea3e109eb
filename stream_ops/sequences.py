"""A window as the series that recurrent and attention models read."""

from typing import NamedTuple

import numpy as np

from stream_ops.compiled import Array
from stream_ops.windows import KNOT_LEADS, Windows

PAST = ("displacement", "increment", "rain", "has_rain")
FUTURE = ("lead", "rain_forecast", "has_rain_forecast")


class Sequences(NamedTuple):
    past: Array
    """[n, WINDOW_STEPS, PAST], oldest first. Always finite."""
    future: Array
    """[n, knots, FUTURE]. Always finite."""
    unit_mm: Array
    """[n, 1]: what displacement was divided by."""


def sequences_of(windows: Windows) -> Sequences:
    rows = windows.rows
    level_mm = np.nan_to_num(rows["displacement_mm"]).clip(-1e9, 1e9)
    moved_mm = np.diff(level_mm, prepend=level_mm[:, :1])
    unit_mm = np.abs(moved_mm[:, -20:]).mean(axis=1, keepdims=True) + 1e-3
    rain, ahead = rows["rain_mm"], rows["rain_ahead_mm"]
    past = [np.arcsinh(level_mm / unit_mm), np.arcsinh(moved_mm / unit_mm)]
    past += [np.log1p(np.nan_to_num(rain).clip(0, 1e4)), np.isfinite(rain)]
    lead = np.broadcast_to(np.log(KNOT_LEADS), ahead.shape)
    future = [lead, np.log1p(np.nan_to_num(ahead).clip(0, 1e4)), np.isfinite(ahead)]
    return Sequences(np.stack(past, 2, dtype="f4"), np.stack(future, 2, dtype="f4"), unit_mm)
