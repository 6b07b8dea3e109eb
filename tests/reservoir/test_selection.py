"""MIC, grey relational analysis and partial autocorrelation, and what they select."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rig import real_data
from scipy.signal import lfilter
from statsmodels.tsa.stattools import pacf

from model_registry.training.reservoir.mic import mic
from model_registry.training.reservoir.selection import Sample, sample_of
from stream_ops.monthly.factors import candidate_factors


def sample(level_m, rain_mm, periodic):
    factors = candidate_factors(level_m[None], rain_mm[None], periodic[None])[0]
    return sample_of(factors[:, None], periodic[:, None], np.arange(len(periodic)))


def test_mic_agrees_with_the_reference():
    cases = [*map(json.loads, (real_data() / "reference/mic.jsonl").read_text().splitlines())]
    ours = [mic(np.array(case["x"]), np.array(case["y"])) for case in cases]
    assert len(cases) > 10
    assert ours == pytest.approx([case["mic"] for case in cases], abs=1e-6)


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 30)), min_size=1, max_size=80))
def test_mic_is_symmetric_and_goes_by_ranks_alone(points):
    x, y = np.array(points, float).T
    assert 0 <= mic(x, y) <= 1 + 1e-9
    assert mic(x, y) == pytest.approx(mic(y**3, np.exp(x)))


def test_grey_relational_grades_by_hand():
    factors = np.full((3, 1, 12), np.nan)
    factors[:, 0, :2] = [[10, 7], [20, 6], [30, 5]]
    grades = Sample(factors, np.array([[0.0], [1], [2]]), np.arange(3)).grades
    # The second runs the other way: gaps of 1, 0 and 1 give a third, one and a third.
    assert grades.tolist() == pytest.approx([1, 5 / 9, *[0] * 7])


def test_pacf_finds_the_order_of_a_process_as_statsmodels_does():
    rng = np.random.default_rng(1)
    periodic = lfilter([1], [1, -1.1, 0.5], rng.normal(size=300))
    found = sample(np.full(300, np.nan), np.zeros(300), periodic)
    assert found.pacf == pytest.approx(pacf(periodic, 3, "ols")[1:], abs=0.02)
    assert found.selected("MIC-PACF") == found.selected("GRA-PACF") == ("a10", "a11")


def test_mic_selects_the_trigger_that_acts():
    level_m, rain_mm = np.random.default_rng(0).random((2, 300))
    found = sample(level_m, rain_mm, np.roll(np.cos(12 * rain_mm), 1))
    assert {*found.selected("MIC-PACF")} - {"a10", "a11", "a12"} == {"a7"}
    assert found.selected("None") == ("a1", "a6", "a10")
