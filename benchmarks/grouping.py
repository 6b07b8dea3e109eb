"""How well grouping finds the simulator's shapes: python benchmarks/grouping.py [SEED]

A network of 274 sites, each with a year of daily readings and no faults. Curves are denoised
and grouped as `slopewatch train` does it. Dormant slopes have no shape, and are not scored.
"""

import sys
import time

import numpy as np
import polars as pl
from sklearn.metrics import adjusted_rand_score

from model_registry.simulation.network import simulate_network
from model_registry.training.denoising import denoise
from model_registry.training.preparation import centroids_of
from stream_ops.grouping import GROUPS, assign, typical_centroids
from stream_ops.units import DAY

SITES, DAYS = 274, 365


def measure(seed: int = 0) -> str:
    network = simulate_network(SITES, DAYS, seed, DAY, faults=False, collapse_share=0)
    series = network.readings.filter(station="S1").group_by("site").agg("displacement_mm")
    slopes = series.join(network.slopes, on="site").sort("site")
    daily_mm = np.array(slopes["displacement_mm"].to_list())
    assign(np.zeros((1, 53)), typical_centroids())  # Compiles.
    began = time.process_time()
    denoised_mm = np.array([denoise(np.arange(len(mm)), mm) for mm in daily_mm])
    denoised = time.process_time()
    curves = denoised_mm[:, ::7]
    found = np.array(GROUPS)[assign(curves, centroids_of(curves))]
    grouped = time.process_time()
    has_shape = slopes.select(pl.col("shape") != "dormant").to_series().to_numpy()
    index = adjusted_rand_score(slopes["shape"].to_numpy()[has_shape], found[has_shape])
    return (
        f"seed {seed}: adjusted Rand index {index:.3f}; {grouped - denoised:.3f} CPU-s to group, "
        f"after {denoised - began:.1f} to denoise"
    )


if __name__ == "__main__":
    print(measure(*map(int, sys.argv[1:])))
