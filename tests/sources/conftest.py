import math
from dataclasses import dataclass

import pytest

from daemon.offline.history import read_history
from daemon.roster import Roster
from daemon.settings import Settings
from daemon.times import iso
from stream_ops.rows import CHANNELS


@dataclass
class Read:
    values: list
    """(site, station, time, channel, value), as the engine and the archive are given them."""
    rejected: list
    entries: list

    def of(self, channel, station=None):
        return [
            (time, value)
            for _, own, time, name, value in self.values
            if name == channel and station in (None, own)
        ]


@pytest.fixture
def read(tmp_path):
    """Reads a file, or content saved under `name`, as replay does."""

    def read(content, name="in.csv", sources=None, **mapping):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / name
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        given = {"files": [mapping] if mapping else [], **(sources or {})}
        settings = Settings.model_validate({"sources": given})
        roster = Roster(settings)
        batch = read_history([path], settings, roster)
        values = [(c.site, c.station, iso(c.time), c.channel, c.value) for c in batch.channels]
        for row in batch.rows:
            station = roster.names(row["station"])[1] if row["station"] >= 0 else None
            values += [
                (roster.sites[row["site"]], station, iso(row["time"]), name, float(row[name]))
                for name in CHANNELS
                if not math.isnan(row[name])
            ]
        return Read(values, batch.rejected, batch.entries)

    return read
