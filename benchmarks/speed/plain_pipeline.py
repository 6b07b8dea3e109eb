"""What one would write in an afternoon: river cleans, pandas grids, ONNX Runtime forecasts.

It takes a reading at a time. It borrows the starter's graph and its compiled features, and it has
no velocity, levels, alerts, grouping or report, all of which is in its favour.
"""

import csv
from collections import defaultdict, deque
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
from river import drift, stats

from model_registry.bundle import starter
from model_registry.devices import CPU, open_session
from model_registry.inputs import inputs_of
from model_registry.runtime import at_leads
from stream_ops.windows import WINDOW_STEPS, blank_windows

STEP, LEADS = timedelta(hours=6), 12


class Station:
    def __init__(self):
        self.median, self.spread = stats.RollingQuantile(0.5, 24), stats.RollingIQR(window_size=24)
        self.change = drift.PageHinkley()
        self.recent = deque(maxlen=WINDOW_STEPS)
        self.last_mm = None

    def clean(self, raw_mm):
        """A move far outside the recent ones is a spike, unless the series has changed."""
        move_mm = 0.0 if self.last_mm is None else raw_mm - self.last_mm
        for watcher in (self.median, self.spread, self.change):
            watcher.update(move_mm)
        is_spike = abs(move_mm - self.median.get()) > 6 * self.spread.get() + 1
        if is_spike and not self.change.drift_detected:
            raw_mm = self.last_mm + self.median.get()
        self.last_mm = raw_mm
        return raw_mm

    def window(self):
        times, *columns = zip(*self.recent, strict=True)
        table = pd.DataFrame(np.transpose(columns), pd.DatetimeIndex(times))
        return table.resample(STEP).mean().interpolate().to_numpy()[-WINDOW_STEPS:]


class PlainPipeline:
    def __init__(self):
        self._session = open_session(starter().graph("constant"), CPU)
        self._names = [each.name for each in self._session.get_inputs()]
        self._windows = blank_windows(STEP.total_seconds(), 1)
        self._stations = defaultdict(Station)
        self._forecast(np.zeros((2, 2)), 0.1)  # Loads the compiled features.

    def run(self, file, out):
        """Write cleaned readings and forecasts, and return how many readings there were."""
        with (
            file.open() as given,
            (out / "readings.csv").open("w") as cleaned_file,
            (out / "forecasts.csv").open("w") as forecast_file,
        ):
            cleaned, forecasts, count = csv.writer(cleaned_file), csv.writer(forecast_file), 0
            for row in csv.DictReader(given):
                if not row["displacement_mm"]:
                    continue
                place, time = (row["site"], row["station"]), datetime.fromisoformat(row["time"])
                station = self._stations[place]
                clean_mm = station.clean(float(row["displacement_mm"]))
                station.recent.append((time, clean_mm, float(row["rainfall_mm"] or "nan")))
                cleaned.writerow([*place, row["time"], row["displacement_mm"], clean_mm])
                quantiles_mm = self._forecast(station.window(), station.spread.get())
                forecasts.writerows(
                    [*place, row["time"], time + lead * STEP, *quantiles]
                    for lead, quantiles in enumerate(quantiles_mm.round(3).tolist(), start=1)
                )
                count += 1
        return count

    def _forecast(self, grid, noise_mm):
        window, base_mm = self._windows.rows[0], grid[-1, 0]
        window["displacement_mm"] = window["rain_mm"] = np.nan
        window["displacement_mm"][-len(grid) :] = grid[:, 0] - base_mm
        window["rain_mm"][-len(grid) :], window["noise_mm"] = grid[:, 1], noise_mm
        at_knots = self._session.run(None, inputs_of(self._windows, self._names))[0]
        return base_mm + at_leads(at_knots, LEADS)[0]
