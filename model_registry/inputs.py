"""The inputs that a graph may declare, by name. Training and serving both make them here."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from stream_ops.attributes import CODE_COUNTS
from stream_ops.compiled import Array
from stream_ops.features import Features, features_of
from stream_ops.monthly.factors import Factors, factors_of
from stream_ops.monthly.increments import Increments, increments_of
from stream_ops.monthly.seepage import Seepage, seepage_of
from stream_ops.sequences import Sequences, sequences_of
from stream_ops.windows import Windows


class Statics(NamedTuple):
    attributes: Array
    """[n, 10] class codes."""


def _statics_of(windows: Windows) -> Statics:
    codes = windows.rows["attributes"].astype(np.int64)
    # One code out of range would fail the whole batch.
    return Statics(codes * (codes < CODE_COUNTS))


_MAKERS: dict[Any, Callable[[Windows], Any]] = {
    Features: features_of,
    Sequences: sequences_of,
    Statics: _statics_of,
    Factors: factors_of,
    Increments: increments_of,
    Seepage: seepage_of,
}
_MAKER_OF = {name: maker for made, maker in _MAKERS.items() for name in made._fields}
_COLUMNS = ("displacement_mm", "rain_mm", "reservoir_m", "rain_ahead_mm", "reservoir_ahead_m")
"""As they stand in the window, NaN included."""

INPUT_NAMES = frozenset([*_MAKER_OF, *_COLUMNS])


def inputs_of(windows: Windows, names: Iterable[str]) -> dict[str, Array]:
    made: dict[str, Array] = {}
    wanted = list(names)
    for name in wanted:
        if name in _COLUMNS:
            made[name] = np.ascontiguousarray(windows.rows[name])
        elif name not in made:
            made |= _MAKER_OF[name](windows)._asdict()
    return {name: made[name] for name in wanted}
