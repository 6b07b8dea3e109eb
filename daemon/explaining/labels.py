"""The model's variables in an engineer's words."""

import numpy as np

from stream_ops.attributes import ATTRIBUTES
from stream_ops.compiled import Record

_LABELS = {
    "thickness_m": "thickness",
    "elevation_m": "elevation",
    "volume_m3": "volume",
    "slope_angle_deg": "slope angle",
    "aspect_deg": "aspect",
    "annual_rainfall_mm": "annual rainfall",
    "movement_size": "size of movement",
    "steadiness": "pace against noise",
    "unrest": "recent unrest",
    "long_term_pace": "pace over two months",
    "jump": "unconfirmed jump",
    "reservoir_change": "change of reservoir level",
    "rain_gauge": "whether there is a rain gauge",
    "gaps": "gaps in the record",
    "lead": "time ahead",
    "window_trend": "trend of the whole window",
    "has_rain_forecast": "whether there is a rain forecast",
}


def label_of(name: str, window: Record) -> str:
    """With this window's value, where a weight without it would mislead."""
    label = _LABELS.get(name, name).replace("_", " ")
    if name in ATTRIBUTES:
        code = window["attributes"][list(ATTRIBUTES).index(name)]
        return f"{label}: {('unknown', *ATTRIBUTES[name].classes)[code].replace('_', ' ')}"
    is_absent = {
        "rain": np.isnan(window["rain_mm"]).all(),
        "reservoir_change": np.isnan(window["reservoir_m"]).all(),
        "rain_forecast": np.isnan(window["rain_ahead_mm"][0]),
        "jump": window["jump_mm"] == 0,
    }
    return f"{label}: none here" if is_absent.get(name) else label
