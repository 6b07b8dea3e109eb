"""Choosing among the twelve factors, with the reservoir paper's thresholds (section 3.2.2)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from model_registry.training.reservoir.mic import mic
from stream_ops.compiled import Array
from stream_ops.monthly.factors import FACTORS, TRIGGERS

SELECTIONS = ("MIC-PACF", "GRA-PACF", "None")
LEAST_MIC, LEAST_GRADE = 0.3, 0.6
RAW = ("a1", "a6", "a10")
"""The series themselves, which is the paper's meaning of no selection."""

_RESOLUTION = 0.5  # The customary distinguishing coefficient of grey relational analysis.
_MOST_MIC_ROWS = 400


@dataclass(frozen=True)
class Sample:
    """Training months: all that selection, scaling and fitting may see."""

    factors: Array
    """[n, SEQUENCE_MONTHS, 12]"""
    periodic: Array
    """[n, knots]. Selection goes by the first, which is always known."""
    month: Array
    """A number that rises with time. Stations of one site share their months."""

    @cached_property
    def mics(self) -> Array:
        every = len(self.periodic) // _MOST_MIC_ROWS + 1
        return np.array([mic(x[::every], y[::every]) if len(x) else 0 for x, y in self._pairs()])

    @cached_property
    def grades(self) -> Array:
        """Deng's grey relational grade of each trigger, on series scaled from 0 to 1."""
        gaps = [np.abs(_unit_range(x) - _unit_range(y)) for x, y in self._pairs()]
        every = np.concatenate(gaps)
        least, reach = every.min(initial=1), _RESOLUTION * every.max(initial=1e-9)
        return np.array([np.mean((least + reach) / (g + reach)) if len(g) else 0 for g in gaps])

    @cached_property
    def pacf(self) -> Array:
        """At lags 1 to 3: the correlation that is left when the shorter lags are regressed out."""
        series = np.column_stack([self.periodic[:, 0], self.factors[:, -1, TRIGGERS:]])
        series = series - series.mean(axis=0)
        partial = []
        for lag in range(1, series.shape[1]):
            ends, between = series[:, [0, lag]], series[:, 1:lag]
            now, then = (ends - between @ np.linalg.lstsq(between, ends)[0]).T
            partial.append(now @ then / (np.linalg.norm(now) * np.linalg.norm(then) + 1e-12))
        return np.array(partial)

    @property
    def least_pacf(self) -> float:
        # By months, because a second station on one slope is hardly a second sample.
        return float(1.96 / np.sqrt(len(np.unique(self.month))))

    def selected(self, selection: str) -> tuple[str, ...]:
        """Never nothing: if no factor passes, last month's displacement stands alone."""
        if selection == "None":
            return RAW
        triggers = self.mics >= LEAST_MIC if selection == "MIC-PACF" else self.grades >= LEAST_GRADE
        passed = [*triggers, *(np.abs(self.pacf) >= self.least_pacf)]
        return tuple(name for name, is_in in zip(FACTORS, passed, strict=True) if is_in) or ("a10",)

    def _pairs(self) -> list[tuple[Array, Array]]:
        """Each trigger with the displacement, where it is known. Empty if it never varies."""
        pairs = []
        for trigger in self.factors[:, -1, :TRIGGERS].T:
            known = np.isfinite(trigger)
            known &= len(np.unique(trigger[known])) > 1
            pairs.append((trigger[known], self.periodic[known, 0]))
        return pairs


def sample_of(factors: Array, periodic: Array, month: Array) -> Sample:
    """Of the months whose displacement is known, with that of the three before."""
    known = np.isfinite(periodic[:, 0]) & np.isfinite(factors[:, -1, TRIGGERS:]).all(axis=1)
    return Sample(factors[known].astype(np.float64), periodic[known], month[known])


def _unit_range(series: Array) -> Array:
    return np.asarray((series - series.min()) / (np.ptp(series) or 1)) if len(series) else series
