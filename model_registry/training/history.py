"""Windows from the engine, joined to what each station went on to read."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np

from model_registry.manifest import DataSpan
from stream_ops.compiled import Array
from stream_ops.windows import CURVE_WEEKS, WINDOW, Windows

_READING = np.dtype([("key", "i8"), ("time", "f8"), ("mm", "f8"), ("jump_mm", "f4")])
_CELL_BITS = 40
_BEFORE_1970 = 1 << 32  # Cells of a short step count from then, and may be negative.


@dataclass(frozen=True)
class History:
    windows: Windows
    """The origins to learn from or to score."""
    readings: Array
    """Every origin's reading, sorted by station and grid cell."""

    def __len__(self) -> int:
        return len(self.windows.rows)

    def outcomes_mm(self, leads: Sequence[int]) -> Array:
        """[n, leads]: the reading so many steps on, less `base_mm`. NaN where there was none."""
        rows = self.windows.rows
        outcomes = np.full((len(rows), len(leads)), np.nan, np.float32)
        if len(rows):
            for column, lead in enumerate(leads):
                wanted = _keys(rows) + lead
                at = np.searchsorted(self.readings["key"], wanted)
                found = self.readings[np.minimum(at, len(self.readings) - 1)]
                later_mm = np.where(found["key"] == wanted, found["mm"], np.nan)
                outcomes[:, column] = later_mm - rows["base_mm"]
        return outcomes

    def period(self, after_s: float, until_s: float) -> "History":
        """The origins in a period, with no outcome from beyond it."""
        time = self.windows.rows["time"]
        windows = take(self.windows, (after_s < time) & (time <= until_s))
        return History(windows, self.readings[self.readings["time"] <= until_s])

    def series(self) -> list[Array]:
        """The indices in `readings` of each station's."""
        stations = self.readings["key"] >> _CELL_BITS
        starts = np.flatnonzero(np.diff(stations)) + 1
        return np.split(np.arange(len(stations)), starts) if len(stations) else []

    def span(self, source: str) -> DataSpan:
        rows = self.windows.rows
        stations = len(np.unique(rows["station"]))
        return DataSpan(
            source, iso(rows["time"].min()), iso(rows["time"].max()), stations, len(rows)
        )


def iso(time_s: float) -> str:
    return datetime.fromtimestamp(time_s, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def take(windows: Windows, which: Array) -> Windows:
    """Some of the origins, by mask or index, with only their own curves."""
    rows = windows.rows[which]
    used, rows["curve"] = np.unique(rows["curve"], return_inverse=True)
    return replace(windows, rows=rows, curves=windows.curves[used])


def collect(
    batches: Iterable[Windows],
    step_s: float,
    most: int,
    seed: int,
    interest: Callable[[Windows], Array] | None = None,
) -> History:
    """Keep a random `most` of the origins on this step, so that memory does not grow with them.

    An origin's chance of being kept is in proportion to its `interest`, if that is given.
    """
    rng = np.random.default_rng(seed)
    kept = [Windows(step_s, np.zeros(0, WINDOW), np.zeros((0, CURVE_WEEKS), "f4"))]
    tickets, readings = [np.zeros(0)], [np.zeros(0, _READING)]
    held = 0
    for windows in batches:
        if windows.step_s != step_s:
            continue
        rows = windows.rows
        reading = np.empty(len(rows), _READING)
        # With the jump: many are real movement, and a quantile is not thrown by those that are not.
        reading["mm"] = rows["base_mm"] + rows["jump_mm"]
        reading["key"], reading["time"] = _keys(rows), rows["time"]
        reading["jump_mm"] = rows["jump_mm"]
        readings.append(reading)
        kept.append(take(windows, np.arange(len(rows))))
        tickets.append(rng.random(len(rows)) / (interest(windows) if interest else 1))
        held += len(rows)
        if held > 1.5 * most:
            winners, their_tickets = _lowest(kept, tickets, most)
            kept, tickets, held = [winners], [their_tickets], most
    every = np.concatenate(readings)
    return History(_lowest(kept, tickets, most)[0], every[np.argsort(every["key"], kind="stable")])


def _keys(rows: Array) -> Array:
    return np.asarray(
        (rows["station"].astype(np.int64) << _CELL_BITS) + rows["cell"] + _BEFORE_1970
    )


def _lowest(parts: list[Windows], tickets: list[Array], most: int) -> tuple[Windows, Array]:
    rows = np.concatenate([part.rows for part in parts], dtype=WINDOW)
    first_curves = np.cumsum([0] + [len(part.curves) for part in parts[:-1]])
    rows["curve"] += np.repeat(first_curves, [len(part.rows) for part in parts])
    joined = replace(parts[-1], rows=rows, curves=np.concatenate([part.curves for part in parts]))
    ticket = np.concatenate(tickets)
    chosen = np.sort(np.argsort(ticket)[:most])
    return take(joined, chosen), ticket[chosen]
