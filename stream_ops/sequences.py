"""A window as the series that recurrent and attention models read.

Movement is divided by its own recent size and turned so that the slope moves forwards. Older steps
are pooled, which keeps the whole window at under half the work. A model need only learn how the
future departs from a guide: the pace so far, carried on.
"""

import math
from typing import NamedTuple

import numpy as np

from stream_ops.compiled import Array, Record, compiled, inner
from stream_ops.windows import CURVE_WEEKS, KNOT_LEADS, WINDOW_STEPS, Windows

SPANS = np.array([4] * 11 + [2] * 4 + [1] * 8)
"""How many steps each row of `past` stands for, oldest first."""

PAST = ("movement", "departure_from_trend", "rain", "reservoir_change", "gaps")
FUTURE = ("lead", "window_trend", "recent_trend", "rain_forecast", "has_rain_forecast")
CONTEXT = ("movement_size", "steadiness", "sensor_noise", "long_term_pace", "jump", "rain_gauge")

_LEADS = np.array(KNOT_LEADS, float)
_RECENT_STEPS, _MIDDLE_STEPS = 5, 16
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
    _describe(rows, curves, windows.step_s / 86_400, np.empty(WINDOW_STEPS), *made)
    return made


@compiled
def _describe(
    rows: Array,
    curves: Array,
    step_days: float,
    level_mm: Array,
    past: Array,
    future: Array,
    context: Array,
    units_mm: Array,
    guide_mm: Array,
    spread_mm: Array,
) -> None:
    usual_rain_mm = 3 * math.sqrt(step_days * (1 + step_days))
    for index in range(len(rows)):
        row = rows[index]
        known = _levels_by_age(row, level_mm)
        noise_mm = _number(row.noise_mm)
        speed_mm, rough_mm = _sizes(level_mm, known)
        # The first few increments say little of the next, so a tenth of a millimetre is assumed.
        floor_mm = 0.1 * abs(noise_mm) + 0.1 / known**2 + _SMALLEST_MM
        size_mm, rough_mm = speed_mm + floor_mm, rough_mm + floor_mm
        long_mm = _long_term_pace(curves[row.curve]) * step_days
        line = _line(level_mm, known)
        unit_mm = -size_mm if line[0] + long_mm < 0 else size_mm
        units_mm[index, 0] = unit_mm

        middle = _line(level_mm, min(known, _MIDDLE_STEPS))
        recent = _line(level_mm, min(known, _RECENT_STEPS))
        pace_mm = _if_clear(line[0], 0.05 * rough_mm)
        pace_mm += _if_clear(middle[0] - pace_mm, 0.2 * rough_mm)
        pace_mm += _if_clear(recent[0] - pace_mm, 0.7 * rough_mm)
        for knot, lead in enumerate(_LEADS):
            guide = pace_mm * lead
            spread = math.sqrt(rough_mm**2 * (0.3 + 0.1 * lead) + (0.25 * guide) ** 2)
            spread = math.copysign(spread, unit_mm)
            guide_mm[index, knot], spread_mm[index, knot] = guide, spread
            rain_mm, out = row.rain_ahead_mm[knot], future[index, knot]
            out[0] = math.log(lead) - 1
            out[1] = _squash((line[1] + line[0] * lead - guide) / spread)
            out[2] = _squash((recent[1] + recent[0] * lead - guide) / spread)
            out[3] = _squash(max(_number(rain_mm), 0) / (usual_rain_mm * math.sqrt(lead)))
            out[4] = 0 <= rain_mm < _LARGEST

        out = context[index]
        out[0] = math.log(size_mm) / 2
        out[1] = _squash(pace_mm / math.copysign(rough_mm, unit_mm))
        out[2] = _squash(noise_mm / rough_mm)
        out[3] = _squash(3 * (long_mm - pace_mm) / unit_mm)
        out[4] = _squash(_number(row.jump_mm) / unit_mm)
        out[5] = row.rain_mm[WINDOW_STEPS - 1] >= 0
        _describe_past(row, level_mm, known, line, unit_mm, usual_rain_mm, step_days, past[index])


