"""Checking messages, from any source, into the engine's input rows.

A bad message is set aside with its reason and harms no other.
"""

import difflib
import json
import math
from array import array
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np

from daemon.entries import Entered, from_message
from daemon.roster import Roster
from daemon.settings import Settings
from daemon.times import how_long, parse_time
from stream_ops import rows
from stream_ops.compiled import Array
from stream_ops.rows import CHANNELS, INPUT
from stream_ops.units import HOUR
from stream_ops.vocabulary import LEVELS

LONGEST_NAME = 200
MOST_FIELDS = 200
FURTHEST_AHEAD_H = 5 * 366 * 24
MOST_MESSAGES = 10_000
"""In one request or record."""
NO_VALUE = {"na", "n/a", "#n/a", "null", "none", "-", "--"}
SLOTS = {name: slot for slot, name in enumerate(CHANNELS)}
TEXT_FIELDS = ("site", "station", "time", "valid_time", "maintenance")
PACKED = ("kind", "site", "station", "time", *CHANNELS)

Sender = Literal["logger", "source", "operator"]
"""A logger's token brings only readings. A source may note maintenance, which lowers neither
orange nor red. Only an operator makes entries."""

_READING = {
    "type": "object",
    "required": ["site", "time"],
    "properties": {
        "site": {"type": "string"},
        "station": {"type": "string"},
        "time": {"type": "string", "description": "ISO 8601; in the site's zone if it has none."},
        **{name: {"type": ["number", "null"]} for name in CHANNELS},
        "valid_time": {"type": "string", "description": "In place of ahead_h: ISO 8601."},
        "maintenance": {"type": "string", "description": "A note that the sensor was worked on."},
    },
    "additionalProperties": {"description": "A number is kept as another channel."},
}
READINGS_SCHEMA = {
    "oneOf": [_READING, {"type": "array", "items": _READING, "maxItems": MOST_MESSAGES}]
}


class Unreadable(NamedTuple):
    """Stands for a message that its source could not even split into fields."""

    reason: str
    text: str


class Rejection(NamedTuple):
    source: str
    line: int
    reason: str
    text: str


class ChannelValue(NamedTuple):
    time: float
    site: str
    station: str | None
    channel: str
    value: float


@dataclass(frozen=True)
class Batch:
    rows: Array
    channels: list[ChannelValue]
    entries: list[Entered]
    rejected: list[Rejection]
    accepted: int


