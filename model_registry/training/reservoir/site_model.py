"""What serves a reservoir site: the chosen forecast, moved by a planned schedule if there is one.

A site's few years hold little but the usual schedule, so a flexible model cannot tell the
reservoir's effect from the season's. A plan's effect therefore comes from a seepage response in
which a falling lake can only add to movement.
"""

import numpy as np
import torch
from torch import Tensor, nn

from model_registry.training.family import Examples
from model_registry.training.reservoir.examples import month_weights
from model_registry.training.reservoir.increments import MOVED_RANGE, IncrementNetwork
from model_registry.training.reservoir.response import Response
from model_registry.training.reservoir.scaling import in_mm
from stream_ops.monthly.months import LEADS, YEAR, held, months_of
from stream_ops.monthly.seepage import LOADS, loads

_EXPECTED = dict(zip(LOADS, (0.6, 0.6, 0.3, 1.2, 0.4, 0.5), strict=True))
# A high lake buoys some slopes, so only the level itself may act either way.
_RISING = [index for index, name in enumerate(LOADS) if name != "emptiness"]
_DOUBT = 0.75
"""The share of a plan's effect by which it widens the interval on each side."""


def fit_seepage(examples: Examples) -> Response:
    """Each origin's own month, whose rain and level are known."""
    windows = examples.windows.take(~examples.windows.rows["filled"][:, -2:].any(axis=1))
    months = months_of(windows)
    moved = (months.moved_mm[:, -1] / months.pace_mm[:, 0]).clip(*MOVED_RANGE)
    weights = month_weights(windows) * np.isfinite(moved)
    causes = loads(months, held(months.level_m), months.rain_mm)[:, -1]
    return Response(causes, np.nan_to_num(moved), weights, list(_EXPECTED.values()), _RISING)


class SiteNetwork(nn.Module):
    spans: Tensor
    stretch: Tensor

    def __init__(
        self,
        increments: IncrementNetwork,
        pairing: nn.Module | None,
        seepage: Response,
        stretch: tuple[float, float] = (1.0, 1.0),
    ) -> None:
        """A `pairing` gives the months that it was fitted for.

        `stretch` is for the slow side and the fast one.
        """
        super().__init__()
        self.increments, self.pairing, self.seepage = increments, pairing, seepage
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
        quantiles = self.increments.in_paces(signs, calendar)
        middle = quantiles[..., 1]
        sides = (quantiles - middle[..., None]) * self.stretch
        if self.pairing is not None:
            first = (self.pairing(factors, trend_mm, pace_mm)[..., 1] - start_mm) / pace_mm
            last = first.shape[1] - 1
            onward = middle[:, last + 1 :] - middle[:, last : last + 1]
            middle = torch.cat([first, first[:, -1:] + onward], 1)

        # No plan moves a slope uphill: it can take away only the movement that was forecast.
        moved = middle - nn.functional.pad(middle[:, :-1], (1, 0))
        added = (self.seepage(planned_loads) - self.seepage(usual_loads)) @ self.spans
        effect = torch.maximum(added, -moved.clamp(min=0)).cumsum(1)
        doubt = _DOUBT * effect.clamp(min=0)[..., None]
        sides = sides.sign() * (sides.square() + doubt.square()).sqrt()
        return in_mm((middle + effect)[..., None] + sides, pace_mm, start_mm)
