"""A site's inputs exactly as the daemon took them: its ticks, entries and settings included.

A journal is JSON lines. The first names the site and the period. Each later one is a change of
`settings`, an input with its `kind`, or the value of a `channel`. Times are seconds since 1970.
"""

import heapq
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from sqlite3 import Connection
from typing import Any, NamedTuple

import numpy as np

from daemon.alerts import Alert
from daemon.messages import ChannelValue
from daemon.roster import Roster
from daemon.service import archive
from daemon.settings import Settings
from daemon.times import parse_time
from stream_ops.compiled import Array
from stream_ops.errors import UserError
from stream_ops.grid import FIRST_YEAR, LAST_YEAR
from stream_ops.rows import CHANNELS, INPUT, INPUT_KINDS
from stream_ops.units import DAY
from stream_ops.vocabulary import LEVELS

FORMAT_VERSION = 1
SUFFIX = ".journal"
EARLIEST_S = parse_time(f"{FIRST_YEAR}-01-01") - DAY
LATEST_S = parse_time(f"{LAST_YEAR}-12-31") + 2 * DAY
NUMBERS = ("time", "received", "minimum_level", "is_confirmed", *CHANNELS)
NEED_A_STATION = ("displacement", "position", "maintenance", "exclude", "include")


class Period(NamedTuple):
    start: float = -math.inf
    end: float = math.inf

    def holds(self, alert: Alert) -> bool:
        """By the sensor's time or by its arrival, since history may be loaded long after."""
        return any(self.start <= parse_time(t) <= self.end for t in (alert.time, alert.received))


@dataclass
class Stretch:
    """Inputs under one version of the settings."""

    settings: Settings
    rows: Array
    channels: list[tuple[ChannelValue, float]] = field(default_factory=list)
    """Each with when it was received."""


def write_journal(db: Connection, site: str, period: Period, until: float, path: Path) -> None:
    """From the site's first input, since a level depends on all that came before."""
    head = {"journal": FORMAT_VERSION, "site": site, "from": period.start, "to": period.end}
    values = db.execute(
        "SELECT received, time, station, channel, value FROM channel_values "
        "WHERE site = ? AND received <= ? ORDER BY rowid",
        [site, until],
    )
    keys = ("received", "time", "station", "channel", "value")
    channels = (dict(zip(keys, value, strict=True)) for value in values)
    with path.open("w", encoding="utf-8") as file:
        file.write(json.dumps(head) + "\n")
        for line in heapq.merge(_inputs(db, site, until), channels, key=lambda x: x["received"]):
            file.write(json.dumps(line) + "\n")


def _inputs(db: Connection, site: str, until: float) -> Iterator[dict[str, Any]]:
    in_force = None
    for version, kind, station, *numbers in db.execute(
        f"SELECT settings, kind, stations.name, {', '.join(NUMBERS)} FROM inputs "
        "LEFT JOIN stations ON stations.id = station "
        f"WHERE {archive.INPUTS_AT_SITE} AND received <= ?2 ORDER BY sequence, position",
        [site, until],
    ):
        given = {name: x for name, x in zip(NUMBERS, numbers, strict=True) if x is not None}
        if version != in_force:
            text = archive.settings_json(db, in_force := version)
            yield {"received": given["received"], "settings": json.loads(text)}
        yield {"kind": kind, "station": station, **given}


def read_journal(path: Path, roster: Roster) -> tuple[Period, list[Stretch]]:
    found: list[tuple[Stretch, list[tuple[Any, ...]]]] = []
    number = 1
    try:
        with path.open(encoding="utf-8") as file:
            head = json.loads(next(file, "{}"))
            if head["journal"] > FORMAT_VERSION:
                raise UserError(f"{path} has format {head['journal']}; this reads {FORMAT_VERSION}")
            site, period = (
                roster.site(_text(head["site"])),
                Period(float(head["from"]), float(head["to"])),
            )
            for number, line in enumerate(map(json.loads, file), start=2):  # noqa: B007
                if "settings" in line:
                    settings = Settings.model_validate(line["settings"])
                    found.append((Stretch(settings, np.zeros(0, INPUT)), []))
                elif "channel" in line:
                    place = head["site"], _station(line), _text(line["channel"])
                    value = ChannelValue(_time(line["time"]), *place, float(line["value"]))
                    found[-1][0].channels.append((value, _time(line["received"])))
                else:
                    found[-1][1].append(_row(line, site, roster))
            for stretch, rows in found:
                stretch.rows = np.array(rows, INPUT)
            return period, [stretch for stretch, _ in found]
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        cause = f"{type(error).__name__}: {error}"
        raise UserError(f"{path}, line {number}: not as `incident` wrote it ({cause})") from None


def _row(line: dict[str, Any], site: int, roster: Roster) -> tuple[Any, ...]:
    kind, name = INPUT_KINDS.index(line["kind"]), _station(line)
    if name is None and line["kind"] in NEED_A_STATION:
        raise ValueError(f"{line['kind']} needs a station")
    if line["minimum_level"] not in range(len(LEVELS)):
        raise ValueError("there is no such level")
    fields = {key: float(line[key]) for key in NUMBERS if key in line}
    fields |= {key: _time(line[key]) for key in ("time", "received")}
    station = -1 if name is None else roster.station(site, name)
    fields |= {"kind": kind, "site": site, "station": station, "then_tick": False}
    return tuple(fields.get(key, math.nan) for key in INPUT.names or ())


def _station(line: dict[str, Any]) -> str | None:
    return None if line["station"] is None else _text(line["station"])


def _text(given: Any) -> str:
    """Raises for what is not text, or cannot be written as UTF-8."""
    return str.encode(given).decode()


def _time(given: Any) -> float:
    if not EARLIEST_S <= given <= LATEST_S:
        raise ValueError(f"{given} is not a possible time")
    return float(given)
