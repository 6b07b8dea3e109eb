"""What any version saved, this one opens whole. What a later one saved, it refuses by name.

When one of these fails, convert the old format as it is opened. Never remake a released folder.
"""

import base64
import gzip
import json
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from duty.shift import Shift
from formats import scene
from formats.contents import archive_contents, partition_contents
from kafka.undisturbed import outputs_of, terms_of

from daemon.duty.alarms import open_alarms
from daemon.kafka.holding import hold
from daemon.kafka.records import Record
from daemon.kafka.state_topic import Found
from daemon.kafka.topics import Topics
from daemon.provenance import SOFTWARE
from daemon.service.backup import back_up
from daemon.service.database import FILE_NAME
from daemon.service.embedded import Daemon
from daemon.settings import Settings
from model_registry.runtime import Predictor
from model_registry.store import Registry
from stream_ops.errors import UserError


@pytest.fixture(params=sorted({SOFTWARE, *(each.name for each in scene.SAVED.glob("*"))}))
def saved(request):
    folder = scene.SAVED / request.param
    assert folder.exists(), "this version has no saved formats: run python tests/formats/make.py"
    return folder


@pytest.fixture
def expected(saved):
    return json.loads((saved / scene.EXPECTED).read_text())


@pytest.fixture
def data(saved, tmp_path):
    (tmp_path / FILE_NAME).write_bytes(gzip.decompress((saved / scene.ARCHIVE).read_bytes()))
    return tmp_path


@pytest.fixture
def topic(saved):
    records = json.loads(gzip.decompress((saved / scene.STATE_TOPIC).read_bytes()))
    return {key.encode(): base64.b64decode(value) for key, value in records.items()}


def only_as_in(then, now):
    """`now` without the keys that have been added since."""
    if isinstance(then, dict):
        return {key: only_as_in(then[key], now[key]) for key in then.keys() & now.keys()}
    if isinstance(then, list) and len(then) == len(now):
        return [*map(only_as_in, then, now)]
    return now


def partition_from(topic):
    settings = Settings()
    return hold(
        0, Found(topic, 0, 10**6), Topics("saved", 1), settings, terms_of(settings), 0
    ).partition


def test_the_archive_and_its_state_open_whole(data, expected):
    daemon = Daemon(Settings(data_dir=data, device="cpu", **scene.SETTINGS))
    assert only_as_in(expected["archive"], archive_contents(daemon)) == expected["archive"]
    daemon.stop()


def test_the_archive_gets_every_table_column_and_index_of_a_new_one(data):
    query = (
        "SELECT own.name, part.name FROM sqlite_master own "
        "LEFT JOIN pragma_table_info(own.name) part"
    )
    old, new = (Shift(folder, now=scene.time_of(scene.ROUNDS)) for folder in (data, data / "new"))
    assert {*new.query(query)} <= {*old.query(query)}
    old.daemon.stop()
    new.daemon.stop()


def test_the_daemon_goes_on_from_it(data):
    shift = Shift(data, now=scene.time_of(scene.ROUNDS - 1), **scene.SETTINGS)
    told = shift.of()
    shift.feed(scene.round_of(scene.ROUNDS))
    shift.forecast()
    shift.deliver()
    assert shift.of("movement") == [alert for alert in told if alert.kind == "movement"]
    status = shift.status("A")
    assert (status.level, status.forecast_origin) == ("yellow", status.last_time)
    with shift.daemon.database.reading() as db:
        assert open_alarms(db, "dam")[0].acknowledged_by == "duty engineer"
    shift.daemon.stop()


def test_the_state_topic_opens_whole_and_a_worker_goes_on(topic, expected):
    partition = partition_from(topic)
    assert only_as_in(expected["partition"], partition_contents(partition)) == expected["partition"]
    value = json.dumps(scene.round_of(scene.ROUNDS)).encode()
    record = Record(partition.next_offset, scene.time_of(scene.ROUNDS), None, value, ())
    outputs = outputs_of(partition, [record])
    judged = [each for each in map(json.loads, outputs["cleaned"]) if each["station"] == "A"]
    assert [(each["flag"], each["level"]) for each in judged] == [("ok", "yellow")]
    assert len(outputs["forecasts"]) == 3 * 3, "three stations: two rounds that waited, and this"


def test_the_bundle_forecasts_as_it_did(saved, expected):
    bundle = Registry(saved / "registry").serving("1d")
    assert (bundle.version, bool(bundle.card)) == ("v1", True)
    moves_mm, _ = Predictor(bundle, "cpu").predict(scene.windows(6), 3)
    np.testing.assert_allclose(moves_mm, expected["moves_mm"], rtol=1e-3, atol=1e-3)


def test_a_newer_archive_is_refused_and_left_alone(data):
    with closing(sqlite3.connect(data / FILE_NAME)) as db:
        db.execute("PRAGMA user_version = 99")
    before = (data / FILE_NAME).read_bytes()
    with pytest.raises(UserError, match=r"slopewatch\.sqlite: it has format 99"):
        Shift(data)
    with pytest.raises(UserError, match="has format 99"):
        back_up(data, data / "backup", 0)
    assert (data / FILE_NAME).read_bytes() == before


def test_a_newer_state_topic_is_refused_whatever_else_has_changed(topic):
    newer = {b"seal|later|0|0": b'{"format": 99}', b"of another kind": b""}
    with pytest.raises(UserError, match=r"saved\.state/0 has format 99"):
        partition_from(newer | topic)


def test_a_newer_bundle_is_refused(saved, tmp_path):
    registry = Registry(shutil.copytree(saved / "registry", tmp_path / "registry"))
    (registry.path / "bundles/v1/manifest.json").write_text('{"format_version": 99}')
    with pytest.raises(UserError, match=r"manifest\.json has bundle format 99"):
        registry.serving("1d")
