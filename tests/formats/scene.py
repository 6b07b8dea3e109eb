"""The network that is saved. Saved folders were made from it, so it must not change."""

import math
from pathlib import Path

import numpy as np

from daemon.times import iso, parse_time
from stream_ops.windows import KNOT_LEADS, blank_windows

SAVED = Path(__file__).with_name("saved")
ARCHIVE, STATE_TOPIC, EXPECTED = "slopewatch.sqlite.gz", "state_topic.json.gz", "expected.json"
START, STEP_S, ROUNDS = parse_time("2024-01-01"), 86_400, 260
SETTINGS = {
    "step": "1d",
    "channels": {"head_m": {"yellow": 5}},
    "sites": {"dam": {"stations": ["A", "B"]}, "quarry": {"stations": ["G"]}},
}
LAST_SPEEDS_MM_PER_DAY = {"A": 20, "B": 0.5}
"""From round 240 on. So A is saved at yellow."""
ENTRY = {
    "site": "quarry",
    "time": iso(START + 200 * STEP_S),
    "entry": {"action": "minimum_level", "level": "blue", "name": "duty", "note": "cracks"},
}


def time_of(number):
    return START + number * STEP_S


def round_of(number):
    """A reservoir site with a plan, a rain forecast and a piezometer; and a GNSS station."""
    at, wobble_mm = {"time": iso(time_of(number))}, round(0.1 * math.sin(number * 2.4), 3)
    dam = at | {"site": "dam"}
    rows = [
        dam | {"rainfall_mm": number % 7, "reservoir_level_m": 170 - number / 100},
        dam | {"station": "P", "head_m": number / 40},
        dam | {"ahead_h": 24, "rainfall_forecast_mm": 12},
        dam | {"ahead_h": 24 * 40, "reservoir_plan_m": 165},
        at | {"site": "quarry", "station": "G", "north_mm": number / 8 + wobble_mm, "east_mm": 3},
    ]
    for station, speed in LAST_SPEEDS_MM_PER_DAY.items():
        moved_mm = 0.5 * min(number, 240) + speed * max(number - 240, 0)
        rows.append(dam | {"station": station, "displacement_mm": moved_mm + wobble_mm})
    return rows


def windows(count):
    """Slopes of each shape, with everything that a model can read."""
    made, steps = blank_windows(STEP_S, count), np.arange(-59, 1)
    which, leads = np.arange(count)[:, None], np.array(KNOT_LEADS)
    pace_mm = 0.5 + which % 7
    made.rows["displacement_mm"] = pace_mm * steps + 0.2 * np.sin(steps * (2.4 + which))
    made.rows["rain_mm"], made.rows["rain_ahead_mm"] = (steps + which) % 9, which % 4 * leads
    made.rows["reservoir_m"], made.rows["reservoir_ahead_m"] = 170 - steps / 50, 170 - leads / 50
    made.rows["noise_mm"], made.rows["attributes"] = 0.2, which % 2
    made.rows["cell"] = START // STEP_S + which[:, 0]
    made.rows["time"] = made.rows["cell"] * STEP_S
    year = np.linspace(0, 1, made.curves.shape[1])
    shapes = np.array([year, year**4, np.round(2 * year) / 2])
    made.curves[:] = 100 * (shapes[which[:, 0] % 3] - 1)
    return made
