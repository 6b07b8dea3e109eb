"""What the daemon and the console both run: the duty desk, housekeeping and reloading."""

import logging
from collections.abc import Callable

from fastapi import APIRouter
from prometheus_client import CollectorRegistry

from daemon.duty.desk import Desk, Host
from daemon.duty.gauges import DutyGauges
from daemon.duty.routes import duty_routes
from daemon.service.access import Access
from daemon.service.housekeeping import ROUND_S, Housekeeping
from daemon.service.loops import Loop
from daemon.service.reloading import Load, Reloader
from daemon.settings import Settings

log = logging.getLogger(__name__)


def go_on_duty(
    host: Host,
    switch_host: Callable[[Settings], None],
    load: Load,
    access: Access,
    registry: CollectorRegistry,
) -> tuple[Desk, APIRouter]:
    desk = Desk(host, [Loop("housekeeping", Housekeeping(host).work, ROUND_S)])

    def switch(settings: Settings) -> None:
        settings.check_secrets()
        switch_host(settings)
        desk.switch(settings)

    reloader = Reloader(host.settings, load, access, switch, host.report)
    reloader.follow_hangups()
    registry.register(DutyGauges(desk))
    if not host.settings.receivers:
        log.warning("No receiver is set, so alerts reach only subscribers and the page")
    desk.start()
    return desk, duty_routes(desk, reloader)
