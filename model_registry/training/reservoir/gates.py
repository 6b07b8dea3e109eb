"""Whether a site's new monthly model may be published, by its walk through the last years."""

from typing import NamedTuple

import numpy as np

from model_registry.bundle import Bundle, starter
from model_registry.training.comparison import Comparison, compare
from model_registry.training.family import Examples
from model_registry.training.history import iso
from model_registry.training.scores import served_mm
from model_registry.training.validation import Validation, validate
from model_registry.trial import shortfall
from stream_ops.compiled import Array
from stream_ops.windows import KNOT_LEADS

FEWEST_NEW_MONTHS = 3
MOST_SETBACK = 1.1
"""Against the live model, which may have learnt from more months than the walk had."""


class Standing(NamedTuple):
    starter: Validation
    live_version: str | None
    new_months: int
    """Those that the live model has not learnt from."""
    live: Comparison | None

    @property
    def objection(self) -> str | None:
        """There is no test for luck, which one or two wet seasons would hardly ever pass."""
        if lack := shortfall(self.starter.serving.pinball, self.starter.serving.mae):
            return f"against the starter, {lack}"
        if self.starter.extrapolation.mae >= 1:
            return "the mean error must be below that of simple extrapolation"
        if self.live_version and self.live is None:
            return (
                f"{self.live_version} has seen all but {self.new_months} of these months, and "
                f"a new model needs {FEWEST_NEW_MONTHS} to be compared on"
            )
        if self.live and self.live.overall > MOST_SETBACK:
            return (
                f"on the {self.new_months} months that {self.live_version} has not seen, the error "
                f"was {self.live.overall:.2f} times as high as its"
            )
        return None


def standing_of(truth: Examples, ours_mm: Array, serving: Bundle) -> Standing:
    knots = KNOT_LEADS[: truth.knots]
    against_starter = validate(truth, ours_mm, served_mm(starter(), truth.windows, knots))
    if serving is starter():
        return Standing(against_starter, None, 0, None)
    times = truth.windows.rows["time"]
    is_new = np.array([iso(time) >= serving.manifest.data.last for time in times])
    new, new_months, live = truth.take(is_new), len(np.unique(times[is_new])), None
    if new_months >= FEWEST_NEW_MONTHS:
        live = compare(new, ours_mm[is_new], served_mm(serving, new.windows, knots))
    return Standing(against_starter, serving.version, new_months, live)
