"""Turning stored grid points into stored forecasts, behind the intake and at its own pace."""

from collections.abc import Callable

from daemon.alerts import Alert, daemon_alert
from daemon.forecasting.annexes import touched_by
from daemon.forecasting.forecaster import Forecaster, Forecasts
from daemon.forecasting.models import Models
from daemon.forecasting.upkeep import Upkeep
from daemon.provenance import stamp
from daemon.roster import Roster
from daemon.service import archive, saved_state
from daemon.service.database import Database
from daemon.settings import Settings

POINTS_AT_A_TIME = 8192
REGISTRY_POLL_S = 1.0
STALLED_S = 60.0


def stall_alerts(was_stalled: bool, is_stalled: bool, now: float) -> list[Alert]:
    if was_stalled == is_stalled:
        return []
    reason = "Forecasting has stalled; alerts go on." if is_stalled else "Forecasts are back."
    return [daemon_alert("forecasts_stalled", reason, now, active=is_stalled)]


class Forecasting:
    def __init__(
        self,
        settings: Settings,
        database: Database,
        roster: Roster,
        models: Models,
        on_commit: Callable[[list[Forecasts], list[Alert]], None],
    ) -> None:
        self.forecaster = Forecaster(settings, roster, models)
        self._database, self._models, self._on_commit = database, models, on_commit
        self.settings = self._in_force = settings
        self._upkeep = Upkeep(settings, models)
        self._recorded_bundle = ""
        self._is_ahead_of_disk = True
        self._match_disk()

    def follow_registry(self, now: float) -> None:
        self._upkeep.command = self.settings.retrain_command
        alerts = self._upkeep.attend({"embedded": self.forecaster.state["outlook"]}, now)
        alerts += self._models.follow_registry(now)
        version = self._models.version
        if alerts or version != self._recorded_bundle:
            with self._database.writing() as db:
                archive.add_alerts(db, alerts)
                archive.add_switch(db, now, "bundle", version)
            self._recorded_bundle = version
            self._on_commit([], alerts)

    def work(self) -> bool:
        """Forecast from the oldest pending points. Return whether there were any."""
        self._match_disk()
        with self._database.reading() as db:
            pending = saved_state.oldest_pending(db, POINTS_AT_A_TIME)
        if pending is None:
            return False
        last, version, points = pending
        self._is_ahead_of_disk = True
        self._follow_settings(version)
        blocks, alerts = self.forecaster.take(points)
        stamp(alerts, self._in_force, self._models.version)
        state = self.forecaster.state
        with self._database.writing() as db:
            for block in blocks:
                archive.add_forecasts(db, block)
            archive.add_alerts(db, alerts)
            for part, numbers in touched_by(points, state).items():
                saved_state.save_records(db, part, state[part], numbers.tolist())
            saved_state.drop_pending(db, last)
        self._is_ahead_of_disk = False
        self._upkeep.note(alerts)
        self._on_commit(blocks, alerts)
        return True

    def _follow_settings(self, version: str) -> None:
        """Points are forecast under the settings that judged them, however long they waited."""
        if version != self._in_force.version:
            with self._database.reading() as db:
                self._in_force = Settings.model_validate_json(archive.settings_json(db, version))
            self.forecaster.switch(self._in_force)

    def _match_disk(self) -> None:
        if self._is_ahead_of_disk:
            with self._database.reading() as db:
                for part, blank in self.forecaster.blanks.items():
                    self.forecaster.state[part] = saved_state.load_records(db, part, blank)
            self._is_ahead_of_disk = False
