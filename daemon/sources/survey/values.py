"""What the columns of a user's file seem to measure, from their names."""

import itertools
import re

from daemon.fields import check_field_name
from daemon.sources.survey.draft import Draft
from daemon.sources.table import plain
from daemon.sources.units import unit_in, unit_of_channel
from stream_ops.rows import CHANNELS

# The first that matches a name, in lower case with underscores, gives its channel.
WORDS = {
    "": r"veloc|speed|rate|intens|_int(_|$)|temp|volt|piezo|pressure|ground_?water|速率|速度",
    "rainfall_mm": r"rain|precip|niederschlag|pluie|pioggia|lluvia|雨",
    "reservoir_level_m": r"reservoir|lake|库水位",
    "north_mm": r"^d?_?(north(ing)?|n)(_[a-z]{1,2})?$",
    "east_mm": r"^d?_?(east(ing)?|e)(_[a-z]{1,2})?$",
    "up_mm": r"^d?_?(up|u|height|elevation)(_[a-z]{1,2})?$",
    "displacement_mm": r"disp|extens|crack|deform|movement|verschieb|spostam|位移|裂缝|变形",
}
NUMBER = re.compile(r"[-+]?[\d.,]*\d(e[-+]?\d+)?", re.IGNORECASE)


def draft_values(draft: Draft, columns: dict[str, list[str]], units: dict[str, str]) -> None:
    channels = {
        name: _channel_of(name, cells)
        for name, cells in columns.items()
        if plain(name) == "maintenance" or (plain(name) and _may_be_numbers(cells))
    }
    if not {"north_mm", "east_mm"} <= {*channels.values()}:
        channels = {n: "" if c in CHANNELS[1:4] else c for n, c in channels.items()}
    movements = [name for name, channel in channels.items() if channel == "displacement_mm"]
    for name, channel in channels.items():
        is_second = any(value["channel"] == channel for value in draft.values.values())
        # A misspelt or second gauge is worth keeping, but only the user can say as what.
        if not channel or (is_second and name not in movements):
            if _is_free(own := plain(name)) and own not in CHANNELS:
                draft.values[name] = {"channel": own}
            else:
                draft.left_out[name] = f"other_{own}"
            continue
        value = draft.values[name] = {"channel": channel}
        if len(movements) > 1 and name in movements and "station_from" not in draft.keys:
            value["station"] = name
        unit = unit_in(f"({units[name]})" if units.get(name) else name)
        if unit and unit != unit_of_channel(channel):
            value["unit"] = unit
        elif not unit:
            draft.doubts[name] = f"it states no unit; if not {unit_of_channel(channel)}, add unit"


def _may_be_numbers(cells: list[str]) -> bool:
    return not any(cells) or any(map(NUMBER.fullmatch, cells))


def _channel_of(name: str, cells: list[str]) -> str:
    if plain(name) in CHANNELS:
        return plain(name)
    channel = next((to for to, words in WORDS.items() if re.search(words, plain(name))), "")
    return "rainfall_total_mm" if channel == "rainfall_mm" and _is_counter(cells) else channel


def _is_counter(cells: list[str]) -> bool:
    """Rain in an interval falls as often as it rises. A running total hardly ever does."""
    numbers = [cell.replace(",", ".") for cell in cells if NUMBER.fullmatch(cell)]
    values = [float(number) for number in numbers if number.count(".") < 2]
    changes = [after - before for before, after in itertools.pairwise(values)]
    return sum(change > 0 for change in changes) > 3 * sum(change < 0 for change in changes) + 1


def _is_free(channel: str) -> bool:
    try:
        check_field_name(channel)
    except ValueError:
        return False
    return True
