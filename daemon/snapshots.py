"""State records as bytes that a later version can open.

The bytes are stored with their layout, and read back field by field under the same names.
"""

import json
from functools import cache
from typing import Any

import numpy as np

from stream_ops.compiled import Array
from stream_ops.errors import UserError


@cache
def layout_of(dtype: np.dtype[Any]) -> str:
    return json.dumps(_describe(dtype))


def restore(data: bytes | memoryview, layout: str, blank: Array) -> Array:
    """Records of `blank`'s type. A field that was not stored has its value in `blank`."""
    if layout == layout_of(blank.dtype):
        return np.frombuffer(bytearray(data), blank.dtype)
    stored = np.frombuffer(data, _build(json.loads(layout)))
    records = np.repeat(blank, len(stored))
    _copy_by_name(stored, records)
    return records


def _describe(dtype: np.dtype[Any]) -> Any:
    if dtype.subdtype:
        return [_describe(dtype.subdtype[0]), dtype.subdtype[1]]
    if not dtype.fields:
        return dtype.str
    return {
        "names": [*dtype.fields],
        "formats": [_describe(field[0]) for field in dtype.fields.values()],
        "offsets": [field[1] for field in dtype.fields.values()],
        "itemsize": dtype.itemsize,
    }


def _build(described: Any) -> np.dtype[Any]:
    if isinstance(described, list):
        described = (_build(described[0]), tuple(described[1]))
    elif isinstance(described, dict):
        described = described | {"formats": [*map(_build, described["formats"])]}
    dtype: np.dtype[Any] = np.dtype(described)
    return dtype


def _copy_by_name(stored: Array, records: Array) -> None:
    for name in set(stored.dtype.names or ()) & set(records.dtype.names or ()):
        if stored[name].shape != records[name].shape:
            raise UserError(f"the stored state has another length of {name} than this version")
        if records[name].dtype.names:
            _copy_by_name(stored[name], records[name])
        else:
            records[name] = stored[name]
