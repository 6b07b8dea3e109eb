"""Pages of the archive as the HTTP API gives them, with times in ISO 8601."""

from sqlite3 import Connection
from typing import Any, Literal

from daemon.service.archive import JUDGED_NUMBERS, leads_of
from daemon.times import iso


def rejected_after(db: Connection, cursor: int, limit: int) -> list[dict[str, Any]]:
    query = "SELECT * FROM rejected WHERE cursor > ? ORDER BY cursor LIMIT ?"
    return _objects(db, query, [cursor, limit], times=["received"])


def logged_after(
    db: Connection,
    table: Literal["entries", "deliveries"],
    site: str | None,
    cursor: int,
    limit: int,
) -> list[dict[str, Any]]:
    query = (
        f"SELECT * FROM {table} WHERE cursor > ?1 AND (?2 IS NULL OR site = ?2) ORDER BY 1 LIMIT ?3"
    )
    times = ["time", "received"] if table == "entries" else ["time"]
    return _objects(db, query, [cursor, site, limit], times)


def readings_after(db: Connection, station: int, time: float, limit: int) -> list[dict[str, Any]]:
    query = (
        f"SELECT time, received, flag, level, {', '.join(JUDGED_NUMBERS)} FROM inputs "
        "WHERE flag IS NOT NULL AND station = ? AND time > ? ORDER BY time, position LIMIT ?"
    )
    return _objects(db, query, [station, time, limit], ["time", "received", "failure_time"])


def latest_forecasts(
    db: Connection, station: int, step: str | None, limit: int
) -> list[dict[str, Any]]:
    """With no `step`, those at the site's own."""
    query = (
        "SELECT origin, step, model, offset_mm, leads FROM forecasts "
        "WHERE station = ? AND coalesce(step = ?, NOT is_second) ORDER BY origin DESC LIMIT ?"
    )
    forecasts = _objects(db, query, [station, step, limit], times=["origin"])
    for forecast in forecasts:
        leads = leads_of(forecast["leads"]).round(3).tolist()
        forecast["leads"] = [
            {"time": iso(time), "p10_mm": p10, "p50_mm": p50, "p90_mm": p90}
            for time, p10, p50, p90 in leads
        ]
    return forecasts


def _objects(
    db: Connection, query: str, values: list[Any], times: list[str]
) -> list[dict[str, Any]]:
    found = db.execute(query, values)
    names = [column[0] for column in found.description]
    items = [dict(zip(names, row, strict=True)) for row in found]
    for item in items:
        item.update({name: iso(item[name]) for name in times if item[name] is not None})
    return items
