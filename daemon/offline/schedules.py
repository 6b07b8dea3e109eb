"""Reservoir schedules to compare, from a file or from a rate of drawdown."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from daemon.files import opened_tables
from daemon.messages import Unreadable
from daemon.sources.own_columns import read_own_columns
from daemon.sources.table import Messages, NoHeader, plain
from daemon.times import iso, parse_time
from stream_ops.compiled import Array
from stream_ops.errors import UserError
from stream_ops.units import DAY

COLUMNS = ("time", "reservoir_level_m")
MOST_POINTS = 100_000


class Schedule(NamedTuple):
    """Straight lines from the present level through these points. The last level is then held."""

    name: str
    times: Array
    levels_m: Array

    def at(self, times: Array, now: float, now_m: float) -> Array:
        later = self.times > now
        if not later.any():
            raise UserError(f"{self.name} ends before the forecast begins, on {iso(now)[:10]}")
        return np.asarray(
            np.interp(times, [now, *self.times[later]], [now_m, *self.levels_m[later]])
        )


def drawdown(text: str, now: float, now_m: float, zone: str) -> Schedule:
    """From `RATE:LEVEL` or `RATE:LEVEL:DATE`. The present level is held until the date."""
    parts = text.split(":", 2)
    try:
        rate, level_m = map(_number, parts[:2])
    except ValueError:
        raise UserError(
            f"--drawdown {text}: write metres a day and the level to reach, such as 0.6:145, "
            "or with a day to begin, 0.6:145:2025-05-01"
        ) from None
    try:
        start = parse_time(parts[2], zone) if parts[2:] else now
    except ValueError as error:
        raise UserError(f"--drawdown {text}: {error}") from None
    if rate <= 0:
        raise UserError(f"--drawdown {text}: the rate must be above 0")
    if level_m >= now_m:
        raise UserError(f"--drawdown {text}: the reservoir is already at {now_m:.1f} m")
    if start < now:
        raise UserError(f"--drawdown {text}: it begins before the forecast, on {iso(now)[:10]}")
    name = f"{rate:g} m/day to {level_m:g} m" + (f" from {parts[2]}" if parts[2:] else "")
    end = start + (now_m - level_m) / rate * DAY
    return Schedule(name, np.array([start, end]), np.array([now_m, level_m]))


def read_schedule(path: Path, site: str, zone: str) -> Schedule:
    """A table of `COLUMNS`. If it names sites, only this one's rows are used."""
    levels_m: dict[float, float] = {}
    for line, row in _rows(path):
        try:
            if not isinstance(row, dict):
                raise ValueError(row.reason if isinstance(row, Unreadable) else "unreadable")
            if row.get("site", "") in ("", site) and row[COLUMNS[1]] != "":
                time, level_m = parse_time(row["time"], zone), _number(row[COLUMNS[1]])
                if levels_m.setdefault(time, level_m) != level_m:
                    raise ValueError(f"{row['time']} has two levels")
            if len(levels_m) > MOST_POINTS:
                raise ValueError(f"a schedule may have {MOST_POINTS:,} levels at most")
        except ValueError as error:
            raise UserError(f"{path}, line {line}: {error}") from None
    if not levels_m:
        raise UserError(f"{path} has no level for {site}")
    return Schedule(path.stem, *np.array(sorted(levels_m.items())).T)


def _rows(path: Path) -> Messages:
    def is_header(cells: list[str]) -> bool:
        return {*COLUMNS} <= {*map(plain, cells)}

    try:
        with opened_tables(path, is_header) as tables:
            for table in tables:
                yield from read_own_columns(table)
    except NoHeader:
        raise UserError(f"{path} needs the columns {' and '.join(COLUMNS)}") from None


def _number(text: str) -> float:
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise ValueError(f"{text[:40]!r} is not a number")
