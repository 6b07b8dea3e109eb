"""MQTT against a real broker: nothing is lost, whichever end stops."""

import json
import sqlite3
import threading
from contextlib import closing, contextmanager

import pytest
from rig import creep, messages
from running import Server, eventually
from sources.mosquitto import PASSWORD, Mosquitto

from daemon.settings import Settings
from daemon.sources.feeds import Feeds
from daemon.sources.mqtt import Subscriber
from daemon.sources.settings import Subscription
from stream_ops.errors import UserError

pytestmark = pytest.mark.services


@pytest.fixture
def broker(tmp_path, monkeypatch):
    monkeypatch.setenv("SLOPEWATCH_MQTT_PASSWORD", PASSWORD)
    broker = Mosquitto(tmp_path)
    yield broker
    broker.stop()


@contextmanager
def subscribed(broker, store, caplog, **keys):
    caplog.set_level("INFO")
    feeds = Feeds(Settings(sources={"mqtt": [broker.subscription(**keys)]}), store, print)
    feeds.start()
    try:
        eventually(lambda: "Subscribed to up/#" in caplog.text, 30)
        yield
    finally:
        feeds.stop()


def uplink(reading):
    device = {"applicationName": reading["site"], "deviceName": reading["station"]}
    decoded = {"crack": reading["displacement_mm"]}
    return json.dumps({"time": reading["time"], "deviceInfo": device, "object": decoded})


def test_a_daemon_killed_in_the_middle_loses_nothing(broker, tmp_path):
    readings = messages(creep(4000, interval=600), interval=600)
    config, folder = tmp_path / "settings.yaml", tmp_path / "data"
    keys = {"format": "chirpstack", "values": {"crack": "displacement_mm"}}
    config.write_text(json.dumps({"sources": {"mqtt": [broker.subscription(**keys)]}}))

    def stored():
        with closing(sqlite3.connect(folder / "slopewatch.sqlite")) as db:
            query = "SELECT DISTINCT time, raw_mm FROM inputs WHERE flag NOT NULL ORDER BY 1"
            return [value for _, value in db.execute(query)]

    with Server(folder, "--config", config) as server:
        eventually(lambda: "Subscribed to" in server.log.read_text())
        sender = threading.Thread(target=broker.publish, args=[[*map(uplink, readings[:3000])]])
        sender.start()
        eventually(stored)
        server.process.kill()
        sender.join()
    broker.publish(map(uplink, readings[3000:]))
    assert 0 < len(stored()) < len(readings)
    with Server(folder, "--config", config):
        eventually(lambda: len(stored()) >= len(readings))
    assert stored() == [reading["displacement_mm"] for reading in readings]


def test_what_could_not_be_stored_is_not_acknowledged(broker, caplog):
    attempts = []

    def store(_, messages):
        attempts.append([message["displacement_mm"] for _, message in messages])
        if len(attempts) == 1:
            raise sqlite3.OperationalError("database or disk is full")

    with subscribed(broker, store, caplog):
        broker.publish(map(json.dumps, messages([1])))
        eventually(lambda: len(attempts) == 2)
        broker.stop()
        broker.start()
        broker.publish(map(json.dumps, messages([2])))
        eventually(lambda: 2 in attempts[-1])
    assert attempts[:2] == [[1], [1]]


def test_a_bad_payload_is_set_aside_and_names_may_come_from_the_topic(broker, caplog):
    taken = []
    keys = {"site_from": "$topic.2", "station_from": "$topic.3", "time_from": "$received"}
    with subscribed(broker, lambda _, messages: taken.extend(messages), caplog, **keys):
        broker.publish([b"\xff\x00", "[7]", '{"displacement_mm": "1.5"}'], "up/白水河/G1")
        eventually(lambda: len(taken) == 3)
    binary, number, reading = (message for _, message in taken)
    assert "on up/白水河/G1 is not usable JSON" in binary.reason
    assert number.reason == "not a JSON object"
    assert reading.items() >= {"site": "白水河", "station": "G1", "displacement_mm": 1.5}.items()


def test_a_retained_message_is_not_given_the_time_of_the_connection(broker, caplog):
    taken = []
    broker.publish(['{"site": "hill", "station": "A", "displacement_mm": 1}'], retain=True)
    with subscribed(broker, lambda _, some: taken.extend(some), caplog, time_from="$received"):
        eventually(lambda: taken)
    assert "retained on up/hill/A" in taken[0][1].reason


def test_a_broker_that_is_not_trusted_or_refuses_us_is_named(broker, monkeypatch):
    def run(**keys):
        Subscriber(Subscription(**broker.subscription(**keys)), print).run(threading.Event(), print)

    with pytest.raises(OSError, match="certificate verify failed"):
        run(ca_file=None)
    with pytest.raises(UserError, match=r"cannot load nowhere\.pem"):
        run(ca_file="nowhere.pem")
    monkeypatch.setenv("SLOPEWATCH_MQTT_PASSWORD", "wrong")
    with pytest.raises(OSError, match="refused the connection: Not authorized"):
        run()
    monkeypatch.delenv("SLOPEWATCH_MQTT_PASSWORD")
    with pytest.raises(UserError, match="set SLOPEWATCH_MQTT_PASSWORD"):
        run()
