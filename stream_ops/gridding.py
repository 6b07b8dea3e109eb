"""Putting cleaned readings and drivers on the grid, and cutting a window at each origin.

A cell takes its last reading, carried to the grid time at the velocity then known. Nothing here
reaches back to the levels, so a filled value can never raise or lower one.
"""

import math
from typing import NamedTuple

import numpy as np

from stream_ops import habits, rows
from stream_ops.compiled import Array, Record, compiled, inner
from stream_ops.gaps import LEAST_HISTORY, LONG_GAP_STEPS, fill_long_gap
from stream_ops.grid import Grid
from stream_ops.units import DAY, WEEK
from stream_ops.windows import CURVE_WEEKS, WINDOW, WINDOW_STEPS, Windows

DRIVER_STEPS = 2 * WINDOW_STEPS
"""Longer than a window, for a station that is days behind its site's gauge."""
LEAST_RAIN_COVER = 0.75
NEVER = -(2**60)

# Rings: cell n is at n modulo the length.
STATION_GRID = np.dtype(
    [
        ("grid", "i8"),  # The fingerprint of the grid that the cells are on.
        ("cell", "i8"),
        ("cell_time", "f8"),
        ("issued_cell", "i8"),
        ("value_mm", "f8", WINDOW_STEPS),
        ("filled", "u1", WINDOW_STEPS),
        ("last", rows.POINT),  # The latest reading of the newest cell.
        ("week", "i8"),
        ("weekly_mm", "f8", CURVE_WEEKS),
        ("habits", habits.HABITS),
    ],
    align=True,
)
SITE_GRID = np.dtype(
    [
        ("grid", "i8"),  # The fingerprint of the grid that the cells are on.
        ("cell", "i8"),
        ("rain_mm", "f4", DRIVER_STEPS),
        ("rain_cover", "f4", DRIVER_STEPS),  # The share of the cell that totals have covered.
        ("reservoir_m", "f4", DRIVER_STEPS),
    ],
    align=True,
)
ORIGIN = np.dtype([("offset_mm", "f8"), ("level", "i8"), ("is_old", "?")], align=True)
PLACE = np.dtype([("cell", "i8"), ("time", "f8"), ("length_s", "f8")], align=True)
PROGRESS = np.dtype([(name, "i8") for name in ("point", "windows", "curves", "gap")], align=True)


class Cut(NamedTuple):
    progress: Array
    windows: Array
    origins: Array
    curves: Array
    curve_of_station: Array


def blank_station_grid() -> Array:
    station = np.zeros(1, STATION_GRID)
    station["cell"] = station["issued_cell"] = station["week"] = NEVER
    return station


def blank_site_grid() -> Array:
    site = np.zeros(1, SITE_GRID)
    site["cell"] = NEVER
    return site


def cut_windows(points: Array, grid: Grid, stations: Array, sites: Array) -> tuple[Windows, Array]:
    """Take `points` of sites on one grid. Return the windows due, with an `ORIGIN` each."""
    # After a change of step or zone the old cells mean nothing, and the windows start again.
    is_driver = points["kind"] >= rows.RAIN
    for records, used, blank in (
        (stations, points["station"][~is_driver], blank_station_grid()),
        (sites, points["site"], blank_site_grid()),
    ):
        blank["grid"] = grid.fingerprint
        records[used[records["grid"][used] != grid.fingerprint]] = blank

    places = np.empty(len(points), PLACE)
    places["cell"] = cells = grid.cell_of(points["time"])
    places["time"] = grid.time_of(cells)
    places["length_s"] = places["time"] - grid.time_of(cells - 1)
    most = np.count_nonzero(points["kind"] <= rows.ADVANCE)
    cut = Cut(
        np.zeros(1, PROGRESS),
        np.empty(most, WINDOW),
        np.empty(most, ORIGIN),
        np.empty((most, CURVE_WEEKS), np.float32),
        np.full(len(stations), -1),
    )
    progress = cut.progress[0]
    while progress["point"] < len(points):
        _place_points(points, places, stations, sites, tuple(cut))
        if progress["gap"]:
            _refill(stations[points[progress["point"]]["station"]], int(progress["gap"]))
    count, curves = progress["windows"], cut.curves[: progress["curves"]]
    cut.windows["site"][:count] = points["site"][cut.windows["point"][:count]]
    cut.windows["rain_ahead_mm"][:count] = cut.windows["reservoir_ahead_m"][:count] = np.nan
    habits.note_habits(cut.windows[:count], stations)
    return Windows(grid.step.seconds, cut.windows[:count], curves), cut.origins[:count]


