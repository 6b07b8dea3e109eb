"""One reading a message through Mosquitto, with TLS, each acknowledged once it is on disk."""

import json
import os
import signal

import polars as pl
from running import eventually
from sources.mosquitto import PASSWORD, Mosquitto

from benchmarks.speed.rig import SITES, cpu_to_take, daemon, intake_row

DAYS = 7


def rows(run):
    os.environ["SLOPEWATCH_MQTT_PASSWORD"] = PASSWORD
    counts, cpu_s = zip(*(_measure(run, sites) for sites in run.sizes(SITES)), strict=True)
    yield intake_row("MQTT, a reading a message", counts, cpu_s)


def _measure(run, sites):
    payloads = [*map(json.dumps, pl.read_csv(run.network(sites, DAYS)).to_dicts())]
    broker = Mosquitto(run.new_folder())
    try:
        with daemon(run.new_folder(), sources={"mqtt": [broker.subscription()]}) as process:
            eventually(lambda: "Subscribed to" in process.log.read_text())

            def publish():
                """As a backlog, so that how many share a commit is not the publisher's doing."""
                process.process.send_signal(signal.SIGSTOP)
                broker.publish(payloads)
                process.process.send_signal(signal.SIGCONT)

            return len(payloads), cpu_to_take(process, len(payloads), publish)
    finally:
        broker.stop()
