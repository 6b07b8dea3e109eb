"""What is remembered of a station and of a site, and the limits that they are judged by.

Each is one record in an array across the network. State is stored with its layout and read back by
field name, so a field may be added; it starts at the value that `blank_*` gives it.
"""

import numpy as np

from stream_ops.cadence import CADENCE
from stream_ops.compiled import Array
from stream_ops.gnss import TRACK
from stream_ops.history import HISTORY
from stream_ops.noise import NOISE, UNTRIED_MM
from stream_ops.vocabulary import LEVELS, TRIGGERS

MOST_HELD = 5
SEEN = 48
MOST_ERROR_CODES = 16

MOTION = np.dtype(
    [
        ("velocity_mm_per_day", "f8"),
        ("speed_mm_per_day", "f8"),  # The part of it that counts towards a level.
        ("window_s", "f8"),
        ("steady_mm_per_day", "f8"),
        ("tangent_angle_deg", "f8"),
        ("scales", "i8"),  # How many window lengths show acceleration.
        ("onset", "f8"),
        ("failure_time", "f8"),
        ("earliest", "f8"),
        ("latest", "f8"),
    ],
    align=True,
)

# Readings that left the expected range, kept out of the history until later ones explain them.
HELD = np.dtype(
    [("count", "i8"), *((name, "f8", MOST_HELD) for name in ("time", "value", "raw_mm"))],
    align=True,
)

# A jump that has been announced and is not yet settled.
JUMP_STATE = np.dtype(
    [
        ("level", "i8"),  # What its speed would mean; green when there is no such jump.
        ("time", "f8"),
        ("size_mm", "f8"),
        ("span_s", "f8"),
        ("outcome", "i8"),  # The flag that settled the last one.
        ("raised_level", "i8"),  # Raised by neighbours or silence, until it is settled.
        ("raised_by", "i8"),
    ],
    align=True,
)

# The latest lasting step.
STEP_STATE = np.dtype(
    [
        ("before", "f8"),
        ("time", "f8"),
        ("size_mm", "f8"),
        ("latest_mm", "f8"),  # The last part of it, if it came in several.
        ("latest_at", "f8"),
        ("is_corrected", "?"),  # It went into the offset, as a re-zero.
        ("is_waiting", "?"),  # It has not lasted long enough to count as movement.
        ("level", "i8"),
        ("calm_s", "f8"),
        ("returns", "i8"),  # How many steps have lately been undone by the next.
        ("returned_at", "f8"),
        ("returned_mm", "f8"),
    ],
    align=True,
)

# What subscribers last heard, in all and from alerts that were not historical.
TOLD = np.dtype([("ever", "i8"), ("live", "i8")], align=True)

STATION = np.dtype(
    [
        ("history", HISTORY),  # Of raw + offset_mm - steps_mm: the movement without its steps.
        ("offset_mm", "f8"),
        ("steps_mm", "f8"),
        ("stable_since", "f8"),
        ("noise", NOISE),
        ("track", TRACK),
        ("held", HELD),
        ("jump", JUMP_STATE),
        ("step", STEP_STATE),
        ("maintained_at", "f8"),  # Of an entry that the readings have not reached yet.
        ("maintenance_is_confirmed", "?"),
        ("is_excluded", "?"),
        ("minimum_level", "i8"),
        ("last_time", "f8"),
        ("last_raw_mm", "f8"),
        ("repeats", "i8"),
        ("seen_count", "i8"),
        ("seen_time", "f8", SEEN),
        ("seen_value", "f8", SEEN),
        ("sampling", CADENCE),
        ("arrivals", CADENCE),
        ("last_received", "f8"),
        ("motion", MOTION),
        ("failure", MOTION),  # The motion that gave the standing time of failure.
        ("cause", MOTION),  # The motion that last raised the measured level.
        ("level", "i8"),
        ("rule", "i8"),
        ("measured_level", "i8"),
        ("measured_rule", "i8"),
        ("wanted", MOTION),  # The latest reading's, kept for the next to confirm.
        ("wanted_level", "i8"),
        ("wanted_rule", "i8"),
        ("past_level", "i8"),  # The highest that the current run of late readings has shown.
        ("calm_s", "f8", len(LEVELS)),
        ("health", "i8"),
        ("health_figure", "f8"),  # The figure behind the latest notice.
        ("is_old", "?"),  # The latest reading was already history when it arrived.
        ("told_level", TOLD),
        ("told_jump", TOLD),
        ("told_health", TOLD),
        ("told_failure_time", "f8"),
        ("told_at", "f8"),
    ],
    align=True,
)

