"""The page itself. It holds no data, so it needs no token, and can ask for one."""

from collections.abc import Awaitable, Callable
from importlib.resources import files

from fastapi import APIRouter, Response

from daemon.report.page import CHART_SCRIPTS, CHART_STYLES, asset

# Each script may use those before it.
_SCRIPTS = [
    *("link.js", "keyed_list.js", "words.js", "entry_form.js", "alarms.js"),
    *("site_plan.js", "site_list.js", "explanation.js", "station_view.js", "page.js"),
]
_HEADERS = {
    # No other page may frame this one and so have its buttons pressed.
    "Content-Security-Policy": (
        "default-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def shell_routes() -> APIRouter:
    routes = APIRouter(include_in_schema=False)
    for path, kind, parts in (
        ("/", "text/html", [_own("index.html")]),
        ("/page/style.css", "text/css", [*map(asset, CHART_STYLES), _own("page.css")]),
        ("/page/script.js", "text/javascript", [*map(asset, CHART_SCRIPTS), *map(_own, _SCRIPTS)]),
    ):
        routes.get(path)(_serving("\n".join(parts), kind))
    return routes


def _serving(content: str, kind: str) -> Callable[[], Awaitable[Response]]:
    async def serve() -> Response:
        return Response(content, media_type=kind, headers=_HEADERS)

    return serve


def _own(name: str) -> str:
    return (files("daemon.page") / "assets" / name).read_text(encoding="utf-8")
