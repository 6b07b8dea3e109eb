"""Forecasts that need no training."""

from dataclasses import replace

import numpy as np

from model_registry.bundle import starter
from model_registry.evaluation.rainfall import forecasters as names
from model_registry.evaluation.rainfall.scoring import Forecasts
from model_registry.training.scores import extrapolated_mm, served_mm
from stream_ops.compiled import Array
from stream_ops.windows import Windows


def baseline_forecasts(windows: Windows, leads: list[int]) -> Forecasts:
    rows = windows.rows.copy()
    rows["displacement_mm"][:, -1] += rows["jump_mm"]
    only_middle = np.array([np.nan, 1, np.nan])
    onward_mm = extrapolated_mm(replace(windows, rows=rows), leads)[..., None] * only_middle
    return {
        names.NO_MOVEMENT: np.zeros_like(onward_mm) * only_middle,
        names.CONSTANT_VELOCITY: onward_mm,
        names.STARTER: since_reading(served_mm(starter(), windows, leads), windows),
    }


def since_reading(quantiles_mm: Array, windows: Windows) -> Array:
    """Models forecast from `base_mm`, which leaves out a jump that is still being held."""
    return np.asarray(quantiles_mm - windows.rows["jump_mm"][:, None, None])
