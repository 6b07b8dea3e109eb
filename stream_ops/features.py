"""A window as the numbers that a forecasting network reads.

Movement is divided by its own recent size and turned so that the slope moves forwards. One network
then serves a crack that opens by microns and an earthflow that runs by metres, in either direction.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from stream_ops.compiled import Array, Record, inner, summing
from stream_ops.habits import MEMORY_STEPS
from stream_ops.momentum import MOMENTUM_COUNT, describe_momentum
from stream_ops.units import DAY
from stream_ops.windows import CURVE_WEEKS, KNOT_LEADS, WINDOW_STEPS, Windows

FEATURE_SET = "scaled-increments-3"
"""Named in every bundle. Change it with any change of meaning here, so old bundles are refused."""

_AGE = np.arange(WINDOW_STEPS)  # Series below run backwards in time: age 0 is the origin's step.


def _mean(young: int, old: int) -> Array:
    return np.asarray(((young <= _AGE) & (old > _AGE)) / (old - young))


def _fading(steps: float) -> Array:
    return np.asarray(np.exp(-_AGE / steps) / np.exp(-_AGE / steps).sum())


def _line(steps: int) -> list[Array]:
    """Weights on increments that give a fitted line's slope, and the origin's height above it."""
    levels = -(_AGE[:steps, None] > _AGE).astype(float)
    slope, at_origin = np.polyfit(-_AGE[:steps], levels, 1)
    return [slope, -at_origin]


def _by_age(weights: list[Array]) -> Array:
    return np.ascontiguousarray(np.transpose(weights))


_SINGLES = 14
_MOVEMENT = _by_age(
    [_mean(age, age + 1) for age in range(_SINGLES)]
    + [_mean(*ages) for ages in ((14, 18), (18, 24), (24, 32), (32, 44), (44, 59))]
    + [_fading(steps) for steps in (1.5, 4, 12)]
    + [weights for steps in (4, 7, 12, 24, 60) for weights in _line(steps)]
)
_SIZE = np.array([_fading(steps) for steps in (1.5, 6, 40)])
_RAIN_AGES = (0, 1, 2, 3, 4, 6, 9, 14, 22, 36, 60)
_RAIN = _by_age([_mean(*ages) for ages in pairwise(_RAIN_AGES)])
_SOAK = _by_age([_fading(steps) for steps in (1, 3, 8, 25)])
_MISS_LAGS = np.array([2, 3, 6])
_RESERVOIR_AGES = np.array([1, 3, 10, 30])
_YEAR_AGES = np.array([4, 13, 26, 46, 52])
_AHEAD_LEADS = np.array([1, 2, 3, 6, 12, 30, 72])
_AHEAD_KNOTS = np.searchsorted(KNOT_LEADS, _AHEAD_LEADS)

# Where each block of features starts.
_SIZES_AT = _MOVEMENT.shape[1]
_RAIN_AT = _SIZES_AT + 5 * len(_SIZE)
_RESERVOIR_AT = _RAIN_AT + _RAIN.shape[1]
_YEAR_AT = _RESERVOIR_AT + len(_RESERVOIR_AGES)
_ECHO_AT = _YEAR_AT + len(_YEAR_AGES)
_REST_AT = _ECHO_AT + 3 * 3
_HABITS_AT = _REST_AT + 13
_MISSES_AT = _HABITS_AT + 9
_EXTREMES_AT = _MISSES_AT + 4 * len(_MISS_LAGS)
_SOAK_AT = _EXTREMES_AT + 5
_MOMENTUM_AT = _SOAK_AT + 2 * _SOAK.shape[1]
_AHEAD_AT = _MOMENTUM_AT + MOMENTUM_COUNT
FEATURE_COUNT = _AHEAD_AT + len(_AHEAD_LEADS) + 2

_SMALLEST_MM = 1e-3
_LARGEST_MM = 1e9


class Features(NamedTuple):
    values: Array
    """[n, FEATURE_COUNT], always finite."""
    scale_mm: Array
    """[n, 1]: the size of one step's movement lately. Negative where readings fall."""


