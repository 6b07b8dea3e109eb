"""What a rain forecast is worth to the starter: python benchmarks/forecasts_rain.py [SEED]

Each origin is scored with and without one. The rain forecasts are simulated in every case: they
are the rain that went on to fall, with the errors that the starter met in training.
"""

import sys

import numpy as np
import polars as pl
from forecasts_rig import daily_records, read

from daemon.offline.starter import engine_windows
from model_registry.bundle import starter
from model_registry.simulation.hindsight import rain_forecasts_mm
from model_registry.simulation.network import simulate_network
from model_registry.training.history import collect
from model_registry.training.scores import score
from stream_ops.grid import Span


def compare(name: str, readings: pl.DataFrame, step: Span, seed: int) -> None:
    history = collect(engine_windows(readings, step), step.seconds, 100_000, seed)
    leads, windows = step.leads(Span.parse("3d")), history.windows
    untold = score(starter(), history, leads)
    rng = np.random.default_rng(seed)
    windows.rows["rain_ahead_mm"] = rain_forecasts_mm(rng, readings, windows)
    told = score(starter(), history, leads)
    print(
        f"{name}: mean error {told.mae_mm / untold.mae_mm:.3f} and pinball loss "
        f"{told.pinball_mm / untold.pinball_mm:.3f} of that with no rain forecast"
    )


def main(seed: int = 7) -> None:
    compare("Simulated", simulate_network(60, 365, seed).readings, Span.parse("6h"), seed)
    for path in daily_records():
        compare(path.stem, read(path).sort("time", maintain_order=True), Span.parse("1d"), seed)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
