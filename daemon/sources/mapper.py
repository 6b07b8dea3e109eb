"""From a record, which is a row or a payload's named values, to messages, by a mapping."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from unicodedata import normalize

from daemon.fields import check_field_name
from daemon.messages import Unreadable
from daemon.sources.conversion import Conversion
from daemon.sources.settings import Mapping, Place, Value
from daemon.sources.stamps import time_text
from daemon.sources.table import plain
from stream_ops.rows import CHANNELS

OF_A_SITE = frozenset(CHANNELS[4:])
"""Rain and the reservoir belong to no station."""

_ANYWHERE = Place()


def facts_of_file(path: Path) -> dict[str, object]:
    """What a mapping may name besides the columns."""
    return {"$file": path.stem, "$folder": path.absolute().parent.name}


@dataclass(frozen=True)
class Plan:
    """Where things are in the records that have one list of names."""

    site: list[int]
    station: list[int]
    time: list[int]
    values: dict[int, tuple[Value, Conversion]]


class Mapper:
    def __init__(self, mapping: Mapping, units: dict[str, str] | None = None) -> None:
        """`units` are those that the source states, by name."""
        self._mapping, self._units = mapping, units or {}
        self._named = {plain(name): value for name, value in mapping.values.items()}
        self._patterns = [(name, value) for name, value in mapping.values.items() if "*" in name]
        self._time_text = lru_cache(maxsize=4096)(partial(time_text, mapping=mapping))
        self.plan = lru_cache(maxsize=4096)(self._plan)

    def messages(self, names: tuple[str, ...], cells: Sequence[object]) -> list[object]:
        """One for each station with a value, or one `Unreadable`."""
        try:
            return self._messages(self.plan(names), cells)
        except ValueError as error:
            return [Unreadable(str(error), str(dict(zip(names, cells, strict=False))))]

    def value_for(self, name: str) -> Value | None:
        """Where the mapping sends `name`. What a * stands for is the station, unless one is set."""
        if not self._mapping.values:
            is_data = plain(name) not in ("", "site", "station", "time") and name[0] != "$"
            return Value(channel=plain(name)) if is_data else None
        if value := self._named.get(plain(name)):
            return value
        for pattern, value in self._patterns:
            if not name.startswith("$") and (part := starred_part(pattern, name)):
                return value.model_copy(update={"station": value.station or part})
        return None

    def _messages(self, plan: Plan, cells: Sequence[object]) -> list[object]:
        given = [column for column in plan.values if cells[column] not in (None, "")]
        if not given:
            return []
        mapping = self._mapping
        time = self._time_text(_joined(cells, plan.time))
        site = _joined(cells, plan.site) or mapping.site
        station = _joined(cells, plan.station) or mapping.station
        messages: dict[tuple[str | None, str | None], dict[str, object]] = {}
        for column in given:
            value, conversion = plan.values[column]
            own = value.station or station
            renamed = mapping.stations.get(own or "", _ANYWHERE)
            place = (renamed.site or value.site or site, renamed.station or own)
            message = messages.setdefault(
                place, {"site": place[0], "station": place[1], "time": time}
            )
            if value.channel in message:
                raise ValueError(f"two values are mapped to {value.channel} of one station")
            message[value.channel] = conversion.of(cells[column])
        for message in messages.values():
            if OF_A_SITE.issuperset([*message][3:]):
                message["station"] = None
        return [*messages.values()]

    def _plan(self, names: tuple[str, ...]) -> Plan:
        mapping, plains = self._mapping, [*map(plain, names)]

        def columns(wanted: list[str], default: str) -> list[int]:
            for name in wanted:
                if plain(name) not in plains:
                    raise ValueError(f"{name!r}, which should give the {default}, is missing")
            return [plains.index(n) for n in map(plain, wanted or [default]) if n in plains]

        site, station = columns(mapping.site_from, "site"), columns(mapping.station_from, "station")
        time = columns(mapping.time_from, "time")
        values = {}
        for column, name in enumerate(names):
            if column not in (*site, *station, *time) and (value := self.value_for(name)):
                check_field_name(value.channel)
                values[column] = value, Conversion(name, self._units.get(name), value, mapping)
        return Plan([] if mapping.site else site, [] if mapping.station else station, time, values)


def starred_part(pattern: str, name: str) -> str | None:
    """What the * of `pattern` stands for in `name`, if that fits it."""
    before, after = (re.escape(part) for part in normalize("NFKC", pattern).split("*"))
    form = f"{before}(.+?){after}".replace("\\ ", r"\s*")
    match = re.fullmatch(form, normalize("NFKC", name), re.IGNORECASE)
    return match[1].strip() if match else None


def with_defaults(mapping: Mapping, **defaults: object) -> Mapping:
    """What a format knows of itself, for the keys that the user left out."""
    given = mapping.model_fields_set | {f"{key}_from" for key in mapping.model_fields_set}
    given |= {key.removesuffix("_from") for key in given}
    return mapping.model_copy(update={k: v for k, v in defaults.items() if k not in given})


def _joined(cells: Sequence[object], columns: list[int]) -> str:
    return " ".join([str(cells[n]) for n in columns if cells[n] is not None]).strip()
