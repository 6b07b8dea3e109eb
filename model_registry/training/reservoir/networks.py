"""The reservoir paper's BPNN, LSTM and GRU, with many runs in one set of tensors.

The networks are so small that a hundred take little longer to train than one. Runs share their
batches and nothing else. Each maps [n, months, factors] to [runs, n, knots].
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from model_registry.training.loop import Drill, train_network
from stream_ops.compiled import Array

HIDDEN = 12
DRILL = Drill(batches=150, batch_rows=32, learning_rate=0.02, gradient_clip=math.inf, checks=1)
"""Fixed, since a few dozen months have none to spare for choosing when to stop."""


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


def fit_networks(name: str, factors: Array, periodic: Array, runs: int, seed: int) -> nn.Module:
    torch.manual_seed(seed)
    network: nn.Module = NETWORKS[name](runs, factors.shape[2], periodic.shape[1])
    rows = [torch.tensor(part, dtype=torch.float32) for part in (factors, periodic)]
    train_network(network, _squared_error, rows, rows, DRILL, seed)
    return network


def _squared_error(network: nn.Module, rows: Sequence[Tensor]) -> Tensor:
    factors, periodic = rows
    misses = (network(factors) - periodic.nan_to_num()) * periodic.isfinite()
    loss: Tensor = misses.square().mean(1).sum()
    return loss
