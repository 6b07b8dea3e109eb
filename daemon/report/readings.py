"""The displacement readings of each charted station, thinned to fit the page."""

import polars as pl

from daemon.report.packing import Section, by_column, section
from daemon.report.pieces import Table, each_piece
from daemon.report.ranking import Ranking, assign_parts
from daemon.report.tables import LEVEL
from daemon.report.thinning import Thinning, thinned

MAX_ROWS = 400_000

_DISPLACEMENTS = ["raw_mm", "clean_mm", "offset_mm"]
_VELOCITY = "velocity_mm_per_day"
_OUT_OF_TURN = ["late", "too_late", "spike", "duplicate", "conflict"]


def readings_section(readings: Table, ranking: Ranking, most: int | None = None) -> Section:
    pieces = each_piece(
        readings, lambda piece: assign_parts(piece, ranking.stations).with_columns(series="part")
    )
    kept = thinned(pieces, ranking.favoured, most or MAX_ROWS, _choose).with_columns(
        pl.col(_DISPLACEMENTS).round(3),
        pl.col(_VELOCITY).round_sig_figs(4),
        pl.col("level").forward_fill().over("part").fill_null("green"),
    )
    columns = [*_DISPLACEMENTS, _VELOCITY, "flag", "level", "failure_time", "after_gap"]
    return section(by_column(kept, ["part"], columns, ["total"]))


def _choose(table: pl.DataFrame) -> pl.DataFrame:
    # A late reading carries the state of when it arrived, which would be drawn back in its past.
    in_turn = ~pl.col("flag").is_in(_OUT_OF_TURN)
    table = table.with_columns(
        pl.when(in_turn).then(pl.col(_VELOCITY, "failure_time")),
        pl.when(in_turn).then("level").forward_fill().over("part").cast(LEVEL),
    )
    flagged = pl.col("flag") != "ok"
    level = pl.col("level").to_physical()

    thinning = Thinning(table, rows_per_run=8)
    thinning.keep_extremes(pl.col("clean_mm"))
    thinning.keep_extremes(pl.col("raw_mm"))
    thinning.keep_peaks(pl.col(_VELOCITY).abs())
    thinning.keep_peaks(level)
    thinning.keep_events(pl.when(flagged).then("flag"), share=1 / 3)
    thinning.keep_events(pl.when(level != level.shift()).then(level), share=1 / 3)
    # The time of failure is judged from the last readings.
    thinning.keep_latest(share=1 / 8)
    return thinning.kept(valid=pl.col("clean_mm").is_not_null())
