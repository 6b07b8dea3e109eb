"""The losses, the swarm and the denoising."""

import numpy as np
import pytest
import torch
from models.made_windows import DAY, windows_ending
from numpy.lib.recfunctions import repack_fields

from model_registry.training import denoising
from model_registry.training.denoising import Denoiser, denoise
from model_registry.training.history import collect
from model_registry.training.losses import pinball, velocity_weights, weighted_rmse
from model_registry.training.preparation import prepare
from model_registry.training.swarm import pso
from model_registry.training.wavelet_filter import WaveletFilter


def test_velocity_weights_agree_with_values_worked_by_hand():
    # Of 0 to 100 the 5th and 95th percentiles are 5 and 95, so 23 has 0.25 + 0.75 * 18 / 90.
    weights = velocity_weights(np.append(np.arange(101.0), np.nan))
    assert weights[[0, 5, 23, 50, 95, 100, 101]] == pytest.approx([0.25, 0.25, 0.4, 0.625, 1, 1, 0])
    assert velocity_weights(np.full(3, 2.0)).tolist() == [0.25] * 3


@pytest.mark.parametrize("numbers", [np.array, torch.tensor])
def test_losses_agree_with_values_worked_by_hand(numbers):
    # (0.25 * 4 + 1 * 9 + 0.5 * 4) / 3 = 4. The fourth has no outcome.
    assert weighted_rmse(numbers([2.0, -3, 2, 50]), numbers([0.25, 1, 0.5, 0])) == pytest.approx(2)
    # 3 above p10, 1 above p50 and 4 below p90: 0.3 + 0.5 + 0.4.
    assert pinball(numbers([3.0, 1, -4])) == pytest.approx(1.2 / 3)


def test_the_swarm_finds_a_minimum_and_keeps_whole_numbers_whole():
    def bowl(settings):
        return (settings["rate"] - 1) ** 2 + (settings["depth"] - 4) ** 2

    best, loss = pso(bowl, {"rate": (0.0, 5.0), "depth": (3, 10)}, 10, 15, seed=0)
    assert best == {"rate": pytest.approx(1, abs=0.1), "depth": 4}
    assert type(best["depth"]) is int
    assert loss == bowl(best)


def test_denoising_takes_out_noise_and_leaves_a_step_where_it_was():
    cells = np.delete(np.arange(500), [40, 41, 300])
    true_mm = 0.05 * cells + 20 * (cells >= 200) + 30 * np.tanh((cells - 400) / 10)
    miss_mm = denoise(cells, true_mm + np.random.default_rng(0).normal(0, 1, 497)) - true_mm
    assert miss_mm.std() < 0.65
    assert np.abs(miss_mm).max() < 3


@pytest.mark.parametrize("pace", [0, 2])
def test_a_series_without_noise_is_left_as_it_is(pace):
    assert denoise(np.arange(100), 5.0 + pace * np.arange(100)).tolist() == [
        5 + pace * n for n in range(100)
    ]


def history_of(series_mm):
    windows = windows_ending([series_mm[: n + 1] for n in range(len(series_mm))])
    windows.rows["station"], windows.rows["cell"] = 0, np.arange(len(series_mm))
    windows.rows["time"] = windows.rows["cell"] * DAY
    return collect([windows], DAY, 10**6, 0)


def bits_of(records):
    """Without the padding between fields, which NumPy leaves unset when it copies records."""
    return repack_fields(records, recurse=True).tobytes()


def test_denoising_touches_training_targets_only_and_sees_nothing_later(tmp_path, monkeypatch):
    series_mm = np.random.default_rng(0).normal(0.1 * np.arange(300), 1)
    split = 3, 199 * DAY, 299 * DAY
    raw = prepare(history_of(series_mm), *split, None)
    denoised = prepare(history_of(series_mm), *split, Denoiser(tmp_path))
    assert bits_of(denoised.training.windows.rows) == bits_of(raw.training.windows.rows)
    np.testing.assert_array_equal(denoised.training.outcomes_mm, raw.training.outcomes_mm)
    np.testing.assert_array_equal(denoised.held_out.targets_mm, raw.held_out.outcomes_mm)
    assert np.nanstd(denoised.training.targets_mm) < 0.9 * np.nanstd(raw.training.targets_mm)

    series_mm[200:] += 50
    monkeypatch.setattr(denoising, "median_filter", None)  # The cache must answer.
    changed = prepare(history_of(series_mm), *split, Denoiser(tmp_path))
    np.testing.assert_array_equal(changed.training.targets_mm, denoised.training.targets_mm)
    np.testing.assert_array_equal(changed.centroids, denoised.centroids)


def test_the_window_filter_keeps_steady_creep_and_takes_out_noise():
    creep_mm = np.tile(2.0 * np.arange(-59, 1), (50, 1))
    noisy_mm = creep_mm + np.random.default_rng(0).normal(0, 1, creep_mm.shape)
    smooth, filtered = (WaveletFilter()(torch.tensor(mm).float()) for mm in (creep_mm, noisy_mm))
    assert smooth.numpy() == pytest.approx(2, abs=1e-3)
    assert filtered.std() < 0.3 * np.diff(noisy_mm).std()
