"""The loop that takes a network's inputs in order. Everything measured is decided here."""

import math

import numpy as np

from stream_ops import rows
from stream_ops.announce import (
    Network,
    health_to_tell,
    tell_past_crossing,
    tell_site,
    tell_station,
    tell_triggers,
)
from stream_ops.clearance import is_error_code
from stream_ops.coming_storm import let_storm_pass, take_rain_forecast
from stream_ops.compiled import Array, Record, compiled, inner
from stream_ops.counter import rain_from_counter
from stream_ops.drivers import WETTEST_MM, is_new, rain_since, take_rain, take_reservoir
from stream_ops.entries import take_entry
from stream_ops.health import ONE_MISSED, TWO_MISSED, awaited_s, is_old
from stream_ops.history import CAPACITY
from stream_ops.levels import level_of
from stream_ops.rows import Log, add_point
from stream_ops.site import ask_neighbours, awaits_confirmation, tick
from stream_ops.state import MOST_HELD, MOTION
from stream_ops.station import measure_motion, take_reading
from stream_ops.units import DAY, HOUR
from stream_ops.vocabulary import GREEN, IS_AHEAD, IS_UNKNOWN, JUMP

POINTS_PER_ROW = MOST_HELD + 6
EVENTS_PER_STATION = 40
"""The most that one input can make any station of its site say."""


@compiled
def watch(
    inputs: Array, judged: Array, state: tuple[Array, ...], outputs: tuple[Array, ...], room: int
) -> None:
    """Take `inputs` from the log's row on, until they end or fewer than `room` events would fit.

    `state` is a `Network` and `outputs` a `Log`, as plain tuples, which Numba takes far faster.
    """
    network, log = Network(*state), Log(*outputs)
    counts = log.counts[0]
    sums = np.empty((CAPACITY + 1, 5))
    past = np.empty(1, MOTION)
    while (
        counts.row < len(inputs)
        and counts.events + room <= len(log.events)
        and counts.points + POINTS_PER_ROW <= len(log.points)
    ):
        row = inputs[counts.row]
        site = network.sites[row.site]
        time_has_passed = row.received > site.clock
        site.clock = max(site.clock, row.received)
        if time_has_passed and site.clock > site.due:
            tick(network, row.site, site.clock, False, log)

        if row.kind <= rows.POSITION:
            _take_drivers(network, row, log)
            _take_known_ahead(network, row, log)
        if row.kind in (rows.DISPLACEMENT, rows.POSITION):
            _take_displacement(network, row, judged[counts.row], sums, past[0], log)
        elif row.kind >= rows.MAINTENANCE:
            take_entry(network, row, log)
        elif row.kind == rows.AHEAD and row.station >= 0:
            station = network.stations[row.station]
            station.health |= IS_AHEAD
            station.health_figure = row.time - row.received
            site.due = -math.inf

        catch_up = row.kind == rows.CATCH_UP
        if catch_up or row.kind == rows.TICK or (row.then_tick and site.clock > site.due):
            tick(network, row.site, site.clock, catch_up, log)
        if catch_up:
            tell_triggers(network, row.site, site.clock, False, log)
            site.is_behind = False
        counts.row += 1


@inner
def _take_drivers(network: Network, row: Record, log: Log) -> None:
    site, limits = network.sites[row.site], network.site_limits[row.site]
    rain_mm, span_s = row.rainfall_mm, 0.0
    total_mm = row.rainfall_total_mm
    if math.isnan(rain_mm) and total_mm >= 0 and is_new(site.rain, row.time, total_mm, limits):
        span_s = row.time - site.counter.time
        last_day_mm = rain_since(site.rain, site.counter.time - DAY - span_s)
        offset_s = limits.utc_offset_s
        rain_mm = rain_from_counter(site.counter, row.time, total_mm, last_day_mm, offset_s)
    has_rain = take_rain(site, row.time, rain_mm, limits)
    if has_rain:
        point = add_point(log, rows.RAIN, row, row.time, rain_mm)
        point.span_s = max(span_s, site.rain_cadence.usual_s)
    has_level = take_reservoir(site, row.time, row.reservoir_level_m, limits)
    if has_level:
        add_point(log, rows.RESERVOIR, row, row.time, row.reservoir_level_m)
    if has_rain or has_level:
        old = is_old(row.time, row.received, site.rain_cadence.usual_s)
        site.is_behind |= old
        tell_triggers(network, row.site, row.time, old, log)


@inner
def _take_known_ahead(network: Network, row: Record, log: Log) -> None:
    site, limits = network.sites[row.site], network.site_limits[row.site]
    rain_mm, level_m, ahead_s = row.rainfall_forecast_mm, row.reservoir_plan_m, row.ahead_h * HOUR
    has_news = let_storm_pass(site, row.time)
    if ahead_s > 0 and 0 <= rain_mm < WETTEST_MM and not is_error_code(rain_mm, limits):
        add_point(log, rows.RAIN_FORECAST, row, row.time, rain_mm).span_s = ahead_s
        take_rain_forecast(site, row.time, ahead_s, rain_mm, limits)
        has_news = True
    if ahead_s > 0 and math.isfinite(level_m) and not is_error_code(level_m, limits):
        add_point(log, rows.RESERVOIR_PLAN, row, row.time, level_m).span_s = ahead_s
    if has_news:
        # A forecast is hours old when it comes, and a backlog's other triggers stay history.
        old = site.is_behind or row.received - row.time > DAY
        site.is_behind = old
        tell_triggers(network, row.site, row.time, old, log)


@inner
def _take_displacement(
    network: Network, row: Record, judged: Record, sums: Array, past: Record, log: Log
) -> None:
    site, index = network.sites[row.site], row.station
    station, limits = network.stations[index], network.station_limits[index]
    if math.isnan(station.last_received):
        station.last_received = row.received
        station.health |= IS_UNKNOWN if limits.is_unknown else 0
    late_index = take_reading(station, limits, row, judged, sums, log)
    if 0 <= late_index < station.history.count - 1:
        measure_motion(station, late_index, sums, past)
        level, _ = level_of(past, row.time, limits, 1.0)
        if level > max(station.level, station.past_level) and not station.is_excluded:
            station.past_level = level
            tell_past_crossing(network, index, level, past, row.time, log)

    has_changed = tell_station(network, index, station.last_time, station.is_old, log)
    if judged.flag == JUMP and station.jump.level > GREEN:
        ask_neighbours(network, index, log)
        has_changed = True
    if has_changed:
        tell_site(network, row.site, station.last_time, station.is_old, log)

    site.is_behind |= station.is_old
    missed = ONE_MISSED if awaits_confirmation(station) else TWO_MISSED
    site.due = min(site.due, station.last_received + missed * awaited_s(station, limits))
    health, told = health_to_tell(station), station.told_health
    if health != told.ever or (health != told.live and not station.is_old):
        site.due = -math.inf

    judged.level, judged.failure_time = station.level, station.failure.failure_time
    has_velocity = station.history.count > 1
    judged.velocity_mm_per_day = station.motion.velocity_mm_per_day if has_velocity else math.nan
