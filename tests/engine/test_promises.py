"""Promises 4 and 5: no cut, batching or restart changes an output."""

import random
from functools import cache

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from live import Live
from rig import DAY, HOUR, NOW, creep, messages

from daemon.engine import Engine, joined
from daemon.forecasting.forecaster import Forecaster
from daemon.forecasting.models import Models
from daemon.messages import Decoder
from daemon.offline.history import mark_ticks
from daemon.roster import Roster
from daemon.settings import Settings
from daemon.snapshots import layout_of, restore
from daemon.times import parse_time
from model_registry.simulation.network import simulate_network
from model_registry.simulation.variety import WIDE
from stream_ops import rows as kinds
from stream_ops.vocabulary import FLAGS

SETTINGS = Settings.model_validate(
    {"device": "cpu", "sites": {"slope-002": {"step": "1d", "zone": "Asia/Shanghai"}}}
)
SEEDS = st.integers(0, 11)
SHARES = st.floats(0, 1)


@cache
def models():
    return Models(None, "cpu")


@cache
def troubled(seed):
    """A simulated network's messages, some of them repeated, late or off the grid."""
    table = simulate_network(3, 90, seed, collapse_share=0.4, variety=WIDE).readings
    off_grid = pl.when(pl.col("station") == "S2").then(pl.duration(minutes=97)).otherwise(0)
    table = table.with_columns(pl.col("time") + off_grid.cast(pl.Duration)).sort("time")
    rows = table.with_columns(pl.col("time").dt.to_string("%FT%TZ")).to_dicts()
    chance, arrivals = random.Random(seed), []
    for row in rows:
        time = parse_time(row["time"])
        arrivals.append((time + (chance.random() < 0.03) * chance.random() * 3 * DAY, row))
        if chance.random() < 0.02:
            arrivals.append((time + HOUR, row))
    return sorted(arrivals, key=lambda arrival: arrival[0])


def run(arrivals, cuts=(), restart=False):
    """Everything that comes out, by site, with a batch ending at each of `cuts`."""
    roster = Roster(SETTINGS)
    inputs = [np.zeros(0, kinds.INPUT)]
    for received, row in arrivals:
        decoder = Decoder(SETTINGS, roster, NOW)
        decoder.add_all("test", [(1, row)])
        inputs.append(decoder.batch(received).rows)
    inputs = joined(inputs)
    mark_ticks(inputs)

    halves = Engine(SETTINGS, roster), Forecaster(SETTINGS, roster, models())
    out = {}
    for batch in np.split(inputs, sorted(int(cut * len(inputs)) for cut in cuts)):
        outcome = halves[0].take(batch)
        blocks, outlooks = halves[1].take(outcome.points)
        for row, judged in zip(batch, outcome.judged, strict=True):
            out.setdefault(("judged", roster.sites[row["site"]]), []).append(repr(judged.tolist()))
        for half, alerts in enumerate((outcome.alerts, outlooks)):
            for alert in alerts:
                out.setdefault(("alerts", half, alert.site), []).append(alert)
        for block in blocks:
            for i, station in enumerate(block.station):
                forecast = (block.origin[i], block.quantiles_mm[i].tobytes(), block.model[i])
                key = ("forecasts", roster.names(station), block.step)
                out.setdefault(key, []).append(forecast)
        if restart:
            fresh = Engine(SETTINGS, roster), Forecaster(SETTINGS, roster, models())
            for old, new in zip(halves, fresh, strict=True):
                for part, records in old.state.items():
                    saved = records.tobytes(), layout_of(records.dtype)
                    new.state[part] = restore(*saved, new.blanks[part])
            halves = fresh
    return out


@cache
def whole(seed):
    return run(troubled(seed))


def test_the_records_exercise_the_engine():
    outputs = [each for seed in range(12) for each in whole(seed).items()]
    alerts = [alert for key, found in outputs if key[0] == "alerts" for alert in found]
    flags = {
        FLAGS[int(row[1:].split(",")[0])]
        for key, found in outputs
        if key[0] == "judged"
        for row in found
    }
    assert {alert.kind for alert in alerts} == {
        "movement",
        "site",
        "unconfirmed",
        "outlook",
        "health",
    }
    assert flags >= {"jump", "confirmed", "step", "late", "duplicate"}
    assert len({alert.id for alert in whole(0)["alerts", 0, "slope-001"]}) > 1


@settings(max_examples=40)
@given(SEEDS, st.lists(SHARES, min_size=1, max_size=40), st.booleans())
def test_any_batching_and_restarts_give_the_same_outputs(seed, cuts, restart):
    assert run(troubled(seed), cuts, restart) == whole(seed)


def test_one_input_at_a_time_gives_the_same_outputs():
    count = len(troubled(0))
    assert run(troubled(0), (np.arange(count) + 0.5) / count) == whole(0)


@settings(max_examples=40)
@given(SEEDS, SHARES)
def test_a_cut_changes_no_earlier_output(seed, share):
    end, _ = troubled(seed)[int(share * (len(troubled(seed)) - 1))]
    part = run([arrival for arrival in troubled(seed) if arrival[0] <= end])
    for key, outputs in whole(seed).items():
        earlier = part.get(key, [])
        assert outputs[: len(earlier)] == earlier
        if key[0] == "alerts":
            assert all(parse_time(a.received) > end - 0.001 for a in outputs[len(earlier) :])


@pytest.mark.parametrize("seed", range(3))
def test_a_site_gives_the_same_outputs_alone(seed):
    alone = run([arrival for arrival in troubled(seed) if arrival[1]["site"] == "slope-003"])
    assert alone.items() <= whole(seed).items()


@settings(max_examples=5)
@given(SEEDS, st.sets(st.integers(0, 299), min_size=1, max_size=6))
def test_the_daemon_gives_the_same_archive_through_restarts(tmp_path_factory, seed, restarts):
    def archive(restarts):
        live = Live(tmp_path_factory.mktemp("daemon"), now=troubled(seed)[-300][0])
        for position, (live.now, row) in enumerate(troubled(seed)[-300:]):
            live.post([row])
            if position in restarts:
                live.restart()
            elif position % 50 == 49 and restarts:
                live.forecast()
        live.wait(10)
        live.forecast()
        tables = ("* FROM forecasts", "flag, level, clean_mm, time FROM inputs WHERE flag NOT NULL")
        found = [sorted(live.query(f"SELECT {table}"), key=repr) for table in tables]
        alerts = sorted(
            (a.site, a.time, a.level) for a in live.of("movement") if a.rule != "current_state"
        )
        live.daemon.stop()
        return found, alerts

    assert archive(restarts) == archive(set())


def test_a_forecast_off_the_grid_uses_nothing_after_its_origin():
    rows = messages(creep(40), start=parse_time("2024-03-01T01:30:00Z"))
    outputs = [
        run(
            [
                (parse_time(row["time"]), row)
                for row in [*rows[:-1], rows[-1] | {"displacement_mm": last}]
            ]
        )
        for last in (104.9, 900)
    ]
    calm, jumped = (output["forecasts", ("hill", "A"), "6h"] for output in outputs)
    assert calm == jumped
    assert calm[-1][0] == parse_time(rows[-1]["time"]) - 1.5 * HOUR
