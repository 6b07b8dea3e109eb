"""A table as it was saved: title rows, a row of headings, and rows of cells."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from unicodedata import normalize

from daemon.messages import Unreadable

Messages = Iterator[tuple[int, object]]
"""Each a dict with the contract's names, or an `Unreadable`, after its line number."""
Rows = Iterator[tuple[int, list[str] | Unreadable]]
Store = Callable[[str, list[tuple[int, object]]], object]
"""Takes a source's name and its messages, and returns only once they cannot be lost."""
Note = Callable[[str | None], None]
"""Takes what is wrong with a source at this turn, or None."""
IsHeader = Callable[[list[str]], bool]

MOST_TITLE_ROWS = 100


@dataclass
class Table:
    source: str
    line: int
    """Of the headings."""
    headings: list[str]
    titles: list[list[str]]
    rows: Rows
    """None is blank, and each has a cell for every heading."""
    delimiter: str | None = None
    sheet: str = ""
    units: list[str] = field(default_factory=list)

    @property
    def place(self) -> str:
        return f"{self.source}, line {self.line}"


@dataclass
class Block:
    """Many rows under the contract's names, kept flat so that they can be decoded by column."""

    names: list[str]
    lines: list[int] = field(default_factory=list)
    cells: list[str] = field(default_factory=list)
    unreadable: dict[int, Unreadable] = field(default_factory=dict)
    """By line. The cells of such a row are empty."""

    def message(self, row: int) -> tuple[int, object]:
        line, width = self.lines[row], len(self.names)
        cells = self.cells[row * width : (row + 1) * width]
        return line, self.unreadable.get(line) or dict(zip(self.names, cells, strict=True))


class NoHeader(Exception):
    def __init__(self, rows: list[list[str]]) -> None:
        self.rows = rows
        """Those that were tried."""


@lru_cache(maxsize=4096)
def plain(heading: str) -> str:
    """`Displacement (mm)` and `displacement_mm` are one name."""
    return re.sub(r"[\s()\[\]_]+", "_", normalize("NFKC", heading).lower()).strip("_")


def without_spare_cells(cells: list[str]) -> list[str]:
    while cells and not cells[-1]:
        cells.pop()
    return cells
