"""Arrays of state that grow with the network, without holding a second copy while they do."""

import math
import mmap

import numpy as np

from stream_ops.compiled import Array

ROOM_FACTOR = 8
"""Room is made for a power of this. The last move before 262,144 records is then at 32,768."""


def grown(records: Array, count: int, blank: Array) -> Array:
    """`records`, and then blanks up to `count`. It replaces them, and may share their memory.

    Spare room is only address space: the system gives it memory when it is first written.
    """
    if count <= len(records):
        return records
    room: object = records.base
    if not isinstance(room, mmap.mmap) or len(room) < count * blank.itemsize:
        most = ROOM_FACTOR ** math.ceil(math.log(count + 1, ROOM_FACTOR))
        room = mmap.mmap(-1, most * blank.itemsize, access=mmap.ACCESS_COPY)
        as_whole(np.ndarray(len(records), blank.dtype, room))[:] = as_whole(records)
    larger: Array = np.ndarray(count, blank.dtype, room)
    as_whole(larger)[len(records) :] = as_whole(blank)
    return larger


def as_whole(records: Array) -> Array:
    """For copying, which is several times slower field by field."""
    return records.view(f"V{records.itemsize}")
