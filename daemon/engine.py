"""The measuring half of the engine: inputs in; judged readings, alerts and grid points out.

It needs no model. Replay, the daemon and training all run it.
"""

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from daemon import reasons
from daemon.alerts import Alert, new_alert
from daemon.growth import grown
from daemon.limits import Limits
from daemon.roster import Roster
from daemon.settings import Settings
from daemon.times import iso
from stream_ops import rows
from stream_ops.announce import Network
from stream_ops.compiled import Array, Record
from stream_ops.state import SITE, STATION, blank_site, blank_station
from stream_ops.vocabulary import GREEN, HEALTH, RULES, TRIGGERS, YELLOW, Kind
from stream_ops.watch import EVENTS_PER_STATION, POINTS_PER_ROW, watch

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    judged: Array
    alerts: list[Alert]
    points: Array


class Engine:
    def __init__(self, settings: Settings, roster: Roster) -> None:
        self.roster = roster
        self.limits = Limits(settings, roster)
        self.state = {"station": np.zeros(0, STATION), "site": np.zeros(0, SITE)}
        self.blanks = {"station": blank_station(), "site": blank_site()}

    def switch(self, settings: Settings) -> None:
        """Go on under other settings. Levels and their timers stand."""
        limits = Limits(settings, self.roster)
        limits.follow_roster()
        self.limits = limits
        self.follow_roster()
        # Intervals may have changed, and stations may have been registered.
        self.state["site"]["due"] = -math.inf

    def follow_roster(self) -> None:
        self.limits.follow_roster()
        counts = {"station": self.limits.station_count, "site": self.limits.site_count}
        for part, count in counts.items():
            self.state[part] = grown(self.state[part], count, self.blanks[part])

    def take(self, inputs: Array) -> Outcome:
        """Take `rows.INPUT` rows in order."""
        self.follow_roster()
        limits = self.limits
        network = Network(self.state["station"], limits.stations, self.state["site"], limits.sites)
        judged = np.zeros(len(inputs), rows.JUDGED)
        counts = np.zeros(1, rows.COUNTS)
        room = EVENTS_PER_STATION * (limits.largest_site + 1)
        events, points = [np.zeros(0, rows.EVENT)], [np.zeros(0, rows.POINT)]
        while len(events) == 1 or counts["row"][0] < len(inputs):
            counts["events"] = counts["points"] = 0
            written = rows.Log(
                counts,
                np.zeros(room + min(len(inputs), 4096), rows.EVENT),
                np.zeros(4 * len(inputs) + POINTS_PER_ROW, rows.POINT),
            )
            watch(inputs, judged, tuple(network), tuple(written), room)
            events.append(written.events[: counts["events"][0]])
            points.append(written.points[: counts["points"][0]])
        alerts = [
            self._alert(group, float(inputs["received"][group[0]["row"]]))
            for group in _grouped(joined(events))
        ]
        return Outcome(judged, alerts, joined(points))

    def _alert(self, group: list[Record], received: float) -> Alert:
        event = group[0]
        topic, site_number = event["topic"], event["site"]
        names = [self.roster.stations[e["station"]][1] for e in group if e["station"] >= 0]
        station = names[0] if len(names) == 1 and topic != rows.ON_SITE else None
        level = max(member["level"] for member in group)
        levels = (event["value"], event["previous"])
        fields: dict[str, Any] = {}
        kind: Kind
        if topic == rows.ON_LEVEL:
            kind, fields = "movement", _motion_fields(event)
            rule = "current_state" if event["is_catch_up"] else RULES[event["rule"]]
        elif topic == rows.ON_SITE:
            kind, rule = "site", "worst_station" if names else "minimum_level"
        elif topic == rows.ON_JUMP:
            kind, rule = "unconfirmed", "jump"
        elif topic == rows.ON_FAILURE_TIME:
            kind, rule = "outlook", "failure_time"
            levels, fields = (level, level), _motion_fields(event)
        elif topic == rows.ON_TRIGGER:
            kind, rule = "outlook", TRIGGERS[event["rule"]]
            levels = (YELLOW, GREEN) if event["value"] else (GREEN, YELLOW)
        elif topic == rows.ON_ENTRY:
            kind, levels = "health", (level, level)
            rule = "drill" if event["rule"] == rows.DRILL else "entry_refused"
        else:
            kind, rule = "health", HEALTH[event["rule"]]
            levels, fields = (level, level), {"stations": names}
        try:
            said = reasons.for_event(event, names, level, self.limits)
        except (ValueError, OverflowError):
            # A figure that cannot be worded must not hold back this alert, or the input.
            log.exception("An alert could not be worded")
            said = [f"{kind}: {rule}."]
        sequences = self.state["site"]["sequence"]
        sequences[site_number] += 1
        return new_alert(
            kind,
            self.roster.sites[site_number],
            station,
            float(event["time"]),
            sequence=int(sequences[site_number]),
            levels=levels,
            received=received,
            reasons=said,
            rule=rule,
            active=bool(event["value"]),
            historical=bool(event["historical"]),
            **fields,
        )


def joined(parts: list[Array]) -> Array:
    """Concatenate records as bytes, which is quicker and keeps their layout."""
    return np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)


def _grouped(events: Array) -> Iterator[list[Record]]:
    """Health events that one tick raises on several stations make one alert."""
    groups: dict[object, list[Record]] = {}
    keys = events[["topic", "row", "rule", "value", "historical"]].tolist()
    for position, (event, key) in enumerate(zip(events, keys, strict=True)):
        groups.setdefault(key if key[0] == rows.ON_HEALTH else position, []).append(event)
    return iter(groups.values())


def _motion_fields(event: Record) -> dict[str, Any]:
    failure = event["failure"]
    fields: dict[str, Any] = {
        "velocity_mm_per_day": round(float(event["motion"]["velocity_mm_per_day"]), 3)
    }
    if not math.isnan(failure["failure_time"]):
        for name, field in (
            ("onset", "onset"),
            ("failure_time", "failure_time"),
            ("failure_earliest", "earliest"),
            ("failure_latest", "latest"),
        ):
            fields[name] = iso(round(failure[field]))
    return fields
