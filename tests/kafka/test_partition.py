"""A partition's outputs depend on its records alone. No broker is needed."""

import itertools
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from kafka.undisturbed import OUTPUT_TOPICS, new_partition, outputs_of, terms_of
from rig import DAY, HOUR, START, creep, messages, speeds

from daemon.forecasting.models import Models
from daemon.kafka.checkpoints import Checkpoints
from daemon.kafka.holding import hold
from daemon.kafka.notes import SIGNING_KEY, Pulse, Switch, Tick, Upload, with_note
from daemon.kafka.records import LARGEST_VALUE, Message, Record
from daemon.kafka.schemas import schemas
from daemon.kafka.snapshots import take_snapshots
from daemon.kafka.state_topic import Found
from daemon.kafka.topics import Topics
from daemon.settings import Settings
from daemon.times import iso, parse_time
from model_registry.bundle import starter
from model_registry.store import Registry
from stream_ops.errors import UserError

ONE, THREE = Topics("t", 1), Topics("t", 3)
USUAL = Settings.model_validate(
    {"channels": {"head_m": {"yellow": 5}}, "sites": {"hill": {"stations": ["A", "B", "never"]}}}
)
STRICT = Settings.model_validate({"velocity_mm_per_day": {"red": 12}, "step": "12h"})
SURGE = speeds((20, 0.5), (12, 30), (8, 0.5))


def log_of(entries):
    """From (time, a message or JSON) pairs."""
    records = []
    for offset, (time, entry) in enumerate(entries):
        message = entry if isinstance(entry, Message) else Message(None, json.dumps(entry).encode())
        records.append(Record(offset, time, message.key, message.value, message.headers or ()))
    return records


def live(rows):
    return [(parse_time(row["time"]) + 1, row) for row in rows]


def parsed(outputs, topic):
    return [json.loads(value) for value in outputs[topic]]


def restored(partition, topics=ONE):
    """As another worker, with other settings of its own, would restore it."""
    checkpoint = Checkpoints([]).next(take_snapshots(partition, True), partition.next_offset)
    found = Found({key: value for key, value, _ in checkpoint.pieces + checkpoint.seal}, 0, 10**9)
    return hold(partition.number, found, topics, STRICT, terms_of(STRICT), 0).partition


def eventful_log():
    rows = messages(creep(40, speed=SURGE)) + messages(creep(25, seed=1), station="B")
    rows += [row | {"head_m": n, "rainfall_mm": 9} for n, row in enumerate(messages(creep(40)))]
    for row in rows[65:]:
        row.update(site="dale")
    entries = live(rows)
    ahead = {"site": "hill", "station": "A", "time": "2090-01-01", "displacement_mm": 0}
    entries += [(START + day * DAY + HOUR, with_note(Tick(), 0)) for day in range(14)]
    entries += [
        (START + 2 * DAY, Message(None, b"{broken")),
        (START + 3 * DAY, [ahead, *reversed(messages(creep(9), station="late"))]),
        (START + 3 * DAY + HOUR, with_note(Tick(caught_up=["hill", "unheard of"]), 0)),
        (START + 4 * DAY, rows[16] | {"maintenance": "mast straightened"}),
        (START + 6 * DAY, with_note(Switch(terms=terms_of(STRICT)), 0)),
    ]
    return log_of(sorted(entries, key=lambda entry: entry[0]))


LOG = eventful_log()


@pytest.fixture(scope="module")
def whole():
    return outputs_of(new_partition(ONE, 0, USUAL), LOG)


@settings(max_examples=25)
@given(st.dictionaries(st.integers(1, len(LOG) - 1), st.tuples(st.booleans(), st.booleans())))
def test_batches_restores_and_late_forecasting_change_no_output(whole, cuts):
    partition, got = new_partition(ONE, 0, USUAL), {topic: [] for topic in OUTPUT_TOPICS}
    for start, end in itertools.pairwise([0, *sorted(cuts), len(LOG)]):
        restores, forecasts = cuts.get(end, (False, True))
        overlapping = LOG[max(start - 2, 0) : end]
        for topic, values in outputs_of(partition, overlapping, forecasts).items():
            got[topic] += values
        partition = restored(partition) if restores else partition
    got["journal"] = {*got["journal"]}  # Each new owner says again which settings are in force.
    for topic in OUTPUT_TOPICS:
        assert sorted(got[topic]) == sorted(whole[topic]), topic


