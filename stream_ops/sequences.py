"""A window as the series that recurrent and attention models read.

Movement is divided by its own recent size and turned so that the slope moves forwards. Older steps
are pooled, which keeps the whole window at under half the work. A model need only learn how the
future departs from a guide: the smoothed pace, carried on.
"""

import math
from typing import NamedTuple

import numpy as np

from stream_ops.compiled import Array, Record, compiled, inner
from stream_ops.habits import RETURNED, STAYED
from stream_ops.smoothing import RATES, Line, fitted_line, smoothed
from stream_ops.units import DAY
from stream_ops.windows import CURVE_WEEKS, KNOT_LEADS, WINDOW_STEPS, Windows

SPANS = np.array([4] * 11 + [2] * 4 + [1] * 8)
"""How many steps each row of `past` stands for, oldest first."""

PAST = ("movement", "departure_from_trend", "rain", "reservoir_change", "gaps")
FUTURE = ("lead", "window_trend", "recent_trend", "rain_forecast", "has_rain_forecast")
CONTEXT = ("movement_size", "steadiness", "unrest", "long_term_pace", "jump", "rain_gauge")

_LEADS = np.array(KNOT_LEADS, float)
_RECENT_STEPS, _LONG_TERM_WEEKS = 4, 8
_SMALLEST_MM, _LARGEST = 1e-3, 1e9


class Sequences(NamedTuple):
    """Always finite. All but the millimetres are of about unit size."""

    past: Array
    """[n, SPANS, PAST]"""
    future: Array
    """[n, knots, FUTURE]: only what was known at the origin."""
    context: Array
    """[n, CONTEXT]"""
    unit_mm: Array
    """[n, 1]: the size of one step's movement lately. Negative where readings fall."""
    guide_mm: Array
    """[n, knots]: the extrapolation, less `base_mm`."""
    spread_mm: Array
    """[n, knots]: about how far the guide misses. It has the sign of `unit_mm`."""


def sequences_of(windows: Windows) -> Sequences:
    knots = len(KNOT_LEADS)
    shapes = (
        (len(SPANS), len(PAST)),
        (knots, len(FUTURE)),
        (len(CONTEXT),),
        (1,),
        (knots,),
        (knots,),
    )
    made = Sequences(*(np.empty((len(windows.rows), *shape), np.float32) for shape in shapes))
    # One layout and type, so that the loop is compiled once.
    rows, curves = np.ascontiguousarray(windows.rows), np.ascontiguousarray(windows.curves, "f4")
    _describe(rows, curves, windows.step_s / DAY, np.empty((4, RATES)), *made)
    return made


