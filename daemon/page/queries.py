"""A station's record from the archive, as tables with times in milliseconds since 1970."""

from sqlite3 import Connection

import msgspec
import numpy as np
import polars as pl

from daemon.report import tables

MOST_ROWS = 500_000
"""Of each series, the latest. At one reading a minute that is nearly a year."""
FORECASTS_SEARCHED = 500

_MS = "CAST(round({} * 1000) AS INTEGER)"
_TIME = _MS.format("time")


def readings(db: Connection, station: int, most: int = -1) -> pl.DataFrame:
    numbers = ("raw_mm", "clean_mm", "offset_mm", "velocity_mm_per_day")
    return _oldest_first(
        db,
        f"SELECT {_TIME}, flag, level, {_MS.format('failure_time')}, {', '.join(numbers)} "
        "FROM inputs WHERE flag IS NOT NULL AND flag != 'duplicate' AND station = ? "
        "ORDER BY time DESC, position DESC LIMIT ?",
        [station, most],
        {"flag": pl.String(), "level": tables.LEVEL, "failure_time": pl.Int64()}
        | dict.fromkeys(numbers, pl.Float64()),
    )


def drivers(db: Connection, site: int) -> pl.DataFrame:
    """A driver repeated on several stations' rows is one value."""
    names = ("rainfall_mm", "rainfall_total_mm", "reservoir_level_m")
    return _oldest_first(
        db,
        f"SELECT {_TIME}, {', '.join(f'max({name})' for name in names)} FROM inputs "
        f"WHERE site = ? AND coalesce({', '.join(names)}) IS NOT NULL AND kind != 'ahead' "
        "GROUP BY time ORDER BY time DESC LIMIT ?",
        [site, MOST_ROWS],
        dict.fromkeys(names, pl.Float64()),
    )


def channels(db: Connection, site: int, site_name: str, station: str) -> pl.DataFrame:
    """The station's own, and those of the site that belong to no station of displacement."""
    return _oldest_first(
        db,
        f"SELECT {_TIME}, station, channel, value FROM channel_values WHERE site = ? AND "
        "(station IS NULL OR station NOT IN "
        "(SELECT name FROM stations WHERE site = ? AND name != ?)) ORDER BY time DESC LIMIT ?",
        [site_name, site, station, MOST_ROWS],
        {"station": pl.String(), "channel": pl.String(), "value": pl.Float64()},
    )


def fans(db: Connection, station: int, is_second: bool) -> pl.DataFrame:
    """The latest forecast, and those before it that do not overlap."""
    query = (
        "SELECT origin, model, leads FROM forecasts WHERE station = ? AND is_second = ? "
        "ORDER BY 1 DESC LIMIT ?"
    )
    rows, until = [], np.inf
    for origin, model, packed in db.execute(query, [station, is_second, FORECASTS_SEARCHED]):
        leads = np.frombuffer(packed, "<f8").reshape(-1, 4).tolist()
        if leads[-1][0] <= until:
            rows += [(round(origin * 1000), model, round(t * 1000), *mm) for t, *mm in leads]
            until = origin
    schema = {"origin": pl.Int64, "model": pl.String, "time": pl.Int64}
    schema |= dict.fromkeys(("p10_mm", "p50_mm", "p90_mm"), pl.Float64)
    return pl.DataFrame(rows, schema, orient="row")


def _oldest_first(
    db: Connection, query: str, values: list[object], columns: tables.Columns
) -> pl.DataFrame:
    """Each column comes as one JSON array. Fetching by row gives up Python's lock at every row,
    and while the daemon is busy each of those waits its turn to have it back."""
    schema = {"time": pl.Int64(), **columns}
    arrays = ", ".join(
        # JSON has no infinity.
        f"json_group_array(iif(abs({name}) < 9e999, {name}, NULL))"
        if kind == pl.Float64
        else f"json_group_array({name})"
        for name, kind in schema.items()
    )
    found = db.execute(
        f"WITH found ({', '.join(schema)}) AS ({query}) SELECT {arrays} FROM found", values
    ).fetchone()
    table = pl.DataFrame(dict(zip(schema, map(msgspec.json.decode, found), strict=True)), schema)
    return table.reverse().sort("time", maintain_order=True)
