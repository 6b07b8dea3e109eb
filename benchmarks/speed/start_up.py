"""How long the user waits before anything happens."""

import statistics
import time

from benchmarks.speed.rig import Row, daemon, slopewatch


def rows(run):
    waits_s = [slopewatch("--help").wall_s for _ in range(7)]
    yield Row("`slopewatch --help`", "", "s", [statistics.median(waits_s)])
    yield Row(
        "`replay` of next to nothing", "1 site by 10 days", "s", [run.replayed(1, 10)[0].wall_s]
    )
    began = time.perf_counter()
    with daemon(run.new_folder()):
        yield Row("`run`, until ready", "no stations", "s", [time.perf_counter() - began])
