"""The messages of the output topics other than alerts, and making them from the engine's."""

import hashlib
import math
from collections.abc import Iterator
from typing import Annotated, Any, Literal, NotRequired

import numpy as np
from pydantic import Field
from pydantic_core import to_json
from typing_extensions import TypedDict

from daemon.entries import Entered
from daemon.forecasting.forecaster import Forecasts
from daemon.kafka.records import Message
from daemon.kafka.terms import Terms
from daemon.kafka.troubles import Trouble
from daemon.messages import ChannelValue, Rejection
from daemon.roster import Roster
from daemon.times import iso
from stream_ops import rows
from stream_ops.compiled import Array
from stream_ops.track_record import skill_and_coverage
from stream_ops.vocabulary import FLAGS, LEVELS, Level

LONGEST_TEXT = 10_000
Id = Annotated[str, Field(description="The same on every delivery of this message.")]


class Cleaned(TypedDict):
    """An input as it was taken and judged. Ticks and entries go to the journal topic."""

    id: Id
    kind: Annotated[str, Field(pattern=f"^({'|'.join(rows.INPUT_KINDS)}|channel|entry)$")]
    site: str
    station: str | None
    time: str
    received: str
    settings: NotRequired[Annotated[str, Field(description="The version that judged it.")]]
    sequence: NotRequired[Annotated[int, Field(description="Among its partition's inputs.")]]
    raw_mm: NotRequired[float | None]
    clean_mm: NotRequired[float | None]
    offset_mm: NotRequired[float | None]
    velocity_mm_per_day: NotRequired[float | None]
    flag: NotRequired[Annotated[str, Field(json_schema_extra={"enum": [*FLAGS]})]]
    level: NotRequired[Level]
    failure_time: NotRequired[str | None]
    displacement_mm: NotRequired[float]
    north_mm: NotRequired[float]
    east_mm: NotRequired[float]
    up_mm: NotRequired[float]
    rainfall_mm: NotRequired[float]
    rainfall_total_mm: NotRequired[float]
    reservoir_level_m: NotRequired[float]
    rainfall_forecast_mm: NotRequired[float]
    reservoir_plan_m: NotRequired[float]
    ahead_h: NotRequired[float]
    channel: NotRequired[str]
    value: NotRequired[float]
    minimum_level: NotRequired[int]
    is_confirmed: NotRequired[bool]
    entry: NotRequired[Annotated[dict[str, Any], Field(description="As `GET /entries` gives it.")]]


class SettingsInForce(TypedDict):
    """On the journal topic, when they first judge an input."""

    id: Annotated[str, Field(description="Their version.")]
    kind: Literal["settings"]
    packed: Annotated[str, Field(description="JSON, compressed by zlib, in base64.")]


Journal = Cleaned | SettingsInForce | Trouble


class Forecast(TypedDict):
    """One origin. The four lists have an entry for each lead."""

    id: Id
    site: str
    station: str
    origin: str
    step: str
    is_second: Annotated[bool, Field(description="A monthly one, beside those at the site's step.")]
    origin_mm: Annotated[float, Field(description="The cleaned displacement at the origin.")]
    model: str
    offset_mm: Annotated[float, Field(description="Take from a quantile for the sensor's value.")]
    times: list[str]
    p10_mm: list[float]
    p50_mm: list[float]
    p90_mm: list[float]
    chances: Annotated[
        dict[Level, float], Field(description="Of passing each level's velocity by the horizon.")
    ]
    skill: Annotated[float | None, Field(description="Of earlier forecasts, on extrapolation.")]
    coverage: Annotated[float | None, Field(description="Of earlier forecasts' p10 to p90.")]


class Rejected(TypedDict):
    """A message that was set aside, in whole or in part."""

    id: Id
    source: Annotated[str, Field(description="TOPIC/PARTITION@OFFSET")]
    position: Annotated[int, Field(description="In the record's array, from 1.")]
    received: str
    reason: str
    message: Annotated[str, Field(description=f"Its first {LONGEST_TEXT} characters.")]


