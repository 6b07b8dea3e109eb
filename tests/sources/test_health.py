"""A source that keeps failing raises a health alert."""

import socket

import pytest
from running import eventually

from daemon.settings import Settings
from daemon.sources import folder, health
from daemon.sources.feeds import Feeds
from daemon.sources.health import SourceHealth

FINE, DOWN = None, "refused"


@pytest.mark.parametrize(
    ("turns", "told"),
    [
        ([DOWN, DOWN, DOWN, *[FINE] * 9], []),
        ([DOWN] * 9, [(120, True)]),
        ([DOWN, FINE] * 9, [(120, True)]),
        ([*[DOWN] * 5, *[FINE] * 5], [(120, True), (180, False)]),
        ([DOWN, FINE, FINE, FINE] * 5, []),
    ],
    ids=["a restart", "away", "connects and fails", "comes back", "now and then"],
)
def test_only_lasting_trouble_is_told_and_so_is_its_end(turns, told):
    found, now = [], 0
    watch = SourceHealth(lambda alerts: found.append((now, alerts[0].active)), lambda: now)
    for problem in turns:
        watch.note("MQTT", problem)
        now += 30
    assert found == told


def test_an_alert_that_could_not_be_stored_is_raised_at_the_next_turn(monkeypatch):
    monkeypatch.setattr(health, "PATIENCE_S", 0)
    tries = []

    def report(alerts):
        tries.extend(alerts)
        if len(tries) == 1:
            raise OSError("the disk is full")

    watch = SourceHealth(report)
    for _ in range(3):
        watch.note("MQTT", DOWN)
    assert len(tries) == 2


def test_a_folder_that_goes_and_a_broker_that_refuses_share_one_alert(tmp_path, monkeypatch):
    for module, name in ((health, "PATIENCE_S"), (health, "SETTLED_S"), (folder, "POLL_S")):
        monkeypatch.setattr(module, name, 0.1)
    incoming, alerts = tmp_path / "incoming", []
    incoming.mkdir()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        broker = {"broker": f"127.0.0.1:{closed.getsockname()[1]}", "topics": ["up/#"]}
        sources = {"folders": [incoming], "mqtt": [broker]}
        feeds = Feeds(Settings(data_dir=tmp_path, sources=sources), print, alerts.extend)
        incoming.rmdir()
        feeds.start()
        try:
            eventually(lambda: len(alerts) == 2, 30)
            incoming.mkdir()
            eventually(lambda: len(alerts) == 3, 30)
        finally:
            feeds.stop()
    both, one = (alert.reasons[0] for alert in alerts[1:])
    assert str(incoming) in both
    assert "Connection refused" in both
    assert str(incoming) not in one
    assert {(a.kind, a.rule, a.active) for a in alerts} == {("health", "source_failing", True)}
