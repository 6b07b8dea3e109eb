"""A damaged input is read or refused by name. What is read, the daemon stores and outlives."""

import io
import itertools
import json
import time
import zipfile
from contextlib import suppress

import pytest
from fuzz import samples
from fuzz.damage import damaged_bytes, damaged_json, effort, no_hang
from hypothesis import given
from hypothesis import strategies as st
from kafka.undisturbed import new_partition, outputs_of
from live import Live
from rig import DAY, HOUR, START, creep, messages, speeds

from daemon.files import read_file, read_json
from daemon.incident.export import JOURNAL, export_incident
from daemon.kafka.notes import NOTE, Forwarded, Operated, Switch, Tick, Upload
from daemon.kafka.records import Record
from daemon.kafka.topics import Topics
from daemon.messages import Decoder
from daemon.offline.history import read_history
from daemon.offline.schedules import read_schedule
from daemon.replay.run import replay
from daemon.roster import Roster
from daemon.settings import Settings
from daemon.settings_file import load_settings
from daemon.sources.settings import Sources
from daemon.sources.survey import survey
from daemon.times import parse_time, when
from model_registry.bundle import starter
from model_registry.manifest import decode_manifest, encode_manifest
from stream_ops.errors import UserError

SURGE = creep(24, speed=speeds((20, 0.5), (4, 900)))


@pytest.fixture(scope="module")
def watching(tmp_path_factory):
    """A daemon that must end with its bystander unchanged, and still able to raise an alarm."""
    live = Live(tmp_path_factory.mktemp("fuzzed"))
    rows = messages(SURGE, site="bystander", station="bystander")
    live.feed(rows[:20])
    query = "SELECT record FROM state WHERE part = 'station' AND number = 0"
    before = live.query(query)
    yield live
    live.forecast()
    live.restart()
    assert live.query(query) == before
    live.feed(rows[20:])
    assert [a.level for a in live.of("movement") if a.site == "bystander"][-1] == "red"
    assert live.of(rule="inference_failed") == []
    live.daemon.stop()


def take_file(live, name, mapping, content):
    """Return how many of its messages were accepted."""
    path = live.folder / name
    path.write_bytes(content)
    with no_hang():
        with suppress(UserError):
            survey(path, {})
        try:
            found = [*read_file(path, sources=Sources(files=[mapping] if mapping else []))]
        except UserError:
            return 0
        return live.daemon.intake.accept(name, found).accepted


def take_damaged(live, name, mapping, sound, damaged, examples):
    assert take_file(live, name, mapping, sound), "the sample itself is refused"

    @effort(examples)
    @given(damaged)
    def take(content):
        take_file(live, name, mapping, content)

    take()


@pytest.mark.parametrize("name", samples.TEXTS)
def test_text_files(watching, name):
    mapping, sound = samples.TEXTS[name][0], samples.TEXTS[name][1].encode()
    take_damaged(watching, name, mapping, sound, damaged_bytes(sound), 40)


@pytest.mark.parametrize("sender", samples.PAYLOADS)
def test_payloads(watching, sender):
    mapping, payload = samples.PAYLOADS[sender]
    mapping, sound = mapping | {"format": sender}, json.dumps(payload).encode()
    take_damaged(watching, "in.json", mapping, sound, damaged_json(payload), 40)


def test_workbooks(watching):
    sound = samples.workbook()
    parts = {
        name: zipfile.Path(io.BytesIO(sound), name).read_bytes()
        for name in zipfile.ZipFile(io.BytesIO(sound)).namelist()
    }

    def repacked(sheet):
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as book:
            for name, content in (parts | {"xl/worksheets/sheet1.xml": sheet}).items():
                book.writestr(name, content)
        return packed.getvalue()

    inside = damaged_bytes(parts["xl/worksheets/sheet1.xml"]).map(repacked)
    take_damaged(watching, "in.xlsx", None, sound, inside | damaged_bytes(sound), 60)


@effort(200)
@given(damaged_json([*samples.READINGS, samples.ENTRY]))
def test_messages(watching, content):
    with no_hang(), suppress(UserError):
        watching.daemon.intake.accept("fuzz", read_json(content, "fuzz"), sender="operator")


