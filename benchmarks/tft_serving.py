"""Forecasts per CPU-second: the served TFT against pytorch-forecasting's `predict()`.

    python benchmarks/tft_serving.py [HIDDEN_SIZE ...]

Both have the same weights and windows, and one thread. Ours is timed through `Predictor`, so with
grouping, the making of inputs and every lead. The library is given a prebuilt dataset, and the best
of several batch sizes. They take turns, and the best round of each counts. It fails under 5 times.
"""

import logging
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import torch
from pytorch_forecasting import NaNLabelEncoder, TimeSeriesDataSet
from tft_bundle import LEADS, trained

from model_registry.devices import CPU
from model_registry.runtime import Predictor
from model_registry.training.families.tft.network import Network, quantiles_mm
from model_registry.training.networks import tensors_of
from stream_ops.attributes import CODE_COUNTS
from stream_ops.sequences import SPANS

BATCH_SIZES, ROUNDS, LEAST_RATIO = (64, 256, 1024), 3, 5
QUIET = {"logger": False, "accelerator": "cpu", "enable_checkpointing": False}


def dataset_of(network: Network, inputs: list[torch.Tensor]) -> TimeSeriesDataSet:
    """Each window is a series of its own, already scaled."""
    batch, (context, future, past, classes) = network.batch(*inputs), network.variables
    series = torch.cat([batch["encoder_cont"], batch["decoder_cont"]], dim=1).numpy()
    count, steps, _ = series.shape
    reals = network.tft.hparams.x_reals
    table = pd.DataFrame(series.reshape(count * steps, -1), columns=reals)
    table["window"], table["step"] = np.divmod(np.arange(count * steps), steps)
    table["target"] = 0.0
    table[list(classes)] = batch["encoder_cat"][:, 0].numpy().repeat(steps, axis=0).astype(str)
    codes = np.arange(max(CODE_COUNTS)).astype(str)
    return TimeSeriesDataSet(
        table,
        time_idx="step",
        target="target",
        group_ids=["window"],
        max_encoder_length=len(SPANS),
        max_prediction_length=network.knots,
        static_categoricals=list(classes),
        static_reals=context.names,
        time_varying_known_reals=future.names,
        time_varying_unknown_reals=past.names,
        categorical_encoders={name: NaNLabelEncoder().fit(codes) for name in classes},
        scalers=dict.fromkeys(reals),
        target_normalizer=None,
        predict_mode=True,
    )


def cpu_s(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def compare(hidden_size: int) -> float:
    bundle, model, windows = trained(hidden_size)
    network, count = model.network, len(windows.rows)
    *inputs, guide_mm, spread_mm = tensors_of(network, windows)
    dataset = dataset_of(network, inputs)
    predictor = Predictor(bundle, "cpu")
    ours = partial(predictor.predict, windows, LEADS)

    def theirs(batch_size: int) -> torch.Tensor:
        loader = dataset.to_dataloader(train=False, batch_size=batch_size)
        return network.tft.predict(loader, mode="quantiles", trainer_kwargs=dict(QUIET))

    knots = network.knots
    theirs_mm = quantiles_mm(theirs(256), guide_mm[:, :knots], spread_mm[:, :knots]).numpy()
    # The graph's own answer, before the runtime's rule for held jumps.
    ours_mm = predictor.graphs[CPU][0].at_knots(windows, np.arange(count))
    miss = np.abs(ours_mm - theirs_mm) / (
        np.abs(theirs_mm) + spread_mm[:, :knots, None].abs().numpy()
    )
    assert miss.max() < 1e-3, "the two do not give the same forecasts"

    library_s = {size: cpu_s(partial(theirs, size)) for size in BATCH_SIZES}
    best = min(library_s, key=library_s.__getitem__)
    rounds = [(cpu_s(ours), cpu_s(partial(theirs, best))) for _ in range(ROUNDS)]
    ours_s, theirs_s = np.min([*rounds, (np.inf, library_s[best])], axis=0)
    print(
        f"Hidden size {hidden_size}, {count:,} windows: served {count / ours_s:,.0f} a CPU-second, "
        f"predict() {count / theirs_s:,.0f} in batches of {best}: {theirs_s / ours_s:.1f} times. "
        f"Largest relative difference {miss.max():.1e}."
    )
    return float(theirs_s / ours_s)


if __name__ == "__main__":
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    ratios = [compare(int(size)) for size in sys.argv[1:] or (16, 32, 64)]
    if min(ratios) < LEAST_RATIO:
        sys.exit(f"Under {LEAST_RATIO} times.")
