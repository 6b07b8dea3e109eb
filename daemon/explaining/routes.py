"""`GET /explanation`, on every kind of process."""

from collections.abc import Callable
from typing import NoReturn

from fastapi import APIRouter, HTTPException

from daemon.explaining.account import Account, account_of
from daemon.forecasting.forecaster import Forecaster

Find = Callable[[str, str], tuple[Forecaster, int]]
"""From a site's and a station's names to its forecaster and its number there, or else a 404."""


def explaining_routes(find: Find) -> APIRouter:
    routes = APIRouter()

    @routes.get("/explanation")
    def explanation(site: str, station: str) -> Account:
        """What the station's model weighed in its latest window, or why it cannot say."""
        return account_of(*find(site, station), site, station)

    return routes


def held_by_workers(site: str, station: str) -> NoReturn:
    """The console's answer."""
    raise HTTPException(
        404,
        "the console holds no models: ask the worker that has this site, with "
        "slopewatch explain SITE STATION --url WORKER",
    )
