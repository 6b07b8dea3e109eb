"""Monthly forecasts of Baishuihe, trained to the end of 2010: python benchmarks/reservoir.py [SEED]

Scores the one-month forecasts of 2011 and 2012, leaving out March 2011, whose row is wrong. The
record is monthly/baishuihe.csv in the folder that SLOPEWATCH_DATA names.
"""

import os
import sys
import tempfile
from pathlib import Path

import polars as pl
from forecasts_rig import STATION, forecasts_of, read
from speed.rig import slopewatch

MONTHLY = ("--step", "1mo", "--horizon", "1mo")


def main(seed: str = "0") -> None:
    path = Path(os.environ.get("SLOPEWATCH_DATA", ""), "monthly", "baishuihe.csv")
    if not path.exists():
        sys.exit("SLOPEWATCH_DATA must name a folder with monthly/baishuihe.csv")
    with tempfile.TemporaryDirectory() as registry:
        options = (*MONTHLY, "--registry", registry)
        cost = slopewatch("train", path, *options, "--until", "2010-12-31", "--seed", seed)
        trained = forecasts_of(path, *options)
    print(cost.output.strip())
    print(f"Training took {cost.cpu_s:.0f} CPU-s. Forecasts were by {set(trained['model'])}.")

    truth, month = pl.col("displacement_mm"), pl.col("time").dt.strftime("%Y-%m")
    # March is bridged, so that no movement is not charged with its error in April.
    sound = pl.when(month != "2011-03").then(truth).interpolate().shift().over(STATION)
    readings = read(path).with_columns(last=sound).filter(month >= "2011", month != "2011-03")
    untrained = forecasts_of(path, *MONTHLY).select(*STATION, "time", starter="p50_mm")
    table = readings.join(trained, [*STATION, "time"]).join(untrained, [*STATION, "time"])

    def rmse(name: str) -> pl.Expr:
        return (pl.col(name) - truth).pow(2).mean().sqrt().round(1)

    scores = table.group_by("station").agg(
        months=truth.count(),
        rmse_mm=rmse("p50_mm"),
        starter_mm=rmse("starter"),
        no_movement_mm=rmse("last"),
        coverage=truth.is_between("p10_mm", "p90_mm").mean().round(2),
        april_2011_mm=(pl.col("p50_mm") - truth).filter(month == "2011-04").first().round(1),
    )
    print(scores.sort("station"))


if __name__ == "__main__":
    main(*sys.argv[1:])