def features_of(windows: Windows) -> Features:
    count = len(windows.rows)
    values = np.zeros((count, FEATURE_COUNT), np.float32)
    scale_mm = np.empty((count, 1), np.float32)
    # One layout and type, so that the loop is compiled once.
    rows, curves = np.ascontiguousarray(windows.rows), np.ascontiguousarray(windows.curves, "f4")
    _describe(rows, curves, windows.step_s / DAY, np.empty((5, WINDOW_STEPS)), values, scale_mm)
    return Features(values, scale_mm)


@inner
def _squash(value: float) -> float:
    """Linear near zero, then a root, then flat, so that no outlier swamps the other inputs."""
    if not abs(value) < 1e3:
        return 0.0 if math.isnan(value) else math.copysign(30.0, value)
    return value / math.sqrt(1 + abs(value))


@inner
def _weigh(series: Array, weights: Array, sums: Array) -> None:
    for column in range(weights.shape[1]):
        sums[column] = 0.0
    for age in range(WINDOW_STEPS):
        value = series[age]
        for column in range(weights.shape[1]):
            sums[column] += value * weights[age, column]


@summing
def _describe(
    rows: Array, curves: Array, step_days: float, work: Array, values: Array, scales_mm: Array
) -> None:
    moved, rain, sums, sizes = work[0], work[1], work[2], work[3]
    last = WINDOW_STEPS - 1
    for index in range(len(rows)):
        row, out = rows[index], values[index]
        level_mm, curve_mm = row.displacement_mm, curves[row.curve]

        # Increments. Before the record began, the station is taken to have kept its mean pace.
        known, net_mm = 0, 0.0
        while known < last and abs(level_mm[last - known - 1]) < _LARGEST_MM:
            moved[known] = -level_mm[last - known - 1] - net_mm
            net_mm += moved[known]
            known += 1
        pace_mm = net_mm / (known + 1e-9)
        for age in range(known, WINDOW_STEPS):
            moved[age] = pace_mm

        # Over three spans: speed, roughness, and the shares of still, filled and gauged steps.
        for span in range(3):
            speed = rough = still = filled = gauged = 0.0
            for age in range(last):
                weight = _SIZE[span, age]
                speed += weight * abs(moved[age])
                rough += weight * abs(moved[age] - moved[age + 1])
                still += weight * (abs(moved[age]) < _SMALLEST_MM)
                filled += weight * row.filled[last - age]
                gauged += weight * (row.rain_mm[last - age] >= 0)
            sizes[span], sizes[3 + span] = speed, rough
            out[_SIZES_AT + 6 + span] = still
            out[_SIZES_AT + 9 + span] = filled
            out[_SIZES_AT + 12 + span] = gauged
        noise_mm = row.noise_mm if 0 < row.noise_mm < _LARGEST_MM else 0.0
        # The first few increments say little of the next, so a tenth of a millimetre is assumed.
        floor_mm = 0.1 * noise_mm + 0.1 / (1 + known) + _SMALLEST_MM
        size_mm = 0.4 * sizes[0] + 0.4 * sizes[1] + 0.2 * sizes[2] + floor_mm
        for column in range(6):
            out[_SIZES_AT + column] = math.log(sizes[column] / size_mm + 0.02)

        weeks = CURVE_WEEKS - 1
        while weeks > 0 and not abs(curve_mm[CURVE_WEEKS - 1 - weeks]) < _LARGEST_MM:
            weeks -= 1
        year_mm = -curve_mm[CURVE_WEEKS - 1 - weeks] if weeks else 0.0
        # A surge of the last few steps outvotes the year only when it is the larger movement.
        heading = net_mm + year_mm
        if heading == 0:
            heading = moved[0] + row.jump_mm
        scale_mm = -size_mm if heading < 0 else size_mm
        scales_mm[index, 0] = scale_mm

        _weigh(moved, _MOVEMENT, sums)
        for column in range(_SIZES_AT):
            out[column] = _squash(sums[column] / scale_mm)

        for age in range(WINDOW_STEPS):
            rain_mm = row.rain_mm[last - age]
            rain[age] = rain_mm if 0 <= rain_mm < _LARGEST_MM else 0.0
        _weigh(rain, _RAIN, sums)
        usual_rain_mm = 3 * math.sqrt(step_days) * math.sqrt(1 + step_days)
        for column in range(_RESERVOIR_AT - _RAIN_AT):
            out[_RAIN_AT + column] = _squash(sums[column] / usual_rain_mm)

        for column in range(_YEAR_AT - _RESERVOIR_AT):
            age = _RESERVOIR_AGES[column]
            rise_m = row.reservoir_m[last] - row.reservoir_m[last - age]
            out[_RESERVOIR_AT + column] = _squash(5 * rise_m / (age * step_days))

        # How fast the station moved over longer spans, against how fast it moves now.
        for column in range(_ECHO_AT - _YEAR_AT):
            age = _YEAR_AGES[column] if _YEAR_AGES[column] < weeks else weeks
            per_step_mm = -curve_mm[CURVE_WEEKS - 1 - age] * step_days / (7 * age + 1e-9)
            out[_YEAR_AT + column] = _squash(3 * per_step_mm / scale_mm)

        # Does a change of pace persist or swing back, and has this slope answered to rain?
        for lag in range(3):
            echo = power = answer = wet = change_power = 1e-12
            for age in range(last - 4):
                weight = _SIZE[2, age]
                ahead, change = moved[age] - pace_mm, moved[age] - moved[age + 1]
                earlier_rain = rain[age + lag] - rain[age + lag + 1]
                echo += weight * ahead * (moved[age + lag + 1] - pace_mm)
                power += weight * ahead * ahead
                answer += weight * change * earlier_rain
                wet += weight * earlier_rain * earlier_rain
                change_power += weight * change * change
            floor = floor_mm * floor_mm
            out[_ECHO_AT + lag] = _squash(echo / (power + floor))
            response = answer / math.sqrt((wet + 0.01) * (change_power + floor))
            out[_ECHO_AT + 3 + lag] = response * size_mm / scale_mm
            # What followed this time yesterday, or this time last year on a monthly grid.
            cycle = int((1 if step_days < 1 else 365.25) / step_days + 0.5)
            lead = 1 + lag * lag + lag
            if lead < cycle <= known:
                then_mm = level_mm[last - cycle + lead] - level_mm[last - cycle]
                out[_ECHO_AT + 6 + lag] = _squash((then_mm - lead * pace_mm) / scale_mm)

        jump = _squash(row.jump_mm / scale_mm)
        out[_REST_AT] = jump
        out[_REST_AT + 1] = jump / (1 + abs(jump))
        out[_REST_AT + 2] = math.log(1 + abs(jump))
        out[_REST_AT + 3] = math.log(size_mm)
        out[_REST_AT + 4] = math.log(noise_mm / size_mm + 0.01)
        out[_REST_AT + 5] = math.log(step_days)
        out[_REST_AT + 6] = step_days / (1 + step_days)
        out[_REST_AT + 7] = known / last
        out[_REST_AT + 8] = 1 / (1 + known)
        out[_REST_AT + 9] = weeks / CURVE_WEEKS
        out[_REST_AT + 10] = 0.0 if math.isnan(row.reservoir_m[last]) else 1.0
        out[_REST_AT + 11] = math.log(1 + abs(_squash(year_mm / scale_mm)))
        out[_REST_AT + 12] = _squash((moved[0] + row.jump_mm) / scale_mm)
        _describe_habits(row, size_mm, usual_rain_mm, out[_HABITS_AT:])
        _describe_misses(moved, work[4], size_mm, out[_MISSES_AT:])
        _describe_extremes(moved, scale_mm, out[_EXTREMES_AT:])
        _describe_soak(rain, usual_rain_mm, sums, out[_SOAK_AT:])
        describe_momentum(moved, noise_mm, scale_mm, out[_MOMENTUM_AT:])
        _describe_rain_ahead(row.rain_ahead_mm, usual_rain_mm, out[_AHEAD_AT:])


