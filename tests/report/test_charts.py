"""What a station's charts show, judged from their pixels and words in a real browser."""

import re
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect
from report.made_up import DAY, START, alert, changed, channel, drivers, fan, station

INK, FORECAST, MONTHLY, RAIN = "#16283c", "#7440b8", "#0b7a5c", "#3d8fc9"
GREEN, RED, RED_BAND, ERROR_CODE = "#2e7d4f", "#c62828", "#f7cfd2", "#b3541e"

HEIGHTS_OF_COLOUR = """async (figure, [share, colour]) => {
  await new Promise(requestAnimationFrame);
  const canvas = figure.querySelector("canvas"), area = figure.querySelector(".u-over");
  const wanted = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
  copy.drawImage(canvas, 0, 0);
  const left = Math.round(area.offsetLeft + share * area.offsetWidth) - 1;
  const { data } = copy.getImageData(left, area.offsetTop, 3, area.offsetHeight);
  const heights = [];
  for (let at = 0; at < data.length; at += 4) {
    if (data[at + 3] > 100 && wanted.every((part, n) => Math.abs(data[at + n] - part) < 20)) {
      heights.push(1 - Math.floor(at / 12) / area.offsetHeight);
    }
  }
  return heights;
}"""


def chart(page, title):
    return page.locator("figure", has=page.locator("h3", has_text=re.compile(f"^{title}")))


def in_view(page):
    ends = page.locator(".in-view").inner_text().removesuffix(" UTC").split(" to ")
    return [(datetime.fromisoformat(end).replace(tzinfo=UTC) - START) / DAY for end in ends]


def share_of_width(page, day):
    start, end = in_view(page)
    return (day - start) / (end - start)


def heights(page, title, day, colour):
    """Where a colour is painted on that day, from 0 at the foot of the plot to 1 at its top."""
    return chart(page, title).evaluate(HEIGHTS_OF_COLOUR, [share_of_width(page, day), colour])


def point_at(page, day):
    box = chart(page, "Displacement").locator(".u-over").bounding_box()
    page.mouse.move(box["x"] + share_of_width(page, day) * box["width"], box["y"] + 50)


def test_pointing_at_a_time_reads_out_every_chart(open_report):
    readings = changed(station(), [40], raw_mm=3.5, offset_mm=36.5, flag="rezero", level="blue")
    page = open_report(
        changed(readings, [40], velocity_mm_per_day=-4),
        forecasts=fan(38),
        drivers=drivers(rainfall_mm=np.arange(101) / 10, reservoir_level_m=150.25),
        channels=pl.concat([channel("tilt_deg", 0.5), channel("head_m", 7.0, station="P1")]),
    )
    point_at(page, 40.3)
    assert list(
        zip(
            page.locator("figure h3").all_inner_texts(),
            page.locator(".readout").all_inner_texts(),
            strict=True,
        )
    ) == [
        ("Level", "blue from 2024-02-10 00:00 to 2024-02-11 00:00"),
        (
            "Displacement, mm",
            "2024-02-10 00:00 · raw 3.5 · cleaned 40 · re-zero offset 36.5 · flag: rezero · "
            "forecast for 2024-02-10 00:00: 40 (36 to 44), by starter",
        ),
        ("Velocity in either direction, mm/day", "2024-02-10 00:00 · -4 mm/day"),
        ("Inverse velocity, days/mm", "2024-02-10 00:00 · 0.25 days/mm"),
        ("Rain, mm in 24 h", "4.1 mm up to 2024-02-11 00:00"),
        ("tilt_deg", "2024-02-10 00:00 · 0.5"),
        ("Reservoir level, m", "2024-02-10 00:00 · 150.25"),
        ("P1: head_m", "2024-02-10 00:00 · 7"),
    ]


def test_an_error_code_is_a_mark_at_the_edge_and_does_not_flatten_the_plot(open_report):
    page = open_report(changed(station(), [50], raw_mm=-9999, clean_mm=None, flag="error_code"))
    assert max(heights(page, "Displacement", 50, ERROR_CODE)) < 0.05
    assert max(heights(page, "Displacement", 2, INK)) < 0.15
    assert min(heights(page, "Displacement", 98, INK)) > 0.85


def test_a_gap_breaks_the_line_and_the_rain_but_not_the_level(open_report):
    days = [*range(30), *range(70, 101)]
    page = open_report(station(steps=days, level="red"), drivers=drivers(days, rainfall_mm=0.0))
    for title, colour in [("Displacement", INK), ("Velocity", INK), ("Rain", RAIN)]:
        assert heights(page, title, 20.5, colour)
        assert not heights(page, title, 50, colour)
    assert heights(page, "Displacement", 50, RED_BAND)


