"""Every forecaster's errors at every station, and their averages over sites."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from model_registry.evaluation.metrics import mae, merdp, rmse
from model_registry.evaluation.rainfall.forecasters import NO_MOVEMENT, Forecaster
from stream_ops.compiled import Array

MEASURES = {"rmse_mm": "RMSE", "merdp_mm": "MERDP"}
NEGLIGIBLE_MM = 0.01
"""Below any instrument's resolution. Ratios count a smaller error as this much."""

_SCORE = {
    **dict.fromkeys(("model", "training", "lead"), pl.String),
    "origins": pl.Int64,
    **dict.fromkeys((*MEASURES, "mae_mm", "coverage"), pl.Float64),
}


@dataclass(frozen=True)
class Outcomes:
    """The origins after the split, and what followed each."""

    origins: pl.DataFrame
    """site, station, group and time_s."""
    leads: dict[str, int]
    """Steps ahead, by a name such as `2d`."""
    moved_mm: Array
    """[origins, leads], since the origin's reading. NaN where there was no reading."""


Forecasts = dict[Forecaster, Array]
"""p10, p50 and p90 of `moved_mm`, as [origins, leads, 3]. NaN where a forecaster gave none."""


def scores_by(keys: Sequence[pl.Expr], outcomes: Outcomes, forecasts: Forecasts) -> pl.DataFrame:
    """A row for each forecaster and lead, at each station and each value of `keys`."""
    units = (
        outcomes.origins.with_row_index()
        .group_by("site", "station", "group", *keys, maintain_order=True)
        .agg("index")
    )
    rows = []
    for *unit, listed in units.iter_rows():
        index = np.array(listed)
        moved_mm = outcomes.moved_mm[index]
        for forecaster, quantiles_mm in forecasts.items():
            own_mm = quantiles_mm[index]
            for column, lead in enumerate(outcomes.leads):
                if measured := _measure(moved_mm[:, column], own_mm[:, column]):
                    rows.append((*unit, *forecaster, lead, *measured))
    return pl.DataFrame(rows, {**units.drop("index").schema, **_SCORE}, orient="row")


def _measure(moved_mm: Array, quantiles_mm: Array) -> tuple[float | None, ...]:
    known = np.isfinite(moved_mm + quantiles_mm[:, 1])
    if not known.any():
        return ()
    moved_mm, (low, middle, high) = moved_mm[known], quantiles_mm[known].T
    coverage = float(np.mean((low <= moved_mm) & (moved_mm <= high)))
    errors = (measure(moved_mm, middle) for measure in (rmse, merdp, mae))
    return (len(moved_mm), *errors, coverage if np.isfinite(low).all() else None)


def site_means(scores: pl.DataFrame, forecasters: Sequence[Forecaster]) -> pl.DataFrame:
    """Stations averaged by site, at the sites where every one of `forecasters` has a score."""
    unit = [name for name in ("site", "spell", "lead") if name in scores.columns]
    chosen = pl.DataFrame(forecasters, dict.fromkeys(Forecaster._fields, pl.String), orient="row")
    return (
        chosen.join(scores, Forecaster._fields, maintain_order="left_right")
        .group_by(*Forecaster._fields, *unit, maintain_order=True)
        .agg(pl.col(*MEASURES).mean())
        .filter(pl.len().over(unit) == len(forecasters))
    )


def averages(scores: pl.DataFrame, forecasters: Sequence[Forecaster]) -> pl.DataFrame:
    """The mean over sites, as in the paper, and the geometric mean of the ratio to no movement.

    A few fast slopes decide the first. Every site counts alike in the second.
    """
    means = site_means(scores, forecasters)
    still = site_means(scores, [NO_MOVEMENT]).drop(Forecaster._fields)
    return (
        means.join(still, ["site", "lead"], suffix="_still", maintain_order="left")
        .group_by(*Forecaster._fields, "lead", maintain_order=True)
        .agg(
            pl.len().alias("sites"),
            pl.col(*MEASURES).mean(),
            *(typical_ratio(name, f"{name}_still").alias(ratio_of(name)) for name in MEASURES),
        )
    )


def ratio_of(measure: str) -> str:
    return measure.replace("_mm", "_ratio")


def typical_ratio(ours: str, theirs: str) -> pl.Expr:
    ratio = pl.col(ours).clip(NEGLIGIBLE_MM) / pl.col(theirs).clip(NEGLIGIBLE_MM)
    return ratio.log().mean().exp()
