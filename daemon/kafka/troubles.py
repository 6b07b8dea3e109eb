"""Workers' own health alarms, which a worker that was killed or restarted can no longer end.

So a worker keeps saying which of its troubles last, and the console's alarms follow that.
"""

from collections.abc import Callable, Iterable, Iterator
from sqlite3 import Connection
from typing import Literal

from pydantic_core import to_json
from typing_extensions import TypedDict

from daemon.alerts import Alert, daemon_alert
from daemon.duty.alarms import MOMENTARY, find, latest_on, topic_of
from daemon.kafka.records import Message
from daemon.times import iso, parse_time

ENDED = "No worker reports this any more. If the trouble returns, it will be raised again."


class Trouble(TypedDict):
    """On the journal topic, again and again while a worker's own health alert stands."""

    id: str
    kind: Literal["trouble"]
    time: str
    rule: str
    reason: str


class OwnTroubles:
    def __init__(self) -> None:
        self._standing: dict[str, Alert] = {}

    def note(self, alerts: Iterable[Alert]) -> None:
        for alert in alerts:
            if alert.site is None and alert.rule not in MOMENTARY:
                self._standing[alert.rule] = alert

    def messages(self, now: float) -> list[Message]:
        troubles = (
            Trouble(
                id=f"{a.id} {now}", kind="trouble", time=iso(now), rule=rule, reason=a.reasons[0]
            )
            for rule, a in self._standing.items()
            if a.active
        )
        return [Message(None, to_json(trouble)) for trouble in troubles]


class HeardTroubles:
    def __init__(self, patience_s: float, now: float) -> None:
        self._patience_s, self._began = patience_s, now
        self._latest: dict[str, tuple[float, Trouble]] = {}

    def note(self, trouble: Trouble, now: float) -> None:
        self._latest[trouble["rule"]] = now, trouble

    def corrections(
        self, db: Connection, is_consoles: Callable[[str], bool], now: float
    ) -> Iterator[Alert]:
        """End what no worker has, and raise again what one ended while another still has it."""
        since = now - self._patience_s
        lasting = {rule: each for rule, (heard, each) in [*self._latest.items()] if heard > since}
        for alarm in find(db, "ends IS NULL AND site IS NULL"):
            rule = alarm.alert.rule
            is_unheard = rule not in lasting and max(alarm.opened, self._began) < since
            if is_unheard and not is_consoles(rule):
                yield daemon_alert(rule, ENDED, now, active=False)
        for rule, trouble in lasting.items():
            last = latest_on(db, topic_of("health", None, None, rule))
            if last and last.ends and parse_time(last.alert.time) < parse_time(trouble["time"]):
                yield daemon_alert(rule, trouble["reason"], now)
