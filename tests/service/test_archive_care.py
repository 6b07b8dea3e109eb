"""Retention, backup and restore, and a disk that fills."""

import json
import resource
import shutil
import sqlite3
import threading
import time
from contextlib import closing
from types import SimpleNamespace

import pytest
from kafka.undisturbed import new_partition, outputs_of
from live import Live
from rig import DAY, HOUR, START, creep, messages, speeds
from running import Server, eventually, slopewatch

from daemon.incident.export import export_incident
from daemon.kafka.console.filing import Filing
from daemon.kafka.records import Record
from daemon.kafka.topics import Topics
from daemon.service import housekeeping, retention
from daemon.service.backup import back_up
from daemon.service.housekeeping import Housekeeping
from daemon.service.settings import Retention
from daemon.settings import Settings
from daemon.settings_file import load_settings
from daemon.times import parse_time
from stream_ops.errors import UserError

WEEKS = messages(creep(120, speed=speeds((10, 0.5), (6, 20), (104, 0.5))))
"""Thirty days, with alerts early on."""


def tidy(live):
    keeper = Housekeeping(live.daemon)
    while keeper.work():
        pass


def oldest_days(live):
    columns = ("received) FROM inputs", "origin) FROM forecasts")
    return [(live.now - live.query(f"SELECT min({each}")[0][0]) / DAY for each in columns]


@pytest.fixture
def month(live):
    live.feed(WEEKS)
    live.forecast()
    return live


def test_nothing_is_deleted_unless_a_retention_is_set(month):
    before = oldest_days(month)
    tidy(month)
    assert oldest_days(month) == before


def test_retention_deletes_old_readings_and_forecasts_but_no_alert(month, monkeypatch, tmp_path):
    monkeypatch.setattr(retention, "ROWS_AT_A_TIME", 7)
    month.restart(retention={"readings": "14d", "forecasts": "7d"})
    alerts, state = month.of(), month.query("SELECT * FROM state")
    tidy(month)
    assert oldest_days(month) == [14, 7]
    assert alerts
    assert (month.of(), month.query("SELECT * FROM state")) == (alerts, state)
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        month.change("DELETE FROM inputs")
    with month.daemon.database.reading() as db:
        said = export_incident(db, "hill", "2024-03-01", "2024-03-30", tmp_path / "incident")
    assert "before 2024-03-16 18:00 UTC were deleted" in said


def test_a_console_forgets_old_messages_with_their_readings(tmp_path):
    filing = Filing(Settings(data_dir=tmp_path))
    partition = new_partition(Topics("t", 1), 0, Settings())
    for number, row in enumerate(WEEKS):
        sent = Record(number, parse_time(row["time"]), None, json.dumps(row).encode(), ())
        (cleaned,) = outputs_of(partition, [sent], forecast=False)["cleaned"]
        filing.file({("cleaned", 0): [sent._replace(value=cleaned)]})
    assert retention.expire_some(filing.database, Retention(readings="7d"), START + 99 * DAY)
    with filing.database.reading() as db:
        counts = db.execute("SELECT count(*), (SELECT count(*) FROM delivered) FROM inputs")
        assert counts.fetchone() == (29, 29)
    filing.database.close()


def test_a_clock_that_jumps_ahead_does_not_empty_the_archive(month):
    month.restart(retention={"readings": "60d", "forecasts": "60d"})
    month.wait(3650 * DAY)
    tidy(month)
    assert len(month.flags) == len(WEEKS)


def test_minutes_mistaken_for_months_are_refused(tmp_path):
    (tmp_path / "settings.yaml").write_text("retention: {readings: 24min}")
    with pytest.raises(UserError, match=r"retention\.readings: 24min is under the shortest"):
        load_settings(tmp_path / "settings.yaml")


def test_a_disk_that_runs_low_is_told_once_and_so_is_its_end(live, monkeypatch):
    keeper = Housekeeping(live.daemon)
    for free_mb in (9000, 200, 190, 300, 9000):
        usage = SimpleNamespace(free=free_mb * 1e6)
        monkeypatch.setattr(housekeeping.shutil, "disk_usage", lambda _, usage=usage: usage)
        keeper.work()
    assert [alert.active for alert in live.of(rule="disk_low")] == [True, False]


