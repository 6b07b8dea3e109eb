from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from daemon.commands.simulate import simulate
from daemon.settings_file import load_settings
from model_registry.simulation.attributes import draw_attributes
from model_registry.simulation.creep import Tertiary
from model_registry.simulation.demo import FAILING_SITE, SPIKED_SITE, demo_readings
from model_registry.simulation.faults import FAULTS
from model_registry.simulation.network import simulate_network
from model_registry.simulation.water import draw_water
from stream_ops.errors import UserError

STATION = ["site", "station"]


@pytest.fixture(scope="module")
def network():
    return simulate_network(150, 730, seed=1, step_s=86_400)


def test_a_seed_fixes_the_network():
    first, again, other = (simulate_network(3, 30, seed).readings for seed in (5, 5, 6))
    assert_frame_equal(first, again)
    assert not first.equals(other)


@pytest.mark.parametrize(
    ("step_s", "days", "last"),
    [(60, 1, (2025, 1, 1)), (21_600, 45.3, (2025, 1, 1)), (2_629_800, 3000, (2024, 12, 31))],
)
def test_records_are_in_time_order_and_end_on_a_fixed_date(step_s, days, last):
    times = simulate_network(3, days, 0, step_s, faults=False, collapse_share=0).readings["time"]
    assert times.is_sorted()
    assert times.max() == datetime(*last, tzinfo=UTC)
    assert times.n_unique() == int(days * 86_400 / step_s)


def test_the_default_network_is_mostly_slow_with_the_papers_shares_of_shapes(network):
    shares = dict(network.slopes["shape"].value_counts(normalize=True).rows())
    for shape, share in {"stepwise": 0.35, "constant": 0.5, "accelerating": 0.15}.items():
        assert shares[shape] == pytest.approx(share, abs=0.1)
    moved = network.truth.group_by(STATION).agg(pl.col("true_mm").last())["true_mm"]
    assert moved.abs().median() < 365
    assert (moved < 0).any()
    gauged = network.readings.group_by("site").agg(pl.col("rainfall_mm").count())["rainfall_mm"]
    assert 0 < (gauged == 0).mean() < 0.25


def test_every_fault_occurs_and_only_named_readings_leave_the_truth(network):
    assert set(network.truth["fault"].drop_nulls()) == set(FAULTS)
    both = network.readings.join(network.truth, on=[*STATION, "time"])
    assert len(both) == len(network.readings)
    # Steps and re-zeroing last, so the error is compared with that of the reading before.
    error = pl.col("displacement_mm") - pl.col("true_mm")
    both = both.with_columns(
        leap=error.diff().abs().over(STATION), before=pl.col("fault").shift().over(STATION)
    )
    healthy = both.filter(pl.col("fault").is_null(), pl.col("before").is_null())
    assert healthy["leap"].quantile(0.999) < 15
    assert both.filter(fault="spike")["leap"].median() > 15


def test_a_collapse_speeds_up_and_ends_the_record():
    network = simulate_network(20, 200, 2, 3600, faults=False, collapse_share=1)
    for slope in network.slopes.iter_rows(named=True):
        truth = network.truth.filter(site=slope["site"], station="S1")
        assert slope["onset_time"] < slope["failure_time"]
        assert 0 <= (slope["failure_time"] - truth["time"].max()).total_seconds() <= 3600
        hourly_mm = truth["true_mm"].diff().abs()
        assert hourly_mm.tail(3).mean() > 3 * hourly_mm.median()


@pytest.mark.parametrize("alpha", [1.5, 2.0, 2.2])
def test_tertiary_creep_follows_voights_law(alpha):
    day = np.linspace(0, 29.9, 30_000)
    velocity = 2 + np.gradient(Tertiary(0, 30, 2, 2000, alpha).displacement_mm(day), day)
    acceleration = np.gradient(velocity, day)
    fitted = np.polyfit(np.log(velocity[5:-5]), np.log(acceleration[5:-5]), 1)[0]
    assert fitted == pytest.approx(alpha, abs=0.01)


def test_stepwise_slopes_move_after_rain(network):
    stepwise = network.slopes.filter(shape="stepwise").select("site")
    both = network.readings.join(network.truth, on=[*STATION, "time"]).join(stepwise, on="site")
    wet = pl.col("rainfall_mm").rolling_sum(20)
    answers = (
        both.filter(station="S1")
        .sort("time")
        .group_by("site")
        .agg(r=pl.corr(wet, pl.col("true_mm").diff().abs()))
    )
    assert answers["r"].drop_nans().median() > 0.4


def test_attributes_shape_the_water():
    slope = draw_attributes(np.random.default_rng(0))

    def water(**changes):
        return draw_water(np.random.default_rng(1), replace(slope, **changes), 0, 3650, 1.0)

    thin, thick = (np.diff(water(thickness_m=m).pressure).std() for m in (2, 60))
    assert thin > 2 * thick
    assert water(annual_rainfall_mm=1800).rain_total_mm[-1] / 12 == pytest.approx(1800, rel=0.15)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((0, 10, 0), "sites"),
        ((1, float("nan"), 0), "days"),
        ((1, 10, -1), "seed"),
        ((1, 0.3, 0), "three times"),
        ((20_000, 18_000, 0), "limit"),
    ],
)
def test_impossible_networks_are_refused(arguments, cause):
    with pytest.raises(UserError, match=cause):
        simulate_network(*arguments)


def test_the_command_writes_readings_truth_and_valid_settings(tmp_path):
    simulate(tmp_path / "net.csv", sites=3, days=20, seed=1)
    readings, settings = (
        pl.read_csv(tmp_path / "net.csv"),
        load_settings(tmp_path / "net.sites.yaml"),
    )
    listed = {(site, name) for site, given in settings.sites.items() for name in given.stations}
    assert listed == set(readings.select(STATION).rows())
    assert all(len(site.attributes) == 10 for site in settings.sites.values())
    assert len(pl.read_csv(tmp_path / "net.truth.csv")) >= len(readings)


def test_the_demo_has_one_runaway_and_one_spike():
    readings = demo_readings(1.8e9)
    assert readings["time"].max().timestamp() == 1.8e9
    for (site, _), rows in readings.group_by(STATION):
        mm = rows["displacement_mm"].to_numpy()
        assert abs(mm[100] - mm[0]) / 25 < 1
        if site == FAILING_SITE:
            assert 200 < 4 * (mm[-1] - mm[-2]) < 1000
        else:
            assert abs(mm[-1] - mm[0]) / 60 < 1
            assert (np.abs(np.diff(mm)) > 20).sum() == (2 if site == SPIKED_SITE else 0)
