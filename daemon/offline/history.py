"""History as the engine's inputs: for replay, and for training on the windows that serving sees."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from daemon.engine import Engine, joined
from daemon.files import read_file
from daemon.forecasting.windowing import Windowing
from daemon.messages import Batch, Rejection, in_turn
from daemon.offline.columnar import BlockDecoder
from daemon.progress import progress_bar
from daemon.roster import Roster
from daemon.settings import Settings
from daemon.sources.own_columns import read_own_blocks, read_own_columns
from daemon.sources.sharing import with_shared_drivers
from stream_ops import rows
from stream_ops.compiled import Array
from stream_ops.errors import UserError
from stream_ops.rows import is_displacement
from stream_ops.windows import Windows

CHUNK_ROWS = 8192


def read_history(paths: list[Path], settings: Settings, roster: Roster) -> Batch:
    """All rows of the files in time order, each received at its own time."""
    batches = [*batches_of(paths, settings, roster)]
    inputs = in_turn(joined([batch.rows for batch in batches]))
    mark_ticks(inputs)
    return Batch(
        inputs,
        sorted((value for batch in batches for value in batch.channels), key=lambda v: v.time),
        [entry for batch in batches for entry in batch.entries],
        [rejection for batch in batches for rejection in batch.rejected],
        sum(batch.accepted for batch in batches),
    )


def batches_of(paths: list[Path], settings: Settings, roster: Roster) -> Iterator[Batch]:
    """The files from start to end, in one or more batches of bounded size."""
    decoder, sources = BlockDecoder(settings, roster, time.time()), settings.sources
    read_own = read_own_columns if sources.is_any_shared else read_own_blocks
    for path in paths:
        with progress_bar(f"Reading {path.name}", path.stat().st_size) as report:
            messages = read_file(path, report, sources, read_own)
            for message in with_shared_drivers(messages, sources):
                decoder.add(str(path), message)
                if decoder.waiting >= CHUNK_ROWS:
                    yield decoder.drain()
    yield decoder.drain()


@dataclass
class Tally:
    """What came of reading some files."""

    paths: list[Path]
    accepted: int = 0
    refused: int = 0
    first_refused: Rejection | None = None
    has_readings: bool = False

    def add(self, batch: Batch) -> None:
        self.accepted += batch.accepted
        self.refused += len(batch.rejected)
        self.first_refused = self.first_refused or next(iter(batch.rejected), None)
        self.has_readings = (
            self.has_readings
            or bool(is_displacement(batch.rows).any())
            or any(np.isfinite(batch.rows[name]).any() for name in rows.CHANNELS[4:])
        )

    def check(self) -> None:
        if not self.accepted and (first := self.first_refused):
            place = f"{first.source}, line {first.line}"
            raise UserError(f"no row could be used. {place}: {first.reason}")
        if not self.has_readings:
            raise UserError(
                f"there are no readings in {', '.join(map(str, self.paths))}: "
                f"no row has any of {', '.join(rows.CHANNELS)}"
            )


def check_usable(batch: Batch, paths: list[Path]) -> None:
    tally = Tally(paths)
    tally.add(batch)
    tally.check()


def chunks(inputs: Array, size: int = CHUNK_ROWS) -> Iterator[Array]:
    """Slices of about `size` rows that never part the rows of one moment."""
    received = np.ascontiguousarray(inputs["received"])
    start = 0
    while start < len(inputs):
        last = received[min(start + size, len(inputs)) - 1]
        end = max(int(np.searchsorted(received, last, side="right")), start + size)
        yield inputs[start:end]
        start = end


def windows_of_table(readings: pl.DataFrame, settings: Settings) -> Iterator[Windows]:
    roster = Roster(settings)
    return windows_of_chunks(chunks(inputs_of_table(readings, roster)), settings, roster)


def inputs_of_table(readings: pl.DataFrame, roster: Roster) -> Array:
    """Rows from the simulator's table, which is in time order and needs no checking."""
    names = readings.select("site", "station").unique(maintain_order=True)
    sites = [roster.site(site) for site in names["site"]]
    stations = [
        -1 if name is None else roster.station(site, name)
        for site, name in zip(sites, names["station"], strict=True)
    ]
    names = names.with_columns(site_number=pl.Series(sites), station_number=pl.Series(stations))
    table = readings.join(names, ["site", "station"], nulls_equal=True, maintain_order="left")
    inputs = np.zeros(len(table), rows.INPUT)
    inputs["site"], inputs["station"] = table["site_number"], table["station_number"]
    inputs["time"] = inputs["received"] = table["time"].dt.epoch("ms").to_numpy() / 1000
    inputs["kind"] = np.where(table["displacement_mm"].is_null(), rows.DRIVERS, rows.DISPLACEMENT)
    for name in rows.CHANNELS:
        inputs[name] = table[name].to_numpy() if name in table.columns else np.nan
    mark_ticks(inputs)
    return inputs


def windows_of_chunks(
    parts: Iterable[Array], settings: Settings, roster: Roster
) -> Iterator[Windows]:
    engine, windowing = Engine(settings, roster), Windowing(settings, roster)
    for chunk in parts:
        for due in windowing.take(engine.take(chunk).points):
            yield due.windows


def mark_ticks(inputs: Array) -> None:
    """History has no clock, so a site ticks after the last of its rows at each time."""
    order = np.argsort(inputs["site"], kind="stable")
    sites, times = inputs["site"][order], inputs["received"][order]
    is_last = np.ones(len(order), bool)
    is_last[:-1] = (sites[1:] != sites[:-1]) | (times[1:] != times[:-1])
    inputs["then_tick"][order] = is_last
