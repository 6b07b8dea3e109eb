"""Taking inputs in: judge them, and commit input, state and alerts as one transaction."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import compress

import numpy as np

from daemon.alerts import Alert
from daemon.channels import ChannelWatch, key_of
from daemon.engine import Engine
from daemon.messages import Batch, Decoder, Sender
from daemon.provenance import stamp
from daemon.roster import Roster
from daemon.service import archive, saved_state
from daemon.service.backlogs import Backlogs
from daemon.service.database import Database
from daemon.service.ticks import behind, ticks_at
from daemon.settings import Settings
from stream_ops.compiled import Array


@dataclass(frozen=True)
class Upload:
    """Where a request lies in a long file: messages `start` to `end` of `total`."""

    id: str
    start: int
    end: int
    total: int


class OutOfStep(Exception):
    """The request does not begin where its upload stands."""


class Intake:
    def __init__(
        self,
        settings: Settings,
        database: Database,
        roster: Roster,
        on_commit: Callable[[Batch, Array, list[Alert]], None],
        clock: Callable[[], float],
        live_bundle: Callable[[], str],
    ) -> None:
        self.lock = threading.Lock()
        self.engine = Engine(settings, roster)
        self._settings, self._database, self._roster = settings, database, roster
        self._on_commit, self._clock, self._live_bundle = on_commit, clock, live_bundle
        self._channels = ChannelWatch(settings)
        self._unsaved: dict[str, list[int]] | None = None
        """The records that are ahead of the disk, from judging a batch until it is stored."""
        with database.reading() as db:
            for part, blank in self.engine.blanks.items():
                self.engine.state[part] = saved_state.load_records(db, part, blank)
            self._channels.state = saved_state.load_channel_state(db)
            unfinished = db.execute("SELECT id FROM uploads WHERE position < total").fetchone()
        self.engine.follow_roster()
        self._backlogs = Backlogs()
        sites = behind(self.engine, np.arange(self.engine.limits.site_count))
        self._backlogs.note(sites, clock(), unfinished[0] if unfinished else None)
        self.switch(settings)

    def switch(self, settings: Settings) -> None:
        with self.lock:
            self._roster.register(settings)
            with self._database.writing() as db:
                archive.add_settings(db, settings.version, settings.shaping_json())
                archive.add_switch(db, self._clock(), "settings", settings.version)
            self._settings = self._channels.settings = settings
            self.engine.switch(settings)

    def accept(
        self,
        source: str,
        messages: Iterable[tuple[int, object]],
        upload: Upload | None = None,
        sender: Sender = "source",
    ) -> Batch:
        """Store and judge messages. When this returns, they and their alerts are on disk."""
        with self.lock:
            if upload and upload.start != self.upload_position(upload.id):
                raise OutOfStep
            now = self._clock()
            decoder = Decoder(self._settings, self._roster, now)
            decoder.add_all(source, messages, sender)
            batch = decoder.batch(received=now)
            self._commit(batch, now, upload)

            sites = behind(self.engine, np.unique(batch.rows["site"]))
            self._backlogs.note(sites, now, upload.id if upload else None)
            if upload and upload.end >= upload.total:
                self._backlogs.finish(upload.id)
                self._tick(now)
        return batch

    def tick(self) -> None:
        """Let time pass for the sites that it could change."""
        with self.lock:
            self._tick(self._clock())

    def upload_position(self, upload_id: str) -> int:
        with self._database.reading() as db:
            found = db.execute("SELECT position FROM uploads WHERE id = ?", [upload_id]).fetchone()
        return int(found[0]) if found else 0

    def _tick(self, now: float) -> None:
        self._match_disk()
        ended = self._backlogs.ended(now)
        ticks = ticks_at(now, self.engine, ended)
        if len(ticks.rows):
            self._commit(ticks, now, None)
        self._backlogs.forget(ended)

    def _commit(self, batch: Batch, now: float, upload: Upload | None) -> None:
        self._match_disk()
        self.engine.follow_roster()
        self._unsaved = reached = self._records_reached_by(batch)
        state = self.engine.state
        before = {part: saved_state.digests(state[part], reached[part]) for part in reached}
        outcome = self.engine.take(batch.rows)
        alerts = outcome.alerts + self._channels.take(batch.channels, now)
        stamp(alerts, self._settings, self._live_bundle())
        with self._database.writing() as db:
            archive.add_inputs(db, batch.rows, outcome.judged, self._settings.version)
            archive.add_channel_values(db, batch.channels, now)
            archive.add_entries(db, batch.entries, now)
            archive.add_rejected(db, batch.rejected, now)
            archive.add_alerts(db, alerts)
            saved_state.add_pending(db, outcome.points, self._settings.version)
            saved_state.save_names(db, self._roster)
            for part, numbers in reached.items():
                has_changed = saved_state.digests(state[part], numbers) != before[part]
                saved_state.save_records(db, part, state[part], compress(numbers, has_changed))
            keys = {*map(key_of, batch.channels)}
            saved_state.save_channel_state(db, self._channels.state, keys)
            if upload:
                position = [upload.id, upload.end, upload.total]
                db.execute("INSERT OR REPLACE INTO uploads VALUES (?, ?, ?)", position)
        self._unsaved = None
        self._on_commit(batch, outcome.judged, alerts)

    def _records_reached_by(self, batch: Batch) -> dict[str, list[int]]:
        """One station's reading can change its neighbours, but never another site."""
        sites = np.unique(batch.rows["site"]).tolist()
        stations = [n for site in sites for n in self._roster.station_numbers[site].values()]
        return {"site": sites, "station": stations}

    def _match_disk(self) -> None:
        """After a failed commit, forget what was judged but never stored."""
        if self._unsaved is not None:
            engine = self.engine
            with self._database.reading() as db:
                for part, numbers in self._unsaved.items():
                    saved_state.revert(db, part, engine.state[part], numbers, engine.blanks[part])
                self._channels.state = saved_state.load_channel_state(db)
            engine.state["site"]["due"][self._unsaved["site"]] = -np.inf  # As after a switch.
            self._unsaved = None
