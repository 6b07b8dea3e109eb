"""What the starter learns from: simulated records at every kind of step, through the engine."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl
from numpy.random import Generator

from model_registry.simulation.hindsight import past_collapse_mm, rain_forecasts_mm
from model_registry.simulation.network import Network, simulate_network
from model_registry.simulation.variety import Variety
from model_registry.training.history import History, collect
from stream_ops.compiled import Array
from stream_ops.features import features_of
from stream_ops.grid import Span
from stream_ops.grouping import groups_of
from stream_ops.units import DAY
from stream_ops.windows import KNOT_LEADS, Windows

Engine: TypeAlias = Callable[[pl.DataFrame, Span], Iterable[Windows]]
"""Runs readings through the daemon's own cleaning and gridding."""


class Course(NamedTuple):
    """Simulated records at one step."""

    step: str
    sites: int
    readings: int
    """Of each station."""
    origins: int
    """How many are kept."""


CURRICULUM = (
    Course("1min", 40, 2000, 40_000),
    Course("10min", 80, 2000, 70_000),
    Course("1h", 200, 2000, 180_000),
    Course("6h", 600, 1500, 500_000),
    Course("6h", 600, 120, 60_000),
    Course("1d", 1990, 800, 850_000),
    Course("1d", 190, 2000, 150_000),
    Course("1d", 800, 100, 70_000),
    Course("7d", 300, 200, 60_000),
    Course("1mo", 400, 100, 60_000),
)
RAIN_FORECAST_SHARE = 0.3
FORECAST_ONLY_SHARE = 0.1
"""Of the origins with a rain forecast, those whose site has no gauge."""

_SITES_AT_ONCE = 200


class Lessons(NamedTuple):
    values: Array
    outcomes: Array
    """At each knot, in units of the window's signed scale. NaN where there is none."""
    groups: Array
    stations: Array

    @classmethod
    def joined(cls, parts: Sequence["Lessons"]) -> "Lessons":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, which: Array) -> "Lessons":
        return Lessons(*(part[which] for part in self))


def courses(effort: float) -> list[Course]:
    """The curriculum, in parts small enough to hold in memory."""
    parts = []
    for course in CURRICULUM:
        count = int(course.sites * effort / _SITES_AT_ONCE) + 1
        sites, origins = (int(size * effort / count) + 1 for size in (course.sites, course.origins))
        parts += [course._replace(sites=sites, origins=origins)] * count
    return parts


def simulated(
    engine: Engine,
    course: Course,
    seed: int,
    variety: Variety,
    interest: Callable[[Windows], Array] | None = None,
) -> tuple[Network, History]:
    step = Span.parse(course.step)
    days = course.readings * step.seconds / DAY
    network = simulate_network(course.sites, days, seed, step.seconds, variety=variety)
    batches = engine(network.readings, step)
    return network, collect(batches, step.seconds, course.origins, seed, interest)


def lessons_of(network: Network, history: History, centroids: Array, rng: Generator) -> Lessons:
    """This gives some of the history's windows a rain forecast."""
    windows, rows = history.windows, history.windows.rows
    draw = rng.random(len(rows)) / RAIN_FORECAST_SHARE
    told = draw < 1
    rows["rain_ahead_mm"][told] = rain_forecasts_mm(rng, network.readings, windows.take(told))
    rows["rain_mm"][draw < FORECAST_ONLY_SHARE] = np.nan
    rows["habits"]["rain_mm"][draw < FORECAST_ONLY_SHARE] = 0

    values, scale_mm = features_of(windows)
    read_mm = history.outcomes_mm(KNOT_LEADS)
    outcomes_mm = np.where(np.isnan(read_mm), past_collapse_mm(network, windows), read_mm)
    groups = groups_of(windows, centroids)
    return Lessons(values, outcomes_mm / scale_mm, groups, rows["station"].copy())


def interest_of(windows: Windows) -> Array:
    """Most origins are quiet. Favour those that move, speed up, jump or have only just begun.

    This looks at nothing after the origin, so it does not bias the quantiles.
    """
    rows = windows.rows
    lately_mm, before_mm = np.abs(np.nan_to_num(rows["displacement_mm"][:, [-4, -31]])).T
    noise_mm = np.nan_to_num(rows["noise_mm"]) + 0.01
    moving = np.log1p(lately_mm / (3 * noise_mm)) + 4 * lately_mm / (before_mm + 10 * noise_mm)
    young = np.isnan(rows["displacement_mm"][:, -8])
    return np.asarray(1 + np.minimum(moving, 8) + 5 * (rows["jump_mm"] != 0) + 2 * young)
