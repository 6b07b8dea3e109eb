"""From a torch network to an ONNX graph."""

import logging
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import nn

from model_registry.training.sketch import OPSET
from stream_ops.compiled import Array


def graph_of(
    network: nn.Module, inputs: Mapping[str, Array], outputs: Sequence[str] = ("quantiles_mm",)
) -> bytes:
    """For any size of batch. `inputs` are examples by name, in the order that `forward` takes."""
    rows = np.zeros(4, int)  # An example of one row would fix the batch size.
    batch = torch.export.Dim("batch")
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network.eval(),
            tuple(torch.from_numpy(example[rows]) for example in inputs.values()),
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_shapes=tuple({0: batch} for _ in inputs),
            opset_version=OPSET,
            dynamo=True,
            optimize=False,  # Keeps the weights' names, so that training can start from a graph.
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    # The exporter notes the source lines of each node, with this machine's paths.
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")
    graph.ClearField("value_info")
    exported: bytes = model.SerializeToString()
    return exported
