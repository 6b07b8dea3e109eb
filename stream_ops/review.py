"""Scoring forecasts as their readings come, and letting the scores shape the next ones.

Origins are taken one at a time and in order: the origin's reading scores earlier forecasts, and
only then is its own forecast finished. So batches and restarts change nothing.
"""

from typing import NamedTuple

import numpy as np

from stream_ops.calibration import learn_stretch, pinball_mm, stretch_intervals
from stream_ops.compiled import Array, Record, compiled, inner
from stream_ops.drift import detect_drift, surprise_of
from stream_ops.extrapolation import extrapolate, is_speeding_up, pace_mm, paces_mm
from stream_ops.track_record import (
    CHECKS,
    FEWEST_SCORED,
    SLOTS,
    TRACK_RECORD,
    blank_track_record,
    checked_leads,
)

MEMORY = 100
"""Scored forecasts, for the fading means."""
FALL_BACK_AT, COME_BACK_AT = 0.2, 0.0
"""Of the shortfall. At 0.2 the model's error is about one and a half times extrapolation's."""
FEWEST_PACE_STEPS = 3

DRIFTED, FELL_BACK, CAME_BACK = range(3)
NEWS = np.dtype(
    [("window", "i8"), ("what", "u1"), ("way", "i1"), ("is_hazard", "?"), ("paces_mm", "f4", 2)],
    align=True,
)
SCORES = ("scored", "coverage", "model_error_mm", "extrapolation_error_mm", "has_fallen_back")
STANDING = np.dtype([(name, TRACK_RECORD[name]) for name in SCORES], align=True)
"""The scores of a track record, as they stood at one origin."""


class Shadow(NamedTuple):
    """A second bundle's forecasts for the same origins. They are scored and never served."""

    moves_mm: Array
    contest: int
    """Names it and the live bundle together. Never 0."""
    after: float
    """It has seen the readings up to this time, so earlier origins prove nothing."""


def review(
    windows: Array,
    origins: Array,
    moves_mm: Array,
    outlooks: Array,
    plan: int,
    shadow: Shadow | None,
) -> tuple[Array, Array]:
    """Finish `moves_mm` in place. Return the `STANDING` at each origin, and the `NEWS`."""
    stations, records, fresh = windows["station"], outlooks["record"], blank_track_record()
    fresh["plan"] = plan
    records[stations[records["plan"][stations] != plan]] = fresh
    standings, news = np.zeros(len(windows), STANDING), np.zeros(2 * len(windows), NEWS)
    checked, rival = checked_leads(moves_mm.shape[1]), shadow or Shadow(moves_mm, 0, 0.0)
    count = _review(windows, origins, moves_mm, outlooks, checked, *rival, standings, news)
    return standings, news[:count]


