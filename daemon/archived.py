"""A daemon's archive as history to train on. The daemon may go on running meanwhile."""

from pathlib import Path

import numpy as np

from daemon.roster import Roster
from daemon.service.database import reading_file
from daemon.service.saved_state import load_names
from stream_ops import rows
from stream_ops.compiled import Array

_FIELDS = ("site", "station", "time", "received", "is_confirmed", *rows.CHANNELS)
_UNUSED = (rows.TICK, rows.CATCH_UP, rows.AHEAD, rows.MINIMUM_LEVEL, rows.DRILL)
"""They bear on levels alone."""
_KINDS = [kind for kind in range(len(rows.INPUT_KINDS)) if kind not in _UNUSED]


def is_archive(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def inputs_of_archive(path: Path, roster: Roster) -> Array:
    """In the order in which they were taken. `roster` is an empty one."""
    kind = " ".join(f"WHEN '{rows.INPUT_KINDS[kind]}' THEN {kind}" for kind in _KINDS)
    query = f"SELECT CASE kind {kind} END AS number, {', '.join(_FIELDS)} FROM inputs"
    parts = [np.zeros(0, rows.INPUT)]
    with reading_file(path) as db:
        load_names(db, roster)
        found = db.execute(f"{query} WHERE number NOT NULL ORDER BY position")
        while some := found.fetchmany(65_536):
            parts.append(_as_inputs(np.array(some, float)))
    inputs = np.concatenate(parts, dtype=rows.INPUT)
    # A clock that was set back must not undo that order.
    inputs["received"] = np.maximum.accumulate(inputs["received"])
    return inputs


def _as_inputs(table: Array) -> Array:
    inputs = np.zeros(len(table), rows.INPUT)
    for name, column in zip(("kind", *_FIELDS), table.T, strict=True):
        inputs[name] = np.nan_to_num(column, nan=-1) if name == "station" else column
    return inputs
