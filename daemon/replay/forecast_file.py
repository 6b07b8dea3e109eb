"""A file of forecasts, by far the largest kind. What an origin's rows share is spelt only once."""

from typing import IO

import numpy as np
import polars as pl

from daemon.forecaster import Forecasts
from daemon.replay.tables import QUANTILES, Names, as_text, numbers, times
from stream_ops.vocabulary import LEVELS

COLUMNS = (
    *("site", "station", "origin", "time", *QUANTILES, "offset_mm", "model"),
    *(f"chance_{level}" for level in LEVELS[1:]),
)
_HUNDREDTHS = pl.Series([f"{hundredths / 100:.2f}" for hundredths in range(101)])


class ForecastFile:
    def __init__(self, file: IO[bytes], names: Names) -> None:
        self._file, self.origins = file, 0
        self._stations = _cells(*map(_quoted, names.of_all().values()))
        file.write(",".join(COLUMNS).encode() + b"\n")

    def add(self, block: Forecasts) -> None:
        before = _cells(self._stations.gather(block.station), as_text(times(block.origin)))
        after = _cells(
            numbers(block.offset_mm),
            _quoted(pl.Series(block.model_names)).gather(block.model),
            *map(_HUNDREDTHS.gather, np.rint(100 * block.chances.T).astype(np.uint32, order="C")),
        )
        count, leads = block.times.shape
        origin = pl.Series(np.repeat(np.arange(count, dtype=np.uint32), leads))
        _, first, alike = np.unique(block.origin, return_index=True, return_inverse=True)
        time = (leads * alike[:, None] + np.arange(leads)).astype(np.uint32).ravel()
        columns = [
            before.gather(origin),
            as_text(times(block.times[first].ravel())).gather(time),
            *map(numbers, block.quantiles_mm.reshape(-1, 3).T),
            after.gather(origin),
        ]
        table = pl.DataFrame({str(n): column for n, column in enumerate(columns)})
        table.write_csv(self._file, include_header=False, quote_style="never")
        self.origins += count


def _cells(*columns: pl.Series) -> pl.Series:
    return pl.select(pl.concat_str(columns, separator=",")).to_series()


def _quoted(names: pl.Series) -> pl.Series:
    texts = as_text(names).str.replace_all('"', '""', literal=True)
    return texts.str.replace(r'(?s)^(.*[,"\r\n].*)$', '"$1"')
