"""Groups of stations by the shape of their last year of movement (rainfall paper, section 3.2).

Each curve is stretched to one year and scaled to the range 0 to 1. Curves are compared by dynamic
time warping of their derivatives (Keogh and Pazzani's DDTW), and k-means finds three groups.
"""

import numpy as np
from dtaidistance import dtw, dtw_barycenter

from stream_ops.compiled import Array, compiled
from stream_ops.windows import Windows

GROUPS = ("stepwise", "constant", "accelerating")

SHAPE_POINTS = 18
"""About three weeks to a point: short enough to show a wet season, long enough to average noise."""

MIN_WEEKS = 8
"""A shorter record has no shape yet, and counts as constant."""

LEAST_HEADWAY = 0.15
"""Net movement as a share of all movement to and fro. Below it a curve is noise: constant too."""

MAX_ITERATIONS = 100

_FLAT_MM = 1e-3
_WARP_PENALTY = 0.3
"""Free warping lets one odd point of a centroid stand for half a year of any curve."""


def shapes_of(curves: Array) -> Array:
    """The derivative of each normalised weekly curve. Steady movement is 1 throughout."""
    even_mm = _stretched(np.ascontiguousarray(curves, np.float64))
    range_mm = np.ptp(even_mm, axis=1, keepdims=True)
    net_mm, moves_mm = even_mm[:, -1:] - even_mm[:, :1], np.diff(even_mm, axis=1)
    rate = np.sign(net_mm) * SHAPE_POINTS * moves_mm / np.maximum(range_mm, _FLAT_MM)
    # Without the root, the height of the tallest step would outweigh the rest of the year.
    rate = np.sqrt(np.maximum(rate, 0))
    path_mm = np.abs(moves_mm).sum(axis=1, keepdims=True)
    return np.where(np.abs(net_mm) > LEAST_HEADWAY * path_mm + _FLAT_MM, rate, 1.0)


def assign(curves: Array, centroids: Array) -> Array:
    """The index in `GROUPS` of each weekly curve. No curve's answer depends on another curve."""
    return _nearest(shapes_of(curves), centroids)


def groups_of(windows: Windows, centroids: Array) -> Array:
    """The group of each origin, from its station's curve as it then stood."""
    used, curve = np.unique(windows.rows["curve"], return_inverse=True)
    return assign(windows.curves[used], centroids)[curve]


def typical_centroids() -> Array:
    """One textbook shape for each of `GROUPS`."""
    year = np.linspace(0, 1, 53)
    return shapes_of(np.array([np.tanh((year - 0.5) / 0.1), year, -np.log(1.1 - year)]))


def fit_centroids(curves: Array) -> Array:
    """K-means under DDTW, with barycentre averaging. Returns a centroid for each of `GROUPS`.

    It starts from the textbook shapes, which makes it repeatable, and each centroid stays half
    way between its textbook shape and its members' average. Left free, the centroid of a shape
    that a network lacks drifts off to its noisiest curves, and no longer deserves its name.
    """
    shapes, textbook = shapes_of(curves), typical_centroids()
    shapes = shapes[(shapes != 1).any(axis=1)]  # Short and flat records have none to teach.
    centroids, groups = textbook.copy(), _nearest(shapes, textbook)
    for _ in range(MAX_ITERATIONS):
        for group in np.unique(groups):
            average = dtw_barycenter.dba_loop(
                shapes[groups == group],
                centroids[group].copy(),
                max_it=1,
                thr=None,
                use_c=True,
                penalty=_WARP_PENALTY,
            )
            centroids[group] = (textbook[group] + average) / 2
        groups, before = _nearest(shapes, centroids), groups
        if np.array_equal(groups, before):
            break
    return centroids


def _nearest(shapes: Array, centroids: Array) -> Array:
    groups, count = len(centroids), len(shapes)
    if not count:
        return np.zeros(0, np.intp)
    distances = dtw.distance_matrix_fast(
        np.concatenate([centroids, shapes]),
        block=((0, groups), (groups, groups + count)),
        compact=True,
        parallel=False,
        use_pruning=False,
        penalty=_WARP_PENALTY,
    )
    return np.asarray(np.reshape(distances, (groups, count)).argmin(axis=0))


@compiled
def _stretched(curves: Array) -> Array:
    """Each curve at even times from its first reading to its last. A short one is left flat."""
    even_mm = np.zeros((len(curves), SHAPE_POINTS + 1))
    for row, curve_mm in enumerate(curves):
        weeks = np.flatnonzero(np.isfinite(curve_mm))
        if len(weeks) < MIN_WEEKS:
            continue
        after = 1
        for point in range(SHAPE_POINTS + 1):
            week = weeks[0] + (weeks[-1] - weeks[0]) * point / SHAPE_POINTS
            while weeks[after] < week:
                after += 1
            start, end = weeks[after - 1], weeks[after]
            rise_mm = curve_mm[end] - curve_mm[start]
            even_mm[row, point] = curve_mm[start] + rise_mm * (week - start) / (end - start)
    return even_mm
