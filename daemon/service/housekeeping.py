"""Looking after the archive: its retention, and a warning before its disk is full."""

import shutil
import time
from collections.abc import Callable
from typing import NamedTuple, Protocol

from daemon.alerts import Alert, daemon_alert
from daemon.service.backup import announce_restore
from daemon.service.database import Database
from daemon.service.retention import expire_some
from daemon.settings import Settings

ROUND_S = 30.0
YIELD_S = 0.02
DISK_LOW = "disk_low"
LEAST_FREE_BYTES = 256 * 2**20
LEAST_FREE_SHARE = 0.05
"""Of the archive's size: after a year of growth, that is 18 days of notice."""


class Archiver(Protocol):
    settings: Settings
    database: Database
    clock: Callable[[], float]

    def report(self, alerts: list[Alert]) -> None:
        """Raise alerts about the process itself."""


class Space(NamedTuple):
    archive_bytes: int
    free_bytes: int


def space_of(database: Database) -> Space:
    path = database.path
    size = sum(each.stat().st_size for each in path.parent.glob(f"{path.name}*"))
    return Space(size, shutil.disk_usage(path.parent).free)


class Housekeeping:
    def __init__(self, host: Archiver) -> None:
        self._host, self._is_low = host, False
        with host.database.writing() as db:
            announce_restore(db, host.clock())

    def work(self) -> bool:
        """Return whether more waits."""
        host = self._host
        is_more = expire_some(host.database, host.settings.retention, host.clock())
        self._watch_disk()
        if is_more:
            time.sleep(YIELD_S)  # A lock is not fair, and readings want the archive's too.
        return is_more

    def _watch_disk(self) -> None:
        space = space_of(self._host.database)
        least = max(LEAST_FREE_BYTES, LEAST_FREE_SHARE * space.archive_bytes)
        is_low = space.free_bytes < least * (2 if self._is_low else 1)
        if is_low != self._is_low:
            reason = f"The archive's disk has {space.free_bytes / 1e6:,.0f} MB free."
            reason += " When it is full, readings are refused and raise no alerts." * is_low
            self._host.report([daemon_alert(DISK_LOW, reason, self._host.clock(), active=is_low)])
            self._is_low = is_low
