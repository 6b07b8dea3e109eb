"""Running the embedded daemon behind its socket until it is told to stop."""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI

from daemon.duty.on_duty import go_on_duty
from daemon.explaining.routes import explaining_routes
from daemon.forecasting.forecaster import Forecaster
from daemon.page.routes import page_routes
from daemon.page.shell import shell_routes
from daemon.service.api import create_app, status_routes
from daemon.service.archive_routes import archive_routes, station_number
from daemon.service.database import naming_write_failures
from daemon.service.embedded import Daemon
from daemon.service.gauges import Gauges
from daemon.service.listener import Listener
from daemon.service.post_readings import readings_routes
from daemon.service.reloading import Load
from daemon.settings import Settings
from daemon.sources.feeds import Feeds


def serve(settings: Settings, load: Load) -> None:
    settings.check_secrets()
    listener = Listener(settings)
    with listener.socket, naming_write_failures(settings.data_dir):
        daemon = Daemon(settings)
        feeds = Feeds(settings, daemon.intake.accept, daemon.report)
        registry = daemon.counters.registry
        desk, duty = go_on_duty(daemon, daemon.switch, load, listener.access, registry)
        daemon.start()  # After the desk has closed the troubles of the last run.

        @asynccontextmanager
        async def lifespan(_: FastAPI) -> AsyncIterator[None]:
            listener.announce(f"with data in {settings.data_dir}")
            feeds.start()
            yield
            feeds.stop()
            desk.stop()
            daemon.stop()

        def forecaster_of(site: str, station: str) -> tuple[Forecaster, int]:
            return daemon.forecasting.forecaster, station_number(daemon.roster, site, station)

        registry.register(Gauges(daemon))
        routers = [readings_routes(daemon), archive_routes(daemon), status_routes(daemon, registry)]
        routers += [duty, page_routes(daemon), explaining_routes(forecaster_of)]
        app = create_app(routers, listener.access, daemon.problem)
        app.include_router(shell_routes())
        app.router.lifespan_context = lifespan
        # The compiler's objects live for ever, and rescanning them would stall every large answer.
        gc.freeze()
        listener.serve(app)
