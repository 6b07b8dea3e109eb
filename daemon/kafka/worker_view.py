"""What a worker shows over HTTP. It is read from the partitions held, so it leaves with them."""

import heapq
import time
from collections.abc import Iterator

from fastapi import HTTPException
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from daemon.engine import Engine
from daemon.forecasting.forecaster import Forecaster
from daemon.kafka.inference import Inference
from daemon.kafka.worker import Worker
from daemon.service.archive_routes import station_number
from daemon.service.status import StationStatus, engine_statuses, rank, worst_stations


class WorkerView(Collector):
    def __init__(self, worker: Worker, inference: Inference) -> None:
        self._worker, self._inference = worker, inference
        self.settings, self.models = worker.settings, inference.models

    @property
    def forecast_at(self) -> float:
        return self._inference.worked_at

    @property
    def ticked_at(self) -> float:
        worker = self._worker
        return min([worker.settled_at, *(h.timekeeper.read_at for h in worker.held.values())])

    def statuses(self, limit: int) -> Iterator[StationStatus]:
        of_partitions = []
        for holding in self._worker.held.values():
            partition = holding.partition
            with partition.lock:
                engine, outlooks = partition.engine, partition.forecasts.state["outlook"]
                numbers = worst_stations(engine, limit)
                of_partitions.append(engine_statuses(engine, outlooks, numbers, time.time()))
        return iter(heapq.merge(*of_partitions, key=rank))

    def forecaster_of(self, site: str, station: str) -> tuple[Forecaster, int]:
        """One that only reads the partition's state."""
        holding = self._worker.held.get(home := self._worker.topics.home_of(site))
        if holding is None:
            raise HTTPException(404, f"{site!r} is on partition {home}, which another worker holds")
        partition = holding.partition
        forecaster = Forecaster(partition.terms.settings, partition.roster, self.models)
        forecaster.state.update(partition.forecasts.state)
        return forecaster, station_number(partition.roster, site, station)

    def engines(self) -> list[Engine]:
        return [holding.partition.engine for holding in self._worker.held.values()]

    def forecast_backlog(self) -> int:
        return sum(len(each.partition.forecasts.pending) for each in self._worker.held.values())

    def collect(self) -> Iterator[GaugeMetricFamily]:
        worker, now = self._worker, time.time()
        yield GaugeMetricFamily(
            "slopewatch_partitions", "Of the readings topic.", worker.topics.partitions
        )
        records, seconds = (
            GaugeMetricFamily(f"slopewatch_partition_lag_{unit}", meaning, labels=["partition"])
            for unit, meaning in (
                ("records", "Records known to be waiting."),
                ("seconds", "The age of the latest record taken. A quiet partition has a pulse."),
            )
        )
        for number, holding in worker.held.items():
            waiting = worker.group.end_offsets.get(number, 0) - holding.partition.next_offset
            records.add_metric([str(number)], max(waiting, 0))
            seconds.add_metric([str(number)], now - holding.timekeeper.read_up_to)
        yield from (records, seconds)
