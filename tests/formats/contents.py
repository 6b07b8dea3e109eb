"""What a daemon or a partition holds, in a form that can be kept and compared."""

import hashlib

from daemon.forecasting.annexes import NOBODY, is_annex, is_per_site
from daemon.service import archive, listings


def archive_contents(daemon):
    state = daemon.intake.engine.state | daemon.forecasting.forecaster.state
    with daemon.database.reading() as db:
        names = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        record = {
            "alerts": [event for _, event in archive.alerts_after(db, 0, 1000)],
            "readings": listings.readings_after(db, 0, 0, 3),
            "forecasts": listings.latest_forecasts(db, 0, "1mo", 1),
            "entries": listings.logged_after(db, "entries", None, 0, 10),
            "rejected": listings.rejected_after(db, 0, 10),
        }
        rows = {name: db.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for (name,) in names}
    assert all(record.values()), [name for name in record if not record[name]]
    return {"state": _state(state, daemon.roster), "record": record, "rows": rows}


def partition_contents(partition):
    return {
        "state": _state(partition.engine.state | partition.forecasts.state, partition.roster),
        "channels": partition.channels.state,
        "next_offset": partition.next_offset,
        "settings": partition.terms.settings.shaping_json(),
        "pending": sum(len(points) for _, points in partition.forecasts.pending),
    }


def _state(state, roster):
    """A digest of each field. Taken as floats, so that a field's type may widen."""
    digests = {}
    for part, records in state.items():
        if is_annex(records.dtype):
            used = records[records["owner"] != NOBODY]
            used = used[used["owner"].argsort()]
        else:
            used = records[: len(roster.sites if is_per_site(part) else roster.stations)]
        assert len(used), f"the scene leaves {part} empty"
        digests |= dict(_fields(part, used))
    del digests["site.due"]  # Every start sets it anew.
    return digests


def _fields(name, records):
    if records.dtype.names:
        for field in records.dtype.names:
            yield from _fields(f"{name}.{field}", records[field])
    else:
        yield name, hashlib.sha256(repr(records.astype(float).tolist()).encode()).hexdigest()[:8]
