"""A small network from a window's features to p10, p50 and p90 at the knot leads."""

import torch
from torch import Tensor, nn

from stream_ops.features import FEATURE_COUNT
from stream_ops.windows import KNOT_LEADS

FAMILY = "quantile-mlp"
JITTER = 0.1
"""Noise on the features in training, in standard deviations, so that no forecast hangs on a fine
detail."""

_WIDTHS = (176, 128, 128)
_LEADS = torch.tensor(KNOT_LEADS, dtype=torch.float32)


def in_order(behind: Tensor, middle: Tensor, ahead: Tensor) -> Tensor:
    """p10, p50 and p90 on a last axis. Where readings fall, the ends change places."""
    return torch.stack([behind.minimum(ahead), middle, behind.maximum(ahead)], dim=2)


class QuantileNetwork(nn.Module):
    centre: Tensor
    gain: Tensor
    near_zero: Tensor
    far_out: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(FEATURE_COUNT))
        self.register_buffer("gain", torch.ones(FEATURE_COUNT))
        # Noise grows slowly with the lead and movement quickly, so all knots get like raw answers.
        self.register_buffer("near_zero", _LEADS**0.25)
        self.register_buffer("far_out", _LEADS**0.75 / 4)
        layers: list[nn.Module] = []
        for before, after in zip((FEATURE_COUNT, *_WIDTHS), _WIDTHS, strict=False):
            layers += [nn.Linear(before, after), nn.SiLU()]
        head = nn.Linear(_WIDTHS[-1], 3 * len(KNOT_LEADS))
        with torch.no_grad():
            head.weight.mul_(0.3)
            head.bias[len(KNOT_LEADS) :] = 0.7  # Intervals start open.
        self.layers = nn.Sequential(*layers, head)

    def standardise_for(self, values: Tensor) -> None:
        self.centre = values.mean(0)
        self.gain = 1 / values.std(0).clamp(min=0.1)

    def scaled(self, values: Tensor, jitter: Tensor | None = None) -> tuple[Tensor, ...]:
        """The three quantiles, each [n, knots], in units of the window's signed scale."""
        standard = (values - self.centre) * self.gain
        raw = self.layers(standard if jitter is None else standard + jitter)
        middle, below, above = raw.chunk(3, dim=1)
        return tuple(map(self._expand, (middle - below.abs(), middle, middle + above.abs())))

    def forward(self, values: Tensor, scale_mm: Tensor) -> Tensor:
        """[n, knots, 3] in millimetres."""
        return in_order(*(quantile * scale_mm for quantile in self.scaled(values)))

    def _expand(self, raw: Tensor) -> Tensor:
        """Fine near zero, where noise is forecast, yet able to reach a runaway's movement."""
        raw = raw.clamp(-30, 30)
        return raw * (self.near_zero + raw * raw * self.far_out)
