"""The embedded daemon in this process, on a clock that the test moves, with no threads."""

import json

from rig import START

from daemon.alerts import Alert
from daemon.service import archive
from daemon.service.embedded import Daemon
from daemon.service.status import worst_first
from daemon.settings import Settings
from daemon.times import parse_time


class Live:
    def __init__(self, folder, now=START, **settings):
        self.folder, self.now, self.daemon = folder, now, None
        self.restart(**settings)

    def restart(self, **settings):
        if self.daemon:
            self.daemon.stop()
        settings = Settings.model_validate({"data_dir": self.folder, "device": "cpu", **settings})
        self.daemon = Daemon(settings, lambda: self.now)
        self.daemon.intake.tick()

    def post(self, rows, sender="source"):
        """One request, now."""
        batch = self.daemon.intake.accept("test", enumerate(rows, start=1), sender=sender)
        self.daemon.intake.tick()
        return batch

    def feed(self, rows):
        """Each moment's messages as they are taken."""
        moments = {}
        for row in rows:
            moments.setdefault(parse_time(row["time"]), []).append(row)
        for time in sorted(moments):
            self.now = max(self.now, time)
            self.post(moments[time])

    def wait(self, seconds, ticks=20):
        for _ in range(ticks):
            self.now += seconds / ticks
            self.daemon.intake.tick()

    def forecast(self):
        while self.daemon.forecasting.work():
            pass

    def query(self, sql):
        with self.daemon.database.reading() as db:
            return db.execute(sql).fetchall()

    def change(self, sql):
        with self.daemon.database.writing() as db:
            db.execute(sql)

    def of(self, kind=None, rule=None, active=None, historical=None):
        with self.daemon.database.reading() as db:
            alerts = [Alert(**json.loads(event)) for _, event in archive.alerts_after(db, 0, 10**6)]
        wanted = {"kind": kind, "rule": rule, "active": active, "historical": historical}.items()
        return [a for a in alerts if all(v in (None, getattr(a, k)) for k, v in wanted)]

    @property
    def flags(self):
        return [
            flag
            for (flag,) in self.query(
                "SELECT flag FROM inputs WHERE flag NOT NULL ORDER BY position"
            )
        ]

    def status(self, station="A"):
        return next(each for each in worst_first(self.daemon, 1000) if each.station == station)
