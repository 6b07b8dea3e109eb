"""Support vector regression, tuned by particle swarm over the rainfall paper's Table 3.

It gives one number, so its interval is that of its misses on the held-out period, knot by knot.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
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
class Machine:
    """A fitted SVR as two matrix products, which is ten times faster than the library's loop."""

    centre: Array
    gain: Array
    """Takes in gamma, so that the kernel is the exponential of minus the squared distance."""
    vectors: Array
    coefficients: Array
    intercept: Array

    @classmethod
    def of(cls, scaler: StandardScaler, svr: SVR) -> "Machine":
        root = svr.gamma**0.5
        # One more that counts for nothing, since a slope that never moved leaves none.
        vectors = np.pad(svr.support_vectors_ * root, ((0, 1), (0, 0)))
        coefficients = np.append(svr.dual_coef_, 0)[:, None]
        parts = scaler.mean_, root / scaler.scale_, vectors, coefficients, svr.intercept_
        return cls(*(part.astype(np.float32) for part in parts))

    def answers(self, rows: Array) -> Array:
        blocks = np.array_split((rows - self.centre) * self.gain, len(rows) // _BLOCK_ROWS + 1)
        sums = [rbf_kernel(block, self.vectors, gamma=1) @ self.coefficients for block in blocks]
        return np.asarray(np.concatenate(sums)[:, 0] + self.intercept)

    def sketched(self, op: Sketch, rows: str) -> str:
        scaled = op("Mul", op("Sub", rows, self.centre), self.gain)
        lengths = np.square(self.vectors).sum(axis=1)
        nearness = op("Gemm", scaled, 2 * self.vectors.T, -lengths)
        kernel = op("Exp", op("Sub", nearness, op("ReduceSumSquare", scaled, [1])))
        return op("Gemm", kernel, self.coefficients, self.intercept)


@dataclass(frozen=True)
class Supported:
    settings: Mapping[str, Setting]
    table: Table
    machine: Machine
    sides: Array
    """[knots, 3]: how far each quantile lies from the machine's answer."""

    def predict(self, windows: Windows) -> Array:
        return self.table.predict(
            windows,
            lambda rows: self.machine.answers(rows).reshape(-1, len(self.sides), 1) + self.sides,
        )

    def export(self, sample: Windows) -> bytes:
        def answer(op: Sketch, rows: str) -> str:
            middle = self.machine.sketched(op, rows)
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
            misses = few_later.outcomes - _machine(few, trial, recipe).answers(few_later.table)
            if recipe.loss == "weighted":
                return float(weighted_rmse(misses, few_later.weights))
            return float(np.abs(misses).mean())

        swarm = swarm_for(min(recipe.effort / 2 / _TRIAL_S, 60))
        settings |= pso(loss, RANGES, *swarm, recipe.seed, recipe.halfway(), first=DEFAULTS)[0]
    machine = _machine(rows, settings, recipe)
    misses = later.outcomes - machine.answers(later.table)
    sides = np.zeros((table.knots, 3), np.float32)
    for knot in range(table.knots):
        own = misses[later.knot == knot]
        low, middle, high = np.quantile(own if len(own) >= 30 else misses, QUANTILES)
        sides[knot] = low - middle, 0, high - middle
    return Supported(settings, table, machine, sides)


def _machine(rows: Rows, settings: Mapping[str, Setting], recipe: Recipe) -> Machine:
    gamma, cost, epsilon = (float(settings[name]) for name in RANGES)
    scaler = StandardScaler().fit(rows.table)
    svr = SVR(kernel="rbf", gamma=gamma / rows.table.shape[1], C=cost, epsilon=epsilon)
    weights = rows.weights if recipe.loss == "weighted" else None
    return Machine.of(scaler, svr.fit(scaler.transform(rows.table), rows.targets, weights))
