"""What the forecast benchmarks share: replaying a file, and errors against its own readings.

The real records are read from the folder that SLOPEWATCH_DATA names, as daily/*.csv.
"""

import os
import sys
import tempfile
from pathlib import Path

import polars as pl
from speed.rig import slopewatch

QUANTILES = {"p10_mm": 0.1, "p50_mm": 0.5, "p90_mm": 0.9}
STATION = ["site", "station"]
FORECAST = [*STATION, "origin", "time"]
DAILY = ("--step", "1d", "--horizon", "3d")


def daily_records() -> list[Path]:
    files = sorted(Path(os.environ.get("SLOPEWATCH_DATA", ""), "daily").glob("*.csv"))
    return files or sys.exit("SLOPEWATCH_DATA must name a folder with daily/*.csv")


def read(path: Path) -> pl.DataFrame:
    names = dict.fromkeys(STATION, pl.String)
    table = pl.read_csv(path, schema_overrides=names, infer_schema_length=100_000)
    return table.with_columns(pl.col("^(time|origin)$").str.to_datetime(time_zone="UTC"))


def forecasts_of(path: Path, *options: object) -> pl.DataFrame:
    """Replay's forecasts, as what the instrument should read."""
    with tempfile.TemporaryDirectory() as out:
        slopewatch("replay", path, "--out", out, *options)
        table = read(Path(out, "forecasts.csv"))
    return table.with_columns(pl.col(*QUANTILES) - pl.col("offset_mm"))


def errors(forecasts: pl.DataFrame, readings: pl.DataFrame) -> pl.DataFrame:
    """By station. `rapid` is the mean error at the tenth of origins that moved most."""
    read_mm = readings.select(*STATION, "time", "displacement_mm").drop_nulls()
    table = forecasts.join(read_mm.rename({"displacement_mm": "truth"}), [*STATION, "time"]).join(
        read_mm.rename({"displacement_mm": "last", "time": "origin"}), [*STATION, "origin"]
    )
    truth, moved = pl.col("truth"), pl.col("moved")
    table = table.with_columns(moved=(truth - pl.col("last")).abs().min().over(*STATION, "origin"))
    misses = {level: truth - pl.col(name) for name, level in QUANTILES.items()}
    losses = [pl.max_horizontal(level * miss, (level - 1) * miss) for level, miss in misses.items()]
    return table.group_by(STATION).agg(
        mae=misses[0.5].abs().mean(),
        rapid=misses[0.5].abs().filter(moved >= moved.quantile(0.9, "linear")).mean(),
        pinball=pl.mean_horizontal(losses).mean(),
        coverage=truth.is_between("p10_mm", "p90_mm").mean(),
    )


def ratios(ours: pl.DataFrame, theirs: pl.DataFrame) -> pl.DataFrame:
    """Of two tables of `errors`: by site and for "all", as geometric means. Coverage is ours."""
    measures = ("mae", "rapid", "pinball")
    both = ours.join(theirs, STATION, suffix="_theirs")
    both = both.with_columns(pl.col(name) / pl.col(f"{name}_theirs") for name in measures)
    means = pl.col(*measures).log().mean().exp(), pl.col("coverage").mean()
    sites = both.group_by(pl.col("site").cast(pl.String)).agg(*means).sort("site")
    table = pl.concat([sites, sites.select(pl.lit("all").alias("site"), *means)])
    return table.with_columns(pl.col(pl.Float64).round(3))
