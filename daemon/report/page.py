"""Write `report.html`: one file that holds its data, styles and scripts, and fetches nothing."""

import json
from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from string import Template

import polars as pl

from daemon.report import tables
from daemon.report.alert_history import NETWORK_PART, Alert, alerts_section
from daemon.report.channels import channels_section
from daemon.report.fans import fans_section
from daemon.report.packing import Section, pack_part
from daemon.report.pieces import Pieces, Table, each_piece, gathered
from daemon.report.rain import rain_section
from daemon.report.ranking import Ranking, rank_stations
from daemon.report.readings import readings_section
from daemon.report.tables import conform

CHART_STYLES = ["uplot/uPlot.min.css", "charts.css", "report.css"]
# Each script may use those before it. The operator's page uses these too.
CHART_SCRIPTS = [
    "uplot/uPlot.iife.min.js",
    "text.js",
    "levels.js",
    "series.js",
    "paint.js",
    "time_axis.js",
    "chart.js",
    "displacement_chart.js",
    "velocity_charts.js",
    "driver_charts.js",
    "station_charts.js",
    "alert_history.js",
    "parts.js",
]
_SCRIPTS = [*CHART_SCRIPTS, "station_table.js", "station_facts.js", "report.js"]
_NONE = pl.DataFrame()


def write_report(
    path: Path,
    *,
    readings: Table,
    drivers: Table,
    channels: Table,
    forecasts: Table,
    alerts: Iterable[Alert],
    thresholds: pl.DataFrame,
    summary: pl.DataFrame,
    notes: Sequence[str],
    monthly: Table = _NONE,
) -> None:
    """Write the page. `tables` lists the columns; any table may be empty.

    Each station's readings must be in time order. `notes` are sentences for the top of the page.
    `monthly` has the forecasts that reservoir slopes get beside those at their own step.
    """
    summary = conform(summary, tables.SUMMARY)
    drivers, channels = _conformed(drivers, tables.DRIVERS), _conformed(channels, tables.CHANNELS)
    readings = _conformed(readings, tables.READINGS)
    ends = gathered(readings, lambda piece: piece.select(start=pl.min("time"), end=pl.max("time")))
    ranking = rank_stations(summary)
    sections = {
        "readings": readings_section(readings, ranking),
        "forecasts": fans_section(_conformed(forecasts, tables.FORECASTS), ranking),
        "monthly": fans_section(_conformed(monthly, tables.FORECASTS), ranking),
        "rain": rain_section(drivers, ranking),
        "channels": channels_section(drivers, channels, summary, ranking),
        "alerts": alerts_section(alerts, summary, ranking),
    }
    stations = ranking.listed.join(
        conform(thresholds, tables.THRESHOLDS).select(
            "site", "station", thresholds=pl.struct(pl.exclude("site", "station"))
        ),
        on=["site", "station"],
        how="left",
        maintain_order="left",
    )
    overview = {
        "notes": [*notes, *_limits_reached(summary, ranking)],
        "sites": summary["site"].n_unique(),
        "stations": summary.height,
        "readings": summary["readings"].sum(),
        "start": ends["start"].min(),
        "end": ends["end"].max(),
        "network_part": NETWORK_PART,
    }
    page = Template(asset("page.html")).substitute(
        licence=asset("uplot/LICENSE"),
        styles="\n".join(map(asset, CHART_STYLES)),
        scripts="\n".join(f"<script>{asset(name)}</script>" for name in _SCRIPTS),
        overview=_inert(json.dumps(overview)),
        stations=_inert(
            stations.with_columns(pl.col(pl.Float64).round_sig_figs(5))
            .select(pl.all().implode())
            .write_ndjson()
        ),
        parts=_parts(sections),
    )
    path.write_text(page, encoding="utf-8")


def _conformed(table: Table, columns: tables.Columns) -> Pieces:
    return each_piece(table, lambda piece: conform(piece, columns))


def _limits_reached(summary: pl.DataFrame, ranking: Ranking) -> list[str]:
    limits = {"charts and alerts": ranking.stations.height, "table rows": ranking.listed.height}
    return [
        f"This page has {what} for the worst {kept:,} of {summary.height:,} stations. "
        "The files beside it cover them all."
        for what, kept in limits.items()
        if kept < summary.height
    ]


def _parts(sections: Mapping[str, Section]) -> str:
    return "\n".join(
        f'<script type="text/plain" id="part{part}">{pack_part(part, sections).decode()}</script>'
        for part in sorted({part for section in sections.values() for part in section})
    )


def _inert(json_text: str) -> str:
    """The same JSON with no `<`, so that no name in it can close its script element."""
    return json_text.replace("<", "\\u003c")


def asset(name: str) -> str:
    return (files("daemon.report") / "assets" / name).read_text(encoding="utf-8")
