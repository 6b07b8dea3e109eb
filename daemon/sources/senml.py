"""SenML (RFC 8428) in JSON. A value is named by its full name, a space and its unit."""

from collections.abc import Iterator
from typing import Any

from daemon.sources.json_paths import Record
from daemon.times import parse_time

RELATIVE_BELOW_S = 2**28
VERSION = 10


def senml_records(pack: object, received: str | None) -> Iterator[Record]:
    """Raises ValueError if the pack breaks the specification."""
    if not isinstance(pack, list) or not all(isinstance(entry, dict) for entry in pack):
        raise ValueError("a SenML pack is an array of objects")
    base: dict[str, Any] = {"bn": "", "bt": 0, "bu": "", "bv": 0, "bs": 0, "bver": VERSION}
    for entry in pack:
        base |= {label: entry[label] for label in base.keys() & entry.keys()}
        try:
            if base["bver"] > VERSION or any(label.endswith("_") for label in entry):
                raise ValueError("the pack needs an extension of SenML that is not supported")
            if "v" not in entry and "s" not in entry:
                continue
            value = base["bv"] + entry["v"] if "v" in entry else base["bs"] + entry["s"]
            time = base["bt"] + entry.get("t", 0)
            name = " ".join([base["bn"] + entry.get("n", ""), entry.get("u", base["bu"])])
        except (TypeError, OverflowError):
            raise ValueError(f"a field of {entry!r:.100} has the wrong type for SenML") from None
        if time < RELATIVE_BELOW_S:
            if received is None:
                raise ValueError("its time counts from when it was sent, which is not known")
            time += parse_time(received)
        yield {"time": time, name.strip(): value}
