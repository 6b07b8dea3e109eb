"""What a replay came to at each station: the figures to tune settings by."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise, zip_longest

import polars as pl

from daemon.alerts import Alert
from daemon.report.pieces import Table, gathered
from daemon.times import parse_time
from stream_ops.units import DAY, HOUR
from stream_ops.vocabulary import BLUE, GREEN, LEVELS, ORANGE, RED

FIGURES = pl.Schema(
    {
        "level": pl.String(),
        "worst_level": pl.String(),
        **{f"days_{level}": pl.Float64() for level in LEVELS[BLUE:]},
        **{f"spells_{level}": pl.Int64() for level in LEVELS[ORANGE:]},
        **{f"{level}_lead_h": pl.Float64() for level in LEVELS[ORANGE:]},
    }
)


class Stays:
    """One station's stays at each level or above, from its changes of level."""

    def __init__(self) -> None:
        self._level = self._worst = GREEN
        self._began = [0.0] * len(LEVELS)
        self._ended_s = [0.0] * len(LEVELS)
        self._spells = [0] * len(LEVELS)

    def change(self, time: float, level: int) -> None:
        for entered in range(self._level + 1, level + 1):
            self._began[entered] = time
            self._spells[entered] += 1
        for left in range(level + 1, self._level + 1):
            self._ended_s[left] += time - self._began[left]
        self._level, self._worst = level, max(self._worst, level)

    def figures(self, end: float) -> tuple[object, ...]:
        """As `FIGURES`. A stay that still stands ends at `end`."""
        standing_s = [max(end - began, 0) for began in self._began[: self._level + 1]]
        days = [sum(each) / DAY for each in zip_longest(self._ended_s, standing_s, fillvalue=0.0)]
        return (
            LEVELS[self._level],
            LEVELS[self._worst],
            *(round(at - above, 5) for at, above in pairwise([*days[BLUE:], 0])),
            *self._spells[ORANGE:],
            *(round(standing_s[n] / HOUR, 3) if n <= self._level else None for n in (ORANGE, RED)),
        )


class Summary:
    def __init__(self) -> None:
        self._stays: dict[tuple[str | None, str | None], Stays] = defaultdict(Stays)

    def add(self, alerts: Iterable[Alert]) -> None:
        for alert in alerts:
            if alert.kind == "movement":
                stays = self._stays[alert.site, alert.station]
                stays.change(parse_time(alert.time), LEVELS.index(alert.level))

    def table(self, readings: Table) -> pl.DataFrame:
        """Lead times run to the last reading, which for a record of a collapse is the collapse."""
        stations = (
            gathered(readings, _counts)
            .group_by("site", "station")
            .agg(pl.sum("readings", "flagged"), pl.max("end"))
            .sort("site", "station")
        )
        figures = [
            self._stays[site, station].figures(end)
            for site, station, end in stations.select("site", "station", "end").iter_rows()
        ]
        return stations.drop("end").hstack(pl.DataFrame(figures, FIGURES, orient="row"))


def summarise(readings: pl.DataFrame, alerts: Iterable[Alert]) -> pl.DataFrame:
    summary = Summary()
    summary.add(alerts)
    return summary.table(readings)


def _counts(readings: pl.DataFrame) -> pl.DataFrame:
    counts = readings.group_by("site", "station").agg(
        readings=pl.len(),
        flagged=(pl.col("flag") != "ok").sum(),
        end=pl.col("time").max().dt.epoch("ms") / 1000,
    )
    return counts.with_columns(pl.col("site", "station").cast(pl.String))
