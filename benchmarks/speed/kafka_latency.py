"""From a producer's send to a subscriber's receipt of the alert.

One worker with the default settings forecasts at every reading. One reading in fifty is a jump,
which raises an unconfirmed alert.
"""

import asyncio
import json
import time

import numpy as np
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer

from benchmarks.kafka_rig import PARTITIONS, STATIONS, Cluster, broker_and_folder, steady_network
from benchmarks.speed.rig import Row, both

WARM_UP_ROUNDS, SECONDS = 20, 10
"""Each station sends a reading a second."""
JUMP_MM, JUMP_SHARE = 150, 0.02


def rows(run):
    rates = run.sizes(STATIONS)
    with broker_and_folder() as (address, _):
        delays_ms = [1000 * delays_at(rate, run, address) for rate in rates]
    for name, share in (("Kafka, from a reading to its alert: p50", 50), ("The same: p99", 99)):
        figures = [np.percentile(each, share) for each in delays_ms]
        yield Row(
            name, both(rates, "readings a second"), "ms", figures, f"{len(delays_ms[-1])} alerts"
        )


def delays_at(rate, run, address):
    readings = steady_network((WARM_UP_ROUNDS + SECONDS) / 4 + 1, rate, run.seed).to_dicts()
    warm_up, timed = readings[: WARM_UP_ROUNDS * rate], readings[WARM_UP_ROUNDS * rate :]
    for number in np.flatnonzero(np.random.default_rng(run.seed).random(len(timed)) < JUMP_SHARE):
        timed[number]["displacement_mm"] += JUMP_MM
    with Cluster(address, run.new_folder(), PARTITIONS) as cluster:
        cluster.worker().ready()
        cluster.produce(warm_up)
        cluster.await_commit()
        return asyncio.run(measure(cluster, timed[: SECONDS * rate], rate))


async def send(cluster, readings, rate, sent_at):
    topic = cluster.topics.name("readings")
    async with AIOKafkaProducer(bootstrap_servers=cluster.address) as producer:
        began = time.monotonic()
        for number, reading in enumerate(readings):
            # Timed from when it was due, so that a slow sender cannot hide a delay.
            due = began + number / rate
            await asyncio.sleep(due - time.monotonic())
            sent_at[reading["site"], reading["station"], reading["time"]] = due
            await producer.send(topic, json.dumps(reading).encode(), reading["site"].encode())


async def measure(cluster, readings, rate):
    sent_at, delays_s = {}, []
    async with AIOKafkaConsumer(
        cluster.topics.name("alerts"), bootstrap_servers=cluster.address
    ) as consumer:
        await consumer.getmany(timeout_ms=1000)
        sending = asyncio.create_task(send(cluster, readings, rate, sent_at))
        while (fetched := await consumer.getmany(timeout_ms=1500)) or not sending.done():
            now = time.monotonic()
            for alert in (json.loads(record.value) for some in fetched.values() for record in some):
                cause = alert["site"], alert["station"], alert["time"]
                if alert["kind"] == "unconfirmed" and alert["active"] and cause in sent_at:
                    delays_s.append(now - sent_at.pop(cause))
        await sending
    return np.array(delays_s)
