"""The rain of each charted site, added up over longer intervals where the record is too long."""

import numpy as np
import polars as pl

from daemon.report.budget import share_rows
from daemon.report.packing import Section, by_column, section
from daemon.report.pieces import Pieces, Table, each_piece, gathered
from daemon.report.ranking import Ranking, assign_parts

MAX_ROWS = 250_000

_MINUTES = [1, 10, 60, 6 * 60, *(days * 24 * 60 for days in (1, 2, 7, 14, 30, 91, 365))]
_ROUND_INTERVALS_MS = np.array(_MINUTES) * 60_000


def rain_section(drivers: Table, ranking: Ranking, most: int | None = None) -> Section:
    rain = each_piece(drivers, lambda piece: _measured(piece, ranking))
    intervals = _intervals(rain, ranking, most or MAX_ROWS)
    time, interval = pl.col("time"), pl.col("interval_ms")
    interval_end = (time + interval - 1) // interval * interval

    def by_interval(piece: pl.DataFrame) -> pl.DataFrame:
        piece = piece.join(intervals, on="part", maintain_order="left")
        return _totals(
            piece.with_columns(time=pl.when("summed").then(interval_end).otherwise(time))
        )

    totals = _totals(gathered(rain, by_interval)).with_columns(pl.col("rainfall_mm").round(2))
    return section(by_column(totals, ["part"], ["rainfall_mm"], ["interval_ms", "summed"]))


def _measured(drivers: pl.DataFrame, ranking: Ranking) -> pl.DataFrame:
    """Missing rain is left out, not counted as zero."""
    measured = drivers.select("site", "time", "rainfall_mm").drop_nulls()
    return assign_parts(measured, ranking.sites).sort("part", "time")


def _totals(rain: pl.DataFrame) -> pl.DataFrame:
    return rain.group_by("part", "time", maintain_order=True).agg(
        pl.col("rainfall_mm").sum(), pl.col("interval_ms", "summed").first()
    )


def _intervals(rain: Pieces, ranking: Ranking, most: int) -> pl.DataFrame:
    """For each site, the gauge's own interval, or the shortest round one that fits the page."""
    time = pl.col("time")
    of_piece = {
        "rows": pl.len(),
        "start": time.min(),
        "end": time.max(),
        "own": time.diff().median(),
    }
    gauges = (
        gathered(rain, lambda piece: piece.group_by("part").agg(**of_piece))
        .group_by("part")
        .agg(
            pl.col("rows").cast(pl.Int64).sum(),
            pl.col("own").median(),
            span=pl.col("end").max() - pl.col("start").min(),
        )
    )
    rows = gauges["rows"].to_numpy()
    allowed = share_rows(rows, gauges["part"].to_numpy(), ranking.favoured, most)
    fitting = np.searchsorted(_ROUND_INTERVALS_MS[:-1], gauges["span"].to_numpy() / allowed)
    return gauges.with_columns(summed=rows > allowed, round=_ROUND_INTERVALS_MS[fitting]).select(
        "part",
        "summed",
        interval_ms=pl.when("summed").then("round").otherwise(pl.col("own").cast(pl.Int64)),
    )
