"""Missed collapses, lead times and false alarms under the default settings.

    python benchmarks/alerts.py [SEED]

Simulated slopes with faults are always scored. With SLOPEWATCH_DATA set, so are the real records:
as they are, thinned to six-hourly, with noise added and with the sign flipped.
"""

import os
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from daemon.engine import Engine
from daemon.offline.history import chunks, inputs_of_table
from daemon.roster import Roster
from daemon.settings import DEFAULT_VELOCITY_MM_PER_DAY, Settings
from daemon.times import parse_time
from model_registry.simulation.network import simulate_network
from stream_ops.units import DAY, HOUR, WEEK, YEAR
from stream_ops.vocabulary import LEVELS, ORANGE, RED

STATION = ["site", "station"]
SECONDS = pl.col("time").dt.epoch("ms") / 1000
Changes = list[tuple[float, int]]
Histories = dict[tuple[str, str], Changes]


def level_changes(readings: pl.DataFrame) -> Histories:
    settings = Settings()
    roster = Roster(settings)
    inputs = inputs_of_table(readings, roster)
    engine, changes = Engine(settings, roster), defaultdict(list)
    for chunk in chunks(inputs):
        for alert in engine.take(chunk).alerts:
            if alert.kind == "movement":
                change = (parse_time(alert.time), LEVELS.index(alert.level))
                changes[str(alert.site), str(alert.station)].append(change)
    return changes


def spells(changes: Changes, level: int, end: float) -> list[tuple[float, float]]:
    """Start and end of each stay at `level` or above. One still standing ends at `end`."""
    found, start = [], None
    for time, now in changes:
        if now >= level and start is None:
            start = time
        elif now < level and start is not None:
            found.append((start, time))
            start = None
    return found if start is None else [*found, (start, max(start, end))]


def lead_hours(changes: Histories, site: str, level: int, failure: float) -> float:
    """How long `level` had stood, unbroken, on any station when the slope failed."""
    starts = [
        start
        for (name, _), history in changes.items()
        if name == site
        for start, end in spells([each for each in history if each[0] < failure], level, failure)
        if end == failure
    ]
    return (failure - min(starts)) / HOUR if starts else np.nan


def alarms(history: Changes, level: int, end: float) -> list[tuple[float, float]]:
    """Stays at `level` or above. Those less than a week apart are one alarm."""
    merged: list[tuple[float, float]] = []
    for start, until in spells([each for each in history if each[0] <= end], level, end):
        if merged and start - merged[-1][1] <= WEEK:
            start = merged.pop()[0]
        merged.append((start, until))
    return merged


def simulated_collapses(seed: int) -> None:
    network = simulate_network(600, 365, seed, collapse_share=1.0)
    changes = level_changes(network.readings)
    slopes = network.slopes.filter(
        pl.col("failure_time") - pl.col("onset_time") >= pl.duration(days=2)
    )
    print(f"Simulated six-hourly collapses with two days of acceleration or more: {len(slopes)}")
    for level in (ORANGE, RED):
        leads = np.array(
            [
                lead_hours(changes, site, level, failure.timestamp())
                for site, failure in slopes.select("site", "failure_time").iter_rows()
            ]
        )
        low, median, high = np.nanpercentile(leads, [10, 50, 90])
        print(
            f"  {LEVELS[level]}: missed {np.isnan(leads).sum()}; six hours ahead "
            f"{np.mean(leads >= 6):.1%}; lead {median:.0f} h (a tenth under {low:.0f} h, "
            f"a tenth over {high:.0f} h)"
        )


def simulated_false_alarms(seed: int) -> None:
    network = simulate_network(300, 730, seed, collapse_share=0.0)
    changes = level_changes(network.readings)
    truths = network.truth.with_columns(seconds=SECONDS).partition_by(STATION, as_dict=True)
    years = len(truths) * 730 * DAY / YEAR
    print(f"Simulated slopes that did not collapse, with faults: {years:.0f} station-years")
    for level in (ORANGE, RED):
        count = by_fault = days = 0.0
        for (site, station), truth in truths.items():
            times, true_mm = truth["seconds"].to_numpy(), truth["true_mm"].to_numpy()
            history = changes.get((site, station), [])
            days += sum(until - start for start, until in spells(history, level, times[-1])) / DAY
            for start, _ in alarms(history, level, times[-1]):
                moved_mm = np.ptp(np.interp([start - DAY, start], times, true_mm))
                count += 1
                by_fault += moved_mm < DEFAULT_VELOCITY_MM_PER_DAY["blue"]
        print(
            f"  {LEVELS[level]} or above, a station-year: {count / years:.3f} alarms, "
            f"{by_fault / years:.3f} of them on a slope that was still; {days / years:.2f} days"
        )


def _noisy(table: pl.DataFrame) -> pl.DataFrame:
    noise = np.random.default_rng(0).normal(0, 1.0, len(table))
    return table.with_columns(pl.col("displacement_mm") + noise)


def _six_hourly(table: pl.DataFrame) -> pl.DataFrame:
    return table.filter((SECONDS // (6 * HOUR)).is_first_distinct().over(STATION))


VARIANTS: dict[str, Callable[[pl.DataFrame], pl.DataFrame]] = {
    "as recorded": lambda table: table,
    "sign flipped": lambda table: table.with_columns(-pl.col("displacement_mm")),
    "six-hourly": _six_hourly,
    "1 mm of noise": _noisy,
    "both": lambda table: _noisy(_six_hourly(table)),
}


def real_records(data: Path) -> None:
    def read(folder: str) -> pl.DataFrame:
        tables = [
            pl.read_csv(path, infer_schema=False).with_columns(
                pl.col("time").str.to_datetime(time_zone="UTC"),
                pl.col("displacement_mm").cast(pl.Float64),
            )
            for path in sorted((data / folder).glob("*.csv"))
        ]
        return pl.concat(tables).drop_nulls().sort("time", maintain_order=True)

    failures = pl.read_csv(data / "reference/failure_times.csv").rows()
    collapses, others = read("collapses"), read("no-collapse")
    spans = others.group_by(STATION).agg(end=SECONDS.max(), span=SECONDS.max() - SECONDS.min())
    years = spans["span"].sum() / YEAR
    print(
        f"Real records: hours of orange/red before each collapse; {years:.0f} other station-years"
    )
    for name, vary in VARIANTS.items():
        changes = level_changes(vary(collapses))
        leads = ", ".join(
            f"{site} "
            + "/".join(
                f"{lead_hours(changes, site, n, parse_time(time)):.3g}" for n in (ORANGE, RED)
            )
            for site, time in failures
        )
        changes = level_changes(vary(others))
        orange, red = (
            sum(len(alarms(changes[site, at], n, end)) for site, at, end, _ in spans.rows()) / years
            for n in (ORANGE, RED)
        )
        print(f"  {name}: {leads}; false a station-year: {orange:.2f} orange, {red:.2f} red")


if __name__ == "__main__":
    chosen_seed = int(sys.argv[1]) if len(sys.argv) > 1 else 1
    simulated_collapses(chosen_seed)
    simulated_false_alarms(chosen_seed)
    if folder := os.environ.get("SLOPEWATCH_DATA"):
        real_records(Path(folder))