@inner
def _describe_misses(moved: Array, behind: Array, size_mm: float, out: Array) -> None:
    """How far "no movement" and "the same again" have missed, lately and over the window."""
    behind[0] = 0.0
    for age in range(1, WINDOW_STEPS):
        behind[age] = behind[age - 1] + moved[age - 1]
    for index, lag in enumerate(_MISS_LAGS):
        for span in range(2):
            still = again = 0.0
            for age in range(WINDOW_STEPS - 2 * lag):
                went = behind[age + lag] - behind[age]
                before, weight = behind[age + 2 * lag] - behind[age + lag], _SIZE[1 + span, age]
                still += weight * abs(went)
                again += weight * abs(went - before)
            out[4 * index + span] = math.log(still / size_mm + 0.02)
            out[4 * index + 2 + span] = math.log(again / size_mm + 0.02)


@inner
def _describe_extremes(moved: Array, scale_mm: float, out: Array) -> None:
    """The finest step, which is a coarse sensor's count; the longest each way; all going back."""
    finest, forward, backward, back_lately, back = 30.0, 0.0, 0.0, 0.0, 0.0
    for age in range(WINDOW_STEPS):
        step = moved[age] / scale_mm
        if abs(moved[age]) >= _SMALLEST_MM:
            finest = min(finest, abs(step))
        forward, backward = max(forward, step), max(backward, -step)
        back_lately += _SIZE[1, age] * max(-step, 0.0)
        back += _SIZE[2, age] * max(-step, 0.0)
    for column, size in enumerate((finest, forward, backward, back_lately, back)):
        out[column] = math.log(size + 0.03)


