"""The forecasting half of the engine: grid points in; forecasts and outlook alerts out.

It runs after the measuring half and apart from it, so that no model can hold up an alert.
"""

import logging
from dataclasses import dataclass, replace

import numpy as np

from daemon.alerts import Alert, daemon_alert, new_alert
from daemon.forecasting.annexes import slots_of
from daemon.forecasting.models import Models, Share
from daemon.forecasting.monthly import MonthlyWindowing
from daemon.forecasting.notices import Notice, of_outlook, of_review
from daemon.forecasting.windowing import Due, Windowing
from daemon.growth import grown
from daemon.limits import Limits
from daemon.roster import Roster
from daemon.settings import Settings
from model_registry.runtime import Predictor
from stream_ops.compiled import Array
from stream_ops.errors import UserError
from stream_ops.grid import MOST_LEADS
from stream_ops.outlook import blank_outlook, look_out
from stream_ops.review import review
from stream_ops.windows import Windows

log = logging.getLogger(__name__)

EXTRAPOLATION = "extrapolation"
"""Named as the model where a station has fallen back."""


@dataclass(frozen=True)
class Forecasts:
    """Origins with the same number of leads."""

    station: Array
    cell: Array
    origin: Array
    origin_mm: Array
    times: Array
    """[origin, lead]"""
    quantiles_mm: Array
    """[origin, lead, (p10, p50, p90)], as cleaned displacement."""
    chances: Array
    """[origin, (blue, yellow, orange, red)]: of passing that velocity within the horizon."""
    standings: Array
    """How the station's earlier forecasts had done."""
    offset_mm: Array
    model: Array
    model_names: list[str]
    step: str
    is_second: bool = False
    """Monthly ones, beside those at the site's own step."""


def blank_state() -> dict[str, Array]:
    return Windowing.blank_state() | MonthlyWindowing.blank_state() | {"outlook": blank_outlook()}


class Forecaster:
    def __init__(self, settings: Settings, roster: Roster, models: Models) -> None:
        self._roster, self._models = roster, models
        self.blanks = blank_state()
        self.state = {part: blank[:0] for part, blank in self.blanks.items()}
        self._failing: set[tuple[int, float]] = set()
        self.switch(settings)

    def switch(self, settings: Settings) -> None:
        """Go on under other settings. A station whose grid has changed starts its window again."""
        self._limits = Limits(settings, self._roster)
        self._windowing = Windowing(settings, self._roster)
        self._monthly = MonthlyWindowing(settings, self._roster)
        self._windowing.state = self._monthly.state = self.state
        self._pin_of = (lambda site: settings.site(site).bundle) if settings.pins else None

    def take(self, points: Array, bundle: str | None = None) -> tuple[list[Forecasts], list[Alert]]:
        """Forecast with the version `bundle`, or else the live one."""
        self._limits.follow_roster()
        count = self._limits.station_count
        self.state["outlook"] = grown(self.state["outlook"], count, self.blanks["outlook"])
        forecasts, alerts = [], []
        for windowing, finish in ((self._windowing, self._finish), (self._monthly, self._second)):
            for due in windowing.take(points):
                for share in self._models.share_out(due, self._pin_of, bundle):
                    now = float(share.due.causes["received"][-1])
                    try:
                        block, notices = finish(share)
                    except UserError as error:
                        alerts += self._note_failure(share, str(error), now)
                        continue
                    alerts += self._note_failure(share, None, now) + self._models.new_faults(now)
                    forecasts.append(block)
                    alerts += [self._alert(share.due, notice) for notice in notices]
        return forecasts, alerts

    def latest(self, station: int) -> tuple[Windows, Predictor] | None:
        """The window of a station's latest origin, with any data since, and its bundle."""
        if (due := self._windowing.latest(station)) is None:
            return None
        return due.windows, next(self._models.share_out(due, self._pin_of)).predictor

    def _finish(self, share: Share) -> tuple[Forecasts, list[Notice]]:
        windows, limits = share.due.windows.rows, self._limits.stations
        return self._forecast(share, windows, self.state["outlook"], limits)

    def _second(self, share: Share) -> tuple[Forecasts, list[Notice]]:
        """Scored and calibrated like the others. Notices are left to the site's own step."""
        windows, annex = share.due.windows.rows.copy(), self.state["monthly"]
        stations, windows["station"] = np.unique(windows["station"], return_inverse=True)
        slots = slots_of(annex, stations)
        outlooks = annex["outlook"][slots]
        block, _ = self._forecast(share, windows, outlooks, self._limits.stations[stations])
        annex["outlook"][slots] = outlooks
        return replace(block, is_second=True), []

    def _forecast(
        self, share: Share, windows: Array, outlooks: Array, limits: Array
    ) -> tuple[Forecasts, list[Notice]]:
        """`windows` are the share's, with stations numbered as in `outlooks` and `limits`."""
        due, names = share.due, share.predictor.model_names
        step_s, levels = due.windows.step_s, due.origins["level"]
        moves_mm, model = share.predictor.predict(due.windows, due.leads)
        shadow = self._models.forecast_in_shadow(share)
        plan = due.grid.fingerprint * (MOST_LEADS + 1) + due.leads
        standings, news = review(windows, due.origins, moves_mm, outlooks, plan, shadow)
        changes, chances = look_out(windows, due.origins, moves_mm, step_s, outlooks, limits)
        notices = [of_review(each, int(levels[each["window"]]), step_s) for each in news]
        for change in changes:
            row = change["window"]
            notices.append(of_outlook(change, levels[row], limits[windows["station"][row]], step_s))
        cells = windows["cell"].copy()
        block = Forecasts(
            due.windows.rows["station"].copy(),
            cells,
            windows["time"].copy(),
            windows["base_mm"].copy(),
            due.grid.time_of(cells[:, None] + np.arange(1, due.leads + 1)),
            windows["base_mm"][:, None, None] + moves_mm,
            chances,
            standings,
            due.origins["offset_mm"],
            np.where(standings["has_fallen_back"], len(names), model),
            [*names, EXTRAPOLATION],
            str(due.grid.step),
        )
        # In the order of their origins, so that ids do not depend on how those were batched.
        return block, sorted(notices, key=lambda notice: notice.window)

    def _note_failure(self, share: Share, failure: str | None, now: float) -> list[Alert]:
        """By site, so that a bundle which works does not hide another that fails."""
        if not (failure or self._failing):
            return []
        was_failing, windows = bool(self._failing), share.due.windows
        served = {(site, windows.step_s) for site in windows.rows["site"].tolist()}
        self._failing = self._failing | served if failure else self._failing - served
        if was_failing == bool(self._failing):
            return []
        reason = (
            f"Forecasts are missed; alerts go on: {failure}" if failure else "Forecasts are back."
        )
        log.warning(reason)
        return [daemon_alert("inference_failed", reason, now, active=failure is not None)]

    def _alert(self, due: Due, notice: Notice) -> Alert:
        number, cause = int(due.windows.rows["station"][notice.window]), due.causes[notice.window]
        sequences = self.state["outlook"]["sequence"]
        sequences[number] += 1
        site, station = self._roster.names(number)
        return new_alert(
            notice.kind,
            site,
            station,
            float(cause["time"]),
            sequence=["forecast", int(sequences[number])],
            levels=notice.levels,
            received=float(cause["received"]),
            reasons=[notice.reason],
            rule=notice.rule,
            active=notice.active,
            historical=bool(due.origins["is_old"][notice.window]),
            stations=[station] if notice.kind == "health" else None,
        )
