"""Calibration, scores, drift, falling back and chances, on forecasts whose faults are known."""

import numpy as np
import pytest
from models.made_windows import DAY, windows_ending
from river.drift import PageHinkley

from daemon.forecasting.notices import of_review
from stream_ops import drift, review
from stream_ops.exceedance import fill_chances
from stream_ops.gridding import ORIGIN
from stream_ops.outlook import blank_outlook
from stream_ops.track_record import skill_and_coverage
from stream_ops.vocabulary import GREEN, LEVELS, ORANGE, YELLOW

Z = np.array([-1.2816, 0, 1.2816])


def walk(count, pace_mm=0.0, seed=0):
    """A random walk of unit steps, for which the right forecast is known."""
    return np.cumsum(pace_mm + np.random.default_rng(seed).normal(0, 1, count))


def reviewed(series_mm, leads=3, pace_mm=0.0, width=1.0, offset_mm=0.0, jump_mm=0.0):
    """The forecaster expects `pace_mm` a step, with `width` times the walk's own interval."""
    ends = range(1, len(series_mm) + 1)
    windows = windows_ending([series_mm[max(end - 60, 0) : end] for end in ends], jump_mm=jump_mm)
    rows = windows.rows
    rows["station"], rows["cell"] = 0, np.arange(len(rows))
    origins = np.zeros(len(rows), ORIGIN)
    origins["offset_mm"] = offset_mm
    ahead = np.arange(1, leads + 1)[:, None]
    moves_mm = np.reshape(pace_mm, (-1, 1, 1)) * ahead + width * Z * np.sqrt(ahead)
    moves_mm = np.broadcast_to(moves_mm, (len(rows), leads, 3)).astype("f4", order="C")
    outlook = blank_outlook()
    standings, news = review.review(rows, origins, moves_mm, outlook, 1, None)
    is_extrapolated = standings["has_fallen_back"]
    return moves_mm, is_extrapolated, news, outlook["record"]


def beyond(series_mm, moves_mm, lead, since):
    """The shares of readings below p10 and above p90."""
    outcome_mm = (series_mm[lead:] - series_mm[:-lead])[since:]
    low, _, high = moves_mm[since:-lead, lead - 1].T
    return (outcome_mm < low).mean(), (outcome_mm > high).mean()


