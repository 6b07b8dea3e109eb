"""A long table may come in pieces, so that it is never in memory whole."""

from collections.abc import Callable, Iterable

import polars as pl

Pieces = Callable[[], Iterable[pl.DataFrame]]
"""Gives one or more tables, afresh at each call. A series goes on only in the very next one."""
Table = pl.DataFrame | Pieces


def each_piece(table: Table, change: Callable[[pl.DataFrame], pl.DataFrame]) -> Pieces:
    if isinstance(table, pl.DataFrame):
        whole = [change(table)]
        return lambda: whole
    return lambda: map(change, table())


def gathered(table: Table, reduce: Callable[[pl.DataFrame], pl.DataFrame]) -> pl.DataFrame:
    """What `reduce` leaves of each piece, as one table."""
    return pl.concat(each_piece(table, reduce)(), rechunk=True)
