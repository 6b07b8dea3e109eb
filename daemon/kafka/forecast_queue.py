"""The forecasting half of one partition, which follows the measured half at its own pace.

Inference works in another thread. The records that a job may change are kept as they were until its
forecasts are delivered and its points leave the queue. So a checkpoint can be taken while it hangs.
"""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from daemon.alerts import Alert
from daemon.engine import joined
from daemon.forecasting.annexes import touched_by
from daemon.forecasting.forecaster import Forecaster, blank_state
from daemon.forecasting.models import Models
from daemon.growth import as_whole
from daemon.kafka.outputs import forecast_messages
from daemon.kafka.records import Message
from daemon.kafka.terms import Terms
from daemon.provenance import stamp
from daemon.roster import Roster
from daemon.service.forecasting import POINTS_AT_A_TIME
from stream_ops.compiled import Array
from stream_ops.rows import SHIFT

MOST_STALLED_POINTS = 200_000
"""While inference hangs, later points are given up, or the worker would run out of memory and its
alerts would end too. They become a gap in the windows."""


@dataclass(frozen=True)
class Job:
    terms: Terms
    points: Array
    entries: int


class _Kept(NamedTuple):
    length: int
    numbers: Array
    records: Array


class ForecastQueue:
    def __init__(self, roster: Roster) -> None:
        self.pending: deque[tuple[Terms, Array]] = deque()
        self.blanks = blank_state()
        self.state = {part: blank[:0] for part, blank in self.blanks.items()}
        self._before_job: dict[str, _Kept] = {}
        self.is_stalled = False
        self._roster, self._size = roster, 0
        self._forecaster: Forecaster | None = None
        self._packed_settings = ""

    def add(self, terms: Terms, points: Array) -> None:
        if self.is_stalled and self._size >= MOST_STALLED_POINTS:
            # A shift is a correction to the window so far, which would be wrong without it.
            points = points[points["kind"] == SHIFT]
        if len(points):
            self.pending.append((terms, points))
            self._size += len(points)

    @property
    def has_full_job(self) -> bool:
        return self._size >= POINTS_AT_A_TIME

    def settled(self) -> dict[str, Array]:
        """The state as it was before the first pending point. Not for the inference thread."""
        state = self.state.copy()
        for part, (length, numbers, records) in self._before_job.items():
            state[part] = as_whole(state[part])[:length].copy().view(state[part].dtype)
            as_whole(state[part])[numbers] = records
        return state

    def next_job(self) -> Job:
        """If the last was never settled, it is undone and given again."""
        if self._before_job:
            self.state, self._forecaster = self.settled(), None
        terms, parts, count = self.pending[0][0], [], 0
        for own_terms, points in self.pending:
            if own_terms != terms or count >= POINTS_AT_A_TIME:
                break
            parts.append(points)
            count += len(points)
        job = Job(terms, joined(parts), len(parts))
        self._before_job = {
            part: _keep(self.state[part], numbers)
            for part, numbers in touched_by(job.points, self.state).items()
        }
        return job

    def forecast(self, job: Job, models: Models) -> tuple[list[Message], list[Alert]]:
        """May hang or fail."""
        if self._forecaster is None or job.terms.packed_settings != self._packed_settings:
            self._forecaster = Forecaster(job.terms.settings, self._roster, models)
            self._forecaster.state.update(self.state)
            self.state, self._packed_settings = self._forecaster.state, job.terms.packed_settings
        blocks, alerts = self._forecaster.take(job.points, job.terms.bundle)
        stamp(alerts, job.terms.settings, job.terms.bundle)
        messages = [each for block in blocks for each in forecast_messages(block, self._roster)]
        return messages, alerts

    def settle(self, job: Job) -> list[int]:
        """The job's messages are delivered. Return the sites whose state has changed."""
        self._before_job = {}
        for _ in range(job.entries):
            self.pending.popleft()
        self._size -= len(job.points)
        return [*map(int, np.unique(job.points["site"]))]


def _keep(records: Array, numbers: Array) -> _Kept:
    numbers = numbers[numbers < len(records)]
    return _Kept(len(records), numbers, as_whole(records)[numbers])
