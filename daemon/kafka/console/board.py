"""Each station's present state, as a subscriber can tell it from the output topics."""

from collections.abc import Iterator
from sqlite3 import Connection

from daemon.alerts import Alert
from daemon.forecasting.forecaster import EXTRAPOLATION
from daemon.kafka.outputs import Cleaned, Forecast
from daemon.roster import Roster
from daemon.service.status import StationStatus, rank
from daemon.times import parse_time
from stream_ops.vocabulary import FLAGS, HEALTH, NOTICES, SPIKE, TOO_LATE

VALID_FLAGS = {*FLAGS[:TOO_LATE], FLAGS[SPIKE]}
CONDITIONS = [name for bit, name in enumerate(HEALTH) if not NOTICES >> bit & 1]


class Board:
    def __init__(self, db: Connection, roster: Roster) -> None:
        self._roster = roster
        self._statuses = {
            number: StationStatus.model_validate_json(status)
            for number, status in db.execute("SELECT * FROM board")
        }
        self._changed: set[int] = set()

    def note_reading(self, reading: Cleaned) -> None:
        if reading["station"] is None or reading.get("flag") not in VALID_FLAGS:
            return
        status = self._status(reading["site"], reading["station"])
        if status.last_time is None or parse_time(reading["time"]) >= parse_time(status.last_time):
            status.last_time, status.displacement_mm = reading["time"], reading["clean_mm"]
            status.velocity_mm_per_day = reading["velocity_mm_per_day"]
            status.failure_time = reading["failure_time"]

    def note_forecast(self, forecast: Forecast) -> None:
        status = self._status(forecast["site"], forecast["station"])
        at_horizon = (forecast["p10_mm"][-1], forecast["p50_mm"][-1], forecast["p90_mm"][-1])
        status.forecast_origin = forecast["origin"]
        status.forecast_move_mm = [round(mm - forecast["origin_mm"], 3) for mm in at_horizon]
        status.forecast_chances = forecast["chances"]
        status.forecast_skill, status.forecast_coverage = forecast["skill"], forecast["coverage"]
        status.forecast_fallback = forecast["model"] == EXTRAPOLATION

    def note_alert(self, alert: Alert) -> None:
        if alert.site is None:
            return
        for station in alert.stations or filter(None, [alert.station]):
            status = self._status(alert.site, station)
            if alert.kind == "movement":
                status.level = alert.level
            elif alert.kind == "unconfirmed":
                status.unconfirmed = alert.active
            elif alert.kind == "health":
                holds = dict.fromkeys(status.health, True) | {alert.rule: alert.active}
                status.health = [name for name in CONDITIONS if holds.get(name)]

    def save(self, db: Connection) -> None:
        changed = ((number, self._statuses[number].model_dump_json()) for number in self._changed)
        db.executemany("INSERT OR REPLACE INTO board VALUES (?, ?)", changed)
        self._changed.clear()

    def statuses(self, now: float) -> Iterator[StationStatus]:
        return (_as_of(status, now) for status in sorted([*self._statuses.values()], key=rank))

    def status_of(self, number: int, now: float) -> StationStatus:
        site, station = self._roster.names(number)
        return _as_of(self._statuses.get(number) or StationStatus(site=site, station=station), now)

    def _status(self, site: str, station: str) -> StationStatus:
        number = self._roster.station(self._roster.site(site), station)
        self._changed.add(number)
        if number not in self._statuses:
            self._statuses[number] = StationStatus(site=site, station=station)
        return self._statuses[number]


def _as_of(status: StationStatus, now: float) -> StationStatus:
    has_data = status.last_time and "silent" not in status.health
    age_s = status.last_time and round(now - parse_time(status.last_time), 3)
    return status.model_copy(update={"data": "ok" if has_data else "no data", "data_age_s": age_s})
