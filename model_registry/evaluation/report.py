"""What a study hands back: tables for CSV files, and a page that holds everything it shows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import jinja2
import polars as pl


@dataclass(frozen=True)
class Table:
    caption: str
    rows: pl.DataFrame
    """Numbers are set to three significant figures. Column names are the headings."""
    bold: frozenset[tuple[int, str]] = frozenset()
    """Cells by row number and column name."""


@dataclass(frozen=True)
class Picture:
    """Made by `plots.picture`."""

    caption: str
    data_url: str


Block: TypeAlias = str | Table | Picture
"""A string is a paragraph of plain text."""


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Report:
    title: str
    summary: Sequence[str]
    """Sentences for the top of the page, and for the terminal."""
    sections: Sequence[Section]
    files: dict[str, pl.DataFrame] = field(default_factory=dict)
    """Each becomes NAME.csv beside the page. Columns hold numbers or text, so spell times out."""

    def html(self) -> str:
        pages = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__, "."),
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        pages.filters["figure"] = figure
        return pages.get_template("report.html").render(report=self)


def lowest(rows: pl.DataFrame, within: str | None = None) -> frozenset[tuple[int, str]]:
    """The cells that are least in their column, of all rows or those that share `within`.

    Where all are equal, none is.
    """
    number = pl.selectors.float().fill_nan(None)
    is_least = (number == number.min()) & (number < number.max())
    return marked(rows.select(is_least.over(within) if within else is_least))


def marked(marks: pl.DataFrame) -> frozenset[tuple[int, str]]:
    """The cells that are true."""
    return frozenset((row, column.name) for column in marks for row in column.arg_true())


def figure(value: object) -> str:
    """A cell as the page shows it."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "\N{EN DASH}"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}"
    return str(value)
