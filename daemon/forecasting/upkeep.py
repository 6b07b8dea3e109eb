"""Looking after the models unattended: retraining on drift, and deciding a shadow's trial."""

import logging
import subprocess
from collections.abc import Iterable, Mapping

from daemon.alerts import Alert, daemon_alert
from daemon.forecasting.models import Models
from daemon.settings import Settings
from model_registry import trial
from model_registry.store import Registry
from stream_ops.compiled import Array
from stream_ops.errors import UserError
from stream_ops.units import DAY

log = logging.getLogger(__name__)

TALLY_EVERY_S = 60.0
RETRAIN_EVERY_S = DAY
MENDED = {"retraining_failed": "Retraining works again.", "trial_stuck": "The trial goes on."}


class Upkeep:
    """It may wait on the registry, so it runs beside inference and never beside the alerts."""

    def __init__(self, settings: Settings, models: Models) -> None:
        self.command, self._models = settings.retrain_command, models
        if self.command and not settings.registry:
            raise UserError("retrain_command needs a registry to publish to: set registry")
        self._registry = Registry(settings.registry) if settings.registry else None
        self._training: subprocess.Popen[bytes] | None = None
        self._has_drifted = False
        self._tallied_at = -TALLY_EVERY_S
        self._failing: set[str] = set()

    def note(self, alerts: Iterable[Alert]) -> None:
        self._has_drifted |= any(each.rule == "drift" and not each.historical for each in alerts)

    def attend(self, outlooks: Mapping[str, Array], now: float) -> list[Alert]:
        """`outlooks` are those of the stations in this process, by a name for each lot of them."""
        if self._registry is None:
            return []
        alerts = []
        try:
            alerts += self._retrain(self._registry, now)
        except (UserError, OSError) as error:
            alerts += self._fault("retraining_failed", f"Retraining did not start: {error}", now)
        if now - self._tallied_at >= TALLY_EVERY_S:
            self._tallied_at = now
            try:
                alerts += self._judge(self._registry, outlooks, now)
                alerts += self._fault("trial_stuck", None, now)
            except UserError as error:
                alerts += self._fault("trial_stuck", f"The shadow cannot be judged: {error}", now)
        return alerts

    def _retrain(self, registry: Registry, now: float) -> list[Alert]:
        has_drifted, self._has_drifted = self._has_drifted, False
        if self._training:
            if (status := self._training.poll()) is None:
                return []
            self._training = None
            failure = f"retrain_command ended with status {status}; see the log."
            return self._fault("retraining_failed", failure if status else None, now)
        is_wanted = has_drifted and self.command and not registry.shadow_version()
        if is_wanted and registry.claim_retraining(now, RETRAIN_EVERY_S):
            log.info("Forecasts have drifted, so retrain_command is run")
            self._training = subprocess.Popen(self.command, stdin=subprocess.DEVNULL)
        return []

    def _judge(self, registry: Registry, outlooks: Mapping[str, Array], now: float) -> list[Alert]:
        if not (shadow := self._models.shadow):
            return []
        version, contest = shadow.bundle.version, self._models.contest
        for holder, own in outlooks.items():
            registry.note_tally(holder, trial.tally_of(own["record"]["trial"], contest))
        standing = trial.standing_of(registry.tallies(), contest)
        if not standing or standing.origins < trial.TRIAL_ORIGINS:
            return []
        # Judged once: a shadow that was looked at again and again would in the end win by luck.
        shortfall = trial.shortfall(standing.pinball_ratio, standing.error_ratio)
        if not registry.end_trial(version, promote=shortfall is None):
            return []  # Another worker, or an operator, was first.
        outcome = f"is dismissed, as {shortfall}" if shortfall else "is promoted"
        reason = f"Shadow bundle {version} {outcome}: {standing}."
        log.info(reason)
        return [daemon_alert("trial_ended", reason, now, active=False)]

    def _fault(self, rule: str, failure: str | None, now: float) -> list[Alert]:
        if (rule in self._failing) == (failure is not None):
            return []
        self._failing ^= {rule}
        reason = failure or MENDED[rule]
        log.warning(reason)
        return [daemon_alert(rule, reason, now, active=failure is not None)]
