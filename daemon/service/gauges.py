"""Prometheus gauges, read from the daemon's state at each scrape."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from daemon.engine import Engine
from daemon.forecasting.models import Models
from daemon.service.status import HasStations, worst_first
from daemon.settings import Settings
from daemon.times import parse_time
from stream_ops.vocabulary import LEVELS

COORDINATES = ("latitude", "longitude")


class Evaluating(HasStations, Protocol):
    """The embedded daemon, or a Kafka worker."""

    settings: Settings
    models: Models

    @property
    def ticked_at(self) -> float: ...

    @property
    def forecast_at(self) -> float: ...

    def engines(self) -> list[Engine]: ...

    def forecast_backlog(self) -> int: ...


class Gauges(Collector):
    def __init__(self, daemon: Evaluating) -> None:
        self._daemon = daemon

    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield from self._pipeline()
        yield from self._stations()

    def _pipeline(self) -> Iterator[GaugeMetricFamily]:
        daemon = self._daemon
        model = _gauge(
            "model_info", "Each live bundle, and the provider in use.", "bundle", "provider"
        )
        for live in daemon.models.serving:
            model.add_metric([live.bundle.version, live.provider], 1)
        yield model
        for name, meaning, value in (
            ("forecast_backlog", "Batches that await forecasting.", daemon.forecast_backlog()),
            ("last_forecast_timestamp_seconds", "When forecasting last ran.", daemon.forecast_at),
            ("last_tick_timestamp_seconds", "When silence was last checked.", daemon.ticked_at),
        ):
            yield GaugeMetricFamily(f"slopewatch_{name}", meaning, value)
        counts = np.zeros(len(LEVELS), int)
        for engine in daemon.engines():
            levels = engine.state["station"]["level"][: engine.limits.station_count]
            counts += np.bincount(levels, minlength=len(LEVELS))
        stations = _gauge("stations", "All stations, by level.", "level")
        for level, count in zip(LEVELS, counts, strict=True):
            stations.add_metric([level], int(count))
        yield stations

    def _stations(self) -> Iterator[GaugeMetricFamily]:
        def gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
            return _gauge(f"station_{name}", meaning, "site", "station", *labels)

        level = gauge("level", "0 green, 1 blue, 2 yellow, 3 orange, 4 red.")
        no_data = gauge("no_data", "1 while the station is new or silent.")
        displacement = gauge("displacement_mm", "The latest cleaned displacement.")
        velocity = gauge("velocity_mm_per_day", "Signed velocity.")
        age = gauge("data_age_seconds", "Since the time of the latest valid reading.")
        failure = gauge("failure_timestamp_seconds", "The estimated time of failure.")
        forecast = gauge("forecast_mm", "Forecast movement up to the horizon.", "quantile")
        chance = gauge("forecast_chance", "Of passing a level's velocity by the horizon.", "level")
        skill = gauge("forecast_skill", "The share of extrapolation's error that the model saves.")
        coverage = gauge(
            "forecast_coverage", "The share of readings from p10 to p90; 0.8 is right."
        )
        fallback = gauge(
            "forecast_fallback", "1 while extrapolation forecasts in the model's place."
        )
        statuses = worst_first(self._daemon, self._daemon.settings.most_station_series)
        for status in statuses:
            labels = [status.site, status.station]
            for family, value in (
                (level, LEVELS.index(status.level)),
                (no_data, status.data != "ok"),
                (displacement, status.displacement_mm),
                (velocity, status.velocity_mm_per_day),
                (age, status.data_age_s),
                (failure, parse_time(status.failure_time) if status.failure_time else None),
                (skill, status.forecast_skill),
                (coverage, status.forecast_coverage),
                (fallback, status.forecast_fallback if status.forecast_origin else None),
            ):
                if value is not None:
                    family.add_metric(labels, value)
            for quantile, move_mm in zip(
                ("0.1", "0.5", "0.9"), status.forecast_move_mm or (), strict=False
            ):
                forecast.add_metric([*labels, quantile], move_mm)
            for threshold, share in (status.forecast_chances or {}).items():
                chance.add_metric([*labels, threshold], share)
        yield from (level, no_data, displacement, velocity, age, failure)
        yield from (forecast, chance, skill, coverage, fallback)
        yield self._places({status.site for status in statuses})

    def _places(self, sites: set[str]) -> GaugeMetricFamily:
        places = _gauge("site_info", "Where a site is, for maps.", "site", *COORDINATES)
        listed = self._daemon.settings.sites
        for site in sorted(sites & listed.keys()):
            attributes = listed[site].attributes
            if attributes.keys() >= {*COORDINATES}:
                places.add_metric([site, *(str(attributes[name]) for name in COORDINATES)], 1)
        return places


def _gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"slopewatch_{name}", meaning, labels=labels)
