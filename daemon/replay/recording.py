"""The files of a replay, written as it goes. What the report needs waits on disk, by station."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np
import polars as pl

from daemon.alerts import Alert
from daemon.forecasting.forecaster import Forecasts
from daemon.messages import ChannelValue
from daemon.offline.spool import RUN_ROWS
from daemon.replay import tables
from daemon.replay.channels import SpooledChannels
from daemon.replay.fans import Fans
from daemon.replay.folder import Folder
from daemon.replay.forecast_file import ForecastFile
from daemon.replay.summary import Summary
from daemon.report.page import write_report
from daemon.roster import Roster
from stream_ops import rows
from stream_ops.compiled import Array
from stream_ops.rows import is_displacement

_READING = np.dtype([("kind", "u1"), ("station", "i4"), ("time", "f8"), ("judged", rows.JUDGED)])


class Recording:
    def __init__(self, folder: Folder, roster: Roster, spans: Array) -> None:
        self.inputs = self.alerts = 0
        """How many have been recorded."""
        self._folder, self._names = folder, tables.Names(roster)
        self._readings_file = folder.open("readings.csv")
        self._channels_file = folder.open("channels.csv")
        self._alerts_file = folder.open("alerts.jsonl")
        self.forecasts = ForecastFile(folder.open("forecasts.csv"), self._names)
        self.monthly = ForecastFile(folder.open("forecasts_monthly.csv"), self._names)
        self._readings = folder.spool(_READING, "station")
        self._drivers = folder.spool(rows.POINT, "site")
        self._channels = SpooledChannels(folder, "series")
        self._fans, self._monthly_fans = (Fans(folder, spans, self._names) for _ in range(2))
        self._summary = Summary()

    def add_readings(self, inputs: Array, judged: Array) -> None:
        readings = np.empty(len(inputs), _READING)
        for name in ("kind", "station", "time"):
            readings[name] = inputs[name]
        readings["judged"] = judged
        self._readings.add(readings.compress(is_displacement(inputs)))
        tables.write_csv(tables.readings_table(inputs, judged, self._names), self._readings_file)
        self.inputs += len(inputs)

    def add_drivers(self, points: Array) -> None:
        self._drivers.add(points.compress(np.isin(points["kind"], (rows.RAIN, rows.RESERVOIR))))

    def add_forecasts(self, blocks: list[Forecasts]) -> None:
        for block in blocks:
            (self.monthly if block.is_second else self.forecasts).add(block)
            (self._monthly_fans if block.is_second else self._fans).add(block)

    def add_channels(self, values: list[ChannelValue]) -> None:
        tables.write_csv(tables.channels_table(values), self._channels_file)
        self._channels.add(values)

    def add_alerts(self, alerts: list[Alert]) -> None:
        self._alerts_file.writelines(map(tables.alert_line, alerts))
        self._summary.add(alerts)
        self.alerts += len(alerts)

    def finish(self, limits: Array, notes: list[str]) -> pl.DataFrame:
        """Write the summary and the report, and return the summary."""
        self._alerts_file.close()
        readings = self._folder.keep(
            tables.readings_table(block, block["judged"], self._names)
            for block in self._readings.blocks(RUN_ROWS)
        )
        drivers = self._folder.keep(
            tables.drivers_table(block, self._names) for block in self._drivers.blocks(RUN_ROWS)
        )
        summary = self._summary.table(readings)
        tables.write_table(summary, self._folder.path / "summary.csv")
        write_report(
            self._folder.path / "report.html",
            readings=readings,
            drivers=drivers,
            channels=self._channels.pieces,
            forecasts=self._fans.pieces,
            monthly=self._monthly_fans.pieces,
            alerts=map(msgspec.json.decode, alert_lines(self._folder.path)),
            thresholds=tables.thresholds_table(limits, self._names),
            summary=summary,
            notes=notes,
        )
        return summary


def alert_lines(out: Path) -> Iterator[bytes]:
    with (out / "alerts.jsonl").open("rb") as file:
        yield from file