def input_messages(
    inputs: Array, judged: Array, roster: Roster, first: int, settings: str
) -> Iterator[Message]:
    """`first` is how many rows the partition has taken before these."""
    given = [name for name in rows.CHANNELS if np.isfinite(inputs[name]).any()]
    columns = [
        *(inputs[name] for name in ("kind", "site", "station", "time", "received")),
        *(judged[name] for name in ("flag", "level", "failure_time")),
        *(_rounded(judged[name], 6) for name in ("raw_mm", "clean_mm")),
        *(_rounded(judged[name], 3) for name in ("offset_mm", "velocity_mm_per_day")),
        *(inputs[name] for name in given),
    ]
    for number, row in enumerate(zip(*(each.tolist() for each in columns), strict=True), first):
        kind, site, station, time, received, flag, level, failure = row[:8]
        raw, clean, offset, speed, *values = row[8:]
        site, station = roster.sites[site], roster.stations[station][1] if station >= 0 else None
        message = _cleaned(rows.INPUT_KINDS[kind], site, station, time, received, number)
        message["settings"], message["sequence"] = settings, number
        if kind >= rows.MAINTENANCE:
            entry = inputs[number - first]
            message |= {name: entry[name].item() for name in ("minimum_level", "is_confirmed")}
        elif kind in (rows.DISPLACEMENT, rows.POSITION):
            message |= {
                "raw_mm": raw,
                "clean_mm": clean,
                "offset_mm": offset,
                "velocity_mm_per_day": speed,
                "flag": FLAGS[flag],
                "level": LEVELS[level],
                "failure_time": None if math.isnan(failure) else iso(round(failure)),
            }
        for name, value in zip(given, values, strict=True):
            if math.isfinite(value):
                message[name] = value
        yield _message(site, message)


def aside_message(aside: ChannelValue | Entered, received: float, place: str) -> Message:
    if isinstance(aside, Entered):
        kind, fields = "entry", dict[str, object](entry=aside._asdict())
    else:
        kind, fields = "channel", {"channel": aside.channel, "value": aside.value}
    message = _cleaned(kind, aside.site, aside.station, aside.time, received, place)
    return _message(aside.site, message | fields)


def settings_message(terms: Terms) -> Message:
    fields = SettingsInForce(
        id=terms.settings.version, kind="settings", packed=terms.packed_settings
    )
    return Message(None, to_json(fields))


def forecast_messages(block: Forecasts, roster: Roster) -> Iterator[Message]:
    quantiles_mm = _rounded(block.quantiles_mm, 3).transpose(0, 2, 1)
    offsets_mm, origins_mm = _rounded(block.offset_mm, 3), _rounded(block.origin_mm, 3)
    columns = (block.station, block.origin, block.model, offsets_mm, origins_mm, quantiles_mm)
    chances = _rounded(block.chances.astype(float), 3).tolist()
    figures = skill_and_coverage(block.standings)
    skills, coverages = (_rounded(each.astype(float), 3).tolist() for each in figures)
    times_after: dict[float, list[str]] = {}
    for row, (number, origin, model, offset_mm, origin_mm, (p10, p50, p90)) in enumerate(
        zip(*(column.tolist() for column in columns), strict=True)
    ):
        if origin not in times_after:
            times_after[origin] = [*map(iso, block.times[row].tolist())]
        site, station = roster.names(number)
        times = times_after[origin]
        forecast = Forecast(
            id=_id(site, station, "forecast", origin, block.step),
            site=site,
            station=station,
            origin=iso(origin),
            step=block.step,
            is_second=block.is_second,
            origin_mm=origin_mm,
            model=block.model_names[model],
            offset_mm=offset_mm,
            times=times,
            p10_mm=p10,
            p50_mm=p50,
            p90_mm=p90,
            chances=dict(zip(LEVELS[1:], chances[row], strict=True)),
            skill=skills[row],
            coverage=coverages[row],
        )
        yield _message(site, forecast)


def rejected_message(rejection: Rejection, key: bytes | None, received: float) -> Message:
    rejected = Rejected(
        id=_id(rejection.source, None, "rejected", received, rejection.line),
        source=rejection.source,
        position=rejection.line,
        received=iso(received),
        reason=rejection.reason[:LONGEST_TEXT],
        message=rejection.text[:LONGEST_TEXT],
    )
    return Message(key and key[:LONGEST_TEXT], to_json(rejected))


def _cleaned(
    kind: str, site: str, station: str | None, time: float, received: float, sequence: object
) -> dict[str, object]:
    return {
        "id": _id(site, station, kind, time, sequence),
        "kind": kind,
        "site": site,
        "station": station,
        "time": iso(time),
        "received": iso(received),
    }


def _id(site: str, station: str | None, kind: str, time: float, sequence: object) -> str:
    identity = f"{site}\n{station}\n{kind}\n{time}\n{sequence}"
    return hashlib.sha256(identity.encode()).hexdigest()[:32]


def _message(site: str, fields: object) -> Message:
    return Message(site.encode(), to_json(fields, inf_nan_mode="null"))


def _rounded(values: Array, decimals: int) -> Array:
    with np.errstate(over="ignore"):
        return np.round(values, decimals) + 0.0  # Adding zero turns -0.0 into 0.0.