def cut_again(station: Array, site: Array, grid: Grid) -> tuple[Array, Windows, Array]:
    """The latest origin's window, from copies of one record each, with a point that cuts it."""
    point, known = np.zeros(1, rows.POINT), station["habits"].copy()
    cell, newest = int(station["issued_cell"][0]), int(station["cell"][0])
    if newest - cell < WINDOW_STEPS:
        station["value_mm"][0, np.arange(cell + 1, newest + 1) % WINDOW_STEPS] = np.nan
        station["cell"], station["issued_cell"] = cell, cell - 1
        station["cell_time"] = grid.time_of(np.array(cell))
    point["kind"], point["time"] = rows.ADVANCE, grid.time_of(station["issued_cell"] + 2)
    windows, origins = cut_windows(point[: int(newest - cell < WINDOW_STEPS)], grid, station, site)
    windows.rows["habits"] = known
    return point, windows, origins


def _refill(station: Record, missing: int) -> None:
    """Replace the line across the gap that has just closed by its ARIMA fill."""
    ring = (station["cell"] + 1 + np.arange(WINDOW_STEPS)) % WINDOW_STEPS
    values = station["value_mm"][ring]
    before = values[: -missing - 1]
    before = before[~np.isnan(before)]
    if len(before) >= LEAST_HISTORY:
        station["value_mm"][ring[-missing - 1 : -1]] = fill_long_gap(before, values[-1], missing)


@compiled
def _place_points(
    points: Array, places: Array, stations: Array, sites: Array, outputs: tuple[Array, ...]
) -> None:
    """Go on until the points end or one closes a long gap. That one is taken up again."""
    cut = Cut(*outputs)
    progress = cut.progress[0]
    while progress.point < len(points):
        point, place = points[progress.point], places[progress.point]
        site = sites[point.site]
        if point.kind >= rows.RAIN:
            if point.kind <= rows.RESERVOIR:
                _place_driver(site, point, place)
            progress.point += 1
            continue
        station = stations[point.station]
        is_due = False
        if point.kind == rows.SHIFT:
            _shift(station, point, place)
            cut.curve_of_station[point.station] = -1
        elif point.kind == rows.ADVANCE:
            is_due = place.cell > station.cell
        else:
            if progress.gap == 0:
                missing = _place_value(station, point, place)
                if missing >= LONG_GAP_STEPS and not point.is_sparse:
                    progress.gap = missing
                    return
            progress.gap = 0
            is_due = point.time == station.cell_time
        if is_due and station.cell > station.issued_cell:
            station.issued_cell = station.cell
            if not station.last.is_sparse:
                _cut_window(station, site, point.station, cut)
        progress.point += 1


@inner
def _place_value(station: Record, point: Record, place: Record) -> int:
    """Return the number of cells in the gap that this closes."""
    cell, slot = place.cell, place.cell % WINDOW_STEPS
    ahead = cell - station.cell
    if ahead >= WINDOW_STEPS:
        for i in range(WINDOW_STEPS):
            station.value_mm[i], station.filled[i] = math.nan, False
        ahead = 1
    for gap in range(cell - ahead + 1, cell):
        station.filled[gap % WINDOW_STEPS] = True
    if ahead > 0 or (ahead == 0 and point.time >= station.last.time):
        station.cell, station.cell_time = cell, place.time
        station.last = point
    elif ahead <= -WINDOW_STEPS or not station.filled[slot]:
        return 0
    carried_mm = point.velocity_mm_per_day * (place.time - point.time) / DAY
    station.value_mm[slot] = point.value + carried_mm
    station.filled[slot] = point.kind == rows.PLACEHOLDER
    for way in (-1, 1):
        _draw_line(station, cell, way)
    return int(max(ahead - 1, 0))


@inner
def _draw_line(station: Record, cell: int, way: int) -> None:
    """Fill from `cell` to the nearest measured cell on one side of it."""
    oldest = station.cell - WINDOW_STEPS + 1
    end = cell + way
    while oldest < end < station.cell and station.filled[end % WINDOW_STEPS]:
        end += way
    if not oldest <= end <= station.cell:
        return
    start_mm, end_mm = station.value_mm[cell % WINDOW_STEPS], station.value_mm[end % WINDOW_STEPS]
    if not math.isnan(end_mm):
        for between in range(cell + way, end, way):
            share = (between - cell) / (end - cell)
            station.value_mm[between % WINDOW_STEPS] = start_mm + share * (end_mm - start_mm)