def test_every_kind_of_message_has_an_id_of_its_own_and_fits_its_schema(whole):
    for topic in OUTPUT_TOPICS:
        found, schema = parsed(whole, topic), schemas()[topic]
        assert len({message["id"] for message in found}) == len(found) > 0
        validator = Draft202012Validator(schema | {"unevaluatedProperties": False})
        for message in found:
            validator.validate(message)
    kinds = {message["kind"] for message in parsed(whole, "cleaned")}
    assert kinds == {"displacement", "channel"}
    kinds = {message["kind"] for message in parsed(whole, "journal")}
    assert kinds == {"settings", "tick", "catch_up", "ahead", "maintenance", "entry"}
    assert {alert["rule"] for alert in parsed(whole, "alerts")} >= {"silent", "channel"}


def test_a_switch_carries_all_that_shapes_outputs_and_nothing_else():
    station = {"range_mm": [-5, 900], "interval": "90min", "acceleration": {"red_within": "36h"}}
    site = {"zone": "Asia/Shanghai", "step": "1mo", "horizon": "3mo", "stations": {"007": station}}
    shaping = {"clock_tolerance": "5min", "hold": "2d", "sites": {"hill": site, "bare": {}}}
    given = Settings.model_validate(shaping | {"kafka": {"broker": "inside:9092"}})
    assert terms_of(given).settings == Settings.model_validate(shaping)


def test_settings_apply_from_their_switch(whole):
    (red, *_) = (alert for alert in parsed(whole, "alerts") if alert["level"] == "red")
    without = [
        record for record in LOG if b"switch" not in dict(record.headers).get("slopewatch", b"")
    ]
    levels = {
        a["level"] for a in parsed(outputs_of(new_partition(ONE, 0, USUAL), without), "alerts")
    }
    assert red["time"] >= iso(START + 6 * DAY)
    assert "red" not in levels


def test_a_forecast_is_repeated_with_the_bundle_of_its_time(tmp_path):
    registry = Registry(tmp_path)
    first = registry.publish(starter())
    registry.promote(registry.publish(starter()))
    models = Models(tmp_path, "cpu")
    models.follow_registry(0)
    entries = live(messages(creep(10)))
    for place, bundle in ((8, first), (10, models.live.bundle.version)):
        switch = Switch(terms=terms_of(USUAL)._replace(bundle=bundle))
        entries.insert(place, (entries[place][0], with_note(switch, 0)))
    outputs = outputs_of(new_partition(ONE, 0, USUAL), log_of(entries), models=models)
    bundles = [each["model"].split("/")[0] for each in parsed(outputs, "forecasts")]
    assert bundles[-3:] == [starter().version, "v1", "v2"]


def test_a_backlog_is_not_silence_but_a_real_gap_is():
    def silences(tick_at):
        entries = [*live(messages(creep(40))), (tick_at, with_note(Tick(), 0))]
        outputs = outputs_of(new_partition(ONE, 0, Settings()), log_of(entries))
        return [alert for alert in parsed(outputs, "alerts") if alert["rule"] == "silent"]

    assert not silences(START + 10 * DAY)
    assert [alert["time"] for alert in silences(START + 11 * DAY)] == [iso(START + 11 * DAY)]


def test_a_stray_reaches_its_site_once_with_its_own_receipt_time():
    home = THREE.home_of("hill")
    wrong = new_partition(THREE, (home + 1) % 3, Settings())
    taken = wrong.take(log_of([(START + 5, messages([1.0]))]))
    assert (wrong.roster.sites, taken.cleaned, taken.rejected) == ([], [], [])
    (forward,) = taken.forwards[home]
    right = new_partition(THREE, home, Settings())
    log = log_of([(START + 99, forward)] * 2)
    (reading,) = parsed(outputs_of(right, log[:1]), "cleaned")
    assert reading["received"] == iso(START + 5)
    assert not outputs_of(restored(right, THREE), log[1:])["cleaned"]


