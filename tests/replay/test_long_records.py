"""Replay holds only a little of a record at a time, and its results do not show it."""

import base64
import json
import random
import re
import time
import zlib
from contextlib import closing

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rig import HOUR, creep, messages, speeds, write_csv

from daemon.offline import history, spool
from daemon.replay import channels, recording, run
from daemon.replay.folder import OUTPUTS
from daemon.replay.run import replay
from daemon.report import rain, readings
from daemon.settings import Settings
from daemon.sources import own_columns

RECORD = np.dtype([("key", "i8"), ("number", "i8")])
SETTINGS = Settings.model_validate({"channels": {"pore_kpa": {"orange": 30}}})


def hold_little(patch, rows=64):
    for module in (spool, channels, recording):
        patch.setattr(module, "RUN_ROWS", rows)
    patch.setattr(spool, "PAGE_ROWS", 4)
    patch.setattr(history, "CHUNK_ROWS", 50)
    patch.setattr(own_columns, "BLOCK_CELLS", 300)


def spooled(batches, folder, *limit):
    keys = [key for batch in batches for key in batch]
    records = np.array([(key, n) for n, key in enumerate(keys)], RECORD)
    with pytest.MonkeyPatch.context() as patch, closing(spool.Spool(RECORD, "key", folder)) as own:
        hold_little(patch, 8)
        for batch in np.split(records, np.cumsum([len(batch) for batch in batches], dtype=int)):
            own.add(batch)
        blocks = [*own.blocks(*limit)]
    assert np.concatenate(blocks).tolist() == sorted(records.tolist())
    return blocks


@given(st.lists(st.lists(st.integers(0, 9), max_size=30), max_size=8))
def test_a_spool_sorts_stably_and_parts_no_key(tmp_path, batches):
    keys = [key for block in spooled(batches, tmp_path) for key in {*block["key"]}]
    assert len(keys) == len({*keys})


@pytest.mark.parametrize("keys", [np.arange(4000), np.zeros(4000, int)], ids=["in order", "alike"])
def test_a_spool_gives_small_blocks_however_many_it_has(tmp_path, keys):
    assert max(map(len, spooled(np.split(keys, 500), tmp_path, 8))) <= 16


def network():
    rows = []
    for n, site in enumerate(["hill", 'Monte "Toc", north']):
        for station in "AB":
            values = creep(200, speed=speeds((150, 0.5), (20, 100), (30, 0.5)), seed=n)
            own = messages(values, station=station, site=site)
            rows += [row | {"rainfall_mm": i % 7, "pore_kpa": i % 50} for i, row in enumerate(own)]
    return sorted(rows, key=lambda row: row["time"])


def results(out):
    found = {name: (out / name).read_text() for name in OUTPUTS if (out / name).exists()}
    packed = re.findall(r'id="part\d+">([^<]*)', found.pop("report.html"))
    return found, [json.loads(zlib.decompress(base64.b64decode(part))) for part in packed]


@pytest.mark.parametrize("order", ["by time", "shuffled", "a file for each station"])
def test_the_results_are_those_of_the_whole_record_in_memory(tmp_path, monkeypatch, order):
    rows = network()
    replay([write_csv(tmp_path / "all.csv", rows)], tmp_path / "whole", SETTINGS)
    place = {"by time": lambda row: "", "a file for each station": lambda row: row["station"]}
    if order == "shuffled":
        turns = {row["time"]: random.Random(row["time"]).random() for row in rows}
        rows.sort(key=lambda row: turns[row["time"]])
    table = pl.DataFrame(rows).with_columns(file=pl.Series(map(place.get(order, len), rows)))
    files = [
        write_csv(tmp_path / f"{n}.csv", part.drop("file").to_dicts())
        for n, part in enumerate(table.partition_by("file"))
    ]
    replay(files, tmp_path / "at once", SETTINGS)
    hold_little(monkeypatch)
    replay(files, tmp_path / "little", SETTINGS)

    found, parts = results(tmp_path / "little")
    assert (found, parts) == results(tmp_path / "at once")
    assert '"rule":"channel"' in found["alerts.jsonl"]
    for name in ("readings.csv", "forecasts.csv"):
        little, whole = (pl.read_csv(tmp_path / out / name) for out in ("little", "whole"))
        assert little.sort(pl.all()).equals(whole.sort(pl.all()))
        assert {*little["site"]} == {"hill", 'Monte "Toc", north'}


def test_one_long_series_is_thinned_in_pieces(tmp_path, monkeypatch):
    every = messages(creep(6000, HOUR), HOUR)
    # Each stretch is as long as a piece.
    rows = [row | {"rainfall_mm": 0.5} for n, row in enumerate(every) if n % 300 < 256][:4096]
    rows[777]["displacement_mm"] = 600.0
    hold_little(monkeypatch, 256)
    monkeypatch.setattr(history, "CHUNK_ROWS", 256)
    for module in (readings, rain):
        monkeypatch.setattr(module, "MAX_ROWS", 800)
    replay([write_csv(tmp_path / "in.csv", rows)], tmp_path, Settings())
    station, site = results(tmp_path)[1]
    kept = station["readings"]
    assert kept["total"] == 4096
    assert len(kept["flag"]) <= 800
    assert max(kept["raw_mm"]) == 600
    assert sum(kept["after_gap"]) == 15
    assert kept["time_steps"][-99:] == [HOUR * 1000] * 99
    assert sum(site["rain"]["rainfall_mm"]) == 2048


def test_a_moment_forecast_in_parts_gives_the_same_forecasts(tmp_path, monkeypatch):
    files = [write_csv(tmp_path / "in.csv", network()[:200])]
    replay(files, tmp_path / "whole", SETTINGS)
    monkeypatch.setattr(run, "MOST_POINTS", 7)
    replay(files, tmp_path / "parts", SETTINGS)
    whole, parts = (pl.read_csv(tmp_path / out / "forecasts.csv") for out in ("whole", "parts"))
    assert len(whole) > 2000
    assert parts.sort(pl.all()).equals(whole.sort(pl.all()))


def test_a_record_that_runs_into_the_future_is_set_aside_in_parts_and_noted(tmp_path, monkeypatch):
    rows = messages(creep(300), start=time.time() - 99.5 * 6 * HOUR)
    hold_little(monkeypatch)
    result = replay([write_csv(tmp_path / "in.csv", rows)], tmp_path, Settings(most_stations=5))
    assert result.summary["readings"].to_list() == [100]
    assert "Rows refused: 200" in result.notes[0]
