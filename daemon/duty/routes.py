"""The duty desk over HTTP."""

import io
import tempfile
import zipfile
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel

from daemon.duty.alarms import find, open_alarms, shelved_until, topic_of
from daemon.duty.desk import Desk
from daemon.duty.entering import enter
from daemon.duty.preview import preview
from daemon.entries import Entry
from daemon.incident.export import export_incident
from daemon.service import listings
from daemon.service.access import caller_of
from daemon.service.archive_routes import PAGE, Cursor, Limit
from daemon.service.reloading import Reloader
from daemon.times import iso
from stream_ops.vocabulary import LEVELS, Kind, Level


class OpenAlarm(BaseModel):
    id: str
    site: str | None
    station: str | None
    stations: list[str]
    kind: Kind
    rule: str
    level: Level
    since: str
    reasons: list[str]
    acknowledged_by: str | None
    shelved_until: str | None


def duty_routes(desk: Desk, reloader: Reloader) -> APIRouter:
    routes, host = reloader.routes(), desk.host

    @routes.post("/entries")
    def post_entry(entry: Entry, request: Request) -> dict[str, str]:
        """Make an operator's entry. 409 means that it needs `confirm`."""
        return {"done": enter(desk, entry, caller_of(request).token)}

    @routes.get("/entries")
    def entries(
        site: str | None = None, cursor: Cursor = 0, limit: Limit = PAGE
    ) -> list[dict[str, Any]]:
        """Operators' entries, oldest first."""
        with host.database.reading() as db:
            return listings.logged_after(db, "entries", site, cursor, limit)

    @routes.get("/deliveries")
    def deliveries(
        site: str | None = None, cursor: Cursor = 0, limit: Limit = PAGE
    ) -> list[dict[str, Any]]:
        """What became of each message to a receiver, oldest first."""
        with host.database.reading() as db:
            return listings.logged_after(db, "deliveries", site, cursor, limit)

    @routes.get("/pages")
    def pages(site: str | None = None) -> list[OpenAlarm]:
        """The alarms that stand, most urgent first."""
        with host.database.reading() as db:
            return [
                OpenAlarm(
                    **alarm.alert.model_dump(
                        include={"id", "site", "station", "kind", "rule", "reasons"}
                    ),
                    stations=alarm.stations,
                    level=LEVELS[alarm.level],
                    since=iso(alarm.opened),
                    acknowledged_by=alarm.acknowledged_by,
                    shelved_until=iso(until)
                    if (until := shelved_until(db, alarm, host.clock()))
                    else None,
                )
                for alarm in open_alarms(db, site)
            ]

    @routes.get("/receivers")
    def receivers(site: str) -> dict[str, str | None]:
        """The receivers that red at a site would go to, each with its present trouble."""
        names = host.settings.receivers_of(site)
        return {name: courier.problem for name, courier in desk.couriers.items() if name in names}

    @routes.get("/drills")
    def drills(site: str) -> dict[str, dict[str, str]]:
        """A site's latest drills, newest first, and how each stands with each receiver."""
        outcomes = (
            "SELECT receiver, outcome FROM deliveries WHERE site = ? AND alert = ? ORDER BY cursor"
        )
        with host.database.reading() as db:
            found = find(
                db,
                "topic = ? ORDER BY rowid DESC LIMIT 10",
                topic_of("health", site, None, "drill"),
            )
            return {each.id: dict(db.execute(outcomes, [site, each.id])) for each in found}

    @routes.get("/check")
    def check() -> dict[str, list[str]]:
        """What a reload of the settings file would do, without doing it."""
        with host.database.reading() as db:
            return preview(db, reloader.read())._asdict()

    @routes.get("/incident", response_class=Response)
    def incident(site: str, start: Annotated[str, Query(alias="from")], to: str) -> Response:
        """A site's record over a period, as a zip file."""
        packed = io.BytesIO()
        with tempfile.TemporaryDirectory() as folder, host.database.reading() as db:
            export_incident(db, site, start, to, Path(folder))
            with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as bundle:
                for path in sorted(Path(folder).iterdir()):
                    bundle.write(path, path.name)
        headers = {"Content-Disposition": 'attachment; filename="incident.zip"'}
        return Response(packed.getvalue(), media_type="application/zip", headers=headers)

    return routes
