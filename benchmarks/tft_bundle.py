"""A bundle of one Temporal Fusion Transformer for every group, trained briefly on simulated slopes.

    python benchmarks/tft_bundle.py REGISTRY [HIDDEN_SIZE]

It is for timing, and is made live without being validated: keep it out of a real registry.
"""

import sys
from typing import NamedTuple

import numpy as np

from daemon.offline.history import windows_of_table
from daemon.settings_file import load_settings
from model_registry.bundle import Bundle, starter
from model_registry.manifest import Model
from model_registry.simulation.network import simulate_network
from model_registry.store import Registry
from model_registry.training.families import tft
from model_registry.training.family import Recipe
from model_registry.training.history import collect
from model_registry.training.parity import checked_export
from model_registry.training.preparation import examples_of
from stream_ops.attributes import codes_of
from stream_ops.grouping import GROUPS
from stream_ops.windows import KNOT_LEADS, Windows

STEP_S, LEADS = 21_600, 12


class Trained(NamedTuple):
    bundle: Bundle
    model: tft.Tft
    windows: Windows


def trained(hidden_size: int = 16, windows: int = 4096) -> Trained:
    """With every input in use, which is the slowest case."""
    network = simulate_network(40, 150, seed=1)
    settings = load_settings(None, step="6h", horizon="3d")
    history = collect(windows_of_table(network.readings, settings), STEP_S, windows, seed=0)
    rows = history.windows.rows
    codes = {slope["site"]: codes_of(slope) for slope in network.slopes.iter_rows(named=True)}
    sites = network.readings["site"].unique(maintain_order=True)
    rows["attributes"] = np.array([codes[site] for site in sites])[rows["site"]]
    # A forecast that the last day's rain goes on.
    rows["rain_ahead_mm"] = rows["rain_mm"][:, -4:].mean(axis=1, keepdims=True) * KNOT_LEADS

    split_s = np.quantile(rows["time"], 0.8)
    periods = history.period(-np.inf, split_s), history.period(split_s, np.inf)
    recipe = Recipe(effort=2, settings={"hidden_size": hidden_size})
    model = tft.fit(*(examples_of(period, LEADS) for period in periods), recipe)
    graph, knots = checked_export(model, history.windows), model.network.knots
    models = {group: Model("tft", f"{group}.onnx", knots, dict(model.settings)) for group in GROUPS}
    described = starter().amended(
        version="tft",
        step="6h",
        horizon="3d",
        models=models,
        scores={},
        data=history.span("simulation"),
    )
    graphs = {each.file: graph for each in models.values()}
    return Trained(Bundle(described.manifest, graphs), model, history.windows)


if __name__ == "__main__":
    registry = Registry(sys.argv[1])
    version = registry.publish(trained(*map(int, sys.argv[2:])).bundle)
    registry.promote(version)
    print(f"{version} is live in {sys.argv[1]}")
