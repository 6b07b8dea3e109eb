"""The contract that every family of models passes."""

import pickle
import pkgutil
import time
from dataclasses import replace

import numpy as np
import pytest
from models.made_windows import varied, windows_ending

from model_registry.devices import CPU, open_session
from model_registry.inputs import INPUT_NAMES, inputs_of
from model_registry.training import families
from model_registry.training.family import Examples, Recipe, family
from model_registry.training.losses import velocity_weights
from model_registry.training.parity import checked_export
from stream_ops.errors import UserError
from stream_ops.units import DAY, MONTH
from stream_ops.windows import KNOT_LEADS

NAMES = [module.name for module in pkgutil.iter_modules(families.__path__)]
LEADS = np.array(KNOT_LEADS[:3])
QUICK = Recipe(effort=1, settings={})


def creeping(count, seed, step_s=DAY):
    """Slopes that creep either way, at twice their pace from the origin on."""
    rng = np.random.default_rng(seed)
    pace_mm = rng.uniform(1, 4, (count, 1)) * rng.choice([-1, 1], (count, 1))
    windows = windows_ending(pace_mm * np.arange(60) + rng.normal(0, 0.3, (count, 60)), step_s)
    windows.rows["rain_mm"] = rng.gamma(0.3, 10, (count, 60))
    windows.rows["reservoir_m"] = 160 + rng.normal(0, 1, (count, 60))
    windows.rows["cell"] = seed * 1000 + np.arange(count)
    outcomes_mm = (2 * pace_mm * LEADS + rng.normal(0, 0.3, (count, 3))).astype("f4")
    outcomes_mm[::7, 1] = np.nan
    return Examples(windows, outcomes_mm, velocity_weights(np.abs(outcomes_mm)), outcomes_mm)


def step_of(name):
    return MONTH if name.startswith(("bpnn", "gru", "monthly")) else DAY


def fit(name, recipe=QUICK, count=400):
    step_s = step_of(name)
    examples = creeping(count, 0, step_s), creeping(count // 4, 1, step_s)
    return family(name).fit(*examples, recipe), creeping(200, 2, step_s)


@pytest.fixture(scope="module", params=NAMES)
def fitted(request):
    model, later = fit(request.param)
    return pickle.loads(pickle.dumps(model)), later


def test_it_learns_what_extrapolation_cannot_know(fitted):
    model, later = fitted
    low, middle, high = model.predict(later.windows)[:, -1].T
    outcome_mm = later.outcomes_mm[:, -1]
    assert np.abs(middle - outcome_mm).mean() < 0.5 * np.abs(outcome_mm / 2).mean()
    assert ((low <= outcome_mm) & (outcome_mm <= high)).mean() > 0.5


def test_its_graph_agrees_and_is_sound_on_any_window(fitted):
    model, later = fitted
    graph = checked_export(model, later.windows)
    assert b"site-packages" not in graph
    session = open_session(graph, CPU)
    names = [declared.name for declared in session.get_inputs()]
    assert set(names) <= INPUT_NAMES
    quantiles_mm = session.run(None, inputs_of(varied(), names))[0]
    assert quantiles_mm.shape == (700, 3, 3)
    assert np.isfinite(quantiles_mm).all()
    assert (np.diff(quantiles_mm) >= 0).all()


def test_it_ignores_inputs_that_training_never_had(fitted):
    model, later = fitted
    told = later.windows.take(np.arange(200))
    told.rows["attributes"] = 2
    if "started_from" not in model.settings:  # The starter met rain forecasts in simulation.
        told.rows["rain_ahead_mm"] = 40
    assert np.allclose(model.predict(told), model.predict(later.windows), atol=1e-4)


@pytest.mark.parametrize("name", NAMES)
def test_a_search_with_the_weighted_loss_is_repeatable(name):
    recipe = Recipe(seed=3, effort=0.1, loss="weighted")
    (first, later), (second, _) = fit(name, recipe, 60), fit(name, recipe, 60)
    assert first.settings == second.settings
    assert np.array_equal(first.predict(later.windows), second.predict(later.windows))


@pytest.mark.parametrize("name", NAMES)
def test_past_its_deadline_it_still_gives_a_model(name):
    model, later = fit(
        name, replace(QUICK, effort=1e5, deadline=time.monotonic(), settings=None), 60
    )
    assert np.isfinite(model.predict(later.windows)).all()


@pytest.mark.parametrize("name", NAMES)
def test_a_slope_that_never_moved_is_forecast_to_stay(name):
    windows = windows_ending(np.zeros((60, 60)), step_of(name), noise_mm=0)
    still_mm = np.zeros((60, 3), "f4")
    examples = Examples(windows, still_mm, velocity_weights(still_mm), still_mm)
    model = family(name).fit(examples, examples, replace(QUICK, effort=0.1))
    assert np.abs(model.predict(windows)).max() < 0.1


def test_a_graph_that_differs_from_its_model_is_caught():
    model, later = fit("svr", count=60)

    class Skewed:
        export = model.export

        def predict(self, windows):
            # Only in one size of batch.
            return model.predict(windows) + (len(windows.rows) == 7)

    with pytest.raises(UserError, match=r"differs from its model.*batch of 7"):
        checked_export(Skewed(), later.windows)
