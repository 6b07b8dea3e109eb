"""Gradient-boosted trees, tuned by particle swarm over the rainfall paper's Table 4."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import xgboost

from model_registry.manifest import Setting
from model_registry.training.boosters import tree_graph
from model_registry.training.family import Examples, Recipe
from model_registry.training.sketch import Sketch
from model_registry.training.swarm import pso, swarm_for
from model_registry.training.table import Rows, Table
from stream_ops.calibration import QUANTILES
from stream_ops.compiled import Array
from stream_ops.windows import Windows

RANGES: dict[str, tuple[float, float]] = {
    "learning_rate": (0.01, 0.3),
    "n_estimators": (400, 800),
    "max_depth": (3, 10),
    "subsample": (0.6, 0.9),
    "colsample_bytree": (0.6, 0.9),
    "gamma": (0.1, 0.9),
    "reg_alpha": (0.0, 3.0),
    "reg_lambda": (0.0, 3.0),
}
DEFAULTS = dict(zip(RANGES, (0.08, 400, 5, 0.75, 0.6, 0.5, 1.0, 2.0), strict=True))

_ROWS_A_SECOND = 1500
_SEARCH_ROWS = 6000
_TRIAL_S = 1.0
_PATIENCE_ROUNDS = 20
_BINS = 32


@dataclass(frozen=True)
class Boosted:
    settings: Mapping[str, Setting]
    table: Table
    middle: xgboost.Booster
    ends: xgboost.Booster

    def predict(self, windows: Windows) -> Array:
        return self.table.predict(
            windows,
            lambda rows: np.column_stack(
                [b.inplace_predict(rows) for b in (self.middle, self.ends)]
            ),
        )

    def export(self, sample: Windows) -> bytes:
        def answer(op: Sketch, rows: str) -> str:
            parts = [op.include(tree_graph(each), rows) for each in (self.middle, self.ends)]
            return op("Concat", *(part["variable"] for part in parts), axis=1)

        return self.table.export(sample, answer)


def fit(training: Examples, held_out: Examples, recipe: Recipe) -> Boosted:
    training = training._replace(windows=recipe.seen(training.windows))
    is_searched = recipe.settings is None
    most = int(_ROWS_A_SECOND * recipe.effort / (2 if is_searched else 1)) + 300
    table, rows = Table.fitting(training, most, recipe.seed)
    later = table.rows(held_out, most // 3, recipe.seed)
    settings = recipe.chosen(DEFAULTS)
    if is_searched:
        # On fewer rows, and for the middle alone, which is a third of the trees.
        few, few_later = rows.some(_SEARCH_ROWS), later.some(_SEARCH_ROWS // 2)
        settings |= pso(
            lambda trial: _boost(few, few_later, trial, recipe, "middle")[1],
            RANGES,
            *swarm_for(recipe.effort / 2 / _TRIAL_S),
            recipe.seed,
            recipe.halfway(),
            first=DEFAULTS,
        )[0]
    middle, ends = (_boost(rows, later, settings, recipe, part)[0] for part in ("middle", "ends"))
    return Boosted(settings | {"rounds": middle.num_boosted_rounds()}, table, middle, ends)


class _Deadline(xgboost.callback.TrainingCallback):
    def __init__(self, deadline: float) -> None:
        self._deadline = deadline

    def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        return time.monotonic() > self._deadline


def _boost(
    rows: Rows, later: Rows, settings: Mapping[str, Setting], recipe: Recipe, part: str
) -> tuple[xgboost.Booster, float]:
    """The booster at its best on `later`, and its loss there."""
    is_weighted = part == "middle" and recipe.loss == "weighted"
    levels = QUANTILES[1] if part == "middle" else np.array(QUANTILES[::2])
    objective = {"objective": "reg:quantileerror", "quantile_alpha": levels}
    if is_weighted:
        objective = {"objective": "reg:squarederror"}

    def matrix(some: Rows, like: xgboost.DMatrix | None = None) -> xgboost.DMatrix:
        labels = some.targets if part == "middle" else some.outcomes
        weights = some.weights if is_weighted else None
        return xgboost.QuantileDMatrix(
            some.table, labels, weight=weights, max_bin=_BINS, ref=like, nthread=1
        )

    parameters = {name: settings[name] for name in RANGES if name != "n_estimators"}
    fixed = {"min_child_weight": 1, "max_bin": _BINS, "nthread": 1, "seed": recipe.seed}
    lesson = matrix(rows)
    stopping = xgboost.callback.EarlyStopping(rounds=_PATIENCE_ROUNDS)
    booster = xgboost.train(
        parameters | objective | fixed,
        lesson,
        min(int(settings["n_estimators"]), int(100 * recipe.effort) + 10),
        evals=[(matrix(later, lesson), "later")],
        callbacks=[stopping, _Deadline(recipe.deadline)],
        verbose_eval=False,
    )
    return booster[: booster.best_iteration + 1], booster.best_score
