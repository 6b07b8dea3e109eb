"""What the shipped bundle must get right, whatever the slope."""

import numpy as np
import polars as pl
import pytest
from models.made_windows import DAY, creeping, windows_ending
from rig import real_data

from daemon.offline.history import windows_of_table
from daemon.settings_file import load_settings
from model_registry.bundle import starter
from model_registry.runtime import Predictor
from model_registry.simulation.network import END_S, simulate_network, station_table
from model_registry.training.history import History, collect
from model_registry.training.scores import score


@pytest.fixture(scope="module")
def forecast():
    predictor = Predictor(starter(), "cpu")
    return lambda series, leads=3, **how: predictor.predict(windows_ending(series, **how), leads)[0]


def test_it_is_small_simulated_and_holds_no_local_paths():
    assert sum(file.stat().st_size for file in starter().folder.iterdir()) < 5e6
    assert starter().manifest.data.source == "simulation"
    assert not any(b"network.py" in graph for graph in starter().graphs.values())


@pytest.mark.parametrize(
    ("step_s", "leads", "mm_per_step"),
    [(3600, 72, 0.3), (DAY / 4, 12, 1), (DAY, 3, 2), (DAY, 3, -40), (30.4375 * DAY, 3, 10)],
)
def test_steady_creep_carries_on(step_s, leads, mm_per_step):
    # Through the engine, since a station's habits tell steady creep from the start of a surge.
    times_s, unknown = END_S - step_s * np.arange(60)[::-1], np.full(60, np.nan)
    readings = pl.concat(
        station_table(f"site-{number}", "A", times_s, series, unknown, unknown)
        for number, series in enumerate(creeping(mm_per_step))
    ).sort("time", maintain_order=True)
    step = "1mo" if step_s > DAY else f"{step_s / 3600:.0f}h"
    (windows,) = windows_of_table(readings, load_settings(None, step=step, horizon=step))
    latest = windows.take(windows.rows["cell"] == windows.rows["cell"].max())
    p50 = Predictor(starter(), "cpu").predict(latest, leads)[0][:, -1, 1]
    assert np.median(p50) == pytest.approx(leads * mm_per_step, rel=0.08)


def test_a_falling_series_is_the_mirror_of_a_rising_one(forecast):
    series = creeping(1.5)
    assert np.array_equal(forecast(-series), -forecast(series)[..., ::-1])


def test_a_still_sensor_is_forecast_to_stay(forecast):
    assert np.abs(forecast([np.zeros(60)], noise_mm=0.005)).max() < 0.1


def test_noise_is_not_taken_for_movement(forecast):
    series = creeping(0, noise_mm=2)
    level_mm = series[:, -1] + forecast(series, noise_mm=2)[:, -1, 1]
    assert np.abs(level_mm).mean() < 0.6 * np.abs(series[:, -1]).mean()


@pytest.mark.parametrize("jump_mm", [50, -300, 5000])
def test_a_lone_far_off_reading_leaves_the_median_near_the_base(forecast, jump_mm):
    series = creeping(0.1)
    shift_mm = forecast(series, jump_mm=jump_mm)[..., 1] - forecast(series)[..., 1]
    assert np.abs(shift_mm).mean() < 1


def test_runaway_acceleration_is_forecast_to_go_on(forecast):
    days_left = np.arange(66, 6, -1.0)
    series = -300 * np.log(days_left)
    truth_mm = -300 * np.log([6, 5, 4]) - series[-1]
    (quantiles,) = forecast([series])
    assert (quantiles[:, 1] > (series[-1] - series[-2]) * np.arange(1, 4)).all()
    assert quantiles[:, 1] == pytest.approx(truth_mm, rel=0.2)


@pytest.mark.parametrize(("step_s", "steps_left", "leads"), [(DAY, 20, 12), (3600, 100, 72)])
def test_far_leads_of_a_runaway_outpace_a_straight_line(forecast, step_s, steps_left, leads):
    series = -300 * np.log(np.arange(steps_left + 400, steps_left - 1, -1.0))
    (quantiles,) = forecast([series], leads, step_s=step_s)
    assert quantiles[-1, 1] > leads * (series[-1] - series[-2])
    assert quantiles[-1, 2] > 300 * np.log(steps_left / (steps_left - leads))


