"""A backlog from Kafka to Kafka: the whole pipeline against peers that only keep a window.

Each contender first takes a warm-up. It is then paused while the backlog is written, and its CPU
time is counted from there until every output is on the broker and every input is committed.
"""

import json
import signal
import sys
import time
from pathlib import Path

from benchmarks.kafka_rig import (
    PARTITIONS,
    STATIONS,
    Cluster,
    Process,
    broker_and_folder,
    cpu_seconds,
    steady_network,
)
from benchmarks.speed.rig import Row, both, intake_row, rounded
from daemon.kafka.records import Message

WARM_UP_DAYS, BACKLOG_DAYS = 10, 10


def rows(run):
    networks = [
        steady_network(WARM_UP_DAYS + BACKLOG_DAYS, n, run.seed) for n in run.sizes(STATIONS)
    ]
    peers = {"A plain Faust agent with a Table": (sys.executable, "faust")}
    peers |= {"Quix Streams with state": (run.quix, "quix")} if run.quix else {}
    with broker_and_folder() as (address, _):

        def measured(readings, **contender):
            with Cluster(address, run.new_folder(), PARTITIONS) as cluster:
                return measure(cluster, readings, **contender)

        counts, cpu_s = zip(*map(measured, networks), strict=True)
        yield intake_row("Kafka, a reading a message", counts, cpu_s)
        count, packed_s = measured(networks[-1], per_message=20)
        yield intake_row("The same, 20 a message", [count], [None, packed_s])
        for name, peer in peers.items():
            count, peer_s = measured(networks[-1], peer=peer)
            lead = peer_s / cpu_s[-1]
            note = f"{rounded(count / peer_s)} per CPU-second; a worker is {lead:.1f} times as fast"
            yield Row(name, both([count], "readings"), "CPU-s", [None, peer_s], note)


def as_messages(readings, topics, per_message):
    messages = {}
    for (site,), own in readings.group_by("site", maintain_order=True):
        rows = own.to_dicts()
        for start in range(0, len(rows), per_message):
            value = rows[start] if per_message == 1 else rows[start : start + per_message]
            entry = rows[start]["time"], Message(site.encode(), json.dumps(value).encode())
            messages.setdefault(("readings", topics.home_of(site)), []).append(entry)
    return {
        place: [message for _, message in sorted(entries, key=lambda entry: entry[0])]
        for place, entries in messages.items()
    }


def outputs_when_done(cluster, contender, is_ours):
    ends, before = cluster.end_offsets("readings"), None
    while True:
        time.sleep(1)
        assert contender.process.poll() is None, contender.log.read_text()
        count, committed = sum(cluster.end_offsets("forecasts").values()), cluster.committed()
        is_quiet = count == before and all(committed.get(n, 0) >= end for n, end in ends.items())
        # Our commits do not wait for inference.
        if is_quiet and not (is_ours and contender.total("forecast_backlog")):
            return sum(cluster.end_offsets("forecasts").values())
        before = count


def measure(cluster, readings, peer=None, per_message=1):
    """The readings in the backlog, and their CPU seconds."""
    cluster.ensure_topics()
    split = len(readings) * WARM_UP_DAYS // (WARM_UP_DAYS + BACKLOG_DAYS)
    cluster.send(as_messages(readings[:split], cluster.topics, per_message))
    backlog = as_messages(readings[split:], cluster.topics, per_message)
    if peer:
        script = Path(__file__).with_name("kafka_peers.py")
        where = (cluster.address, cluster.topics.prefix, str(PARTITIONS), cluster.folder)
        contender = Process([peer[0], script, peer[1], *where], cluster.folder / "log", {})
        cluster.processes.append(contender)
    else:
        contender = cluster.worker()
    before = outputs_when_done(cluster, contender, not peer)
    contender.process.send_signal(signal.SIGSTOP)
    cluster.send(backlog)
    began = cpu_seconds(contender)
    contender.process.send_signal(signal.SIGCONT)
    outputs = outputs_when_done(cluster, contender, not peer) - before
    count = len(readings) - split
    assert outputs > 0.9 * count, f"only {outputs} outputs of {count} readings"
    return count, cpu_seconds(contender) - began
