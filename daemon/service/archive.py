"""The record of what came in and what went out. Rows are never changed."""

from collections.abc import Iterable
from sqlite3 import Connection
from typing import Any

import numpy as np

from daemon.alerts import Alert
from daemon.entries import Entered
from daemon.forecasting.forecaster import Forecasts
from daemon.messages import ChannelValue, Rejection
from stream_ops.compiled import Array
from stream_ops.errors import UserError
from stream_ops.rows import CHANNELS, INPUT_KINDS, is_displacement
from stream_ops.vocabulary import FLAGS, LEVELS

JUDGED_NUMBERS = ("raw_mm", "clean_mm", "offset_mm", "velocity_mm_per_day", "failure_time")
INPUTS_AT_SITE = """position IN (
    SELECT position FROM inputs WHERE flag IS NOT NULL AND station IN
        (SELECT stations.id FROM stations JOIN sites ON sites.id = site WHERE sites.name = ?1)
    UNION ALL
    SELECT position FROM inputs WHERE flag IS NULL AND site = (SELECT id FROM sites WHERE name = ?1)
)"""
"""A condition on `inputs`, given a site's name. It goes by two indexes, to spare a third."""


def add_inputs(
    db: Connection, inputs: Array, judged: Array, settings: object, sequence: object = None
) -> None:
    """The last two are one value for all rows, or a list. SQLite stores NaN as NULL."""
    is_reading = is_displacement(inputs)
    columns = [
        _named(INPUT_KINDS, inputs["kind"]),
        inputs["site"],
        np.where(inputs["station"] < 0, None, inputs["station"]),  # type: ignore[call-overload]
        *(inputs[name] for name in ("time", "received")),
        *(np.broadcast_to(np.array(each, object), len(inputs)) for each in (settings, sequence)),
        *(inputs[name] for name in ("minimum_level", "is_confirmed", *CHANNELS)),
        _named((*FLAGS, None), np.where(is_reading, judged["flag"], len(FLAGS))),
        _named((*LEVELS, None), np.where(is_reading, judged["level"], len(LEVELS))),
        *(np.where(is_reading, judged[name], np.nan) for name in JUDGED_NUMBERS),
    ]
    db.executemany(
        f"INSERT INTO inputs VALUES (NULL{', ?' * len(columns)})",
        zip(*(column.tolist() for column in columns), strict=True),
    )


def add_channel_values(db: Connection, values: Iterable[ChannelValue], received: float) -> None:
    stamped = ((*value, received) for value in values)
    db.executemany("INSERT INTO channel_values VALUES (?, ?, ?, ?, ?, ?)", stamped)


def add_entries(db: Connection, entries: Iterable[Entered], received: float) -> None:
    db.executemany(
        f"INSERT INTO entries VALUES (NULL, ?{', ?' * len(Entered._fields)})",
        ((received, *entry) for entry in entries),
    )


def add_settings(db: Connection, version: str, text: str) -> None:
    db.execute("INSERT OR IGNORE INTO settings VALUES (?, ?)", [version, text])


def settings_json(db: Connection, version: str) -> str:
    found = db.execute("SELECT json FROM settings WHERE version = ?", [version]).fetchone()
    if found is None:
        raise UserError(f"settings {version} have not reached the archive yet; try again")
    return str(found[0])


def add_rejected(db: Connection, rejected: list[Rejection], received: float) -> None:
    db.executemany(
        "INSERT INTO rejected VALUES (NULL, ?, ?, ?, ?, ?)",
        ((received, *rejection) for rejection in rejected),
    )


def add_alerts(db: Connection, alerts: Iterable[Alert]) -> None:
    events = ((alert.id, alert.model_dump_json()) for alert in alerts)
    db.executemany("INSERT OR IGNORE INTO alerts VALUES (NULL, ?, ?)", events)


def add_forecasts(db: Connection, block: Forecasts) -> None:
    leads = np.concatenate([block.times[:, :, None], block.quantiles_mm], axis=2)
    columns = (block.station, block.origin, _named(block.model_names, block.model), block.offset_mm)
    origins = zip(*(column.tolist() for column in columns), strict=True)
    add_origins(db, origins, leads, block.step, block.is_second)


def add_origins(
    db: Connection, origins: Iterable[tuple[Any, ...]], leads: Array, step: str, is_second: bool
) -> None:
    """Each origin is its station, time, model and offset; `leads` is as in schema.sql."""
    db.executemany(
        "INSERT INTO forecasts VALUES (?, ?, ?, ?, ?, ?, ?)",
        (
            (*origin, own.tobytes(), step, is_second)
            for origin, own in zip(origins, leads.astype("<f8"), strict=True)
        ),
    )


def add_switch(db: Connection, time: float, what: str, value: str) -> None:
    before = db.execute(
        "SELECT value FROM switches WHERE what = ? ORDER BY rowid DESC LIMIT 1", [what]
    ).fetchone()
    if before != (value,):
        db.execute(
            "INSERT INTO switches VALUES (?, (SELECT max(position) FROM inputs), ?, ?)",
            [time, what, value],
        )


def alerts_after(db: Connection, cursor: int, limit: int) -> list[tuple[int, str]]:
    """Each alert's cursor, and its JSON with that cursor in it."""
    found = db.execute(
        "SELECT cursor, event FROM alerts WHERE cursor > ? ORDER BY cursor LIMIT ?", [cursor, limit]
    )
    return [(number, f'{{"cursor":{number},{event[1:]}') for number, event in found]


def leads_of(packed: bytes) -> Array:
    """A stored forecast as [lead, (time, p10, p50, p90)]."""
    return np.frombuffer(packed, "<f8").reshape(-1, 4)


def _named(names: Iterable[str | None], numbers: Array) -> Array:
    named: Array = np.array([*names], object)[numbers]
    return named
