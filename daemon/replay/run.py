"""Replay: read the files, run both halves of the engine over them, and write what came out."""

import itertools
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from daemon.alerts import Alert
from daemon.channels import ChannelWatch
from daemon.engine import Engine, joined
from daemon.forecasting.forecaster import Forecaster
from daemon.forecasting.models import Models
from daemon.incident.journal import Stretch
from daemon.offline.history import CHUNK_ROWS, chunks
from daemon.progress import progress_bar
from daemon.provenance import stamp
from daemon.replay.folder import Folder
from daemon.replay.notes import Notes
from daemon.replay.past import Past
from daemon.replay.recording import Recording, alert_lines
from daemon.roster import Roster
from daemon.settings import Settings
from daemon.times import parse_time
from stream_ops.errors import UserError

MOST_POINTS = 4 * CHUNK_ROWS
"""Forecast at once. A chunk has fewer, unless it is one moment of a very large network."""


@dataclass(frozen=True)
class Replayed:
    out: Path
    notes: list[str]
    origins: int
    monthly_origins: int
    alert_count: int
    summary: pl.DataFrame

    @property
    def alerts(self) -> list[Alert]:
        return [*map(Alert.model_validate_json, alert_lines(self.out))]


def replay(paths: list[Path], out: Path, settings: Settings) -> Replayed:
    if settings.registry and not settings.registry.is_dir():
        raise UserError(f"there is no registry at {settings.registry}")
    models, roster = Models(settings.registry, settings.device), Roster(settings)
    with Folder(out, paths) as folder:
        past = Past(paths, settings, roster, folder)
        recording, notes = Recording(folder, roster, past.spans), Notes(past.tally)
        judge = _Judge(settings, roster, models, recording)
        first = next(past.stretches)
        alerts = models.follow_registry(float(first.rows["received"][0]))
        with progress_bar("Replaying", past.count) as report:
            for stretch in itertools.chain([first], past.stretches):
                alerts += filter(past.period.holds, judge.take(stretch))
                recording.add_alerts(alerts)
                notes.add(alerts)
                alerts = []
                report(recording.inputs)
        said = notes.sentences(settings, models)
        limits = judge.engine.limits.stations
        del judge  # The state is most of the memory, and the report needs none of it.
        summary = recording.finish(limits, said)
    return Replayed(
        out, said, recording.forecasts.origins, recording.monthly.origins, recording.alerts, summary
    )


class _Judge:
    def __init__(
        self, settings: Settings, roster: Roster, models: Models, recording: Recording
    ) -> None:
        self.engine = Engine(settings, roster)
        self._forecaster = Forecaster(settings, roster, models)
        self._channels = ChannelWatch(settings)
        self._models, self._recording = models, recording
        self._settings: Settings | None = None

    def take(self, stretch: Stretch) -> list[Alert]:
        """Record what comes of the inputs, and return their alerts in order."""
        if stretch.settings is not self._settings:
            self._settings = self._channels.settings = stretch.settings
            self.engine.switch(stretch.settings)
            self._forecaster.switch(stretch.settings)
        judged, measured, outlooks = [], [], []
        for chunk in chunks(stretch.rows):
            outcome = self.engine.take(chunk)
            self._recording.add_drivers(outcome.points)
            judged.append(outcome.judged)
            measured += outcome.alerts
            for start in range(0, len(outcome.points), MOST_POINTS):
                blocks, news = self._forecaster.take(outcome.points[start : start + MOST_POINTS])
                self._recording.add_forecasts(blocks)
                outlooks += news
        self._recording.add_readings(stretch.rows, joined(judged))
        for value, received in stretch.channels:
            outlooks += self._channels.take([value], received)
        self._recording.add_channels([value for value, _ in stretch.channels])
        alerts = sorted(measured + outlooks, key=lambda alert: parse_time(alert.received))
        stamp(alerts, stretch.settings, self._models.version)
        return alerts
