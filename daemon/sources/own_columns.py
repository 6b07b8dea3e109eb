"""A table with the contract's own column names, whose rows are messages as they stand."""

from daemon.fields import TEXT_FIELDS, check_field_name
from daemon.sources.decimals import with_decimal_points
from daemon.sources.table import Block, Messages, Rows, Table, plain, without_spare_cells
from stream_ops.errors import UserError

BLOCK_CELLS = 200_000


def is_own_header(cells: list[str]) -> bool:
    return {"site", "time"} <= {*map(plain, cells)}


def read_own_columns(table: Table) -> Messages:
    names = _names(table)
    for line, cells in _rows(table, names):
        yield line, dict(zip(names, cells, strict=False)) if isinstance(cells, list) else cells


def read_own_blocks(table: Table) -> Messages:
    """The same rows as `Block`s, which only a `BlockDecoder` takes."""
    block = Block(_names(table))
    width = len(block.names)
    for line, cells in _rows(table, block.names):
        if not isinstance(cells, list):
            block.unreadable[line], cells = cells, [""] * width
        block.lines.append(line)
        block.cells += cells if len(cells) == width else cells[:width]
        if len(block.cells) >= BLOCK_CELLS:
            yield line, block
            block = Block(block.names)
    if block.lines:
        yield block.lines[-1], block


def _names(table: Table) -> list[str]:
    names = [*map(plain, table.headings)]
    try:
        for name in filter(None, names):
            check_field_name(name)
            if names.count(name) > 1:
                raise ValueError(f"there are two columns named {name}")
    except ValueError as error:
        raise UserError(f"{table.place}: {error}") from None
    return names


def _rows(table: Table, names: list[str]) -> Rows:
    numbers = [column for column, name in enumerate(names) if name not in TEXT_FIELDS]
    time = names.index("time")
    for row in with_decimal_points(table, numbers, None):
        line, cells = row
        if (
            not isinstance(cells, list)
            or cells[time][:1].isdigit()
            or not is_repeated_header(table, line, cells, time)
        ):
            yield row


def is_repeated_header(table: Table, line: int, cells: list[str], time_column: int) -> bool:
    """Files joined end to end repeat the header. Under another, values would change columns."""
    cell = cells[time_column]
    if cell[:1].isdigit() or plain(cell) != plain(table.headings[time_column]):
        return False
    if without_spare_cells([*map(plain, cells)]) != [*map(plain, table.headings)]:
        raise UserError(f"{table.source}, line {line}: the columns change here; split the file")
    return True