class Decoder:
    """Collects messages into one batch. `now` is when they were received."""

    def __init__(self, settings: Settings, roster: Roster, now: float) -> None:
        self._settings, self._roster, self._now = settings, roster, now
        self._tolerance_s = settings.clock_tolerance.seconds
        self._latest = now + self._tolerance_s
        self._zones: dict[str, str] = {}
        self._packed = array("d")
        self._channels: list[ChannelValue] = []
        self._entries: list[Entered] = []
        self._entry_rows: list[int] = []
        self._rejected: list[Rejection] = []
        self._accepted = 0
        self._arrivals: list[tuple[int, float]] = []
        """The first row of each, and when it was received."""

    def add_all(
        self, source: str, messages: Iterable[tuple[int, object]], sender: Sender = "source"
    ) -> None:
        """Take messages, each with its line number or its place in an array."""
        for line, message in messages:
            try:
                problem = self._add(message, sender)
                self._accepted += 1
            except ValueError as error:
                problem = str(error)
            if problem:
                self._rejected.append(Rejection(source, line, problem, _as_text(message)))

    def add_arrival(
        self, source: str, messages: Iterable[tuple[int, object]], received: float, sender: Sender
    ) -> tuple[list[ChannelValue], list[Entered], list[Rejection]]:
        """Take messages that came together, such as one Kafka record's, as a batch of their own.

        They stay behind all earlier arrivals. Returns what they hold besides rows.
        """
        self._now, self._latest = received, received + self._tolerance_s
        self._arrivals.append((len(self._packed) // len(PACKED), received))
        values, entries, rejected = len(self._channels), len(self._entries), len(self._rejected)
        self.add_all(source, messages, sender)
        return (
            _in_order(self._channels[values:]),
            self._entries[entries:],
            self._rejected[rejected:],
        )

    def batch(self, received: float | None) -> Batch:
        """The rows in time order. With `received` None, each came at its own time or arrival."""
        packed = np.frombuffer(self._packed).reshape(-1, len(PACKED))
        kinds, times, numbers = packed[:, 0], packed[:, 3], np.arange(len(packed))
        starts, nows = np.array(self._arrivals or [(0, self._now)]).T
        arrival = np.searchsorted(starts, numbers, side="right") - 1
        # A row from the future takes its turn where it was found, not where it claims to be.
        before = np.where(kinds == rows.AHEAD, starts[arrival].astype(int), numbers)
        turn = np.minimum(times[np.maximum.accumulate(before)], nows[arrival] + self._tolerance_s)
        # At one time, rain comes before the forecast that needs it, and an entry before the
        # reading that it explains.
        is_later = (kinds != rows.DRIVERS) & (kinds != rows.MAINTENANCE)
        order = np.lexsort((np.nan_to_num(packed[:, -1]), is_later, turn, arrival))
        inputs = np.zeros(len(order), INPUT)
        for column, name in enumerate(PACKED):
            inputs[name] = packed[order, column]
        for row, entry in zip(self._entry_rows, self._entries, strict=True):
            (place,) = np.flatnonzero(order == row)
            inputs["minimum_level"][place] = LEVELS.index(entry.level or "green")
            inputs["is_confirmed"][place] = entry.confirm
        own_times = nows[arrival] if self._arrivals else turn[order]
        inputs["received"] = own_times if received is None else received
        channels = _in_order(self._channels)
        return Batch(inputs, channels, self._entries, self._rejected, self._accepted)

    def _add(self, message: object, sender: Sender) -> str | None:
        """Raises ValueError to refuse the message. Returns the reason if only a part is refused."""
        if not isinstance(message, dict):
            raise ValueError(
                message.reason if isinstance(message, Unreadable) else "not a JSON object"
            )
        if len(message) > MOST_FIELDS:
            raise ValueError(f"more than {MOST_FIELDS} fields")
        site, station = _name(message, "site"), _name(message, "station")
        if site is None:
            raise ValueError("site is missing")
        time = self._time(message.get("time"), site)
        if "entry" in message and isinstance(message["entry"], dict):
            self._add_entry(message, time, sender)
            return None
        values, others, problem = _measurements(message)
        if values[-3] is not None or values[-2] is not None:
            try:
                values[-1] = self._ahead_h(message.get("valid_time"), values[-1], time, site)
            except ValueError as error:
                values[-3:], problem = [None] * 3, f"{error}; the rest was used"
                if not others and all(value is None for value in values):
                    raise
        kind = _kind(values)
        note = message.get("maintenance")
        if note and sender == "logger":
            note, problem = None, "a logger's token cannot enter maintenance; the rest was used"
        if station is None and (kind != rows.DRIVERS or note):
            raise ValueError("station is missing, and this is not only rain or reservoir level")

        site_number, number = self._roster.site(site), -1
        if station is not None and (kind != rows.DRIVERS or note):
            number = self._roster.station(site_number, station)
        numbers = [math.nan if value is None else value for value in values]
        if time > self._latest:
            self._packed.extend((rows.AHEAD, site_number, number, time, *numbers))
            ahead = how_long(time - self._now)
            raise ValueError(f"time {message['time']} is {ahead} in the future; check the clock")
        if note and station is not None:
            self._enter(Entered(time, site, station, "maintenance", "", str(note)))
        if kind == rows.POSITION and values[3] is None:
            numbers[3] = 0.0
        self._packed.extend((kind, site_number, number, time, *numbers))
        for channel, value in others:
            self._channels.append(ChannelValue(time, site, station, channel, value))
        return problem

    def _ahead_h(self, valid: object, ahead_h: float | None, issued: float, site: str) -> float:
        """For a rain forecast or a reservoir plan, the last channels before `ahead_h`."""
        if valid is not None and valid != "":
            try:
                ahead_h = (self._time(valid, site) - issued) / HOUR
            except ValueError as error:
                raise ValueError(f"valid_time: {str(error).removeprefix('time ')}") from None
        if ahead_h is None:
            raise ValueError("a rain forecast or reservoir plan needs valid_time or ahead_h")
        if not 0 < ahead_h <= FURTHEST_AHEAD_H:
            raise ValueError(
                "valid_time must be after time, which is when it was issued, and within five years"
            )
        return ahead_h

    def _add_entry(self, message: dict[str, Any], time: float, sender: Sender) -> None:
        if sender != "operator":
            raise ValueError("only an operator can make an entry; use POST /entries")
        if message.keys() & SLOTS.keys():
            raise ValueError("an entry cannot also hold a reading")
        self._enter(Entered.of(from_message(message), time, _name(message, "token")))

    def _enter(self, entry: Entered) -> None:
        site = self._roster.site(entry.site)
        station = -1 if entry.station is None else self._roster.station(site, entry.station)
        self._entry_rows.append(len(self._packed) // len(PACKED))
        self._entries.append(entry)
        self._packed.extend((rows.INPUT_KINDS.index(entry.action), site, station, entry.time))
        self._packed.extend([math.nan] * len(CHANNELS))

    def _time(self, text: object, site: str) -> float:
        if text is None or text == "":
            raise ValueError("time is missing")
        if not isinstance(text, str):
            raise ValueError(f"time {text!r} must be ISO 8601 text such as 2024-07-01T06:00:00Z")
        if site not in self._zones:
            self._zones[site] = self._settings.site(site).zone
        return parse_time(text, self._zones[site])


def site_of(message: object) -> str | None:
    """The site that the decoder would take the message for, if any."""
    try:
        return _name(message, "site") if isinstance(message, dict) else None
    except ValueError:
        return None


def _in_order(values: list[ChannelValue]) -> list[ChannelValue]:
    return sorted(values, key=lambda value: value.time) if values else values


def _as_text(message: object) -> str:
    if isinstance(message, Unreadable):
        return message.text
    return json.dumps(message, ensure_ascii=False)


def _name(message: Mapping[str, object], field: str) -> str | None:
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


def _measurements(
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


def _kind(values: list[float | None]) -> int:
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
