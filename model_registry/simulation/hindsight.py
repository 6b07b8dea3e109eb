"""What only a simulation knows of an origin's future: the rain to come, and a collapse."""

import numpy as np
import polars as pl
from numpy.random import Generator

from model_registry.simulation.network import Network
from stream_ops.compiled import Array
from stream_ops.units import DAY
from stream_ops.windows import KNOT_LEADS, Windows

SKILL_DAYS = 7.0
"""A forecast for this far ahead has the right weather about one time in three."""
AMOUNT_ERROR = 0.5
"""Standard deviation of the log of forecast rain against the gauge's, when the weather is right."""
REACH_DAYS = (1, 2, 3, 3, 3, 5, 7, 10, 16)
"""How far ahead the forecasts that users send reach."""

_LEADS = np.array(KNOT_LEADS)


def rain_forecasts_mm(rng: Generator, readings: pl.DataFrame, windows: Windows) -> Array:
    """`rain_ahead_mm` for each origin, as wrong as a weather service's. NaN beyond its reach."""
    rain = readings.group_by("site", "time").agg(pl.max("rainfall_mm").fill_null(0))
    times_s = rain["time"].dt.epoch("s").to_numpy()
    moments, origins = (
        np.round((each_s - times_s.min()) / windows.step_s).astype(int)
        for each_s in (times_s, windows.rows["time"])
    )
    sites = rain["site"].cast(pl.Enum(windows.sites)).to_physical().to_numpy()
    fallen_mm = np.zeros((len(windows.sites), moments.max() + 1))
    fallen_mm[sites, moments] = rain["rainfall_mm"]
    fallen_mm = fallen_mm.cumsum(axis=1)

    def between_knots_mm(origins: Array) -> Array:
        at = np.minimum(origins[:, None] + np.r_[0, _LEADS], moments.max())
        return np.asarray(np.diff(fallen_mm[windows.rows["site"][:, None], at]))

    count, days_ahead = len(origins), _LEADS * windows.step_s / DAY
    # The wrong weather is that of another time in the same season.
    another_time = np.abs(origins - rng.integers(10, 60, count))
    is_right = rng.random((count, 1)) < np.exp(-days_ahead / SKILL_DAYS)
    told_mm = np.where(is_right, between_knots_mm(origins), between_knots_mm(another_time))
    told_mm *= rng.lognormal(0, AMOUNT_ERROR / 2**0.5, (count, 1))
    told_mm *= rng.lognormal(0, AMOUNT_ERROR / 2**0.5, told_mm.shape)
    # At a long step, a model must still meet a few forecasts, to learn how little they are worth.
    is_told = days_ahead <= rng.choice(REACH_DAYS, (count, 1)) * max(days_ahead[0] / 3, 1)
    is_gauged = fallen_mm[windows.rows["site"], -1:] > 0
    return np.where(is_told & is_gauged, told_mm.cumsum(axis=1), np.nan)


def past_collapse_mm(network: Network, windows: Windows) -> Array:
    """[n, knots]: the movement to each knot that lies past the slope's collapse, else NaN.

    A record ends with its slope. A model shown only the outcomes that were read would learn that
    every runaway stops, so the slope is taken to go on at its last pace.
    """
    true_mm = pl.col("true_mm")
    fallen = network.slopes.filter(pl.col("failure_time").is_not_null()).select("site")
    records = network.truth.join(fallen, "site", maintain_order="left").with_columns(
        pl.col("time").dt.epoch("s")
    )
    end_s = network.truth["time"].dt.epoch("s").to_numpy().max()
    rows = windows.rows
    moved_mm = np.full((len(rows), len(_LEADS)), np.nan, np.float32)
    number_of = {(windows.sites[site], name): n for n, (site, name) in enumerate(windows.stations)}
    for names, record in records.group_by("site", "station"):
        own = np.flatnonzero(rows["station"] == number_of.get((names[0], names[1])))
        times_s, pace_mm = record["time"].to_numpy(), record.select(true_mm.diff().last()).item()
        origins_s = rows["time"][own, None]
        left_mm = record["true_mm"][-1] - np.interp(origins_s, times_s, record["true_mm"])
        steps_past = _LEADS - np.round((times_s[-1] - origins_s) / windows.step_s)
        # Other slopes have no outcome past the simulation's end, so these may have none either.
        counts = (steps_past > 0) & (origins_s + _LEADS * windows.step_s <= end_s)
        moved_mm[own] = np.where(counts, left_mm + pace_mm * steps_past, np.nan)
    return moved_mm
