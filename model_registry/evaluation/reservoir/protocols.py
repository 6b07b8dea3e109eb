"""Two ways to pose a station's forecasts: the paper's, which looks ahead, and the product's."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from model_registry.evaluation.reservoir.cases import Case
from model_registry.training.reservoir.examples import examples_until
from model_registry.training.reservoir.pairing import Pairing, Periodic, causal_sample
from model_registry.training.reservoir.selection import Sample, sample_of
from stream_ops.compiled import Array
from stream_ops.monthly.factors import SEQUENCE_MONTHS, candidate_factors, factors_of
from stream_ops.monthly.trend import hodrick_prescott, smoothed_ahead

_RUNS_AT_ONCE = 100


class Problem(NamedTuple):
    """All but the sample are for the months tested."""

    sample: Sample
    factors: Array
    trend_mm: Array
    """As forecast."""
    unit_mm: Array | float

    def forecasts_mm(self, pairing: Pairing, runs: int, seed: int) -> Array:
        """[runs, months]: cumulative displacement."""
        periodic = [
            Periodic(pairing, self.sample, min(runs - done, _RUNS_AT_ONCE), seed + done).runs(
                self.factors
            )
            for done in range(0, runs, _RUNS_AT_ONCE)
        ]
        return np.asarray(self.trend_mm + self.unit_mm * np.concatenate(periodic)[..., 0])


def whole_trend_mm(case: Case) -> Array:
    return np.asarray(hodrick_prescott(case.displacement_mm[None])[0])


def as_in_the_paper(case: Case) -> Problem:
    """The filter sees the whole record, and the factors hold the month's own rain and level."""
    trend_mm = whole_trend_mm(case)
    # Forwards, because a grey relational grade changes with the sign of a series.
    way = -1.0 if trend_mm[-1] < trend_mm[0] else 1.0
    periodic_mm = way * (case.displacement_mm - trend_mm)
    factors = candidate_factors(case.level_m[None], case.rain_mm[None], periodic_mm[None])[0]
    padded = np.pad(factors, ((SEQUENCE_MONTHS - 1, 0), (0, 0)), constant_values=np.nan)
    sequences = sliding_window_view(padded, SEQUENCE_MONTHS, 0).transpose(0, 2, 1)
    past = np.flatnonzero(case.time <= case.split_s)
    ahead_mm = [smoothed_ahead(trend_mm[None, :month], np.ones(1)) for month in case.tested]
    sample = sample_of(sequences[past], periodic_mm[past, None], past)
    return Problem(sample, sequences[case.tested], np.ravel(ahead_mm), way)


def as_served(case: Case) -> Problem:
    """From the daemon's own windows."""
    sample = causal_sample(examples_until(case.windows, case.split_s, leads=1))
    inputs = factors_of(case.origins)
    trend_mm = case.origins.rows["base_mm"] + inputs.trend_mm[:, 0]
    return Problem(sample, inputs.factors, trend_mm, inputs.periodic_unit_mm[:, 0])


class Protocol(NamedTuple):
    label: str
    meaning: str
    pose: Callable[[Case], Problem]


PROTOCOLS = {
    "paper": Protocol(
        "the paper's protocol, which looks ahead",
        "The filter runs over the whole record, test months included, and the factors hold the "
        "rain and level of the month forecast. No forecast made at the time could do this.",
        as_in_the_paper,
    ),
    "causal": Protocol(
        "causal",
        "Each forecast filters only the 60 months up to its origin, and takes the coming month's "
        "rain and level as what earlier years brought. This is how models are served.",
        as_served,
    ),
}
