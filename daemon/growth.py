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
    whole = f"V{blank.itemsize}"  # As records, they would be copied field by field.
    room: object = records.base
    if not isinstance(room, mmap.mmap) or len(room) < count * blank.itemsize:
        most = ROOM_FACTOR ** math.ceil(math.log(count + 1, ROOM_FACTOR))
        room = mmap.mmap(-1, most * blank.itemsize, access=mmap.ACCESS_COPY)
        np.ndarray(len(records), whole, room)[:] = records.view(whole)
    np.ndarray(count, whole, room)[len(records) :] = blank.view(whole)
    return np.ndarray(count, blank.dtype, room)
