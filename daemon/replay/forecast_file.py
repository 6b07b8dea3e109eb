"""A file of forecasts: gigabytes, and a fifth of replay's time if a CSV library writes it.

What an origin's rows share is spelt once, and a compiled loop puts the lines together.
"""

from typing import IO

import numpy as np
import polars as pl

from daemon.forecasting.forecaster import Forecasts
from daemon.replay.tables import QUANTILES, Names, as_text, numbers, times
from stream_ops.compiled import Array, compiled, inner
from stream_ops.vocabulary import LEVELS

COLUMNS = (
    *("site", "station", "origin", "time", *QUANTILES, "offset_mm", "model"),
    *(f"chance_{level}" for level in LEVELS[1:]),
)
_HUNDREDTHS = pl.Series([f"{hundredths / 100:.2f}" for hundredths in range(101)])
_COMMA, _MINUS, _POINT, _ZERO = b",-.0"
_FARTHEST_MM = 1e15
_MOST_BYTES_A_NUMBER = 22

Texts = tuple[Array, Array]
"""The bytes of them all, and where each starts."""


class ForecastFile:
    def __init__(self, file: IO[bytes], names: Names) -> None:
        self._file, self.origins = file, 0
        self._lines = np.empty(0, np.uint8)
        self._stations = _cells(*map(_quoted, names.of_all().values()))
        file.write(",".join(COLUMNS).encode() + b"\n")

    def add(self, block: Forecasts) -> None:
        _, first, alike = np.unique(block.origin, return_index=True, return_inverse=True)
        origins = as_text(times(block.origin[first])).gather(alike)
        chances = np.rint(100 * block.chances.T).astype(np.uint32, order="C")
        after = _cells(
            numbers(block.offset_mm),
            _quoted(pl.Series(block.model_names)).gather(block.model),
            *map(_HUNDREDTHS.gather, chances),
        )
        texts = (
            _texts(_cells(self._stations.gather(block.station), origins) + ","),
            _texts(as_text(times(block.times[first].ravel())) + ","),
            _texts(after + "\n"),
        )
        longest = sum(np.diff(starts).max() for _, starts in texts) + 3 * _MOST_BYTES_A_NUMBER
        if len(self._lines) < (room := block.times.size * longest):
            self._lines = np.empty(2 * room, np.uint8)
        quantiles_mm = np.ascontiguousarray(block.quantiles_mm, np.float64)
        self._file.write(self._lines[: _join(*texts, alike, quantiles_mm, self._lines)].data)
        self.origins += len(block.origin)


def _cells(*columns: pl.Series) -> pl.Series:
    return pl.select(pl.concat_str(columns, separator=",")).to_series()


def _quoted(names: pl.Series) -> pl.Series:
    texts = as_text(names).str.replace_all('"', '""', literal=True)
    return texts.str.replace(r'(?s)^(.*[,"\r\n].*)$', '"$1"')


def _texts(texts: pl.Series) -> Texts:
    ends = np.cumsum(texts.str.len_bytes().to_numpy(), dtype=np.int64)
    return np.frombuffer(texts.str.join().cast(pl.Binary).item(), np.uint8), np.append(0, ends)


@compiled
def _join(
    before: Texts, time: Texts, after: Texts, alike: Array, quantiles_mm: Array, out: Array
) -> int:
    """Return the number of bytes. Origins that are `alike` share their times."""
    end, leads = 0, quantiles_mm.shape[1]
    for origin in range(len(quantiles_mm)):
        for lead in range(leads):
            end = _put_text(before, origin, out, end)
            end = _put_text(time, alike[origin] * leads + lead, out, end)
            for quantile in range(3):
                end = _put_number(quantiles_mm[origin, lead, quantile], out, end)
            end = _put_text(after, origin, out, end)
    return end


@inner
def _put_text(texts: Texts, number: int, out: Array, end: int) -> int:
    text, starts = texts
    # Unsigned, so that the copy need not allow for negative indices.
    source, target = np.uint64(starts[number]), np.uint64(end)
    length = starts[number + 1] - starts[number]
    for i in range(np.uint64(length)):
        out[target + i] = text[source + i]
    return int(end + length)


@inner
def _put_number(mm: float, out: Array, end: int) -> int:
    """To three decimals, and a comma."""
    if abs(mm) < _FARTHEST_MM:
        left = int(np.rint(1000 * mm))
        out[end] = _MINUS
        end, left = end + (left < 0), abs(left)
        width, limit = 5, 10_000
        while left >= limit:
            width, limit = width + 1, 10 * limit
        for back in range(1, width + 1):
            if back == 4:
                out[end + width - back] = _POINT
            else:
                out[end + width - back], left = _ZERO + left % 10, left // 10
        end += width
    out[end] = _COMMA
    return end + 1
