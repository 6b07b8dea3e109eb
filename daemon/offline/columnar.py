"""Decoding a long table by column, with no check of its own.

Most rows differ from many others only in their time and their numbers. The ordinary decoder is
shown one model of each such shape, and the rest are copied from what it made of that. Any row that
is not plainly one of these goes through it alone, and so keeps its line and its reason.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from daemon.messages import MOST_FIELDS, PACKED, Decoder, site_of
from daemon.roster import Roster
from daemon.settings import Settings
from daemon.sources.table import Block
from stream_ops.compiled import Array

PLACE = ("site", "station")
SIGNED = ("displacement_mm", "north_mm", "east_mm", "up_mm")
UNSIGNED = ("rainfall_mm", "rainfall_total_mm", "reservoir_level_m")
"""Channels in which the decoder takes any finite number as it is; these, from zero up."""

_MODEL_NUMBER, _MODEL_TIME = "1", "2000-01-01T00:00:00Z"
_NO_MODEL = np.full(len(PACKED), np.nan)
_TIME, _RECEIVED = PACKED.index("time"), PACKED.index("received")


class BlockDecoder(Decoder):
    """For an operator's files."""

    def __init__(self, settings: Settings, roster: Roster, now: float) -> None:
        super().__init__(settings, roster, now)
        self._model = lru_cache(maxsize=2**18)(self._decode_model)
        self._site_in_zone: dict[str, str] = {}

    @property
    def waiting(self) -> int:
        """How many messages have come since it was last drained."""
        return self._accepted + len(self._rejected)

    def add(self, source: str, message: tuple[int, object]) -> None:
        block = message[1]
        if not isinstance(block, Block):
            self.add_all(source, [message], "operator")
            return
        packed, start = self._plain_rows(block), 0
        for odd in [*np.flatnonzero(np.isnan(packed[:, 0])).tolist(), len(packed)]:
            if start < odd:
                self._packed.frombytes(packed[start:odd].tobytes())
                self._accepted, self._turn = self._accepted + odd - start, packed[odd - 1, _TIME]
            if odd < len(packed):
                self.add_all(source, [block.message(odd)], "operator")
            start = odd + 1

    def _plain_rows(self, block: Block) -> Array:
        """The block's rows as they would be packed, with NaN for those that are not plain."""
        cells, width = pl.Series(block.cells, dtype=pl.String), len(block.names)
        table = pl.DataFrame(
            {name: cells.gather_every(width, n) for n, name in enumerate(block.names) if name}
        )
        packed = np.full((len(table), len(PACKED)), np.nan)
        if width > MOST_FIELDS:
            return packed
        channels = [name for name in table.columns if name in SIGNED + UNSIGNED]
        others = pl.exclude("_row", "time", *PLACE, *channels)
        table = table.with_row_index("_row").filter(pl.all_horizontal(others == "", True))
        sites = table["site"].unique()
        zones = table["site"].replace(sites, [self._stand_in(site) for site in sites])
        times = _for_distinct(table.select(zones, "time"), self._past)
        table, times = table.filter(np.isfinite(times)), times[np.isfinite(times)]
        if table.is_empty():
            return packed

        numbers = table.select(pl.col("_row"), *map(_plain_number, channels))
        shapes = table.select(
            *(name for name in PLACE if name in table.columns),
            *(table[name].set(numbers[name].is_not_null(), _MODEL_NUMBER) for name in channels),
        )
        names = tuple(shapes.columns)
        plain = _for_distinct(shapes, lambda *shape: self._model(names, shape))
        plain[:, _TIME] = plain[:, _RECEIVED] = times
        for name in channels:
            values = numbers[name].to_numpy()
            np.copyto(plain[:, PACKED.index(name)], values, where=~np.isnan(values))
        packed[table["_row"].to_numpy()] = plain
        return packed

    def _stand_in(self, cell: str) -> str:
        """One site for all in its zone, so that a time is read once for them all."""
        site = site_of({"site": cell})
        return self._site_in_zone.setdefault(self._zone(site), site) if site else ""

    def _past(self, site: str, text: str) -> float:
        try:
            time = self._time(text, site) if site else math.nan
        except ValueError:
            return math.nan
        return time if time <= self._latest else math.nan

    def _decode_model(self, names: tuple[str, ...], shape: tuple[str, ...]) -> Array:
        trial = Decoder(self._settings, self._roster, self._now)
        trial.add_all("", [(0, {"time": _MODEL_TIME, **dict(zip(names, shape, strict=True))})])
        return _NO_MODEL if trial._rejected else np.array(trial._packed)


def _plain_number(name: str) -> pl.Expr:
    number = pl.col(name).cast(pl.Float64, strict=False)
    return pl.when(number.is_finite() & ((number >= 0) | (name in SIGNED))).then(number)


def _for_distinct(table: pl.DataFrame, function: Callable[..., Any]) -> Array:
    """`function` of each row, called once for each distinct row in the order of the table."""
    distinct = table.unique(maintain_order=True)
    values = np.array([function(*row) for row in distinct.iter_rows()])
    numbers = table.join(distinct.with_row_index("_number"), table.columns, maintain_order="left")
    return values.take(numbers["_number"].to_numpy(), axis=0)
