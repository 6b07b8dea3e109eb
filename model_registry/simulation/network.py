"""A whole monitoring network: slopes, their weather, their stations and what those report."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from datetime import UTC, datetime

import numpy as np
import polars as pl
from numpy.random import Generator
from scipy.signal import lfilter

from model_registry.simulation.attributes import draw_attributes
from model_registry.simulation.chance import befalls, either_sign, log_uniform
from model_registry.simulation.creep import draw_motion
from model_registry.simulation.faults import FAULTS, Faults
from model_registry.simulation.sensors import draw_sensor
from model_registry.simulation.variety import REALISTIC, Variety
from model_registry.simulation.water import Water, draw_water
from stream_ops.compiled import Array
from stream_ops.errors import UserError
from stream_ops.units import DAY

END_S = datetime(2025, 1, 1, tzinfo=UTC).timestamp()
"""Every record ends here, whatever its length, because the engine refuses times in the future."""

MAX_SITES = 20_000
MAX_DAYS = 18_262
MAX_SITE_READINGS = 10_000_000
"""Sites times readings of one station. A site has two stations on average."""

UTC_TIME = pl.Datetime("us", "UTC")
READING_COLUMNS = ["site", "station", "time", "displacement_mm", "rainfall_mm", "reservoir_level_m"]


@dataclass(frozen=True)
class Network:
    readings: pl.DataFrame
    """`READING_COLUMNS`, in time order. Drivers repeat on each station's row."""
    truth: pl.DataFrame
    """site, station, time, true_mm, fault (null for none), also where no reading was sent."""
    slopes: pl.DataFrame
    """site, shape, onset_time, failure_time (each may be null) and the ten attributes."""


def simulate_network(
    sites: int,
    days: float,
    seed: int,
    step_s: float = 21_600,
    faults: bool = True,
    collapse_share: float | None = None,
    variety: Variety = REALISTIC,
    on_site: Callable[[float], None] = lambda done: None,
) -> Network:
    """Simulate `days` of readings. A step of 28 to 31 days gives each month's last day.

    The slopes and the sensors' noise are the same with and without `faults`.
    """
    share = variety.collapse_share if collapse_share is None else collapse_share
    _check(sites, days, seed, step_s, share)
    time_s = _reading_times(days, step_s)
    stations, slopes = [], []
    for number in range(sites):
        rng = np.random.default_rng([seed, number])
        site = f"slope-{number + 1:03}"
        tables, slope = _simulate_site(rng, site, time_s, share, variety, faults)
        stations += tables
        slopes.append(slope)
        on_site(number + 1)
    rows = pl.concat(stations).sort("time", maintain_order=True)
    fault_name = pl.col("fault").replace_strict(
        dict(enumerate(FAULTS)), default=None, return_dtype=pl.String
    )
    times = {"onset_time": UTC_TIME, "failure_time": UTC_TIME}
    return Network(
        readings=rows.filter("sent").select(READING_COLUMNS),
        truth=rows.select("site", "station", "time", "true_mm", fault_name),
        slopes=pl.DataFrame(slopes, schema_overrides=times),
    )


def station_table(
    site: str, station: str, time_s: Array, read_mm: Array, rain_mm: Array, reservoir_m: Array
) -> pl.DataFrame:
    """One station's rows. A driver that is NaN becomes absent."""
    columns = {
        "site": site,
        "station": station,
        "time": pl.Series(np.round(time_s * 1e6).astype(np.int64)).cast(UTC_TIME),
        "displacement_mm": read_mm.round(2) + 0.0,  # Adding zero turns -0.0 into 0.0.
        "rainfall_mm": pl.Series(rain_mm, nan_to_null=True),
        "reservoir_level_m": pl.Series(reservoir_m.round(2), nan_to_null=True),
    }
    return pl.DataFrame(columns)


def gauge_mm(water: Water, day: Array) -> Array:
    """Rain in the interval that ends at each time, in tips of a 0.2 mm bucket."""
    edges = np.concatenate([[2 * day[0] - day[1]], day])
    tips = np.floor(np.interp(edges, water.day, water.rain_total_mm) / 0.2)
    return np.asarray((np.diff(tips) * 0.2).round(1))


