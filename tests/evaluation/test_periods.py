import numpy as np
import polars as pl
import pytest
from evaluation.made_readings import DAYS, network

from daemon.offline.history import windows_of_table
from daemon.settings import Settings
from model_registry.evaluation.rainfall.baselines import baseline_forecasts
from model_registry.evaluation.rainfall.forecasters import CONSTANT_VELOCITY
from model_registry.evaluation.rainfall.periods import periods_of
from model_registry.training.history import collect
from stream_ops.units import DAY

DAILY = Settings(step="1d")


def periods_with(added_mm):
    readings = network({"a": 0.5})
    readings = readings.with_columns(
        readings["displacement_mm"] + added_mm, readings["time"].cast(pl.Datetime)
    )
    history = collect(windows_of_table(readings, DAILY), DAY, 1000, 0)
    return periods_of(history, DAILY.step, 3, None, None)


def test_no_outcome_reaches_into_the_next_period():
    periods = periods_with(0)
    fitted, held_out = (part.windows.rows["time"] for part in (periods.training, periods.held_out))
    assert fitted.max() + 3 * DAY < held_out.min()
    assert held_out.max() <= periods.split_s < periods.scored.rows["time"].min()
    assert np.isnan(periods.held_out.outcomes_mm[-1, 1:]).all()


def test_a_spike_is_neither_an_outcome_nor_an_origin():
    periods = periods_with(80 * (np.arange(DAYS) == 170))
    assert np.nanmax(np.abs(periods.outcomes.moved_mm)) < 6


def test_the_first_day_of_a_surge_is_movement_past_and_not_to_come():
    periods = periods_with(40 * np.maximum(np.arange(DAYS) - 170, 0))
    first = np.flatnonzero(periods.scored.rows["jump_mm"] > 30)[0]
    assert periods.outcomes.moved_mm[first] == pytest.approx([40, 80, 120], abs=5)
    onward_mm = baseline_forecasts(periods.scored, [1, 2, 3])[CONSTANT_VELOCITY]
    assert onward_mm[first, -1, 1] == pytest.approx(40, abs=5)
