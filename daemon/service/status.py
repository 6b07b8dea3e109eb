"""Every station's present state, worst first."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Any, Literal, Protocol

import numpy as np
from pydantic import BaseModel, Field

from daemon.engine import Engine
from daemon.times import iso
from stream_ops.compiled import Array
from stream_ops.outlook import blank_outlook
from stream_ops.track_record import skill_and_coverage
from stream_ops.vocabulary import HEALTH, IS_SILENT, LEVELS, Level

BLOCK = 1024


class StationStatus(BaseModel):
    site: str
    station: str
    level: Level = Field(default="green", description="It stands through silence.")
    data: Literal["ok", "no data"] = Field(
        default="no data", description="A silent or new station has no data."
    )
    health: list[str] = []
    unconfirmed: bool = False
    last_time: str | None = None
    data_age_s: float | None = None
    displacement_mm: float | None = Field(default=None, description="The latest, cleaned.")
    velocity_mm_per_day: float | None = None
    failure_time: str | None = None
    forecast_origin: str | None = None
    forecast_move_mm: list[float] | None = Field(
        default=None, description="p10, p50, p90 at the horizon."
    )
    forecast_chances: dict[Level, float] | None = Field(
        default=None, description="Of passing each level's velocity by the horizon."
    )
    forecast_skill: float | None = Field(
        default=None, description="The share of extrapolation's error that the model has saved."
    )
    forecast_coverage: float | None = Field(
        default=None, description="The share of readings that fell from p10 to p90."
    )
    forecast_fallback: bool = Field(
        default=False, description="Extrapolation forecasts, as the model has done worse."
    )


class HasStations(Protocol):
    def statuses(self, limit: int) -> Iterator[StationStatus]:
        """Worst first, and at least `limit` if there are so many."""


def worst_first(source: HasStations, limit: int) -> list[StationStatus]:
    return [*islice(source.statuses(limit), limit)]


def rank(status: StationStatus) -> tuple[int, bool, float]:
    speed = abs(status.velocity_mm_per_day or 0)
    return -LEVELS.index(status.level), not status.health, -speed


def worst_stations(engine: Engine, limit: int) -> Array:
    """Their numbers, in the order of `rank`."""
    stations = engine.state["station"][: engine.limits.station_count]
    speeds = np.abs(stations["motion"]["velocity_mm_per_day"])
    return np.lexsort((-speeds, stations["health"] == 0, -stations["level"]))[:limit]


def engine_statuses(
    engine: Engine, outlooks: Array, numbers: Array, now: float
) -> Iterator[StationStatus]:
    """The figures are read at once, and each status is built only when it is asked for.

    So the engine's lock is held for a moment, however many stations there are.
    """
    stations = engine.state["station"]
    history = stations["history"]
    counts = history["count"][numbers]
    columns = [
        column[numbers]
        for column in (
            stations["level"],
            stations["health"],
            stations["jump"]["level"],
            stations["last_time"],
            stations["motion"]["velocity_mm_per_day"],
            stations["failure"]["failure_time"],
        )
    ]
    columns += [counts, history["value"][numbers, counts - 1] + stations["steps_mm"][numbers]]
    rows, forecasts = _rows(*columns), _forecast_fields(outlooks, numbers)

    def status(number: int, row: tuple[Any, ...], forecast: dict[str, Any]) -> StationStatus:
        level, health, jump, last_time, velocity, failure_time, count, clean_mm = row
        site, station = engine.roster.names(number)
        return StationStatus(
            site=site,
            station=station,
            level=LEVELS[level],
            data="ok" if count and not health & IS_SILENT else "no data",
            health=[name for bit, name in enumerate(HEALTH) if health >> bit & 1],
            unconfirmed=jump > 0,
            last_time=iso(last_time) if count else None,
            data_age_s=round(now - last_time, 3) if count else None,
            displacement_mm=round(clean_mm, 3) if count else None,
            velocity_mm_per_day=round(velocity, 3) if count > 1 else None,
            failure_time=None if math.isnan(failure_time) else iso(round(failure_time)),
            **forecast,
        )

    return map(status, numbers.tolist(), rows, forecasts)


def _forecast_fields(outlooks: Array, numbers: Array) -> Iterator[dict[str, Any]]:
    """Empty for a station that has had no forecast."""
    for start in range(0, len(numbers), BLOCK):
        some = numbers[start : start + BLOCK]
        is_known = some < len(outlooks)
        own = np.repeat(blank_outlook(), len(some))
        own[is_known] = outlooks[some[is_known]]
        figures = own["origin"], own["move_mm"], own["chances"], *skill_and_coverage(own["record"])
        for has_fallen_back, origin, move_mm, chances, skill, coverage in _rows(
            own["record"]["has_fallen_back"], *(each.astype(float).round(3) for each in figures)
        ):
            yield (
                {}
                if math.isnan(origin)
                else {
                    "forecast_origin": iso(origin),
                    "forecast_move_mm": move_mm,
                    "forecast_chances": dict(zip(LEVELS[1:], chances, strict=True)),
                    "forecast_skill": None if math.isnan(skill) else skill,
                    "forecast_coverage": None if math.isnan(coverage) else coverage,
                    "forecast_fallback": has_fallen_back,
                }
            )


def _rows(*columns: Array) -> Iterator[tuple[Any, ...]]:
    return zip(*(column.tolist() for column in columns), strict=True)
