"""Writing an ONNX graph in which linear layers that follow each other become one.

Channels come first and rows last, so that each operator runs along long lines of memory. With 16
channels last, ONNX Runtime spends more time in starting each line than on its arithmetic.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from model_registry.training.sketch import Sketch
from stream_ops.compiled import Array


@dataclass(frozen=True)
class Affine:
    """`matrix @ base + offset`, which is written only when a step that is not linear needs it.

    `base` is [channels, rows], or [variables, channels, rows] with a matrix for each variable.
    """

    write: Sketch
    base: str
    matrix: Array
    offset: Array

    @classmethod
    def of(cls, write: Sketch, base: str, channels: int) -> "Affine":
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
