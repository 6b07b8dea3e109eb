"""The mapping that a user's table seems to call for."""

import itertools
import re

from daemon.sources.mapped_table import take_toa5_rows
from daemon.sources.stamps import zone_stated
from daemon.sources.survey.draft import Draft
from daemon.sources.survey.time import TIME_WORDS, draft_time
from daemon.sources.survey.values import NUMBER, draft_values
from daemon.sources.table import Table, plain
from stream_ops.errors import UserError

SAMPLED_ROWS = 5_000
LONGEST_TIME_HEADING = 40
NAMING = {
    "site": r"(site|slope|landslide)(_?(name|id))?|滑坡(名称)?",
    "station": r"(station|sensor|point|prism|instrument|device)(_?(name|id))?|监?测点.*",
}
COUNTING = ("#", "record", "no", "no.", "index", "序号")


def looks_like_header(cells: list[str]) -> bool:
    """A title row may name a time too, but then it holds one, or little else."""
    filled = [cell for cell in cells if cell]
    has_figure = any(
        re.match(r"\d+[-/.:]\d+[-/.:]\d", c) or NUMBER.fullmatch(c) for c in filled[:2]
    )
    times = [c for c in filled if len(c) <= LONGEST_TIME_HEADING and TIME_WORDS.search(c)]
    is_setting = len(filled) == 2 and re.search(r"zone|:$", filled[0], re.IGNORECASE)
    return len(filled) > 1 and bool(times) and not (has_figure or is_setting or "TOA5" in cells)


def survey_table(draft: Draft, table: Table) -> None:
    if table.titles and table.titles[0][:1] == ["TOA5"]:
        draft.set("format", "toa5")
        take_toa5_rows(table)
    rows = [cells for _, cells in itertools.islice(table.rows, SAMPLED_ROWS) if type(cells) is list]
    columns = {name: [row[n] for row in rows] for n, name in enumerate(table.headings) if name}

    for what, words in NAMING.items():
        if name := next((name for name in columns if re.fullmatch(words, plain(name))), None):
            draft.set(f"{what}_from", name)
        else:
            note = "the slope's name" if what == "site" else "for values that name no station"
            draft.set(what, draft.path.stem, note)
    draft_time(draft, columns)
    if "station_from" not in draft.keys and (name := _tells_rows_apart(draft, columns)):
        del draft.keys["station"]
        draft.set("station_from", name, "each time has a row for each of these")
    try:
        if zone := zone_stated(table, draft.names_used):
            draft.set("zone", zone, "as the file says")
    except ValueError as error:
        if "zone" not in draft.keys:
            raise UserError(f"{table.source}: {error}; give --zone") from None
    draft.hint("zone", "+08:00", "for times with no zone; otherwise the site's, UTC by default")
    draft.hint("error_codes", "-9999", "if the logger's are not the usual ones")

    unread = {*map(plain, draft.names_used), *COUNTING, *NAMING}
    measured = {name: cells for name, cells in columns.items() if plain(name) not in unread}
    draft_values(draft, measured, dict(zip(table.headings, table.units, strict=False)))


def _tells_rows_apart(draft: Draft, columns: dict[str, list[str]]) -> str | None:
    """In a long table, the column that names the sensor, whatever its heading."""
    keys = [columns[name] for name in draft.names_used]
    moments = len({*zip(*keys, strict=True)})
    for name, cells in columns.items():
        if len({*cells}) < moments and len({*zip(cells, *keys, strict=True)}) > 1.5 * moments:
            return name
    return None