def test_no_line_runs_through_a_long_spell_of_readings_with_no_value(open_report):
    page = open_report(changed(station(), range(30, 70), clean_mm=None, flag="stuck"))
    assert heights(page, "Displacement", 20.5, INK)
    assert not heights(page, "Displacement", 50.5, INK)


def test_a_level_shows_as_a_height_and_a_minute_of_red_is_not_lost(open_report):
    days = sorted([*range(101), 60 + 1 / 1440])
    page = open_report(changed(station(steps=days), [60], level="red"))
    assert max(heights(page, "Level", 30, GREEN)) == pytest.approx(0.2, abs=0.03)
    assert max(heights(page, "Level", 60, RED)) == pytest.approx(1, abs=0.03)


def test_a_level_raised_by_silence_after_the_last_reading_is_drawn(open_report):
    page = open_report(station(), alerts=[alert(110, "A jump, then silence.") | {"level": "red"}])
    assert max(heights(page, "Level", 110, RED)) > 0.95
    expect(chart(page, "Level").locator(".readout")).to_have_text("red from 2024-04-20 00:00 on")


def test_one_scale_shows_slow_and_fast_movement_in_either_direction(open_report):
    velocity = np.repeat([0.0, 1, -30, 1000], [25, 25, 25, 26])
    page = open_report(station(velocity_mm_per_day=velocity))
    one, thirty, thousand = (max(heights(page, "Velocity", day, INK)) for day in (37, 62, 87))
    assert 0.15 < one < thirty - 0.2 < thousand - 0.4


def test_the_forecast_and_the_time_of_failure_show_beyond_the_last_reading(open_report):
    readings = changed(station(), [100], failure_time=START + 110 * DAY)
    page = open_report(readings, forecasts=fan(100))
    assert heights(page, "Displacement", 103, FORECAST)
    assert heights(page, "Inverse", 110, RED)
    expect(page.locator("#facts")).to_contain_text("Estimated failure2024-04-20 00:00")


def test_monthly_forecasts_are_drawn_and_told_apart(open_report):
    page = open_report(station(), forecasts=fan(60), monthly=fan(2, leads=1, step=30 * DAY))
    assert heights(page, "Displacement", 75, MONTHLY)
    point_at(page, 62)
    expect(page.locator(".readout").nth(1)).to_contain_text(
        "forecast for 2024-03-03 00:00: 62 (58 to 66), by starter · "
        "monthly forecast for 2024-03-31 00:00: 3 (1 to 5), by starter"
    )


def test_a_long_forecast_does_not_squeeze_a_short_record(open_report):
    page = open_report(station(steps=range(3600), step=timedelta(seconds=1)), forecasts=fan(0))
    assert in_view(page)[1] < 1.5 / 24
    for _ in range(5):
        page.get_by_role("button", name="Zoom out").click()
    assert in_view(page)[1] >= 3


def test_charts_zoom_together(open_report):
    rain = np.where(np.arange(101) == 25, 30.0, 0.0)
    page = open_report(
        changed(station(), [22], level="red"),
        drivers=drivers(rainfall_mm=rain),
        alerts=[alert(80, "It sped up.")],
    )
    whole = in_view(page)
    point_at(page, 20)
    page.mouse.down()
    point_at(page, 30)
    page.mouse.up()
    assert in_view(page) == pytest.approx([20, 30], abs=0.3)
    assert heights(page, "Level", 22.5, RED)
    assert max(heights(page, "Rain", 24.5, RAIN)) > 0.8

    page.get_by_role("button", name="Later").click()
    assert in_view(page) == pytest.approx([25, 35], abs=0.4)
    page.get_by_role("button", name="2024-03-21 00:00").click()
    assert in_view(page) == pytest.approx([75, 85], abs=0.4)
    page.get_by_role("button", name="Reset").click()
    assert in_view(page) == whole


@pytest.mark.parametrize(
    "readings",
    [
        station(steps=[0], velocity_mm_per_day=None),
        station(raw_mm=5.0, clean_mm=5.0, velocity_mm_per_day=0.0),
        station(raw_mm=None, clean_mm=None, velocity_mm_per_day=None, flag="a_new_flag"),
        station(raw_mm=float("inf"), clean_mm=float("nan"), velocity_mm_per_day=float("nan")),
    ],
    ids=["one reading", "no movement", "no values", "not numbers"],
)
def test_a_record_with_next_to_nothing_in_it_still_draws(open_report, readings):
    page = open_report(readings, thresholds=pl.DataFrame(), drivers=drivers([0], rainfall_mm=1.0))
    assert heights(page, "Level", 0, GREEN)
