"""Windows as a table, for the families that read one: a row for each origin and knot."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import onnx

from model_registry.inputs import inputs_of
from model_registry.training.family import Examples, evenly
from model_registry.training.sketch import Sketch
from stream_ops.attributes import CODE_COUNTS
from stream_ops.compiled import Array
from stream_ops.features import FEATURE_COUNT
from stream_ops.sequences import FUTURE
from stream_ops.windows import Windows

ATTRIBUTE_OF_COLUMN = np.repeat(np.arange(len(CODE_COUNTS)), np.subtract(CODE_COUNTS, 1))
CODE_OF_COLUMN = np.concatenate([np.arange(1, count) for count in CODE_COUNTS])
"""One-hot columns for the static attributes. An unknown one sets none."""

_WIDTH = FEATURE_COUNT + len(CODE_OF_COLUMN) + len(FUTURE)
_FARTHEST = np.float32(12)
_BLOCK_ROWS = 4096


class Rows(NamedTuple):
    """Answers are the departure from the guide, in spreads, through arcsinh."""

    table: Array
    outcomes: Array
    targets: Array
    weights: Array
    knot: Array

    def some(self, most: int) -> "Rows":
        return Rows(*(part[evenly(len(self.knot), most)] for part in self))


@dataclass(frozen=True)
class Table:
    knots: int
    columns: Array
    """Those that varied in training. Nothing was learnt of the others."""

    @classmethod
    def fitting(cls, examples: Examples, most: int, seed: int) -> tuple["Table", Rows]:
        rows = cls(examples.knots, np.arange(_WIDTH)).rows(examples, most, seed)
        varied = np.ptp(rows.table, axis=0) > 0
        varied[0] = True  # The libraries refuse a table with no column.
        columns = np.flatnonzero(varied)
        return cls(examples.knots, columns), rows._replace(table=rows.table[:, columns])

    def rows(self, examples: Examples, most: int, seed: int) -> Rows:
        """A random `most` of those that have an outcome."""
        known = np.flatnonzero(examples.weights > 0)
        chosen = np.sort(np.random.default_rng(seed).permutation(known)[:most])
        origin, knot = np.divmod(chosen, self.knots)
        own, ahead, guide_mm, spread_mm = _parts(examples.windows.take(origin))
        here = np.arange(len(knot)), knot
        outcomes, targets = (
            np.arcsinh((mm[origin, knot] - guide_mm[here]) / spread_mm[here])
            for mm in (examples.outcomes_mm, examples.targets_mm)
        )
        table = np.hstack([own, ahead[here]])[:, self.columns]
        return Rows(table, outcomes, targets, examples.weights[origin, knot], knot)

    def predict(self, windows: Windows, answer: Callable[[Array], Array]) -> Array:
        """`answer` gives three numbers for each row, whose knots come in turn."""
        forecasts = [np.zeros((0, self.knots, 3), np.float32)]
        for start in range(0, len(windows.rows), _BLOCK_ROWS):
            block = windows.take(np.arange(len(windows.rows))[start : start + _BLOCK_ROWS])
            own, *by_knot = _parts(block)
            ahead, guide_mm, spread_mm = (part[:, : self.knots] for part in by_knot)
            table = np.dstack([np.repeat(own[:, None], self.knots, axis=1), ahead])
            answers = answer(table.reshape(-1, table.shape[2])[:, self.columns])
            spreads = np.sinh(answers.reshape(-1, self.knots, 3).clip(-_FARTHEST, _FARTHEST))
            forecasts.append(np.sort(guide_mm[..., None] + spread_mm[..., None] * spreads))
        return np.concatenate(forecasts, dtype=np.float32)

    def export(self, sample: Windows, answer: Callable[[Sketch, str], str]) -> bytes:
        """The graph of `predict`."""
        op = Sketch()
        codes = op("Gather", "attributes", ATTRIBUTE_OF_COLUMN, axis=1)
        one_hot = op("Cast", op("Equal", codes, CODE_OF_COLUMN), to=onnx.TensorProto.FLOAT)
        own = op("Unsqueeze", op("Concat", "values", one_hot, axis=1), [1])
        parts = op("Tile", own, [1, self.knots, 1]), op.knots("future", self.knots)
        table = op("Flatten", op("Concat", *parts, axis=2), axis=2)
        answers = answer(op, op("Gather", table, self.columns, axis=1))
        answers = op("Reshape", answers, [-1, self.knots, 3])
        spreads = op("Sinh", op("Clip", answers, np.array(-_FARTHEST), np.array(_FARTHEST)))
        guide_mm, spread_mm = (
            op("Unsqueeze", op.knots(name, self.knots), [2]) for name in ("guide_mm", "spread_mm")
        )
        unsorted_mm = op("Add", guide_mm, op("Mul", spread_mm, spreads))
        return op.graph({"quantiles_mm": op("TopK", unsorted_mm, [3], largest=0)}, sample)


def _parts(windows: Windows) -> tuple[Array, Array, Array, Array]:
    names = ("values", "attributes", "future", "guide_mm", "spread_mm")
    values, codes, ahead, guide_mm, spread_mm = inputs_of(windows, names).values()
    one_hot = codes[:, ATTRIBUTE_OF_COLUMN] == CODE_OF_COLUMN
    return np.hstack([values, one_hot], dtype=np.float32), ahead, guide_mm, spread_mm
