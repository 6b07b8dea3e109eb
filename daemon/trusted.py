"""The windows to learn from: none while a sensor was excluded or being worked on."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from daemon.archived import inputs_of_archive, is_archive
from daemon.offline import check_usable, read_history, windows_of_inputs
from daemon.roster import Roster
from daemon.settings import Settings
from stream_ops import rows
from stream_ops.compiled import Array
from stream_ops.errors import UserError
from stream_ops.steps import ENTRY_WITHIN_S
from stream_ops.windows import Windows

log = logging.getLogger(__name__)


def trusted_windows(
    paths: list[Path], settings: Settings, until_s: float | None
) -> Iterator[Windows]:
    roster = Roster(settings)
    if not any(map(is_archive, paths)):
        batch = read_history(paths, settings, roster)
        check_usable(batch, paths)
        if batch.rejected:
            first = batch.rejected[0]
            place = f"{first.source}, line {first.line}: {first.reason}"
            log.warning("Rows refused: %d. The first is %s", len(batch.rejected), place)
        inputs = batch.rows
    elif len(paths) == 1:
        inputs = inputs_of_archive(paths[0], roster)
    else:
        raise UserError("an archive is read alone: name no other file with it")
    if until_s is not None:
        inputs = inputs[inputs["time"] <= until_s]
    doubts = _doubts(inputs)
    return (_without(each, doubts) for each in windows_of_inputs(inputs, settings, roster))


def _doubts(inputs: Array) -> dict[int, list[tuple[float, float]]]:
    """For each station, the spans of time in which its readings may not be the slope's."""
    doubts = defaultdict(list)
    excluded_since: dict[int, float] = {}
    order = np.argsort(inputs["station"], kind="stable")
    kinds = (rows.MAINTENANCE, rows.EXCLUDE, rows.INCLUDE)
    for place in np.flatnonzero(np.isin(inputs["kind"][order], kinds)):
        before, entry = inputs[order[[place - 1, place]]]
        station, time = int(entry["station"]), float(entry["time"])
        if entry["kind"] == rows.MAINTENANCE:
            # Until a late entry came, the step was taken for movement.
            latest = float(before["time"]) if place and before["station"] == station else time
            doubts[station].append((time - ENTRY_WITHIN_S, max(time + ENTRY_WITHIN_S, latest)))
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
