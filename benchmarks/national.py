"""A country's network in one process: restoring it, one six-hourly round, and its memory.

    python benchmarks/national.py [--stations 10000 100000] [--per-site 5] [--kafka]

A thousand simulated stations, faults included, are watched for 25 days. Their state is then copied
under other names up to the size wanted, so every window is full. The real daemon is started on that
and sent the next round. A round ends when its forecasts are stored, or on the broker.
"""

import argparse
import json
import re
import secrets
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
from kafka_rig import Cluster, Process, broker_and_folder, cpu_seconds, scratch
from national_network import WATCHED, copied_round, copy_archive, copy_partitions, watched_network
from running import COMMAND

from daemon.kafka.records import Message
from daemon.messages import MOST_MESSAGES

PARTITIONS = 12


def clocks(process):
    return time.perf_counter(), cpu_seconds(process)


class Figures(dict):
    def note(self, name, began, ended):
        self[f"{name}, s"], self[f"{name}, CPU s"] = ended[0] - began[0], ended[1] - began[1]

    @contextmanager
    def timing(self, name, process):
        began = clocks(process)
        yield
        self.note(name, began, clocks(process))

    def note_peak(self, name, process):
        status = Path(f"/proc/{process.process.pid}/status").read_text()
        self[f"{name}, peak MB"] = int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def await_forecasts(process, readings):
    """The clocks when they were done. A scrape is work too, so it waits for the daemon to rest."""
    while True:
        before = clocks(process)
        time.sleep(0.5)
        if cpu_seconds(process) - before[1] < 0.06:
            samples = dict(re.findall(r"(?m)^slopewatch_(\w+) (.+)", process.get("/metrics").text))
            if (
                float(samples["messages_total"]) >= readings
                and samples["forecast_backlog"] == "0.0"
            ):
                return before


@contextmanager
def embedded_daemon(folder):
    command = [*COMMAND, "run", "--listen", "127.0.0.1:0", "--data-dir", folder]
    process = Process(command, folder.with_suffix(".log"), {})
    try:
        yield process
    finally:
        process.kill()


def post_round(process, rows):
    for start in range(0, len(rows), MOST_MESSAGES):
        body = json.dumps(rows[start : start + MOST_MESSAGES])
        answer = httpx.post(f"{process.url}/readings", content=body, timeout=600, trust_env=False)
        answer.raise_for_status()


def embedded(watched, latest, copies, folder, with_history):
    figures, rows = Figures(), copied_round(latest, copies)
    with embedded_daemon(folder / "new") as process:
        post_round(process.ready(), rows)
        await_forecasts(process, 1)
        figures.note_peak("From empty", process)
    copy_archive(watched, folder / "data", copies, with_history)
    with embedded_daemon(folder / "data") as process:
        with figures.timing("Restore", process):
            process.ready()
        await_forecasts(process, 0)
        began = clocks(process)
        post_round(process, rows)
        figures.note("Round", began, await_forecasts(process, len(rows)))
        figures["Forecasts"] = process.total("forecasts_total")
        place = {name: rows[-1][name] for name in ("site", "station")}
        for path, query in (("/metrics", {}), ("/page/overview", {}), ("/page/station", place)):
            with figures.timing(path, process):
                process.get(path, **query).raise_for_status()
        with figures.timing("At rest", process):
            time.sleep(10)
        figures.note_peak("Restored", process)
    return figures


def kafka(watched, latest, copies, folder, address):
    figures, rows = Figures(), copied_round(latest, copies)
    with Cluster(address, folder, PARTITIONS) as cluster:
        cluster.ensure_topics()
        copy_partitions(watched, cluster, copies)
        messages = {}
        for row in rows:
            own = messages.setdefault(("readings", cluster.topics.home_of(row["site"])), [])
            own.append(Message(row["site"].encode(), json.dumps(row).encode()))
        process = cluster.worker()
        with figures.timing("Restore", process):
            process.ready()
        cluster.await_commit()
        await_forecasts(process, 0)
        began = clocks(process)
        cluster.send(messages)
        figures.note("Round", began, await_forecasts(process, len(rows)))
        with figures.timing("Next two checkpoints", process):
            time.sleep(2 * cluster.settings.kafka.checkpoint_s)
        figures["Forecasts"] = process.total("forecasts_total")
        with figures.timing("/metrics", process):
            process.get("/metrics").raise_for_status()
        with figures.timing("At rest", process):
            time.sleep(10)
        figures.note_peak("Restored", process)
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stations", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--per-site", type=int, default=5, help="stations at each site")
    parser.add_argument("--kafka", action="store_true", help="a worker, not the embedded daemon")
    parser.add_argument("--with-history", action="store_true", help="copy the 25 days' rows too")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    options, columns = parser.parse_args(), []
    with broker_and_folder() if options.kafka else scratch() as place:
        address, home = place if options.kafka else (None, place)
        watched, latest = watched_network(home / "watched", options.per_site, options.seed)
        for stations in options.stations:
            with scratch() as folder:
                common = watched, latest, stations // WATCHED, folder
                columns.append(
                    kafka(*common, address) if address else embedded(*common, options.with_history)
                )
    print(f"| Seed {options.seed} | {' | '.join(f'{n:,}' for n in options.stations)} |")
    for name in columns[0]:
        print(f"| {name} | {' | '.join(f'{each[name]:,.2f}' for each in columns)} |")


if __name__ == "__main__":
    main()
