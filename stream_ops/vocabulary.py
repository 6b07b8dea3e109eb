"""The levels, flags, rules and health conditions, as numbers for compiled code and as names.

The numbers are stored in state: add new ones at the end of their list.
"""

from typing import Literal, get_args

Kind = Literal["movement", "site", "unconfirmed", "outlook", "health"]
"""Of an alert."""

Level = Literal["green", "blue", "yellow", "orange", "red"]
LEVELS: tuple[Level, ...] = get_args(Level)
GREEN, BLUE, YELLOW, ORANGE, RED = range(5)

FLAGS = (
    "ok",
    "jump",
    "confirmed",
    "step",
    "rezero",
    "stuck",
    "late",
    "too_late",
    "spike",
    "duplicate",
    "conflict",
    "out_of_range",
    "error_code",
    "missing",
)
OK, JUMP, CONFIRMED, STEP, REZERO, STUCK, LATE, TOO_LATE, SPIKE = range(9)
DUPLICATE, CONFLICT, OUT_OF_RANGE, ERROR_CODE, MISSING = range(9, 14)

# Why a station stands at its level.
RULES = (
    "calm",
    "velocity",
    "tangent_angle",
    "acceleration",
    "step",
    "neighbours",
    "jump_then_silence",
    "withdrawn",
    "past_crossing",
    "minimum_level",
    "excluded",
    "entry",
)
BY_CALM, BY_VELOCITY, BY_TANGENT_ANGLE, BY_ACCELERATION, BY_STEP = range(5)
BY_NEIGHBOURS, BY_SILENCE, BY_WITHDRAWAL, BY_PAST_CROSSING = range(5, 9)
BY_MINIMUM, BY_EXCLUSION, BY_ENTRY = range(9, 12)

# Health is a set of bits. A condition lasts until it ends; a notice is told once.
HEALTH = (
    "silent",
    "stuck",
    "noisy",
    "jumpy",
    "possible_loss",
    "clock_wrong",
    "too_sparse",
    "rezeroed",
    "stepped_back",
    "conflict",
    "shared_fault",
    "unknown_station",
)
IS_SILENT, IS_STUCK, IS_NOISY, IS_JUMPY, IS_LOST, IS_AHEAD, IS_SPARSE = (1 << n for n in range(7))
WAS_REZEROED, STEPPED_BACK, HAD_CONFLICT, SHARED_FAULT, IS_UNKNOWN = (1 << n for n in range(7, 12))
NOTICES = WAS_REZEROED | STEPPED_BACK | HAD_CONFLICT | SHARED_FAULT | IS_UNKNOWN

# What a site's rain and reservoir can give notice of.
TRIGGERS = ("rain_intensity", "antecedent_rain", "drawdown", "rain_forecast")
INTENSE_RAIN, ANTECEDENT_RAIN, DRAWDOWN, FORECAST_RAIN = range(4)
