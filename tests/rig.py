"""Made-up readings, and the engine driven the way replay and the daemon drive it."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from daemon.engine import Engine
from daemon.forecasting.windowing import Windowing
from daemon.messages import Decoder
from daemon.offline.history import mark_ticks
from daemon.replay import tables
from daemon.roster import Roster
from daemon.settings import Settings
from daemon.times import iso, parse_time
from stream_ops.vocabulary import LEVELS

MINUTE, HOUR, DAY = 60, 3600, 86400
START = parse_time("2024-03-01T00:00:00Z")
NOW = parse_time("2100-01-01T00:00:00Z")


def real_data():
    if not os.environ.get("SLOPEWATCH_DATA"):
        pytest.skip("SLOPEWATCH_DATA does not name the folder of real records")
    return Path(os.environ["SLOPEWATCH_DATA"])


def creep(count, interval=6 * HOUR, speed=0.5, noise=0.1, seed=0, start_mm=100.0):
    """Displacements at `speed` mm/day, which may be one figure or one for each reading."""
    moved = np.cumsum(np.broadcast_to(speed, count)) * interval / DAY
    return (start_mm + moved + np.random.default_rng(seed).normal(0, noise, count)).round(3)


def speeds(*stages):
    """(readings, mm/day), (readings, mm/day), ... as one speed for each reading."""
    return np.concatenate([np.full(count, float(speed)) for count, speed in stages])


def messages(
    values, interval=6 * HOUR, station="A", start=START, site="hill", field="displacement_mm"
):
    times = start + interval * np.arange(len(values))
    return [
        {"site": site, "station": station, "time": iso(float(time)), field: float(value)}
        for time, value in zip(times, values, strict=True)
    ]


def write_csv(path, rows):
    pl.DataFrame(rows, infer_schema_length=None).write_csv(path)
    return path


@dataclass
class Result:
    readings: pl.DataFrame
    alerts: list
    rejected: list
    points: np.ndarray
    settings: Settings
    roster: Roster

    def of(self, kind=None, rule=None, active=None):
        wanted = {"kind": kind, "rule": rule, "active": active}.items()
        return [a for a in self.alerts if all(v in (None, getattr(a, k)) for k, v in wanted)]

    @property
    def levels(self):
        return [alert.level for alert in self.of("movement")]

    @property
    def worst(self):
        return max(self.levels, key=LEVELS.index, default="green")

    @property
    def flags(self):
        return self.readings["flag"].to_list()

    @property
    def windows(self):
        (due,) = Windowing(self.settings, self.roster).take(self.points)
        return due.windows.rows


def replayed(rows, **settings):
    """What the measuring half makes of `rows`, taken in time order."""
    settings = Settings.model_validate(settings)
    roster = Roster(settings)
    roster.register(settings)
    decoder = Decoder(settings, roster, NOW)
    decoder.add_all("test", enumerate(rows, start=1))
    batch = decoder.batch(received=None)
    mark_ticks(batch.rows)
    outcome = Engine(settings, roster).take(batch.rows)
    readings = tables.readings_table(batch.rows, outcome.judged, tables.Names(roster))
    return Result(readings, outcome.alerts, batch.rejected, outcome.points, settings, roster)
