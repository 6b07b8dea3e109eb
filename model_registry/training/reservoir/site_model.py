"""What serves a reservoir site: the chosen forecast, moved by a planned schedule if there is one.

A site's few years hold little but the usual schedule, so a flexible model cannot tell the
reservoir's effect from the season's. A plan's effect therefore comes from the seepage response, in
which a falling lake can only add to movement.
"""

import numpy as np
import torch
from torch import Tensor, nn

from model_registry.training.reservoir.increments import IncrementNetwork
from model_registry.training.reservoir.scaling import in_mm
from stream_ops.monthly.months import LEADS, YEAR
from stream_ops.monthly.seepage import LOADS

_DOUBT = 0.75
"""The share of a plan's effect by which it widens the interval on each side."""
_PACES_A_FALL = 3.0
"""If a year's 12 paces were all due to its drawdown, which is 4 units of fall. The usual schedule
cannot rule that out, so p90 allows for it wherever a plan falls faster."""


class SiteNetwork(nn.Module):
    spans: Tensor
    stretch: Tensor

    def __init__(
        self,
        increments: IncrementNetwork,
        pairing: nn.Module | None,
        stretch: tuple[float, float] = (1.0, 1.0),
    ) -> None:
        """A `pairing` gives the months that it was fitted for.

        `stretch` is for the slow side and the fast one.
        """
        super().__init__()
        self.increments, self.pairing = increments, pairing
        knot_of_month = torch.tensor(np.searchsorted(LEADS, np.arange(1, YEAR + 1)))
        self.register_buffer("spans", nn.functional.one_hot(knot_of_month).float())
        self.register_buffer("stretch", torch.tensor([stretch[0], 1.0, stretch[1]]))

    def forward(
        self,
        signs: Tensor,
        calendar: Tensor,
        pace_mm: Tensor,
        start_mm: Tensor,
        usual_loads: Tensor,
        planned_loads: Tensor,
        factors: Tensor,
        trend_mm: Tensor,
    ) -> Tensor:
        quantiles = self.increments.in_paces(signs, calendar, usual_loads)
        middle = quantiles[..., 1]
        sides = (quantiles - middle[..., None]) * self.stretch
        if self.pairing is not None:
            first = (self.pairing(factors, trend_mm, pace_mm)[..., 1] - start_mm) / pace_mm
            last = first.shape[1] - 1
            onward = middle[:, last + 1 :] - middle[:, last : last + 1]
            middle = torch.cat([first, first[:, -1:] + onward], 1)

        # No plan moves a slope uphill: it can take away only the movement that was forecast.
        moved = middle - nn.functional.pad(middle[:, :-1], (1, 0))
        seepage = self.increments.seepage
        added = (seepage(planned_loads) - seepage(usual_loads)) @ self.spans
        effect = torch.maximum(added, -moved.clamp(min=0)).cumsum(1)
        doubt = _DOUBT * effect.clamp(min=0)[..., None]
        faster = _PACES_A_FALL * (planned_loads - usual_loads)[..., LOADS.index("fall")].clamp(
            min=0
        )
        upwards = nn.functional.pad((faster.square() @ self.spans).cumsum(1)[..., None], (2, 0))
        sides = sides.sign() * (sides.square() + doubt.square() + upwards).sqrt()
        return in_mm((middle + effect)[..., None] + sides, pace_mm, start_mm)
