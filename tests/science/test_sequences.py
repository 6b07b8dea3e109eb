"""The series that the TFT and the LSTM read, and the guide that they start from."""

import numpy as np
import pytest
from models.made_windows import creeping, varied, windows_ending

from stream_ops.habits import RETURNED
from stream_ops.sequences import FUTURE, SPANS, sequences_of
from stream_ops.windows import KNOT_LEADS, WINDOW_STEPS, blank_windows

TWELFTH = KNOT_LEADS.index(12)


def test_the_spans_cover_the_window():
    assert SPANS.sum() == WINDOW_STEPS


@pytest.mark.parametrize("wild", [np.nan, np.inf, -np.inf, 3e38, -9e8, 0, 1e-30])
def test_any_window_gives_finite_inputs_of_modest_size(wild):
    windows, rng = varied(300), np.random.default_rng(0)
    for name in ("displacement_mm", "rain_mm", "reservoir_m", "rain_ahead_mm", "jump_mm"):
        column = windows.rows[name]
        column[rng.random(column.shape) < 0.05] = wild
    for each in (windows, blank_windows(60, 1)):
        made = sequences_of(each)
        assert all(np.isfinite(part).all() for part in made)
        assert max(np.abs(part).max() for part in made[:3]) < 12
        assert (made.spread_mm * made.unit_mm > 0).all()


def test_a_slope_reads_the_same_whichever_way_its_sensor_points():
    series = creeping(2)
    ahead, back = (sequences_of(windows_ending(way * series, jump_mm=way * 3)) for way in (1, -1))
    for name, sign in zip(ahead._fields, (1, 1, 1, -1, -1, -1), strict=True):
        assert getattr(back, name) == pytest.approx(sign * getattr(ahead, name), abs=1e-5)


def test_the_guide_sees_through_noise_yet_takes_up_a_new_pace_at_once():
    noisy = creeping(0, count=200, noise_mm=3)
    truth_mm = -noisy[:, -1]
    guide_mm = sequences_of(windows_ending(noisy)).guide_mm[:, TWELFTH]
    assert np.abs(guide_mm - truth_mm).mean() < 0.5 * np.abs(truth_mm).mean()

    surge = np.cumsum([0.1] * 57 + [5] * 3)
    assert sequences_of(windows_ending([surge])).guide_mm[0, TWELFTH] == pytest.approx(60, rel=0.1)


@pytest.mark.parametrize(
    ("jump_mm", "returned", "kept_mm"), [(8, 0, 8), (8, 4, 0), (2000, 0, 0), (-8, 0, -8)]
)
def test_an_unconfirmed_jump_is_kept_unless_it_is_vast_or_others_returned(
    jump_mm, returned, kept_mm
):
    windows = windows_ending(creeping(1, count=1))
    before = sequences_of(windows)
    windows.rows["jump_mm"], windows.rows["habits"]["jumps"][:, RETURNED] = jump_mm, returned
    after = sequences_of(windows)
    assert after.guide_mm - before.guide_mm == pytest.approx(kept_mm, abs=1e-3)
    assert (after.spread_mm > abs(jump_mm) / 2).all()


def test_no_forecast_differs_from_a_dry_one_and_observed_rain_never_stands_in():
    windows = windows_ending(creeping(1, count=1).repeat(3, axis=0))
    windows.rows["rain_ahead_mm"][1], windows.rows["rain_mm"][2] = 0, 50
    none, dry, wet_before = sequences_of(windows).future
    flag = FUTURE.index("has_rain_forecast")
    assert (none[:, flag].max(), dry[:, flag].min()) == (0, 1)
    assert np.array_equal(none, wet_before)