@compiled
def _review(
    windows: Array,
    origins: Array,
    moves_mm: Array,
    outlooks: Array,
    checked: Array,
    shadow_mm: Array,
    contest: int,
    contest_after: float,
    standings: Array,
    news: Array,
) -> int:
    count, leads = 0, checked[-1]
    spacing = (leads + SLOTS - 1) // SLOTS
    for i in range(len(windows)):
        window, record = windows[i], outlooks[windows[i].station].record
        offset_mm = np.float32(origins[i].offset_mm)
        for check in range(CHECKS):
            cell = window.cell - checked[check]
            issued = record.issued[cell // spacing % SLOTS]
            # Across a re-zero, the miss would be the correction's and not the forecast's.
            if issued.cell == cell and issued.offset_mm == offset_mm:
                outcome_mm = window.base_mm + window.jump_mm - issued.base_mm
                overlap = max(checked[check] / spacing, 1.0)
                learn_stretch(record.stretch[check], issued.served_mm[check], outcome_mm, overlap)
                _score(record, issued, window, check, checked[check], outcome_mm)
                if check == 0:
                    surprise = surprise_of(issued.served_mm[0], outcome_mm)
                    count += _watch_drift(record, window, surprise, i, news[count])
        count += _choose_forecaster(record, i, news[count])

        issued = record.issued[window.cell // spacing % SLOTS]
        is_kept = window.cell % spacing == 0
        step_mm = pace_mm(window, max(leads, FEWEST_PACE_STEPS), 0)
        if is_kept:
            issued.cell, issued.base_mm, issued.offset_mm = window.cell, window.base_mm, offset_mm
            issued.pace_mm, issued.contest = step_mm, contest * (window.time > contest_after)
            _keep(issued.model_mm, moves_mm[i], checked)
            _keep(issued.shadow_mm, shadow_mm[i], checked)
        _note_standing(record, standings[i])
        if record.has_fallen_back:
            extrapolate(moves_mm[i], step_mm, record.extrapolation_error_mm, checked)
        stretch_intervals(moves_mm[i], record.stretch, checked)
        if is_kept:
            _keep(issued.served_mm, moves_mm[i], checked)
    return count


@inner
def _note_standing(record: Record, standing: Record) -> None:
    standing.has_fallen_back = record.has_fallen_back
    for check in range(CHECKS):
        standing.scored[check] = record.scored[check]
        standing.coverage[check] = record.coverage[check]
        standing.model_error_mm[check] = record.model_error_mm[check]
        standing.extrapolation_error_mm[check] = record.extrapolation_error_mm[check]


@inner
def _keep(kept_mm: Array, moves_mm: Array, checked: Array) -> None:
    for check in range(CHECKS):
        for quantile in range(3):
            kept_mm[check, quantile] = moves_mm[checked[check] - 1, quantile]


@inner
def _score(
    record: Record, issued: Record, window: Record, check: int, lead: int, outcome_mm: float
) -> None:
    record.scored[check] += 1
    share = 1 / min(record.scored[check], MEMORY)
    is_covered = issued.served_mm[check, 0] <= outcome_mm <= issued.served_mm[check, 2]
    record.coverage[check] += share * (is_covered - record.coverage[check])
    if window.jump_mm != 0:
        return  # It may be a spike, and one spike would outweigh a year of honest errors.
    model_mm = abs(outcome_mm - issued.model_mm[check, 1])
    simple_mm = abs(outcome_mm - issued.pace_mm * lead)
    record.model_error_mm[check] += share * (model_mm - record.model_error_mm[check])
    errors_mm = record.extrapolation_error_mm
    errors_mm[check] += share * (simple_mm - errors_mm[check])
    # Each forecast has one vote, so that one surge does not decide; within the noise it has none.
    shortfall = (model_mm - simple_mm) / (model_mm + simple_mm + window.noise_mm + 0.01)
    record.shortfall += (shortfall - record.shortfall) / (MEMORY * CHECKS / 2)
    if issued.contest:
        _score_trial(record.trial, issued, check, outcome_mm)


@inner
def _score_trial(trial: Record, issued: Record, check: int, outcome_mm: float) -> None:
    if trial.contest != issued.contest:
        trial.contest, trial.origins = issued.contest, 0
        for side in range(2):
            trial.pinball_mm[side] = trial.error_mm[side] = 0.0
    trial.origins += check == 0
    for side, quantiles_mm in enumerate((issued.model_mm[check], issued.shadow_mm[check])):
        trial.pinball_mm[side] += pinball_mm(quantiles_mm, outcome_mm)
        trial.error_mm[side] += abs(outcome_mm - quantiles_mm[1])


@inner
def _watch_drift(record: Record, window: Record, surprise: float, index: int, news: Record) -> int:
    """Return 1 if `news` was written."""
    way = detect_drift(record.drift, surprise)
    if way == 0:
        return 0
    news.window, news.what, news.way = index, DRIFTED, way
    news.is_hazard = is_speeding_up(window, way)
    news.paces_mm[0], news.paces_mm[1] = paces_mm(window)
    return 1


@inner
def _choose_forecaster(record: Record, index: int, news: Record) -> int:
    """Return 1 if `news` was written."""
    limit = COME_BACK_AT if record.has_fallen_back else FALL_BACK_AT
    is_worse = record.shortfall > limit and record.scored[CHECKS - 1] >= FEWEST_SCORED
    if is_worse == record.has_fallen_back:
        return 0
    record.has_fallen_back = is_worse
    for check in range(CHECKS):
        record.stretch[check, 0] = record.stretch[check, 1] = 0.0  # They were the other one's.
    news.window, news.what = index, FELL_BACK if is_worse else CAME_BACK
    return 1
