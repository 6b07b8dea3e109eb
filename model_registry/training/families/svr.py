"""Support vector regression, tuned by particle swarm over the rainfall paper's Table 3.

It gives one number, so its interval is that of its misses on the held-out period, knot by knot.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from skl2onnx import to_onnx
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from model_registry.manifest import Setting
from model_registry.training.family import Examples, Recipe
from model_registry.training.losses import weighted_rmse
from model_registry.training.sketch import Sketch
from model_registry.training.swarm import pso, swarm_for
from model_registry.training.table import Rows, Table
from stream_ops.calibration import QUANTILES
from stream_ops.compiled import Array
from stream_ops.windows import Windows

RANGES = {"gamma": (0.001, 5.0), "C": (0.001, 5.0), "epsilon": (0.1, 0.5)}
"""The paper's begin at 0, which the library refuses. Gamma is for the mean squared difference of
the columns: for their sum, nearly all of its range would leave no two rows alike."""
DEFAULTS = {"gamma": 0.3, "C": 1.0, "epsilon": 0.2}

_ROWS_IN_A_SECOND = 2000
"""Time grows with the square of the rows."""
_MOST_ROWS = 5000
"""Each may become a support vector, which every forecast must be compared with."""
_SEARCH_ROWS = 1500
_TRIAL_S = 0.3
_BLOCK_ROWS = 1024


@dataclass(frozen=True)
class Supported:
    settings: Mapping[str, Setting]
    table: Table
    machine: Pipeline
    sides: Array
    """[knots, 3]: how far each quantile lies from the machine's answer."""

    def predict(self, windows: Windows) -> Array:
        def answer(rows: Array) -> Array:
            middle = _answers(self.machine, rows)
            return np.asarray(middle.reshape(-1, len(self.sides), 1) + self.sides)

        return self.table.predict(windows, answer)

    def export(self, sample: Windows) -> bytes:
        def answer(op: Sketch, rows: str) -> str:
            graph = to_onnx(self.machine, np.zeros((1, len(self.table.columns)), np.float32))
            middle = op.include(graph, rows)["variable"]
            return op("Add", op("Reshape", middle, [-1, len(self.sides), 1]), self.sides)

        return self.table.export(sample, answer)


def fit(training: Examples, held_out: Examples, recipe: Recipe) -> Supported:
    training = training._replace(windows=recipe.seen(training.windows))
    most = min(int(_ROWS_IN_A_SECOND * (recipe.effort / 2) ** 0.5) + 50, _MOST_ROWS)
    table, rows = Table.fitting(training, most, recipe.seed)
    later = table.rows(held_out, most, recipe.seed)
    settings = recipe.chosen(DEFAULTS)
    if recipe.settings is None:
        few, few_later = rows.some(_SEARCH_ROWS), later.some(_SEARCH_ROWS // 2)

        def loss(trial: Mapping[str, float]) -> float:
            misses = few_later.outcomes - _answers(_machine(few, trial, recipe), few_later.table)
            if recipe.loss == "weighted":
                return float(weighted_rmse(misses, few_later.weights))
            return float(np.abs(misses).mean())

        swarm = swarm_for(min(recipe.effort / 2 / _TRIAL_S, 60))
        settings |= pso(loss, RANGES, *swarm, recipe.seed, recipe.halfway(), first=DEFAULTS)[0]
    machine = _machine(rows, settings, recipe)
    misses = later.outcomes - _answers(machine, later.table)
    sides = np.zeros((table.knots, 3), np.float32)
    for knot in range(table.knots):
        own = misses[later.knot == knot]
        low, middle, high = np.quantile(own if len(own) >= 30 else misses, QUANTILES)
        sides[knot] = low - middle, 0, high - middle
    return Supported(settings, table, machine, sides)


def _machine(rows: Rows, settings: Mapping[str, Setting], recipe: Recipe) -> Pipeline:
    gamma, cost, epsilon = (float(settings[name]) for name in RANGES)
    # With no support vector there would be nothing to export.
    epsilon = min(epsilon, float(np.ptp(rows.targets)) / 4)
    machine = SVR(kernel="rbf", gamma=gamma / rows.table.shape[1], C=cost, epsilon=epsilon)
    weights = rows.weights if recipe.loss == "weighted" else None
    pipeline = make_pipeline(StandardScaler(), machine)
    return pipeline.fit(rows.table, rows.targets, svr__sample_weight=weights)


def _answers(machine: Pipeline, rows: Array) -> Array:
    """As `machine.predict`, but by matrix products, which is many times faster."""
    scaler, svr = machine
    blocks = np.array_split(scaler.transform(rows), len(rows) // _BLOCK_ROWS + 1)
    kernels = (rbf_kernel(block, svr.support_vectors_, gamma=svr.gamma) for block in blocks)
    return np.asarray(
        np.concatenate([each @ svr.dual_coef_[0] for each in kernels]) + svr.intercept_
    )