COUNTER = np.dtype(
    [
        ("time", "f8"),
        ("total_mm", "f8"),
        ("before_mm", "f8"),
        ("has_dropped", "?"),  # The last value was a drop, not yet explained.
        ("dropped_at_midnight", "?"),
        ("reset_at", "f8"),
        ("reset_from_mm", "f8"),  # 0 unless the last reset may yet prove a run of glitches.
        ("resets_daily", "?"),
    ],
    align=True,
)

COMING_STORM = np.dtype(
    [
        ("issued", "f8"),
        # The storm so far in that forecast, counted from its issue.
        ("start_s", "f8"),
        ("end_s", "f8"),
        ("total_mm", "f8"),
        ("until", "f8"),  # The latest time for which a forecast passed the threshold.
    ],
    align=True,
)
SITE = np.dtype(
    [
        ("rain", HISTORY),
        ("rain_cadence", CADENCE),
        ("counter", COUNTER),
        ("reservoir", HISTORY),
        ("trigger", "i8", len(TRIGGERS)),
        ("trigger_figure", "f8", len(TRIGGERS)),
        ("trigger_span_s", "f8", len(TRIGGERS)),
        ("told_trigger", TOLD, len(TRIGGERS)),
        ("coming_storm", COMING_STORM),
        ("told_level", TOLD),
        ("minimum_level", "i8"),
        ("clock", "f8"),
        ("due", "f8"),  # No tick before this can change anything.
        ("is_behind", "?"),  # Old readings have come, and the state they led to is not yet told.
        ("sequence", "i8"),
    ],
    align=True,
)

STATION_LIMITS = np.dtype(
    [
        ("site", "i8"),
        ("next_station", "i8"),  # Of the same site; -1 after the last.
        ("is_registered", "?"),  # The settings name it, so it is missed if it never reports.
        ("is_unknown", "?"),  # The settings name others, but not this one.
        ("velocity_mm_per_day", "f8", len(LEVELS)),
        ("is_users", "u1", len(LEVELS)),  # The threshold is the user's, not a default.
        ("accelerating_mm_per_day", "f8", len(LEVELS)),
        ("failure_within_s", "f8", len(LEVELS)),
        ("hysteresis", "f8"),
        ("hold_s", "f8"),
        ("lowest_mm", "f8"),
        ("highest_mm", "f8"),
        ("error_codes", "f8", MOST_ERROR_CODES),
        ("error_code_count", "i8"),
        ("noise_mm", "f8"),
        ("azimuth_deg", "f8"),
        ("interval_s", "f8"),  # 0 unless it is stated.
        ("step_s", "f8"),
    ],
    align=True,
)

SITE_LIMITS = np.dtype(
    [
        ("first_station", "i8"),
        ("utc_offset_s", "f8"),
        ("error_codes", "f8", MOST_ERROR_CODES),
        ("error_code_count", "i8"),
        ("rain_alpha", "f8"),
        ("rain_beta", "f8"),
        ("antecedent_mm", "f8"),
        ("antecedent_s", "f8"),
        ("drawdown_m_per_day", "f8"),
    ],
    align=True,
)


def blank_station() -> Array:
    station = np.zeros(1, STATION)
    station["history"]["merged_until"] = station["stable_since"] = -np.inf
    station["last_time"] = station["told_at"] = -np.inf
    station["step"]["time"] = station["step"]["returned_at"] = -np.inf
    station["maintained_at"] = station["noise"]["finest_mm"] = np.inf
    station["noise"]["sigma_mm"] = UNTRIED_MM
    station["last_raw_mm"] = station["last_received"] = station["told_failure_time"] = np.nan
    for name in ("onset", "failure_time", "earliest", "latest"):
        station["motion"][name] = station["failure"][name] = np.nan
    return station


def blank_site() -> Array:
    site = np.zeros(1, SITE)
    site["rain"]["merged_until"] = site["reservoir"]["merged_until"] = -np.inf
    site["coming_storm"]["issued"] = site["coming_storm"]["until"] = -np.inf
    site["counter"]["time"] = site["counter"]["reset_at"] = site["clock"] = site["due"] = -np.inf
    return site
