"""The load of water on a slope in the coming year: as usual, and under a planned schedule.

Water stays in the bank while the lake falls and seeps outwards for months, and a low lake no longer
props the toe.
"""

from typing import NamedTuple

import numpy as np

from stream_ops.compiled import Array
from stream_ops.monthly.months import (
    KNOTS,
    LEADS,
    RETURN_TO_RULE,
    YEAR,
    Months,
    months_of,
    operating_range_m,
    usual_levels_m,
    usual_rain_mm,
)
from stream_ops.monthly.series import earlier, held, mean
from stream_ops.windows import Windows

LOADS = ("fall", "fall a month before", "earlier falls", "emptiness", "rain", "rain a month before")
_LIMIT = 12.0
_BETWEEN_KNOTS = np.array(
    [np.interp(np.arange(1, YEAR + 1), [0, *LEADS], unit) for unit in np.eye(KNOTS + 1)]
)


class Seepage(NamedTuple):
    """Each is [n, YEAR, LOADS] and finite. With no plan they are equal."""

    usual_loads: Array
    planned_loads: Array


def seepage_of(windows: Windows) -> Seepage:
    months = months_of(windows)
    past_m, usual_m = held(months.level_m), usual_levels_m(months)[:, LEADS - 1]
    planned_m = windows.rows["reservoir_ahead_m"][:, :KNOTS].astype(np.float64)
    # Where the plan is silent, the reservoir drifts back to its usual level.
    off_rule_m = np.zeros(len(usual_m))
    for knot, gap in enumerate(np.diff(LEADS, prepend=0)):
        drifted_m = usual_m[:, knot] + off_rule_m * RETURN_TO_RULE**gap
        planned_m[:, knot] = np.where(
            np.isfinite(planned_m[:, knot]), planned_m[:, knot], drifted_m
        )
        off_rule_m = planned_m[:, knot] - usual_m[:, knot]
    rain_mm = np.hstack([months.rain_mm, usual_rain_mm(months)])

    def ahead(at_knots_m: Array) -> Array:
        ends_m = np.hstack([past_m[:, -1:], at_knots_m])
        level_m = np.hstack([past_m, (ends_m[..., None] * _BETWEEN_KNOTS).sum(axis=1)])
        return loads(months, level_m, rain_mm)[:, -YEAR:].astype(np.float32)

    return Seepage(ahead(usual_m), ahead(planned_m))


def loads(months: Months, level_m: Array, rain_mm: Array) -> Array:
    """From [n, months] to [n, months, LOADS], against the window's swing and mean rain."""
    lowest_m, swing_m = operating_range_m(months)
    emptiness = 1 - 2 * (level_m - lowest_m) / swing_m
    fall = 2 * (emptiness - earlier(emptiness))
    earlier_falls = sum(0.6 ** (lag - 2) * earlier(fall, lag) for lag in (2, 3, 4))
    rain = rain_mm / (mean(months.rain_mm)[:, None] + 1) - 1
    columns = [fall, earlier(fall), earlier_falls, emptiness, rain, earlier(rain)]
    return np.asarray(np.nan_to_num(np.stack(columns, axis=2)).clip(-_LIMIT, _LIMIT))
