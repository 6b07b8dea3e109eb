"""Reservoir levels and other channels, such as piezometers, thinned to fit the page."""

from collections.abc import Iterator
from itertools import chain

import msgspec
import polars as pl

from daemon.report.packing import Section, by_column
from daemon.report.pieces import Table, each_piece, gathered
from daemon.report.ranking import Ranking, assign_parts
from daemon.report.thinning import Thinning, thinned

MAX_ROWS = 200_000
MAX_CHANNELS_PER_PART = 12

_RESERVOIR = "reservoir_level_m"


def channels_section(
    drivers: Table,
    channels: Table,
    summary: pl.DataFrame,
    ranking: Ranking,
    most: int | None = None,
) -> Section:
    reservoirs = each_piece(drivers, lambda piece: _reservoirs(piece, ranking))
    others = each_piece(channels, lambda piece: _others(piece, summary, ranking))

    def pieces() -> Iterator[pl.DataFrame]:
        return chain(reservoirs(), others())

    names = (
        gathered(pieces, lambda piece: piece.select("part", "channel").unique())
        .unique()
        .sort("part", pl.col("channel") != _RESERVOIR, "channel")
        .with_columns(channels=pl.len().over("part"))
        .filter(pl.int_range(pl.len()).over("part") < MAX_CHANNELS_PER_PART)
        .with_row_index("series")
    )
    numbered = each_piece(
        pieces, lambda piece: piece.join(names, on=["part", "channel"], maintain_order="left")
    )
    kept = thinned(numbered, ranking.favoured, most or MAX_ROWS, _choose)
    kept = kept.sort("series", maintain_order=True).with_columns(pl.col("value").round_sig_figs(7))

    series = by_column(
        kept, ["part", "channels", "series"], ["value", "after_gap"], ["channel", "total"]
    )
    parts = series.group_by("part").agg("json", pl.col("channels").first())
    return {
        part: msgspec.Raw(f'{{"total":{total},"shown":[{",".join(shown)}]}}')
        for part, shown, total in parts.iter_rows()
    }


def _choose(table: pl.DataFrame) -> pl.DataFrame:
    thinning = Thinning(table.sort("series", "time"), rows_per_run=2)
    thinning.keep_extremes(pl.col("value"))
    return thinning.kept(valid=pl.lit(True))


def _reservoirs(drivers: pl.DataFrame, ranking: Ranking) -> pl.DataFrame:
    levels = drivers.select("site", "time", channel=pl.lit(_RESERVOIR), value=_RESERVOIR)
    return assign_parts(levels.drop_nulls("value"), ranking.sites)


def _others(channels: pl.DataFrame, summary: pl.DataFrame, ranking: Ranking) -> pl.DataFrame:
    """A channel goes with its station, or with its site if no displacement is measured there."""
    channels = channels.drop_nulls("value").with_row_index("row")
    of_sites = channels.join(summary, on=["site", "station"], how="anti").select(
        "row",
        "site",
        "time",
        channel=pl.concat_str("station", "channel", separator=": ", ignore_nulls=True),
        value="value",
    )
    both = [assign_parts(of_sites, ranking.sites), assign_parts(channels, ranking.stations)]
    return pl.concat(both).sort("row").drop("row")
