"""Movement as a threshold response to a few causes, drawn towards what most such slopes do."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import expit
from torch import Tensor, nn

from stream_ops.compiled import Array

_PULL = 3.0
"""Towards the expected slopes. It weighs about as much as a year of quiet and wet months."""
_OUTLIER = 1.5
"""In paces. A larger miss counts by its size and not its square."""


class Response(nn.Module):
    """From [..., causes] to a month's movement in paces, which is never backwards."""

    slopes: Tensor

    def __init__(
        self,
        causes: Array,
        moved: Array,
        weights: Array,
        expected: Sequence[float],
        rising: Sequence[int] = (),
    ) -> None:
        """The `rising` causes can only add to movement."""
        super().__init__()
        known = np.isfinite(moved)
        moved, weights = moved[known], weights[known]
        terms = np.column_stack([causes[known], np.ones(len(moved))])
        prior, pull = np.array([*expected, 0.0]), np.array([_PULL] * len(expected) + [0.01])

        def loss_and_gradient(slopes: Array) -> tuple[float, Array]:
            load = terms @ slopes
            miss = np.logaddexp(0, load) - moved
            softened = np.hypot(1, miss / _OUTLIER)
            loss = _OUTLIER**2 * weights @ (softened - 1) + pull @ (slopes - prior) ** 2 / 2
            return loss, terms.T @ (weights * miss / softened * expit(load)) + pull * (
                slopes - prior
            )

        bounds = [(0 if cause in rising else None, None) for cause in range(len(prior))]
        found = minimize(loss_and_gradient, prior, jac=True, bounds=bounds).x
        self.register_buffer("slopes", torch.tensor(found[:-1], dtype=torch.float32))
        self.threshold = -float(found[-1])

    def forward(self, causes: Tensor) -> Tensor:
        return nn.functional.softplus((causes * self.slopes).sum(-1) - self.threshold)
