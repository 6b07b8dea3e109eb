"""Ten simulated years through the embedded daemon, on a clock that is moved for it.

    python benchmarks/soak.py [--years 10] [--sites 5]

Each six-hourly round is one transaction. Forecasts, the duty desk and a retention of twelve months
run once a day. Memory and state should stay flat, and the archive too after its first year.
"""

import argparse
import itertools
import secrets
import sys
import tempfile
import time
from pathlib import Path

import polars as pl

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from duty.shift import Shift

from daemon.service.housekeeping import Housekeeping
from model_registry.simulation.network import simulate_network

RETENTION = {"readings": "12mo", "forecasts": "12mo"}
FIGURES = {
    "State, KB": "SELECT sum(length(record)) / 1e3 FROM state",
    "Archive, MB": "SELECT page_count * page_size / 1e6 FROM pragma_page_count, pragma_page_size",
    "Inputs kept": "SELECT count(*) FROM inputs",
    "Alerts": "SELECT count(*) FROM alerts",
}


def resident_mb():
    return int(Path("/proc/self/status").read_text().partition("VmRSS:")[2].split()[0]) * 1024 / 1e6


def live_through(shift, keeper, readings):
    rows = readings.with_columns(pl.col("time").dt.to_string("%FT%TZ")).iter_rows(named=True)
    for _, day in itertools.groupby(rows, lambda row: row["time"][:10]):
        shift.feed(day)
        shift.forecast()
        shift.deliver()
        keeper.work()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--years", type=int, default=10)
    parser.add_argument("--sites", type=int, default=5)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    options = parser.parse_args()
    days = round(365.25 * options.years) - 1
    readings = simulate_network(options.sites, days, options.seed, collapse_share=0).readings
    print(f"Seed {options.seed}, {readings.n_unique(['site', 'station'])} stations")
    print(f"| Year | Memory, MB | CPU s | {' | '.join(FIGURES)} |")
    with tempfile.TemporaryDirectory() as folder:
        shift = Shift(Path(folder), now=readings["time"].min().timestamp(), retention=RETENTION)
        keeper, size = Housekeeping(shift.daemon), -(-len(readings) // options.years)
        for year, own in enumerate(readings.iter_slices(size), start=1):
            began = time.process_time()
            live_through(shift, keeper, own)
            figures = [resident_mb(), time.process_time() - began]
            figures += [shift.query(query)[0][0] for query in FIGURES.values()]
            print(f"| {year} | {' | '.join(f'{each:,.1f}' for each in figures)} |", flush=True)
        shift.daemon.stop()


if __name__ == "__main__":
    main()
