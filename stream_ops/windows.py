"""What a model sees at one forecast origin: the recent grid values of a station and its site."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from stream_ops.attributes import ATTRIBUTES
from stream_ops.compiled import Array
from stream_ops.habits import HABITS

WINDOW_STEPS = 60
"""Fifteen days at the default step. The last value is the origin's."""

CURVE_WEEKS = 53

KNOT_LEADS = (1, 2, 3, 4, 6, 8, 12, 18, 30, 72, 200, 1000)
"""The leads, in steps, at which models answer: close together where forecasts are most used."""

WINDOW = np.dtype(
    [
        ("site", "i4"),
        ("station", "i4"),
        ("curve", "i4"),  # Row of `Windows.curves`.
        ("point", "i8"),  # Row of the point that made this origin due.
        ("cell", "i8"),  # The origin's number on the grid; the next grid time is cell + 1.
        ("time", "f8"),  # Seconds since 1970, UTC.
        ("base_mm", "f8"),  # The cleaned displacement at the origin.
        # When the origin's reading is a jump that cannot yet be told from a fault, `base_mm` is
        # the value expected without it, and this is the reading less `base_mm`. Otherwise 0.
        ("jump_mm", "f4"),
        ("noise_mm", "f4"),  # Standard deviation of the sensor's noise, as known so far.
        # Less `base_mm`, oldest first. NaN before the record begins.
        ("displacement_mm", "f4", WINDOW_STEPS),
        # Total of the step that ends at each grid time. NaN where it is not known.
        ("rain_mm", "f4", WINDOW_STEPS),
        ("reservoir_m", "f4", WINDOW_STEPS),  # NaN where it is not known.
        # Known in advance, as users had sent them by the origin. NaN where they had not.
        ("rain_ahead_mm", "f4", len(KNOT_LEADS)),  # Forecast total from the origin to each knot.
        ("reservoir_ahead_m", "f4", len(KNOT_LEADS)),  # Planned level at each knot.
        ("attributes", "u1", len(ATTRIBUTES)),  # The site's class codes.
        ("filled", "u1", WINDOW_STEPS),  # 1 where a gap was filled or a jump left out.
        ("habits", HABITS),
    ],
    align=True,
)


@dataclass(frozen=True)
class Windows:
    """Origins on one grid, in the order in which they fell due."""

    step_s: float
    rows: Array
    """One `WINDOW` record per origin."""
    curves: Array
    """Weekly displacement over the year before, `CURVE_WEEKS` to a row, oldest first, less the
    newest. NaN for weeks without a reading. The origins of one station and week share a row."""
    sites: Sequence[str] = field(default=(), repr=False)
    """Names, by number."""
    stations: Sequence[tuple[int, str]] = field(default=(), repr=False)
    """The site's number and the station's name, by number."""

    def take(self, which: Array) -> "Windows":
        """Some of the origins, by mask or index."""
        index = np.flatnonzero(which) if which.dtype == bool else which
        return replace(self, rows=self.rows.take(index))


def blank_windows(step_s: float, count: int) -> Windows:
    """Windows in which nothing is known."""
    rows = np.zeros(count, WINDOW)
    for name in ("displacement_mm", "rain_mm", "reservoir_m", "rain_ahead_mm", "reservoir_ahead_m"):
        rows[name] = np.nan
    rows["curve"] = np.arange(count)
    return Windows(step_s, rows, np.full((count, CURVE_WEEKS), np.nan, np.float32))


def knots_for(leads: int) -> int:
    """How many of the knots it takes to reach this lead."""
    return bisect_left(KNOT_LEADS, leads) + 1
