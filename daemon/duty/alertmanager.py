"""Requests to Alertmanager. Each says how its alarms stand now, so their order does not matter."""

from sqlite3 import Connection

import httpx

from daemon.duty.alarms import Alarm, find
from daemon.duty.outbox import Letter
from daemon.duty.routing import is_for
from daemon.duty.settings import Receiver
from daemon.duty.wording import headline
from daemon.times import iso
from stream_ops.units import MINUTE, WEEK
from stream_ops.vocabulary import LEVELS, ORANGE

STANDS_S = WEEK
"""Far longer than the refresh: a dead daemon must not look like a slope that has calmed."""
SKEW_S = 5 * MINUTE
"""An end is dated back by this. Were it still ahead by Alertmanager's clock, however slightly,
Alertmanager would keep the later end that it already has, and ring for a week."""


def alerts_request(
    db: Connection, receiver: Receiver, letters: list[Letter], now: float
) -> httpx.Request:
    alarms = [alarm for letter in letters for alarm in find(db, "id = ?", letter.alarm)]
    alarms += [before for alarm in alarms for before in find(db, "id = ?", alarm.replaces)]
    own = {alarm.id: alarm for alarm in alarms if is_for(receiver, alarm)}
    return _post(receiver, "alerts", [_alert(alarm, now) for alarm in own.values()])


def silence_request(receiver: Receiver, letter: Letter, now: float) -> httpx.Request | None:
    """Silence one alarm. An escalation is another alarm, and is heard. None if it is too late."""
    ends = letter.until or now + STANDS_S
    silence = {
        "matchers": [{"name": "alarm", "value": letter.alarm, "isRegex": False}],
        "startsAt": iso(now - 1),
        "endsAt": iso(ends),
        "createdBy": "slopewatch",
        "comment": letter.words,
    }
    return _post(receiver, "silences", silence) if ends > now + 1 else None


def _alert(alarm: Alarm, now: float) -> dict[str, object]:
    alert = alarm.alert
    labels = {
        "alertname": "SlopeDrill" if alert.rule == "drill" else f"Slope{alert.kind.title()}",
        "alarm": alarm.id,
        "kind": alert.kind,
        "rule": alert.rule,
        "site": alert.site,
        "station": alert.station,
        # A drill is labelled red, so that it takes the route that red would.
        "level": "red" if alert.rule == "drill" else LEVELS[alarm.level],
        "severity": "critical" if alarm.urgency >= ORANGE else "warning",
    }
    annotations = {
        "summary": headline(alert),
        "description": " ".join(alert.reasons),
        "stations": ", ".join(alarm.stations),
        "failure_time": alert.failure_time,
        "acknowledged_by": alarm.acknowledged_by,
    }
    return {
        "labels": {name: value for name, value in labels.items() if value},
        "annotations": {name: value for name, value in annotations.items() if value},
        "startsAt": iso(alarm.opened),
        "endsAt": iso(_ends_at(alarm, now)),
    }


def _ends_at(alarm: Alarm, now: float) -> float:
    if alarm.ends is None:
        return now + STANDS_S
    return alarm.ends if alarm.ends > now else max(alarm.opened, min(alarm.ends, now - SKEW_S))


def _post(receiver: Receiver, path: str, body: object) -> httpx.Request:
    base = str(receiver.url).rstrip("/").removesuffix("/api/v2/alerts")
    headers = {"Authorization": f"Bearer {receiver.secret}"} if receiver.secret else {}
    return httpx.Request("POST", f"{base}/api/v2/{path}", json=body, headers=headers)
