"""Records sorted on disk, so that memory does not grow with their number."""

import math
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from daemon.engine import joined
from stream_ops.compiled import Array

RUN_ROWS = 65_536
PAGE_ROWS = 256


class Spool:
    """A merge sort by the field `key`, which keeps equal keys in the order they were added.

    Records are written in sorted runs and read back a page at a time, lowest first key first. So
    runs that do not overlap are never in memory together, and those that do cost a page each.
    """

    def __init__(self, dtype: np.dtype[np.void], key: str, folder: Path) -> None:
        self._dtype, self._key = dtype, key
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._waiting: list[Array] = []
        self._written = self.count = 0
        self._page_starts = [np.zeros(0, np.int64)]
        self._page_keys = [np.zeros(0, dtype[key])]

    def add(self, records: Array) -> None:
        if len(records):
            self._waiting.append(records)
            self.count += len(records)
        if self.count - self._written >= RUN_ROWS:
            self._write_run()

    def blocks(self, most_of_a_key: float = math.inf) -> Iterator[Array]:
        """All records in order, in at least one block. A key is parted only past the limit."""
        self._write_run()
        starts, keys = np.concatenate(self._page_starts), np.concatenate(self._page_keys)
        ends, order = np.append(starts[1:], self.count), np.argsort(keys, kind="stable")
        pool, places, done = np.zeros(0, self._dtype), np.zeros(0, np.int64), 0
        while done < len(order):
            # Reading as much as is left over keeps the time of sorting it again in proportion.
            pages = order[done : done + max(RUN_ROWS, len(pool)) // PAGE_ROWS]
            done += len(pages)
            pool = joined([pool, *map(self._read, starts[pages], ends[pages])])
            places = np.concatenate([places, *map(np.arange, starts[pages], ends[pages])])
            in_order = np.lexsort((places, pool[self._key]))
            pool, places = pool.take(in_order), places[in_order]
            if done < len(order):
                key, place = keys[order[done]], starts[order[done]]
                ready = np.count_nonzero(pool[self._key] < key)
                of_key = np.count_nonzero((pool[self._key] == key) & (places < place))
                ready += of_key if of_key > most_of_a_key else 0
                if ready:
                    yield pool[:ready]
                pool, places = pool[ready:], places[ready:]
        yield pool

    def close(self) -> None:
        self._file.close()

    def _write_run(self) -> None:
        if self._waiting:
            run = joined(self._waiting)
            run = run.take(np.argsort(run[self._key], kind="stable"))
            self._file.seek(self._written * run.itemsize)
            self._file.write(run.view(np.uint8).data)
            self._page_starts.append(np.arange(self._written, self.count, PAGE_ROWS))
            self._page_keys.append(run[self._key][::PAGE_ROWS].copy())
            self._waiting, self._written = [], self.count

    def _read(self, start: int, end: int) -> Array:
        self._file.seek(start * self._dtype.itemsize)
        return np.frombuffer(self._file.read((end - start) * self._dtype.itemsize), self._dtype)
