"""The engine's arrays as tables, and tables as CSV."""

from collections.abc import Iterable
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from daemon.alerts import Alert
from daemon.messages import ChannelValue
from daemon.roster import Roster
from stream_ops import rows
from stream_ops.compiled import Array
from stream_ops.rows import is_displacement
from stream_ops.vocabulary import FLAGS, LEVELS

TIME = pl.Datetime("ms", "UTC")
QUANTILES = ("p10_mm", "p50_mm", "p90_mm")


class Names:
    """Site and station names to look up by number."""

    def __init__(self, roster: Roster) -> None:
        self.sites = _enum(roster.sites)
        self._site_of_station = self.sites.gather([site for site, _ in roster.stations])
        self._stations = _enum([name for _, name in roster.stations])

    def of(self, stations: Array) -> dict[str, pl.Series]:
        chosen = pl.Series(stations)
        return {name: column.gather(chosen) for name, column in self.of_all().items()}

    def of_all(self) -> dict[str, pl.Series]:
        return {"site": self._site_of_station, "station": self._stations}


def times(seconds: Array) -> pl.Series:
    return (pl.Series(seconds * 1000, nan_to_null=True).round()).cast(pl.Int64).cast(TIME)


def readings_table(inputs: Array, judged: Array, names: Names) -> pl.DataFrame:
    is_reading = is_displacement(inputs)
    judged = judged.compress(is_reading)
    return pl.DataFrame(
        {
            **names.of(inputs["station"][is_reading]),
            "time": times(inputs["time"][is_reading]),
            "raw_mm": numbers(judged["raw_mm"], 6),
            "clean_mm": numbers(judged["clean_mm"], 6),
            "flag": _enum(FLAGS).gather(judged["flag"].copy()),
            "velocity_mm_per_day": numbers(judged["velocity_mm_per_day"]),
            "level": _enum(LEVELS).gather(judged["level"].copy()),
            "failure_time": times(judged["failure_time"].round()),
            "offset_mm": numbers(judged["offset_mm"]),
        }
    )


def drivers_table(points: Array, names: Names) -> pl.DataFrame:
    is_rain = points["kind"] == rows.RAIN
    return pl.DataFrame(
        {
            "site": names.sites.gather(points["site"].copy()),
            "time": times(points["time"]),
            "rainfall_mm": numbers(np.where(is_rain, points["value"], np.nan)),
            "reservoir_level_m": numbers(np.where(is_rain, np.nan, points["value"])),
        }
    )


def channels_table(values: list[ChannelValue]) -> pl.DataFrame:
    schema = dict.fromkeys(("site", "station", "channel"), pl.String)
    table = pl.DataFrame(values, {"time": pl.Float64, **schema, "value": pl.Float64}, orient="row")
    return table.select(
        "site", "station", times(table["time"].to_numpy()).alias("time"), "channel", "value"
    )


def thresholds_table(limits: Array, names: Names) -> pl.DataFrame:
    stations = pl.DataFrame(names.of_all())
    thresholds = limits["velocity_mm_per_day"][: len(stations)].T[1:].copy()
    return stations.with_columns(**dict(zip(LEVELS[1:], thresholds, strict=True)))


def write_table(table: pl.DataFrame, path: Path) -> None:
    with path.open("wb") as file:
        write_csv(table, file)


def write_alerts(alerts: Iterable[Alert], path: Path) -> None:
    path.write_bytes(b"".join(map(alert_line, alerts)))


def alert_line(alert: Alert) -> bytes:
    return alert.model_dump_json().encode() + b"\n"


def write_csv(table: pl.DataFrame, file: IO[bytes]) -> None:
    """Append `table`, with a header if the file is empty."""
    texts = [as_text(column) for column in table if not column.dtype.is_numeric()]
    table.with_columns(texts).write_csv(file, include_header=file.tell() == 0)


def as_text(column: pl.Series) -> pl.Series:
    """Names and times repeat, so each is spelt once."""
    if column.dtype == TIME:
        distinct = column.unique().drop_nulls().sort()
        spelt = distinct.dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ")
        if column.null_count() == 0:
            return spelt.gather(distinct.search_sorted(column)).alias(column.name)
        return column.replace_strict(distinct, spelt, default=None, return_dtype=pl.String)
    if isinstance(column.dtype, pl.Enum):
        return defused(column.dtype.categories).gather(column.to_physical()).alias(column.name)
    return defused(column)


def defused(texts: pl.Series) -> pl.Series:
    """A spreadsheet would run text that begins like a formula. An apostrophe keeps it text."""
    return texts.str.replace(r"^([=+\-@\t\r])", "'$1")


def numbers(values: Array, decimals: int = 3) -> pl.Series:
    rounded = np.round(values, decimals) + 0.0  # Adding zero turns -0.0 into 0.0.
    return pl.Series(rounded, nan_to_null=True)


def _enum(names: Iterable[str]) -> pl.Series:
    listed = list(names)
    return pl.Series(listed, dtype=pl.Enum(list(dict.fromkeys(listed))))
