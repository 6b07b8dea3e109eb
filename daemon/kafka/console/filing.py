"""Filing the output topics' messages in the archive, each once, with the position in one commit."""

import logging
import math
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from sqlite3 import Connection
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from daemon.alerts import Alert
from daemon.entries import Entered
from daemon.kafka.console.board import Board
from daemon.kafka.outputs import Cleaned, Forecast, Journal, Rejected
from daemon.kafka.records import Record
from daemon.kafka.terms import Terms
from daemon.kafka.topics import Topic
from daemon.kafka.troubles import HeardTroubles
from daemon.messages import ChannelValue, Rejection
from daemon.roster import Roster
from daemon.service import archive, saved_state
from daemon.service.database import Database
from daemon.settings import Settings
from daemon.times import parse_time
from stream_ops import rows
from stream_ops.vocabulary import FLAGS, LEVELS

log = logging.getLogger(__name__)

FOLLOWED: dict[Topic, TypeAdapter[Any]] = {
    "alerts": TypeAdapter(Alert),
    "cleaned": TypeAdapter(Cleaned),
    "journal": TypeAdapter(Journal),
    "forecasts": TypeAdapter(Forecast),
    "rejected": TypeAdapter(Rejected),
}


class Filing:
    def __init__(self, settings: Settings) -> None:
        self.database = Database(settings.data_dir)
        # The workers have applied the limit, each partition for itself.
        self.roster = Roster(settings.model_copy(update={"most_stations": sys.maxsize}))
        self.alert_commits = 0
        self.troubles = HeardTroubles(settings.kafka.stalled_s, time.time())
        self._prefix = settings.kafka.prefix
        self.database.ensure_tables(__package__)
        with self.database.reading() as db:
            saved_state.load_names(db, self.roster)
            self.board = Board(db, self.roster)

    def positions(self) -> dict[tuple[str, int], int]:
        with self.database.reading() as db:
            found = db.execute("SELECT * FROM topic_positions")
            return {(topic, partition): next_offset for topic, partition, next_offset in found}

    def report(self, alerts: list[Alert]) -> None:
        """Alerts of the console's own, which go to its archive and its receivers."""
        with self.database.writing() as db:
            archive.add_alerts(db, alerts)
        self.alert_commits += 1
        for alert in alerts:
            log.warning("%s", alert.reasons[0])

    def file(self, records: Mapping[tuple[Topic, int], Sequence[Record]]) -> None:
        file_in: dict[Topic, Callable[[Connection, list[Any]], None]] = {
            "alerts": self._file_alerts,
            "cleaned": self._file_cleaned,
            "journal": self._file_cleaned,
            "forecasts": self._file_forecasts,
            "rejected": self._file_rejected,
        }
        with self.database.writing() as db:
            for (topic, partition), some in records.items():
                file_in[topic](db, [*self._new_messages(db, topic, partition, some)])
                position = [f"{self._prefix}.{topic}", partition, some[-1].offset + 1]
                db.execute("INSERT OR REPLACE INTO topic_positions VALUES (?, ?, ?)", position)
            saved_state.save_names(db, self.roster)
            self.board.save(db)
        self.alert_commits += any(topic == "alerts" for topic, _ in records)

    def _new_messages(
        self, db: Connection, topic: Topic, partition: int, records: Sequence[Record]
    ) -> Iterator[Any]:
        for record in records:
            try:
                message = FOLLOWED[topic].validate_json(record.value or b"")
            except ValidationError as invalid:
                place = f"{self._prefix}.{topic}/{partition}@{record.offset}"
                log.warning(
                    "Skipped %s, which no worker wrote: %s", place, invalid.errors()[0]["msg"]
                )
                continue
            identity = message.id if isinstance(message, Alert) else message["id"]
            filed = [identity, record.time]
            if db.execute("INSERT OR IGNORE INTO delivered VALUES (?, ?)", filed).rowcount:
                yield message

    def _file_alerts(self, db: Connection, alerts: list[Alert]) -> None:
        archive.add_alerts(db, alerts)
        for alert in alerts:
            self.board.note_alert(alert)

    def _file_cleaned(self, db: Connection, messages: list[Any]) -> None:
        readings = []
        for message in messages:
            if message["kind"] == "settings":
                settings = Terms(message["packed"], "").settings
                archive.add_settings(db, message["id"], settings.shaping_json())
            elif message["kind"] == "trouble":
                self.troubles.note(message, time.time())
            elif message["kind"] == "channel":
                fields = (message[name] for name in ChannelValue._fields[1:])
                value = ChannelValue(parse_time(message["time"]), *fields)
                archive.add_channel_values(db, [value], parse_time(message["received"]))
            elif message["kind"] == "entry":
                archive.add_entries(
                    db, [Entered(**message["entry"])], parse_time(message["received"])
                )
            else:
                readings.append(message)
                self.board.note_reading(message)
        columns = [*map(self._as_row, readings)]
        inputs, judged = np.zeros(len(columns), rows.INPUT), np.zeros(len(columns), rows.JUDGED)
        for records in (inputs, judged):
            for name in records.dtype.names or ():
                absent = math.nan if records[name].dtype.kind == "f" else 0
                records[name] = [absent if row.get(name) is None else row[name] for row in columns]
        versions, sequences = ([each.get(n) for each in readings] for n in ("settings", "sequence"))
        archive.add_inputs(db, inputs, judged, versions, sequences)

    def _as_row(self, reading: Cleaned) -> dict[str, Any]:
        site, station = self.roster.site(reading["site"]), reading["station"]
        failure_time = reading.get("failure_time")
        return {
            **reading,
            "kind": rows.INPUT_KINDS.index(reading["kind"]),
            "site": site,
            "station": -1 if station is None else self.roster.station(site, station),
            "time": parse_time(reading["time"]),
            "received": parse_time(reading["received"]),
            "flag": FLAGS.index(reading.get("flag", "ok")),
            "level": LEVELS.index(reading.get("level", "green")),
            "failure_time": failure_time and parse_time(failure_time),
        }

    def _file_forecasts(self, db: Connection, forecasts: list[Forecast]) -> None:
        for each in forecasts:
            if not each["is_second"]:
                self.board.note_forecast(each)
            station = self.roster.station(self.roster.site(each["site"]), each["station"])
            times = [*map(parse_time, each["times"])]
            leads = np.array([times, each["p10_mm"], each["p50_mm"], each["p90_mm"]]).T
            origin = (station, parse_time(each["origin"]), each["model"], each["offset_mm"])
            archive.add_origins(db, [origin], leads[None], each["step"], each["is_second"])

    def _file_rejected(self, db: Connection, rejected: list[Rejected]) -> None:
        for each in rejected:
            rejection = Rejection(each["source"], each["position"], each["reason"], each["message"])
            archive.add_rejected(db, [rejection], parse_time(each["received"]))
