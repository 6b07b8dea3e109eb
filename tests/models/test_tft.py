"""The Temporal Fusion Transformer, beyond the contract of every family."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from models.made_tft import LITHOLOGY, MIXTURE, ROCK, SOIL, bundle_of, soaking
from models.made_windows import varied, windows_ending
from pytorch_forecasting import TemporalFusionTransformer

from model_registry.explanation import explain_windows
from model_registry.runtime import NoGpuError, Predictor
from model_registry.training.families import tft
from model_registry.training.families.tft import tuning
from model_registry.training.families.tft.network import Settings
from model_registry.training.family import Recipe
from model_registry.training.networks import tensors_of
from model_registry.training.parity import checked_export
from stream_ops.attributes import CODE_COUNTS, UNKNOWN
from stream_ops.sequences import SPANS

LATER = soaking(300, 2)


@pytest.fixture(scope="module")
def model():
    return tft.fit(soaking(2000, 0), soaking(300, 1), Recipe(effort=6, settings={}))


def told(lithology=ROCK, rain_mm=(5, 10, 15)):
    windows = LATER.windows.take(np.arange(40))
    windows.rows["attributes"][:, LITHOLOGY] = lithology
    windows.rows["rain_ahead_mm"][:, :3] = rain_mm
    return windows


def served_mm(model, windows):
    return Predictor(bundle_of(model, windows), "cpu").predict(windows, 3)[0]


def last_mm(model, **given):
    return served_mm(model, told(**given))[:, -1].mean(axis=0)


def test_the_librarys_own_model_learns_from_rain_forecasts_and_lithology(model):
    assert type(model.network.tft) is TemporalFusionTransformer
    assert last_mm(model)[1] == pytest.approx(4.5, abs=0.6)
    assert last_mm(model, lithology=SOIL)[1] == pytest.approx(7.5, abs=0.8)
    assert last_mm(model, rain_mm=(15, 30, 45))[1] == pytest.approx(7.5, abs=1)


@pytest.mark.parametrize("rain_mm", [(np.nan,) * 3, (8, np.nan, np.nan)])
def test_a_missing_forecast_is_not_read_as_a_dry_one(model, rain_mm):
    assert last_mm(model, rain_mm=rain_mm)[1] > last_mm(model, rain_mm=(0, 0, 0))[1] + 0.7


@pytest.mark.parametrize("code", [MIXTURE, 200])
def test_a_class_never_seen_is_unknown_and_that_covers_those_that_were(model, code):
    for forecast in (model.predict, lambda windows: served_mm(model, windows)):
        assert np.array_equal(forecast(told(code)), forecast(told(UNKNOWN)))
    low, _, high = last_mm(model, lithology=code)
    assert low < last_mm(model, lithology=ROCK)[1] + 0.5
    assert high > last_mm(model, lithology=SOIL)[1] - 0.5


def test_trained_on_steady_creep_it_still_follows_a_slope_that_runs_away():
    creep = soaking(500, 0)
    moved_mm = (np.arange(1, 4) + np.random.default_rng(0).normal(0, 0.3, (500, 3))).astype("f4")
    creep = creep._replace(outcomes_mm=moved_mm, targets_mm=moved_mm)
    steady = tft.fit(creep, creep, Recipe(effort=2))
    levels_mm = np.outer([20, -20], 1.08 ** np.arange(63))
    middles_mm = served_mm(steady, windows_ending(levels_mm[:, :60]))[:, -1, 1]
    assert middles_mm == pytest.approx(levels_mm[:, 62] - levels_mm[:, 59], rel=0.3)


def test_inputs_that_the_recipe_leaves_out_are_not_read():
    recipe = Recipe(effort=0.2, use_statics=False, use_rain_forecast=False)
    blind = tft.fit(soaking(200, 0), soaking(50, 1), recipe)
    assert np.array_equal(served_mm(blind, told()), served_mm(blind, told(SOIL, (50, 60, 70))))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_a_forecast_is_the_same_to_the_bit_in_any_batch(model, device):
    windows = varied()
    try:
        predictor = Predictor(bundle_of(model, windows), device)
    except NoGpuError as error:
        pytest.skip(str(error))
    whole = predictor.predict(windows, 3)[0]
    for size in (1, 2, 3, 17, 100, 257):
        rows = np.arange(size, 2 * size)
        assert np.array_equal(predictor.predict(windows.take(rows), 3)[0], whole[rows])


@pytest.mark.parametrize(
    ("hidden_size", "heads", "knots", "use_statics"),
    [(16, 1, 7, True), (23, 3, 1, True), (16, 2, 12, False), (64, 4, 3, True)],
)
def test_the_fused_graph_gives_the_librarys_forecasts_attention_and_weights(
    hidden_size, heads, knots, use_statics
):
    examples = soaking(64, 0, knots)
    codes = np.random.default_rng(0).integers(CODE_COUNTS, size=(64, len(CODE_COUNTS)))
    examples.windows.rows["attributes"] = codes
    settings = {"hidden_size": hidden_size, "attention_head_size": heads}
    recipe = Recipe(effort=0, settings=settings, use_statics=use_statics)
    model, windows = tft.fit(examples, examples, recipe), examples.windows
    network = model.network
    with torch.no_grad():
        # Or the gains, masks and classes would all be as they began, and a mistake in them unseen.
        for weights in network.parameters():
            weights += 0.1 * torch.randn_like(weights)
        theirs = network.tft(network.batch(*tensors_of(network, windows)[:4]))
    ours = explain_windows(checked_export(model, windows), windows)

    attention = theirs["encoder_attention"].mean(dim=(1, 2)).numpy()
    pooled = np.add.reduceat(ours.attention, np.cumsum(SPANS) - SPANS, axis=1)
    assert pooled == pytest.approx(attention / attention.sum(axis=1, keepdims=True), abs=1e-4)
    tft_ = network.tft
    for found, names, expected in (
        (ours.static, tft_.static_variables, theirs["static_variables"][:, 0]),
        (ours.future, tft_.decoder_variables, theirs["decoder_variables"].mean(dim=(1, 2))),
        (
            ours.past,
            tft_.encoder_variables,
            np.average(theirs["encoder_variables"][:, :, 0].numpy(), 1, SPANS),
        ),
    ):
        read = np.column_stack([found[name] for name in names])
        assert read == pytest.approx(np.asarray(expected), abs=1e-4)
        assert sum(found.values()) == pytest.approx(1, abs=1e-5)


def test_the_search_keeps_to_the_papers_ranges_and_its_effort_and_finds_the_best():
    def searched():
        tried = []

        def trial(settings, effort):
            tried.append((settings, effort))
            return SimpleNamespace(settings=settings), abs(settings.hidden_size - 100)

        return tuning.search(trial, Recipe(effort=5000, seed=1))[0].settings, tried

    best, tried = searched()
    every, efforts = zip(*tried, strict=True)
    assert every[0] == Settings()
    assert (np.min(every, axis=0) >= (16, 0.1, 1, 0.01, 1)).all()
    assert (np.max(every, axis=0) <= (256, 0.3, 4, 0.5, 10)).all()
    assert sum(efforts) == pytest.approx(tuning.SEARCH_SHARE * 5000)
    assert best.hidden_size == pytest.approx(100, abs=5)
    assert searched() == (best, tried)


def test_a_search_trains_real_networks_and_its_choice_can_be_used_again():
    examples = soaking(12, 0), soaking(12, 1)
    found = tft.fit(*examples, Recipe(effort=25))
    again = tft.fit(*examples, Recipe(effort=0, settings=found.settings))
    assert found.settings["trials"] == 2
    assert again.settings == found.settings | {"trials": 0}
