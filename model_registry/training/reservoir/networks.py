"""The reservoir paper's BPNN, LSTM and GRU, with many runs in one set of tensors.

The networks are so small that a hundred take little longer to train than one. Runs share their
batches and nothing else. Each maps [n, months, factors] to [runs, n, knots].
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from model_registry.training.loop import Drill, train_network
from stream_ops.compiled import Array

HIDDEN = 12
DRILL = Drill(batches=150, batch_rows=32, learning_rate=0.02, gradient_clip=math.inf, checks=1)
"""Fixed, since a few dozen months have none to spare for choosing when to stop."""

_PENALTY_MONTHS = 1.4
"""On squared weights. Without it, a network learns so few months by heart."""
_SMALL_MISS = 0.2
"""In standard deviations. A larger one counts by its size, or a single surge would decide."""


class Layers(nn.Module):
    """One linear layer for each run, from [runs, n, inputs] or [n, inputs]."""

    def __init__(self, runs: int, inputs: int, outputs: int) -> None:
        super().__init__()
        bound = inputs**-0.5
        self.weight = nn.Parameter(torch.empty(runs, inputs, outputs).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.empty(runs, 1, outputs).uniform_(-bound, bound))

    def forward(self, values: Tensor) -> Tensor:
        return values @ self.weight + self.bias


class Bpnn(nn.Module):
    def __init__(self, runs: int, factors: int, knots: int) -> None:
        super().__init__()
        self.hidden, self.head = Layers(runs, factors, HIDDEN), Layers(runs, HIDDEN, knots)

    def forward(self, factors: Tensor) -> Tensor:
        periodic: Tensor = self.head(self.hidden(factors[:, -1]).tanh())
        return periodic


class Lstm(nn.Module):
    def __init__(self, runs: int, factors: int, knots: int) -> None:
        super().__init__()
        self.inward, self.onward = (Layers(runs, size, 4 * HIDDEN) for size in (factors, HIDDEN))
        self.head = Layers(runs, HIDDEN, knots)

    def forward(self, factors: Tensor) -> Tensor:
        state = cell = factors.new_zeros(factors.shape[0], HIDDEN)
        for month in factors.unbind(1):
            let_in, keep, new, let_out = (self.inward(month) + self.onward(state)).chunk(4, 2)
            cell = keep.sigmoid() * cell + let_in.sigmoid() * new.tanh()
            state = let_out.sigmoid() * cell.tanh()
        periodic: Tensor = self.head(state)
        return periodic


class Gru(nn.Module):
    def __init__(self, runs: int, factors: int, knots: int) -> None:
        super().__init__()
        self.inward, self.onward = (Layers(runs, size, 3 * HIDDEN) for size in (factors, HIDDEN))
        self.head = Layers(runs, HIDDEN, knots)

    def forward(self, factors: Tensor) -> Tensor:
        state = factors.new_zeros(factors.shape[0], HIDDEN)
        for month in factors.unbind(1):
            given, kept = self.inward(month).chunk(3, 2), self.onward(state).chunk(3, 2)
            reset, update = ((given[gate] + kept[gate]).sigmoid() for gate in (0, 1))
            state = update * state + (1 - update) * (given[2] + reset * kept[2]).tanh()
        periodic: Tensor = self.head(state)
        return periodic


NETWORKS = {"BPNN": Bpnn, "LSTM": Lstm, "GRU": Gru}


def fit_networks(
    name: str, factors: Array, periodic: Array, month: Array, runs: int, seed: int
) -> nn.Module:
    penalty = _PENALTY_MONTHS / len(np.unique(month))

    def loss_of(network: nn.Module, rows: Sequence[Tensor]) -> Tensor:
        misses = (network(rows[0]) - rows[1].nan_to_num()) * rows[1].isfinite()
        weights = (layers.weight for layers in network.modules() if isinstance(layers, Layers))
        loss: Tensor = (misses.square() + _SMALL_MISS**2).sqrt().mean((1, 2)).sum()
        return loss + penalty * sum(weight.square().sum() for weight in weights)

    torch.manual_seed(seed)
    network: nn.Module = NETWORKS[name](runs, factors.shape[2], periodic.shape[1])
    rows = [torch.tensor(part, dtype=torch.float32) for part in (factors, periodic)]
    train_network(network, loss_of, rows, rows, DRILL, seed)
    return network
