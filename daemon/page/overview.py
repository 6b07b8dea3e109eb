"""Every site with its stations, worst first."""

from typing import Any

from daemon.page.alert_index import AlertIndex
from daemon.roster import Roster
from daemon.service.status import HasStations, StationStatus, worst_first
from daemon.settings import Settings
from stream_ops.vocabulary import LEVELS

MOST_STATIONS = 20_000

_SHOWN = (
    *("station", "level", "data", "health", "unconfirmed", "last_time"),
    *("velocity_mm_per_day", "failure_time", "forecast_origin", "forecast_move_mm"),
)


def overview(
    source: HasStations, roster: Roster, settings: Settings, alerts: AlertIndex
) -> dict[str, Any]:
    by_site: dict[str, list[StationStatus]] = {}
    for status in worst_first(source, MOST_STATIONS):
        by_site.setdefault(status.site, []).append(status)
    sites = [_site(name, own, settings, alerts) for name, own in by_site.items()]
    # The sort is stable, so sites of one level stay in the order of their worst stations.
    sites.sort(key=lambda site: -LEVELS.index(site["worst_level"]))
    return {"sites": sites, "stations": len(roster.stations)}


def _site(
    name: str, statuses: list[StationStatus], settings: Settings, alerts: AlertIndex
) -> dict[str, Any]:
    level, reason = alerts.standing(name, None)
    return {
        "site": name,
        "level": level,
        "worst_level": max(level, statuses[0].level, key=LEVELS.index),
        "reason": reason,
        "position": _position(settings, name),
        "stations": [
            {
                **{field: getattr(each, field) for field in _SHOWN},
                "reason": alerts.standing(name, each.station).reason,
                "latest_alert": alerts.latest(name, each.station),
            }
            for each in statuses
        ],
    }


def _position(settings: Settings, site: str) -> tuple[float, float] | None:
    given = settings.sites[site].attributes if site in settings.sites else {}
    if "latitude" in given and "longitude" in given:
        return float(given["latitude"]), float(given["longitude"])
    return None
