"""The four periods of a history, in time order. No outcome reaches from one into the next."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from model_registry.training.history import History, iso
from stream_ops.errors import UserError
from stream_ops.grid import Span

SHARES = (0.55, 0.70, 0.85)
"""Of the origins, up to the end of each period but the last."""
FEWEST_ORIGINS = 30


class Ends(NamedTuple):
    fitting_s: float
    tuning_s: float
    choosing_s: float
    """What follows is for validation."""


def ends_of(history: History, step: Span, leads: int) -> Ends:
    if not len(history):
        raise UserError(
            f"too few data to train: no station gave a forecast origin at a step of {step}. "
            "Check --until, and that --step is no finer than the readings: daily ones need "
            "--step 1d, and monthly ones --step 1mo"
        )
    times = history.windows.rows["time"]
    ends = Ends(*np.quantile(times, SHARES, method="lower").tolist())
    periods = (history.period(*each) for each in pairwise([-np.inf, *ends, np.inf]))
    counts = [int(np.isfinite(period.outcomes_mm([leads])).sum()) for period in periods]
    if min(counts) < FEWEST_ORIGINS:
        raise UserError(
            f"too few data to train: from {iso(times.min())} to {iso(times.max())} at a step of "
            f"{step}, the periods for fitting, tuning, choosing and validating have "
            f"{', '.join(map(str, counts))} origins with a reading at the horizon, and each needs "
            f"{FEWEST_ORIGINS}. What serves now goes on until there are more"
        )
    return ends
