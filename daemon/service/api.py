"""The HTTP application, its guard, and the routes that every kind of process has."""

import sqlite3
from collections.abc import Callable, Iterable
from importlib.metadata import version
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from pydantic import BaseModel

from daemon.entries import Unconfirmed, explain
from daemon.service.access import Access
from daemon.service.database import explained
from daemon.service.status import HasStations, StationStatus
from stream_ops.errors import UserError

Problem = Callable[[], str | None]


class Refused(BaseModel):
    detail: str


def create_app(
    routers: Iterable[APIRouter],
    access: Access,
    unhealthy: Problem,
    not_ready: Problem = lambda: None,
) -> FastAPI:
    # The interactive pages would load their scripts from the internet.
    app = FastAPI(
        title="slopewatch",
        version=version("slopewatch"),
        docs_url=None,
        redoc_url=None,
        responses={"default": {"model": Refused}},
    )

    async def guard(request: Request) -> None:
        access.check(request)

    guards = [Depends(guard), Depends(HTTPBearer(auto_error=False))]
    for routes in routers:
        app.include_router(routes, dependencies=guards)

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        """200 while the process does its work. It needs no model."""
        return _verdict(unhealthy())

    @app.get("/readyz")
    async def readiness() -> dict[str, str]:
        """The same; but a Kafka worker must also have been given its partitions."""
        return _verdict(unhealthy() or not_ready())

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        return JSONResponse({"detail": "; ".join(map(explain, error.errors()))}, 422)

    @app.exception_handler(UserError)
    async def refused(_: Request, error: UserError) -> Response:
        return JSONResponse({"detail": str(error)}, 409 if isinstance(error, Unconfirmed) else 422)

    @app.exception_handler(sqlite3.Error)
    async def storage_failed(_: Request, error: sqlite3.Error) -> Response:
        detail = f"the archive failed, and nothing of this request was stored: {explained(error)}"
        return JSONResponse({"detail": detail}, 503, headers={"Retry-After": "10"})

    return app


def status_routes(source: HasStations, registry: CollectorRegistry) -> APIRouter:
    routes = APIRouter()

    @routes.get("/stations", response_model=list[StationStatus])
    def stations(limit: Annotated[int, Query(ge=1, le=10**9)] = 10_000) -> Response:
        """The present state of each station, worst first."""
        found = (each.model_dump_json() for each in islice(source.statuses(limit), limit))
        return Response(f"[{','.join(found)}]", media_type="application/json")

    @routes.get("/metrics", response_class=Response)
    def metrics() -> Response:
        """Prometheus metrics."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    return routes


def _verdict(problem: str | None) -> dict[str, str]:
    if problem:
        raise HTTPException(503, problem)
    return {"status": "ok"}
