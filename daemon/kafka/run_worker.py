"""`slopewatch run --broker`: a worker's life, from checking the topics to draining."""

import asyncio
import gc
import logging
import os
import threading
import time
from typing import NoReturn

import numpy as np

from daemon.alerts import Alert
from daemon.engine import Engine
from daemon.explaining.routes import explaining_routes
from daemon.kafka.connection import explaining_failures
from daemon.kafka.inference import Inference
from daemon.kafka.lifetime import stop_signal, until_first_ends
from daemon.kafka.publisher import Publisher
from daemon.kafka.topics import ensure_topics
from daemon.kafka.watchdog import exit_when_stalled, stall_of
from daemon.kafka.worker import Worker
from daemon.kafka.worker_view import WorkerView
from daemon.roster import Roster
from daemon.service.api import create_app, status_routes
from daemon.service.gauges import Gauges
from daemon.service.listener import Listener
from daemon.service.reloading import Load, Reloader
from daemon.settings import Settings
from daemon.sources.to_kafka import KafkaFeeds
from stream_ops.errors import UserError
from stream_ops.rows import INPUT

log = logging.getLogger(__name__)

REGISTRY_WAIT_S = 5.0
FORECAST_DRAIN_S = 5.0


def run_worker(settings: Settings, load: Load) -> NoReturn:
    """Ends the process outright: Faust's threads, or hung inference, would keep it alive."""
    try:
        with explaining_failures(settings.kafka):
            asyncio.new_event_loop().run_until_complete(_serve(settings, load))
    except UserError as error:
        log.error("slopewatch: %s", error)
    except (Exception, asyncio.CancelledError):
        log.exception("The worker has failed, and exits to be restarted. Nothing is lost.")
    else:
        os._exit(0)
    os._exit(1)


async def _serve(settings: Settings, load: Load) -> None:
    kafka, listener = settings.kafka, Listener(settings)
    Roster(settings).register(settings)
    inference = Inference(settings)
    topics = await ensure_topics(kafka)
    # Compiling takes longer than a session lasts, so it is done before joining the group.
    Engine(settings, Roster(settings)).take(np.zeros(0, INPUT))
    await inference.await_registry(REGISTRY_WAIT_S)
    # A batch keeps many small objects alive, and the usual thresholds rescan them all the time.
    gc.freeze()
    gc.set_threshold(100_000)

    stopping = stop_signal()
    async with Publisher(kafka, topics) as outputs, Publisher(kafka, topics) as state:
        worker = Worker(settings, topics, outputs, state, inference.wanted_terms)
        event_loop = asyncio.get_running_loop()

        def report(alerts: list[Alert]) -> None:
            asyncio.run_coroutine_threadsafe(worker.raise_alerts(alerts), event_loop)

        feeds = KafkaFeeds(settings, topics, outputs, report)
        reloader = Reloader(settings, load, listener.access, inference.switch, report)
        reloader.follow_hangups()
        _show(worker, inference, listener, reloader)
        threading.Thread(target=exit_when_stalled, args=[worker], daemon=True).start()
        loops = (
            worker.group.run(),
            worker.keep_time(),
            worker.keep_checkpointing(),
            worker.keep_telling_troubles(),
            inference.keep_forecasting(worker),
            inference.keep_watch(worker),
            feeds.run_while(lambda: 0 in worker.held),
            _drain(worker, stopping),
        )
        await until_first_ends([asyncio.create_task(loop) for loop in loops])


def _show(worker: Worker, inference: Inference, listener: Listener, reloader: Reloader) -> None:
    view, registry = WorkerView(worker, inference), worker.counters.registry
    registry.register(view)
    registry.register(Gauges(view))

    def not_ready() -> str | None:
        is_placed = worker.held or worker.group.assigned == set()
        return None if is_placed else "the worker is waiting for its partitions"

    app = create_app(
        [status_routes(view, registry), reloader.routes(), explaining_routes(view.forecaster_of)],
        listener.access,
        lambda: stall_of(worker),
        not_ready,
    )
    listener.serve_in_thread(app, f"as a worker of {worker.settings.kafka.broker}")


async def _drain(worker: Worker, stopping: asyncio.Event) -> None:
    await stopping.wait()
    worker.stop_taking()
    # What is not forecast by then is in the checkpoint, for the next owner.
    deadline = time.monotonic() + FORECAST_DRAIN_S
    while time.monotonic() < deadline and any(
        each.partition.forecasts.pending for each in worker.held.values()
    ):
        await asyncio.sleep(0.05)
    await worker.release()
    await worker.group.leave()
    log.info("Drained")
