"""Telling subscribers what differs from what they last heard.

A change that old readings bring about is historical and pages nobody. What was last told live is
kept beside it, so that the state in which a backlog ends is told live, once.
"""

import math
from typing import NamedTuple

from stream_ops import rows
from stream_ops.compiled import Array, Record, inner
from stream_ops.rows import Log
from stream_ops.units import MINUTE
from stream_ops.vocabulary import (
    BY_PAST_CROSSING,
    GREEN,
    HEALTH,
    IS_NOISY,
    IS_SILENT,
    NOTICES,
    ORANGE,
)

MATERIAL_SHARE = 0.4
"""A time of failure is told again when it moves by this share of the time that is left."""
MATERIAL_S = MINUTE
HEALTH_BITS = len(HEALTH)


class Network(NamedTuple):
    stations: Array
    station_limits: Array
    sites: Array
    site_limits: Array


@inner
def add_event(log: Log, topic: int, site: int, time: float, value: int, previous: int) -> Record:
    counts = log.counts[0]
    event = log.events[counts.events]
    counts.events += 1
    event.row, event.topic, event.site, event.station = counts.row, topic, site, -1
    event.time, event.value, event.previous = time, value, previous
    return event


@inner
def describe(event: Record, station: Record, index: int) -> None:
    event.station, event.level, event.rule = index, station.level, station.rule
    event.last_time, event.span_s = station.last_time, station.sampling.usual_s
    event.motion, event.failure = station.motion, station.failure
    event.jump, event.step = station.jump, station.step


@inner
def tell(
    log: Log, topic: int, site: int, time: float, value: int, told: Record, is_old: bool
) -> bool:
    """Add an event if `value` is news. Return whether it was."""
    previous = told.ever if is_old else told.live
    if value == told.ever and value == previous:
        return False
    # Old readings that end where the live state already stood leave nothing to page about.
    historical = is_old or value == previous
    event = add_event(log, topic, site, time, value, told.ever if historical else previous)
    event.historical, event.is_catch_up = historical, value == told.ever
    told.ever = value
    if not is_old:
        told.live = value
    return True


@inner
def latest(log: Log) -> Record:
    return log.events[log.counts[0].events - 1]


@inner
def tell_station(network: Network, index: int, now: float, is_old: bool, log: Log) -> bool:
    """Tell a station's jump, level and time of failure. Return whether its level was news."""
    station, site = network.stations[index], network.station_limits[index].site
    time = max(now, station.told_at)
    jump_level = GREEN if station.is_excluded else station.jump.level
    if tell(log, rows.ON_JUMP, site, time, jump_level, station.told_jump, is_old):
        describe(latest(log), station, index)
    has_changed = tell(log, rows.ON_LEVEL, site, time, station.level, station.told_level, is_old)
    estimate = (
        station.failure.failure_time
        if station.level >= ORANGE and not station.is_excluded
        else math.nan
    )
    told = station.told_failure_time
    if has_changed:
        event = latest(log)
        describe(event, station, index)
        event.cause = station.cause
        station.told_at = time
        station.told_failure_time = estimate
    elif math.isnan(estimate) != math.isnan(told) or abs(estimate - told) > max(
        MATERIAL_SHARE * (max(told, estimate) - now), 2 * station.sampling.usual_s, MATERIAL_S
    ):
        stands, stood = int(not math.isnan(estimate)), int(not math.isnan(told))
        event = add_event(log, rows.ON_FAILURE_TIME, site, time, stands, stood)
        describe(event, station, index)
        event.historical, event.figure = is_old, told
        station.told_failure_time = estimate
    return has_changed


@inner
def tell_past_crossing(
    network: Network, index: int, level: int, motion: Record, time: float, log: Log
) -> None:
    """Late readings show a level that has come and gone: tell both changes as history."""
    station, site = network.stations[index], network.station_limits[index].site
    now = station.told_at = max(station.last_time, station.told_at)
    for value, previous in ((level, station.level), (station.level, level)):
        event = add_event(log, rows.ON_LEVEL, site, now, value, previous)
        describe(event, station, index)
        event.rule, event.historical, event.last_time = BY_PAST_CROSSING, True, time
        event.cause = motion


@inner
def tell_site(network: Network, site: int, now: float, is_old: bool, log: Log) -> None:
    """A site stands at the level of its worst station, even a silent one, or at its minimum."""
    level, worst = GREEN, -1
    index = network.site_limits[site].first_station
    while index >= 0:
        station = network.stations[index]
        # While its backlog is being read, a station counts as it was last told live.
        counts_as = station.level if is_old else station.told_level.live
        if counts_as > level or (worst < 0 and _takes_part(station)):
            level, worst = counts_as, index
        index = network.station_limits[index].next_station
    state = network.sites[site]
    standing = max(level, state.minimum_level)
    if tell(log, rows.ON_SITE, site, now, standing, state.told_level, is_old):
        event = latest(log)
        if worst >= 0 and level == standing:
            describe(event, network.stations[worst], worst)
            _count_agreement(network, site, level, event)


@inner
def _count_agreement(network: Network, site: int, level: int, event: Record) -> None:
    """Stations that rise together are read one by one, so those one reading short count too."""
    index = network.site_limits[site].first_station
    while index >= 0:
        station = network.stations[index]
        if _takes_part(station):
            agrees = station.level >= level
            event.agreeing += agrees
            event.awaited += not agrees and max(station.wanted_level, station.jump.level) >= level
            event.reporting += agrees or not station.health & IS_SILENT
        index = network.station_limits[index].next_station


@inner
def _takes_part(station: Record) -> bool:
    return bool(station.level > GREEN or (station.seen_count > 0 and not station.is_excluded))


@inner
def tell_health(network: Network, index: int, now: float, is_old: bool, log: Log) -> None:
    station, site = network.stations[index], network.station_limits[index].site
    told = station.told_health
    known = told.ever if is_old else told.live
    health = health_to_tell(station)
    news = (health ^ known) | (health ^ told.ever)
    for number in range(HEALTH_BITS):
        bit = 1 << number
        if news & bit:
            holds = int(health & bit > 0)
            event = add_event(log, rows.ON_HEALTH, site, now, holds, 1 - holds)
            describe(event, station, index)
            event.rule = number
            event.figure = station.noise.measured_mm if bit == IS_NOISY else station.health_figure
            event.historical = is_old or not (health ^ known) & bit
    station.health &= ~NOTICES
    told.ever = health & ~NOTICES
    if not is_old:
        told.live = told.ever


@inner
def health_to_tell(station: Record) -> int:
    return 0 if station.is_excluded else int(station.health)


@inner
def tell_triggers(network: Network, site: int, now: float, is_old: bool, log: Log) -> None:
    state = network.sites[site]
    for trigger in range(len(state.trigger)):
        told = state.told_trigger[trigger]
        if tell(log, rows.ON_TRIGGER, site, now, state.trigger[trigger], told, is_old):
            event = latest(log)
            event.rule, event.figure = trigger, state.trigger_figure[trigger]
            event.span_s, event.last_time = state.trigger_span_s[trigger], state.coming_storm.until