@compiled
def _describe(
    rows: Array,
    curves: Array,
    step_days: float,
    work: Array,
    past: Array,
    future: Array,
    context: Array,
    units_mm: Array,
    guide_mm: Array,
    spread_mm: Array,
) -> None:
    usual_rain_mm = 3 * math.sqrt(step_days * (1 + step_days))
    for index in range(len(rows)):
        row, first = rows[index], WINDOW_STEPS
        while first > 0 and abs(row.displacement_mm[first - 1]) < _LARGEST:
            first -= 1
        levels_mm = row.displacement_mm[first:] if first < WINDOW_STEPS else np.zeros(1, np.float32)
        trend, recent = fitted_line(levels_mm), fitted_line(levels_mm[-_RECENT_STEPS:])
        now, usual_mm, lately_mm = smoothed(levels_mm, trend, work)
        # The first few steps say little of the next, so a third of a millimetre is assumed.
        floor_mm = 0.1 * abs(_number(row.noise_mm)) + 0.3 / len(levels_mm) ** 1.5 + _SMALLEST_MM
        miss_mm = 0.7 * usual_mm + 0.3 * lately_mm + floor_mm
        long_term_mm = _long_term_pace(curves[row.curve]) * step_days
        way = -1.0 if trend.pace_mm + long_term_mm < 0 else 1.0
        unit_mm = units_mm[index, 0] = way * (1.4 * miss_mm + abs(now.pace_mm))
        jump_mm = _number(row.jump_mm)
        kept_mm = jump_mm * _share_kept(row.habits.jumps, jump_mm / unit_mm)

        for knot, lead in enumerate(_LEADS):
            ahead_mm = now.pace_mm * lead / (1 + 0.01 * math.sqrt(lead))
            # A jump that is not yet confirmed may stay or go, and a forecast must reach both.
            doubt = miss_mm**2 * (0.8 + 0.2 * lead) + (0.2 * ahead_mm) ** 2 + (0.5 * jump_mm) ** 2
            guide, spread = now.level_mm + ahead_mm, way * math.sqrt(doubt)
            guide_mm[index, knot], spread_mm[index, knot] = guide + kept_mm, spread
            rain_mm, out = row.rain_ahead_mm[knot], future[index, knot]
            out[0] = math.log(lead) - 1
            out[1] = _squash((trend.level_mm + trend.pace_mm * lead - guide) / spread)
            out[2] = _squash((recent.level_mm + recent.pace_mm * lead - guide) / spread)
            out[3] = _squash(max(_number(rain_mm), 0) / (usual_rain_mm * math.sqrt(lead)))
            out[4] = 0 <= rain_mm < _LARGEST

        out = context[index]
        out[0] = math.log(abs(unit_mm)) / 2
        out[1] = _squash(3 * way * now.pace_mm / miss_mm)
        out[2] = _squash(2 * (lately_mm - usual_mm) / miss_mm)
        out[3] = _squash(3 * (long_term_mm - now.pace_mm) / unit_mm)
        out[4] = (jump_mm - 2 * kept_mm) / spread_mm[index, 0]  # Where the other outcome lies.
        out[5] = row.rain_mm[WINDOW_STEPS - 1] >= 0
        _describe_past(row, first, trend, unit_mm, usual_rain_mm, step_days, past[index])


@inner
def _describe_past(
    row: Record,
    first: int,
    trend: Line,
    unit_mm: float,
    usual_rain_mm: float,
    step_days: float,
    past: Array,
) -> None:
    start, levels_mm = 0, row.displacement_mm
    for index, span in enumerate(SPANS):
        end, before = start + span - 1, max(start - 1, 0)
        departure_mm = rain_mm = gaps = 0.0
        for step in range(start, end + 1):
            if step >= first:
                age = WINDOW_STEPS - 1 - step
                departure_mm += levels_mm[step] - (trend.level_mm - trend.pace_mm * age)
            rain_mm += max(_number(row.rain_mm[step]), 0)
            gaps += step < first or row.filled[step] > 0
        # Before the record began, the station is taken to have kept its mean pace.
        moved_mm = trend.pace_mm
        if before >= first:
            moved_mm = (levels_mm[end] - levels_mm[before]) / (end - before)
        rise_m = _number(row.reservoir_m[end] - row.reservoir_m[before])
        past[index, 0] = _squash(moved_mm / unit_mm)
        past[index, 1] = _squash(departure_mm / (span * unit_mm))
        past[index, 2] = _squash(rain_mm / (span * usual_rain_mm))
        past[index, 3] = _squash(5 * rise_m / (span * step_days))
        past[index, 4] = gaps / span
        start += span


@inner
def _share_kept(jumps: Array, size: float) -> float:
    """Of an unconfirmed jump. It is believed as the station's others were, unless it is vast."""
    chance = (jumps[STAYED] + 0.7) / (jumps[STAYED] + jumps[RETURNED] + 1) / (1 + (size / 30) ** 2)
    return float(min(max((chance - 0.35) / 0.3, 0), 1))


@inner
def _long_term_pace(curve_mm: Array) -> float:
    """Millimetres a day over the last two months, or as much of them as there is."""
    for weeks in range(_LONG_TERM_WEEKS, 0, -1):
        if abs(curve_mm[CURVE_WEEKS - 1 - weeks]) < _LARGEST:
            return float(-curve_mm[CURVE_WEEKS - 1 - weeks] / (7 * weeks))
    return 0.0


@inner
def _number(value: float) -> float:
    return float(value) if abs(value) < _LARGEST else 0.0


@inner
def _squash(value: float) -> float:
    """Linear near zero and never past 4, so that no outlier swamps the other inputs."""
    return value / (1 + abs(value) / 4)
