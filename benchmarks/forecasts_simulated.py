"""Served forecasts on simulated slopes with faults: python benchmarks/forecasts_simulated.py [SEED]

Errors and coverage at four steps; then, six-hourly, how often stations drift or fall back, and
whether the chances of passing a threshold come true.
"""

import io
import sys
from collections import Counter

import polars as pl
from forecasts_rig import FORECAST, QUANTILES, STATION, errors, ratios

from daemon.alerts import Alert
from daemon.engine import Engine
from daemon.forecasting.forecaster import Forecaster
from daemon.forecasting.models import Models
from daemon.offline.history import inputs_of_table
from daemon.replay import tables
from daemon.replay.forecast_file import ForecastFile
from daemon.roster import Roster
from daemon.settings import DEFAULT_VELOCITY_MM_PER_DAY, Settings
from daemon.settings_file import load_settings
from model_registry.simulation.network import simulate_network
from stream_ops.grid import Span
from stream_ops.units import DAY

SITES = 60
BAND_EDGES = (0.02, 0.1, 0.3, 0.7, 0.9)
COURSES = (("1h", "3d", 500), ("6h", "3d", 1460), ("1d", "3d", 730), ("1mo", "3mo", 100))
"""Step, horizon and readings a station."""


def chances_come_true(forecasts: pl.DataFrame, judged: pl.DataFrame) -> pl.DataFrame:
    """For all thresholds together, by the chance that was given."""
    clean = judged.select(*STATION, "time", "clean_mm").drop_nulls()
    start = clean.rename({"time": "origin", "clean_mm": "start_mm"})
    table = forecasts.join(clean, [*STATION, "time"]).join(start, [*STATION, "origin"])
    days = (pl.col("time") - pl.col("origin")).dt.total_seconds() / DAY
    speed = ((pl.col("clean_mm") - pl.col("start_mm")).abs() / days).max()
    by_origin = table.filter(days >= 1).group_by(*STATION, "origin")
    cases = pl.concat(
        by_origin.agg(chance=pl.first(f"chance_{level}").cast(pl.Float64), passed=speed > limit)
        for level, limit in DEFAULT_VELOCITY_MM_PER_DAY.items()
    )
    band = pl.sum_horizontal(pl.col("chance") > edge for edge in BAND_EDGES).alias("band")
    return cases.group_by(band).agg(pl.len(), pl.mean("chance", "passed").round(3)).sort("chance")


def served(
    readings: pl.DataFrame, settings: Settings
) -> tuple[pl.DataFrame, pl.DataFrame, list[Alert]]:
    """The forecasts with their chances, the readings as judged, and the forecaster's alerts."""
    roster = Roster(settings)
    inputs, names = inputs_of_table(readings, roster), tables.Names(roster)
    outcome = Engine(settings, roster).take(inputs)
    blocks, alerts = Forecaster(settings, roster, Models(None, "cpu")).take(outcome.points)
    (block,) = (each for each in blocks if not each.is_second)
    ForecastFile(file := io.BytesIO(), names).add(block)
    judged = tables.readings_table(inputs, outcome.judged, names)
    types = {**judged.select(*STATION, "time").schema, "origin": judged["time"].dtype}
    return pl.read_csv(file.getvalue(), schema_overrides=types), judged, alerts


def print_events(forecasts: pl.DataFrame, alerts: list[Alert], years: float) -> None:
    begun = Counter(f"{a.rule} ({a.kind})" for a in alerts if a.active and a.rule != "forecast")
    for event, count in begun.items():
        print(f"{event}: {count / years / forecasts.n_unique(STATION):.3f} a station-year")
    print(f"Forecasts by extrapolation: {forecasts['model'].eq('extrapolation').mean():.2%}")


def main(seed: int = 7) -> None:
    for step, horizon, count in COURSES:
        step_s = Span.parse(step).seconds
        readings = simulate_network(SITES, count * step_s / DAY, seed, step_s).readings
        forecasts, judged, alerts = served(
            readings, load_settings(None, step=step, horizon=horizon)
        )
        # Against the cleaned readings, since no forecast should foresee an error code.
        truth = judged.select(*STATION, "time", displacement_mm="clean_mm").drop_nulls()
        last = truth.rename({"time": "origin"})
        still = forecasts.join(last, [*STATION, "origin"]).select(
            *FORECAST, **dict.fromkeys(QUANTILES, "displacement_mm")
        )
        ours = ratios(errors(forecasts, truth), errors(still, truth)).row(-1, named=True)
        print(f"{step}: error {ours['mae']} of no movement's, coverage {ours['coverage']}")
        if step == "6h":
            print_events(forecasts, alerts, count * step_s / DAY / 365)
            print(chances_come_true(forecasts, judged))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
