"""The twelve candidate factors of the reservoir paper's Table 1, with nothing from the future."""

from typing import NamedTuple

import numpy as np

from stream_ops.compiled import Array
from stream_ops.monthly.months import LEADS, months_of, usual_levels_m, usual_rain_mm
from stream_ops.monthly.series import earlier
from stream_ops.monthly.trend import hodrick_prescott, smoothed_ahead
from stream_ops.windows import Windows

FACTORS = {
    "a1": "Reservoir level in the month forecast",
    "a2": "Reservoir level a month before",
    "a3": "Reservoir level two months before",
    "a4": "Change of level in the month forecast",
    "a5": "Change of level a month before",
    "a6": "Rain in the month forecast",
    "a7": "Rain a month before",
    "a8": "Rain in the two months before",
    "a9": "Rain in the month forecast and the one before",
    "a10": "Periodic displacement a month before",
    "a11": "Periodic displacement two months before",
    "a12": "Periodic displacement three months before",
}
TRIGGERS = 9
"""The first so many are triggers, and the rest are the slope's state."""
SEQUENCE_MONTHS = 4
"""Recurrent models read the factors of this many months. Static ones read the last."""


class Factors(NamedTuple):
    factors: Array
    """[n, SEQUENCE_MONTHS, 12]. The last month is the one forecast. NaN where unknown."""
    trend_mm: Array
    """[n, KNOTS]: the trend continued, less `base_mm`."""
    periodic_unit_mm: Array
    """[n, 1]: the unit of periodic displacement. Negative where readings fall."""


def factors_of(windows: Windows) -> Factors:
    """The filter sees only the window, and the coming month has its usual rain and level."""
    months = months_of(windows)
    trend_mm = hodrick_prescott(months.displacement_mm)
    periodic = (months.displacement_mm - trend_mm) / months.pace_mm
    factors = candidate_factors(
        np.hstack([months.level_m, usual_levels_m(months)[:, :1]]),
        np.hstack([months.rain_mm, usual_rain_mm(months)[:, :1]]),
        np.pad(periodic, ((0, 0), (0, 1))),
    )
    ahead_mm = months.start_mm + smoothed_ahead(trend_mm, LEADS)
    parts = (factors[:, -SEQUENCE_MONTHS:], months.way * ahead_mm, months.way * months.pace_mm)
    return Factors(*(part.astype(np.float32) for part in parts))


def candidate_factors(level_m: Array, rain_mm: Array, periodic: Array) -> Array:
    """From [n, months] to [n, months, 12]. No month's factors hold its own displacement."""
    change_m, rain_before_mm = level_m - earlier(level_m), earlier(rain_mm)
    reservoir = (level_m, earlier(level_m), earlier(level_m, 2), change_m, earlier(change_m))
    rain = (rain_mm, rain_before_mm, rain_before_mm + earlier(rain_mm, 2), rain_mm + rain_before_mm)
    return np.stack([*reservoir, *rain, *(earlier(periodic, lag) for lag in (1, 2, 3))], axis=2)
