"""Choose the rows of long series that a plot cannot do without."""

from collections.abc import Callable, Collection

import numpy as np
import numpy.typing as npt
import polars as pl

from daemon.report.budget import Counts, share_rows
from daemon.report.pieces import Pieces, gathered

Mask = npt.NDArray[np.bool_]

# An interval this many times longer than those around it is a gap, and no line is drawn across it.
_GAP_INTERVALS = 5
_NEIGHBOURING_INTERVALS = 9


def thinned(
    pieces: Pieces,
    favoured: Collection[int],
    budget: int,
    choose: Callable[[pl.DataFrame], pl.DataFrame],
) -> pl.DataFrame:
    """The rows that `choose` keeps of each `series`, in the order in which they came.

    Each has its `number` in its series, that series' `total` and its share of `budget`, `allowed`.
    """
    shares = (
        gathered(pieces, lambda piece: piece.group_by("series", "part").agg(total=pl.len()))
        .group_by("series", "part")
        .agg(pl.col("total").cast(pl.Int64).sum())
    )
    allowed = share_rows(shares["total"].to_numpy(), shares["part"].to_numpy(), favoured, budget)
    shares = shares.select("series", "total", allowed=allowed)
    seen = np.zeros(shares["series"].to_numpy().max(initial=0) + 1, np.int64)
    kept, last = list[pl.DataFrame](), list[pl.DataFrame]()
    for piece in pieces():
        series = piece["series"].to_numpy()
        piece = piece.join(shares, on="series", maintain_order="left").with_columns(
            number=pl.int_range(pl.len()).over("series") + seen[series], is_new=True
        )
        seen += np.bincount(series, minlength=len(seen))
        table = pl.concat([*last, piece]).sort("series", maintain_order=True)
        kept.append(choose(table).filter("is_new"))
        # It comes again with the next piece, so that a gap between the two is found.
        last = [piece.tail(1).with_columns(is_new=False)]
    return pl.concat(kept)


class Thinning:
    """Marks rows to keep in a table from `thinned`, all its series at once.

    A series that fits its share is kept whole. The others are cut into runs of equally many rows,
    not of equal time, so a spell of fast logging keeps its share of the detail.
    """

    def __init__(self, table: pl.DataFrame, rows_per_run: int) -> None:
        self._table = table
        counts = table["series"].rle().struct.field("len").to_numpy().astype(np.int64)
        self._ends = np.cumsum(counts)
        starts = self._ends - counts
        total, allowed = table.select("total", "allowed")[starts].to_numpy().T
        self._allowed = allowed * counts // total

        runs = np.maximum(self._allowed // rows_per_run, 1)
        self._run_starts = np.concatenate(
            [np.empty(0, np.int64)]
            + [s + np.arange(r) * n // r for s, n, r in zip(starts, counts, runs, strict=True)]
        )
        self._keep: Mask = np.repeat(total <= allowed, counts)
        self._keep[starts] = True
        self._keep[self._ends - 1] = True

    def keep_peaks(self, value: pl.Expr) -> None:
        """Keep the highest value of each run."""
        values = self._table.select(value.cast(pl.Float64)).to_series().to_numpy()
        lengths = np.diff(self._run_starts, append=len(values))
        peaks = np.repeat(np.fmax.reduceat(values, self._run_starts), lengths)
        rows = np.flatnonzero(values == peaks)
        runs = np.searchsorted(self._run_starts, rows, side="right")
        self._keep[rows[np.diff(runs, prepend=0) > 0]] = True

    def keep_extremes(self, value: pl.Expr) -> None:
        """Keep the highest and the lowest value of each run."""
        self.keep_peaks(value)
        self.keep_peaks(-value)

    def keep_latest(self, share: float) -> None:
        """Keep the end of each series whole, using this share of its rows."""
        is_late = pl.col("total") - pl.col("number") <= pl.col("allowed") * share
        self._keep |= self._table.select(is_late).to_series().to_numpy()

    def keep_events(self, kind: pl.Expr, share: float) -> None:
        """Keep the rows where `kind` is not null, or a sample where they exceed their share.

        Each kind is sampled on its own, so that one re-zeroing survives a year of stuck readings.
        """
        events = self._table.select(kind=kind).with_row_index("row").drop_nulls()
        series: Counts = np.searchsorted(self._ends, events["row"].to_numpy(), side="right")
        events = events.with_columns(series=series, room=self._allowed[series] * share)
        room_per_kind = pl.col("room") / pl.col("kind").n_unique().over("series")
        stride = (pl.len().over("series", "kind") / room_per_kind).ceil()
        sampled = pl.int_range(pl.len()).over("series", "kind") % stride == 0
        kept = events.filter((pl.len().over("series") <= pl.col("room")) | sampled)
        self._keep[kept["row"].to_numpy()] = True

    def kept(self, valid: pl.Expr) -> pl.DataFrame:
        """The marked rows, with `after_gap`.

        Gaps are found among the `valid` rows of the whole series, since thinning hides the rate.
        """
        after_gap = self._find_gaps(valid)
        rows = np.flatnonzero(self._keep)
        stretch = np.cumsum(after_gap)[rows]
        return self._table[rows].with_columns(after_gap=np.diff(stretch, prepend=0) > 0)

    def _find_gaps(self, valid: pl.Expr) -> Mask:
        """Mark the first row after each gap, and keep the rows on both its sides."""
        interval = pl.when(pl.col("series").diff() == 0).then(pl.col("time").diff())
        usual = pl.col("interval").rolling_median(
            _NEIGHBOURING_INTERVALS, center=True, min_samples=1
        )
        gaps = (
            self._table.select("time", "series", valid=valid)
            .with_row_index("row")
            .filter("valid")
            .select("row", before=pl.col("row").shift(), interval=interval)
            .filter(pl.col("interval") > 0)
            .filter(pl.col("interval") > _GAP_INTERVALS * usual)
        )
        after_gap, before_gap = np.zeros((2, self._table.height), np.bool_)
        after_gap[gaps["row"].to_numpy()] = True
        before_gap[gaps["before"].to_numpy()] = True
        for side in (before_gap, after_gap):
            self.keep_events(pl.when(pl.lit(pl.Series(side))).then(True), share=1 / 16)
        return after_gap
