"""Which bundle serves: the registry's live ones while they are sound, else the last that were.

A shadow bundle forecasts beside them, to be scored. Nothing that it does changes an output.
"""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from daemon.alerts import Alert, daemon_alert
from daemon.forecasting.windowing import Due
from daemon.times import parse_time
from model_registry.bundle import starter
from model_registry.runtime import Predictor
from model_registry.store import Registry
from model_registry.trial import contest_with
from stream_ops.errors import UserError
from stream_ops.review import Shadow

log = logging.getLogger(__name__)

STARTER = "starter"
"""As a site's `bundle`, whatever the starter's version."""


class Share(NamedTuple):
    """Origins that one bundle serves."""

    due: Due
    predictor: Predictor
    is_on_trial: bool


class Models:
    def __init__(self, registry: Path | None, device: str) -> None:
        """Raises UserError if `device` cannot be had."""
        self._registry = Registry(registry) if registry else None
        self._device = device
        self._starter = Predictor(starter(), device)
        self.serving = [self._starter]
        """The live bundles, latest first. Each serves its own step, and perhaps only some sites."""
        self.shadow: Predictor | None = None
        self.contest = 0
        """Names the shadow together with the bundles that serve its step."""
        self._shadow_tried: str | None = None
        self._named: dict[str, Predictor | None] = {}
        self._stored: list[str] = []
        self._refused: str | None = None
        self._new_faults: list[tuple[str, str]] = []
        self._faults_told: set[str] = set()

    @property
    def live(self) -> Predictor:
        return self.serving[0]

    @property
    def version(self) -> str:
        """Of all the live bundles, such as `v3+v1`."""
        return "+".join(each.bundle.version for each in self.serving)

    def share_out(
        self, due: Due, pin_of: Callable[[str], str | None] | None, version: str | None = None
    ) -> Iterator[Share]:
        """`version` asks for earlier bundles, to repeat a forecast that was made with them."""
        step, windows = str(due.grid.step), due.windows
        earlier = [*filter(None, map(self.named, version.split("+")))] if version else []
        able = [p for p in (*(earlier or self.serving), self._starter) if p.bundle.serves(step)]
        shadow = self.shadow.bundle if self.shadow and self.shadow.bundle.serves(step) else None
        if not pin_of and able[0].bundle.manifest.models and (not shadow or shadow.manifest.models):
            yield Share(due, able[0], shadow is not None)
            return

        def choose(site: str) -> tuple[Predictor, bool]:
            pin = pin_of(site) if pin_of else None
            if pin and (pinned := self.named(pin)) and pinned.bundle.serves(step, site):
                return pinned, False
            is_on_trial = shadow is not None and shadow.serves(step, site)
            return next(p for p in able if p.bundle.serves(step, site)), is_on_trial

        shares: dict[tuple[Predictor, bool], list[int]] = {}
        for site in np.unique(windows.rows["site"]).tolist():
            shares.setdefault(choose(windows.sites[site]), []).append(site)
        for choice, sites in shares.items():
            yield Share(due.take(np.flatnonzero(np.isin(windows.rows["site"], sites))), *choice)

    def forecast_in_shadow(self, share: Share) -> Shadow | None:
        if not (share.is_on_trial and (shadow := self.shadow)):
            return None
        try:
            moves_mm = shadow.predict(share.due.windows, share.due.leads)[0]
        except UserError as error:
            self._set_shadow_aside(error)
            return None
        return Shadow(moves_mm, self.contest, parse_time(shadow.bundle.manifest.data.last))

    def named(self, version: str) -> Predictor | None:
        """A bundle that may not be live. None, with a fault to tell, if it cannot be had."""
        if version not in self._named:
            try:
                self._named[version] = self.load(version)
            except UserError as error:
                self._named[version] = None
                reason = f"Bundle {version} cannot be had, so the live one takes its place: {error}"
                self._new_faults.append(("missing_bundle", reason))
        return self._named[version]

    def load(self, version: str) -> Predictor:
        at_hand = {each.bundle.version: each for each in (self._starter, *self.serving)}
        if found := self._starter if version == STARTER else at_hand.get(version):
            return found
        if self._registry is None:
            raise UserError("no registry is set")
        return Predictor(self._registry.load(version), self._device)

    def follow_registry(self, now: float) -> list[Alert]:
        """Switch to the registry's live bundles if they have changed. Return any health alert."""
        if self._registry is None:
            return []
        before = self.version
        try:
            self.serving = [*map(self.load, self._registry.live_versions() or [STARTER])]
        except (UserError, OSError) as error:
            if str(error) == self._refused:
                return []
            self._refused = str(error)
            reason = f"The registry's live bundle is refused, and {before} goes on serving: {error}"
            log.warning(reason)
            return [daemon_alert("broken_bundle", reason, now)]
        self._follow_shadow(self._registry)
        if (stored := self._registry.versions()) != self._stored:
            self._named, self._stored = {}, stored
        if self.version != before:
            log.info("Serving bundle %s on %s", self.version, self.live.provider)
        was_refused, self._refused = self._refused, None
        reason = f"The registry is sound again, and {self.version} serves."
        return [daemon_alert("broken_bundle", reason, now, active=False)] if was_refused else []

    def _follow_shadow(self, registry: Registry) -> None:
        try:
            if (wanted := registry.shadow_version()) != self._shadow_tried:
                self.shadow, self._shadow_tried = None, wanted
                if wanted:
                    self.shadow = self.load(wanted)
                    log.info("Bundle %s is on trial in shadow", wanted)
        except (UserError, OSError) as error:
            self._set_shadow_aside(error)
        if self.shadow:
            self.contest = contest_with(self.shadow.bundle, [p.bundle for p in self.serving])

    def _set_shadow_aside(self, error: Exception) -> None:
        self.shadow = None
        reason = f"The shadow is set aside, and should be dismissed: {error}"
        self._new_faults.append(("broken_shadow", reason))

    def new_faults(self, now: float) -> list[Alert]:
        in_use = (self._starter, *self.serving, *filter(None, self._named.values()))
        of_gpu = {each.fault for each in in_use if each.fault} - self._faults_told
        self._faults_told |= of_gpu
        faults = [*(("gpu_fault", fault) for fault in sorted(of_gpu)), *self._new_faults]
        self._new_faults = []
        for _, reason in faults:
            log.warning(reason)
        return [daemon_alert(rule, reason, now) for rule, reason in faults]
