"""All of a replay's inputs, read before the first is judged, and given back in time order."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from daemon.growth import grown
from daemon.incident.journal import SUFFIX, Period, Stretch, read_journal
from daemon.messages import Rejection, in_turn
from daemon.offline.history import Tally, batches_of, mark_ticks
from daemon.replay import tables
from daemon.replay.channels import SpooledChannels
from daemon.replay.folder import Folder
from daemon.roster import Roster
from daemon.settings import Settings
from stream_ops.compiled import Array
from stream_ops.errors import UserError
from stream_ops.rows import INPUT, is_displacement

_SPAN = np.array([(np.inf, -np.inf)], [("first", "f8"), ("last", "f8")])
_REJECTED = {"file": pl.String, "line": pl.Int64, "reason": pl.String, "row": pl.String}


class Past:
    """Files may be in any order, and wait on disk. A journal has the order that a daemon saw."""

    def __init__(
        self, paths: list[Path], settings: Settings, roster: Roster, folder: Folder
    ) -> None:
        self.period, self.tally, self.count = Period(), Tally(paths), 0
        self.spans = _SPAN[:0]
        """When each station was first and last read."""
        self._roster = roster
        self._rejected = folder.open("rejected.csv")
        self._write_rejected([])
        if any(path.suffix == SUFFIX for path in paths):
            self.stretches = self._read_journal(paths, settings)
        else:
            self.stretches = self._read_files(paths, settings, folder)

    def _read_journal(self, paths: list[Path], settings: Settings) -> Iterator[Stretch]:
        if len(paths) > 1 or settings.version != Settings().version:
            raise UserError("a journal is replayed alone, under the settings that it holds")
        self.period, stretches = read_journal(paths[0], self._roster)
        for stretch in stretches:
            self._note(stretch.rows)
            self._roster.register(stretch.settings)
        if not self.count:
            raise UserError(f"there are no inputs in {paths[0]}")
        return (stretch for stretch in stretches if len(stretch.rows))

    def _read_files(
        self, paths: list[Path], settings: Settings, folder: Folder
    ) -> Iterator[Stretch]:
        inputs, channels = folder.spool(INPUT, "received"), SpooledChannels(folder, "time")
        for batch in batches_of(paths, settings, self._roster):
            inputs.add(batch.rows)
            channels.add(batch.channels)
            self.tally.add(batch)
            self._note(batch.rows)
            self._write_rejected(batch.rejected)
        self.tally.check()
        self._roster.register(settings)
        # One moment has a row for each station and site, unless it is now, with all that is later.
        return _stretches(inputs.blocks(2 * settings.most_stations), channels, settings)

    def _note(self, inputs: Array) -> None:
        self.count += len(inputs)
        self.spans = grown(self.spans, len(self._roster.stations), _SPAN)
        is_reading = is_displacement(inputs)
        stations, times = inputs["station"][is_reading], inputs["time"][is_reading]
        np.minimum.at(self.spans["first"], stations, times)
        np.maximum.at(self.spans["last"], stations, times)

    def _write_rejected(self, rejected: list[Rejection]) -> None:
        tables.write_csv(pl.DataFrame(rejected, _REJECTED, orient="row"), self._rejected)


def _stretches(
    blocks: Iterator[Array], channels: SpooledChannels, settings: Settings
) -> Iterator[Stretch]:
    values = channels.values()
    waiting = next(values, None)
    for block in blocks:
        inputs = in_turn(block)
        mark_ticks(inputs)
        stretch = Stretch(settings, inputs)
        while waiting and waiting.time <= inputs["received"][-1]:
            stretch.channels.append((waiting, waiting.time))
            waiting = next(values, None)
        yield stretch