@inner
def _describe_past(
    row: Record,
    level_mm: Array,
    known: int,
    line: tuple[float, float],
    unit_mm: float,
    usual_rain_mm: float,
    step_days: float,
    past: Array,
) -> None:
    start, last = 0, WINDOW_STEPS - 1
    for index, span in enumerate(SPANS):
        end, before = start + span - 1, max(start - 1, 0)
        departure_mm = rain_mm = gaps = 0.0
        for step in range(start, end + 1):
            age = last - step
            if age < known:
                departure_mm += level_mm[age] - (line[1] - line[0] * age)
            rain_mm += max(_number(row.rain_mm[step]), 0)
            gaps += age >= known or row.filled[step] > 0
        # Before the record began, the station is taken to have kept its mean pace.
        moved_mm = line[0]
        if last - before < known:
            moved_mm = (level_mm[last - end] - level_mm[last - before]) / (end - before)
        rise_m = _number(row.reservoir_m[end] - row.reservoir_m[before])
        past[index, 0] = _squash(moved_mm / unit_mm)
        past[index, 1] = _squash(departure_mm / (span * unit_mm))
        past[index, 2] = _squash(rain_mm / (span * usual_rain_mm))
        past[index, 3] = _squash(5 * rise_m / (span * step_days))
        past[index, 4] = gaps / span
        start += span


@inner
def _levels_by_age(row: Record, level_mm: Array) -> int:
    """Fill `level_mm` backwards from the origin. Returns how many there are."""
    known, level_mm[0] = 1, 0.0
    while known < WINDOW_STEPS and abs(row.displacement_mm[WINDOW_STEPS - 1 - known]) < _LARGEST:
        level_mm[known] = row.displacement_mm[WINDOW_STEPS - 1 - known]
        known += 1
    return known


_LATELY = (
    0.5 * np.exp(-np.arange(WINDOW_STEPS) / 3) / 3
    + 0.5 * np.exp(-np.arange(WINDOW_STEPS) / 20) / 20
)


@inner
def _sizes(level_mm: Array, known: int) -> tuple[float, float]:
    """The mean size of a step, and of its change from the step before. The latest count most."""
    speed_mm = rough_mm = 0.0
    total = 1e-12
    for age in range(known - 1):
        moved_mm = level_mm[age] - level_mm[age + 1]
        before_mm = level_mm[age + 1] - level_mm[age + 2] if age + 2 < known else 0.0
        if age + 2 < known or age == 0:
            speed_mm += _LATELY[age] * abs(moved_mm)
            rough_mm += _LATELY[age] * abs(moved_mm - before_mm)
            total += _LATELY[age]
    return speed_mm / total, rough_mm / total


@inner
def _line(level_mm: Array, steps: int) -> tuple[float, float]:
    """By least squares over the latest steps: the pace, and the line's height at the origin."""
    middle, total_mm, moment_mm = (steps - 1) / 2, 0.0, 0.0
    for age in range(steps):
        total_mm += level_mm[age]
        moment_mm += level_mm[age] * (middle - age)
    pace_mm = 12 * moment_mm / max(steps**3 - steps, 1)
    return pace_mm, total_mm / steps + pace_mm * middle


@inner
def _long_term_pace(curve_mm: Array) -> float:
    """Millimetres a day over the last two months, or as much of them as there is."""
    for weeks in range(8, 0, -1):
        if abs(curve_mm[CURVE_WEEKS - 1 - weeks]) < _LARGEST:
            return float(-curve_mm[CURVE_WEEKS - 1 - weeks] / (7 * weeks))
    return 0.0


@inner
def _if_clear(change_mm: float, doubt_mm: float) -> float:
    """Nearly all of a change that stands clear of the noise, and little of one that does not."""
    return change_mm**3 / (change_mm**2 + doubt_mm**2)


@inner
def _number(value: float) -> float:
    return float(value) if abs(value) < _LARGEST else 0.0


@inner
def _squash(value: float) -> float:
    """Linear near zero and never past 4, so that no outlier swamps the other inputs."""
    return value / (1 + abs(value) / 4)
