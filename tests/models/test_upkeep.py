"""The daemon left to itself: drift, falling back, retraining, and a shadow's trial."""

import sys

import numpy as np
import pytest
from live import Live
from prometheus_client import CollectorRegistry
from rig import DAY, START, creep, messages, speeds
from running import eventually

from daemon.commands import models
from daemon.forecasting.models import Models
from daemon.forecasting.upkeep import Upkeep
from daemon.offline.trusted import trusted_windows
from daemon.service.gauges import Gauges
from daemon.settings import Settings
from daemon.times import iso
from model_registry import trial
from model_registry.bundle import starter
from model_registry.manifest import DataSpan
from model_registry.runtime import Predictor
from model_registry.store import Registry
from stream_ops.errors import UserError
from stream_ops.outlook import blank_outlook

STEADY = messages(creep(130, speed=2))
RUNAWAY = messages(creep(100, speed=speeds((80, 2), (20, 9))))


@pytest.fixture
def registry(tmp_path):
    return Registry(tmp_path / "registry")


def daemon_with(registry, **settings):
    live = Live(registry.path.parent / "data", registry=registry.path, **settings)
    live.daemon.forecasting.follow_registry(live.now)
    return live


def run(live, rows):
    live.feed(rows)
    live.forecast()
    live.daemon.forecasting.follow_registry(live.now)


def in_shadow(registry, seen_until=START - DAY):
    data = DataSpan("readings", iso(0.0), iso(seen_until), 1, 1)
    registry.begin_trial(registry.publish(starter().amended(data=data)))


def spoil(monkeypatch, version, change):
    """Make one bundle's forecasts worse."""
    predict = Predictor.predict

    def spoilt(self, windows, leads):
        moves_mm, model = predict(self, windows, leads)
        return change(moves_mm) if self.bundle.version == version else moves_mm, model

    monkeypatch.setattr(Predictor, "predict", spoilt)


def always_two_mm_a_day(moves_mm):
    ahead_mm = np.arange(1, 13)[:, None] / 2 + [-0.2, 0, 0.2]
    return np.broadcast_to(ahead_mm, moves_mm.shape).astype("f4", order="C")


def test_scores_and_chances_reach_the_status_and_the_metrics(registry):
    live, scraped = daemon_with(registry), CollectorRegistry()
    rows = messages(creep(130, noise=0.5))
    run(live, rows[:20])
    assert live.status().forecast_skill is None
    run(live, rows[20:])
    status = live.status()
    assert status.forecast_skill > 0
    assert 0.7 < status.forecast_coverage <= 1
    assert 0.2 > status.forecast_chances["blue"] > status.forecast_chances["yellow"]
    scraped.register(Gauges(live.daemon))
    station = {"site": "hill", "station": "A"}
    for name in ("forecast_skill", "forecast_coverage", "forecast_fallback"):
        assert scraped.get_sample_value(f"slopewatch_station_{name}", station) == vars(status)[name]


def test_a_station_that_falls_back_says_so(registry, monkeypatch):
    spoil(monkeypatch, starter().version, lambda moves_mm: 3 * moves_mm)
    live = daemon_with(registry)
    run(live, STEADY)
    (alert,) = live.of("health", "fallback")
    assert (alert.station, alert.active) == ("A", True)
    assert live.query("SELECT model FROM forecasts")[-1] == ("extrapolation",)
    assert live.status().forecast_fallback
    assert live.status().forecast_move_mm[1] == pytest.approx(6, abs=0.5)
    assert not live.of("movement")


def test_drift_is_worded_as_a_hazard_and_retrains_once_a_day(registry, monkeypatch, tmp_path):
    spoil(monkeypatch, starter().version, always_two_mm_a_day)
    command = [sys.executable, "-c", "import sys; open(sys.argv[1], 'a').write('x'); sys.exit(3)"]
    live = daemon_with(registry, retrain_command=[*command, str(tmp_path / "runs")])
    run(live, RUNAWAY[:80])
    assert not (registry.path / "retrained").exists()
    run(live, RUNAWAY[80:])
    (alert,) = live.of(rule="drift")
    assert alert.kind == "outlook"
    assert "Possible hazard" in alert.reasons[0]
    assert "from 2.0 to" in alert.reasons[0]

    def failures():
        live.daemon.forecasting.follow_registry(live.now)
        return live.of("health", "retraining_failed")

    eventually(failures)
    assert "status 3" in failures()[0].reasons[0]
    assert (tmp_path / "runs").read_text() == "x"
    assert not registry.claim_retraining(live.now + DAY / 2, DAY)
    assert registry.claim_retraining(live.now + DAY, DAY)


