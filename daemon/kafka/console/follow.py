"""Following the output topics into the archive, and serving it."""

import asyncio
import logging
import time
from contextlib import closing
from typing import cast

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import KafkaError
from prometheus_client import CollectorRegistry, Gauge, ProcessCollector

from daemon.duty.desk import Desk
from daemon.duty.on_duty import go_on_duty
from daemon.explaining.routes import explaining_routes, held_by_workers
from daemon.kafka.connection import client_options, explaining_failures
from daemon.kafka.console.filing import FOLLOWED, Filing
from daemon.kafka.console.host import ConsoleHost
from daemon.kafka.lifetime import stop_signal
from daemon.kafka.publisher import Publisher
from daemon.kafka.records import Record
from daemon.kafka.topics import Topic, ensure_topics
from daemon.page.routes import page_routes
from daemon.page.shell import shell_routes
from daemon.service.api import create_app, status_routes
from daemon.service.archive_routes import archive_routes
from daemon.service.database import naming_write_failures
from daemon.service.listener import Listener
from daemon.service.reloading import Load
from daemon.settings import Settings

log = logging.getLogger(__name__)

RECORDS_AT_A_TIME = 2000
ASK_BROKER_S = 5.0


class Console:
    def __init__(self, settings: Settings, load: Load) -> None:
        settings.check_secrets()
        self._settings, self._load, self._listener = settings, load, Listener(settings)
        self._filing = Filing(settings)
        self._heard_at = time.time()
        self._registry = CollectorRegistry()
        ProcessCollector(registry=self._registry)
        self._lag = Gauge(
            "slopewatch_console_lag_records", "Outputs not yet archived.", registry=self._registry
        )

    def run(self) -> None:
        settings, database = self._settings, self._filing.database
        with (
            closing(database),
            naming_write_failures(settings.data_dir),
            explaining_failures(settings.kafka),
        ):
            asyncio.run(self._follow())

    async def _follow(self) -> None:
        kafka, stopping = self._settings.kafka, stop_signal()
        topics = await ensure_topics(kafka, ("readings", *FOLLOWED))
        # No group: the position is in the archive, so any number of consoles can follow.
        async with (
            AIOKafkaConsumer(
                **client_options(kafka),
                auto_offset_reset="earliest",
                fetch_max_wait_ms=100,
                request_timeout_ms=10_000,
            ) as consumer,
            Publisher(kafka, topics) as publisher,
        ):
            places = [
                TopicPartition(topics.name(topic), number)
                for topic in FOLLOWED
                for number in range(topics.partitions)
            ]
            consumer.assign(places)
            firsts = await consumer.beginning_offsets(places)
            for place, offset in self._filing.positions().items():
                if place in places:
                    # The consumer would move on to what is left, and say nothing.
                    if (lost := firsts[place] - offset) > 0:
                        log.warning(
                            "The broker has discarded %d unfiled records of %s/%d", lost, *place
                        )
                    consumer.seek(TopicPartition(*place), offset)
            host = ConsoleHost(self._settings, self._filing, topics, publisher, self._problem)
            desk = self._serve(host)
            beside = [self._keep_asking(consumer, places), host.keep_watching_workers()]
            tasks = [*map(asyncio.create_task, beside)]
            try:
                while not stopping.is_set():
                    await self._file_some(consumer, places[: topics.partitions])
                    for task in filter(asyncio.Task.done, tasks):
                        task.result()
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)
                desk.stop()

    async def _file_some(self, consumer: AIOKafkaConsumer, alerts: list[TopicPartition]) -> None:
        # Alerts go first, so that they never wait behind a backlog of readings.
        fetched = await consumer.getmany(*alerts) or await consumer.getmany(
            timeout_ms=200, max_records=RECORDS_AT_A_TIME
        )
        records = {
            (cast(Topic, place.topic.rpartition(".")[2]), place.partition): [
                Record(each.offset, each.timestamp / 1000, each.key, each.value, ())
                for each in some
            ]
            for place, some in fetched.items()
        }
        if records:
            await asyncio.to_thread(self._filing.file, records)

    async def _keep_asking(self, consumer: AIOKafkaConsumer, places: list[TopicPartition]) -> None:
        """Quiet topics and a lost broker look the same to a consumer, unless it asks."""
        while True:
            try:
                ends = await consumer.end_offsets(places)
                self._lag.set(sum([max(ends[p] - await consumer.position(p), 0) for p in places]))
                self._heard_at = time.time()
            except KafkaError:
                pass  # `_problem` tells it, once it has lasted.
            await asyncio.sleep(ASK_BROKER_S)

    def _problem(self) -> str | None:
        kafka = self._settings.kafka
        is_cut_off = time.time() - self._heard_at > kafka.stalled_s
        return (
            f"no answer from Kafka at {kafka.broker}; this is out of date" if is_cut_off else None
        )

    def _serve(self, host: ConsoleHost) -> Desk:
        filing, listener = self._filing, self._listener
        desk, duty = go_on_duty(host, host.switch, self._load, listener.access, self._registry)
        routes = [archive_routes(filing), status_routes(host, self._registry), duty]
        routes += [page_routes(host), explaining_routes(held_by_workers)]
        app = create_app(routes, listener.access, self._problem)
        app.include_router(shell_routes())
        listener.serve_in_thread(app, f"with data in {self._settings.data_dir}")
        return desk
