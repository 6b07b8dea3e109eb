"""What the parts share: simulated networks, the cost of a command or a daemon, and the table."""

import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from running import COMMAND

from benchmarks.kafka_rig import Process, cpu_seconds

SITES, DAYS = 274, 730
"""The rainfall paper's network, which is the larger size."""
HEADER = "| What | Sizes | Usual | Ten times | Ratio | At the last size |\n" + "|---" * 6 + "|"


@dataclass
class Row:
    what: str
    sizes: str
    unit: str
    figures: Sequence[float | None]
    """At the usual size, and at ten times it."""
    note: str = ""

    def __str__(self) -> str:
        usual, tenfold = [*self.figures, None][:2]
        cells = ["" if x is None else f"{rounded(x)} {self.unit}" for x in (usual, tenfold)]
        ratio = f"{tenfold / usual:.1f}" if usual and tenfold else ""
        return f"| {' | '.join([self.what, self.sizes, *cells, ratio, self.note])} |"


def rounded(figure: float) -> str:
    """To three significant figures, which is more than a second run would repeat."""
    return f"{float(f'{figure:.3g}'):,g}" if figure < 1e6 else f"{figure / 1e6:.2f} million"


def both(sizes: Sequence[int], unit: str) -> str:
    return f"{' and '.join(f'{size:,}' for size in sizes)} {unit}"


class Cost(NamedTuple):
    cpu_s: float
    wall_s: float
    peak_mb: float
    output: str


def slopewatch(*arguments: object) -> Cost:
    """The whole command, start-up included."""
    began, peak_kb = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=output, stderr=output)
        # The peak in a child's resource usage starts from its parent's, so it is read from /proc.
        status = Path(f"/proc/{process.pid}/status")
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            peak_kb = max([peak_kb, *map(int, re.findall(r"VmHWM:\s*(\d+)", status.read_text()))])
            time.sleep(0.01)
        wall_s, (_, process.returncode, usage) = time.perf_counter() - began, ended
        output.seek(0)
        said = output.read()
    assert process.returncode == 0, said
    return Cost(usage.ru_utime + usage.ru_stime, wall_s, peak_kb * 1024 / 1e6, said)


def seconds(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def median_seconds(action: Callable[[], object], times: int = 5) -> float:
    return statistics.median(seconds(action) for _ in range(times))


@dataclass(frozen=True)
class Run:
    folder: Path
    seed: int
    scale: float
    quix: str | None

    def sizes(self, tenfold: int) -> tuple[int, int]:
        return max(round(tenfold * self.scale / 10), 1), max(round(tenfold * self.scale), 10)

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    @cache  # noqa: B019
    def network(self, sites: int, days: int) -> Path:
        """A file of six-hourly readings, with faults."""
        file = self.new_folder() / "network.csv"
        slopewatch("simulate", "--sites", sites, "--days", days, "--seed", self.seed, "--out", file)
        return file

    @cache  # noqa: B019
    def replayed(self, sites: int, days: int, *options: object) -> tuple[Cost, Path]:
        out = self.new_folder()
        cost = slopewatch("replay", self.network(sites, days), "--out", out, *options)
        (out / "forecasts.csv").unlink()  # Gigabytes.
        return cost, out

    def warm_up(self) -> None:
        """Machine code is compiled at the first start after an install, and then kept."""
        self.replayed(3, 200)


@contextmanager
def daemon(folder: Path, **settings: object) -> Iterator[Process]:
    """The embedded daemon, ready."""
    own = {"listen": "127.0.0.1:0", "data_dir": str(folder / "data"), "device": "cpu"}
    config = folder / "settings.yaml"
    config.write_text(json.dumps(own | settings))
    process = Process([*COMMAND, "run", "--config", config], folder / "log", {})
    try:
        yield process.ready()
        process.process.terminate()
        process.process.wait(60)
    finally:
        process.kill()


def cpu_to_take(process: Process, messages: int, send: Callable[[], object]) -> float:
    """The daemon's CPU seconds until it has stored and forecast so many more messages."""
    wanted = process.total("messages_total") + messages
    began, deadline = cpu_seconds(process), time.monotonic() + 600
    send()
    while True:
        assert time.monotonic() < deadline, process.log.read_text()
        before = cpu_seconds(process)
        time.sleep(0.3)
        # A scrape is work too, so it waits until the daemon is quiet.
        is_quiet = cpu_seconds(process) - before < 0.03
        if is_quiet and process.total("messages_total") >= wanted:  # noqa: SIM102
            if not process.total("forecast_backlog"):
                return before - began


def intake_row(what: str, counts: Sequence[int], cpu_s: Sequence[float], more: str = "") -> Row:
    rate = f"{rounded(counts[-1] / cpu_s[-1])} readings per CPU-second{more}"
    return Row(what, both(counts, "readings"), "CPU-s", cpu_s, rate)
