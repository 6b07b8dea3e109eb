"""What training gains: python benchmarks/forecasts_trained.py [NAME] [UNTIL]

Trains on a real daily record up to a time, then scores every origin after it. Errors are ratios to
the starter's. By default it is Cleveland Corral, to the end of 2006.
"""

import sys
import tempfile

import polars as pl
from forecasts_rig import DAILY, daily_records, errors, forecasts_of, ratios, read
from speed.rig import slopewatch


def main(name: str = "cleveland_corral", until: str = "2006-12-31") -> None:
    (path,) = (each for each in daily_records() if each.stem == name)
    with tempfile.TemporaryDirectory() as registry:
        cost = slopewatch("train", path, "--registry", registry, "--until", until, *DAILY)
        trained = forecasts_of(path, *DAILY, "--registry", registry)
    print(f"{cost.output}\nTraining took {cost.cpu_s:.0f} CPU-s ({cost.wall_s:.0f} s).")
    is_later = pl.col("origin") > pl.lit(until).str.to_datetime(time_zone="UTC")
    both = (
        errors(each.filter(is_later), read(path)) for each in (trained, forecasts_of(path, *DAILY))
    )
    print(ratios(*both))


if __name__ == "__main__":
    main(*sys.argv[1:])
