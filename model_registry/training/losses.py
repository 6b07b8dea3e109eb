"""What training minimises: quantile loss, and the rainfall paper's equations 2 to 4.

The functions of misses take NumPy arrays and torch tensors alike.
"""

from typing import TYPE_CHECKING, TypeVar

import numpy as np

from model_registry.training.family import Loss
from stream_ops.calibration import QUANTILES
from stream_ops.compiled import Array

if TYPE_CHECKING:
    from torch import Tensor

Numbers = TypeVar("Numbers", Array, "Tensor")

LEAST_WEIGHT, MOST_WEIGHT = 0.25, 1.0


def velocity_weights(velocities: Array) -> Array:
    """Equations 3 and 4: from 0.25 at the 5th percentile to 1 at the 95th. 0 for a NaN.

    The paper prints the middle case of equation 3 with its bounds exchanged.
    """
    known = np.isfinite(velocities)
    weights = np.zeros(np.shape(velocities), np.float32)
    if known.any():
        slow, fast = np.percentile(velocities[known], [5, 95])
        share = np.clip((velocities[known] - slow) / max(fast - slow, 1e-12), 0, 1)
        weights[known] = LEAST_WEIGHT + (MOST_WEIGHT - LEAST_WEIGHT) * share
    return weights


def weighted_rmse(misses: Numbers, weights: Numbers) -> Numbers:
    """Equation 2. It divides by the count, not by the sum of the weights; a weight of 0 is none."""
    count = (weights > 0).sum().clip(min=1)
    # The root has no gradient at zero.
    loss: Numbers = ((weights * misses**2).sum() / count + 1e-12) ** 0.5
    return loss


def pinball(misses: Numbers) -> Numbers:
    """Quantile loss, from [..., 3] outcomes less p10, p50 and p90. The mean of the three."""
    low, middle, high = (_pinball(misses[..., n], level) for n, level in enumerate(QUANTILES))
    loss: Numbers = (low + middle + high) / 3
    return loss


def compress(scaled: Numbers) -> Numbers:
    """Linear near zero, then a root.

    A rising transform moves no quantile, and this one keeps a collapse or a spike from outweighing
    a thousand ordinary days.
    """
    compressed: Numbers = scaled / (1 + abs(scaled) / 3) ** 0.5
    return compressed


def forecast_loss(
    quantiles: Numbers, outcomes: Numbers, targets: Numbers, weights: Numbers, loss: Loss
) -> Numbers:
    """Of [n, knots, 3] forecasts, in the unit of `Examples.scaled`, which gives the next three.

    The middle learns from the denoised targets, by quantile loss or by the weighted RMSE. The
    interval is for the reading, noise included, so its ends learn from the outcomes.
    """
    quantiles, known = compress(quantiles), weights > 0
    ends, middle = compress(outcomes), compress(targets) - quantiles[..., 1]
    low, _, high = QUANTILES
    losses = _pinball(ends - quantiles[..., 0], low) + _pinball(ends - quantiles[..., 2], high)
    if loss == "quantile":
        # The median is the forecast that most people read, so it counts double.
        losses = losses + 2 * _pinball(middle, 0.5)
    total: Numbers = (losses * known).sum() / known.sum().clip(min=1)
    return total + weighted_rmse(middle, weights) if loss == "weighted" else total


def _pinball(misses: Numbers, level: float) -> Numbers:
    loss: Numbers = abs(misses) / 2 + (level - 0.5) * misses
    return loss
