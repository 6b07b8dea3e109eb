"""Writing an ONNX graph in which linear layers that follow each other become one.

Channels come first and rows last, so that each operator runs along long lines of memory. With 16
channels last, ONNX Runtime spends more time in starting each line than on its arithmetic.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from stream_ops.compiled import Array

_OPSET, _IR_VERSION = 18, 9


class Writer:
    """Values are known by name. Anything else that is given to an operator becomes a constant."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []

    def input(self, name: str, example: Array) -> str:
        kind = helper.np_dtype_to_tensor_dtype(example.dtype)
        self._inputs.append(helper.make_tensor_value_info(name, kind, ["n", *example.shape[1:]]))
        return name

    def output(self, name: str, value: str, *shape: int) -> None:
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        kind = onnx.TensorProto.FLOAT
        self._outputs.append(helper.make_tensor_value_info(name, kind, ["n", *shape]))

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        return self.several(1, operator, *inputs, **attributes)[0]

    def several(self, count: int, operator: str, *inputs: Any, **attributes: Any) -> list[str]:
        names = [f"{operator}{len(self._nodes)}_{output}" for output in range(count)]
        self._nodes.append(
            helper.make_node(operator, [*map(self._name, inputs)], names, **attributes)
        )
        return names

    def graph(self) -> bytes:
        graph = helper.make_graph(self._nodes, "tft", self._inputs, self._outputs, self._constants)
        opsets = [helper.make_opsetid("", _OPSET)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
        return bytes(model.SerializeToString())

    def _name(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name


@dataclass(frozen=True)
class Affine:
    """`matrix @ base + offset`, which is written only when a step that is not linear needs it.

    `base` is [channels, rows], or [variables, channels, rows] with a matrix for each variable.
    """

    write: Writer
    base: str
    matrix: Array
    offset: Array

    @classmethod
    def of(cls, write: Writer, base: str, channels: int) -> "Affine":
        return cls(write, base, np.eye(channels), np.zeros((channels, 1)))

    @property
    def channels(self) -> int:
        return int(self.matrix.shape[-2])

    def then(self, matrix: Array, offset: Array | float = 0.0) -> "Affine":
        return replace(self, matrix=matrix @ self.matrix, offset=matrix @ self.offset + offset)

    @property
    def gains(self) -> Array | None:
        """[..., channels, 1], if the matrix mixes no channels."""
        gains = self.matrix.sum(axis=-1, keepdims=True)
        return gains if np.array_equal(self.matrix, gains * np.eye(self.channels)) else None

    @cached_property
    def value(self) -> str:
        if (gains := self.gains) is None:
            product = self.write("MatMul", self.matrix, self.base)
        else:
            product = self.base if (gains == 1).all() else self.write("Mul", self.base, gains)
        return self.write("Add", product, self.offset) if self.offset.any() else product
