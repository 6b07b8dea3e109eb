"""A watched folder with a file for each site: its backlog, one more round, and lying idle."""

import time
from functools import partial

import polars as pl

from benchmarks.kafka_rig import cpu_seconds
from benchmarks.speed.rig import SITES, Row, both, cpu_to_take, daemon, intake_row

DAYS, IDLE_S = 45, 3


def rows(run):
    sizes = run.sizes(SITES)
    counts, backlog_s, round_s, idle = zip(*(_measure(run, sites) for sites in sizes), strict=True)
    yield intake_row("Watched folder, a backlog", counts, backlog_s)
    yield Row("Each file grows by a round", both(sizes, "files"), "CPU-s", round_s)
    yield Row("Nothing changes", both(sizes, "files"), "% of a core", idle)


def _measure(run, sites):
    table = pl.read_csv(run.network(sites, DAYS), infer_schema=False)
    last, backlog = (table.filter(f(pl.max("time"))) for f in (pl.col.time.eq, pl.col.time.ne))
    incoming = run.new_folder()
    with daemon(run.new_folder(), sources={"folders": [str(incoming)]}) as process:
        backlog_s, round_s = (
            cpu_to_take(process, len(part), partial(_append, part, incoming))
            for part in (backlog, last)
        )
        began = cpu_seconds(process)
        time.sleep(IDLE_S)
        return len(backlog), backlog_s, round_s, 100 * (cpu_seconds(process) - began) / IDLE_S


def _append(table, folder):
    for (site,), own in table.partition_by("site", as_dict=True).items():
        with (folder / f"{site}.csv").open("ab") as file:
            file.write(own.write_csv(include_header=file.tell() == 0).encode())
