"""From an alert to a webhook."""

import sqlite3
from datetime import UTC, datetime

import pytest
from duty.inbox import SECRET
from rig import HOUR, MINUTE
from standardwebhooks import Webhook

from daemon.alerts import daemon_alert


def test_a_webhook_is_signed_and_says_what_the_alert_was_decided_under(shift, inbox):
    shift.restart(receivers={"hook": inbox.webhook(kinds=["movement"])}, repeat="1w")
    shift.move(2, A=900)
    ((headers, body),) = inbox.requests
    signed_at = datetime.fromtimestamp(int(headers["webhook-timestamp"]), UTC)
    expected = Webhook(SECRET).sign(headers["webhook-id"], signed_at, body.decode())
    assert (headers["webhook-signature"], signed_at.timestamp()) == (expected, shift.now)
    (alert,) = inbox.alerts
    assert alert["text"].startswith("RED at hill/A.")
    assert alert["thresholds"]["red_mm_per_day"] == 400
    assert alert["versions"].keys() == {"settings", "bundle", "software"}


def test_those_who_heard_a_rise_hear_it_fall(shift, inbox):
    shift.enter("minimum_level", level="blue")
    assert inbox.requests == []
    shift.move(3, A=100)
    shift.move(8, A=0.5)
    assert inbox.take("level", "active") == [("orange", True), ("blue", True)]


@pytest.mark.parametrize(
    ("speed", "texts"), [(20, []), (300, ["UNCONFIRMED orange", "Ended: unconfirmed"])]
)
def test_a_jump_is_sent_marked_from_orange_speed(shift, inbox, speed, texts):
    shift.restart(receivers={"hook": inbox.webhook()}, repeat="1w")
    shift.move(1, A=speed)
    shift.move(1, A=-speed)
    assert [text.partition(" at ")[0] for (text,) in inbox.take("text")] == texts


def test_orange_repeats_until_acknowledged_and_a_rise_pages_again(shift, inbox):
    shift.move(2, A=100)
    shift.restart(receivers={"hook": inbox.webhook(kinds=["site"])})
    for _ in range(25):
        shift.deliver(after_s=MINUTE)
    assert inbox.take("level", "repeat") == [("orange", False), ("orange", True), ("orange", True)]
    shift.enter("acknowledge")
    shift.move(3, A=100)
    assert inbox.requests == []
    shift.move(2, A=900)
    shift.deliver(after_s=10 * MINUTE)
    assert inbox.take("level", "repeat") == [("red", False), ("red", True)]


def test_an_outage_and_a_restart_lose_nothing_and_red_goes_first(shift, inbox):
    inbox.status = 503
    shift.move(3, A=20)
    shift.move(3, A=900)
    shift.restart(receivers={"hook": inbox.webhook(kinds=["site"])}, repeat="1w")
    inbox.status = 200
    shift.deliver(after_s=1)
    assert "Superseded, now RED" in inbox.alerts[1]["text"]
    assert inbox.take("level", "superseded", "current_level") == [
        ("red", False, "red"),
        ("yellow", True, "red"),
    ]
    outcomes = [outcome for (outcome,) in shift.query("SELECT outcome FROM deliveries")]
    assert (outcomes[0], outcomes[-2:]) == ("failed: HTTP 503", ["delivered"] * 2)


def test_one_message_that_is_always_refused_holds_up_no_other(shift, inbox):
    inbox.before_answer = lambda body: 400 if b'"level": "red"' in body else None
    shift.move(3, deliver=False, A=20)
    shift.move(3, deliver=False, A=900)
    for _ in range(5):
        shift.deliver(after_s=5)
    assert inbox.take("level") == [("yellow",)]
    assert shift.query("SELECT count(*) FROM outbox") == [(1,)]


def test_a_new_receiver_is_told_what_stands_at_its_own_sites(shift, inbox, other_inbox):
    shift.move(3, A=100)
    both = {
        "near": inbox.webhook(sites=["hi*"], kinds=["movement"]),
        "far": other_inbox.webhook(sites=["dam"]),
    }
    shift.restart(receivers=both, repeat="1w")
    inbox.take()
    shift.deliver(after_s=5)
    assert (inbox.take("kind", "level"), other_inbox.requests) == ([("movement", "orange")], [])


def test_a_silent_group_stands_until_its_last_station_is_back(shift, inbox):
    shift.move(4, A=0.5, B=0.5)
    shift.deliver(after_s=15 * HOUR)
    shift.move(1, A=0.5)
    assert shift.query("SELECT stations FROM alarms WHERE ends IS NULL") == [('["B"]',)]
    shift.move(1, A=0.5, B=0.5)
    assert shift.query("SELECT stations FROM alarms WHERE ends IS NULL") == []


def test_the_heartbeat_stops_when_delivery_or_evaluation_does(shift, inbox, other_inbox):
    receivers = {"hook": inbox.webhook(kinds=["site"])}
    shift.restart(receivers=receivers, heartbeat={"url": other_inbox.url}, repeat="1w")

    def beats(work=True):
        shift.now += 2 * MINUTE
        shift.deliver() if work else shift.desk.route()
        shift.desk.beat()
        count = len(other_inbox.requests)
        other_inbox.requests.clear()
        return count

    assert [beats(), beats(work=False), beats()] == [1, 0, 1]
    inbox.status = 500
    shift.move(2, A=100)
    assert [beats(), beats()] == [0, 0]
    assert (
        shift.of(rule="receiver_failing")[0].reasons[0].startswith("Alerts are not reaching hook")
    )
    inbox.status = 200
    assert beats() == 1


@pytest.mark.parametrize(
    "change", ["UPDATE alerts SET event = ''", "DELETE FROM deliveries", "DELETE FROM inputs"]
)
def test_the_record_cannot_be_changed(shift, change):
    shift.move(2, A=100)
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        shift.change(change)


def test_a_trouble_of_the_daemons_own_ends_with_its_restart(shift):
    shift.daemon.report([daemon_alert("forecasts_stalled", "Stalled.", shift.now)])
    shift.deliver(after_s=1)
    assert shift.query("SELECT count(*) FROM alarms WHERE ends IS NULL") == [(1,)]
    shift.restart()
    shift.deliver()
    assert shift.query("SELECT count(*) FROM alarms WHERE ends IS NULL") == [(0,)]
