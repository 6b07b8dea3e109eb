"""A sites file as a table: a row for each site, or for each station."""

import difflib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from daemon.files import opened_tables
from daemon.settings import POSITION_DEG
from daemon.sources.decimals import with_decimal_points
from daemon.sources.table import NoHeader, Table, plain
from stream_ops.attributes import ATTRIBUTES, code_of
from stream_ops.errors import UserError

SETTINGS = ("zone", "step", "horizon", "months_ahead", "bundle")
DESCRIBING = (*ATTRIBUTES, *POSITION_DEG)
COLUMNS = ("site", "station", "notes", *SETTINGS, *DESCRIBING)


def read_sites_table(path: Path) -> dict[str, Any]:
    """What `sites` would hold in YAML."""
    sites: dict[str, Any] = {}
    try:
        with opened_tables(path, _is_header) as tables:
            for table in tables:
                _add_table(table, sites)
    except NoHeader:
        raise UserError(f"{path} has no header with a column named site") from None
    return sites


def _add_table(table: Table, sites: dict[str, Any]) -> None:
    for line, row in _rows(table):
        try:
            _add(row, sites)
        except ValueError as error:
            raise UserError(f"{table.source}, line {line}: {error}") from None


def _is_header(cells: list[str]) -> bool:
    return "site" in map(plain, cells)


def _rows(table: Table) -> Iterator[tuple[int, dict[str, str]]]:
    names = [*map(plain, table.headings)]
    for name in filter(None, names):
        if name not in COLUMNS:
            nearest = difflib.get_close_matches(name, COLUMNS, n=1, cutoff=0)[0]
            raise UserError(f"{table.place}: unknown column {name!r}; the nearest is '{nearest}'")
        if names.count(name) > 1:
            raise UserError(f"{table.place}: there are two columns named {name}")
    numbers = [column for column, name in enumerate(names) if name in DESCRIBING]
    for line, cells in with_decimal_points(table, numbers, None):
        if not isinstance(cells, list):
            raise UserError(f"{table.source}, line {line}: {cells.reason}")
        yield line, {name: cell for name, cell in zip(names, cells, strict=False) if name and cell}


def _add(row: dict[str, str], sites: dict[str, Any]) -> None:
    if "site" not in row:
        raise ValueError("site is missing")
    site = sites.setdefault(row["site"], {})
    for name, value in row.items():
        if name == "station":
            site.setdefault("stations", {})[value] = {}
        elif name in DESCRIBING or name in SETTINGS:
            section = site
            if name in ATTRIBUTES:
                code_of(name, value)
            if name in DESCRIBING:
                section = site.setdefault("attributes", {})
            if section.setdefault(name, value) != value:
                raise ValueError(f"{name} is {value} here and {section[name]} on an earlier line")
