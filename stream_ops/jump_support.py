"""Whether anything but the reading itself suggests that a held jump is movement."""

import numpy as np

from stream_ops.compiled import Array
from stream_ops.habits import STAYED

RECENT_STEPS = 12


def is_unsupported(windows: Array) -> Array:
    """No jump has ever stayed at the station, and lately it has been no wetter than usual."""
    habits = windows["habits"]
    rain_mm = np.nansum(windows["rain_mm"][:, -RECENT_STEPS:], axis=1)
    is_wet = rain_mm > RECENT_STEPS * habits["rain_mm"]
    return np.asarray((habits["jumps"][:, STAYED] == 0) & ~is_wet)
