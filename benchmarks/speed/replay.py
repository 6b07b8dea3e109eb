"""`slopewatch replay` with every file, beside inference alone and a plain pipeline."""

import itertools
import json
import time

import numpy as np
import polars as pl

from benchmarks.speed.plain_pipeline import PlainPipeline
from benchmarks.speed.rig import DAYS, SITES, Row, both, intake_row, rounded, slopewatch
from daemon.offline.history import windows_of_table
from daemon.settings import Settings
from model_registry.bundle import starter
from model_registry.devices import CPU
from model_registry.inputs import inputs_of
from model_registry.runtime import Predictor
from model_registry.simulation.network import simulate_network

PLAIN_SITES, PLAIN_DAYS = 3, 120
BATCHES = (64, 256)


def rows(run):
    few, many = run.sizes(SITES)
    whole, out = run.replayed(many, DAYS)
    readings = readings_in(out)
    for grows, sizes, usual in (
        ("stations", f"{both([few, many], 'sites')} by {DAYS} days", (few, DAYS)),
        ("history", f"{many} sites by {both([DAYS // 10, DAYS], 'days')}", (many, DAYS // 10)),
    ):
        costs = run.replayed(*usual)[0], whole
        note = f"{readings:,} readings, {rounded(readings / whole.cpu_s)} per CPU-second"
        yield Row(f"`replay`, more {grows}", sizes, "CPU-s", [c.cpu_s for c in costs], note)
        yield Row("Its peak memory", "", "MB", [c.peak_mb for c in costs])
    yield inference_row("the starter", run, starter(), readings, whole.cpu_s)
    yield _plain_row(run, readings / whole.cpu_s)
    counts, cpu_s = zip(*(_mapped(run, sites) for sites in run.sizes(SITES // 8)), strict=True)
    yield intake_row("`replay` through a mapping", counts, cpu_s)


def _mapped(run, sites):
    """A logger's own column names and units."""
    folder = run.new_folder()
    pl.read_csv(run.network(sites, DAYS)).select(
        "site", "station", "time", Crack=pl.col("displacement_mm") / 10, Rain="rainfall_mm"
    ).write_csv(folder / "logger.csv")
    values = {"Crack": {"channel": "displacement_mm", "unit": "cm"}, "Rain": "rainfall_mm"}
    config = folder / "settings.yaml"
    config.write_text(json.dumps({"sources": {"files": [{"values": values}]}}))
    cost = slopewatch("replay", folder / "logger.csv", "--config", config, "--out", folder / "out")
    (folder / "out/forecasts.csv").unlink()
    return readings_in(folder / "out"), cost.cpu_s


def _plain_row(run, our_rate):
    file, out = run.network(PLAIN_SITES, PLAIN_DAYS), run.new_folder()
    pipeline, began = PlainPipeline(), time.process_time()
    count = pipeline.run(file, out)
    cpu_s = time.process_time() - began
    lead = our_rate / (count / cpu_s)
    note = f"{rounded(count / cpu_s)} per CPU-second; `replay` is {lead:.0f} times as fast"
    return Row(
        "river, pandas and ONNX Runtime, by reading",
        both([count], "readings"),
        "CPU-s",
        [cpu_s],
        note,
    )


def readings_in(out):
    return pl.read_csv(out / "summary.csv")["readings"].sum()


def inference_row(name, run, bundle, readings, replay_s):
    """ONNX Runtime on inputs made beforehand, at its best batch size, scaled to one a reading."""
    *_, windows, _ = windows_of_table(simulate_network(30, 120, run.seed).readings, Settings())
    predictor = Predictor(bundle, "cpu")
    models, per_window_s = predictor.models_of(windows), []
    for size in BATCHES:
        batches = [
            (graph, inputs_of(windows.take(members[start : start + size]), graph.input_names))
            for number, graph in enumerate(predictor.graphs[CPU])
            for members in [np.flatnonzero(models == number)]
            for start in range(0, len(members), size)
        ]
        began = time.process_time()
        for graph, inputs in itertools.chain(batches, batches):
            graph.session.run([graph.session.get_outputs()[0].name], inputs)
        per_window_s.append((time.process_time() - began) / 2 / len(models))
    cpu_s = min(per_window_s) * readings
    note = f"{rounded(readings / cpu_s)} per CPU-second; {cpu_s / replay_s:.0%} of that replay"
    return Row(
        f"Inference alone, {name}", both([readings], "forecasts"), "CPU-s", [None, cpu_s], note
    )
