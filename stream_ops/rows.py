"""The rows that go into the watch, and those that come out of it."""

from typing import NamedTuple

import numpy as np

from stream_ops.compiled import Array, Record, inner
from stream_ops.state import JUMP_STATE, MOTION, STEP_STATE

ENTRY_KINDS = ("maintenance", "minimum_level", "exclude", "include", "drill")
INPUT_KINDS = ("drivers", "displacement", "position", "ahead", "tick", "catch_up", *ENTRY_KINDS)
DRIVERS, DISPLACEMENT, POSITION, AHEAD, TICK, CATCH_UP = range(6)
MAINTENANCE, MINIMUM_LEVEL, EXCLUDE, INCLUDE, DRILL = range(6, 11)
CHANNELS = (
    "displacement_mm",
    "north_mm",
    "east_mm",
    "up_mm",
    "rainfall_mm",
    "rainfall_total_mm",
    "reservoir_level_m",
    "rainfall_forecast_mm",
    "reservoir_plan_m",
    "ahead_h",  # From the row's time, when they were issued, to the time that those two are for.
)

INPUT = np.dtype(
    [
        ("kind", "i4"),
        ("site", "i8"),
        ("station", "i8"),  # -1 where there is none.
        ("then_tick", "?"),  # No more is coming for this site at this moment.
        ("minimum_level", "u1"),
        ("is_confirmed", "?"),  # An entry that may lower orange or red.
        ("time", "f8"),
        ("received", "f8"),
        *((name, "f8") for name in CHANNELS),  # NaN where absent.
    ],
    align=True,
)

# One per input. The displacement fields mean something only for a displacement or a position.
JUDGED = np.dtype(
    [
        ("flag", "u1"),
        ("level", "u1"),
        ("raw_mm", "f8"),
        ("clean_mm", "f8"),
        ("offset_mm", "f8"),
        ("velocity_mm_per_day", "f8"),
        ("failure_time", "f8"),
    ],
    align=True,
)

# What subscribers should hear, with the figures to word it from.
ON_LEVEL, ON_SITE, ON_JUMP, ON_FAILURE_TIME, ON_HEALTH, ON_TRIGGER, ON_ENTRY = range(7)
EVENT = np.dtype(
    [
        ("row", "i8"),
        ("topic", "i8"),
        ("rule", "i8"),  # A rule, a health bit, a trigger or an input kind, by topic.
        ("site", "i8"),
        ("station", "i8"),
        ("time", "f8"),
        ("value", "i8"),
        ("previous", "i8"),
        ("historical", "?"),
        ("is_catch_up", "?"),
        ("level", "i8"),
        ("figure", "f8"),
        ("span_s", "f8"),
        ("agreeing", "i8"),
        ("awaited", "i8"),
        ("reporting", "i8"),
        ("last_time", "f8"),
        ("motion", MOTION),
        ("cause", MOTION),
        ("failure", MOTION),
        ("jump", JUMP_STATE),
        ("step", STEP_STATE),
    ],
    align=True,
)

# What the grid is built from.
VALUE, PLACEHOLDER, ADVANCE, SHIFT, RAIN, RESERVOIR, RAIN_FORECAST, RESERVOIR_PLAN = range(8)
POINT = np.dtype(
    [
        ("kind", "u1"),
        ("level", "u1"),
        ("is_old", "?"),
        ("is_sparse", "?"),
        ("site", "i4"),
        ("station", "i4"),
        ("row", "i4"),
        ("time", "f8"),
        ("received", "f8"),
        ("value", "f8"),
        ("offset_mm", "f8"),
        # Of a rain total, between readings, or ahead to a forecast value. 0 if it is not known.
        ("span_s", "f4"),
        ("jump_mm", "f4"),
        ("noise_mm", "f4"),
        ("velocity_mm_per_day", "f4"),
    ],
    align=True,
)

COUNTS = np.dtype([("row", "i8"), ("events", "i8"), ("points", "i8")], align=True)


def is_displacement(inputs: Array) -> Array:
    mask: Array = (inputs["kind"] == DISPLACEMENT) | (inputs["kind"] == POSITION)
    return mask


class Log(NamedTuple):
    """Where the watch writes. `counts[0]` says how far it has got."""

    counts: Array
    events: Array
    points: Array


@inner
def add_point(log: Log, kind: int, row: Record, time: float, value: float) -> Record:
    counts = log.counts[0]
    point = log.points[counts.points]
    counts.points += 1
    point.kind, point.row, point.site, point.station = kind, counts.row, row.site, row.station
    point.time, point.received, point.value = time, row.received, value
    return point