@inner
def _shift(station: Record, point: Record, place: Record) -> None:
    for cell in range(max(place.cell, station.cell - WINDOW_STEPS + 1), station.cell + 1):
        station.value_mm[cell % WINDOW_STEPS] += point.value
    for week in range(
        max(int(place.time // WEEK), station.week - CURVE_WEEKS + 1), station.week + 1
    ):
        station.weekly_mm[week % CURVE_WEEKS] += point.value
    station.last.offset_mm = point.offset_mm


@inner
def _place_driver(site: Record, point: Record, place: Record) -> None:
    for cell in range(max(site.cell, place.cell - DRIVER_STEPS) + 1, place.cell + 1):
        slot = cell % DRIVER_STEPS
        site.rain_mm[slot], site.rain_cover[slot], site.reservoir_m[slot] = 0.0, 0.0, math.nan
    site.cell = max(site.cell, place.cell)
    cell = place.cell
    if point.kind == rows.RESERVOIR:
        if cell > site.cell - DRIVER_STEPS:
            site.reservoir_m[cell % DRIVER_STEPS] = point.value
        return
    # A total is spread evenly over the cells that its interval covers. One that overhangs its
    # cell only a little, as a month's does after a longer month, is left whole.
    left_s = span_s = np.float64(point.span_s)
    room_s = place.length_s - (place.time - point.time)
    if span_s == 0 or 0 < span_s - room_s < 0.15 * span_s:
        left_s = span_s = room_s
    while left_s > 0 and cell > site.cell - DRIVER_STEPS:
        part_s = min(left_s, room_s)
        site.rain_mm[cell % DRIVER_STEPS] += point.value * part_s / span_s
        site.rain_cover[cell % DRIVER_STEPS] += part_s / place.length_s
        left_s, room_s, cell = left_s - part_s, place.length_s, cell - 1


@inner
def _cut_window(station: Record, site: Record, index: int, cut: Cut) -> None:
    progress, last = cut.progress[0], station.last
    window, origin = cut.windows[progress.windows], cut.origins[progress.windows]
    progress.windows += 1
    base_mm = station.value_mm[station.cell % WINDOW_STEPS]
    window.station, window.point, window.cell = index, progress.point, station.cell
    window.time, window.base_mm = station.cell_time, base_mm
    window.jump_mm, window.noise_mm = last.jump_mm, last.noise_mm
    origin.offset_mm, origin.level, origin.is_old = last.offset_mm, last.level, last.is_old
    for i in range(WINDOW_STEPS):
        cell = station.cell - WINDOW_STEPS + 1 + i
        window.displacement_mm[i] = station.value_mm[cell % WINDOW_STEPS] - base_mm
        window.filled[i] = station.filled[cell % WINDOW_STEPS]
        slot, is_kept = cell % DRIVER_STEPS, site.cell - DRIVER_STEPS < cell <= site.cell
        has_rain = is_kept and site.rain_cover[slot] >= LEAST_RAIN_COVER
        window.rain_mm[i] = site.rain_mm[slot] if has_rain else math.nan
        window.reservoir_m[i] = site.reservoir_m[slot] if is_kept else math.nan

    # A week keeps its first origin's value, so that the curve stands still all week.
    week = int(station.cell_time // WEEK)
    if week > station.week:
        for skipped in range(max(station.week + 1, week - CURVE_WEEKS + 1), week):
            station.weekly_mm[skipped % CURVE_WEEKS] = math.nan
        station.week, station.weekly_mm[week % CURVE_WEEKS] = week, base_mm
        cut.curve_of_station[index] = -1
    if cut.curve_of_station[index] < 0:
        cut.curve_of_station[index] = progress.curves
        newest_mm = station.weekly_mm[week % CURVE_WEEKS]
        for i in range(CURVE_WEEKS):
            then_mm = station.weekly_mm[(week + 1 + i) % CURVE_WEEKS]
            cut.curves[progress.curves, i] = then_mm - newest_mm
        progress.curves += 1
    window.curve = cut.curve_of_station[index]
