"""ONNX graphs put together from single operators and from other graphs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import compose, helper, numpy_helper

from model_registry.inputs import inputs_of
from stream_ops.windows import Windows

OPSET = 18
_OPSETS = [helper.make_opsetid("", OPSET), helper.make_opsetid("ai.onnx.ml", 3)]


class Sketch:
    """Values are known by name. Those of `model_registry.inputs` become the graph's inputs."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def __call__(self, operator: str, *operands: Any, **attributes: Any) -> str:
        """The operator's first output. An operand that is not a name becomes a constant."""
        return self.several(2 if operator == "TopK" else 1, operator, *operands, **attributes)[0]

    def several(self, count: int, operator: str, *operands: Any, **attributes: Any) -> list[str]:
        outputs = [f"{operator}_{len(self._nodes)}_{output}" for output in range(count)]
        names = [each if isinstance(each, str) else self._constant(each) for each in operands]
        self._nodes.append(helper.make_node(operator, names, outputs, **attributes))
        return outputs

    def include(self, model: onnx.ModelProto, *operands: str) -> dict[str, str]:
        """Feed it the operands, or else the inputs that it declares. Returns its outputs."""
        graph = compose.add_prefix_graph(model.graph, f"part_{len(self._nodes)}/")
        fed = operands or [declared.name for declared in model.graph.input]
        for name, declared in zip(fed, graph.input, strict=True):
            self._nodes.append(helper.make_node("Identity", [name], [declared.name]))
        self._nodes += graph.node
        self._constants += graph.initializer
        pairs = zip(model.graph.output, graph.output, strict=True)
        return {own.name: here.name for own, here in pairs}

    def knots(self, value: str, count: int) -> str:
        """The first few along the second axis."""
        return self("Slice", value, [0], [count], [1])

    def graph(self, outputs: Mapping[str, str], sample: Windows) -> bytes:
        nodes = self._nodes + [
            helper.make_node("Identity", [value], [name]) for name, value in outputs.items()
        ]
        made = {name for node in nodes for name in node.output} | {c.name for c in self._constants}
        wanted = sorted({name for node in nodes for name in node.input if name} - made)
        inputs = [
            helper.make_tensor_value_info(
                name, helper.np_dtype_to_tensor_dtype(example.dtype), ["batch", *example.shape[1:]]
            )
            for name, example in inputs_of(sample.take(np.arange(1)), wanted).items()
        ]
        results = [helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, None) for n in outputs]
        graph = helper.make_graph(nodes, "forecast", inputs, results, self._constants)
        model = helper.make_model(graph, opset_imports=_OPSETS, ir_version=10)
        serialised: bytes = model.SerializeToString()
        return serialised

    def _constant(self, value: Any) -> str:
        name, array = f"constant_{len(self._constants)}", np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self._constants.append(numpy_helper.from_array(array, name))
        return name
