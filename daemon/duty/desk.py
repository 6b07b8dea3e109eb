"""The duty desk. It follows the archive's alerts, so the daemon and the console share it."""

import time
from collections.abc import Callable, Iterable
from typing import Protocol

from daemon.alerts import Alert, daemon_alert
from daemon.duty import outbox
from daemon.duty.alarms import open_alarms
from daemon.duty.courier import Courier
from daemon.duty.heartbeat import Pulse
from daemon.duty.routing import ALERTS_AT_A_TIME, reminders, route_new_alerts
from daemon.roster import Roster
from daemon.service.database import Database
from daemon.service.loops import Loop, stop_all
from daemon.service.status import StationStatus
from daemon.settings import Settings

POLL_S = 0.05
REMIND_S = 2.0
STALLED_S = FAILING_S = 60.0
"""A receiver that has failed for this long is reported to the others."""
FAILING = "receiver_failing"


class Host(Protocol):
    settings: Settings
    database: Database
    roster: Roster
    clock: Callable[[], float]

    @property
    def alert_commits(self) -> int: ...

    def status_of(self, station: int) -> StationStatus: ...

    def problem(self) -> str | None:
        """Why readings are not being evaluated, if they are not."""

    def raises(self, rule: str) -> bool:
        """Whether a trouble of this rule is the host's own, and not a worker's."""

    def submit(self, message: dict[str, object]) -> None: ...

    def report(self, alerts: list[Alert]) -> None: ...


class Desk:
    def __init__(self, host: Host, beside: Iterable[Loop] = ()) -> None:
        """The loops `beside` start and stop with its own."""
        self.host, self.pulse = host, Pulse()
        self.couriers: dict[str, Courier] = {}
        self._seen_commits, self._is_started = -1, False
        self._routed_at = now = host.clock()
        self._remind_at = now + REMIND_S
        self._courier_loops: dict[str, Loop] = {}
        self._loops = [Loop("duty", self.route, POLL_S), Loop("heartbeat", self.beat, 0.5), *beside]
        host.database.ensure_tables(__package__)
        with host.database.writing() as db:
            if not db.execute("SELECT 1 FROM duty_position").fetchone():
                db.execute("INSERT INTO duty_position VALUES (0, ?)", [now])
            troubles = [alarm.alert for alarm in open_alarms(db) if alarm.alert.site is None]
        standing = [each for each in troubles if host.raises(each.rule)]
        # A process forgets its own troubles when it stops, and raises those that last again.
        reason = "Restarted. If the trouble lasts, it will be raised again."
        host.report([daemon_alert(alert.rule, reason, now, active=False) for alert in standing])
        self._reported: list[str] = []
        self.switch(host.settings)

    def start(self) -> None:
        self._is_started = True
        for loop in (*self._loops, *self._courier_loops.values()):
            loop.start()

    def stop(self) -> None:
        stop_all([*self._loops, *self._courier_loops.values()])
        for courier in self.couriers.values():
            courier.close()

    def switch(self, settings: Settings) -> None:
        """What a receiver was owed stays in the outbox, should one of its name come back."""
        settings.check_secrets()
        host, couriers = self.host, {}
        for name, receiver in settings.receivers.items():
            courier = self.couriers.get(name) or Courier(name, receiver, host.database, host.clock)
            courier.receiver, couriers[name] = receiver, courier
        loops = {
            name: self._courier_loops.get(name) or Loop(name, courier.deliver, 0.25)
            for name, courier in couriers.items()
        }
        before, self.couriers, self._courier_loops = self._courier_loops, couriers, loops
        stop_all(loop for name, loop in before.items() if name not in loops)
        for name in loops.keys() - before.keys() if self._is_started else ():
            loops[name].start()

    def route(self) -> bool:
        """Queue what new alerts and the passing of time call for. Return whether more waits."""
        host = self.host
        now, commits = host.clock(), host.alert_commits
        if commits != self._seen_commits:
            with host.database.writing() as db:
                is_more = route_new_alerts(db, host.settings, now) == ALERTS_AT_A_TIME
            self.wake_couriers()
            self._routed_at = now
            if is_more:
                return True
            self._seen_commits = commits
        if now >= self._remind_at:
            self._remind(now)
            self._report_failing(now)
        self._routed_at = now
        return False

    def _remind(self, now: float) -> None:
        """With many alarms this is slow, so it takes no lock and a small share of the time."""
        began = time.thread_time()
        with self.host.database.reading() as db:
            due = [*reminders(db, self.host.settings, now)]
        if due:
            with self.host.database.writing() as db:
                for name, alarm, purpose in due:
                    outbox.queue(db, name, alarm, purpose, now)
            self.wake_couriers()
        self._remind_at = now + max(REMIND_S, 20 * (time.thread_time() - began))

    def wake_couriers(self) -> None:
        for loop in self._courier_loops.values():
            loop.wake()

    def beat(self) -> None:
        self.pulse.beat(self.host.settings.heartbeat, self.trouble(), self.host.clock())

    def trouble(self) -> str | None:
        """Why an alert might not reach its receivers now."""
        if self.host.clock() - self._routed_at > STALLED_S:
            return "alerts are not being routed; see the log"
        failing = (
            f"receiver {name}: {c.problem}" for name, c in self.couriers.items() if c.problem
        )
        return self.host.problem() or next(failing, None)

    def _report_failing(self, now: float) -> None:
        failing = [
            name
            for name, courier in self.couriers.items()
            if courier.failing_since is not None and now - courier.failing_since >= FAILING_S
        ]
        if failing != self._reported:
            reason = f"Alerts are not reaching {', '.join(failing)}; they are kept and retried."
            reason = reason if failing else "Alerts are reaching every receiver again."
            self.host.report([daemon_alert(FAILING, reason, now, active=bool(failing))])
            self._reported = failing