def test_a_retrain_command_needs_a_registry(tmp_path):
    with pytest.raises(UserError, match="retrain_command needs a registry"):
        Live(tmp_path, retrain_command=["true"])


def test_a_better_shadow_serves_nothing_until_it_has_earned_it(registry, monkeypatch, capsys):
    spoil(monkeypatch, starter().version, lambda moves_mm: 1.03 * moves_mm + 0.05)
    in_shadow(registry)
    live = daemon_with(registry)
    run(live, STEADY[:70])
    live.restart(registry=registry.path)
    live.daemon.forecasting.follow_registry(live.now)
    models.list_bundles(registry.path)
    assert "v1 is on trial: over 6" in capsys.readouterr().out
    run(live, STEADY[70:-1])
    assert not live.query("SELECT * FROM forecasts WHERE model LIKE 'v1%'")
    assert (registry.live_version(), registry.shadow_version()) == ("v1", None)
    assert "v1 is promoted" in live.of(rule="trial_ended")[0].reasons[0]
    run(live, STEADY[-1:])
    assert live.query("SELECT model FROM forecasts")[-1][0].startswith("v1/")


def test_a_worse_shadow_is_dismissed_and_changes_no_forecast(registry, monkeypatch, tmp_path):
    spoil(monkeypatch, "v1", lambda moves_mm: 1.2 * moves_mm)
    in_shadow(registry)
    live, alone = daemon_with(registry), Live(tmp_path / "alone")
    for each in (live, alone):
        run(each, STEADY)
    assert (registry.live_version(), registry.shadow_version()) == (None, None)
    assert "v1 is dismissed" in live.of(rule="trial_ended")[0].reasons[0]
    assert live.query("SELECT * FROM forecasts") == alone.query("SELECT * FROM forecasts")


def test_readings_that_the_shadow_was_trained_on_earn_it_nothing(registry, monkeypatch):
    spoil(monkeypatch, starter().version, lambda moves_mm: 1.1 * moves_mm)
    in_shadow(registry, seen_until=START + 20 * DAY)
    run(daemon_with(registry), STEADY)
    assert (registry.live_version(), registry.shadow_version()) == (None, "v1")


def test_a_broken_shadow_is_one_alert_and_forecasts_go_on(registry):
    in_shadow(registry)
    next((registry.path / "bundles/v1").glob("*.onnx")).write_bytes(b"damaged")
    live = daemon_with(registry)
    run(live, STEADY[:5])
    run(live, STEADY[5:10])
    assert len(live.of("health", "broken_shadow")) == 1
    assert live.query("SELECT count(*) FROM forecasts") == [(9,)]
    models.dismiss(registry.path)
    with pytest.raises(UserError, match="nothing to dismiss"):
        models.dismiss(registry.path)


def test_workers_judge_a_shadow_on_all_partitions_together(registry):
    in_shadow(registry)

    def worker(partition, stations, origins, loss_ratio):
        serving = Models(registry.path, "cpu")
        serving.follow_registry(0.0)
        outlooks = np.repeat(blank_outlook(), stations)
        trials = outlooks["record"]["trial"]
        trials["contest"], trials["origins"] = serving.contest, origins
        trials["pinball_mm"] = trials["error_mm"] = 10, 10 * loss_ratio
        return Upkeep(Settings(registry=registry.path), serving).attend({partition: outlooks}, 0.0)

    assert not worker("partition-0", 9, trial.TRIAL_ORIGINS - 1, 1.1)
    (ended,) = worker("partition-1", 1, trial.TRIAL_ORIGINS + 10, 0.7)
    assert "dismissed" in ended.reasons[0]
    assert "10 stations" in ended.reasons[0]


def test_the_archive_gives_training_the_windows_that_were_served(registry):
    live = daemon_with(registry)
    rain = messages(np.arange(100) % 3, station=None, field="rainfall_mm")
    run(live, rain + RUNAWAY)
    batches = trusted_windows([live.daemon.database.path], live.daemon.settings, None)
    rows = np.concatenate([windows.rows for windows in batches])
    assert [(time,) for time in rows["time"]] == live.query("SELECT origin FROM forecasts")
    assert rows["rain_mm"][-1, -3:].tolist() == [1, 2, 0]
    assert rows["base_mm"][-1] == RUNAWAY[-1]["displacement_mm"]
