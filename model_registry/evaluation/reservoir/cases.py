"""The stations that a study covers, each as one monthly record with a test period."""

from dataclasses import dataclass

import numpy as np

from model_registry.training.history import iso
from model_registry.training.reservoir.examples import sound_history
from stream_ops.compiled import Array
from stream_ops.errors import UserError
from stream_ops.monthly.months import YEAR
from stream_ops.units import DAY, MONTH
from stream_ops.windows import Windows

FEWEST_TRAINING_MONTHS, FEWEST_TEST_MONTHS = 2 * YEAR, 6
MOST_STATIONS = 6
"""Unless they are named. Each takes over a minute."""


@dataclass(frozen=True)
class Case:
    """Series have a value for every month from the station's first sound reading to its last."""

    site: str
    station: str
    windows: Windows
    split_s: float
    time: Array
    displacement_mm: Array
    """Interpolated where there is no sound reading."""
    rain_mm: Array
    level_m: Array
    tested: Array
    """The months after the split that have a sound reading, and a forecast from the one before."""
    origins: Windows
    """Those of the `tested` months."""

    @property
    def name(self) -> str:
        return f"{self.site}/{self.station}"

    @property
    def observed_mm(self) -> Array:
        return np.asarray(self.displacement_mm[self.tested])


def default_split_s(windows: Windows) -> float:
    """Two years before the end, as in the paper."""
    times = np.unique(windows.rows["time"])
    return float(times[times < times[-1] - 2 * YEAR * MONTH + 15 * DAY].max(initial=times[0]))


def cases_of(windows: Windows, split_s: float, names: list[str]) -> tuple[list[Case], list[str]]:
    """Those that moved most come first. And sentences on the stations left out."""
    needs = (
        f"{FEWEST_TRAINING_MONTHS} monthly readings up to {iso(split_s)[:10]} and "
        f"{FEWEST_TEST_MONTHS} after it"
    )
    cases, short, matched = [], [], set()
    for number in np.unique(windows.rows["station"]):
        site, station = windows.sites[windows.stations[number][0]], windows.stations[number][1]
        called = {station, f"{site}/{station}"}
        if names and not called & set(names):
            continue
        matched |= called
        case = _case(site, station, windows.take(windows.rows["station"] == number), split_s)
        if case:
            cases.append(case)
        else:
            short.append(f"{site}/{station}")
    if unknown := [name for name in names if name not in matched]:
        raise UserError(f"--station: there are no monthly readings of {', '.join(unknown)}")
    if not cases or (names and short):
        raise UserError(f"too few data to study {_some(short)}: a station needs {needs}")
    cases.sort(key=lambda case: -np.ptp(case.observed_mm))
    notes = [f"Left out, for want of {needs}: {_some(short)}."] if short else []
    if not names and len(cases) > MOST_STATIONS:
        notes.append(
            f"Of {len(cases)} stations, the {MOST_STATIONS} that moved most were studied. "
            "Name others with --station."
        )
    return cases if names else cases[:MOST_STATIONS], notes


def _case(site: str, station: str, windows: Windows, split_s: float) -> Case | None:
    readings, rows = sound_history(windows).readings, windows.rows
    if (readings["time"] <= split_s).sum() < FEWEST_TRAINING_MONTHS:
        return None
    sound = rows[np.isin(rows["time"], readings["time"])]
    cells = np.arange(sound["cell"][0], sound["cell"][-1] + 1)
    is_origin = np.isin(rows["cell"] + 1, sound["cell"][sound["time"] > split_s])
    if is_origin.sum() < FEWEST_TEST_MONTHS:
        return None

    def driver(name: str) -> Array:
        """A row that is wrong in its reading may be wrong throughout."""
        values = np.full(len(cells), np.nan)
        for row in sound:
            span = min(row["cell"] - cells[0] + 1, len(row[name]))
            values[row["cell"] - cells[0] + 1 - span :][:span] = row[name][-span:]
        values[np.isin(cells, np.setdiff1d(rows["cell"], sound["cell"]))] = np.nan
        known = np.isfinite(values)
        return np.interp(cells, cells[known], values[known], left=np.nan) if known.any() else values

    return Case(
        site,
        station,
        windows,
        split_s,
        np.interp(cells, sound["cell"], sound["time"]),
        np.interp(cells, sound["cell"], readings["mm"]),
        driver("rain_mm"),
        driver("reservoir_m"),
        rows["cell"][is_origin] + 1 - cells[0],
        windows.take(is_origin),
    )


def _some(names: list[str]) -> str:
    return ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")
