"""Which columns of a user's file give the time, and how it is spelt."""

import re
from contextlib import suppress
from typing import get_args

import numpy as np

from daemon.sources.settings import Mapping
from daemon.sources.stamps import PER_SECOND, time_text
from daemon.sources.survey.draft import Draft
from daemon.times import DateOrder, parse_time
from stream_ops.errors import UserError
from stream_ops.grid import step_for
from stream_ops.units import HOUR

TIME_WORDS = re.compile(
    r"date|time|^(ts|day|epoch)$|datum|zeit|fecha|heure|^(data|ora|hora)$|时间|日期|時間|日時", re.I
)
CLOCK = re.compile(r"\d\d?:\d\d(:[\d.]+)?( ?[AP]M)?", re.IGNORECASE)
# The key and the value of each way to read a stamp, the first being to say nothing.
SPELLINGS = [
    {},
    *({"date_order": order} for order in get_args(DateOrder)),
    *({"time_unit": unit} for unit in PER_SECOND),
]


def draft_time(draft: Draft, columns: dict[str, list[str]]) -> None:
    named = [name for name, cells in columns.items() if TIME_WORDS.search(name) and any(cells)]
    clocks = [name for name in named if CLOCK.fullmatch(next(filter(None, columns[name])))]
    if not (dates := [name for name in named if name not in clocks]):
        raise UserError(f"{draft.path} has nothing named like a date or a time, with values")
    has_clock = any(":" in cell for cell in columns[dates[0]])
    names = dates[:1] + ([] if has_clock else clocks[:1])
    draft.set("time_from", names if len(names) > 1 else names[0])

    rows = zip(*(columns[name] for name in names), strict=True)
    stamps = [*dict.fromkeys(" ".join(cells) for cells in rows if cells[0])]
    told = [{"date_order": draft.keys["date_order"]}] if "date_order" in draft.keys else None
    read = [(spelling, _times(stamps, spelling)) for spelling in told or SPELLINGS]
    spelling, times = max(read, key=lambda each: len(each[1]))
    if not times:
        raise UserError(f"{draft.path}: {stamps[0]!r:.60} in {names[0]!r} is not a known time")
    rivals = [way for way, other in read if len(other) == len(times) and other != times]
    if spelling and rivals:
        orders = " or ".join(value for way in (spelling, *rivals) for value in way.values())
        raise UserError(
            f"{draft.path}: dates such as {stamps[0]!r} do not say which is the day, the month "
            f"and the year. Give --date-order, as {orders}"
        )
    for key, value in spelling.items():
        draft.set(key, value, f"the only one that fits times such as {stamps[-1]!r}")
    intervals = np.diff(np.unique(times))
    if len(intervals) and np.median(intervals) > 6 * HOUR:
        draft.step = str(step_for(float(np.median(intervals))))


def _times(stamps: list[str], spelling: dict[str, str]) -> list[float]:
    mapping, times = Mapping.model_validate(spelling), []
    for stamp in stamps:
        with suppress(ValueError):
            times.append(parse_time(time_text(stamp, mapping)))
    return times
