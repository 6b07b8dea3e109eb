"""The windows to learn from: none while a sensor was excluded or being worked on."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from daemon.offline.archived import entries_of_archive, inputs_of_archive, is_archive
from daemon.offline.history import check_usable, chunks, read_history, windows_of_chunks
from daemon.roster import Roster
from daemon.service.database import reading_file
from daemon.service.saved_state import load_names
from daemon.settings import Settings
from stream_ops import rows
from stream_ops.compiled import Array
from stream_ops.errors import UserError
from stream_ops.steps import ENTRY_WITHIN_S
from stream_ops.windows import Windows

log = logging.getLogger(__name__)

_ENTRIES = (rows.MAINTENANCE, rows.EXCLUDE, rows.INCLUDE)


def trusted_windows(
    paths: list[Path], settings: Settings, until_s: float | None
) -> Iterator[Windows]:
    roster, until_s = Roster(settings), np.inf if until_s is None else until_s
    if any(map(is_archive, paths)):
        if len(paths) > 1:
            raise UserError("an archive is read alone: name no other file with it")
        return _of_archive(paths[0], settings, roster, until_s)
    batch = read_history(paths, settings, roster)
    check_usable(batch, paths)
    if batch.rejected:
        first = batch.rejected[0]
        place = f"{first.source}, line {first.line}: {first.reason}"
        log.warning("Rows refused: %d. The first is %s", len(batch.rejected), place)
    entries = batch.rows[np.isin(batch.rows["kind"], _ENTRIES)]
    return _trusted(chunks(batch.rows), entries, settings, roster, until_s)


def _of_archive(
    path: Path, settings: Settings, roster: Roster, until_s: float
) -> Iterator[Windows]:
    with reading_file(path) as db:
        load_names(db, roster)
        entries = entries_of_archive(db, _ENTRIES)
        yield from _trusted(inputs_of_archive(db), entries, settings, roster, until_s)


def _trusted(
    parts: Iterator[Array], entries: Array, settings: Settings, roster: Roster, until_s: float
) -> Iterator[Windows]:
    doubts = _doubts(entries[entries["time"] <= until_s])
    early = filter(len, (part[part["time"] <= until_s] for part in parts))
    return (_without(each, doubts) for each in windows_of_chunks(early, settings, roster))


def _doubts(entries: Array) -> dict[int, list[tuple[float, float]]]:
    """For each station, the spans of time in which its readings may not be the slope's."""
    doubts = defaultdict(list)
    excluded_since: dict[int, float] = {}
    for entry in entries:
        station, time = int(entry["station"]), float(entry["time"])
        if entry["kind"] == rows.MAINTENANCE:
            # Until a late entry came, the step was taken for movement.
            put_right = max(time + ENTRY_WITHIN_S, float(entry["received"]))
            doubts[station].append((time - ENTRY_WITHIN_S, put_right))
        elif entry["kind"] == rows.EXCLUDE:
            excluded_since.setdefault(station, time)
        elif station in excluded_since:
            doubts[station].append((excluded_since.pop(station), time))
    for station, since in excluded_since.items():
        doubts[station].append((since, np.inf))
    return doubts


def _without(windows: Windows, doubts: dict[int, list[tuple[float, float]]]) -> Windows:
    """An origin's reading is also the outcome of earlier ones, so both are left out."""
    stations, times = windows.rows["station"], windows.rows["time"]
    is_kept = np.ones(len(times), bool)
    for row in np.flatnonzero(np.isin(stations, list(doubts))):
        is_kept[row] = not any(start <= times[row] <= end for start, end in doubts[stations[row]])
    return windows.take(is_kept)
