"""The settings, and how a station inherits them. docs/settings.md describes each."""

import hashlib
import itertools
import math
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    model_validator,
)

from daemon.duty.settings import DutySettings
from daemon.kafka.settings import KafkaSettings
from daemon.sections import Duration, Positive, Section, Step, Zone, refuse_unknown_keys
from daemon.sources.settings import Sources
from stream_ops.attributes import ATTRIBUTES, codes_of
from stream_ops.grid import Grid, Span
from stream_ops.state import MOST_ERROR_CODES
from stream_ops.vocabulary import LEVELS

DEFAULT_VELOCITY_MM_PER_DAY = {"blue": 3.0, "yellow": 10.0, "orange": 60.0, "red": 400.0}
POSITION_DEG = {"latitude": 90, "longitude": 180}
"""Among a site's attributes, for the plan on the operator's page."""


class Thresholds(Section):
    blue: float | None = None
    yellow: float | None = None
    orange: float | None = None
    red: float | None = None

    def in_order(self) -> list[tuple[str, float]]:
        return [
            (level, value) for level in LEVELS[1:] if (value := getattr(self, level)) is not None
        ]


class VelocityThresholds(Thresholds):
    @model_validator(mode="after")
    def _rising(self) -> Self:
        for (lower, low), (upper, high) in itertools.pairwise([("zero", 0.0), *self.in_order()]):
            if high <= low:
                raise ValueError(f"{upper} ({high:g} mm/day) must be above {lower} ({low:g})")
        return self


class ChannelThresholds(Thresholds):
    below: bool = False


class Acceleration(Section):
    orange_mm_per_day: Positive = 5.0
    orange_within: Duration = Span.parse("10d")
    red_mm_per_day: Positive = 20.0
    red_within: Duration = Span.parse("3d")


class StationSettings(Section):
    """Set at the top for every station, on a site for its stations, or on one station."""

    velocity_mm_per_day: VelocityThresholds = VelocityThresholds()
    acceleration: Acceleration = Acceleration()
    hysteresis: Annotated[float, Field(gt=0, le=1)] = 0.7
    hold: Duration = Span.parse("24h")
    range_mm: tuple[float, float] | None = None
    error_codes: Annotated[list[float], Field(max_length=MOST_ERROR_CODES)] = [
        *(-99999, -9999, -7999, -6999, -999, 6999, 7999, 9999, 99999)
    ]
    noise_mm: Annotated[float, Field(ge=0)] = 0.0
    azimuth_deg: Annotated[float, Field(ge=0, le=360)] | None = None
    interval: Duration | None = None
    channels: dict[str, ChannelThresholds] = {}

    @model_validator(mode="after")
    def _range_rises(self) -> Self:
        if self.range_mm and self.range_mm[0] >= self.range_mm[1]:
            raise ValueError("range_mm must be [lowest, highest]")
        return self


class Triggers(Section):
    rain_alpha: Positive = 14.82
    rain_beta: Annotated[float, Field(ge=0, le=2)] = 0.39
    antecedent_mm: Positive = 250.0
    antecedent_over: Duration = Span.parse("15d")
    drawdown_m_per_day: Positive = 0.5


class SiteDefaults(StationSettings):
    """Set at the top for every site, or on one site."""

    zone: Zone = "UTC"
    step: Step = Span.parse("6h")
    horizon: Duration = Span.parse("3d")
    months_ahead: Annotated[int, Field(ge=0, le=12)] = 1
    bundle: Annotated[str, Field(pattern=r"^(starter|v[1-9][0-9]*)$")] | None = None
    triggers: Triggers = Triggers()

    @property
    def grid(self) -> Grid:
        return Grid(self.step, self.zone)

    @property
    def leads(self) -> int:
        return self.step.leads(self.horizon)


def _listed(names: Any) -> Any:
    return dict.fromkeys(map(str, names), "") if isinstance(names, list) else names or {}


def _known_attributes(given: dict[str, str | float]) -> dict[str, str | float]:
    refuse_unknown_keys(given, [*ATTRIBUTES, *POSITION_DEG])
    codes_of(given)
    for name, furthest in POSITION_DEG.items():
        with suppress(ValueError):
            if abs(float(given.get(name, 0))) <= furthest:
                continue
        raise ValueError(f"{name} must be in decimal degrees, from -{furthest} to {furthest}")
    return given


class SiteSettings(SiteDefaults):
    attributes: Annotated[dict[str, str | float], AfterValidator(_known_attributes)] = {}
    stations: Annotated[dict[str, StationSettings], BeforeValidator(_listed)] = {}


class Settings(SiteDefaults, DutySettings):
    device: Literal["auto", "cuda", "cpu"] = "auto"
    registry: Path | None = None
    retrain_command: list[str] = []
    data_dir: Path = Path("slopewatch-data")
    listen: str = "127.0.0.1:8750"
    clock_tolerance: Duration = Span.parse("1h")
    most_stations: Annotated[int, Field(gt=0)] = 200_000
    most_station_series: Annotated[int, Field(ge=0)] = 5_000
    sources: Sources = Sources()
    kafka: KafkaSettings = KafkaSettings()
    sites_file: Path | None = None
    sites: Annotated[dict[str, SiteSettings], BeforeValidator(_listed)] = {}

    def shaping_json(self) -> str:
        """The settings that shape outputs. The others belong to the process."""
        shaping = {*SiteDefaults.model_fields, "sites", "clock_tolerance"}
        return self.model_dump_json(include=shaping, exclude_unset=True)

    @cached_property
    def version(self) -> str:
        return hashlib.sha256(self.shaping_json().encode()).hexdigest()[:12]

    def site(self, site: str) -> SiteDefaults:
        """The settings in force at a site."""
        own = self.sites.get(site)
        return layered(self, own, SiteDefaults) if own else self

    @cached_property
    def pins(self) -> set[str]:
        """The bundles that are named for sites."""
        return {own.bundle for own in (self, *self.sites.values()) if own.bundle}

    def attributes_of(self, site: str) -> dict[str, str | float]:
        return self.sites[site].attributes if site in self.sites else {}

    def station(self, site: str, station: str | None) -> StationSettings:
        own = self.sites[site].stations.get(station or "") if site in self.sites else None
        return layered(self.site(site), own, StationSettings) if own else self.site(site)


def layered(outer: Any, inner: Section, keys: type[Section]) -> Any:
    changes = {key: value for key, value in inner.given().items() if key in keys.model_fields}
    for key, value in changes.items():
        if isinstance(value, Section):
            changes[key] = layered(getattr(outer, key), value, type(value))
        elif isinstance(value, dict):
            changes[key] = getattr(outer, key) | value
    return outer.model_copy(update=changes) if changes else outer


def velocity_thresholds(given: Thresholds) -> dict[str, float]:
    """All four thresholds. A default gives way where it would be out of order with the user's."""
    own = {LEVELS.index(level): limit for level, limit in given.in_order()}
    thresholds = [0.0]
    for level, default in enumerate(DEFAULT_VELOCITY_MM_PER_DAY.values(), start=1):
        below = thresholds[-1]
        above = min((limit for other, limit in own.items() if other > level), default=math.inf)
        between = min(2 * below or above / 4, (below + above) / 2)
        thresholds.append(own.get(level, default if below < default < above else between))
    return dict(zip(LEVELS[1:], thresholds[1:], strict=True))
