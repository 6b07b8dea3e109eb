"""State that only some sites or stations have. A record names its owner; others cost nothing."""

from typing import Any

import numpy as np

from daemon.growth import grown
from stream_ops.compiled import Array

NOBODY = -1


def blank_annex(**fields: Array) -> Array:
    layout = [("owner", "i8"), *((name, blank.dtype) for name, blank in fields.items())]
    annex = np.zeros(1, np.dtype(layout, align=True))
    annex["owner"] = NOBODY
    for name, blank in fields.items():
        annex[name] = blank
    return annex


def is_annex(dtype: np.dtype[Any]) -> bool:
    return "owner" in (dtype.names or ())


def is_per_site(part: str) -> bool:
    return part.startswith("site")


def slots_of(annex: Array, owners: Array) -> Array:
    """Where each owner's record is, or -1."""
    held = np.append(annex["owner"], NOBODY)
    slots = np.full(max(held.max(), owners.max(initial=0)) + 2, -1)
    slots[held] = np.arange(len(held))
    slots[NOBODY] = -1
    return np.asarray(slots[owners])


def admitted(annex: Array, owners: Array, blank: Array) -> Array:
    """`annex` with a record for each of these owners."""
    new = np.unique(owners[slots_of(annex, owners) < 0])
    count = len(annex)
    annex = grown(annex, count + len(new), blank)
    annex["owner"][count:] = new
    return annex


def touched_by(points: Array, state: dict[str, Array]) -> dict[str, Array]:
    """For each part of the state, the records that these points may have changed."""
    sites, stations = np.unique(points["site"]), np.unique(points["station"])
    touched = {}
    for part, records in state.items():
        numbers = sites if is_per_site(part) else stations
        places = slots_of(records, numbers) if is_annex(records.dtype) else numbers
        touched[part] = places[places >= 0]
    return touched