def test_a_backup_made_under_load_goes_on_as_the_daemon_did(live, tmp_path):
    live.feed(WEEKS[:5])
    feeding = threading.Thread(target=live.feed, args=[WEEKS[5:]])
    feeding.start()
    back_up(live.folder, tmp_path / "backup", START)
    feeding.join()
    assert [path.name for path in (tmp_path / "backup").iterdir()] == ["slopewatch.sqlite"]

    restored = Live(tmp_path / "backup")
    restored.feed(WEEKS[len(restored.flags) :])
    assert (restored.flags, restored.of()) == (live.flags, live.of())
    restored.daemon.stop()


def test_a_damaged_archive_leaves_no_backup(month, tmp_path):
    month.daemon.stop()
    with month.daemon.database.path.open("r+b") as file:
        file.seek(-10 * 4096, 2)
        file.write(b"\xff" * 10 * 4096)
    with pytest.raises(UserError, match=r"damaged|malformed"):
        back_up(month.folder, tmp_path / "out/backup", START)
    assert not [*(tmp_path / "out").iterdir()]


def recent(site, speed=0.5):
    values = creep(22, speed=speeds((18, 0.5), (4, speed)))
    return messages(values, start=time.time() - 21 * 6 * HOUR, site=site)


def test_after_a_restore_a_subscriber_misses_no_alert(tmp_path):
    data, backup = tmp_path / "data", tmp_path / "backup"
    with Server(data) as server:
        server.http.post("/readings", json=recent("kept")).raise_for_status()
        made = slopewatch("backup", backup, "--data-dir", data)
        assert "checked" in made.stdout, made.stderr
        server.http.post("/readings", json=recent("lost", 900)).raise_for_status()
        cursor = server.alerts()[-1]["cursor"]
    assert "overwrites nothing" in slopewatch("backup", backup, "--data-dir", data).stderr

    data.rename(tmp_path / "aside")
    shutil.copytree(backup, data)
    with Server(data) as server:
        assert [each["site"] for each in server.http.get("/stations").json()] == ["kept"]
        server.http.post("/readings", json=recent("new", 900)).raise_for_status()
        heard = server.http.get("/alerts", params={"cursor": cursor}).json()
        assert heard[0]["rule"] == "restored"
        assert heard[1:] == [alert for alert in server.alerts() if alert["site"] == "new"] != []


def test_a_full_disk_refuses_readings_clearly_and_loses_none_that_it_took(tmp_path):
    with Server(tmp_path) as server:
        pid, unlimited = server.process.pid, resource.RLIM_INFINITY
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (2 * 2**20, unlimited))
        for number in range(1000):
            rows = recent(f"site-{number}", 900)
            if (answer := server.http.post("/readings", json=rows)).status_code != 200:
                break
        assert number > 0
        assert (answer.status_code, answer.headers["Retry-After"]) == (503, "10")
        assert "the disk is full" in answer.json()["detail"]
        health = server.http.get("/healthz")
        assert (health.status_code, "readings are refused" in health.text) == (503, True)
        assert server.http.get("/alerts").status_code == 200

        resource.prlimit(pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        server.http.post("/readings", json=rows).raise_for_status()
        assert server.http.get("/healthz").status_code == 200
        assert [alert["rule"] for alert in server.alerts()].count("archive_failed") == 1

        def has_every_forecast():
            stations = server.http.get("/stations").json()
            return all(each["forecast_origin"] for each in stations) and stations

        stations = eventually(has_every_forecast)
        assert [each["level"] for each in stations] == ["red"] * (number + 1)
        server.process.kill()
    with closing(sqlite3.connect(tmp_path / "slopewatch.sqlite")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        query = "SELECT group_concat(flag) FROM inputs WHERE flag NOT NULL GROUP BY site"
        flags = db.execute(query).fetchall()
    assert flags == [flags[0]] * (number + 1)
    assert "duplicate" not in flags[0][0]
