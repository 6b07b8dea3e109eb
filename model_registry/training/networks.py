"""What the families that are plain torch networks share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from inspect import signature

import numpy as np
import torch
from torch import Tensor, nn

from model_registry.inputs import inputs_of
from model_registry.manifest import Setting
from model_registry.training.family import Examples
from model_registry.training.torch_graph import graph_of
from stream_ops.compiled import Array
from stream_ops.windows import Windows

_BLOCK_ROWS = 2048


@dataclass(frozen=True)
class FittedNetwork:
    """The network's `forward` names its inputs, and gives [n, knots, 3] in millimetres."""

    settings: Mapping[str, Setting]
    network: nn.Module

    def predict(self, windows: Windows) -> Array:
        parts = (torch.split(part, _BLOCK_ROWS) for part in tensors_of(self.network, windows))
        with torch.no_grad():
            return torch.cat([self.network(*block) for block in zip(*parts, strict=True)]).numpy()

    def export(self, sample: Windows) -> bytes:
        few = sample.take(np.arange(1))
        return graph_of(self.network, inputs_of(few, input_names(self.network)))


def input_names(network: nn.Module) -> list[str]:
    return list(signature(network.forward).parameters)


def tensors_of(network: nn.Module, windows: Windows) -> list[Tensor]:
    return [*map(torch.from_numpy, inputs_of(windows, input_names(network)).values())]


def lesson_of(network: nn.Module, examples: Examples, unit_mm: Array) -> Sequence[Tensor]:
    """The network's inputs; then the unit, and the outcomes, targets and weights in that unit."""
    answers = (unit_mm.astype(np.float32), *examples.scaled(unit_mm))
    return [*tensors_of(network, examples.windows), *map(torch.from_numpy, answers)]
