"""Who is told of which alarm, and when they are told again."""

from collections.abc import Iterator
from sqlite3 import Connection

from daemon.alerts import Alert
from daemon.duty import outbox
from daemon.duty.alarms import Alarm, open_alarms, raise_alarm, shelved_until
from daemon.duty.settings import DutySettings, Receiver
from daemon.service.archive import alerts_after
from daemon.times import parse_time
from stream_ops.units import MINUTE
from stream_ops.vocabulary import LEVELS, ORANGE

ALERTS_AT_A_TIME = 5_000
REFRESH_S = MINUTE
"""Alertmanager keeps alerts only in memory, so those that stand are sent again this often."""


def is_for(receiver: Receiver, alarm: Alarm) -> bool:
    alert = alarm.alert
    if not alert.active or (alert.site is not None and not receiver.covers(alert.site)):
        return False
    if alert.rule == "drill":
        return receiver.hears_red_at(str(alert.site))
    least = LEVELS.index(receiver.from_level)
    least = {"health": 0, "unconfirmed": max(least, ORANGE)}.get(alert.kind, least)
    return receiver.takes(alert.kind) and alarm.level >= least


def route_new_alerts(db: Connection, settings: DutySettings, now: float) -> int:
    """Turn the archive's new alerts into alarms and letters. Return how many were read."""
    cursor, began = db.execute("SELECT * FROM duty_position").fetchone()
    found = alerts_after(db, cursor, ALERTS_AT_A_TIME)
    for _, event in found:
        alert = Alert.model_validate_json(event)
        if alert.historical:
            continue
        alarm = raise_alarm(db, alert, now)
        # A new console first reads alerts from before its time. Those that still stand are
        # sent by `reminders`, and the rest are over.
        if parse_time(alert.received) >= began - MINUTE:
            _send(db, settings, alarm, now)
    if found:
        db.execute("UPDATE duty_position SET cursor = ?", [found[-1][0]])
    return len(found)


def reminders(
    db: Connection, settings: DutySettings, now: float
) -> Iterator[tuple[str, Alarm, outbox.Purpose]]:
    """What is unacknowledged and due again, and what a shelf or a missing receiver held back."""
    repeat_s = settings.repeat.seconds
    owed = {*db.execute("SELECT alarm, receiver FROM outbox")}
    for alarm in open_alarms(db) if settings.receivers else ():
        last = heard_by(db, alarm.id)
        is_shelved = shelved_until(db, alarm, now) is not None
        is_unanswered = alarm.urgency >= ORANGE and not (alarm.acknowledged_by or is_shelved)
        for name, receiver in settings.receivers.items():
            if (alarm.id, name) in owed or not is_for(receiver, alarm):
                continue
            if name not in last:
                if receiver.type == "cap" or not is_shelved:
                    yield name, alarm, "alert"
            elif receiver.type == "alertmanager" and now - last[name] >= REFRESH_S:
                yield name, alarm, "refresh"
            elif receiver.type == "webhook" and is_unanswered and now - last[name] >= repeat_s:
                yield name, alarm, "repeat"


def heard_by(db: Connection, alarm: str | None) -> dict[str, float]:
    return dict(db.execute("SELECT receiver, time FROM last_queued WHERE alarm = ?", [alarm]))


def _send(db: Connection, settings: DutySettings, alarm: Alarm, now: float) -> None:
    heard_before, shelf_ends = heard_by(db, alarm.replaces), shelved_until(db, alarm, now)
    for name, receiver in settings.receivers.items():
        is_wanted = is_for(receiver, alarm)
        if not (is_wanted or name in heard_before):
            continue
        if receiver.type == "cap" and not is_wanted and alarm.alert.kind == "site":
            outbox.log_delivery(db, name, alarm.id, "alert", now, "withheld: a person must clear")
        elif receiver.type == "webhook" and shelf_ends and is_wanted:
            outbox.log_delivery(db, name, alarm.id, "alert", now, "withheld: shelved")
        else:
            outbox.queue(db, name, alarm, "alert", now)
            if receiver.type == "cap":
                outbox.keep_in_order(db, name, alarm.topic)
        if receiver.type == "alertmanager" and is_wanted and (shelf_ends or alarm.acknowledged_by):
            words = "Shelved." if shelf_ends else f"Acknowledged by {alarm.acknowledged_by}."
            outbox.queue(db, name, alarm, "silence", now, words, shelf_ends)
