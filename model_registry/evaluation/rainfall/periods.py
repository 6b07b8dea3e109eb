"""One split in time: what models learn from, and what they are scored on."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from model_registry.evaluation.rainfall.scoring import Outcomes
from model_registry.evaluation.truth import without_false_jumps
from model_registry.training.denoising import Denoiser
from model_registry.training.family import Examples
from model_registry.training.history import History, iso, take
from model_registry.training.preparation import prepare
from stream_ops.compiled import Array
from stream_ops.errors import UserError
from stream_ops.grid import Span
from stream_ops.grouping import GROUPS, groups_of
from stream_ops.units import DAY
from stream_ops.windows import KNOT_LEADS, Windows

SHARE_BEFORE_SPLIT = 0.7
SHARE_HELD_OUT = 0.2
"""Of each site's origins before the split, the latest. They serve for tuning and stopping."""
FEWEST_TRAINING, FEWEST_HELD_OUT, FEWEST_SCORED = 60, 15, 15


@dataclass(frozen=True)
class Periods:
    split_s: float
    training: Examples
    held_out: Examples
    centroids: Array
    scored: Windows
    groups: Array
    """Of each scored origin, as the daemon would have assigned it then."""
    outcomes: Outcomes


def periods_of(
    history: History, step: Span, leads: int, split_s: float | None, denoiser: Denoiser | None
) -> Periods:
    times = history.windows.rows["time"]
    if split_s is None:
        split_s = float(np.quantile(times, SHARE_BEFORE_SPLIT, method="lower"))
    if not times.min() < split_s < times.max():
        raise UserError(
            f"the split at {iso(split_s)} leaves nothing on one side: the readings run from "
            f"{iso(times.min())} to {iso(times.max())}"
        )
    named = reported_leads(step, leads)
    later = without_false_jumps(history.period(split_s, np.inf))
    # From the origin's own reading. Were it from `base_mm`, a jump already seen would count as
    # movement to come, and flatter every model against the baselines.
    moved_mm = later.outcomes_mm(list(named.values())) - later.outcomes_mm([0])
    has_outcome = np.flatnonzero(np.isfinite(moved_mm).any(axis=1))
    earlier, _, centroids = prepare(history, leads, split_s, split_s, denoiser)
    training, held_out = _part(earlier)
    counts = len(training.weights), len(held_out.weights), np.isfinite(moved_mm).sum(axis=0).min()
    if np.less(counts, (FEWEST_TRAINING, FEWEST_HELD_OUT, FEWEST_SCORED)).any():
        raise UserError(
            f"too few data to evaluate: at a step of {step} with the split at {iso(split_s)}, "
            f"there are {counts[0]} origins to fit, {counts[1]} to tune and {counts[2]} to score "
            f"at every lead, and {FEWEST_TRAINING}, {FEWEST_HELD_OUT} and {FEWEST_SCORED} are "
            "needed. Give a longer record, another --split or a shorter --horizon"
        )
    scored = take(later.windows, has_outcome)
    groups = groups_of(scored, centroids)
    outcomes = Outcomes(_origins(scored, groups), named, moved_mm[has_outcome])
    return Periods(split_s, training, held_out, centroids, scored, groups, outcomes)


def reported_leads(step: Span, leads: int) -> dict[str, int]:
    """One, two and three days and the horizon where the grid has them; else its thirds."""
    day = DAY / step.seconds
    if day >= 1 and leads >= 3 * day:
        chosen = {int(day), int(2 * day), int(3 * day), leads}
    else:
        chosen = {-(-leads * third // 3) for third in (1, 2, 3)}
    return {str(Span(lead * step.seconds, lead * step.months)): lead for lead in sorted(chosen)}


def _part(examples: Examples) -> tuple[Examples, Examples]:
    """By site, so that one installed shortly before the split has some of both."""
    rows = examples.windows.rows
    cells = pl.DataFrame({name: rows[name].copy() for name in ("site", "cell")})
    last = pl.col("cell").quantile(1 - SHARE_HELD_OUT, "lower").over("site")
    past_last = cells.select(pl.col("cell") - last).to_series().to_numpy()
    held_out = examples.take(past_last > 0)
    # No outcome that is fitted lies in the held-out period.
    training = examples.take(past_last + KNOT_LEADS[examples.knots - 1] <= 0)
    return training, held_out._replace(targets_mm=held_out.outcomes_mm)


def _origins(windows: Windows, groups: Array) -> pl.DataFrame:
    """A station is reported under the group that it was in for longest."""
    rows = windows.rows
    origins = pl.DataFrame(
        {
            "site": pl.Series(windows.sites).gather(rows["site"].copy()),
            "station": pl.Series([name for _, name in windows.stations]).gather(
                rows["station"].copy()
            ),
            "group": pl.Series(GROUPS).gather(groups),
            "time_s": rows["time"].copy(),
        }
    )
    return origins.with_columns(pl.col("group").mode().max().over("site", "station"))
