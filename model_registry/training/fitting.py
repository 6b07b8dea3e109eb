"""Fitting a network to examples by quantile loss."""

import copy
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from model_registry.training.history import History
from model_registry.training.muon import Muon
from model_registry.training.network import QuantileNetwork
from stream_ops.calibration import QUANTILES
from stream_ops.compiled import Array
from stream_ops.features import FEATURE_COUNT, Features, features_of
from stream_ops.windows import KNOT_LEADS

BATCH_ROWS = 1024
JITTER = 0.12
"""Noise on the inputs, in standard deviations, so that no forecast hangs on a fine detail."""
_CHECKS = 10


class Examples(NamedTuple):
    values: Array
    scale_mm: Array
    outcomes_mm: Array
    """At each knot lead. NaN where there is none."""

    @classmethod
    def of(cls, history: History) -> "Examples":
        return cls(*features_of(history.windows), history.outcomes_mm(KNOT_LEADS))

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> "Examples":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def features(self) -> Features:
        return Features(self.values, self.scale_mm)

    def rows(self, which: Array) -> "Examples":
        return Examples(*(part[which] for part in self))


class Schedule(NamedTuple):
    batches: int
    learning_rate: float
    leads: int
    """Knots beyond this lead count for less."""


def fit(
    start: QuantileNetwork,
    examples: Examples,
    held_out: Examples,
    schedule: Schedule,
    seed: int,
    on_batch: Callable[[float], None],
) -> QuantileNetwork:
    """Train a copy of `start`. Returns its best state on `held_out`, perhaps `start` itself."""
    if not len(examples.values) or not len(held_out.values):
        return start
    network, rng = copy.deepcopy(start), np.random.default_rng(seed)
    # Errors grow with the lead, and the far knots would otherwise take all the attention.
    weights = torch.tensor([min(1, schedule.leads / lead) / lead**0.5 for lead in KNOT_LEADS])
    optimiser = Muon(network)
    # Drawn once, as that is slow.
    jitter = rng.standard_normal((32 * BATCH_ROWS, FEATURE_COUNT), "f4")
    jitter *= JITTER / network.gain.numpy()
    best, lowest = start, _held_out_loss(start, held_out, weights)
    for batch in range(1, schedule.batches + 1):
        done = batch / schedule.batches
        lesson = examples.rows(rng.integers(len(examples.values), size=BATCH_ROWS))
        lesson.values[:] += jitter[rng.integers(len(jitter) - BATCH_ROWS) :][:BATCH_ROWS]
        network.zero_grad()
        torch.autograd.backward(_loss(network, lesson, weights))
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        # Up quickly, then down in a straight line.
        optimiser.step(schedule.learning_rate * min(done / 0.03, 1.01 - done))
        on_batch(batch)
        if (schedule.batches - batch) % max(schedule.batches // _CHECKS, 1) == 0:
            loss = _held_out_loss(network, held_out, weights)
            if loss < lowest:
                best, lowest = copy.deepcopy(network), loss
    return best


def _held_out_loss(network: QuantileNetwork, examples: Examples, weights: Tensor) -> float:
    with torch.no_grad():
        return float(_loss(network, examples, weights))


def _loss(network: QuantileNetwork, examples: Examples, weights: Tensor) -> Tensor:
    """Pinball loss on a compressed axis.

    A rising transform moves no quantile, and this one keeps a collapse or a spike from outweighing
    a thousand ordinary days.
    """
    outcomes = torch.from_numpy(examples.outcomes_mm / examples.scale_mm)
    counted = outcomes.isfinite() * weights
    forecasts = torch.stack(network.scaled(torch.from_numpy(examples.values)))
    miss = _compress(outcomes.nan_to_num(0, 0, 0)) - _compress(forecasts)
    levels = torch.tensor(QUANTILES)[:, None, None]
    # The median is the forecast that most people read, so it counts double.
    pinball = miss * (levels - (miss < 0).float()) * torch.tensor([1, 2, 1])[:, None, None]
    return (pinball * counted).sum() / counted.sum().clamp(min=1)


def _compress(scaled: Tensor) -> Tensor:
    return scaled * torch.rsqrt(1 + scaled.abs() / 3)