@pytest.mark.parametrize("width", [0.3, 1, 2.2])
@pytest.mark.parametrize("leads", [1, 2, 12, 30])
def test_intervals_come_to_hold_eight_readings_in_ten(width, leads):
    series_mm = walk(9000)
    moves_mm, _, _, record = reviewed(series_mm, leads, width=width)
    for lead in {1, (leads + 1) // 2, leads}:
        assert beyond(series_mm, moves_mm, lead, 5000) == pytest.approx((0.1, 0.1), abs=0.045)
    assert (np.diff(moves_mm) > 0).all()
    assert (moves_mm[..., 1] == 0).all()
    assert skill_and_coverage(record)[1] == pytest.approx(0.8, abs=0.15)


def test_each_side_is_calibrated_for_itself():
    series_mm = np.cumsum(np.random.default_rng(0).exponential(1, 4000) - np.log(2))
    moves_mm = reviewed(series_mm)[0]
    assert beyond(series_mm, moves_mm, 1, 2000) == pytest.approx((0.1, 0.1), abs=0.03)


def test_a_stuck_sensor_keeps_an_interval_and_its_model():
    moves_mm, is_extrapolated, news, _ = reviewed(np.zeros(3000), pace_mm=0.01)
    assert np.ptp(moves_mm[-1, 0]) > 0.9
    assert not is_extrapolated.any()
    assert not len(news)


def test_skill_is_the_share_of_extrapolations_error_saved():
    assert np.isnan(skill_and_coverage(reviewed(walk(20))[3])).all()
    series_mm = walk(93)
    went = [series_mm[lead:] - series_mm[:-lead] for lead in (1, 2, 3)]
    pace_mm = np.array([np.diff(series_mm[max(i - 3, 0) : i + 1]).sum() for i in range(93)])
    pace_mm /= np.clip(np.arange(93), 1, 3)
    ours = sum(np.abs(each).mean() for each in went)
    simple = sum(np.abs(each - n * pace_mm[:-n]).mean() for n, each in enumerate(went, 1))
    skill, _ = skill_and_coverage(reviewed(series_mm)[3])
    assert skill == pytest.approx(1 - ours / simple, abs=1e-3)


def test_a_model_worse_than_extrapolation_gives_way_until_it_recovers():
    series_mm = walk(900, pace_mm=5)
    moves_mm, is_extrapolated, news, _ = reviewed(series_mm, pace_mm=5 * (np.arange(900) >= 400))
    left, back = news[news["what"] >= review.FELL_BACK]
    assert (left["what"], back["what"]) == (review.FELL_BACK, review.CAME_BACK)
    assert 30 <= left["window"] < 50
    assert 400 < back["window"] < 600
    assert np.flatnonzero(is_extrapolated).tolist() == [*range(left["window"], back["window"])]
    assert moves_mm[300, 2, 1] == pytest.approx(series_mm[300] - series_mm[297], abs=1e-3)
    assert sum(beyond(series_mm[:400], moves_mm[:400], 3, 100)) == pytest.approx(0.2, abs=0.1)


def test_spikes_and_a_rezero_are_not_held_against_the_model():
    series_mm, later = walk(2000), np.arange(2000) >= 1950
    jumps_mm = 5000.0 * (np.arange(2000) % 97 == 96)
    _, _, news, record = reviewed(series_mm + 800 * later, offset_mm=800 * later, jump_mm=jumps_mm)
    assert not len(news)
    assert record["model_error_mm"].max() < 2


@pytest.mark.parametrize("way", [1, -1])
def test_drift_on_a_slope_that_speeds_up_is_a_possible_hazard(way):
    pace_mm = way * np.r_[np.ones(200), 1 + 0.3 * np.arange(30)]
    began = reviewed(walk(230, pace_mm), pace_mm=way)[2][0]
    assert began[["what", "way", "is_hazard"]].tolist() == (review.DRIFTED, way, True)
    assert 200 < began["window"] < 220


@pytest.mark.parametrize(("standing", "told"), [(GREEN, YELLOW), (ORANGE, ORANGE)])
def test_a_possible_hazard_is_told_at_a_level_that_receivers_hear(standing, told):
    pace_mm = np.r_[np.ones(200), 1 + 0.3 * np.arange(30)]
    notice = of_review(reviewed(walk(230, pace_mm), pace_mm=1)[2][0], standing, 21_600)
    assert (notice.kind, notice.levels) == ("outlook", (told, standing))
    assert f"The measured level is {LEVELS[standing]}." in notice.reason


def test_drift_on_a_slope_that_slows_is_not():
    news = reviewed(walk(230, np.r_[np.full(200, 4), np.zeros(30)]), pace_mm=4)[2]
    assert news[0][["what", "way", "is_hazard"]].tolist() == (review.DRIFTED, -1, False)


def test_the_drift_detector_agrees_with_river():
    rng = np.random.default_rng(0)
    surprises = rng.normal(0, 0.8, 6000) + np.repeat(rng.normal(0, 1, 40), 150)
    theirs = PageHinkley(drift.FEWEST_SAMPLES, drift.ALLOWANCE, drift.THRESHOLD, alpha=1)
    ours, found = np.zeros(1, drift.DRIFT).view(np.recarray)[0], 0
    for surprise in surprises:
        theirs.update(surprise)
        assert bool(drift.detect_drift(ours, surprise)) == theirs.drift_detected
        found += theirs.drift_detected
    assert found > 10


@pytest.mark.parametrize("way", [1, -1])
def test_a_threshold_on_a_quantile_has_that_quantiles_chance(way):
    moves_mm = np.sort(way * np.arange(1, 13)[:, None] / 4 * [80, 100, 150])
    chances = np.zeros(4)
    fill_chances(chances, moves_mm, DAY / 4, np.array([80, 100, 150, 5000]))
    assert chances == pytest.approx([0.9, 0.5, 0.1, 0], abs=0.002)