def _check(sites: int, days: float, seed: int, step_s: float, collapse_share: float) -> None:
    if not 1 <= sites <= MAX_SITES:
        raise UserError(f"sites must be from 1 to {MAX_SITES:,}, not {sites}")
    if not 0 < days <= MAX_DAYS:
        raise UserError(f"days must be above 0 and at most {MAX_DAYS:,} (50 years), not {days:g}")
    if seed < 0:
        raise UserError(f"the seed must not be negative, and is {seed}")
    if not 0 <= collapse_share <= 1:
        raise UserError(f"the share of collapses must be from 0 to 1, not {collapse_share:g}")
    if not 1 <= step_s <= days * DAY / 3:
        raise UserError(
            f"the step ({step_s:g} s) must be at least a second, "
            f"and fit three times into the record ({days:g} days)"
        )
    if (size := sites * days * DAY / step_s) > MAX_SITE_READINGS:
        raise UserError(
            f"sites times readings a station is {size:,.0f}, and the limit is "
            f"{MAX_SITE_READINGS:,}: ask for fewer sites or days"
        )


def _reading_times(days: float, step_s: float) -> Array:
    back = np.arange(int(days * DAY / step_s))[::-1]
    if 28 * DAY <= step_s <= 31 * DAY:
        month_starts = np.datetime64(int(END_S), "s").astype("M8[M]") - back
        return np.asarray(month_starts.astype("M8[s]").astype(float) - DAY)
    return END_S - back * float(step_s)


def _draw_shape(rng: Generator, collapses: bool, variety: Variety) -> str:
    if collapses:
        return "accelerating"
    if rng.random() < variety.dormant_share:
        return "dormant"
    return str(rng.choice(["stepwise", "constant", "accelerating"], p=variety.shape_shares))


def _simulate_site(
    rng: Generator,
    site: str,
    time_s: Array,
    collapse_share: float,
    variety: Variety,
    faulty: bool,
) -> tuple[list[pl.DataFrame], dict[str, object]]:
    day = time_s / DAY
    step_days = (day[-1] - day[0]) / (len(day) - 1)
    attributes = draw_attributes(rng)
    collapses = bool(rng.random() < collapse_share)
    shape = _draw_shape(rng, collapses, variety)

    # Storms act within hours, so the physics runs finer than slow readings.
    physics_days = min(step_days, 0.25 if step_days < 2 else 1.0)
    ungauged = rng.uniform(0.4, 1) if rng.random() < variety.far_gauge_share else 0.0
    water_days = max(physics_days, 1 / 24)
    water = draw_water(rng, attributes, day[0] - step_days, day[-1], water_days, ungauged, variety)
    fine_day = np.linspace(day[0], day[-1], round((day[-1] - day[0]) / physics_days) + 1)
    motion = draw_motion(rng, attributes, water, fine_day, shape, collapses, variety)
    position_mm = motion.displacement_mm
    if befalls(rng, variety.mean_share):
        per_step = round(step_days / physics_days)
        position_mm = lfilter(np.ones(per_step + 1) / (per_step + 1), 1, position_mm)
    moved_mm = np.interp(day, fine_day, position_mm)
    standing = len(day) if motion.failure_day is None else np.searchsorted(day, motion.failure_day)

    unknown = np.full(len(day), np.nan)
    fallen_mm = gauge_mm(water, day)
    rain_mm = unknown if rng.random() < variety.no_gauge_share else fallen_mm
    lake_m = unknown if water.reservoir_m is None else np.interp(day, water.day, water.reservoir_m)
    fault_rate = faulty * log_uniform(rng, *variety.fault_rate)
    faults = Faults(rng.spawn(1)[0], len(day), step_days, fault_rate, variety)
    rain_mm = np.where(faults.gauge_outages(), np.nan, rain_mm)

    tables = []
    for number in range(rng.integers(1, 4)):
        # The first station is on the fastest part. Some are mounted so that readings fall.
        sign = either_sign(rng) if rng.random() < 0.4 else 1.0
        true_mm = moved_mm * sign * (log_uniform(rng, 0.4, 1) if number else 1)
        sensor = draw_sensor(rng, variety)
        healthy_mm = sensor.read(rng, day, true_mm, fallen_mm, variety)
        read_mm, fault, sent = faults.spoil(healthy_mm, sensor.noise_mm, sign)
        table = station_table(site, f"S{number + 1}", time_s, read_mm, rain_mm, lake_m)
        table = table.with_columns(true_mm=true_mm.round(4) + 0.0, fault=fault, sent=sent)
        tables.append(table.head(int(standing)))
    times = {"onset_time": _time(motion.onset_day), "failure_time": _time(motion.failure_day)}
    return tables, {"site": site, "shape": shape, **times, **asdict(attributes)}


def _time(day: float | None) -> datetime | None:
    return None if day is None else datetime.fromtimestamp(round(day * DAY), UTC)
