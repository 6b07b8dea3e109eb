"""A file of forecasts: gigabytes, and a fifth of replay's time if a CSV library writes it.

What an origin's rows share is spelt once, and a compiled loop puts the lines together.
"""

from typing import IO

import numpy as np
import polars as pl

from daemon.forecasting.forecaster import Forecasts
from daemon.replay.tables import QUANTILES, Names, as_text, times
from stream_ops.compiled import Array, compiled, inner
from stream_ops.vocabulary import LEVELS

COLUMNS = (
    *("site", "station", "origin", "time", *QUANTILES, "offset_mm", "model"),
    *(f"chance_{level}" for level in LEVELS[1:]),
)
_COMMA, _MINUS, _POINT, _ZERO, _NEWLINE = b",-.0\n"
_FARTHEST_MM = 1e15
_WIDEST_NUMBER = 22

Texts = tuple[Array, Array]
"""The bytes of them all, and where each starts."""


class ForecastFile:
    def __init__(self, file: IO[bytes], names: Names) -> None:
        self._file, self.origins = file, 0
        self._lines = np.empty(0, np.uint8)
        sites, stations = map(_quoted, names.of_all().values())
        self._stations = _cells(sites + "," + stations)
        self._chances = _cells(pl.Series([f"{hundredths / 100:.2f}" for hundredths in range(101)]))
        self._widest = _widest(self._stations) + 4 * (_widest(self._chances) + _WIDEST_NUMBER)
        file.write(",".join(COLUMNS).encode() + b"\n")

    def add(self, block: Forecasts) -> None:
        _, first, alike = np.unique(block.origin, return_index=True, return_inverse=True)
        moments = _cells(as_text(times(np.c_[block.origin[first], block.times[first]].ravel())))
        models = _cells(_quoted(pl.Series(block.model_names)))
        widest = self._widest + 2 * _widest(moments) + _widest(models)
        if len(self._lines) < (room := block.times.size * widest):
            self._lines = np.empty(2 * room, np.uint8)
        cells = self._stations, moments, models, self._chances
        hundredths = np.rint(100 * block.chances).astype(int).clip(0, 100)
        chosen = np.c_[block.station, alike, block.model, hundredths].astype(int, order="C")
        quantiles_mm = np.ascontiguousarray(block.quantiles_mm, np.float64)
        shared = np.empty(widest, np.uint8), np.zeros(3, np.int64)
        size = _join(cells, chosen, quantiles_mm, block.offset_mm.copy(), shared, self._lines)
        self._file.write(self._lines[:size].data)
        self.origins += len(block.origin)


def _quoted(names: pl.Series) -> pl.Series:
    texts = as_text(names).str.replace_all('"', '""', literal=True)
    return texts.str.replace(r'(?s)^(.*[,"\r\n].*)$', '"$1"')


def _cells(texts: pl.Series) -> Texts:
    """Each with its comma."""
    cells = texts + ","
    ends = np.cumsum(cells.str.len_bytes().to_numpy(), dtype=np.int64)
    return np.frombuffer(cells.str.join().cast(pl.Binary).item(), np.uint8), np.append(0, ends)


def _widest(texts: Texts) -> int:
    return int(np.diff(texts[1]).max(initial=0))


@compiled
def _join(
    cells: tuple[Texts, ...],
    chosen: Array,
    quantiles_mm: Array,
    offsets_mm: Array,
    shared: Texts,
    out: Array,
) -> int:
    """Return the number of bytes. `shared` is room for what comes before a lead, and after it.

    `chosen` has each origin's station, run of moments, model and chances, as numbers of `cells`.
    """
    (stations, moments, models, chances), (text, starts) = cells, shared
    end, leads = 0, quantiles_mm.shape[1]
    for origin in range(len(chosen)):
        moment = chosen[origin, 1] * (1 + leads)
        at = _put_text(stations, chosen[origin, 0], text, 0)
        at = starts[1] = _put_text(moments, moment, text, at)
        at = _put_number(offsets_mm[origin], text, at)
        at = _put_text(models, chosen[origin, 2], text, at)
        for column in range(3, chosen.shape[1]):
            at = _put_text(chances, chosen[origin, column], text, at)
        text[at - 1], starts[2] = _NEWLINE, at
        for lead in range(leads):
            end = _put_text(shared, 0, out, end)
            end = _put_text(moments, moment + 1 + lead, out, end)
            for quantile in range(3):
                end = _put_number(quantiles_mm[origin, lead, quantile], out, end)
            end = _put_text(shared, 1, out, end)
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
