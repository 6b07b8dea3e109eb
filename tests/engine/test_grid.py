"""The grid, its gaps, and the windows cut from it."""

import numpy as np
import pytest
from rig import DAY, HOUR, MINUTE, START, creep, messages, replayed, speeds

from daemon.forecasting.windowing import Windowing
from daemon.times import iso, parse_time
from stream_ops.gaps import fill_long_gap, yule_walker
from stream_ops.grid import Grid, Span


@pytest.mark.parametrize(
    ("step", "zone", "time", "grid_times"),
    [
        ("10min", "UTC", "2024-03-01T00:01Z", ["2024-03-01T00:10:00Z", "2024-03-01T00:20:00Z"]),
        ("6h", "UTC", "1969-12-31T18:00Z", ["1969-12-31T18:00:00Z", "1970-01-01T00:00:00Z"]),
        (
            "6h",
            "Asia/Kathmandu",
            "2024-03-01T00:00Z",
            ["2024-03-01T00:15:00Z", "2024-03-01T06:15:00Z"],
        ),
        (
            "1d",
            "Europe/Rome",
            "2024-03-30T12:00Z",
            ["2024-03-30T23:00:00Z", "2024-03-31T22:00:00Z"],
        ),
        (
            "1d",
            "America/Havana",
            "2024-03-09T12:00Z",
            ["2024-03-10T05:00:00Z", "2024-03-11T04:00:00Z"],
        ),
        ("1mo", "UTC", "2024-01-31T00:00Z", ["2024-01-31T00:00:00Z", "2024-02-29T00:00:00Z"]),
        ("3mo", "UTC", "2024-02-02T00:00Z", ["2024-03-31T00:00:00Z", "2024-06-30T00:00:00Z"]),
    ],
)
def test_grid_times(step, zone, time, grid_times):
    grid = Grid(Span.parse(step), zone)
    cell = grid.cell_of(np.array([parse_time(time)]))
    assert [*map(iso, grid.time_of(cell + np.arange(2)).tolist())] == grid_times


def test_a_short_gap_is_a_line_marked_as_filled_and_is_no_origin():
    rows = messages(np.arange(40) * 0.5)
    windows = replayed(rows[:30] + rows[33:]).windows
    assert len(windows) == 36
    last = windows[-1]
    assert np.flatnonzero(last["filled"]).tolist() == [50, 51, 52]
    assert last["displacement_mm"][20:] == pytest.approx(np.arange(-39, 1) * 0.5)
    assert np.isnan(last["displacement_mm"][:20]).all()


def test_a_long_gap_is_filled_by_arima_between_its_ends():
    values = creep(70, speed=2 + 1.8 * np.sin(np.arange(70) / 4), noise=0)
    rows = messages(values)
    last = replayed(rows[:56] + rows[66:]).windows[-1]
    is_filled = last["filled"] == 1
    filled = last["base_mm"] + last["displacement_mm"][is_filled]
    line = np.linspace(values[55], values[66], 12)[1:-1]
    assert is_filled.sum() == 10
    assert np.abs(filled - values[56:66]).mean() < 0.7 * np.abs(line - values[56:66]).mean()


def test_the_gaps_model_is_fitted_as_statsmodels_fits_it():
    from statsmodels.regression import linear_model

    increments = np.random.default_rng(0).normal(size=40).cumsum()
    expected = linear_model.yule_walker(increments, 2, method="mle", result_object=True).rho
    assert yule_walker(increments - increments.mean()) == pytest.approx(expected)


def test_a_gap_after_flat_data_is_a_line():
    assert fill_long_gap(np.full(20, 3.0), 9.0, 5) == pytest.approx([4, 5, 6, 7, 8])


def test_a_filled_value_changes_no_level():
    rows = messages(creep(120, speed=speeds((50, 100), (70, 0.5))))
    result = replayed(rows[:50] + rows[90:])
    assert result.windows[-1]["filled"].any()
    assert all(
        not rows[49]["time"] < alert.time <= rows[91]["time"] for alert in result.of("movement")
    )


def test_a_late_reading_replaces_its_fill(live):
    rows = messages(creep(40, speed=speeds((30, 2), (2, 0), (8, 2)), noise=0))
    live.feed(rows[:30] + rows[32:36])
    live.post(rows[30:32])
    live.feed(rows[36:])
    live.forecast()
    (station,) = live.daemon.forecasting.forecaster.state["station_grid"]
    assert not station["filled"].any()
    assert np.nansum(station["value_mm"]) == pytest.approx(
        sum(row["displacement_mm"] for row in rows)
    )


@pytest.mark.parametrize(("interval", "step_mm"), [(10 * MINUTE, 36), (HOUR, 6), (DAY, 0.25)])
def test_rain_is_summed_and_missing_rain_is_not_zero(interval, step_mm):
    rain = messages(np.ones(int(12 * DAY / interval) + 1), interval, field="rainfall_mm")
    day = int(DAY / interval)
    window = replayed(messages(creep(49)) + rain[: 8 * day + 1] + rain[10 * day + 1 :]).windows[-1]
    assert window["rain_mm"][-24:] == pytest.approx(
        [step_mm] * 8 + [np.nan] * 8 + [step_mm] * 8, nan_ok=True
    )


def test_rain_on_several_stations_rows_is_one_value():
    rows = [row | {"rainfall_mm": 3} for name in "ABC" for row in messages(creep(9), station=name)]
    assert replayed(rows).windows[-1]["rain_mm"][-9:].tolist() == [3] * 9


def test_months_of_any_length_keep_their_rain():
    ends = ["01-31", "02-29", "03-31", "04-30", "05-31", "06-30", "07-31"]
    rows = [
        {
            "site": "s",
            "station": "A",
            "time": f"2024-{end}",
            "displacement_mm": n,
            "rainfall_mm": 10 * n,
        }
        for n, end in enumerate(ends)
    ]
    assert replayed(rows, step="1mo").windows[-1]["rain_mm"][-7:] == pytest.approx(range(0, 70, 10))


def test_readings_off_the_grid_are_carried_to_it():
    windows = replayed(messages(creep(200, HOUR, 24, noise=0), HOUR, start=START + 1800)).windows
    assert set(windows["time"] % (6 * HOUR)) == {0}
    assert windows[-1]["base_mm"] == pytest.approx(100.5 + (windows[-1]["time"] - START) / HOUR)


def test_a_sparse_station_has_alerts_and_no_forecasts_and_is_told_its_step():
    result = replayed(messages(creep(30, DAY, speed=100), DAY))
    assert result.worst == "orange"
    assert not list(Windowing(result.settings, result.roster).take(result.points))
    assert "a step of 1d would serve" in result.of("health", "too_sparse")[0].reasons[0]


def test_a_forecast_that_passes_a_threshold_is_an_outlook_ahead_of_the_level(live):
    live.feed(messages(creep(140, speed=20 * 1.01 ** np.arange(140))))
    live.forecast()
    (outlook,) = (a for a in live.of("outlook", "forecast") if a.level == "orange")
    reached = next(a for a in live.of("movement") if a.level == outlook.level)
    assert outlook.time < reached.time
    assert f"the {outlook.level} threshold is" in outlook.reasons[0]


def test_a_steady_slope_has_no_outlook(live):
    live.feed(messages(creep(150, noise=1)))
    live.forecast()
    assert live.of("outlook") == []