@effort(200)
@given(
    st.sampled_from([b"2024-03-31T02:30:00.5+01:00", b"Fri, 1 March 2024 6:00 PM UTC"]).flatmap(
        damaged_bytes
    )
)
def test_times(text):
    with no_hang():
        try:
            seconds = parse_time(text.decode(errors="replace"), "Europe/Rome")
        except ValueError:
            return
    assert when(seconds).endswith("UTC")


@effort(30)
@given(damaged_bytes(samples.SETTINGS.encode()))
def test_settings(tmp_path, content):
    (tmp_path / "settings.yaml").write_bytes(content)
    with no_hang():
        try:
            settings = load_settings(tmp_path / "settings.yaml")
        except UserError:
            return
        partition = new_partition(Topics("t", 1), 0, settings)
        record = Record(0, START + DAY, None, json.dumps(messages(SURGE[:4])).encode(), ())
        assert len(outputs_of(partition, [record])["cleaned"]) == 4


@effort(100)
@given(damaged_bytes(samples.CSV.encode()))
def test_files_read_by_column_as_by_row(tmp_path, content):
    (path := tmp_path / "in.csv").write_bytes(content)
    by_row = Decoder(Settings(), Roster(Settings()), time.time())
    with no_hang(), suppress(UserError):
        by_column = read_history([path], Settings(), Roster(Settings()))
        by_row.add_all(str(path), read_file(path))
        batch = by_row.batch(received=None)
        assert (by_column.accepted, len(by_column.rows)) == (batch.accepted, len(batch.rows))
        assert by_column.channels == batch.channels


@effort(60)
@given(damaged_bytes(samples.SITES.encode()), damaged_bytes(samples.SCHEDULE.encode()))
def test_sites_and_schedules(tmp_path, sites, schedule):
    (path := tmp_path / "in.csv").write_bytes(sites)
    with no_hang(), suppress(UserError):
        load_settings(None, sites_file=path)
    path.write_bytes(schedule)
    with no_hang(), suppress(UserError):
        read_schedule(path, "hill", "UTC")


def test_kafka_records():
    partition, offsets = new_partition(Topics("t", 2), 0, Settings()), itertools.count()
    notes = [
        Tick(caught_up=["hill"]),
        Operated(),
        Upload(id="a", part=1),
        Switch(terms=partition.terms),
    ]
    notes.append(Forwarded(partition=1, offset=5, part=0, received=START))
    sound = [*samples.READINGS, samples.ENTRY]
    sound += [each | {"site": "quarry"} for each in sound]
    headers = st.sampled_from([note.model_dump(mode="json") for note in notes]).flatmap(
        damaged_json
    )

    def give(value, note=None):
        record = Record(next(offsets), START + DAY, None, value, [(NOTE, note)] if note else [])
        with no_hang():
            return outputs_of(partition, [record])

    @effort(150)
    @given(damaged_json(sound), st.none() | headers)
    def take(value, note):
        for outputs in give(value, note).values():
            for output in outputs:
                json.loads(output, parse_constant=pytest.fail)

    take()
    site = next(name for name in "bcdefg" if partition.topics.home_of(name) == 0)
    surge = messages(SURGE, start=START + DAY - 23 * 6 * HOUR, site=site)
    assert b'"level":"red"' in b"".join(give(json.dumps(surge).encode())["alerts"])


def test_journals(live, tmp_path):
    live.now += DAY
    live.post([*samples.READINGS, samples.ENTRY], sender="operator")
    with live.daemon.database.reading() as db:
        export_incident(db, "hill", "2024-03-01", "2024-03-02", tmp_path / "incident")
    lines = [*map(json.loads, (tmp_path / "incident" / JOURNAL).read_text().splitlines())]
    path, runs = tmp_path / JOURNAL, itertools.count()

    @effort(25)
    @given(damaged_json(lines))
    def take(content):
        path.write_bytes(content[1:-1].replace(b"}, {", b"}\n{"))
        with no_hang(), suppress(UserError):
            replay([path], tmp_path / str(next(runs)), Settings(device="cpu"))

    take()


@effort(100)
@given(st.deferred(lambda: damaged_json(json.loads(encode_manifest(starter().manifest)))))
def test_manifests(tmp_path, content):
    with no_hang(), suppress(UserError):
        assert decode_manifest(content, tmp_path).every_model
