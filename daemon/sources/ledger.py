"""What has been taken from the watched folders, in a small database beside the archive.

A reading is known by its content, not by its file or its place there. So a file that is renamed,
rewritten or overlapped by another gives only what is new.
"""

import hashlib
import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

# A commit that a power cut undoes only repeats some readings, so none need wait for the disk.
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS taken (digest BLOB PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS files (
    path BLOB PRIMARY KEY, stamp TEXT NOT NULL, size INTEGER NOT NULL, digest BLOB NOT NULL,
    line INTEGER NOT NULL
);
"""


class Bookmark(NamedTuple):
    """How a file stood when it was last read."""

    stamp: str = ""
    """Changes with the file or its mapping. Empty while a part of the file is still to be read."""
    size: int = 0
    digest: bytes = b""
    line: int = 0
    """Every line up to this one is done with, for as long as the file only grows."""


def digest_of(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=12).digest()


class Ledger:
    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._db = sqlite3.connect(path)
        self._db.executescript(_SCHEMA)

    def bookmark(self, file: Path) -> Bookmark:
        query = "SELECT stamp, size, digest, line FROM files WHERE path = ?"
        return Bookmark(*self._db.execute(query, [bytes(file)]).fetchone() or ())

    def set_bookmark(self, file: Path, bookmark: Bookmark) -> None:
        with self._db:
            self._db.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?)", [bytes(file), *bookmark])

    def taken_of(self, digests: list[bytes]) -> set[bytes]:
        query = f"SELECT digest FROM taken WHERE digest IN ({','.join('?' * len(digests))})"
        return {digest for (digest,) in self._db.execute(query, digests)}

    def take(self, digests: Iterable[bytes]) -> None:
        with self._db:
            self._db.executemany("INSERT OR IGNORE INTO taken VALUES (?)", zip(digests))

    def close(self) -> None:
        self._db.close()