@inner
def _describe_soak(rain: Array, usual_mm: float, sums: Array, out: Array) -> None:
    """Stores that the rain fills and that drain at several rates: how full, and whether rising."""
    _weigh(rain, _SOAK, sums)
    stores = _SOAK.shape[1]
    for store in range(stores):
        out[store] = math.sqrt(min(sums[store] / usual_mm, 100))
        slower = sums[store + 1] if store + 1 < stores else rain.mean()
        out[stores + store] = (sums[store] - slower) / (sums[store] + slower + 0.2 * usual_mm)


@inner
def _describe_rain_ahead(totals_mm: Array, usual_mm: float, out: Array) -> None:
    """The forecast rain in each stretch ahead; whether there is any forecast, and its reach."""
    so_far_mm, reached = 0.0, 0
    for stretch, lead in enumerate(_AHEAD_LEADS):
        total_mm = totals_mm[_AHEAD_KNOTS[stretch]]
        if not 0 <= total_mm < _LARGEST_MM:
            break
        step_mm = max(total_mm - so_far_mm, 0.0) / (lead - reached)
        out[stretch] = math.sqrt(min(step_mm / usual_mm, 100))
        so_far_mm, reached = total_mm, lead
    out[len(_AHEAD_LEADS)], out[len(_AHEAD_LEADS) + 1] = reached > 0, math.log(1 + reached)


@inner
def _describe_habits(row: Record, size_mm: float, usual_rain_mm: float, out: Array) -> None:
    habits = row.habits
    out[0] = math.sqrt(habits.origins / MEMORY_STEPS)
    out[1] = _squash(math.log(size_mm) - habits.log_step_mm) if habits.origins else 0.0
    out[2] = _squash(habits.rain_mm / usual_rain_mm)
    for outcome in range(2):
        out[3 + outcome] = math.log(1 + habits.jumps[outcome])
        if row.jump_mm != 0 and habits.jumps[outcome] > 0:
            larger = _squash(math.log(abs(row.jump_mm)) - habits.log_jump_mm[outcome])
            # How much larger this jump is, and how many like it there have been.
            out[5 + outcome], out[7 + outcome] = larger, out[3 + outcome] / (1 + larger**2)
