"""What the page asks the daemon for. Only the export is meant for other clients too."""

import gzip
import time
from typing import Protocol
from urllib.parse import quote

import msgspec
from fastapi import APIRouter, Request, Response

from daemon.page.alert_index import AlertIndex
from daemon.page.export import readings_csv
from daemon.page.overview import overview
from daemon.page.station import station_record
from daemon.roster import Roster
from daemon.service.archive_routes import station_number
from daemon.service.database import Database
from daemon.service.status import HasStations, StationStatus
from daemon.settings import Settings


class Host(HasStations, Protocol):
    """The embedded daemon, or the console."""

    settings: Settings
    database: Database
    roster: Roster

    def status_of(self, station: int) -> StationStatus: ...


def page_routes(host: Host) -> APIRouter:
    routes, alerts = APIRouter(prefix="/page"), AlertIndex(host.database)

    @routes.get("/overview", include_in_schema=False)
    def sites(request: Request) -> Response:
        alerts.catch_up()
        found = overview(host, host.roster, host.settings, alerts)
        return _packed(request, msgspec.json.encode({"now": time.time() * 1000, **found}))

    @routes.get("/station", include_in_schema=False)
    def one_station(request: Request, site: str, station: str) -> Response:
        number = station_number(host.roster, site, station)
        site_number = host.roster.site_numbers[site]
        alerts.catch_up()
        with host.database.reading() as db:
            record = station_record(db, host.settings, site, station, site_number, number)
            record["alerts"] = alerts.history(db, site, station)
        record["status"] = host.status_of(number).model_dump()
        return _packed(request, msgspec.json.encode(record))

    @routes.get("/readings.csv", response_class=Response)
    def export(request: Request, site: str, station: str) -> Response:
        """All of a station's readings as they were judged, in the columns that replay writes."""
        with host.database.reading() as db:
            content = readings_csv(db, site, station, station_number(host.roster, site, station))
        name = quote(f"{site} {station}.csv", safe="")
        response = _packed(request, content, "text/csv")
        response.headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{name}"
        return response

    return routes


def _packed(request: Request, content: bytes, kind: str = "application/json") -> Response:
    """For a phone on a poor connection. The fastest setting gives nearly all of the gain."""
    headers = {"Cache-Control": "no-store"}
    if "gzip" in request.headers.get("accept-encoding", ""):
        content, headers["Content-Encoding"] = gzip.compress(content, 1), "gzip"
    return Response(content, media_type=kind, headers=headers)
