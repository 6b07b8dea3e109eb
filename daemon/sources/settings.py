"""The `sources` section of the settings. docs/sources.md describes each key."""

import codecs
import re
from collections import Counter
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from daemon.sections import Section
from daemon.sources.units import MILLIMETRES, unit_of_channel
from daemon.times import DateOrder, zone_named

PayloadFormat = Literal["json", "chirpstack", "things-stack", "telegraf", "senml", "dp"]
FileFormat = Literal["table", "toa5", "pos", "tenv3"] | PayloadFormat


def _as_list(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else [given]


def _known_zone(name: str) -> str:
    zone_named(name)
    return name


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, UnicodeError):
        raise ValueError(f"{name!r} is not an encoding such as utf-8, gbk or cp1252") from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name


Name = Annotated[str, Field(min_length=1)]
Names = Annotated[list[Name], BeforeValidator(_as_list)]
Codes = Annotated[list[str | float], BeforeValidator(_as_list)]


class Place(Section):
    site: Name | None = None
    station: Name | None = None


class Value(Place):
    """Where one column goes."""

    channel: Name
    unit: str | None = None
    scale: float = 1.0
    offset: float = 0.0
    error_codes: Codes | None = None

    @model_validator(mode="before")
    @classmethod
    def _channel_alone(cls, given: Any) -> Any:
        return {"channel": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _unit_converts(self) -> Self:
        units = ", ".join(MILLIMETRES)
        if self.unit and self.unit not in MILLIMETRES:
            raise ValueError(f"unit must be one of {units}; for any other, give a scale")
        if self.unit and not unit_of_channel(self.channel):
            raise ValueError(f"to convert, the channel's name must end in its unit ({units})")
        if self.scale == 0:
            raise ValueError("a scale of 0 would hide all movement")
        return self

    @property
    def factor(self) -> float:
        wanted = unit_of_channel(self.channel)
        ratio = MILLIMETRES[self.unit] / MILLIMETRES[wanted] if self.unit and wanted else 1.0
        return ratio * self.scale


class Mapping(Place):
    """How the names in a file or payload become sites, stations, times and channels."""

    site_from: Names = []
    station_from: Names = []
    stations: dict[str, Place] = {}
    time_from: Names = []
    time_unit: Literal["s", "ms", "us", "ns"] | None = None
    date_order: DateOrder | None = None
    zone: Annotated[str, AfterValidator(_known_zone)] | None = None
    values: dict[Name, Value] = {}
    error_codes: Codes | None = None
    records_at: Name | None = None
    values_at: Name | None = None
    encoding: Annotated[str, AfterValidator(_known_encoding)] = "utf-8-sig"

    @model_validator(mode="after")
    def _one_way_each(self) -> Self:
        for what in ("site", "station"):
            if getattr(self, what) and getattr(self, f"{what}_from"):
                raise ValueError(f"give {what} or {what}_from, not both")
        if any(name.count("*") > 1 for name in self.values):
            raise ValueError("a name under values may have one * at most")
        return self


class FileMapping(Mapping):
    match: Names = ["*"]
    format: FileFormat | None = None
    sheet: Name | None = None
    decimal: Literal[".", ","] | None = None
    name_from: Name | None = None
    value_from: Name | None = None
    qualities: Annotated[list[int], BeforeValidator(_as_list)] = [1]

    @model_validator(mode="after")
    def _name_with_value(self) -> Self:
        if bool(self.name_from) != bool(self.value_from):
            raise ValueError("name_from and value_from go together")
        return self


class Subscription(Mapping):
    broker: Name
    topics: Annotated[Names, Field(min_length=1)]
    format: PayloadFormat = "json"
    client_id: Name = "slopewatch"
    username: Name | None = None
    password_variable: Name = "SLOPEWATCH_MQTT_PASSWORD"
    tls: bool = True
    ca_file: Path | None = None
    certificate_file: Path | None = None
    key_file: Path | None = None

    @model_validator(mode="after")
    def _can_subscribe(self) -> Self:
        if not re.fullmatch(r"(\[[\da-fA-F:]+]|[^\s:/]+):\d{1,5}", self.broker) or not (
            0 < self.address[1] < 2**16
        ):
            raise ValueError("broker must be HOST:PORT, such as mqtt.example.org:8883")
        for topic in self.topics:
            if not re.fullmatch(r"((\+|[^+#/]*)/)*(\+|#|[^+#/]*)", topic):
                raise ValueError(f"in {topic!r}, + must be a whole level, and # the whole last one")
        if not self.tls and (self.ca_file or self.certificate_file or self.key_file):
            raise ValueError("certificates are given, but tls is false")
        return self

    @property
    def address(self) -> tuple[str, int]:
        host, _, port = self.broker.rpartition(":")
        return host.strip("[]"), int(port)


class Sources(Section):
    files: list[FileMapping] = []
    folders: Annotated[list[Path], BeforeValidator(_as_list)] = []
    upload_pause_s: Annotated[float, Field(gt=0)] = 300.0
    mqtt: list[Subscription] = []
    shared_rain: dict[Name, Names] = {}
    shared_reservoir: dict[Name, Names] = {}

    @model_validator(mode="after")
    def _no_clashes(self) -> Self:
        sessions = [(each.broker, each.client_id) for each in self.mqtt]
        if len(set(sessions)) < len(sessions):
            raise ValueError("two entries under mqtt for one broker each need their own client_id")
        for shared in (self.shared_rain, self.shared_reservoir):
            sites = Counter(chain(shared, *shared.values()))
            if twice := next((site for site, count in sites.items() if count > 1), None):
                raise ValueError(f"{twice!r} can have only one rain gauge and one reservoir")
        return self

    @property
    def is_any_shared(self) -> bool:
        return bool(self.shared_rain or self.shared_reservoir)

    def mapping_for(self, path: Path) -> FileMapping | None:
        name = PurePosixPath(path.absolute().as_posix().lower())
        matching = (m for m in self.files if any(name.match(each.lower()) for each in m.match))
        return next(matching, None)

    def found_from(self, folder: Path) -> Self:
        """With each relative path taken from `folder`, where the settings file is."""
        mqtt = [
            each.model_copy(update={k: folder / v for k, v in each if isinstance(v, Path)})
            for each in self.mqtt
        ]
        folders = [folder / each for each in self.folders]
        return self.model_copy(update={"folders": folders, "mqtt": mqtt})
