"""Alarms: which alerts still stand, who has acknowledged them, and which are shelved."""

import json
from dataclasses import dataclass
from sqlite3 import Connection

from daemon.alerts import Alert
from stream_ops.units import HOUR
from stream_ops.vocabulary import HEALTH, LEVELS, NOTICES, ORANGE, RED, YELLOW

# These tell of a moment. No later alert ends them, so they end by themselves.
MOMENTARY = {
    *(name for bit, name in enumerate(HEALTH) if NOTICES >> bit & 1),
    *(
        "forecast",
        "failure_time",
        "drift",
        "gpu_fault",
        "broken_shadow",
        "missing_bundle",
        "entry_refused",
        "settings_refused",
        "drill",
        "archive_failed",
        "restored",
    ),
}
MOMENT_S = HOUR
SENSOR_GONE = ("silent", "possible_loss")


@dataclass
class Alarm:
    id: str
    topic: str
    level: int
    opened: float
    ends: float | None
    replaces: str | None
    stations: list[str]
    acknowledged_by: str | None
    alert: Alert

    @property
    def urgency(self) -> int:
        """Its level, but losing sight of a moving slope is as pressing as orange."""
        if self.alert.rule == "drill":
            return RED
        if not self.alert.active:
            return 0
        if self.alert.kind == "health":
            return max(self.level, ORANGE) if self.is_loss else min(self.level, YELLOW)
        return min(self.level, ORANGE) if self.alert.kind == "outlook" else self.level

    @property
    def is_loss(self) -> bool:
        is_blind = self.alert.rule == "not_evaluating"
        return is_blind or (self.alert.rule in SENSOR_GONE and self.level >= YELLOW)


def topic_of(kind: str, site: str | None, station: str | None, about: str = "") -> str:
    return json.dumps([kind, site, station, about])


def raise_alarm(db: Connection, alert: Alert, now: float) -> Alarm:
    """Record a live alert, which ends the alarm that stood on its topic."""
    about = (alert.channel or alert.rule) if alert.kind in ("health", "outlook") else ""
    station = None if alert.kind == "health" else alert.station
    topic = topic_of(alert.kind, alert.site, station, about)
    level, stations = LEVELS.index(alert.level), alert.stations or []
    ends = now + MOMENT_S if alert.rule in MOMENTARY else None
    alarm = Alarm(
        alert.id, topic, level, now, ends if alert.active else now, None, stations, None, alert
    )

    for before in find(db, "topic = ? AND ends IS NULL", topic):
        others = [name for name in before.stations if name not in stations]
        alarm.replaces = before.id
        if others and not alert.active:
            # Some of its stations have recovered, and it stands for the rest.
            db.execute(
                "UPDATE alarms SET stations = ? WHERE id = ?", [json.dumps(others), before.id]
            )
            continue
        db.execute("UPDATE alarms SET ends = ? WHERE id = ?", [now, before.id])
        if others:
            alarm.stations, alarm.level = sorted(others + stations), max(level, before.level)
        elif level < before.level:
            alarm.acknowledged_by = before.acknowledged_by
    db.execute(
        "INSERT INTO alarms VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [
            *(alarm.id, topic, alert.site, alert.station, alarm.level, now, alarm.ends),
            *(alarm.replaces, json.dumps(alarm.stations), alarm.acknowledged_by),
            alert.model_dump_json(),
        ],
    )
    return alarm


def find(db: Connection, condition: str, *values: object) -> list[Alarm]:
    found = db.execute(
        "SELECT id, topic, level, opened, ends, replaces, stations, acknowledged_by, event "
        f"FROM alarms WHERE {condition}",
        values,
    )
    return [
        Alarm(
            name,
            topic,
            level,
            opened,
            ends,
            replaces,
            json.loads(stations),
            by,
            Alert.model_validate_json(event),
        )
        for name, topic, level, opened, ends, replaces, stations, by, event in found
    ]


def open_alarms(db: Connection, site: str | None = None, station: str | None = None) -> list[Alarm]:
    """Most urgent first: of the network, of a site, or of one station."""
    found = find(db, "ends IS NULL AND site = ?", site) if site else find(db, "ends IS NULL")
    own = [a for a in found if station is None or station in (a.alert.station, *a.stations)]
    return sorted(own, key=lambda alarm: (-alarm.urgency, alarm.opened))


def latest_on(db: Connection, topic: str) -> Alarm | None:
    found = find(db, "topic = ? ORDER BY ends IS NULL DESC, rowid DESC LIMIT 1", topic)
    return found[0] if found else None


def shelved_until(db: Connection, alarm: Alarm, now: float) -> float | None:
    """A shelf holds a topic at the level that it had. Anything higher breaks through."""
    found = db.execute(
        "SELECT until FROM shelves WHERE topic = ? AND level >= ? AND until > ?",
        [alarm.topic, alarm.level, now],
    ).fetchone()
    return float(found[0]) if found else None
