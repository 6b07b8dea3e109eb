"""Which model is chosen, and what may be published, on forecasts with known errors."""

import numpy as np
import pytest
from models.made_windows import DAY, creeping, windows_ending

from model_registry.training.blend import Blend, Untuned
from model_registry.training.candidates import Candidate
from model_registry.training.choice import choose
from model_registry.training.comparison import compare
from model_registry.training.family import Examples, Recipe, family
from model_registry.training.parity import checked_export
from model_registry.training.validation import by_group, validate
from stream_ops.grouping import typical_centroids

COUNT = 800
TURN = np.arange(COUNT)
EVERYWHERE = np.ones(COUNT, bool)


@pytest.fixture(scope="module")
def truth():
    """Two stations that creep at 1 mm a step. Extrapolation misses by about 1 mm."""
    windows = windows_ending(creeping(1, COUNT))
    windows.rows["station"], windows.rows["time"] = TURN % 2, TURN // 2 * DAY
    outcomes_mm = np.random.default_rng(1).normal([1, 2, 3], 1.25, (COUNT, 3))
    outcomes_mm[[100, 501]] += 30
    return Examples(windows, outcomes_mm, np.ones_like(outcomes_mm), outcomes_mm)


def missing_by(truth, miss_mm):
    miss_mm = np.broadcast_to(miss_mm, COUNT)[:, None, None]
    return truth.outcomes_mm[..., None] + miss_mm + np.abs(miss_mm) * np.array([-0.5, 0, 0.5])


def test_a_fast_station_does_not_decide_alone(truth):
    theirs_mm = missing_by(truth, np.where(TURN % 2, 1000, 1))
    ours_mm = missing_by(truth, np.where(TURN % 2, 500, 2))
    assert compare(truth, ours_mm, theirs_mm) == pytest.approx((1, 1, 1), abs=0.01)


@pytest.mark.parametrize(
    ("ours", "theirs", "objection"),
    [
        (0.45, 0.5, None),
        (0.499, 0.5, "at least 1%"),
        (np.where(TURN < 100, 0.1, 0.51), 0.5, "luck"),
        (3, 4, "simple extrapolation"),
    ],
)
def test_what_may_be_published(truth, ours, theirs, objection):
    found = validate(truth, missing_by(truth, ours), missing_by(truth, theirs)).objection
    assert found is None if objection is None else objection in found


def test_a_model_that_is_worse_only_in_rapid_movement_is_refused(truth):
    ours_mm = missing_by(truth, np.where(np.isin(TURN, [100, 501]), 5, 0.5))
    results = by_group(truth, typical_centroids(), ours_mm, missing_by(truth, 1))
    assert results["constant"].mae < 0.6
    assert "MERDP" in results["constant"].objection
    assert "too few" in results["accelerating"].objection


@pytest.mark.parametrize(
    ("misses", "chosen"),
    [
        ({"tft": 0.9, "svr": 0.7, "lstm": 1.5}, "svr"),
        ({"tft": 0.9, "svr": -0.7, "lstm": 5}, "svr+tft"),
        ({"tft": 1.1, "svr": 1.2}, ""),
        ({"tft": 0.95, "svr": np.where(TURN < 100, 0, 1.06)}, "tft"),
    ],
)
def test_the_choice_is_the_surest_gain_alone_or_blended(truth, misses, chosen):
    candidates = [Candidate(name, None, None, missing_by(truth, by)) for name, by in misses.items()]
    candidates.append(Candidate("xgboost", "stepwise", None, missing_by(truth, 0)))
    assert choose("constant", EVERYWHERE, candidates, truth, missing_by(truth, 1)).family == chosen


@pytest.mark.parametrize(("copies", "chosen"), [(1, "tft"), (3, "svr")])
def test_only_a_large_group_has_a_choice_of_its_own(truth, copies, chosen):
    turn = np.tile(TURN, copies)
    truth, is_own = truth.take(turn), turn % 2 == 0
    exact_mm = np.repeat(truth.outcomes_mm[..., None], 3, axis=2)
    candidates = [
        Candidate("tft", None, None, exact_mm + 0.9),
        Candidate("svr", "constant", None, exact_mm + np.where(is_own, 0.5, np.nan)[:, None, None]),
    ]
    assert choose("constant", is_own, candidates, truth, exact_mm + 1).family == chosen


def test_a_blend_is_one_graph_that_still_explains_its_tft(truth):
    from model_registry.explanation import explain_windows

    recipe = Recipe(effort=0.1, settings={})
    members = [family(name).fit(truth, truth.some(50), recipe) for name in ("tft", "xgboost")]
    graph = checked_export(Blend([*members, Untuned("constant", 3)]), truth.windows)
    attention = explain_windows(graph, truth.some(5).windows).attention
    assert attention.sum(axis=1) == pytest.approx(1)
