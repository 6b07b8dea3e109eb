"""How good a bundle's forecasts were, measured through the runtime that would serve them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from model_registry.bundle import Bundle
from model_registry.runtime import Predictor
from model_registry.training.history import History
from model_registry.training.losses import pinball
from stream_ops.compiled import Array, compiled
from stream_ops.extrapolation import pace_mm
from stream_ops.review import FEWEST_PACE_STEPS
from stream_ops.windows import Windows

_BLOCK_ROWS = 2048
_NEGLIGIBLE_MM = 1e-3


@dataclass(frozen=True)
class Scores:
    """Errors are geometric means over stations, so that the fastest one does not decide alone."""

    pinball_mm: float
    mae_mm: float
    no_movement_mae_mm: float
    coverage: float
    """The share of outcomes from p10 to p90."""

    def named(self, prefix: str = "") -> dict[str, float]:
        return {prefix + name: round(value, 4) for name, value in asdict(self).items()}


def served_mm(bundle: Bundle, windows: Windows, leads: Sequence[int]) -> Array:
    """[n, leads, 3], in blocks so that a forecast of every lead fits in memory."""
    predictor, columns = Predictor(bundle, "cpu"), np.subtract(leads, 1)
    blocks = np.array_split(np.arange(len(windows.rows)), len(windows.rows) // _BLOCK_ROWS + 1)
    return np.concatenate(
        [predictor.predict(windows.take(block), leads[-1])[0][:, columns] for block in blocks]
    )


def extrapolated_mm(windows: Windows, leads: Sequence[int]) -> Array:
    """[n, leads]. It is the daemon's own fallback: the pace of the last horizon."""
    return np.outer(_paces_mm(windows.rows, max(leads[-1], FEWEST_PACE_STEPS)), leads)


@compiled
def _paces_mm(windows: Array, steps: int) -> Array:
    return np.array([pace_mm(windows[row], steps, 0) for row in range(len(windows))])


def score(bundle: Bundle, history: History, leads: int) -> Scores:
    return score_forecasts(served_mm(bundle, history.windows, range(1, leads + 1)), history)


def score_forecasts(forecasts_mm: Array, history: History) -> Scores:
    """Of [n, leads, 3], at every lead from 1. The history must have at least one outcome."""
    outcome_mm = history.outcomes_mm(range(1, forecasts_mm.shape[1] + 1))
    miss_mm = outcome_mm[..., None] - forecasts_mm
    measures = (
        np.isfinite(outcome_mm),
        pinball(miss_mm),
        np.abs(miss_mm[..., 1]),
        np.abs(outcome_mm),
        (miss_mm[..., 0] >= 0) & (miss_mm[..., 2] <= 0),
    )
    count, loss, error, moved, covered = (
        np.bincount(history.windows.rows["station"], np.nansum(each, axis=1)) for each in measures
    )

    def typical(total_mm: Array) -> float:
        means_mm = total_mm[count > 0] / count[count > 0]
        return float(np.exp(np.log(np.maximum(means_mm, _NEGLIGIBLE_MM)).mean()))

    coverage = float(covered.sum() / count.sum())
    return Scores(typical(loss), typical(error), typical(moved), coverage)
