"""Deleting old readings and forecasts. Alerts, entries, deliveries and state are never deleted."""

from sqlite3 import Connection

from daemon.service.archive_format import AGED_BY
from daemon.service.database import Database
from daemon.service.settings import Retention

ROWS_AT_A_TIME = 5_000
"""Readings wait while rows are deleted, so each turn is short."""


def expire_some(database: Database, retention: Retention, now: float) -> bool:
    """Return whether there may be more to delete."""
    if not (retention.readings or retention.forecasts):
        return False
    with database.reading() as db:
        present = min(now, _latest_reading_time(db))
        tables = AGED_BY.keys() & {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
    has_deleted = False
    for table in sorted(tables):
        if kept := retention.forecasts if table == "forecasts" else retention.readings:
            with database.writing() as db:
                has_deleted |= _expire(db, table, present - kept.seconds)
    return has_deleted


def expired_before(db: Connection) -> float | None:
    """If inputs have been deleted, they had all arrived before this time."""
    found = db.execute("SELECT before FROM expired WHERE name = 'inputs'").fetchone()
    return float(found[0]) if found else None


def _latest_reading_time(db: Connection) -> float:
    """The loggers' clocks are a check on ours, which must not empty the archive by jumping."""
    found = db.execute(
        "SELECT time FROM inputs WHERE kind IN ('displacement', 'position', 'drivers') "
        "ORDER BY position DESC LIMIT 1"
    ).fetchone()
    return float(found[0]) if found else float("-inf")


def _expire(db: Connection, table: str, before: float) -> bool:
    """Rows are added in the order of their age, so the first are searched and no index is needed.

    The last row stays, or SQLite would give its number, which is a cursor, to another.
    """
    expired = (
        f"FROM {table} WHERE {AGED_BY[table]} < ? AND rowid < (SELECT max(rowid) FROM {table}) "
        f"AND rowid IN (SELECT rowid FROM {table} ORDER BY rowid LIMIT {ROWS_AT_A_TIME})"
    )
    if not db.execute(f"SELECT 1 {expired}", [before]).fetchone():
        return False
    db.execute(
        "INSERT INTO expired VALUES (?1, ?2) ON CONFLICT DO UPDATE SET before = max(before, ?2)",
        [table, before],
    )
    db.execute(f"DELETE {expired}", [before])
    return True
