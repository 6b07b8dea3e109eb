"""Slopes that answer to forecast rain, and a bundle of a model for them."""

import numpy as np
from models.made_windows import windows_ending

from model_registry.bundle import Bundle, starter
from model_registry.manifest import Model
from model_registry.training.family import Examples
from model_registry.training.losses import velocity_weights
from stream_ops.attributes import ATTRIBUTES, code_of
from stream_ops.grouping import GROUPS
from stream_ops.windows import KNOT_LEADS

LITHOLOGY = list(ATTRIBUTES).index("lithology")
SOIL, ROCK, MIXTURE = (code_of("lithology", each) for each in ATTRIBUTES["lithology"].classes)


def soaking(count, seed, knots=3):
    """They creep at 1 mm a step. Soil goes on to 2, and each mm of rain to come adds 0.1 mm."""
    rng, leads = np.random.default_rng(seed), np.array(KNOT_LEADS[:knots])
    windows = windows_ending(np.arange(60) + rng.normal(0, 0.3, (count, 60)))
    rows = windows.rows
    rows["rain_mm"] = rng.gamma(0.3, 10, (count, 60))
    rows["rain_ahead_mm"][:, :knots] = rng.gamma(1, 8, (count, 1)) * leads
    rows["attributes"][:, LITHOLOGY] = rng.choice([SOIL, ROCK], count)
    pace_mm = 1 + (rows["attributes"][:, [LITHOLOGY]] == SOIL)
    moved_mm = pace_mm * leads + 0.1 * rows["rain_ahead_mm"][:, :knots]
    moved_mm = (moved_mm + rng.normal(0, 0.3, moved_mm.shape)).astype("f4")
    return Examples(windows, moved_mm, velocity_weights(moved_mm), moved_mm)


def bundle_of(model, sample, step="1d"):
    served = Model("tft", "constant.onnx", model.network.knots)
    described = starter().amended(version="v1", step=step, models=dict.fromkeys(GROUPS, served))
    return Bundle(described.manifest, {served.file: model.export(sample)})
