"""One health alert for the sources that keep failing, since their stations only seem silent."""

import logging
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from daemon.alerts import Alert, daemon_alert
from daemon.times import when

log = logging.getLogger(__name__)

RULE = "source_failing"
PATIENCE_S = 120.0
"""A broker's restart should wake nobody."""
SETTLED_S = 45.0
"""Longer than the wait between tries, so that a source that fails at once again never recovers."""

Report = Callable[[list[Alert]], None]


class _Trouble(NamedTuple):
    first: float
    last: float
    problem: str


class SourceHealth:
    def __init__(self, report: Report, clock: Callable[[], float] = time.time) -> None:
        self._report, self._clock, self._lock = report, clock, threading.Lock()
        self._troubles: dict[str, _Trouble] = {}
        self._told: set[str] = set()

    def note(self, source: str, problem: str | None) -> None:
        """Called at every turn of a source, with None if all went well."""
        with self._lock:
            now, before = self._clock(), self._troubles.get(source)
            if problem:
                self._troubles[source] = _Trouble(before.first if before else now, now, problem)
            elif before and now - before.last >= SETTLED_S:
                del self._troubles[source]
            self._tell("Every source is being read again.")

    def hand_over(self) -> None:
        """The next reader of the sources will tell of them itself."""
        with self._lock:
            self._troubles.clear()
            self._tell("Another worker takes over the sources.")

    def _tell(self, if_none: str) -> None:
        failing = {name: t for name, t in self._troubles.items() if t.last - t.first >= PATIENCE_S}
        if failing.keys() == self._told:
            return
        reason = " ".join(
            f"{name}: failing since {when(trouble.first)} ({trouble.problem})."
            for name, trouble in failing.items()
        )
        try:
            self._report([daemon_alert(RULE, reason or if_none, self._clock(), bool(failing))])
        except Exception as error:
            # What stops a source, such as a full disk, may stop this too. It is told next turn.
            log.error("The alert on the sources could not be raised: %s", error)
        else:
            self._told = {*failing}
