"""The forecasting half of one partition, which follows the measured half at its own pace.

Inference works on a copy of the state, in another thread. Only when its forecasts are delivered do
the points leave the queue and the copy count, so a checkpoint can be taken while inference hangs.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np

from daemon.alerts import Alert
from daemon.annexes import touched_by
from daemon.engine import joined
from daemon.forecaster import Forecaster, blank_state
from daemon.kafka.outputs import forecast_messages
from daemon.kafka.records import Message
from daemon.kafka.terms import Terms
from daemon.models import Models
from daemon.provenance import stamp
from daemon.roster import Roster, grown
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


class ForecastQueue:
    def __init__(self, roster: Roster) -> None:
        self.pending: deque[tuple[Terms, Array]] = deque()
        self.blanks = blank_state()
        self.settled = {part: blank[:0] for part, blank in self.blanks.items()}
        """The state as it was before the first pending point."""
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

    def next_job(self) -> Job:
        terms, parts, count = self.pending[0][0], [], 0
        for own_terms, points in self.pending:
            if own_terms != terms or count >= POINTS_AT_A_TIME:
                break
            parts.append(points)
            count += len(points)
        return Job(terms, joined(parts), len(parts))

    def forecast(self, job: Job, models: Models) -> tuple[list[Message], list[Alert]]:
        """May hang or fail. After a failure, the same job can be given again."""
        forecaster, self._forecaster = self._forecaster, None
        if forecaster is None or job.terms.packed_settings != self._packed_settings:
            forecaster = Forecaster(job.terms.settings, self._roster, models)
            forecaster.state.update({part: state.copy() for part, state in self.settled.items()})
        blocks, alerts = forecaster.take(job.points, job.terms.bundle)
        stamp(alerts, job.terms.settings, job.terms.bundle)
        messages = [each for block in blocks for each in forecast_messages(block, self._roster)]
        self._forecaster, self._packed_settings = forecaster, job.terms.packed_settings
        return messages, alerts

    def settle(self, job: Job) -> list[int]:
        """The job's messages are delivered. Return the sites whose state has changed."""
        assert self._forecaster
        for part, numbers in touched_by(job.points, self._forecaster.state).items():
            records = self._forecaster.state[part]
            self.settled[part] = grown(self.settled[part], len(records), self.blanks[part])
            whole = f"V{records.itemsize}"  # Copying field by field is several times slower.
            self.settled[part].view(whole)[numbers] = records.view(whole)[numbers]
        for _ in range(job.entries):
            self.pending.popleft()
        self._size -= len(job.points)
        return [*map(int, np.unique(job.points["site"]))]
