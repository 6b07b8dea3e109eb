"""What the Kafka benchmarks share. They drive real workers with the tests' own harness."""

import os
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from model_registry.simulation.network import simulate_network

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from kafka.broker import Broker, any_broker
from kafka.cluster import Cluster, Process
from kafka.faults import MUST_BE_ZERO, STEPS, Storm
from kafka.feed import simulated

__all__ = ["MUST_BE_ZERO", "STEPS", "Broker", "Cluster", "Process", "Storm", "simulated"]

PARTITIONS = 6
STATIONS = 1000


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory(prefix="slopewatch-benchmark-") as folder:
        yield Path(folder)


@contextmanager
def broker_and_folder():
    with scratch() as folder, any_broker(folder / "broker") as address:
        yield address, folder


def steady_network(days, stations, seed):
    """Simulated stations, each read on every six-hourly grid time."""
    readings = simulate_network(stations * 3 // 5 + 1, days, seed, faults=False).readings
    chosen = readings.select("site", "station").unique().sort("site", "station").head(stations)
    readings = readings.join(chosen, ["site", "station"], maintain_order="left")
    return readings.drop("reservoir_level_m").with_columns(pl.col("time").dt.to_string("%FT%TZ"))


def cpu_seconds(process):
    """Of all its threads, in user and kernel mode."""
    fields = Path(f"/proc/{process.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
