"""One mapping gives the same readings in replay, through `send` and from the watched folder."""

import polars as pl
import pytest
from running import Server, eventually, slopewatch

from daemon.settings_file import load_settings
from daemon.sources.feeds import Feeds
from stream_ops.errors import UserError

SETTINGS = """
sources:
  folders: incoming
  files:
    - match: "*.dat"
      format: toa5
      site_from: $file
      zone: "+01:00"
      values:
        Ext_*: {channel: displacement_mm, unit: cm}
        Rain_Tot: {channel: rainfall_mm, site: gauge}
  shared_rain: {gauge: [watched, sent, posted]}
"""
LOGGED = """TOA5,CR300
TIMESTAMP,RECORD,Ext_1,Rain_Tot
TS,RN,cm,mm
,,Smp,Tot
"2024-07-01 01:00:00",1,1.5,0.2
"2024-07-01 02:00:00",2,-7999,0.4
"""


def test_replay_send_and_the_folder_agree(tmp_path):
    (tmp_path / "incoming").mkdir()
    config, file = tmp_path / "settings.yaml", tmp_path / "sent.dat"
    config.write_text(SETTINGS)
    file.write_text(LOGGED)
    assert slopewatch("replay", file, "--config", config, "--out", tmp_path / "out").returncode == 0
    replayed = pl.read_csv(tmp_path / "out" / "readings.csv").select("time", "raw_mm", "flag")
    assert replayed.rows() == [
        ("2024-07-01T00:00:00Z", 15.0, "ok"),
        ("2024-07-01T01:00:00Z", None, "missing"),
    ]

    with Server(tmp_path / "data", "--config", config) as server:

        def readings(site):
            answer = server.http.get("/readings", params={"site": site, "station": "1"})
            # A station is known a moment before its first readings are committed.
            found = answer.is_success and answer.json()
            return found and pl.DataFrame(found)[replayed.columns].rows()

        (tmp_path / "incoming" / "watched.dat").write_text(LOGGED)
        assert eventually(lambda: readings("watched")) == replayed.rows()
        done = slopewatch("send", file, "--config", config, "--to", server.url)
        assert (done.stderr, readings("sent")) == ("", replayed.rows())

        reading = {"site": "posted", "station": "1", "time": "2024-07-01T02:00Z"}
        posted = [reading | {"displacement_mm": 1}, reading | {"site": "gauge", "rainfall_mm": 5}]
        assert server.http.post("/readings", json=posted).json()["rejected"] == []
        record = server.http.get("/page/station", params={"site": "posted", "station": "1"}).json()
        assert record["site"]["rain"]["rainfall_mm"] == [0.2, 0.4, 5]


def test_a_folder_that_is_not_there_stops_the_start(tmp_path):
    (tmp_path / "settings.yaml").write_text(SETTINGS)
    with pytest.raises(UserError, match=f"{tmp_path / 'incoming'} is not a folder"):
        Feeds(load_settings(tmp_path / "settings.yaml"), print, print)
