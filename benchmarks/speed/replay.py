"""`slopewatch replay` with every file, beside inference alone and a plain pipeline."""

import itertools
import time

import numpy as np
import polars as pl

from benchmarks.speed.plain_pipeline import PlainPipeline
from benchmarks.speed.rig import DAYS, SITES, Row, both, rounded
from daemon.offline import windows_of_files
from daemon.settings import Settings
from model_registry.bundle import starter
from model_registry.devices import CPU
from model_registry.inputs import inputs_of
from model_registry.runtime import Predictor

PLAIN_SITES, PLAIN_DAYS = 3, 200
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

    file, out = run.network(PLAIN_SITES, PLAIN_DAYS), run.new_folder()
    pipeline, began = PlainPipeline(), time.process_time()
    count = pipeline.run(file, out)
    cpu_s = time.process_time() - began
    lead = readings / whole.cpu_s / (count / cpu_s)
    note = f"{rounded(count / cpu_s)} per CPU-second; `replay` is {lead:.0f} times as fast"
    yield Row(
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
    *_, windows, _ = windows_of_files([run.network(30, 120)], Settings())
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
