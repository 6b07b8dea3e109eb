"""The starter beside Chronos-2, for error and speed, on one core.

    python benchmarks/forecasts_chronos.py [CACHE]

Needs `chronos-forecasting`, which downloads amazon/chronos-2 (456 MB). Chronos-2 is given the last
128 steps less the origin's value, zero-shot, once alone and once with past rain as a covariate. It
takes minutes, so its forecasts and timings are kept in the folder CACHE, if one is named.
"""

import json
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from forecasts_rig import (
    FORECAST,
    QUANTILES,
    STATION,
    daily_records,
    errors,
    forecasts_of,
    ratios,
    read,
)

from daemon.offline.trusted import trusted_windows
from daemon.settings_file import load_settings
from model_registry.bundle import starter
from model_registry.runtime import Predictor
from model_registry.simulation.network import simulate_network

CONTEXT_STEPS, FEWEST_READINGS, BATCH = 128, 60, 64
SIMULATED = {"sites": 30, "days": 365, "seed": 2024, "faults": False}
"""Without faults, as Chronos-2 has no cleaning before it and the readings are the truth."""


class Course(NamedTuple):
    name: str
    files: list[Path]
    step: str
    step_length: timedelta
    leads: int
    every: int
    """Steps between origins."""


@cache
def chronos() -> Any:
    import torch
    from chronos import Chronos2Pipeline

    torch.set_num_threads(1)
    return Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")


def contexts(readings: pl.DataFrame, course: Course) -> Iterator[pl.DataFrame]:
    """A station's steps up to each origin, with nulls in its gaps."""
    rain = readings.group_by("site", "time").agg(pl.col("rainfall_mm").max())
    measured = readings.drop_nulls("displacement_mm").drop("rainfall_mm").sort(*STATION, "time")
    for own in measured.partition_by(STATION):
        own = own.upsample("time", every=course.step_length)
        own = own.with_columns(pl.col(STATION).forward_fill())
        own = own.join(rain, ["site", "time"], how="left", maintain_order="left")
        for end in range(1, len(own) - course.leads + 1, course.every):
            context = own[max(end - CONTEXT_STEPS, 0) : end]
            read_mm = context["displacement_mm"]
            if read_mm[-1] is not None and read_mm.count() >= FEWEST_READINGS:
                yield context


def ask_chronos(readings: pl.DataFrame, course: Course, rain: bool) -> tuple[pl.DataFrame, float]:
    """Its forecasts, and the CPU-seconds that it took over them."""
    pasts, inputs = list(contexts(readings, course)), []
    for past in pasts:
        read_mm = past["displacement_mm"].to_numpy()
        inputs.append({"target": (read_mm - read_mm[-1]).astype("f4")})
        if rain:
            inputs[-1]["past_covariates"] = {"rain": past["rainfall_mm"].to_numpy().astype("f4")}
    model, began = chronos(), time.process_time()
    answers, _ = model.predict_quantiles(
        inputs, course.leads, list(QUANTILES.values()), batch_size=BATCH
    )
    cpu_s = time.process_time() - began
    rows = []
    for past, answer in zip(pasts, answers, strict=True):
        last = past.row(-1, named=True)
        for lead, moves_mm in enumerate(answer[0].tolist(), start=1):
            times = last["time"], last["time"] + lead * course.step_length
            read_mm = [last["displacement_mm"] + move_mm for move_mm in moves_mm]
            rows.append((last["site"], last["station"], *times, *read_mm))
    return pl.DataFrame(rows, [*FORECAST, *QUANTILES], orient="row"), cpu_s


def our_rate(course: Course) -> float:
    """Forecasts per CPU-second from windows to quantiles: grouping, features and the graphs."""
    batches = list(trusted_windows(course.files, load_settings(None, step=course.step), None))
    predictor = Predictor(starter(), "cpu")
    predictor.predict(batches[0], course.leads)
    count, began = 0, time.process_time()
    while time.process_time() - began < 3:
        count += sum(len(predictor.predict(windows, course.leads)[1]) for windows in batches)
    return count / (time.process_time() - began)


def compare(course: Course, kept: Path) -> None:
    columns = (*STATION, "time", pl.col("displacement_mm", "rainfall_mm").cast(pl.Float64))
    readings = pl.concat(read(path).select(columns) for path in course.files)
    ours = pl.concat(forecasts_of(path, "--step", course.step) for path in course.files)
    rate = our_rate(course)
    for rain in (False, True):
        name = f"{course.name}, {'with' if rain else 'without'} rain"
        if not (file := kept / f"{name}.parquet").exists():
            theirs, cpu_s = ask_chronos(readings, course, rain)
            theirs.write_parquet(file, metadata={"cpu_s": json.dumps(cpu_s)})
        theirs = pl.read_parquet(file)
        their_rate = len(theirs) / course.leads / float(pl.read_parquet_metadata(file)["cpu_s"])
        both = ours.join(theirs, FORECAST, how="semi"), theirs.join(ours, FORECAST, how="semi")
        our_errors, their_errors = (errors(each, readings) for each in both)
        print(
            f"\n{name}: {len(theirs) // course.leads:,} origins, of which we answered "
            f"{len(both[0]) / len(theirs):.1%}. Forecasts per CPU-second: {rate:,.0f} against "
            f"{their_rate:.1f}, {rate / their_rate:,.0f} times as many. Chronos-2's coverage is "
            f"{np.mean(their_errors['coverage'].to_numpy()):.3f}. Our errors against its:"
        )
        table = ratios(our_errors, their_errors)
        print(table if len(table) < 10 else table.tail(1), flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        kept = Path(sys.argv[1] if sys.argv[1:] else folder)
        kept.mkdir(parents=True, exist_ok=True)
        simulate_network(**SIMULATED).readings.write_csv(network := Path(folder, "network.csv"))
        compare(Course("Real daily", daily_records(), "1d", timedelta(days=1), 3, 3), kept)
        compare(Course("Simulated six-hourly", [network], "6h", timedelta(hours=6), 12, 61), kept)


if __name__ == "__main__":
    main()
