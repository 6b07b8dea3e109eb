"""What the monthly models read."""

import numpy as np
import pytest
from models.made_windows import varied
from reservoir.made_slope import RULE_M, series, window
from statsmodels.tsa.filters.hp_filter import hpfilter
from statsmodels.tsa.holtwinters import Holt

from stream_ops.monthly.factors import FACTORS, candidate_factors, factors_of
from stream_ops.monthly.increments import increments_of
from stream_ops.monthly.months import KNOTS, LEADS, months_of, usual_levels_m
from stream_ops.monthly.seepage import seepage_of
from stream_ops.monthly.trend import hodrick_prescott, smoothed_ahead
from stream_ops.units import MONTH
from stream_ops.windows import blank_windows


def test_the_filter_agrees_with_statsmodels_on_records_of_any_age():
    lengths, record = (3, 4, 25, 60), series(60)[0]
    rows = np.array([np.r_[np.full(60 - length, np.nan), record[:length]] for length in lengths])
    for length, trend in zip(lengths, hodrick_prescott(rows), strict=True):
        assert np.allclose(trend[-length:], hpfilter(record[:length], 100)[1])
        assert np.isnan(trend[:-length]).all()


def test_smoothing_agrees_with_statsmodels():
    record = series(31)[0]
    holt = Holt(record, initialization_method="known", initial_level=record[0], initial_trend=0)
    expected = holt.fit(0.99, 0.98, optimized=False).forecast(12)[LEADS - 1]
    assert np.allclose(smoothed_ahead(record[None], LEADS)[0], expected)


def test_the_factors_are_those_of_table_1():
    level, rain, periodic = np.array([[170, 168, 163, 155], [1, 20, 300, 4000], [7, 8, 9, 99.0]])
    factors = candidate_factors(level[None], rain[None], periodic[None])[0, -1]
    assert factors.tolist() == [155, 163, 168, -8, -5, 4000, 300, 320, 4300, 9, 8, 7]


def test_the_coming_month_is_taken_from_earlier_years():
    _, rain_mm, level_m = series(60)
    may = dict(zip(FACTORS, factors_of(window(41)).factors[0, -1], strict=True))
    assert may["a6"] == pytest.approx(rain_mm[5:41:12].mean(), rel=1e-5)
    assert may["a1"] == pytest.approx(RULE_M[5], abs=2)
    assert may["a2"] == pytest.approx(level_m[40])


def test_a_falling_record_reads_as_its_mirror_image():
    rising, falling = window(41, jump_mm=30), window(41, way=-1, jump_mm=-30)
    assert np.array_equal(increments_of(rising).signs, increments_of(falling).signs)
    assert np.array_equal(factors_of(rising).factors, factors_of(falling).factors)
    assert np.array_equal(factors_of(rising).trend_mm, -factors_of(falling).trend_mm)


@pytest.mark.parametrize(("jump_mm", "believed_mm"), [(250, 250), (-250, 0), (9000, 0)])
def test_only_a_credible_jump_forwards_is_believed(jump_mm, believed_mm):
    inputs = increments_of(window(41, jump_mm=jump_mm))
    assert inputs.start_mm.item() == believed_mm
    assert np.array_equal(inputs.signs, increments_of(window(41)).signs) == (believed_mm == 0)


def test_a_plan_changes_only_the_loads_and_not_before_it_departs_from_the_usual():
    plain, planned = window(36), window(36)
    planned.rows["reservoir_ahead_m"][0, :KNOTS] = usual_levels_m(months_of(plain))[0, LEADS - 1]
    assert np.allclose(*seepage_of(planned), atol=1e-4)
    planned.rows["reservoir_ahead_m"][0, 2:] = [150, *[np.nan] * 9]
    usual, loads = (each[0, :, 0] for each in seepage_of(planned))
    assert np.allclose(loads[:2], usual[:2], atol=1e-4)
    assert loads[2] > usual[2] + 1
    assert np.array_equal(usual, seepage_of(plain).planned_loads[0, :, 0])
    assert np.array_equal(increments_of(plain).signs, increments_of(planned).signs)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("maker", [increments_of, seepage_of, factors_of])
def test_any_window_gives_the_same_sound_inputs_in_any_batch(maker):
    for windows in (varied(200), blank_windows(MONTH, 200)):
        windows.rows["reservoir_m"][::7, -1] = 1e30
        whole, some = maker(windows), maker(windows.take(np.array([3, 77])))
        for name, values, few in zip(whole._fields, whole, some, strict=True):
            assert name == "factors" or np.isfinite(values).all()
            assert np.array_equal(values[[3, 77]], few, equal_nan=True)
