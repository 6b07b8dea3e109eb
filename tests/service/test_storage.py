import sqlite3

import numpy as np
import pytest
from live import Live
from rig import creep, messages

from daemon.service import archive
from daemon.snapshots import layout_of, restore
from stream_ops import gridding, outlook, state
from stream_ops.errors import UserError


def test_a_failed_commit_leaves_no_trace_and_the_retry_counts(live, monkeypatch):
    rows = messages(creep(12))
    live.feed(rows[:10])
    with monkeypatch.context() as patch:

        def full(*_):
            raise sqlite3.OperationalError("database or disk is full")

        patch.setattr(archive, "add_alerts", full)
        with pytest.raises(sqlite3.OperationalError):
            live.feed(rows[10:11])
    assert live.daemon.database.failure
    live.feed(rows[10:])
    assert live.flags == ["ok"] * 12
    assert not live.daemon.database.failure


def test_a_reading_saves_only_the_stations_that_it_changed(live):
    live.feed([row for n in range(50) for row in messages(creep(10), station=str(n))])
    live.change("CREATE TABLE saves (part)")
    live.change(
        "CREATE TRIGGER saved AFTER UPDATE ON state BEGIN INSERT INTO saves VALUES (NEW.part); END"
    )
    live.feed(messages(creep(11), station="7")[10:])
    assert live.query("SELECT part FROM saves") == [("site",), ("station",)]


def test_a_file_that_is_no_archive_is_left_alone(tmp_path):
    (tmp_path / "slopewatch.sqlite").write_text("someone's notes " * 20)
    with pytest.raises(UserError, match="cannot open"):
        Live(tmp_path)
    assert (tmp_path / "slopewatch.sqlite").read_text().startswith("someone's")


def test_state_is_read_by_name_after_its_layout_changes():
    noise = np.dtype([("gone", "i4"), ("sigma_mm", "f4")], align=True)
    old = np.array([(3, (1, 0.5))], np.dtype([("level", "u1"), ("noise", noise)], align=True))
    (station,) = restore(old.tobytes(), layout_of(old.dtype), state.blank_station())
    assert (station["level"], station["noise"]["sigma_mm"]) == (3, 0.5)
    assert station["last_time"] == -np.inf


def test_a_station_takes_under_8_kb():
    parts = (state.STATION, gridding.STATION_GRID, outlook.OUTLOOK)
    assert sum(part.itemsize for part in parts) <= 8192


def test_stations_past_the_limit_are_refused_and_the_others_go_on(live):
    live.restart(most_stations=2)
    batch = live.post([messages([1], station=name)[0] for name in "ABCA"])
    assert [(each.line, each.reason) for each in batch.rejected] == [
        (3, "the limit of 2 stations is reached (most_stations)")
    ]
