"""Prometheus gauges of delivery, and of the room for the archive."""

from collections.abc import Iterator

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from daemon.duty import outbox
from daemon.duty.desk import Desk
from daemon.service.housekeeping import space_of


class DutyGauges(Collector):
    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    def collect(self) -> Iterator[GaugeMetricFamily]:
        with self._desk.host.database.reading() as db:
            waiting = outbox.waiting(db)
        owed, failing = (
            GaugeMetricFamily(f"slopewatch_receiver_{name}", meaning, labels=["receiver"])
            for name, meaning in (
                ("waiting", "Messages not yet delivered."),
                ("failing", "1 while the latest attempt has failed."),
            )
        )
        for name, courier in self._desk.couriers.items():
            owed.add_metric([name], waiting.get(name, 0))
            failing.add_metric([name], courier.problem is not None)
        yield from (owed, failing)
        space = space_of(self._desk.host.database)
        yield GaugeMetricFamily("slopewatch_archive_bytes", "With its log.", space.archive_bytes)
        yield GaugeMetricFamily(
            "slopewatch_disk_free_bytes", "Beside the archive.", space.free_bytes
        )
