"""What the starter is told in training of the rain to come, and of slopes that collapse."""

from dataclasses import replace

import numpy as np
import pytest

from daemon.offline.starter import engine_windows
from model_registry.simulation.hindsight import past_collapse_mm, rain_forecasts_mm
from model_registry.simulation.variety import REALISTIC
from model_registry.training.curriculum import Course, simulated
from stream_ops.windows import KNOT_LEADS


@pytest.fixture(scope="module")
def records():
    variety = replace(REALISTIC, collapse_share=0.5, no_gauge_share=0)
    return simulated(engine_windows, Course("1d", 12, 400, 10_000), 3, variety)


def test_rain_forecasts_are_useful_but_wrong_and_end_within_days(records):
    network, history = records
    rows = history.windows.rows
    told_mm = rain_forecasts_mm(np.random.default_rng(0), network.readings, history.windows)
    fallen_mm = {(row["site"], row["cell"]): row["rain_mm"][-1] for row in rows}
    next_mm = np.array([fallen_mm.get((row["site"], row["cell"] + 1), np.nan) for row in rows])
    known = np.isfinite(next_mm)
    assert 0.5 < np.corrcoef(told_mm[known, 0], next_mm[known])[0, 1] < 0.9
    assert not (np.diff(told_mm) < 0).any()
    assert np.isnan(told_mm[:, KNOT_LEADS.index(18) :]).all()


def test_a_collapsed_slope_goes_on_where_its_record_ends(records):
    network, history = records
    rows, windows = history.windows.rows, history.windows
    moved_mm = past_collapse_mm(network, windows)
    fallen = network.slopes.drop_nulls("failure_time")["site"].to_list()
    has_fallen = np.isin(np.array(windows.sites)[rows["site"]], fallen)
    assert np.isnan(moved_mm[~has_fallen]).all()
    assert not np.isfinite(moved_mm + history.outcomes_mm(KNOT_LEADS)).any()
    assert np.isnan(moved_mm[:, -1]).all()  # Past the end of every record.
    last_day = np.flatnonzero(np.isfinite(moved_mm[:, :3]).all(axis=1))
    assert len(last_day) > 3
    assert moved_mm[last_day, 2] == pytest.approx(3 * moved_mm[last_day, 0], rel=1e-4)
