"""The daemon's folders and subscriptions, each in a thread that outlives any one failure."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial

from daemon.settings import Settings
from daemon.sources.folder import FolderWatch
from daemon.sources.health import Report, SourceHealth
from daemon.sources.ledger import Ledger
from daemon.sources.mqtt import Subscriber
from daemon.sources.sharing import with_shared_drivers
from daemon.sources.table import Note, Store
from stream_ops.errors import UserError

log = logging.getLogger(__name__)

FIRST_WAIT_S, LONGEST_WAIT_S = 0.5, 30.0
STOP_WAIT_S = 5.0

Feed = Callable[[threading.Event, Note], None]


class Feeds:
    def __init__(self, settings: Settings, store: Store, report: Report) -> None:
        """Raises UserError for what could never work, such as a folder that is not there."""
        self._settings, self._store = settings, store
        self.health = SourceHealth(report)
        sources = settings.sources
        self._feeds: dict[str, Feed] = {
            f"MQTT at {each.broker} as {each.client_id}": Subscriber(each, self._share).run
            for each in sources.mqtt
        }
        for folder in sources.folders:
            if not folder.is_dir():
                raise UserError(f"sources.folders: {folder} is not a folder")
            self._feeds["The watched folders"] = self._watch_folders
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []

    def start(self) -> None:
        self._stopping = threading.Event()
        self._threads = [
            threading.Thread(
                target=_keep,
                args=[feed, self._stopping, partial(self.health.note, name)],
                name=name,
                daemon=True,
            )
            for name, feed in self._feeds.items()
        ]
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """What is cut short was neither acknowledged nor marked as taken, and comes again."""
        self._stopping.set()
        for thread in self._threads:
            thread.join(STOP_WAIT_S)

    def _share(self, source: str, messages: list[tuple[int, object]]) -> None:
        self._store(source, [*with_shared_drivers(messages, self._settings.sources)])

    def _watch_folders(self, stopping: threading.Event, note: Note) -> None:
        with closing(Ledger(self._settings.data_dir / "folders.sqlite")) as ledger:
            FolderWatch(self._settings.sources, ledger, self._share).run(stopping, note)


def _keep(feed: Feed, stopping: threading.Event, note: Note) -> None:
    wait_s = FIRST_WAIT_S
    while not stopping.is_set():
        began = time.monotonic()
        try:
            feed(stopping, note)
        except Exception as error:
            if time.monotonic() - began > LONGEST_WAIT_S:
                wait_s = FIRST_WAIT_S
            name = threading.current_thread().name
            is_foreseen = isinstance(error, OSError | sqlite3.Error | UserError)
            log.error("%s: %s; next try in %g s", name, error, wait_s, exc_info=not is_foreseen)
            note(str(error) or type(error).__name__)
            stopping.wait(wait_s)
            wait_s = min(2 * wait_s, LONGEST_WAIT_S)
