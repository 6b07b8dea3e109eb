"""The demo's network: one slope runs away while its neighbours stay quiet."""

import numpy as np
import polars as pl

from model_registry.simulation.attributes import draw_attributes
from model_registry.simulation.creep import Tertiary, draw_motion
from model_registry.simulation.network import END_S, gauge_mm, station_table
from model_registry.simulation.sensors import Sensor
from model_registry.simulation.variety import Variety
from model_registry.simulation.water import draw_water
from stream_ops.units import DAY

FAILING_SITE = "quarry-face"
SPIKED_SITE = "rail-cutting"
STATIONS = {FAILING_SITE: 2, SPIKED_SITE: 1, "river-bank": 1, "village-slope": 2}
DAYS = 60
STEP_DAYS = 0.25
SPIKE_MM = 85.0

_QUIET = Variety(
    creep_mm_per_day=(0.15, 0.4), stick_slip_share=0.0, restless_share=0.0, drift_ratio=(0.1, 0.4)
)
_SENSOR = Sensor(noise_mm=0.06, resolution_mm=0.01)


def demo_readings(end_s: float) -> pl.DataFrame:
    """Sixty days of six-hourly readings, the last at `end_s`. Only the times depend on it."""
    before_days = np.arange(int(DAYS / STEP_DAYS))[::-1] * STEP_DAYS
    last_day = END_S / DAY - 150  # The wet season.
    day, time_s = last_day - before_days, end_s - before_days * DAY
    runaway = Tertiary(last_day - 22, last_day + 0.4, 1.2, 3000, alpha=1.6)
    no_reservoir = np.full(len(day), np.nan)
    tables = []
    for number, (site, stations) in enumerate(STATIONS.items()):
        rng = np.random.default_rng(number)
        slope = draw_attributes(rng)
        water = draw_water(rng, slope, day[0], day[-1], STEP_DAYS)
        moved_mm = draw_motion(rng, slope, water, day, "constant", False, _QUIET).displacement_mm
        if site == FAILING_SITE:
            moved_mm = moved_mm + runaway.displacement_mm(day)
        rain_mm = gauge_mm(water, day)
        for station in range(stations):
            read_mm = _SENSOR.read(rng, day, moved_mm * 0.7**station, rain_mm, _QUIET)
            if site == SPIKED_SITE:
                read_mm[len(day) // 2] += SPIKE_MM
            name = f"S{station + 1}"
            tables.append(station_table(site, name, time_s, read_mm, rain_mm, no_reservoir))
    return pl.concat(tables).sort("time", maintain_order=True)
