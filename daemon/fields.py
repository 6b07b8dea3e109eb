"""The names and numbers of one message. Each function raises ValueError to refuse it."""

import difflib
import math
from collections.abc import Mapping
from functools import lru_cache

from stream_ops import rows
from stream_ops.rows import CHANNELS

LONGEST_NAME = 200
NO_VALUE = {"na", "n/a", "#n/a", "null", "none", "-", "--"}
SLOTS = {name: slot for slot, name in enumerate(CHANNELS)}
TEXT_FIELDS = ("site", "station", "time", "valid_time", "maintenance")


def name_in(message: Mapping[str, object], field: str) -> str | None:
    value = message.get(field)
    if type(value) is not str:
        if value is None:
            return None
        if type(value) is not int:
            raise ValueError(f"{field} must be text")
        value = str(value)
    if len(value) > LONGEST_NAME:
        raise ValueError(f"{field} is longer than {LONGEST_NAME} characters")
    value = value.strip()
    if not value.isprintable() and any(character < " " for character in value):
        raise ValueError(f"{field} {value!r} has a control character")
    return value or None


def measurements(
    message: Mapping[str, object],
) -> tuple[list[float | None], list[tuple[str, float]], str | None]:
    """The known channels by slot, the other channels, and what is wrong with a driver."""
    values: list[float | None] = [None] * len(CHANNELS)
    others, problem = [], None
    for field, given in message.items():
        if given is None or given == "" or field in TEXT_FIELDS or not field:
            continue
        slot, number = SLOTS.get(field), _number(given)
        if slot is None:
            check_field_name(field)
            if number is not None and math.isfinite(number):
                others.append((field, number))
        elif number is None and slot < SLOTS["rainfall_mm"]:
            raise ValueError(f"{field} {given!r:.60} is not a number")
        elif number is None or (field.startswith("rain") and -900 < number < 0):
            # A fault in the gauge is no reason to lose the displacement beside it.
            problem = f"{field} {given!r:.60} is not a possible value; the rest was used"
        else:
            values[slot] = number
    return values, others, problem


def _number(given: object) -> float | None:
    if type(given) is float:
        return given
    try:
        if type(given) is int or (type(given) is str and "_" not in given):
            return float(given)
    except (ValueError, OverflowError):
        return math.nan if str(given).strip().lower() in NO_VALUE else None
    return None


def kind_of(values: list[float | None]) -> int:
    displacement, north, east, up = values[:4]
    if displacement is not None:
        return rows.DISPLACEMENT
    if north is None and east is None and up is None:
        return rows.DRIVERS
    if north is None or east is None:
        raise ValueError("a position needs both north_mm and east_mm")
    return rows.POSITION


@lru_cache(maxsize=1024)
def check_field_name(field: str) -> None:
    """A misspelt displacement, kept as another channel, would never raise an alert."""
    if len(field) > LONGEST_NAME:
        raise ValueError(f"a field name is longer than {LONGEST_NAME} characters")
    if field in SLOTS or field in TEXT_FIELDS:
        return
    lower = field.lower()
    alike = [name for name in CHANNELS if lower.rpartition("_")[0] == name.rpartition("_")[0]]
    alike += [name for name in CHANNELS if lower == name.rpartition("_")[0]]
    if nearest := alike or difflib.get_close_matches(lower, CHANNELS, n=1, cutoff=0.85):
        raise ValueError(f"{field!r} is not known; if it is {nearest[0]}, use that name and unit")
