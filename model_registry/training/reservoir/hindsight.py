"""A site's movement as a response to water and season, apart from how lively each year was.

In training, each month is measured against the year around it. So the year of first filling shows
when a slope moves as well as any other does, and does not set how far.
"""

from typing import NamedTuple

import numpy as np

from model_registry.training.family import Examples
from model_registry.training.reservoir.examples import month_weights
from model_registry.training.reservoir.response import Response
from stream_ops.compiled import Array
from stream_ops.monthly.months import YEAR, months_of
from stream_ops.monthly.seepage import LOADS, loads
from stream_ops.monthly.series import held

MOVED_RANGE = (-2.0, 12.0)
"""In paces. One surge must not become every summer's forecast."""

_EXPECTED = dict(zip(LOADS, (0.6, 0.6, 0.3, 1.2, 0.4, 0.5), strict=True))
# A high lake buoys some slopes, so only the level itself may act either way.
_RISING = [index for index, name in enumerate(LOADS) if name != "emptiness"]


class Hindsight(NamedTuple):
    """Movement in paces of the year around each origin. NaN where it is not known."""

    last_month: Array
    next_month: Array
    weights: Array


def hindsight_of(examples: Examples) -> Hindsight:
    rows, months = examples.windows.rows, months_of(examples.windows)
    way = months.way[:, 0]
    moved_mm = np.stack(
        [way * months.moved_mm[:, -1], examples.outcomes_mm[:, 0] - way * months.start_mm[:, 0]]
    )
    moved_mm[0, rows["filled"][:, -2:].any(axis=1)] = np.nan
    moved = np.full(moved_mm.shape, np.nan)
    for station in np.unique(rows["station"]):
        own = np.flatnonzero((rows["station"] == station) & np.isfinite(moved_mm[1]))
        own = own[np.argsort(rows["cell"][own])]
        if len(own) >= YEAR:
            forwards_mm = way[own[-1]] * moved_mm[:, own]
            yearly_mm = np.convolve(forwards_mm[1], np.full(YEAR, 1 / YEAR), "valid")
            around_mm = np.pad(yearly_mm, (YEAR // 2, YEAR // 2 - 1), "edge")
            moved[:, own] = forwards_mm / (around_mm.clip(min=0) + 0.3 * months.noise_mm[own[-1]])
    last_month, next_month = moved.clip(*MOVED_RANGE)
    return Hindsight(last_month, next_month, month_weights(examples.windows))


def fit_seepage(examples: Examples, hindsight: Hindsight) -> Response:
    """To each origin's own month, whose rain and level are known."""
    months = months_of(examples.windows)
    causes = loads(months, held(months.level_m), months.rain_mm)[:, -1]
    expected = list(_EXPECTED.values())
    return Response(causes, hindsight.last_month, hindsight.weights, expected, _RISING)
