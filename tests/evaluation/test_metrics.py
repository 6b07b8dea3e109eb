import itertools
import math

import numpy as np
import pytest

from model_registry.evaluation.metrics import mae, merdp, r2, rmse, wilcoxon_p


def test_errors_worked_by_hand():
    observed, predicted = [1, 2, 3, 6, np.nan], [2, 2, 1, 4, 100]
    # Errors 1, 0, -2, -2. The observations' squares about their mean of 3 sum to 14.
    assert rmse(observed, predicted) == pytest.approx(1.5)
    assert mae(observed, predicted) == pytest.approx(1.25)
    assert r2(observed, predicted) == pytest.approx(1 - 9 / 14)


def test_merdp_worked_by_hand():
    # Speeds 1, 2, 4 and 8, whose 10th percentile is 1.3. Errors 5, 1, 3 and 4.
    # RMSE' is that of (1, 3, 4) up to 2, of (3, 4) up to 4, and 4 up to 8.
    expected = (0.7 * math.sqrt(26 / 3) + 2 * math.sqrt(25 / 2) + 4 * 4) / 6.7
    observed, errors = np.array([4, 1, 8, 2]), np.array([3, -5, -4, 1])
    assert merdp(observed, observed + errors) == pytest.approx(expected)
    assert merdp(-observed, -observed + errors) == pytest.approx(expected)
    assert merdp(np.zeros(4), errors, velocity=observed / 3) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(5))
def test_merdp_is_the_integral_of_its_definition(seed):
    rng = np.random.default_rng(seed)
    observed = rng.exponential(3, 40).round()  # Rounded, so that speeds tie.
    errors = rng.normal(0, 1 + observed)
    speeds = np.linspace(np.percentile(observed, 10), observed.max(), 4001)
    curve = [math.sqrt(np.mean(errors[observed >= v] ** 2)) for v in (speeds[1:] + speeds[:-1]) / 2]
    assert merdp(observed, observed + errors) == pytest.approx(np.mean(curve), rel=1e-3)


def test_merdp_at_one_steady_speed_is_the_rmse():
    assert merdp([2, 2], [5, 6]) == pytest.approx(math.sqrt(12.5))


@pytest.mark.parametrize("measure", [rmse, mae, r2, merdp, wilcoxon_p])
def test_nothing_to_measure_is_nan(measure):
    assert math.isnan(measure([], []))
    assert math.isnan(measure([np.nan, 1], [1, np.nan]))


def test_wilcoxon_agrees_with_counting_every_way_the_signs_could_fall():
    differences = np.array([1.5, -0.4, 2.2, 3.1, 0.9, -1.1, 4.0, 2.6, 0.7])
    ranks = np.abs(differences).argsort().argsort() + 1
    ours = ranks[differences < 0].sum()
    sums = [np.dot(signs, ranks) for signs in itertools.product((0, 1), repeat=len(ranks))]
    expected = 2 * np.mean(np.array(sums) <= ours)
    assert wilcoxon_p([*differences, 7], [*np.zeros(9), 7]) == pytest.approx(expected)


def test_wilcoxon_cannot_tell_equal_forecasters_apart():
    assert wilcoxon_p([1, 2, 3], [1, 2, 3]) == 1
