"""A partition's state as named snapshots, one for each site and a few for the whole, and back.

A snapshot is a line of JSON, and then the bytes of any state records.
"""

import itertools
import json
from typing import Any

import numpy as np

from daemon.engine import joined
from daemon.forecasting.annexes import is_annex, is_per_site, slots_of
from daemon.growth import as_whole, grown
from daemon.kafka.partition import Partition
from daemon.kafka.terms import Terms
from daemon.kafka.topics import Topics
from daemon.roster import Roster
from daemon.snapshots import layout_of, restore
from stream_ops.compiled import Array
from stream_ops.errors import UserError
from stream_ops.rows import POINT

SITE = "site/"


def take_snapshots(partition: Partition, everything: bool) -> dict[str, bytes]:
    """Of what has changed since the last call, or of everything."""
    roster, queue = partition.roster, partition.forecasts
    sites = range(len(roster.sites)) if everything else partition.changed_sites
    partition.changed_sites = set()
    state = partition.engine.state | queue.settled()
    for part, blank in queue.blanks.items():
        count = len(roster.sites if is_per_site(part) else roster.stations)
        if not is_annex(blank.dtype):
            state[part] = grown(state[part], count, blank)
    owners = np.arange(max(len(roster.sites), len(roster.stations)))
    slots = {p: slots_of(state[p], owners).tolist() for p in state if is_annex(state[p].dtype)}

    snapshots = {}
    for site in sites:
        stations = roster.station_numbers[site]
        held = {part: [site] if is_per_site(part) else [*stations.values()] for part in state}
        for part, slot_of in slots.items():
            held[part] = [slot_of[owner] for owner in held[part] if slot_of[owner] >= 0]
        records = (state[part].take(numbers) for part, numbers in held.items() if numbers)
        counts = [*map(len, held.values())]
        snapshots[SITE + roster.sites[site]] = _pack([site, stations, counts], *records)
    runs = [
        (terms, joined([points for _, points in run]))
        for terms, run in itertools.groupby(queue.pending, lambda entry: entry[0])
    ]
    return snapshots | {
        "layouts": _pack({part: layout_of(state[part].dtype) for part in state}),
        "terms": _pack(partition.terms),
        "channels": _pack(partition.channels.state),
        "pending": _pack(
            [layout_of(POINT), [(terms, points.nbytes) for terms, points in runs]],
            *(points for _, points in runs),
        ),
        "partition": _pack(
            {
                "partitions": partition.topics.partitions,
                "next_offset": partition.next_offset,
                "rows_taken": partition.rows_taken,
                "forwarded": [*partition.inbox.forwarded.items()],
                "uploads": partition.inbox.uploads,
            }
        ),
    }


def restore_partition(
    snapshots: dict[str, bytes], topics: Topics, number: int, roster: Roster
) -> Partition:
    """`roster` is an empty one."""
    head = _unpack(snapshots["partition"])[0]
    if head["partitions"] != topics.partitions:
        raise UserError(
            f"{topics.name('state')} was written with {head['partitions']} partitions and now has "
            f"{topics.partitions}, which moves sites away from their state; use a new kafka.prefix"
        )
    partition = Partition(topics, number, Terms(*_unpack(snapshots["terms"])[0]), roster)
    partition.next_offset, partition.rows_taken = head["next_offset"], head["rows_taken"]
    partition.inbox.forwarded = {source: tuple(latest) for source, latest in head["forwarded"]}
    partition.inbox.uploads = head["uploads"]
    partition.channels.state = _unpack(snapshots["channels"])[0]
    _restore_sites(snapshots, partition)
    (layout, runs), data = _unpack(snapshots["pending"])
    for terms, size in runs:
        partition.forecasts.add(Terms(*terms), restore(data[:size], layout, np.zeros(1, POINT)))
        data = data[size:]
    return partition


def _restore_sites(snapshots: dict[str, bytes], partition: Partition) -> None:
    layouts: dict[str, str] = _unpack(snapshots["layouts"])[0]
    sizes = {part: json.loads(layout)["itemsize"] for part, layout in layouts.items()}
    pieces: dict[str, list[memoryview]] = {part: [] for part in layouts}
    sites: dict[int, str] = {}
    stations: dict[int, tuple[int, str]] = {}
    for name, snapshot in snapshots.items():
        if name.startswith(SITE):
            (site, members, counts), data = _unpack(snapshot)
            sites[site] = name.removeprefix(SITE)
            stations |= {number: (site, station) for station, number in members.items()}
            start = 0
            for (part, size), count in zip(sizes.items(), counts, strict=True):
                end = start + size * count
                pieces[part].append(data[start:end])
                start = end
    partition.roster.restore(
        [sites[number] for number in range(len(sites))],
        [stations[number] for number in range(len(stations))],
    )
    engine, queue = partition.engine, partition.forecasts
    for state, blanks in ((engine.state, engine.blanks), (queue.state, queue.blanks)):
        for part in blanks.keys() & layouts.keys():
            records = restore(b"".join(pieces[part]), layouts[part], blanks[part])
            numbers = [*(sites if is_per_site(part) else stations)]
            places = slice(None) if is_annex(records.dtype) else numbers
            state[part] = grown(records[:0], len(records), blanks[part])
            as_whole(state[part])[places] = as_whole(records)
    engine.follow_roster()


def _pack(header: object, *records: Array) -> bytes:
    return b"".join([json.dumps(header).encode(), b"\n", *(each.tobytes() for each in records)])


def _unpack(snapshot: bytes) -> tuple[Any, memoryview]:
    end = snapshot.index(b"\n")
    return json.loads(snapshot[:end]), memoryview(snapshot)[end + 1 :]
