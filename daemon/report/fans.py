"""The forecast fans of each charted station. The latest is always kept."""

import polars as pl

from daemon.report.budget import share_rows
from daemon.report.packing import Section, by_column, section
from daemon.report.pieces import Table, gathered
from daemon.report.ranking import Ranking, assign_parts

MAX_ROWS = 120_000
MAX_LEADS = 72

_QUANTILES = ["p10_mm", "p50_mm", "p90_mm"]


def fans_section(forecasts: Table, ranking: Ranking) -> Section:
    table = gathered(forecasts, lambda piece: assign_parts(piece, ranking.stations))
    table = table.drop_nulls(_QUANTILES)
    fans = (
        table.group_by("part", "origin")
        .agg(leads=pl.len().cast(pl.Int64))
        .sort("part", "origin")
        .with_columns(total=pl.len().over("part"))
    )
    wanted = fans.group_by("part").agg(rows=pl.col("leads").clip(upper_bound=MAX_LEADS).sum())
    rows = wanted["rows"].to_numpy()
    allowed = share_rows(rows, wanted["part"].to_numpy(), ranking.favoured, MAX_ROWS)
    fans = fans.join(
        wanted.with_columns(excess=rows / allowed), on="part", maintain_order="left"
    ).filter(_evenly_from_last(pl.col("excess"), "part"))

    kept = (
        table.join(fans, on=["part", "origin"])
        .sort("part", "origin", "time")
        .filter(_evenly_from_last(pl.col("leads") / MAX_LEADS, "part", "origin"))
        .with_columns(pl.col(_QUANTILES).round(3))
    )
    return section(by_column(kept, ["part"], ["origin", *_QUANTILES, "model"], ["total"]))


def _evenly_from_last(excess: pl.Expr, *group: str) -> pl.Expr:
    """True for the last row of each group and for about one in `excess` before it."""
    return (pl.len() - 1 - pl.int_range(pl.len())).over(group) % excess.ceil() == 0
