"""Where a station is and how fast it goes, by Holt's smoothing at several rates at once.

A noisy sensor on a steady slope wants a long memory, and a clean one on a restless slope none.
Each rate has a say according to how well it foretold the window, one step at a time.
"""

import math
from typing import NamedTuple

import numpy as np

from stream_ops.compiled import Array, inner

# The shares of each miss that go to the level and to the pace.
_LEVEL_GAINS = np.array([0.05, 0.25, 0.6, 1.0, 1.0, 1.0])
_PACE_GAINS = np.array([0.0, 0.0, 0.02, 0.0, 0.3, 0.9])
RATES = len(_LEVEL_GAINS)
_MEMORY, _SHORT_MEMORY = 0.95, 0.7


class Line(NamedTuple):
    level_mm: float
    """At the latest step."""
    pace_mm: float
    """For one step."""


class Smoothed(NamedTuple):
    line: Line
    miss_mm: float
    """The mean error of one step ahead."""
    lately_mm: float
    """The same, over the last few steps."""


@inner
def fitted_line(levels_mm: Array) -> Line:
    """By least squares."""
    steps = len(levels_mm)
    middle, total_mm, moment_mm = (steps - 1) / 2, 0.0, 0.0
    for step in range(steps):
        total_mm += levels_mm[step]
        moment_mm += levels_mm[step] * (step - middle)
    pace_mm = 12 * moment_mm / max(steps**3 - steps, 1)
    return Line(total_mm / steps + pace_mm * middle, pace_mm)


@inner
def smoothed(levels_mm: Array, start: Line, work: Array) -> Smoothed:
    """Every rate sets out along `start`. `work` is [4, RATES]."""
    steps = len(levels_mm)
    level, pace, missed, lately = work[0], work[1], work[2], work[3]
    for rate in range(RATES):
        level[rate], pace[rate] = start.level_mm - steps * start.pace_mm, start.pace_mm
        missed[rate] = lately[rate] = 1e-9
    for step in range(steps):
        for rate in range(RATES):
            miss_mm = levels_mm[step] - level[rate] - pace[rate]
            level[rate] += pace[rate] + _LEVEL_GAINS[rate] * miss_mm
            pace[rate] += _PACE_GAINS[rate] * miss_mm
            missed[rate] = _MEMORY * missed[rate] + (1 - _MEMORY) * abs(miss_mm)
            lately[rate] = _SHORT_MEMORY * lately[rate] + (1 - _SHORT_MEMORY) * abs(miss_mm)
    least_mm = missed.min()
    total = level_mm = pace_mm = lately_mm = 0.0
    for rate in range(RATES):
        say = (least_mm / missed[rate]) ** 16
        total += say
        level_mm += say * level[rate]
        pace_mm += say * pace[rate]
        lately_mm += say * lately[rate]
    miss_mm, pace_mm = least_mm / (1 - math.pow(_MEMORY, steps)), pace_mm / total
    # A pace that does not stand clear of the noise is mostly noise.
    pace_mm *= pace_mm**2 / (pace_mm**2 + (0.2 * miss_mm) ** 2)
    return Smoothed(Line(level_mm / total, pace_mm), miss_mm, lately_mm / total)