def test_an_upload_sent_again_is_taken_once():
    parts = [
        with_note(Upload(id="u", part=part), 0, value=json.dumps(row).encode())
        for part, row in enumerate(messages(creep(3)))
    ]
    log = log_of((START + DAY, part) for part in parts[:2] + parts)
    cleaned = parsed(outputs_of(new_partition(ONE, 0, Settings()), log), "cleaned")
    assert [each["flag"] for each in cleaned] == ["ok"] * 3


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        (Message(b"k", None), "not valid JSON"),
        (Message(b"k", b"[%b]" % b",".join([b"0"] * 10_001)), "at most 10000 messages"),
        (Message(b"k", b'{"site": "a", "x": "%b"}' % (b"x" * 2**21)), "at most 100000 bytes"),
        (Message(b"k", b"[]", [("slopewatch", b'{"kind": "other"}')]), "header slopewatch"),
        (with_note(Switch(terms=("AAAA", "v1")), 0), "settings are damaged"),
    ],
)
def test_a_bad_record_is_set_aside_and_harms_no_other(message, reason):
    log = log_of([(START, message), *live(messages([1.0]))])
    outputs = outputs_of(new_partition(ONE, 0, Settings()), log)
    (rejected,) = parsed(outputs, "rejected")
    assert reason in rejected["reason"]
    assert rejected["source"] == "t.readings/0@0"
    assert len(outputs["rejected"][0]) < LARGEST_VALUE
    assert len(outputs["cleaned"]) == 1


def test_with_a_signing_key_only_a_worker_can_switch_settings(monkeypatch):
    switch = Switch(terms=terms_of(STRICT))
    unsigned = with_note(switch, 0)
    monkeypatch.setenv(SIGNING_KEY, "a secret of the workers")
    partition = new_partition(ONE, 0, USUAL)
    log = log_of((START, each) for each in (unsigned, with_note(Pulse(), 0), with_note(switch, 0)))
    (rejected,) = parsed(outputs_of(partition, log[:2]), "rejected")
    assert "must be signed" in rejected["reason"]
    assert partition.terms == terms_of(USUAL)
    partition.take(log)
    assert partition.terms == terms_of(STRICT)


def test_a_site_of_a_thousand_stations_fits_and_comes_back():
    # At full precision, as from a GNSS solution, the state hardly compresses.
    values_mm = np.random.default_rng(0).normal(100, 0.1, (1000, 101))
    series = [messages(own, station=f"S{number}") for number, own in enumerate(values_mm)]
    log = log_of((parse_time(moment[0]["time"]), moment) for moment in zip(*series, strict=True))
    partition = new_partition(ONE, 0, Settings())
    partition.take(log[:100])
    pieces = Checkpoints([]).next(take_snapshots(partition, True), 100).pieces
    assert max(len(piece.value) for piece in pieces) < 600_000
    assert sum(piece.key.startswith(b"site/hill|") for piece in pieces) > 1
    assert restored(partition).take(log).cleaned == partition.take(log).cleaned


def test_state_is_refused_where_the_topics_no_longer_match_it():
    partition = new_partition(ONE, 0, USUAL)
    partition.take(LOG)
    with pytest.raises(UserError, match="written with 1 partitions and now has 3"):
        restored(partition, THREE)
    partition.next_offset = 10**10
    with pytest.raises(UserError, match=r"past the end of t\.readings/0"):
        restored(partition)


def test_a_job_that_hangs_or_fails_halfway_changes_no_later_forecast():
    rows = [row | {"reservoir_level_m": 170} for row in messages(creep(160))]
    rows += [row | {"site": "lake"} for row in rows[20:]]
    records = log_of(sorted(live(rows), key=lambda entry: entry[0]))
    calm, troubled = (new_partition(ONE, 0, Settings()) for _ in range(2))
    for partition in (calm, troubled):
        outputs_of(partition, records[:20])
    expected = outputs_of(calm, records[20:])["forecasts"]

    outputs_of(troubled, records[20:], forecast=False)
    troubled.forecasts.forecast(troubled.forecasts.next_job(), Models(None, "cpu"))
    assert outputs_of(restored(troubled), [])["forecasts"] == expected != []
    assert outputs_of(troubled, [])["forecasts"] == expected


def test_while_inference_is_stalled_its_queue_stops_growing_and_alerts_go_on(monkeypatch):
    monkeypatch.setattr("daemon.kafka.forecast_queue.MOST_STALLED_POINTS", 10)
    partition = new_partition(ONE, 0, Settings())
    partition.forecasts.is_stalled = True
    alerts = []
    for record in log_of(live(messages(creep(40, speed=SURGE)))):
        alerts += parsed(outputs_of(partition, [record], forecast=False), "alerts")
    assert "yellow" in [alert["level"] for alert in alerts]
    assert sum(len(points) for _, points in partition.forecasts.pending) == 10
