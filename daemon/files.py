"""Messages from a file, by the reader that its name and its mapping call for."""

import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from pydantic_core import from_json

from daemon.messages import Unreadable
from daemon.sources.delimited import LONGEST_LINE, delimited_table
from daemon.sources.mapped_table import header_test, needed_columns, read_mapped
from daemon.sources.mapper import facts_of_file
from daemon.sources.own_columns import is_own_header, read_own_columns
from daemon.sources.payloads import PayloadReader
from daemon.sources.rtklib import read_pos
from daemon.sources.settings import FileFormat, FileMapping, Sources
from daemon.sources.table import MOST_TITLE_ROWS, IsHeader, Messages, NoHeader, Table, plain
from daemon.sources.tenv3 import read_tenv3
from daemon.sources.workbook import workbook_tables
from stream_ops.errors import UserError

WORKBOOKS = (".xlsx", ".xlsm")
JSON_LINES = (".jsonl", ".ndjson")
FORMATS: dict[str, FileFormat] = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".dat", *WORKBOOKS), "table"),
    **dict.fromkeys((".json", *JSON_LINES), "json"),
    ".pos": "pos",
    ".tenv3": "tenv3",
}


class Part(NamedTuple):
    """What to read of a file that is still growing."""

    after_line: int = 0
    only_whole_lines: bool = False


ReadOwn = Callable[[Table], Messages]
NO_SOURCES, NO_MAPPING, WHOLE = Sources(), FileMapping(), Part()


def read_file(
    path: Path,
    report_bytes: Callable[[int], None] = lambda _: None,
    sources: Sources = NO_SOURCES,
    read_own: ReadOwn = read_own_columns,
) -> Messages:
    """Each message with its line number. Raises UserError if the file as a whole is unusable."""
    with path.open("rb") as binary:
        reported = 0
        for message in _read(binary, path, sources.mapping_for(path), WHOLE, read_own):
            yield message
            if abs(message[0] - reported) >= 1000:
                reported = message[0]
                report_bytes(binary.tell())


def read_stream(binary: BinaryIO, path: Path, mapping: FileMapping | None, part: Part) -> Messages:
    messages = _read(binary, path, mapping, part, read_own_columns)
    return (each for each in messages if each[0] > part.after_line) if part.after_line else messages


def _read(
    binary: BinaryIO, path: Path, mapping: FileMapping | None, part: Part, read_own: ReadOwn
) -> Messages:
    given, source, facts = mapping or NO_MAPPING, str(path), facts_of_file(path)
    kind = format_of(path, given)
    text = io.TextIOWrapper(binary, given.encoding)
    lines = lines_of(text, part)
    try:
        if kind == "pos":
            yield from read_pos(lines, source, given, facts)
        elif kind == "tenv3":
            yield from read_tenv3(lines, given, facts)
        elif kind in ("table", "toa5"):
            is_header = header_test(mapping) if mapping else is_own_header
            for table in tables_of(binary, lines, path, is_header, given.sheet):
                yield from read_mapped(table, mapping, facts) if mapping else read_own(table)
        else:
            payloads = payloads_of(text, path, part, is_pack=kind == "senml")
            yield from _read_payloads(payloads, mapping, kind, facts) if mapping else payloads
    except NoHeader as failure:
        raise _no_header(source, failure.rows, mapping) from None
    except UnicodeError:
        raise not_text(path, given.encoding) from None
    finally:
        if not binary.closed:
            text.detach()


def format_of(path: Path, mapping: FileMapping) -> FileFormat:
    return mapping.format or FORMATS.get(path.suffix.lower(), "table")


def lines_of(text: io.TextIOBase, part: Part = WHOLE, longest: int = LONGEST_LINE) -> Iterator[str]:
    lines = iter(partial(text.readline, longest), "")
    if part == WHOLE:
        return lines
    # Rows that are done with become blank, which costs little and keeps the lines' numbers.
    done = range(MOST_TITLE_ROWS + 3, part.after_line)
    return (
        "\n" if number in done and line[0] != "%" else line
        for number, line in enumerate(lines, start=1)
        if line[-1] == "\n" or len(line) == longest or not part.only_whole_lines
    )


def tables_of(
    binary: BinaryIO, lines: Iterator[str], path: Path, is_header: IsHeader, sheet: str | None
) -> list[Table]:
    if path.suffix.lower() in WORKBOOKS:
        return workbook_tables(binary, str(path), is_header, sheet)
    return [delimited_table(lines, str(path), is_header)]


@contextmanager
def opened_tables(path: Path, is_header: IsHeader) -> Iterator[list[Table]]:
    """Those of a file that takes no mapping. Their rows are read within the block."""
    with path.open("rb") as binary, io.TextIOWrapper(binary, "utf-8-sig") as text:
        try:
            yield tables_of(binary, lines_of(text), path, is_header, None)
        except UnicodeError:
            raise UserError(f"{path} is not UTF-8 text: save it as 'CSV UTF-8'") from None


def payloads_of(
    text: io.TextIOBase, path: Path, part: Part = WHOLE, is_pack: bool = False
) -> Messages:
    """The JSON values of a file. An array is a list of them, unless it is one SenML pack."""
    if path.suffix.lower() in JSON_LINES:
        return _read_json_lines(lines_of(text, part, longest=-1))
    payloads = read_json(text.read(), str(path))
    return iter([(1, [entry for _, entry in payloads])]) if is_pack else payloads


def not_text(path: Path, encoding: str) -> UserError:
    return UserError(
        f"{path} is not {encoding.upper().removesuffix('-SIG')} text: save it as 'CSV UTF-8', "
        "or state its encoding (such as gbk, cp1252 or utf-16) in its mapping"
    )


def read_csv(lines: Iterator[str], source: str) -> Messages:
    """Text with our own columns."""
    try:
        return read_own_columns(delimited_table(lines, source, is_own_header))
    except NoHeader as failure:
        raise _no_header(source, failure.rows, None) from None


def read_json(text: str | bytes, source: str) -> Messages:
    try:
        parsed = from_json(text)
    except ValueError as error:
        raise UserError(f"{source} is not valid JSON: {error}") from None
    return enumerate(parsed if isinstance(parsed, list) else [parsed], start=1)


def _read_json_lines(lines: Iterable[str]) -> Messages:
    for number, line in enumerate(lines, start=1):
        try:
            if line.strip():
                yield number, from_json(line)
        except ValueError as error:
            yield number, Unreadable(f"not valid JSON: {error}", line.strip())


def _read_payloads(
    payloads: Messages, mapping: FileMapping, sender: str, facts: dict[str, object]
) -> Messages:
    reader = PayloadReader(mapping, sender)
    for line, payload in payloads:
        for message in (
            [payload] if type(payload) is Unreadable else reader.messages(payload, facts)
        ):
            yield line, message


def _no_header(source: str, rows: list[list[str]], mapping: FileMapping | None) -> UserError:
    needed = needed_columns(mapping) if mapping else ["site", "time"]
    wanted = " and ".join(needed)
    if mapping and mapping.values:
        wanted += " and any of those under values"
    if not any(rows):
        return UserError(f"{source} has no header with the columns {wanted}: it is empty")
    nearest = max(rows, key=lambda row: (len({*map(plain, row)} & {*map(plain, needed)}), len(row)))
    return UserError(
        f"{source} has no header with the columns {wanted}: the nearest is "
        f"{', '.join(nearest)!r:.200}. `slopewatch init` writes a mapping for other columns"
    )
