"""A daemon's archive as history to train on. The daemon may go on running meanwhile."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from sqlite3 import Connection

import numpy as np

from stream_ops import rows
from stream_ops.compiled import Array

_FIELDS = ("site", "station", "time", "received", "is_confirmed", *rows.CHANNELS)
_MEASURED = (rows.DRIVERS, rows.DISPLACEMENT, rows.POSITION, rows.MAINTENANCE)
"""The other inputs bear on levels alone."""
_LATEST_READING = """coalesce((
    SELECT max(time) FROM inputs AS reading WHERE reading.station = inputs.station
    AND reading.flag NOT NULL AND reading.position < inputs.position
), time)"""


def is_archive(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def inputs_of_archive(db: Connection) -> Iterator[Array]:
    """In the order in which they were taken, some at a time."""
    received = -np.inf
    for inputs in _selected(db, _MEASURED, _FIELDS):
        # A clock that was set back must not undo that order.
        inputs["received"] = np.maximum.accumulate(inputs["received"].clip(min=received))
        received = inputs["received"][-1]
        yield inputs


def entries_of_archive(db: Connection, kinds: Sequence[int]) -> Array:
    """Each is received at the time of its station's latest reading then, as it is in a file.

    The daemon's own clock would not do: history may be loaded years after it was measured.
    """
    fields = [_LATEST_READING if name == "received" else name for name in _FIELDS]
    return np.concatenate(
        [np.zeros(0, rows.INPUT), *_selected(db, kinds, fields)], dtype=rows.INPUT
    )


def _selected(db: Connection, kinds: Sequence[int], fields: Sequence[str]) -> Iterator[Array]:
    cases = " ".join(f"WHEN '{rows.INPUT_KINDS[kind]}' THEN {kind}" for kind in kinds)
    query = f"SELECT CASE kind {cases} END AS number, {', '.join(fields)} FROM inputs"
    found = db.execute(f"{query} WHERE number NOT NULL ORDER BY position")
    while some := found.fetchmany(8192):
        yield _as_inputs(np.array(some, float))


def _as_inputs(table: Array) -> Array:
    inputs = np.zeros(len(table), rows.INPUT)
    for name, column in zip(("kind", *_FIELDS), table.T, strict=True):
        inputs[name] = np.nan_to_num(column, nan=-1) if name == "station" else column
    return inputs
