"""From a network's history to examples and groups, with nothing from after a given time."""

from typing import NamedTuple

import numpy as np

from model_registry.training.denoising import Denoiser
from model_registry.training.family import Examples
from model_registry.training.history import History
from model_registry.training.losses import velocity_weights
from stream_ops.compiled import Array
from stream_ops.grouping import fit_centroids
from stream_ops.units import WEEK
from stream_ops.windows import CURVE_WEEKS, KNOT_LEADS, knots_for

_MOST_CURVES = 5000
_WEEKS_BETWEEN_CURVES = 13


class Prepared(NamedTuple):
    training: Examples
    held_out: Examples
    """Later than `training`, for tuning and stopping."""
    centroids: Array
    """For `groups_of`, which gives each origin the group that it would be served by."""


def prepare(
    history: History, leads: int, fit_until_s: float, until_s: float, denoiser: Denoiser | None
) -> Prepared:
    """Only the period up to `fit_until_s` is denoised, and only it shapes the groups."""
    fitting = history.period(-np.inf, fit_until_s)
    denoised = denoiser(fitting) if denoiser else fitting
    return Prepared(
        examples_of(fitting, leads, denoised),
        examples_of(history.period(fit_until_s, until_s), leads),
        centroids_of(_curves(denoised)),
    )


def examples_of(period: History, leads: int, denoised: History | None = None) -> Examples:
    """The origins that have an outcome, at the knots that reach `leads`."""
    knots = KNOT_LEADS[: knots_for(leads)]
    outcomes_mm = period.outcomes_mm(knots)
    targets_mm = outcomes_mm if denoised is None else denoised.outcomes_mm(knots)
    # Against the station's own speeds, or a fast one would have all the weight.
    stations = period.windows.rows["station"]
    order = np.argsort(stations, kind="stable")
    weights = np.zeros_like(outcomes_mm)
    for own in np.split(order, np.flatnonzero(np.diff(stations[order])) + 1):
        for knot in range(len(knots)):
            weights[own, knot] = velocity_weights(np.abs(targets_mm[own, knot]))
    examples = Examples(period.windows, outcomes_mm, weights, targets_mm)
    return examples.take(np.flatnonzero(weights.any(axis=1)))


def centroids_of(curves: Array) -> Array:
    # As the manifest keeps them, so that training and serving group alike.
    return fit_centroids(curves[:: len(curves) // _MOST_CURVES + 1]).round(4)


def _curves(history: History) -> Array:
    """Each station's last year of weekly values, and its years that ended each season before."""
    curves = [np.zeros((0, CURVE_WEEKS))]
    for station in history.series():
        time, mm = (history.readings[name][station] for name in ("time", "mm"))
        ends = np.arange(time[-1], time[0], -_WEEKS_BETWEEN_CURVES * WEEK)
        weeks = ends[:, None] + np.arange(1 - CURVE_WEEKS, 1) * WEEK
        curves.append(np.interp(weeks, time, mm, left=np.nan))
    return np.concatenate(curves)
