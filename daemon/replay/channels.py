"""The values of other channels, such as piezometers, on disk until their turn."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
import polars as pl

from daemon.messages import ChannelValue
from daemon.offline.spool import RUN_ROWS
from daemon.replay import tables
from daemon.replay.folder import Folder

_VALUE = np.dtype([("time", "f8"), ("series", "i8"), ("value", "f8")])


class SpooledChannels:
    def __init__(self, folder: Folder, order: Literal["time", "series"]) -> None:
        self._spool = folder.spool(_VALUE, order)
        self._series: dict[tuple[str, str | None, str], int] = {}

    def add(self, values: list[ChannelValue]) -> None:
        series = self._series
        numbered = [(v.time, series.setdefault(v[1:4], len(series)), v.value) for v in values]
        self._spool.add(np.array(numbered, _VALUE))

    def values(self) -> Iterator[ChannelValue]:
        names = [*self._series]
        for block in self._spool.blocks(RUN_ROWS):
            for time, series, value in block.tolist():
                site, station, channel = names[series]
                yield ChannelValue(time, site, station, channel, value)

    def pieces(self) -> Iterator[pl.DataFrame]:
        schema = dict.fromkeys(("site", "station", "channel"), pl.String)
        names = pl.DataFrame([*self._series], schema, orient="row")
        for block in self._spool.blocks(RUN_ROWS):
            yield names[block["series"].copy()].with_columns(
                time=tables.times(block["time"]), value=block["value"].copy()
            )
