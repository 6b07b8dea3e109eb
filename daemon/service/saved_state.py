"""The engine's state in the database: names, state records, and points awaiting a forecast."""

import json
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from sqlite3 import Connection
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from daemon.engine import joined
from daemon.growth import as_whole, grown
from daemon.roster import Roster
from daemon.snapshots import layout_of, restore
from stream_ops.compiled import Array
from stream_ops.rows import POINT


def save_names(db: Connection, roster: Roster) -> None:
    (sites,) = db.execute("SELECT coalesce(max(id) + 1, 0) FROM sites").fetchone()
    (stations,) = db.execute("SELECT coalesce(max(id) + 1, 0) FROM stations").fetchone()
    db.executemany("INSERT INTO sites VALUES (?, ?)", enumerate(roster.sites[sites:], sites))
    new = enumerate(roster.stations[stations:], stations)
    db.executemany("INSERT INTO stations VALUES (?, ?, ?)", ((n, *names) for n, names in new))


def load_names(db: Connection, roster: Roster) -> None:
    roster.restore(
        [name for (name,) in db.execute("SELECT name FROM sites ORDER BY id")],
        db.execute("SELECT site, name FROM stations ORDER BY id").fetchall(),
    )


def digests(records: Array, numbers: Iterable[int]) -> Array:
    """To tell which have changed, without keeping a copy of them."""
    as_bytes, size = records.view(np.uint8).data, records.itemsize
    return np.array([xxh3_64_intdigest(as_bytes[n * size : (n + 1) * size]) for n in numbers], "u8")


def save_records(db: Connection, part: str, records: Array, numbers: Iterable[int]) -> None:
    layout = _layout_number(db, records.dtype)
    as_bytes = records.view(np.uint8).reshape(len(records), records.dtype.itemsize)
    db.executemany(
        "INSERT INTO state VALUES (?, ?, ?, ?) "
        "ON CONFLICT DO UPDATE SET layout = excluded.layout, record = excluded.record",
        ((part, number, layout, as_bytes[number].data) for number in numbers),
    )


def load_records(db: Connection, part: str, blank: Array) -> Array:
    (last,) = db.execute("SELECT max(number) FROM state WHERE part = ?", [part]).fetchone()
    records = grown(blank[:0], 0 if last is None else last + 1, blank)
    _read_into(records, db, blank, "part = ?", part)
    return records


def revert(db: Connection, part: str, records: Array, numbers: list[int], blank: Array) -> None:
    """Put some records back as they are stored."""
    records[numbers] = blank
    condition = "part = ? AND number IN (SELECT value FROM json_each(?))"
    _read_into(records, db, blank, condition, part, json.dumps(numbers))


def _read_into(records: Array, db: Connection, blank: Array, condition: str, *values: str) -> None:
    layouts = dict(db.execute("SELECT id, layout FROM layouts"))
    found = db.execute(f"SELECT layout, number, record FROM state WHERE {condition}", values)
    while some := found.fetchmany(1024):
        for layout, own in groupby(sorted(some), itemgetter(0)):
            _, numbers, data = zip(*own, strict=True)
            stored = restore(b"".join(data), layouts[layout], blank)
            as_whole(records)[list(numbers)] = as_whole(stored)


def save_channel_state(db: Connection, state: dict[str, Any], keys: Iterable[str]) -> None:
    changed = ((key, json.dumps(state[key])) for key in keys if key in state)
    db.executemany("INSERT OR REPLACE INTO channel_state VALUES (?, ?)", changed)


def load_channel_state(db: Connection) -> dict[str, Any]:
    return {key: json.loads(state) for key, state in db.execute("SELECT * FROM channel_state")}


def add_pending(db: Connection, points: Array, settings: str) -> None:
    if len(points):
        row = [settings, _layout_number(db, POINT), points.tobytes()]
        db.execute("INSERT INTO pending VALUES (NULL, ?, ?, ?)", row)


def oldest_pending(db: Connection, about: int) -> tuple[int, str, Array] | None:
    """The id for `drop_pending`, a version of the settings, and about so many points under it."""
    parts: list[Array] = []
    last, version, count = 0, "", 0
    found = db.execute(
        "SELECT p.id, settings, l.layout, points FROM pending p "
        "JOIN layouts l ON l.id = p.layout ORDER BY 1"
    )
    for number, settings, text, data in found:
        if parts and (count >= about or settings != version):
            break
        parts.append(restore(data, text, np.zeros(1, POINT)))
        last, version, count = number, settings, count + len(parts[-1])
    return (last, version, joined(parts)) if parts else None


def drop_pending(db: Connection, last: int) -> None:
    db.execute("DELETE FROM pending WHERE id <= ?", [last])


def _layout_number(db: Connection, dtype: np.dtype[Any]) -> int:
    text = layout_of(dtype)
    found = db.execute("SELECT id FROM layouts WHERE layout = ?", [text]).fetchone()
    added = (
        found or db.execute("INSERT INTO layouts VALUES (NULL, ?) RETURNING id", [text]).fetchone()
    )
    return int(added[0])
