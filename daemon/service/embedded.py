"""The embedded daemon: the intake, a clock that ticks it, and forecasting in its own thread."""

import logging
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from daemon.alerts import Alert, daemon_alert
from daemon.engine import Engine
from daemon.forecasting.forecaster import Forecasts
from daemon.forecasting.models import Models
from daemon.messages import Batch
from daemon.roster import Roster
from daemon.service import archive, saved_state
from daemon.service.counters import Counters
from daemon.service.database import Database
from daemon.service.forecasting import REGISTRY_POLL_S, STALLED_S, Forecasting, stall_alerts
from daemon.service.intake import Intake
from daemon.service.loops import Loop, stop_all
from daemon.service.status import StationStatus, engine_statuses, worst_stations
from daemon.service.ticks import TICK_S
from daemon.settings import Settings
from stream_ops.compiled import Array
from stream_ops.errors import UserError
from stream_ops.rows import INPUT

log = logging.getLogger(__name__)


class Daemon:
    def __init__(self, settings: Settings, clock: Callable[[], float] = time.time) -> None:
        self.settings, self.clock = settings, clock
        self.models = Models(settings.registry, settings.device)
        log.info("Forecasts run on %s", self.models.live.provider)
        self.counters = Counters()
        self.database = Database(settings.data_dir)
        self.roster = Roster(settings)
        with self.database.writing() as db:
            saved_state.load_names(db, self.roster)
        self.intake = Intake(
            settings,
            self.database,
            self.roster,
            self._took,
            clock,
            lambda: self.models.version,
        )
        self.forecasting = Forecasting(
            settings, self.database, self.roster, self.models, self._forecast
        )
        self.intake.engine.take(np.zeros(0, INPUT))  # Load the compiled loop before it is needed.
        self.alert_commits = 0
        """Goes up whenever there are new alerts to read."""
        self.ticked_at = self.forecast_at = clock()
        self._is_stalled = False
        self._polled_at = -REGISTRY_POLL_S
        self._forecasts = Loop("forecasts", self._forecast_some, REGISTRY_POLL_S)
        self._loops = [Loop("clock", self.tick, TICK_S), self._forecasts]

    def start(self) -> None:
        self.ticked_at = self.forecast_at = self.clock()
        for loop in self._loops:
            loop.start()

    def stop(self) -> None:
        """Points not yet forecast are on disk, so hung inference need not be waited for."""
        stop_all(self._loops)
        self.database.close()

    def tick(self) -> None:
        self.intake.tick()
        now = self.ticked_at = self.clock()
        self._recover()
        is_stalled = now - self.forecast_at > STALLED_S
        if alerts := stall_alerts(self._is_stalled, is_stalled, now):
            self.report(alerts)
            self._is_stalled = is_stalled

    def switch(self, settings: Settings) -> None:
        self.intake.switch(settings)
        self.settings = self.forecasting.settings = settings

    def submit(self, message: dict[str, object]) -> None:
        """Take an operator's entry."""
        for rejection in self.intake.accept("entry", [(1, message)], sender="operator").rejected:
            raise UserError(rejection.reason)

    def raises(self, rule: str) -> bool:
        return True

    def report(self, alerts: list[Alert]) -> None:
        """Raise alerts about the daemon itself."""
        with self.database.writing() as db:
            archive.add_alerts(db, alerts)
        self._raised(alerts)

    def problem(self) -> str | None:
        """None while the daemon can store readings and watch for silence. That needs no model."""
        if failure := self.database.failure:
            return f"readings are refused, as the archive cannot be written: {failure}"
        is_stalled = self.clock() - self.ticked_at > STALLED_S
        return "the daemon is not evaluating; see its log" if is_stalled else None

    def statuses(self, limit: int) -> Iterator[StationStatus]:
        with self.intake.lock:
            return self._statuses(worst_stations(self.intake.engine, limit))

    def status_of(self, station: int) -> StationStatus:
        with self.intake.lock:
            self.intake.engine.follow_roster()
            return next(self._statuses(np.array([station])))

    def engines(self) -> list[Engine]:
        return [self.intake.engine]

    def forecast_backlog(self) -> int:
        with self.database.reading() as db:
            return int(db.execute("SELECT count(*) FROM pending").fetchone()[0])

    def _statuses(self, numbers: Array) -> Iterator[StationStatus]:
        outlooks = self.forecasting.forecaster.state["outlook"]
        return engine_statuses(self.intake.engine, outlooks, numbers, self.clock())

    def _forecast_some(self) -> bool:
        if time.monotonic() - self._polled_at >= REGISTRY_POLL_S:
            self._polled_at = time.monotonic()
            self.forecasting.follow_registry(self.clock())
        had_points = self.forecasting.work()
        self.forecast_at = self.clock()
        return had_points

    def _took(self, batch: Batch, judged: Array, alerts: list[Alert]) -> None:
        self.counters.count_batch(batch, judged)
        self._forecasts.wake()
        self._raised(alerts)
        with suppress(sqlite3.Error):  # The batch is stored, whatever comes of this.
            self._recover()

    def _recover(self) -> None:
        if failure := self.database.recover():
            reason = (
                f"The archive could not be written: {failure}. It works again. "
                "Readings that were refused meanwhile must be sent again."
            )
            self.report([daemon_alert("archive_failed", reason, self.clock())])

    def _forecast(self, blocks: list[Forecasts], alerts: list[Alert]) -> None:
        self.counters.forecasts.inc(sum(len(block.origin) for block in blocks))
        self._raised(alerts)

    def _raised(self, alerts: list[Alert]) -> None:
        self.alert_commits += bool(alerts)
        self.counters.count_alerts(alerts)
