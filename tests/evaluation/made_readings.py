import numpy as np
import polars as pl

DAYS = 200


def network(speeds):
    """Daily readings of slopes that creep at these mm/day, faster after rain."""
    rng = np.random.default_rng(0)
    tables = []
    for site, speed in speeds.items():
        rain_mm = (rng.exponential(15, DAYS) * (rng.random(DAYS) < 0.2)).round(1)
        moves_mm = speed * (1 + np.convolve(rain_mm, [0, 0.01, 0.01, 0.005])[:DAYS])
        columns = {
            "site": site,
            "station": "P1",
            "time": np.datetime64("2020-01-01") + np.arange(DAYS),
            "displacement_mm": (moves_mm.cumsum() + rng.normal(0, 0.3, DAYS)).round(2),
            "rainfall_mm": rain_mm,
        }
        tables.append(pl.DataFrame(columns))
    return pl.concat(tables)
