"""Save this version's formats, for every later version to open. It needs the `train` extra.

    python tests/formats/make.py

Run it for each release. Only the folder of the present version is replaced.
"""

import base64
import gzip
import json
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from duty.shift import Shift
from formats import scene
from formats.contents import archive_contents, partition_contents
from kafka.undisturbed import new_partition, outputs_of

from daemon.kafka.checkpoints import Checkpoints
from daemon.kafka.notes import Operated, with_note
from daemon.kafka.records import Message, Record
from daemon.kafka.snapshots import take_snapshots
from daemon.kafka.topics import Topics
from daemon.provenance import SOFTWARE
from daemon.settings import Settings
from model_registry.bundle import Bundle, starter
from model_registry.manifest import Model
from model_registry.runtime import Predictor
from model_registry.store import Registry
from model_registry.training.family import Examples, Recipe, family
from model_registry.training.parity import checked_export
from stream_ops.grouping import GROUPS
from stream_ops.windows import KNOT_LEADS

FAMILIES = dict(zip(GROUPS, ("xgboost", "lstm", "tft"), strict=True))
KNOTS, UNFORECAST_ROUNDS = 3, 2


def save_archive(out, scratch):
    shift = Shift(scratch, now=scene.START, **scene.SETTINGS)
    for number in range(scene.ROUNDS):
        shift.feed(scene.round_of(number))
        if number == 200:
            shift.post([scene.ENTRY, {"site": "dam"}], sender="operator")
        if number == scene.ROUNDS - 1 - UNFORECAST_ROUNDS:
            shift.forecast()
    shift.deliver()
    shift.enter("acknowledge", site="dam")
    contents = archive_contents(shift.daemon)
    shift.daemon.stop()
    with closing(sqlite3.connect(shift.daemon.database.path)) as db:
        db.execute("VACUUM")
    (out / scene.ARCHIVE).write_bytes(
        gzip.compress(shift.daemon.database.path.read_bytes(), mtime=0)
    )
    return contents


def save_state_topic(out):
    partition = new_partition(Topics("saved", 1), 0, Settings.model_validate(scene.SETTINGS))
    checkpoints, topic = Checkpoints([]), {}
    for number in range(scene.ROUNDS):
        sent = [Message(None, json.dumps(scene.round_of(number)).encode(), [])]
        if number == 200:
            sent.append(with_note(Operated(), 0, value=json.dumps(scene.ENTRY).encode()))
        records = [
            Record(offset, scene.time_of(number), *message)
            for offset, message in enumerate(sent, partition.next_offset)
        ]
        outputs_of(partition, records, forecast=number < scene.ROUNDS - UNFORECAST_ROUNDS)
        if number in (100, scene.ROUNDS - 1):
            snapshots = take_snapshots(partition, everything=not checkpoints.serial)
            pieces, seal, _ = checkpoints.next(snapshots, partition.next_offset)
            topic |= {
                key.decode(): base64.b64encode(value).decode() for key, value, _ in pieces + seal
            }
    (out / scene.STATE_TOPIC).write_bytes(gzip.compress(json.dumps(topic).encode(), mtime=0))
    return partition_contents(partition)


def save_registry(out):
    windows = scene.windows(300)
    rows, leads = windows.rows, np.array(KNOT_LEADS[:KNOTS])
    pace_mm = -rows["displacement_mm"][:, :1] / 59
    outcomes_mm = (pace_mm * leads + rows["rain_ahead_mm"][:, :KNOTS] / 4).astype("f4")
    examples = Examples(windows, outcomes_mm, np.ones_like(outcomes_mm), outcomes_mm)
    recipe = Recipe(effort=0.3, settings={})
    graphs = {
        f"{name}.onnx": checked_export(family(name).fit(examples, examples, recipe), windows)
        for name in FAMILIES.values()
    }
    models = {group: Model(name, f"{name}.onnx", KNOTS) for group, name in FAMILIES.items()}
    bundle = Bundle(starter().manifest, graphs, card="Barely trained, to test the format.\n")
    registry = Registry(out / "registry")
    version = registry.publish(bundle.amended(models=models, step="1d", scores={}))
    registry.promote(version)
    for lock in registry.path.glob("*lock"):
        lock.unlink()
    moves_mm, used = Predictor(registry.load(version), "cpu").predict(scene.windows(6), KNOTS)
    assert len({*used}) == len(GROUPS)
    return moves_mm.astype(float).round(4).tolist()


if __name__ == "__main__":
    folder = scene.SAVED / SOFTWARE
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as name:
        expected = {"archive": save_archive(folder, Path(name))}
    expected |= {"partition": save_state_topic(folder), "moves_mm": save_registry(folder)}
    (folder / scene.EXPECTED).write_text(json.dumps(expected) + "\n")
    print(f"Saved {folder}")
