"""The daemon's one SQLite file: opening it, owning it, and its transactions."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from importlib.resources import files
from pathlib import Path

from filelock import FileLock, Timeout

from daemon.service import archive_format
from stream_ops.errors import UserError

FILE_NAME = "slopewatch.sqlite"
OLDEST_SQLITE = (3, 38)
PROBE_BYTES = 8 * 2**20
KEPT_LOG_BYTES = 256 * 2**20


def reading_folder(folder: Path) -> AbstractContextManager[sqlite3.Connection]:
    path = folder / FILE_NAME
    if not path.exists():
        raise UserError(f"there is no archive in {folder}; name its folder with --data-dir")
    return reading_file(path)


@contextmanager
def reading_file(path: Path) -> Iterator[sqlite3.Connection]:
    """One view of an archive that a daemon may be writing to."""
    try:
        with closing(_view_of(path)) as db:
            archive_format.check(db)
            yield db
    except sqlite3.Error as error:
        raise UserError(f"cannot read {path}: {error}") from None


@contextmanager
def naming_write_failures(folder: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise UserError(
            f"cannot write {folder / FILE_NAME}: {explained(error)}. "
            "The next start goes on from what was stored"
        ) from None


def explained(error: sqlite3.Error) -> str:
    """SQLite tells a quota or a limit on file size only as an I/O error."""
    is_io_error = "disk I/O error" in str(error)
    return f"{error} (the disk is full, over a quota, or failing)" if is_io_error else str(error)


def _view_of(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)
    db.execute("BEGIN")
    return db


class Database:
    def __init__(self, folder: Path) -> None:
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise UserError(f"SQLite 3.38 is needed, and this Python has {sqlite3.sqlite_version}")
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / FILE_NAME
        self._owner = FileLock(folder / "slopewatch.lock", thread_local=False)
        try:
            self._owner.acquire(blocking=False)
        except Timeout:
            raise UserError(f"another slopewatch is already running on {folder}") from None
        self._lock = threading.Lock()
        self.failure: str | None = None
        """Why a transaction failed. It stands until `recover` finds room to write."""
        try:
            self._writer = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)
            self._prepare()
        except sqlite3.Error as error:
            self._owner.release()
            raise UserError(f"cannot open {self.path}: {explained(error)}") from None

    def _prepare(self) -> None:
        is_empty = archive_format.check(self._writer)
        # Where it cannot be had, SQLite keeps the old mode without an error.
        if self._writer.execute("PRAGMA journal_mode = WAL").fetchone() != ("wal",):
            raise sqlite3.OperationalError("its file system has no shared memory; use a local disk")
        # With anything less, a power cut could take readings that were acknowledged.
        self._writer.execute("PRAGMA synchronous = FULL")
        self._writer.execute("PRAGMA fullfsync = ON")  # On macOS, fsync leaves the drive's cache.
        self._writer.execute("PRAGMA cache_size = -16384")
        # The log grows while a long reader, such as a backup, runs. Unasked, it never shrinks.
        self._writer.execute(f"PRAGMA journal_size_limit = {KEPT_LOG_BYTES}")
        if is_empty:
            archive_format.create(self._writer)

    def ensure_tables(self, package: str) -> None:
        """Those of a package's `tables.sql`, which it keeps beside the archive's own."""
        with self.writing() as db:
            for statement in (files(package) / "tables.sql").read_text("utf-8").split(";\n"):
                db.execute(statement)

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """All of it is on disk when the block ends, or none of it."""
        with self._lock:
            try:
                with self._writer:
                    self._writer.execute("BEGIN IMMEDIATE")
                    yield self._writer
            except sqlite3.Error as error:
                self.failure = explained(error)
                raise

    def recover(self) -> str | None:
        """Return the failure that is now over. Raises sqlite3.Error while it lasts.

        A few rows still fit a full disk, so it takes a large write to show that readings will.
        """
        if self.failure:
            with self.writing() as db:
                db.execute(f"CREATE TABLE IF NOT EXISTS probe AS SELECT zeroblob({PROBE_BYTES})")
            with self.writing() as db:
                db.execute("DROP TABLE IF EXISTS probe")
                ended, self.failure = self.failure, None
            return ended
        return None

    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        """The archive as it is at the first query, whatever is written meanwhile."""
        return closing(_view_of(self.path))

    def close(self) -> None:
        with self._lock:
            self._writer.close()
        self._owner.release()
