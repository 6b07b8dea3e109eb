"""`slopewatch replay`, and the files that it writes."""

import csv
import io
import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rig import DAY, creep, messages, real_data, speeds, write_csv
from running import slopewatch

from daemon.forecasting.forecaster import Forecasts
from daemon.replay.forecast_file import ForecastFile
from daemon.replay.run import replay
from daemon.replay.tables import Names
from daemon.roster import Roster
from daemon.settings import Settings
from stream_ops.errors import UserError

ROWS = messages(creep(60, speed=speeds((40, 0.5), (10, 100), (10, 500))), site="=SUM(1,2)")


def alerts_in(out):
    return [json.loads(line) for line in (out / "alerts.jsonl").read_bytes().splitlines()]


def test_the_command_writes_the_contracts_files(tmp_path):
    rows = [row | {"rainfall_mm": 1, "pore_kpa": n} for n, row in enumerate(ROWS)]
    file = write_csv(tmp_path / "in.csv", [*rows, rows[0] | {"time": "=1+1"}])
    (tmp_path / "s.yaml").write_text("channels: {pore_kpa: {orange: 30}}")
    out = tmp_path / "out"
    done = slopewatch(
        "replay", file, "--out", out, "--horizon", "1d", "--config", tmp_path / "s.yaml"
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "60 readings, 59 forecasts" in done.stdout
    assert "Rows refused: 1" in done.stdout

    readings = pl.read_csv(out / "readings.csv")
    assert readings.columns[:9] == [
        *("site", "station", "time", "raw_mm", "clean_mm", "flag"),
        *("velocity_mm_per_day", "level", "failure_time"),
    ]
    assert readings["raw_mm"].to_list() == [row["displacement_mm"] for row in ROWS]
    assert readings.row(0)[:3] == ("'=SUM(1,2)", "A", "2024-03-01T00:00:00Z")

    forecasts = pl.read_csv(out / "forecasts.csv")
    assert forecasts.columns == [
        *("site", "station", "origin", "time", "p10_mm", "p50_mm", "p90_mm", "offset_mm", "model"),
        *("chance_blue", "chance_yellow", "chance_orange", "chance_red"),
    ]
    assert len(forecasts) == 59 * 4
    assert forecasts.row(-1)[2:4] == ("2024-03-15T18:00:00Z", "2024-03-16T18:00:00Z")
    assert forecasts["p50_mm"].is_between(forecasts["p10_mm"], forecasts["p90_mm"]).all()

    alerts = alerts_in(out)
    assert [a["time"] for a in alerts] == sorted(a["time"] for a in alerts)
    assert len({a["id"] for a in alerts}) == len(alerts)
    assert [a["level"] for a in alerts if a["kind"] == "movement"] == ["orange", "red"]
    assert [a["reasons"] for a in alerts if a["rule"] == "channel"] == [
        ["pore_kpa is 31, past its orange threshold."]
    ]
    assert pl.read_csv(out / "rejected.csv")["line"].to_list() == [62]
    assert len(pl.read_csv(out / "channels.csv")) == 60
    summary = pl.read_csv(out / "summary.csv").row(0, named=True)
    assert (summary["spells_orange"], summary["days_orange"], summary["red_lead_h"]) == (1, 2.5, 48)
    assert (out / "report.html").stat().st_size > 10_000


def test_a_forecast_less_its_offset_is_what_a_rezeroed_instrument_reads(tmp_path):
    values = creep(80)
    values[50:] -= values[49]
    replay([write_csv(tmp_path / "in.csv", messages(values))], tmp_path / "out", Settings())
    forecast = pl.read_csv(tmp_path / "out/forecasts.csv").row(-12, named=True)
    assert forecast["p50_mm"] - forecast["offset_mm"] == pytest.approx(values[-1], abs=1)


@pytest.mark.parametrize(
    "rows",
    [
        ROWS[:1],
        messages([1, 2], field="rainfall_mm"),
        messages([float("nan")] * 3),
        messages([1, 2, 3], 9 * DAY),
    ],
    ids=["one reading", "only rain", "only NaN", "too sparse"],
)
def test_a_record_without_forecasts_still_gives_every_file(tmp_path, rows):
    replay([write_csv(tmp_path / "in.csv", rows)], tmp_path / "out", Settings())
    assert pl.read_csv(tmp_path / "out/forecasts.csv").is_empty()
    assert len(pl.read_csv(tmp_path / "out/readings.csv")) == sum(
        "displacement_mm" in row for row in rows
    )
    assert (tmp_path / "out/report.html").exists()


def test_monthly_forecasts_of_a_reservoir_slope_have_a_file_of_their_own(tmp_path):
    rows = [row | {"reservoir_level_m": 170} for row in messages(creep(800))]
    (tmp_path / "sites.csv").write_text("site,months_ahead\nhill,2\n")
    file = write_csv(tmp_path / "in.csv", rows)
    done = slopewatch("replay", file, "--out", tmp_path, "--sites", tmp_path / "sites.csv")
    monthly, own = (pl.read_csv(tmp_path / f"forecasts{end}.csv") for end in ("_monthly", ""))
    assert f"799 forecasts ({len(monthly) // 2} more are monthly)" in done.stdout
    assert len(own) == 799 * 12
    assert monthly.columns == own.columns
    assert monthly.row(-1)[2:4] == ("2024-08-31T00:00:00Z", "2024-10-31T00:00:00Z")
    at_the_time_mm = rows[0]["displacement_mm"] + 0.5 * 244
    assert monthly["p50_mm"][-1] == pytest.approx(at_the_time_mm, abs=10)


def test_a_broken_registry_stops_no_alert(tmp_path):
    (tmp_path / "live.json").write_text("{")
    result = replay(
        [write_csv(tmp_path / "in.csv", ROWS)], tmp_path / "out", Settings(registry=tmp_path)
    )
    assert result.summary["level"].to_list() == ["red"]
    assert "live.json is damaged" in result.notes[0]


def test_it_never_overwrites_its_input(tmp_path):
    file = write_csv(tmp_path / "readings.csv", ROWS)
    with pytest.raises(UserError, match="overwrite its own input"):
        replay([file], tmp_path, Settings())
    assert len(pl.read_csv(file)) == len(ROWS)


def test_monthly_reservoir_slopes_and_their_bad_row(tmp_path):
    result = replay([real_data() / "monthly/baishuihe.csv"], tmp_path, Settings(step="1mo"))
    march = pl.read_csv(tmp_path / "readings.csv").filter(pl.col("time").str.starts_with("2011-03"))
    assert march["flag"].to_list() == ["jump"] * 3
    assert not [a for a in result.alerts if a.kind == "movement" and a.time.startswith("2011")]
    assert pl.read_csv(tmp_path / "forecasts.csv")["time"][-1] == "2013-01-31T00:00:00Z"


@pytest.mark.parametrize(
    ("record", "level", "least_hours"),
    [
        ("agoyama", "red", 24),
        ("arvigo", "red", 16),
        ("hogarth", "red", 0),
        ("kabasan", "red", 5 / 60),
        ("kagemori", "orange", 0),
        ("preonzo", "red", 23.5),
    ],
)
def test_real_collapses_end_warned_with_a_time_of_failure(tmp_path, record, level, least_hours):
    summary = replay([real_data() / f"collapses/{record}.csv"], tmp_path, Settings()).summary
    assert summary[f"{level}_lead_h"].max() >= least_hours
    assert pl.read_csv(tmp_path / "readings.csv", infer_schema=False)["failure_time"][-1]


def test_real_slopes_that_stood_raise_few_false_alarms(tmp_path):
    summary = replay(
        sorted(real_data().glob("no-collapse/*.csv")), tmp_path, Settings(step="1d")
    ).summary
    assert summary["spells_red"].sum() <= 12
    assert summary["days_red"].sum() <= 80
    assert (summary["days_red"] + summary["days_orange"]).sum() <= 480


@given(st.lists(st.floats(-1e12, 1e12) | st.floats(-11, 11), min_size=6, max_size=6))
def test_a_forecast_is_written_to_three_decimals_whatever_its_size(values_mm):
    roster, file, one = Roster(Settings()), io.BytesIO(), np.zeros(1, int)
    roster.station(roster.site("白水河"), 'the "old", upper')
    times, quantiles_mm = np.array([[60.0, 120.5]]), np.reshape(values_mm, (1, 2, 3))
    fields = dict.fromkeys(("station", "cell", "origin", "origin_mm", "standings", "model"), one)
    fields |= {"offset_mm": one + 0.5, "chances": np.full((1, 4), 0.254), "step": "6h"}
    block = Forecasts(times=times, quantiles_mm=quantiles_mm, model_names=["v1/a"], **fields)
    ForecastFile(file, Names(roster)).add(block)
    _, *lines = csv.reader(file.getvalue().decode().splitlines())
    written = [float(cell) for line in lines for cell in line[4:7]]
    assert written == np.round(values_mm, 3).tolist()
    assert lines[1][:4] == [*roster.names(0), "1970-01-01T00:00:00Z", "1970-01-01T00:02:00.500Z"]
    assert lines[1][7:] == ["0.500", "v1/a", *["0.25"] * 4]
