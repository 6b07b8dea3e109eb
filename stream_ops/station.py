"""One displacement reading's way through its station: clearance, cleaning, motion, level."""

import math

from stream_ops import rows
from stream_ops.acceleration import measure_acceleration
from stream_ops.admission import admit
from stream_ops.cadence import note_interval
from stream_ops.changepoints import stable_since
from stream_ops.compiled import Array, Record, inner
from stream_ops.health import check_signal, check_stuck, is_old, is_too_sparse, note_arrival
from stream_ops.history import insert
from stream_ops.holding import judge_late, judge_newest, settle_jump
from stream_ops.jumps import expected_value
from stream_ops.levels import combine_levels, judge_level, keep_failure_time
from stream_ops.noise import chance_of_repeat, learn_noise
from stream_ops.rows import Log, add_point
from stream_ops.steps import age_step
from stream_ops.velocity import measure_velocity, running_sums
from stream_ops.vocabulary import (
    BY_CALM,
    BY_WITHDRAWAL,
    CONFIRMED,
    GREEN,
    JUMP,
    LATE,
    OK,
    RED,
    REZERO,
    SPIKE,
    STEP,
    STUCK,
)


@inner
def take_reading(
    station: Record, limits: Record, row: Record, judged: Record, sums: Array, log: Log
) -> int:
    """Judge `row` into `judged`. Return its index in the history if it came late, else -1."""
    time, held = row.time, station.held
    flag = admit(station, limits, row, judged)
    judged.clean_mm = math.nan
    late_index = -1
    if flag == OK:
        note_arrival(station, row.received)
        if time > station.last_time:
            if station.last_time > -math.inf:
                note_interval(station.sampling, time - station.last_time)
            station.is_old = is_old(time, row.received, station.sampling.usual_s)
            flag = STUCK if held.count == 0 and check_stuck(station, judged.raw_mm) else OK
            station.last_time, station.last_raw_mm = time, judged.raw_mm
            station.past_level = GREEN
        else:
            flag = LATE

    was_raised = station.jump.raised_level > max(station.measured_level, station.step.level)
    had_step = station.step.level > GREEN and held.count > 0
    value = judged.raw_mm + station.offset_mm - station.steps_mm
    if flag == LATE:
        flag = judge_late(station, time, value)
    elif flag == OK:
        add_point(log, rows.ADVANCE, row, time, 0.0)
        flag = judge_newest(station, limits, time, value)

    if flag == JUMP:
        expected = expected_value(station, time)
        judged.clean_mm = expected + station.steps_mm
        point = _add_value(log, rows.PLACEHOLDER, station, limits, row, time, judged.clean_mm)
        point.jump_mm = value - expected
    elif flag in (OK, CONFIRMED, STEP, REZERO, LATE):
        # Whatever is held has been explained by now, and joins the history before this reading.
        released = held.count if flag != LATE or station.jump.outcome == CONFIRMED else 0
        for i in range(released + (flag == LATE)):
            at, value_mm, raw_mm = time, value, judged.raw_mm
            if i < released:
                at, value_mm, raw_mm = held.time[i], held.value[i], held.raw_mm[i]
            late_index = _accept(station, limits, at, value_mm, sums)
            _add_value(log, rows.VALUE, station, limits, row, at, raw_mm + station.offset_mm)
        held.count -= released
        judged.clean_mm = judged.raw_mm + station.offset_mm
    if flag in (OK, CONFIRMED, STEP, REZERO, LATE, STUCK):
        age_step(station, station.last_time, limits)
        check_signal(station, limits)
        if held.count == 0 and not station.step.is_waiting:
            settle_jump(station)

    is_taken_back = had_step and station.jump.outcome in (SPIKE, REZERO)
    combine_levels(station, BY_WITHDRAWAL if was_raised or is_taken_back else BY_CALM)
    judged.flag, judged.offset_mm = flag, station.offset_mm
    return late_index if flag == LATE else -1


@inner
def measure_motion(station: Record, last: int, sums: Array, motion: Record) -> None:
    running_sums(station.history, last, sums)
    measure_velocity(station.history, last, sums, station.noise, motion)
    measure_acceleration(station.history, last, sums, station.noise, motion)


@inner
def _accept(station: Record, limits: Record, time: float, value: float, sums: Array) -> int:
    """Add a value to the history, and judge the level again. Return its index."""
    history = station.history
    index = insert(history, time, value)
    last = history.count - 1
    observed_s = 0.0
    if 0 < index == last:
        may_be_stuck = station.repeats > 0 and chance_of_repeat(station.noise) < 0.25
        if not may_be_stuck:
            observed_s = min(time - history.time[last - 1], 1.5 * station.sampling.usual_s)
        learn_noise(station.noise, history, limits.noise_mm)
        station.stable_since = stable_since(history, station.stable_since)
    measure_motion(station, last, sums, station.motion)
    if index < last:
        # The newest reading cannot confirm itself by being judged twice.
        station.wanted_level = min(station.wanted_level, station.measured_level)
    judge_level(station, history.time[last], observed_s, limits)
    keep_failure_time(station, history.time[last], limits)
    return index


@inner
def _add_value(
    log: Log, kind: int, station: Record, limits: Record, row: Record, time: float, value: float
) -> Record:
    point = add_point(log, kind, row, time, value)
    # No outlook is told above red, so none is told of an excluded sensor.
    point.level = RED if station.is_excluded else max(station.level, station.measured_level)
    point.is_old = station.is_old
    point.is_sparse = station.sampling.count == 0 or is_too_sparse(station, limits)
    point.span_s = station.sampling.shortest_s
    point.offset_mm, point.noise_mm = station.offset_mm, station.noise.measured_mm
    point.velocity_mm_per_day = station.motion.velocity_mm_per_day
    return point