@pytest.mark.parametrize("change", [0.8, 1.15])
def test_a_surge_that_builds_or_fades_smoothly_goes_on_doing_so(forecast, change):
    paces_mm = np.r_[np.linspace(2, 6, 52), 6 * change ** np.arange(1, 9)]
    (quantiles,) = forecast([paces_mm.cumsum()], noise_mm=0.05)
    assert np.sign(quantiles[-1, 1] - 3 * paces_mm[-1]) == np.sign(change - 1)


def test_the_median_does_not_turn_back_after_one_great_storm():
    windows = windows_ending([np.r_[np.full(55, 0.3), 1, 3, 8, 15, 12].cumsum()], step_s=DAY / 4)
    windows.rows["rain_mm"] = 150 * (np.arange(60) == 55)
    (quantiles,), _ = Predictor(starter(), "cpu").predict(windows, 72)
    assert (np.diff(quantiles[:, 1]) > 0).all()


def test_a_forecast_storm_speeds_up_a_slope_that_answers_to_rain():
    rain_mm = np.tile([40, 10, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0], 5)
    paces_mm = 1 + np.convolve(rain_mm, 0.1 * 0.7 ** np.arange(12))[:60]
    windows = windows_ending([paces_mm.cumsum()] * 3, noise_mm=0.1)
    windows.rows["rain_mm"] = rain_mm
    windows.rows["rain_ahead_mm"][:, :3] = [[np.nan], [0], [60]]
    untold, dry, wet = Predictor(starter(), "cpu").predict(windows, 3)[0][:, -1]
    assert wet[1] > 1.2 * untold[1]
    assert dry[2] < untold[2] < wet[2]


def test_the_first_readings_give_wider_intervals_than_a_full_window(forecast):
    series = creeping(1)
    first = forecast(series[:, :1], noise_mm=10)
    few, full = forecast(series[:, :4], noise_mm=1.3), forecast(series)
    assert np.abs(first[..., 1]).max() < 1
    assert 1 < np.median(few[:, -1, 1]) < 4
    assert np.ptp(few, axis=2).mean() > np.ptp(full, axis=2).mean()


@pytest.mark.parametrize(("step", "horizon"), [("1h", "3d"), ("6h", "3d"), ("1mo", "3mo")])
def test_it_beats_no_movement_with_honest_intervals_on_new_slopes(step, horizon):
    settings = load_settings(None, step=step, horizon=horizon)
    step_s = settings.step.seconds
    readings = simulate_network(30, 400 * step_s / DAY, 77, step_s).readings
    history = collect(windows_of_table(readings, settings), step_s, 10_000, 0)
    scores = score(starter(), history, settings.step.leads(settings.horizon))
    assert scores.mae_mm < 0.8 * scores.no_movement_mae_mm
    assert 0.72 < scores.coverage < 0.9


def real_history(readings):
    settings = load_settings(None, step="1d")
    return collect(windows_of_table(readings, settings), DAY, 50_000, 0)


@pytest.fixture(params=["cleveland_corral", "qili", "stampa"])
def real_readings(request):
    file = real_data() / "daily" / f"{request.param}.csv"
    readings = pl.read_csv(file, try_parse_dates=True, infer_schema_length=None)
    return readings.cast({"time": pl.Datetime("us", "UTC")}).sort("time", maintain_order=True)


def test_it_beats_no_movement_with_honest_intervals_on_real_slopes(real_readings):
    scores = score(starter(), real_history(real_readings), 3)
    assert scores.mae_mm < 0.9 * scores.no_movement_mae_mm
    assert 0.72 < scores.coverage < 0.86


def test_spikes_cost_real_forecasts_under_a_tenth(real_readings):
    read_mm = pl.col("displacement_mm")
    noise_mm = (read_mm.diff().diff().abs().median() * 0.6).clip(0.1).over("station")
    ways = np.random.default_rng(0).choice([0, -1, 1], len(real_readings), p=[0.99, 0.005, 0.005])
    spiked = real_history(real_readings.with_columns(read_mm + 50 * noise_mm * pl.Series(ways)))
    plain = real_history(real_readings)
    against_truth = History(spiked.windows, plain.readings)
    assert score(starter(), against_truth, 3).mae_mm < 1.1 * score(starter(), plain, 3).mae_mm
