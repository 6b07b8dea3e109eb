"""What a site is told in advance: the latest rain forecast and the latest reservoir plan.

Each is a line through a few points, and rain is its running total. A newer issue replaces an older
one whole. A window gets them as they stood when it was cut.
"""

import math

import numpy as np

from stream_ops import rows
from stream_ops.compiled import Array, Record, compiled, inner
from stream_ops.grid import Grid
from stream_ops.units import MINUTE
from stream_ops.windows import KNOT_LEADS

MOST_POINTS = 64
LATEST_START = 0.25
"""A rain forecast issued after the origin counts for a knot if it misses at most this share."""

LINE = np.dtype(
    [
        ("issued", "f8"),
        ("count", "i4"),
        ("is_thinned", "?"),
        ("ahead_s", "f4", MOST_POINTS),
        ("value", "f4", MOST_POINTS),
    ],
    align=True,
)
AHEAD = np.dtype([("rain", LINE), ("reservoir", LINE)], align=True)


def note_ahead(points: Array, grid: Grid, windows: Array, told: Array, slots: Array) -> None:
    """Take `points` into `told`, and fill in the windows that they cut.

    `slots` is each point's site as a row of `told`, or -1 for a site that was never told anything.
    """
    knot_times = grid.time_of(windows["cell"][:, None] + KNOT_LEADS).astype(float)
    _note_ahead(points, windows, knot_times, told, slots)


@compiled
def _note_ahead(
    points: Array, windows: Array, knot_times: Array, told: Array, slots: Array
) -> None:
    due = 0
    for index in range(len(points)):
        point, slot = points[index], slots[index]
        if point.kind == rows.RAIN_FORECAST:
            _add(told[slot].rain, point, True)
        elif point.kind == rows.RESERVOIR_PLAN:
            _add(told[slot].reservoir, point, False)
        if due < len(windows) and windows[due].point == index:
            if slot >= 0:
                _fill_rain(windows[due], told[slot].rain, knot_times[due])
                _fill_reservoir(windows[due], told[slot].reservoir, knot_times[due])
            due += 1


@inner
def _add(line: Record, point: Record, is_total: bool) -> None:
    if line.count == 0 or point.time > line.issued:
        line.issued, line.is_thinned, line.count = point.time, False, 1 if is_total else 0
        line.ahead_s[0] = line.value[0] = 0.0
    at = line.count
    while at > 0 and line.ahead_s[at - 1] > point.span_s:
        at -= 1
    # Once points have been dropped, one that falls among the rest may be a repeat.
    is_repeat = at > 0 and line.ahead_s[at - 1] == point.span_s
    if point.time < line.issued or is_repeat or (line.is_thinned and at < line.count):
        return
    for i in range(line.count, at, -1):
        line.ahead_s[i] = line.ahead_s[i - 1]
        line.value[i] = line.value[i - 1] + (point.value if is_total else 0.0)
    line.ahead_s[at] = point.span_s
    line.value[at] = point.value + (line.value[at - 1] if is_total else 0.0)
    line.count += 1
    if line.count == MOST_POINTS:
        _thin(line)


@inner
def _thin(line: Record) -> None:
    """Drop the point that the line would miss least, for how far ahead it is."""
    ahead_s, value = line.ahead_s, line.value
    dropped, least = 1, math.inf
    for i in range(1, line.count - 1):
        share = (ahead_s[i] - ahead_s[i - 1]) / (ahead_s[i + 1] - ahead_s[i - 1])
        miss = abs(value[i - 1] + share * (value[i + 1] - value[i - 1]) - value[i]) / ahead_s[i]
        if miss < least:
            dropped, least = i, miss
    line.count, line.is_thinned = line.count - 1, True
    for i in range(dropped, line.count):
        ahead_s[i], value[i] = ahead_s[i + 1], value[i + 1]


@inner
def _value_at(line: Record, time: float) -> float:
    """Level before the first point, and NaN after the last."""
    ahead_s, value = time - line.issued, line.value
    for i in range(line.count):
        if ahead_s <= line.ahead_s[i] + MINUTE:
            if i == 0:
                return float(value[0])
            share = (ahead_s - line.ahead_s[i - 1]) / (line.ahead_s[i] - line.ahead_s[i - 1])
            return float(value[i - 1] + min(share, 1.0) * (value[i] - value[i - 1]))
    return math.nan


@inner
def _fill_rain(window: Record, line: Record, knot_times: Array) -> None:
    before_mm = _value_at(line, window.time)
    for knot, time in enumerate(knot_times):
        if line.issued - window.time <= LATEST_START * (time - window.time):
            window.rain_ahead_mm[knot] = _value_at(line, time) - before_mm


@inner
def _fill_reservoir(window: Record, line: Record, knot_times: Array) -> None:
    """Until the plan's first point, the level goes straight there from the origin's."""
    start, now_m = line.issued + line.ahead_s[0], window.reservoir_m[-1]
    for knot, time in enumerate(knot_times):
        level_m = _value_at(line, time)
        if time < start - MINUTE:
            level_m = now_m + (level_m - now_m) * (time - window.time) / (start - window.time)
        window.reservoir_ahead_m[knot] = level_m
