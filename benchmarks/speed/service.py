"""The embedded daemon over HTTP: loading history, what it then answers, and a storm of alerts."""

import os
import time
from functools import partial

import httpx
import numpy as np
import polars as pl
from duty.inbox import SECRET, Inbox
from rig import HOUR, creep, messages

from benchmarks.speed import storm
from benchmarks.speed.rig import (
    SITES,
    Row,
    both,
    cpu_to_take,
    daemon,
    intake_row,
    median_seconds,
    seconds,
    slopewatch,
)

DAYS = 90
FIGURES = {
    "One reading, until it is on disk: p50": "ms",
    "The same: p99": "ms",
    "`/metrics`": "ms",
    "`/stations`": "ms",
    "`/alerts`, a page": "ms",
    "A storm, until a webhook has its first red": "ms",
    "The same, until it has every site's": "ms",
    "`incident` of one site": "s",
    "`backup`": "s",
    "`run` again, until ready": "s",
}


def rows(run):
    os.environ["HOOK_SECRET"] = SECRET
    sizes = run.sizes(SITES)
    counts, cpu_s, stored, figures = zip(*(_measure(run, sites) for sites in sizes), strict=True)
    yield intake_row("`send` over HTTP", counts, cpu_s, f"; {stored[-1]:.0f} bytes each on disk")
    for (what, unit), pair in zip(FIGURES.items(), zip(*figures, strict=True), strict=True):
        scaled = [figure * (1000 if unit == "ms" else 1) for figure in pair]
        yield Row(what, both(sizes, "sites"), unit, scaled)
    if command := storm.alertmanager():
        last_ms = [1000 * storm.through_alertmanager(command, run.new_folder(), n) for n in sizes]
        yield Row("Alertmanager passing on ready-made alerts", both(sizes, "sites"), "ms", last_ms)


def _measure(run, sites):
    file, folder, inbox = run.network(sites, DAYS), run.new_folder(), Inbox()
    table, data = pl.read_csv(file, columns=["site"]), folder / "data"
    receivers = {"hook": inbox.webhook(kinds=["site"], sites=["storm-*"], from_level="red")}
    with (
        daemon(folder, receivers=receivers) as process,
        httpx.Client(base_url=process.url, timeout=60, trust_env=False) as client,
    ):
        send = partial(slopewatch, "send", file, "--to", process.url)
        cpu_s = cpu_to_take(process, len(table), send)
        stored = sum(path.stat().st_size for path in data.glob("*.sqlite")) / len(table)
        waits_s = [
            seconds(lambda row=row: client.post("/readings", json=row).raise_for_status())
            for row in messages(creep(300, seed=run.seed), start=time.time() - 300 * 6 * HOUR)
        ]
        figures = [*np.percentile(waits_s, [50, 99])]
        for path in ("/metrics", "/stations", "/alerts"):
            figures.append(median_seconds(lambda path=path: client.get(path).raise_for_status()))
        figures += storm.through_daemon(client, inbox, sites)
        period = ("--from", "2024-01-01", "--to", "2025-01-01", "--out", folder / "incident")
        figures.append(slopewatch("incident", table["site"][0], *period, "--data-dir", data).wall_s)
        figures.append(slopewatch("backup", folder / "backup", "--data-dir", data).wall_s)
    began = time.perf_counter()
    with daemon(folder, receivers=receivers):
        figures.append(time.perf_counter() - began)
    inbox.close()
    return len(table), cpu_s, stored, figures
