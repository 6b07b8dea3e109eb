"""The training loop of every torch network."""

import copy
import math
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, TypeVar

import torch
from torch import Tensor, nn

Network = TypeVar("Network", bound=nn.Module)

_BATCHES_AT_ONCE = 4  # Of held-out rows, which need no memory for gradients.


class Optimiser(Protocol):
    def step(self, learning_rate: float) -> None: ...


class Adam:
    def __init__(self, network: nn.Module) -> None:
        self._adam = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)

    def step(self, learning_rate: float) -> None:
        self._adam.param_groups[0]["lr"] = learning_rate
        self._adam.step()


class Drill(NamedTuple):
    batches: int
    batch_rows: int
    learning_rate: float
    """At its peak, early on. It then falls in a straight line."""
    gradient_clip: float = 1.0
    checks: int = 8
    """How often the held-out loss is taken, besides at the start."""
    deadline: float = math.inf
    """By `time.monotonic()`. Training that reaches it ends with one more check."""
    device: str = "cpu"
    optimiser: Callable[[nn.Module], Optimiser] = Adam


def train_network(
    network: Network,
    loss_of: Callable[[Network, Sequence[Tensor]], Tensor],
    training: Sequence[Tensor],
    held_out: Sequence[Tensor],
    drill: Drill,
    seed: int,
    on_batch: Callable[[float], None] = lambda batch: None,
) -> float:
    """Train on random rows of the tensors. Returns the lowest loss on `held_out`.

    The network is left on the CPU, in evaluation mode and in its best state on `held_out`, which
    may be the one it began in. `loss_of` is given the same rows of each tensor.
    """
    device = drill.device
    training, held_out = ([part.to(device) for part in each] for each in (training, held_out))
    network.to(device)
    torch.manual_seed(seed)

    def held_out_loss() -> float:
        network.eval()
        parts = (torch.split(part, _BATCHES_AT_ONCE * drill.batch_rows) for part in held_out)
        with torch.no_grad():
            total = sum(
                float(loss_of(network, block)) * len(block[0]) for block in zip(*parts, strict=True)
            )
        return total / len(held_out[0])

    optimiser = drill.optimiser(network)
    best, lowest = copy.deepcopy(network.state_dict()), held_out_loss()
    for batch in range(1, drill.batches + 1):
        rows = torch.randint(len(training[0]), (drill.batch_rows,), device=device)
        network.train().zero_grad()
        torch.autograd.backward(loss_of(network, [part[rows] for part in training]))
        nn.utils.clip_grad_norm_(network.parameters(), drill.gradient_clip, foreach=True)
        done = batch / drill.batches
        optimiser.step(drill.learning_rate * min(done / 0.03, 1.01 - done))
        on_batch(batch)
        is_late = time.monotonic() > drill.deadline
        is_checked = (drill.batches - batch) % max(drill.batches // drill.checks, 1) == 0
        if (is_late or is_checked) and (loss := held_out_loss()) < lowest:
            best, lowest = copy.deepcopy(network.state_dict()), loss
        if is_late:
            break
    network.load_state_dict(best)
    network.cpu().eval()
    return lowest
