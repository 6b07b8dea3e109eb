"""Between the units of readings and those in which the monthly networks work."""

import numpy as np
import torch
from torch import Tensor, nn

from stream_ops.compiled import Array
from stream_ops.monthly.series import mean


class Scale(nn.Module):
    """Standard scores by column. One that never varied in training is 0, whatever it reads."""

    centre: Tensor
    spread: Tensor

    def __init__(self, training: Array) -> None:
        super().__init__()
        centre = mean(training.T, otherwise=0.0)
        spread = np.sqrt(mean(((training - centre) ** 2).T, otherwise=0.0))
        self.register_buffer("centre", torch.tensor(centre, dtype=torch.float32))
        self.register_buffer("spread", torch.tensor(spread, dtype=torch.float32))

    def forward(self, values: Tensor) -> Tensor:
        return (values - self.centre) * torch.where(self.spread > 1e-6, 1 / self.spread, 0.0)

    def undone(self, scores: Tensor) -> Tensor:
        return self.centre + self.spread * scores


def in_mm(quantiles: Tensor, unit_mm: Tensor, start_mm: Tensor) -> Tensor:
    """[n, knots, 3] forwards and in a unit, as readings. Where they fall, p10 and p90 swap."""
    unit_mm = unit_mm[..., None]
    return start_mm[..., None] + unit_mm * torch.where(unit_mm < 0, quantiles.flip(2), quantiles)
