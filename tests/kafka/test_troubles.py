"""The console's alarms on the workers' own health follow what the workers still report."""

import json

import pytest
from duty.inbox import SECRET, Inbox
from duty.shift import Shift
from kafka.cluster import Cluster
from running import eventually

from daemon.alerts import daemon_alert
from daemon.duty.alarms import open_alarms, raise_alarm
from daemon.kafka.troubles import HeardTroubles, OwnTroubles

RULE = "forecasts_stalled"


@pytest.mark.parametrize(
    ("story", "stands"),
    [
        ("a:raises", True),
        ("a:raises a:dies", False),
        ("a:raises a:recovers", False),
        ("a:raises b:raises a:dies", True),
        ("a:raises b:raises a:recovers", True),
        ("a:raises b:raises a:recovers b:dies", False),
        ("a:raises a:dies b:raises", True),
    ],
)
def test_an_alarm_stands_while_any_worker_has_the_trouble(tmp_path, story, stands):
    shift, now = Shift(tmp_path), 1e9
    workers, heard, corrections = {}, HeardTroubles(60, now), []
    with shift.daemon.database.writing() as db:
        for name, event in (each.split(":") for each in story.split()):
            if event == "dies":
                del workers[name]
            else:
                alert = daemon_alert(RULE, f"{name} {event}", now := now + 1, event == "raises")
                workers.setdefault(name, OwnTroubles()).note([alert])
                raise_alarm(db, alert, now)
            for _ in range(8):
                now += 15
                for message in (m for worker in workers.values() for m in worker.messages(now)):
                    heard.note(json.loads(message.value), now)
                for alert in heard.corrections(db, lambda rule: False, now):
                    corrections.append(raise_alarm(db, alert, now))
        assert [alarm.alert.rule for alarm in open_alarms(db)] == [RULE] * stands
    assert len(corrections) <= 2, "it does not flap"
    shift.daemon.stop()


@pytest.mark.services
def test_a_killed_workers_alarm_ends_once_a_sound_one_serves(broker, tmp_path, monkeypatch):
    monkeypatch.setenv("HOOK_SECRET", SECRET)
    inbox, live = Inbox(), tmp_path / "registry/live.json"
    live.parent.mkdir()
    live.write_text("damaged")
    settings = {"registry": str(live.parent), "receivers": {"hook": inbox.webhook()}}

    def heard():
        return [alert["active"] for alert in inbox.alerts if alert["rule"] == "broken_bundle"]

    kafka = {"checkpoint_s": 0.5, "stalled_s": 15}
    with Cluster(broker, tmp_path, partitions=1, kafka=kafka, **settings) as cluster:
        worker = cluster.worker().ready()
        cluster.console().ready()
        eventually(
            lambda: heard() and any(m["kind"] == "trouble" for m in cluster.messages("journal"))
        )
        worker.kill()
        live.unlink()
        cluster.worker()
        eventually(lambda: heard() == [True, False])
    inbox.close()
