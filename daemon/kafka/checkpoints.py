"""Snapshots on a compacted topic, such that only a whole checkpoint is ever restored.

A checkpoint is the changed snapshots, in pieces that fit a record, and then a seal. Compaction
keeps the last record of each key, so the keys are chosen to make that harmless:

- Each snapshot alternates between two slots. A half-written one leaves the sealed one in place.
- Each owner of a partition writes under a name of its own. A frozen worker that wakes up cannot
  overwrite its successor, and the seal with the highest input offset wins.
- An owner deletes only what it found at its start, once its own first checkpoint is sealed.
"""

import hashlib
import json
import secrets
import struct
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import cramjam

from daemon.kafka.records import LARGEST_VALUE, Message
from stream_ops.errors import UserError

FORMAT_VERSION = 1
SEAL = "seal"
PIECE = struct.Struct("<QI")
"""Before each piece: the checkpoint's serial number, and how many pieces the snapshot has."""


class Checkpoint(NamedTuple):
    """Each list must be delivered before the next is sent."""

    pieces: list[Message]
    seal: list[Message]
    deletions: list[Message]


class _Sealed(NamedTuple):
    serial: int
    slot: int
    digest: bytes


class Checkpoints:
    """One owner's checkpoints of one partition. The first must be given every snapshot."""

    def __init__(self, found_keys: Iterable[bytes]) -> None:
        self.serial = 0
        self.keys = set(found_keys)
        """All that this owner knows to be on the topic."""
        self._owner = secrets.token_hex(8)
        self._sealed: dict[str, _Sealed] = {}

    def next(self, snapshots: Mapping[str, bytes], next_offset: int) -> Checkpoint:
        self.serial += 1
        pieces = [piece for name in snapshots for piece in self._pieces(name, snapshots[name])]
        seal = {
            "format": FORMAT_VERSION,
            "serial": self.serial,
            "next_offset": next_offset,
            "snapshots": len(self._sealed),
            "serial_sum": sum(each.serial for each in self._sealed.values()),
        }
        seals = [Message(self._key(SEAL, 0, 0), json.dumps(seal).encode())]
        superseded: set[bytes] = set()
        if self.serial == 1:
            superseded, self.keys = self.keys, set()
        self.keys.update(message.key for message in pieces + seals if message.key)
        return Checkpoint(pieces, seals, [Message(key, None) for key in superseded])

    def _pieces(self, name: str, snapshot: bytes) -> list[Message]:
        digest, before = hashlib.sha256(snapshot).digest(), self._sealed.get(name)
        if before and before.digest == digest:
            return []
        slot = 1 - before.slot if before else 0
        self._sealed[name] = _Sealed(self.serial, slot, digest)
        data = bytes(cramjam.zstd.compress(snapshot, level=1))
        starts = range(0, len(data), LARGEST_VALUE)
        header = PIECE.pack(self.serial, len(starts))
        return [
            Message(self._key(name, slot, index), header + data[start : start + LARGEST_VALUE])
            for index, start in enumerate(starts)
        ]

    def _key(self, name: str, slot: int, piece: int) -> bytes:
        return f"{name}|{self._owner}|{slot}|{piece}".encode()


def latest_whole(records: Mapping[bytes, bytes], place: str) -> dict[str, bytes] | None:
    """The snapshots of the furthest whole checkpoint, given the last value of each key."""
    seals = []
    found: dict[str, dict[tuple[str, int], dict[int, bytes]]] = defaultdict(dict)
    # Seals first, since a newer format may differ in any other record.
    in_turn = sorted(
        records.items(), key=lambda record: not record[0].startswith(f"{SEAL}|".encode())
    )
    try:
        for key, value in in_turn:
            name, owner, _, index = key.decode().rsplit("|", 3)
            if name == SEAL:
                seal = json.loads(value)
                if seal["format"] > FORMAT_VERSION:
                    raise UserError(
                        f"{place} has format {seal['format']}, and this version reads "
                        f"{FORMAT_VERSION}: upgrade slopewatch"
                    )
                seals.append((seal["next_offset"], owner, seal))
            else:
                serial, _ = PIECE.unpack_from(value)
                found[owner].setdefault((name, serial), {})[int(index)] = value
    except (ValueError, KeyError, TypeError, struct.error):
        raise UserError(f"{place} holds a record that slopewatch did not write") from None

    for _, owner, seal in sorted(seals, key=lambda each: -each[0]):
        serials = {
            name: serial for name, serial in sorted(found[owner]) if serial <= seal["serial"]
        }
        if (len(serials), sum(serials.values())) == (seal["snapshots"], seal["serial_sum"]):
            chosen = {name: found[owner][name, serial] for name, serial in serials.items()}
            if all(map(_is_whole, chosen.values())):
                return {name: _joined(pieces) for name, pieces in chosen.items()}
    if seals:
        raise UserError(
            f"{place} has no whole checkpoint. If it persists, delete that topic: state is then "
            "rebuilt from the readings that the broker still has"
        )
    return None


def _is_whole(pieces: dict[int, bytes]) -> bool:
    return bool(len(pieces) == PIECE.unpack_from(next(iter(pieces.values())))[1])


def _joined(pieces: dict[int, bytes]) -> bytes:
    data = b"".join(pieces[index][PIECE.size :] for index in sorted(pieces))
    return bytes(cramjam.zstd.decompress(data))
