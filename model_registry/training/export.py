"""An exported graph of the starter as a torch network again, for training to go on from."""

import onnx
import torch

from model_registry.training.network import QuantileNetwork


def network_of(graph: bytes) -> QuantileNetwork:
    stored = {weights.name: weights for weights in onnx.load_from_string(graph).graph.initializer}
    network = QuantileNetwork()
    network.load_state_dict(
        {
            name: torch.tensor(onnx.numpy_helper.to_array(stored[name]))
            for name in network.state_dict()
        }
    )
    return network
