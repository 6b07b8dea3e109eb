"""A small network from a window's features to p10, p50 and p90 at the knot leads."""

import torch
from torch import Tensor, nn

from stream_ops.features import FEATURE_COUNT
from stream_ops.windows import KNOT_LEADS

FAMILY = "quantile-mlp"

_WIDTHS = (192, 128, 128)


class QuantileNetwork(nn.Module):
    centre: Tensor
    gain: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(FEATURE_COUNT))
        self.register_buffer("gain", torch.ones(FEATURE_COUNT))
        layers: list[nn.Module] = []
        for before, after in zip((FEATURE_COUNT, *_WIDTHS), _WIDTHS, strict=False):
            layers += [nn.Linear(before, after), nn.SiLU()]
        head = nn.Linear(_WIDTHS[-1], 3 * len(KNOT_LEADS))
        with torch.no_grad():
            head.bias[len(KNOT_LEADS) :] = 1  # Intervals start open.
        self.layers = nn.Sequential(*layers, head)

    def standardise_for(self, values: Tensor) -> None:
        self.centre = values.mean(0)
        self.gain = 1 / values.std(0).clamp(min=0.1)

    def scaled(self, values: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The three quantiles, each [n, knots], in units of the window's signed scale."""
        middle, below, above = self.layers((values - self.centre) * self.gain).chunk(3, dim=1)
        return _expand(middle - below.abs()), _expand(middle), _expand(middle + above.abs())

    def forward(self, values: Tensor, scale_mm: Tensor) -> Tensor:
        """[n, knots, 3] in millimetres."""
        behind, middle, ahead = (quantile * scale_mm for quantile in self.scaled(values))
        # A negative scale swaps the ends.
        return torch.stack([behind.minimum(ahead), middle, behind.maximum(ahead)], dim=2)


def _expand(raw: Tensor) -> Tensor:
    """Fine near zero, where noise is forecast, yet able to reach a thousand steps of movement."""
    raw = raw.clamp(-40, 40)
    return raw * (1 + raw * raw * 0.25)
