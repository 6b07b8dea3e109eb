"""The learners written as tensors agree with their libraries, and a winner must win clearly."""

import numpy as np
import pytest
import torch
from models.made_windows import windows_ending
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.svm import SVR

from model_registry.training.family import Examples
from model_registry.training.reservoir.choice import Trial
from model_registry.training.reservoir.forest import Forest
from model_registry.training.reservoir.networks import HIDDEN, NETWORKS, fit_networks
from model_registry.training.reservoir.pairing import PAIRINGS
from model_registry.training.reservoir.response import Response
from model_registry.training.reservoir.svm import Machines

FACTORS, LATER = np.random.default_rng(0).normal(size=(2, 80, 4, 3)).astype("f4")
PERIODIC = np.sin(FACTORS[:, -1, :2])


@pytest.mark.parametrize("name", ["LSTM", "GRU"])
def test_each_run_of_a_recurrent_network_is_torchs_own(name):
    ours, theirs = NETWORKS[name](3, 3, 2), getattr(torch.nn, name)(3, HIDDEN, batch_first=True)
    for layers, kind in ((ours.inward, "ih"), (ours.onward, "hh")):
        getattr(theirs, f"weight_{kind}_l0").data = layers.weight[1].T.clone()
        getattr(theirs, f"bias_{kind}_l0").data = layers.bias[1, 0].clone()
    factors = torch.from_numpy(FACTORS)
    assert torch.allclose(ours(factors)[1], ours.head(theirs(factors)[0][:, -1])[1], atol=1e-5)


def test_runs_all_learn_and_differ():
    runs = (
        fit_networks("BPNN", FACTORS, PERIODIC, np.arange(80), 10, 0)(torch.from_numpy(LATER))
        .detach()
        .numpy()
    )
    errors = np.abs(runs - np.sin(LATER[:, -1, :2])).mean(axis=(1, 2))
    assert errors.max() < 0.2
    assert len(set(errors)) == 10


def test_machines_agree_with_scikit_learn():
    runs = [{"C": 100.0, "gamma": 0.5, "epsilon": 0.02}, {"C": 1.0, "gamma": 0.1, "epsilon": 0.3}]
    rows = FACTORS[:, -1].astype(float)
    ours = Machines(rows, PERIODIC, runs)(torch.from_numpy(LATER)).numpy()
    for run, settings in zip(ours, runs, strict=True):
        theirs = SVR(**settings).fit(rows, PERIODIC[:, 1]).predict(LATER[:, -1])
        assert np.allclose(run[:, 1], theirs, atol=1e-5)


def test_the_forest_agrees_with_scikit_learn():
    trees = ExtraTreesRegressor(20, min_samples_leaf=2, random_state=0)
    trees.fit(FACTORS[:, -1], PERIODIC[:, 0])
    ours = Forest(trees)(torch.from_numpy(LATER[:, -1])).numpy()
    assert np.allclose(ours, trees.predict(LATER[:, -1]), atol=1e-5)


def test_a_rising_cause_never_takes_movement_away():
    causes = FACTORS[:, -1, :2]
    response = Response(causes, (-causes.sum(axis=1)).clip(0), np.ones(80), [0.5, 0.5], rising=[0])
    assert response.slopes[0] == 0
    assert response.slopes[1] < 0


@pytest.mark.parametrize(
    ("misses_mm", "wins"),
    [([3] * 24, True), ([0] + [5] * 23, False), ([6] * 24, False)],
    ids=["better each month", "better by one lucky month", "worse"],
)
def test_a_pairing_must_beat_the_increment_model_clearly(misses_mm, wins):
    windows = windows_ending([np.arange(9)] * 24)
    windows.rows["station"], windows.rows["cell"] = 0, np.arange(24)
    outcomes_mm = np.full((24, 1), 30.0)
    forecasts_mm = {
        candidate: (30 + np.array(misses)[:, None, None] + [-9, 0, 9])
        for candidate, misses in ((None, [9] + [5] * 23), (PAIRINGS[4], misses_mm))
    }
    trial = Trial(Examples(windows, *[outcomes_mm] * 3), forecasts_mm)
    assert trial.winner == (PAIRINGS[4] if wins else None)
