"""One forecaster against another on the same origins, and whether the difference may be luck."""

import math
from typing import NamedTuple

import numpy as np

from model_registry.evaluation.metrics import merdp
from model_registry.training.family import Examples
from model_registry.training.losses import pinball
from stream_ops.compiled import Array

STRETCHES = 8
"""Of time. All stations share a storm, so it is stretches that are independent, not origins."""

_NINE_IN_TEN = 1.41  # Student's t, one-sided, for 8 stretches.
_NEGLIGIBLE_MM = 1e-3


class Comparison(NamedTuple):
    """Ratios of our error to theirs.

    Each is a geometric mean over stations, weighted by their origins, so that the fastest station
    does not decide alone.
    """

    pinball: float
    mae: float
    doubt: float
    """With nine chances in ten, `overall` is too low by less than this factor."""

    @property
    def overall(self) -> float:
        return math.sqrt(self.pinball * self.mae)

    @property
    def cautious(self) -> float:
        return self.overall * self.doubt


def compare(truth: Examples, ours_mm: Array, theirs_mm: Array) -> Comparison:
    """Of two [n, knots, 3] forecasts. The doubt is a jackknife's, a stretch at a time."""
    rows = truth.windows.rows
    station = np.unique(rows["station"], return_inverse=True)[1]
    order = np.searchsorted(np.sort(rows["time"]), rows["time"])
    stretch = order * STRETCHES // len(rows)

    sums = np.zeros((STRETCHES, station.max() + 1, 5))
    measures = [truth.weights > 0]
    for forecasts_mm in (ours_mm, theirs_mm):
        misses_mm = truth.outcomes_mm[..., None] - forecasts_mm.astype(float)
        measures += [pinball(misses_mm), np.abs(misses_mm[..., 1])]
    counted = np.where(truth.weights > 0, measures, 0)
    np.add.at(sums, (stretch, station), counted.sum(axis=2).T)

    def log_ratios(totals: Array) -> Array:
        counts = totals[:, :1]
        logs = np.log(totals[:, 1:] / np.maximum(counts, 1) + _NEGLIGIBLE_MM)
        return np.asarray(((logs[:, :2] - logs[:, 2:]) * counts).sum(axis=0) / max(counts.sum(), 1))

    whole = sums.sum(axis=0)
    without = [log_ratios(np.maximum(whole - each, 0)).mean() for each in sums]
    error = math.sqrt((STRETCHES - 1) * np.var(without))
    pinball_ratio, mae_ratio = np.exp(log_ratios(whole)).tolist()
    return Comparison(pinball_ratio, mae_ratio, math.exp(_NINE_IN_TEN * error))


def merdp_ratio(truth: Examples, ours_mm: Array, theirs_mm: Array) -> float:
    """Each station's MERDP is its mean over the knots. They are averaged as in `Comparison`."""
    stations = truth.windows.rows["station"]
    logs, counts = [], []
    for station in np.unique(stations):
        own = np.flatnonzero(stations == station)
        outcomes_mm = truth.outcomes_mm[own]
        knots = np.flatnonzero(np.isfinite(outcomes_mm).any(axis=0))
        ours, theirs = (
            np.mean([merdp(outcomes_mm[:, knot], each[own, knot, 1]) for knot in knots])
            for each in (ours_mm, theirs_mm)
        )
        logs.append(math.log((ours + _NEGLIGIBLE_MM) / (theirs + _NEGLIGIBLE_MM)))
        counts.append(len(own))
    return math.exp(np.average(logs, weights=counts))
