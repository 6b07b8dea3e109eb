"""What makes a file an archive of this version: its marks, its tables and their guards."""

import sqlite3
from collections.abc import Iterator
from importlib.resources import files

FORMAT_VERSION = 1
APPLICATION_ID = 0x534C4F50
RECORD = (
    *("inputs", "channel_values", "entries", "rejected", "settings", "switches"),
    *("alerts", "forecasts", "deliveries"),
)
AGED_BY = {
    **dict.fromkeys(("inputs", "channel_values", "rejected"), "received"),
    "delivered": "received",  # Only a console has it.
    "forecasts": "origin",
}
"""What a retention may delete, and the time that gives a row its age."""


def create(db: sqlite3.Connection) -> None:
    schema = (files(__package__) / "schema.sql").read_text(encoding="utf-8")
    db.executescript(
        f"BEGIN; {schema} {''.join(_append_only())} PRAGMA application_id = {APPLICATION_ID};"
        f"PRAGMA user_version = {FORMAT_VERSION}; COMMIT;"
    )


def check(db: sqlite3.Connection) -> bool:
    """Return whether the file is still empty."""
    (version,) = db.execute("PRAGMA user_version").fetchone()
    (application,) = db.execute("PRAGMA application_id").fetchone()
    is_empty = not db.execute("SELECT 1 FROM sqlite_master").fetchone()
    if not is_empty and application != APPLICATION_ID:
        raise sqlite3.DatabaseError("it is not a slopewatch archive")
    if version > FORMAT_VERSION:
        raise sqlite3.DatabaseError(
            f"it has format {version}, and this version reads {FORMAT_VERSION}: upgrade slopewatch"
        )
    return is_empty


def _append_only() -> Iterator[str]:
    refuse = "BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;"
    for table in RECORD:
        expired = (
            f"SELECT 1 FROM expired WHERE name = '{table}' AND OLD.{AGED_BY.get(table)} < before"
        )
        unless = f"WHEN NOT EXISTS ({expired})" if table in AGED_BY else ""
        yield f"CREATE TRIGGER no_update_in_{table} BEFORE UPDATE ON {table} {refuse}"
        yield f"CREATE TRIGGER no_delete_in_{table} BEFORE DELETE ON {table} {unless} {refuse}"
