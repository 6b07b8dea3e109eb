"""What each group's TFT attends to, and which of its inputs it selects (the paper's section 5)."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from model_registry.explanation import EVEN_ATTENTION, explain_windows
from model_registry.training.family import Fitted
from stream_ops.attributes import ATTRIBUTES
from stream_ops.compiled import Array
from stream_ops.grouping import GROUPS
from stream_ops.units import DAY
from stream_ops.windows import WINDOW_STEPS, Windows

STATIC, PAST = "static", "past"
_MOST_ORIGINS = 2000


class Interpretation(NamedTuple):
    attention: pl.DataFrame
    """group, days_before, share, and times_even: 1 if every row of the input had the same."""
    importance: pl.DataFrame
    """group, kind, variable, weight. The weights of a group and kind sum to 1."""


def interpret(
    models: Mapping[str, Fitted], windows: Windows, groups: Array, has_attributes: bool
) -> Interpretation:
    """Averaged over the origins of each group in `models`."""
    days_before = np.arange(WINDOW_STEPS)[::-1] * windows.step_s / DAY
    attention, importance = [], []
    for group, fitted in models.items():
        members = np.flatnonzero(groups == GROUPS.index(group))
        sample = windows.take(members[:: len(members) // _MOST_ORIGINS + 1])
        explained = explain_windows(fitted.export(sample), sample)
        shares = explained.attention.mean(axis=0, dtype=float)
        # Older steps are read several to a row, which alone would make attention fall with age.
        times_even = shares / EVEN_ATTENTION
        attention += [(group, *step) for step in zip(days_before, shares, times_even, strict=True)]
        kinds = {PAST: explained.past}
        if has_attributes:
            kinds[STATIC] = {name: explained.static[name] for name in ATTRIBUTES}
        for kind, weights in kinds.items():
            means = {name: float(each.mean()) for name, each in weights.items()}
            total = sum(means.values())
            importance += [(group, kind, name, mean / total) for name, mean in means.items()]
    return Interpretation(
        pl.DataFrame(attention, ["group", "days_before", "share", "times_even"], orient="row"),
        pl.DataFrame(importance, ["group", "kind", "variable", "weight"], orient="row"),
    )
