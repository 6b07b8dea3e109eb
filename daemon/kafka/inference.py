"""Everything that touches a model, in one thread, where it can hang without holding up an alert."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from daemon.alerts import Alert
from daemon.forecasting.models import Models
from daemon.forecasting.upkeep import Upkeep
from daemon.kafka.partition import Partition
from daemon.kafka.terms import Terms, pack_settings
from daemon.kafka.worker import Worker
from daemon.service.forecasting import REGISTRY_POLL_S, STALLED_S, stall_alerts
from daemon.settings import Settings
from stream_ops.compiled import Array

log = logging.getLogger(__name__)

GATHER_S = 0.2
"""Inference is far cheaper in batches, and a forecast can wait this long."""
RETRY_S = 5.0
Result = TypeVar("Result")


class Inference:
    def __init__(self, settings: Settings) -> None:
        self.models = Models(settings.registry, settings.device)
        log.info("Forecasts run on %s", self.models.live.provider)
        self._upkeep = Upkeep(settings, self.models)
        self._packed_settings = pack_settings(settings)
        self._thread = ThreadPoolExecutor(1, "forecasts")
        self.worked_at = time.time()
        self._following = self._thread.submit(self.models.follow_registry, time.time())

    def switch(self, settings: Settings) -> None:
        """Each partition changes over when it reads the switch that this leads to."""
        self._upkeep.command = settings.retrain_command
        self._packed_settings = pack_settings(settings)

    def wanted_terms(self) -> Terms:
        return Terms(self._packed_settings, self.models.version)

    async def await_registry(self, seconds: float) -> None:
        """So that a backlog is not forecast by the starter. A hung registry is not waited out."""
        await asyncio.wait([asyncio.wrap_future(self._following)], timeout=seconds)

    async def keep_forecasting(self, worker: Worker) -> None:
        first: list[Alert] | None = await self._attempt(self._following.result)
        await worker.raise_alerts(first or [])
        polled_at = time.time()
        while True:
            if time.time() - polled_at > REGISTRY_POLL_S:
                polled_at = time.time()
                outlooks = {
                    f"partition-{number}": holding.partition.forecasts.state["outlook"]
                    for number, holding in worker.held.items()
                }
                alerts = await self._attempt(self._follow_registry, outlooks, polled_at)
                await worker.raise_alerts(alerts or [])
            waiting = [h.partition for h in worker.held.values() if h.partition.forecasts.pending]
            if all([await self._forecast(partition, worker) for partition in waiting]):
                self.worked_at = time.time()
            if not any(partition.forecasts.has_full_job for partition in waiting):
                await asyncio.sleep(GATHER_S)

    def _follow_registry(self, outlooks: dict[str, Array], now: float) -> list[Alert]:
        return self._upkeep.attend(outlooks, now) + self.models.follow_registry(now)

    async def keep_watch(self, worker: Worker) -> None:
        was_stalled = False
        while True:
            await asyncio.sleep(1)
            is_stalled = time.time() - self.worked_at > STALLED_S
            await worker.raise_alerts(stall_alerts(was_stalled, is_stalled, time.time()))
            was_stalled = is_stalled
            for holding in worker.held.values():
                holding.partition.forecasts.is_stalled = is_stalled

    async def _forecast(self, partition: Partition, worker: Worker) -> bool:
        queue = partition.forecasts
        job = queue.next_job()
        if not (made := await self._attempt(queue.forecast, job, self.models)):
            return False
        messages, alerts = made
        self._upkeep.note(alerts)
        await worker.raise_alerts(alerts)
        await worker.outputs.send("forecasts", partition.number, messages)
        worker.counters.forecasts.inc(len(messages))
        partition.changed_sites.update(queue.settle(job))
        return True

    async def _attempt(self, work: Callable[..., Result], *arguments: Any) -> Result | None:
        try:
            return await asyncio.wrap_future(self._thread.submit(work, *arguments))
        except Exception:
            log.exception("Forecasting failed, and will be tried again; alerts go on")
            await asyncio.sleep(RETRY_S)
            return None
