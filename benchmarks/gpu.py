"""CUDA against the CPU, by the size of the batch, for the starter and a TFT.

    python benchmarks/gpu.py

Forecasts a second by the wall clock, through `Predictor`, with the CPU on one thread. It fails if
the two disagree, or if the GPU hands over to the CPU. Without a GPU it only says so.
"""

import sys
import time

import numpy as np

from model_registry.bundle import Bundle, starter
from model_registry.runtime import NoGpuError, Predictor
from stream_ops.compiled import Array
from stream_ops.sequences import sequences_of
from stream_ops.windows import Windows

BATCH_SIZES = (1, 16, 256, 4096, 65_536)
LEADS, ROUNDS, TOLERANCE = 12, 5, 1e-3


def timed(predictor: Predictor, windows: Windows) -> tuple[float, Array]:
    """The best round's forecasts a second, and the forecasts."""
    best_s = np.inf
    for _ in range(ROUNDS):
        began = time.perf_counter()
        quantiles_mm = predictor.predict(windows, LEADS)[0]
        best_s = min(best_s, time.perf_counter() - began)
    return len(windows.rows) / best_s, quantiles_mm


def compare(bundle: Bundle, windows: Windows, device: str) -> None:
    cpu, other = Predictor(bundle, "cpu"), Predictor(bundle, device)
    print(f"\n{bundle.version}\n{'Batch':>8}{'cpu':>12}{device:>12}{'Times':>8}{'Difference':>12}")
    for size in BATCH_SIZES:
        batch = windows.take(np.arange(size) % len(windows.rows))
        (cpu_rate, expected_mm), (rate, found_mm) = timed(cpu, batch), timed(other, batch)
        if other.fault:
            sys.exit(other.fault)
        size_mm = np.abs(expected_mm) + np.abs(sequences_of(batch).unit_mm[:, None])
        miss = (np.abs(found_mm - expected_mm) / size_mm).max()
        print(f"{size:8,}{cpu_rate:12,.0f}{rate:12,.0f}{rate / cpu_rate:8.2f}{miss:12.1e}")
        if not miss <= TOLERANCE:
            sys.exit(f"The forecasts differ by more than {TOLERANCE} of their size.")


if __name__ == "__main__":
    try:
        Predictor(starter(), "cuda")
    except NoGpuError as error:
        sys.exit(f"Nothing was measured: {error.__cause__}.")
    from tft_bundle import trained  # Torch is slow to load, so not before it is needed.

    tft = trained()
    for each in (starter(), tft.bundle):
        compare(each, tft.windows, "cuda")
