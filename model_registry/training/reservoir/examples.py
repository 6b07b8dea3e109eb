"""A site's monthly history as examples, with no faulty reading among the outcomes."""

from dataclasses import replace

import numpy as np

from model_registry.evaluation.truth import without_false_jumps
from model_registry.training.family import Examples
from model_registry.training.history import History, collect
from model_registry.training.preparation import examples_of
from stream_ops.compiled import Array
from stream_ops.monthly.months import YEAR, months_of
from stream_ops.windows import Windows

HALF_LIFE_MONTHS = 36
"""Of an example's weight. A bank settles in the years after first filling."""


def by_site(windows: Windows) -> dict[str, Windows]:
    sites = windows.rows["site"]
    return {windows.sites[site]: windows.take(sites == site) for site in np.unique(sites)}


def sound_history(windows: Windows, until_s: float = np.inf) -> History:
    """Every origin up to a time, and the readings up to it that are not spikes."""
    known = windows.take(windows.rows["time"] <= until_s)
    is_credible = (known.rows["jump_mm"] == 0) | (months_of(known).start_mm[:, 0] > 0)
    credible = collect([known.take(is_credible)], known.step_s, len(known.rows), seed=0)
    return History(known, without_false_jumps(credible).readings)


def examples_until(windows: Windows, until_s: float = np.inf, leads: int = YEAR) -> Examples:
    return examples_of(sound_history(windows, until_s), leads)


def joined(first: Examples, second: Examples) -> Examples:
    """For the monthly models, which read no weekly curves."""
    rows = np.concatenate([first.windows.rows, second.windows.rows], dtype=first.windows.rows.dtype)
    parts = (np.concatenate(pair) for pair in zip(first[1:], second[1:], strict=True))
    return Examples(replace(first.windows, rows=rows), *parts)


def month_weights(windows: Windows) -> Array:
    """A recent month weighs 1, shared among its stations."""
    rows = windows.rows
    _, month, stations = np.unique(rows["cell"], return_inverse=True, return_counts=True)
    recency = 0.5 ** ((rows["cell"].max() - rows["cell"]) / HALF_LIFE_MONTHS)
    return np.asarray(recency / stations[month])
