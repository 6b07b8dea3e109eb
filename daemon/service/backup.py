"""A copy of the data folder as it was at one moment, made while the daemon runs.

The copy is itself a data folder, so to restore it is to run on it. A file alone could be put
beside another archive's log, which SQLite would apply to it.
"""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from daemon.alerts import daemon_alert
from daemon.service import archive
from daemon.service.database import FILE_NAME, explained, reading_folder
from daemon.times import when
from model_registry.store import sync_folder
from stream_ops.errors import UserError

SWITCH, MADE, RESTORED = "backup", "made", "restored"


def back_up(folder: Path, out: Path, now: float) -> None:
    """`out` appears only once it is whole, checked and on disk."""
    if out.exists():
        raise UserError(f"{out} exists, and a backup overwrites nothing; name a new folder")
    with reading_folder(folder):
        out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(".unfinished", f".{out.name}.", out.parent) as scratch:
        copy = Path(scratch) / "copy"
        copy.mkdir()
        # The archive last: the ledger of watched folders must claim nothing that it lacks.
        for path in sorted(folder.glob("*.sqlite"), key=lambda path: path.name == FILE_NAME):
            try:
                _copy(path, copy / path.name, now)
            except sqlite3.Error as error:
                raise UserError(f"cannot back up {path} to {out}: {explained(error)}") from None
        copy.rename(out)
    sync_folder(out.parent)


def announce_restore(db: sqlite3.Connection, now: float) -> None:
    """At the first start on a backup, say so, and move the alerts' cursor on.

    Subscribers hold cursors from after the backup, and would skip new alerts that reused them.
    No daemon raises an alert every millisecond, so the time is past them all.
    """
    query = "SELECT time, value FROM switches WHERE what = ? ORDER BY rowid DESC LIMIT 1"
    made_at, stage = db.execute(query, [SWITCH]).fetchone() or (0, None)
    if stage == MADE:
        reason = (
            f"Restored from the backup of {when(made_at)}. Levels are as they were then: "
            "send the readings since, and make any entries again."
        )
        alert = daemon_alert("restored", reason, now)
        db.execute(
            "INSERT INTO alerts (cursor, id, event) "
            "SELECT max(?, coalesce(max(cursor), 0) + 1), ?, ? FROM alerts",
            [round(now * 1000), alert.id, alert.model_dump_json()],
        )
        archive.add_switch(db, now, SWITCH, RESTORED)


def _copy(path: Path, to: Path, now: float) -> None:
    with (
        closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as source,
        closing(sqlite3.connect(to)) as copy,
    ):
        source.backup(copy)  # In one step. Between steps, each write would make it start again.
        copy.execute("PRAGMA journal_mode = DELETE")  # One file, readable from a read-only disk.
        if (verdict := copy.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(f"it is damaged: {verdict}")
        if path.name == FILE_NAME:
            with copy:
                archive.add_switch(copy, now, SWITCH, MADE)
