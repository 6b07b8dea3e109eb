"""The HTTP routes that read the archive."""

import asyncio
import math
from collections.abc import AsyncIterator
from typing import Annotated, Any, Protocol

from fastapi import APIRouter, Header, HTTPException, Query, Response
from fastapi.concurrency import run_in_threadpool
from sse_starlette import EventSourceResponse

from daemon.alerts import Alert
from daemon.roster import Roster
from daemon.service import archive, listings
from daemon.service.database import Database
from daemon.times import parse_time

PAGE = 1000
LAST_CURSOR = 2**63 - 1
STREAM_POLL_S = 0.02

Cursor = Annotated[int, Query(ge=0, le=LAST_CURSOR, description="Give those after this cursor.")]
Limit = Annotated[int, Query(ge=1, le=10_000)]


class StoredAlert(Alert):
    cursor: int


class Archiving(Protocol):
    """The embedded daemon, or the console."""

    database: Database
    roster: Roster
    alert_commits: int


def archive_routes(daemon: Archiving) -> APIRouter:
    routes = APIRouter()
    routes.include_router(_alert_routes(daemon))
    routes.include_router(_series_routes(daemon))
    return routes


def station_number(roster: Roster, site: str, station: str) -> int:
    try:
        return roster.station_numbers[roster.site_numbers[site]][station]
    except KeyError:
        raise HTTPException(404, f"there is no station {station!r} at {site!r}") from None


def _alert_routes(daemon: Archiving) -> APIRouter:
    routes = APIRouter()

    def page(after: int, limit: int) -> list[tuple[int, str]]:
        with daemon.database.reading() as db:
            return archive.alerts_after(db, after, limit)

    @routes.get("/alerts", response_model=list[StoredAlert])
    def alerts(cursor: Cursor = 0, limit: Limit = PAGE) -> Response:
        """Alert events, oldest first. A full page has a `Link` header to the next."""
        found = page(cursor, limit)
        response = Response(
            f"[{','.join(event for _, event in found)}]", media_type="application/json"
        )
        if len(found) == limit:
            response.headers["Link"] = f'</alerts?cursor={found[-1][0]}&limit={limit}>; rel="next"'
        return response

    @routes.get("/alerts/stream", response_class=EventSourceResponse)
    async def stream(
        cursor: Cursor = 0,
        last_event_id: Annotated[int | None, Header(ge=0, le=LAST_CURSOR)] = None,
    ) -> Response:
        """The same as server-sent events, and then each new one. `Last-Event-ID` resumes."""

        async def events(after: int) -> AsyncIterator[dict[str, object]]:
            while True:
                seen = daemon.alert_commits
                found = await run_in_threadpool(page, after, PAGE)
                for after, event in found:
                    yield {"id": str(after), "data": event}
                while len(found) < PAGE and daemon.alert_commits == seen:
                    await asyncio.sleep(STREAM_POLL_S)

        return EventSourceResponse(events(cursor if last_event_id is None else last_event_id))

    @routes.get("/rejected")
    def rejected(cursor: Cursor = 0, limit: Limit = PAGE) -> list[dict[str, Any]]:
        """Messages that were set aside, each with its reason, oldest first."""
        with daemon.database.reading() as db:
            return listings.rejected_after(db, cursor, limit)

    return routes


def _series_routes(daemon: Archiving) -> APIRouter:
    routes = APIRouter()

    @routes.get("/readings")
    def readings(
        site: str, station: str, after: str | None = None, limit: Limit = PAGE
    ) -> list[dict[str, Any]]:
        """A station's readings as they were judged, oldest first, from a time on."""
        try:
            start = parse_time(after) if after else -math.inf
        except ValueError as error:
            raise HTTPException(422, f"after: {error}") from None
        with daemon.database.reading() as db:
            return listings.readings_after(
                db, station_number(daemon.roster, site, station), start, limit
            )

    @routes.get("/forecasts")
    def forecasts(
        site: str,
        station: str,
        step: str | None = None,
        limit: Annotated[int, Query(ge=1, le=PAGE)] = 1,
    ) -> list[dict[str, Any]]:
        """A station's latest forecasts, newest first: at its site's step, or one such as `1mo`."""
        with daemon.database.reading() as db:
            return listings.latest_forecasts(
                db, station_number(daemon.roster, site, station), step, limit
            )

    return routes
