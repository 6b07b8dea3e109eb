"""Watched folders, into which loggers upload. Files are only ever read.

They are polled, since network drives and containers' mounts send no events. A reading is marked as
taken only once it is stored, so a crash can repeat one, which the engine counts once.
"""

import io
import logging
import math
import os
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from daemon.files import FORMATS, Part, read_stream
from daemon.messages import Unreadable
from daemon.sources.ledger import Bookmark, Ledger, digest_of
from daemon.sources.settings import FileMapping, Sources
from daemon.sources.table import Note, Store
from daemon.times import parse_time
from stream_ops.errors import UserError

log = logging.getLogger(__name__)

POLL_S = 2.0
PART_MESSAGES = 5_000
LARGEST_FILE = 200 * 2**20
UNFINISHED = (".part", ".filepart", ".partial", ".tmp", ".crdownload")


class _Reading(NamedTuple):
    time: float
    line: int
    digest: bytes
    message: object


class _Found(NamedTuple):
    file: Path
    readings: list[_Reading]
    bookmark: Bookmark


class FolderWatch:
    def __init__(
        self,
        sources: Sources,
        ledger: Ledger,
        store: Store,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._sources, self._ledger, self._store, self._clock = sources, ledger, store, clock
        self._waiting: dict[Path, tuple[str, float]] = {}
        """The stamp of each file that seems half uploaded, and since when it has had it."""

    def run(self, stopping: threading.Event, note: Note) -> None:
        while not stopping.is_set():
            self.poll(stopping.is_set)
            note(self.problem())
            stopping.wait(POLL_S)

    def problem(self) -> str | None:
        """A folder that cannot be listed, as when its drive is away, would otherwise seem empty."""
        try:
            for folder in self._sources.folders:
                os.scandir(folder).close()
        except OSError as error:
            return _shown(error)
        return None

    def poll(self, should_stop: Callable[[], bool] = lambda: False) -> None:
        """A backlog goes oldest first, so that no reading is late for want of sorting."""
        files = dict(self._files())
        self._waiting = {file: state for file, state in self._waiting.items() if file in files}
        found = filter(None, (self._look_at(*each) for each in files.items() if not should_stop()))
        for file, readings, bookmark in sorted(found, key=_earliest):
            # Checked again, since another file of this round may hold the same readings.
            new = [*self._untaken(readings)]
            for start in range(0, len(new), PART_MESSAGES):
                if should_stop():
                    return
                part = new[start : start + PART_MESSAGES]
                self._store(_shown(file), [(each.line, each.message) for each in part])
                self._ledger.take(each.digest for each in part)
            self._ledger.set_bookmark(file, bookmark)
            if bookmark.stamp:
                self._waiting.pop(file, None)

    def _files(self) -> Iterator[tuple[Path, FileMapping | None]]:
        for folder in self._sources.folders:
            for file in sorted(folder.absolute().rglob("*")):
                suffix, mapping = file.suffix.lower(), self._sources.mapping_for(file)
                is_unfinished = file.name.startswith((".", "~$")) or suffix in UNFINISHED
                if (mapping or suffix in FORMATS) and not is_unfinished and file.is_file():
                    yield file, mapping

    def _look_at(self, file: Path, mapping: FileMapping | None) -> _Found | None:
        rules = mapping.model_dump_json().encode() if mapping else b""
        before, now = self._ledger.bookmark(file), self._clock()
        try:
            status = file.stat()
        except OSError:
            return None  # Renamed or removed since the listing.
        stamp = (
            f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {digest_of(rules).hex()}"
        )
        waiting_stamp, since = self._waiting.get(file, ("", now))
        is_over = stamp == waiting_stamp and now - since >= self._sources.upload_pause_s
        if stamp == before.stamp or (stamp == waiting_stamp and not is_over):
            return None

        readings: list[_Reading] = []
        bookmark = before._replace(stamp="")
        try:
            content = _content(file, status.st_size)
            has_grown = before.digest == digest_of(rules + content[: before.size])
            part = Part(before.line if has_grown else 0, only_whole_lines=not is_over)
            line = part.after_line
            for line, message in read_stream(io.BytesIO(content), file, mapping, part):
                readings.append(_reading(line, message))
            is_done = is_over or content.endswith(b"\n")
            digest, done_line = digest_of(rules + content), max(line - 1, part.after_line)
            bookmark = Bookmark(stamp if is_done else "", len(content), digest, done_line)
        except (UserError, OSError) as error:
            log.warning("%s%s", error, "" if is_over else " (it may still be uploading)")
            if is_over:
                readings.append(_reading(0, Unreadable(_shown(error), "")))
                # A drive that was away may come back with the file unchanged.
                bookmark = Bookmark(stamp if isinstance(error, UserError) else "")
        self._waiting[file] = stamp, now
        return _Found(file, sorted(self._untaken(readings), key=lambda each: each[:2]), bookmark)

    def _untaken(self, readings: list[_Reading]) -> Iterator[_Reading]:
        for start in range(0, len(readings), PART_MESSAGES):
            part = readings[start : start + PART_MESSAGES]
            taken = self._ledger.taken_of([each.digest for each in part])
            yield from (each for each in part if each.digest not in taken)


def _reading(line: int, message: object) -> _Reading:
    try:
        time_s = parse_time(str(message.get("time") if isinstance(message, dict) else ""))
    except ValueError:
        time_s = -math.inf
    return _Reading(time_s, line, digest_of(ascii(message).encode()), message)


def _content(file: Path, size: int) -> bytes:
    if size > LARGEST_FILE:
        raise UserError(
            f"{file} is over {LARGEST_FILE // 2**20} MB: load it with `slopewatch send`"
        )
    return file.read_bytes()


def _earliest(found: _Found) -> float:
    return next((each.time for each in found.readings if each.time > -math.inf), -math.inf)


def _shown(named: object) -> str:
    """A file's name need not be valid text, and the archive holds only that."""
    return str(named).encode(errors="replace").decode()
