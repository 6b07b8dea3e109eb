"""Checking messages, from any source, into the engine's input rows.

A bad message is set aside with its reason and harms no other.
"""

import json
import math
from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from daemon.entries import Entered, from_message
from daemon.fields import SLOTS, kind_of, measurements, name_in
from daemon.roster import Roster
from daemon.settings import Settings
from daemon.times import how_long, parse_time
from stream_ops import rows
from stream_ops.compiled import Array
from stream_ops.rows import CHANNELS, INPUT
from stream_ops.units import HOUR
from stream_ops.vocabulary import LEVELS

MOST_FIELDS = 200
FURTHEST_AHEAD_H = 5 * 366 * 24
MOST_MESSAGES = 10_000
"""In one request or record."""
PACKED = ("kind", "site", "station", "time", "received", *CHANNELS)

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
        self._turn = math.inf
        """The time of the last row that was not from the future."""
        self._start_batch()

    def _start_batch(self) -> None:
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
        self._now, self._latest, self._turn = received, received + self._tolerance_s, math.inf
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
        inputs = np.zeros(len(packed), INPUT)
        for name, column in zip(PACKED, packed.T, strict=True):
            inputs[name] = column
        for row, entry in zip(self._entry_rows, self._entries, strict=True):
            inputs["minimum_level"][row] = LEVELS.index(entry.level or "green")
            inputs["is_confirmed"][row] = entry.confirm
        starts, nows = np.array(self._arrivals or [(0, self._now)]).T
        arrival = np.searchsorted(starts, np.arange(len(inputs)), side="right") - 1
        inputs = in_turn(inputs, arrival)
        if received is not None or self._arrivals:
            inputs["received"] = nows[arrival] if received is None else received
        channels = _in_order(self._channels)
        return Batch(inputs, channels, self._entries, self._rejected, self._accepted)

    def drain(self) -> Batch:
        """What has come since the last call, each row received at its own time."""
        batch = self.batch(received=None)
        self._start_batch()
        return batch

    def _add(self, message: object, sender: Sender) -> str | None:
        """Raises ValueError to refuse the message. Returns the reason if only a part is refused."""
        if not isinstance(message, dict):
            raise ValueError(
                message.reason if isinstance(message, Unreadable) else "not a JSON object"
            )
        if len(message) > MOST_FIELDS:
            raise ValueError(f"more than {MOST_FIELDS} fields")
        site, station = name_in(message, "site"), name_in(message, "station")
        if site is None:
            raise ValueError("site is missing")
        time = self._time(message.get("time"), site)
        if "entry" in message and isinstance(message["entry"], dict):
            self._add_entry(message, time, sender)
            return None
        values, others, problem = measurements(message)
        if values[-3] is not None or values[-2] is not None:
            try:
                values[-1] = self._ahead_h(message.get("valid_time"), values[-1], time, site)
            except ValueError as error:
                values[-3:], problem = [None] * 3, f"{error}; the rest was used"
                if not others and all(value is None for value in values):
                    raise
        kind = kind_of(values)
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
            self._pack(rows.AHEAD, site_number, number, time, numbers)
            ahead = how_long(time - self._now)
            raise ValueError(f"time {message['time']} is {ahead} in the future; check the clock")
        if note and station is not None:
            self._enter(Entered(time, site, station, "maintenance", "", str(note)))
        if kind == rows.POSITION and values[3] is None:
            numbers[3] = 0.0
        self._pack(kind, site_number, number, time, numbers)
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
        self._enter(Entered.of(from_message(message), time, name_in(message, "token")))

    def _enter(self, entry: Entered) -> None:
        site = self._roster.site(entry.site)
        station = -1 if entry.station is None else self._roster.station(site, entry.station)
        self._entry_rows.append(len(self._packed) // len(PACKED))
        self._entries.append(entry)
        kind = rows.INPUT_KINDS.index(entry.action)
        self._pack(kind, site, station, entry.time, [math.nan] * len(CHANNELS))

    def _pack(self, kind: int, site: int, station: int, time: float, numbers: list[float]) -> None:
        # A row from the future takes its turn where it was found, not where it claims to be.
        if kind != rows.AHEAD:
            self._turn = time
        turn = self._turn if self._turn < self._latest else self._latest
        self._packed.fromlist([kind, site, station, time, turn, *numbers])

    def _time(self, text: object, site: str) -> float:
        if text is None or text == "":
            raise ValueError("time is missing")
        if not isinstance(text, str):
            raise ValueError(f"time {text!r} must be ISO 8601 text such as 2024-07-01T06:00:00Z")
        return parse_time(text, self._zones.get(site) or self._zone(site))

    def _zone(self, site: str) -> str:
        return self._zones.setdefault(site, self._settings.site(site).zone)


def in_turn(inputs: Array, *arrival: Array) -> Array:
    """In the order of their receipt, within each `arrival`.

    At one time, rain comes before the forecast that needs it, an entry before the reading that it
    explains, and what is known ahead goes nearest first.
    """
    is_later = (inputs["kind"] != rows.DRIVERS) & (inputs["kind"] != rows.MAINTENANCE)
    keys = (np.nan_to_num(inputs["ahead_h"]), is_later, inputs["received"], *arrival)
    return inputs.take(np.lexsort(keys))


def site_of(message: object) -> str | None:
    """The site that the decoder would take the message for, if any."""
    try:
        return name_in(message, "site") if isinstance(message, dict) else None
    except ValueError:
        return None


def _in_order(values: list[ChannelValue]) -> list[ChannelValue]:
    return sorted(values, key=lambda value: value.time) if values else values


def _as_text(message: object) -> str:
    if isinstance(message, Unreadable):
        return message.text
    return json.dumps(message, ensure_ascii=False)
