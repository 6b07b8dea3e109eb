"""Rain forecasts and reservoir plans, from the message to the window."""

import numpy as np
import pytest
from rig import DAY, HOUR, START, creep, messages, replayed

from daemon.forecasting.windowing import Windowing
from daemon.times import iso
from stream_ops.windows import KNOT_LEADS

READINGS = [row | {"reservoir_level_m": 170} for row in messages(creep(9))]
ORIGIN = START + 2 * DAY
KNOT_HOURS = 6 * np.array(KNOT_LEADS)


def told(field, issued, values_by_hour):
    return [
        {"site": "hill", "time": iso(issued), "valid_time": iso(issued + hour * HOUR), field: value}
        for hour, value in values_by_hour.items()
    ]


def rain(issued, mm_an_hour, every=6, hours=72):
    totals = dict.fromkeys(range(every, hours + 1, every), mm_an_hour * every)
    return told("rainfall_forecast_mm", issued, totals)


def until(hours, values):
    return np.where(hours >= KNOT_HOURS, values, np.nan)


@pytest.mark.parametrize(
    ("rows", "expected_mm"),
    [
        ([], until(0, 0)),
        (rain(ORIGIN, 2), until(72, 2 * KNOT_HOURS)),
        (rain(ORIGIN, 2, every=24), until(72, 2 * KNOT_HOURS)),
        (rain(ORIGIN, 2, every=1, hours=240), until(240, 2 * KNOT_HOURS)),
        (rain(ORIGIN, 2)[::-1] * 2, until(72, 2 * KNOT_HOURS)),
        (rain(ORIGIN - DAY, 2), until(48, 2 * KNOT_HOURS)),
        (rain(ORIGIN - DAY, 9) + rain(ORIGIN, 1, hours=24), until(24, KNOT_HOURS)),
        (rain(ORIGIN + HOUR, 2), until(0, 0)),
        (told("rainfall_forecast_mm", ORIGIN, {6: -9999}), until(0, 0)),
    ],
    ids=[
        "none",
        "plain",
        "daily",
        "hourly",
        "repeated",
        "older",
        "replaced",
        "later",
        "error_code",
    ],
)
def test_a_window_has_the_rain_forecast_that_stood_at_its_origin(rows, expected_mm):
    windows = replayed(READINGS + rows).windows
    np.testing.assert_allclose(windows["rain_ahead_mm"][-1], expected_mm, rtol=1e-5)
    assert np.isnan(windows["rain_ahead_mm"][0]).all()
    assert np.isnan(windows["rain_mm"]).all()


def test_a_long_plan_keeps_its_turns_and_starts_from_todays_level():
    days = np.arange(2, 300)
    levels_m = np.interp(days, [2, 18, 50, 250], [168, 150, 150, 175])
    plan = told("reservoir_plan_m", ORIGIN, dict(zip(24.0 * days, levels_m.tolist(), strict=True)))
    window = replayed(READINGS + plan).windows[-1]
    expected_m = np.interp(KNOT_HOURS / 24, [0, *days], [170, *levels_m])
    np.testing.assert_allclose(window["reservoir_ahead_m"], expected_m, atol=0.01)


def test_batches_change_nothing_and_the_latest_window_can_be_had_again():
    result = replayed(READINGS + rain(START + DAY, 1) + rain(ORIGIN, 3))
    windowing = Windowing(result.settings, result.roster)
    parts = np.split(result.points, len(result.points))
    singly = [due.windows.rows[0] for part in parts for due in windowing.take(part)]
    for name in ("rain_ahead_mm", "displacement_mm", "reservoir_m", "time"):
        np.testing.assert_array_equal([row[name] for row in singly], result.windows[name])
        np.testing.assert_array_equal(windowing.latest(0).windows.rows[name][0], singly[-1][name])


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({}, "needs valid_time or ahead_h"),
        ({"valid_time": iso(START - DAY)}, "must be after time"),
        ({"valid_time": "soon"}, "valid_time: "),
        ({"ahead_h": 1e9}, "within five years"),
    ],
)
def test_a_forecast_for_no_time_is_refused_and_costs_no_reading(fields, said):
    alone = {"site": "hill", "time": iso(START), "rainfall_forecast_mm": 4, **fields}
    result = replayed([alone, READINGS[0] | alone])
    assert [said in each.reason for each in result.rejected] == [True, True]
    assert result.flags == ["ok"]


def storm(issued, totals_mm):
    return told(
        "rainfall_forecast_mm", issued, dict(zip(range(6, 999, 6), totals_mm, strict=False))
    )


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (storm(START, [5] * 12), []),
        (storm(START, [0, 0, 50, 0]), [(True, 0), (False, 24)]),
        (storm(START, [1, 35, 35, 0]), [(True, 0), (False, 24)]),
        (storm(START, [35, 0, 0, 0, 35]), []),
        (storm(START, [0] * 12 + [200]), []),
        (
            storm(START, [0, 0, 50]) + storm(START + 6 * HOUR, [0, 0, 0, 60]),
            [(True, 0), (False, 36)],
        ),
        (storm(START, [0, 0, 50]) + storm(START + 6 * HOUR, [0, 0]), [(True, 0), (False, 24)]),
    ],
    ids=["light", "burst", "long", "apart", "far_off", "put_back", "dropped"],
)
def test_a_forecast_storm_gives_one_outlook_that_ends_when_its_time_is_past(rows, expected):
    alerts = replayed(READINGS + rows).alerts
    assert [(each.rule, each.active, each.time) for each in alerts] == [
        ("rain_forecast", active, iso(START + hours * HOUR)) for active, hours in expected
    ]
