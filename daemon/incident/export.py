"""A site's record over a period: what was read, told and done, with plots."""

from pathlib import Path
from sqlite3 import Connection
from typing import Any

import numpy as np
import polars as pl

from daemon.alerts import Alert
from daemon.incident.journal import SUFFIX, Period, write_journal
from daemon.replay import tables
from daemon.replay.fans import FANS_A_STATION
from daemon.replay.summary import summarise
from daemon.report.page import write_report
from daemon.service.archive import INPUTS_AT_SITE, JUDGED_NUMBERS, leads_of, settings_json
from daemon.service.retention import expired_before
from daemon.settings import Settings, velocity_thresholds
from daemon.times import parse_time, when
from stream_ops.errors import UserError
from stream_ops.units import DAY

JOURNAL = f"inputs{SUFFIX}"
TIMES = ("time", "received", "failure_time", "origin")
NUMBERS = (*JUDGED_NUMBERS, "rainfall_mm", "reservoir_level_m", "value", "hours")
DURING = "(time BETWEEN ?2 AND ?3 OR received BETWEEN ?2 AND ?3)"
AT_SITE = "site = (SELECT id FROM sites WHERE name = ?1)"
MOST_NOTES = 30


def export_incident(db: Connection, site: str, start: str, end: str, out: Path) -> str:
    """Write the files into `out`, and return a sentence on what they hold."""
    settings = _latest_settings(db, site)
    period = _period(start, end, settings.site(site).zone)
    scope = [site, *period]
    events = db.execute(
        "SELECT event FROM alerts WHERE event ->> 'site' = ? ORDER BY cursor", [site]
    )
    every_alert = [Alert.model_validate_json(event) for (event,) in events]
    alerts = [*filter(period.holds, every_alert)]
    readings = _table(
        db,
        "SELECT ?1 AS site, (SELECT name FROM stations WHERE id = station) AS station, time, "
        f"received, flag, level, {', '.join(JUDGED_NUMBERS)} FROM inputs "
        f"WHERE {INPUTS_AT_SITE} AND flag IS NOT NULL AND {DURING} ORDER BY time, position",
        scope,
    )
    entries = _table(db, f"SELECT * FROM entries WHERE site = ?1 AND {DURING}", scope)
    deliveries = _table(db, "SELECT * FROM deliveries WHERE site = ?", [site]).filter(
        pl.col("alert").is_in([alert.id for alert in alerts])
        | pl.col("time").is_between(*tables.times(np.array(period)))
    )
    channels = _table(db, f"SELECT * FROM channel_values WHERE site = ?1 AND {DURING}", scope)
    drivers = _table(
        db,
        "SELECT ?1 AS site, time, max(rainfall_mm) AS rainfall_mm, max(rainfall_total_mm) AS "
        "rainfall_total_mm, max(reservoir_level_m) AS reservoir_level_m FROM inputs "
        f"WHERE {AT_SITE} AND kind != 'ahead' AND {DURING} AND "
        "coalesce(rainfall_mm, rainfall_total_mm, reservoir_level_m) IS NOT NULL GROUP BY time",
        scope,
    )

    out.mkdir(parents=True, exist_ok=True)
    # A moment past the last arrival, as an alert gives it only to the millisecond.
    arrivals = [period.end, *(parse_time(alert.received) + 0.001 for alert in alerts)]
    arrivals += (readings["received"].dt.epoch("ms").top_k(1) / 1000 + 0.001).to_list()
    write_journal(db, site, period, max(arrivals), out / JOURNAL)
    tables.write_alerts(alerts, out / "alerts.jsonl")
    named = {"readings": readings, "drivers": drivers, "channels": channels, "entries": entries}
    for name, table in (named | {"deliveries": deliveries}).items():
        tables.write_table(table, out / f"{name}.csv")

    said = (
        f"{site} from {when(period.start)} to {when(period.end)}. Readings: {len(readings):,}; "
        f"alerts: {len(alerts):,}; entries: {len(entries):,}; deliveries: {len(deliveries):,}."
    )
    if (expired := expired_before(db)) is not None:
        said += (
            f" Inputs from before {when(expired)} were deleted under the retention setting, so a"
            " replay of the journal starts without that history and may decide otherwise."
        )
    summary = summarise(readings, alerts)
    thresholds = [
        {"site": site, "station": name}
        | velocity_thresholds(settings.station(site, name).velocity_mm_per_day)
        for name in summary["station"]
    ]
    write_report(
        out / "report.html",
        readings=readings,
        drivers=drivers,
        channels=channels,
        forecasts=_fans(db, scope),
        alerts=map(vars, alerts),
        thresholds=pl.DataFrame(thresholds),
        summary=summary,
        notes=[said, *map(_entry_in_words, entries.head(MOST_NOTES).iter_rows(named=True))],
    )
    return said


def _latest_settings(db: Connection, site: str) -> Settings:
    query = f"SELECT settings FROM inputs WHERE {INPUTS_AT_SITE} ORDER BY position DESC LIMIT 1"
    found = db.execute(query, [site]).fetchone()
    if found is None:
        raise UserError(f"the archive has nothing from a site named {site!r}")
    return Settings.model_validate_json(settings_json(db, found[0]))


def _period(start: str, end: str, zone: str) -> Period:
    """A date alone, as the end, takes in that whole day."""
    try:
        whole_day_s = 0 if ":" in end or "T" in end.upper() else DAY - 0.001
        period = Period(parse_time(start, zone), parse_time(end, zone) + whole_day_s)
    except ValueError as error:
        raise UserError(str(error)) from None
    if period.end < period.start:
        raise UserError(f"the period ends ({end}) before it begins ({start})")
    return period


def _table(db: Connection, query: str, values: list[Any]) -> pl.DataFrame:
    found = db.execute(query, values)
    names = [column[0] for column in found.description]
    types: dict[str, Any] = dict.fromkeys((*TIMES, *NUMBERS, "rainfall_total_mm"), pl.Float64)
    types |= dict.fromkeys(("cursor", "confirm"), pl.Int64)
    table = pl.DataFrame(
        found.fetchall(), {n: types.get(n, pl.String) for n in names}, orient="row"
    )
    return table.with_columns(
        tables.times(table[name].to_numpy()).alias(name) for name in TIMES if name in names
    )


def _fans(db: Connection, scope: list[Any]) -> pl.DataFrame:
    origins = db.execute(
        "SELECT name, origin, model, leads FROM (SELECT name, origin, model, leads, "
        "row_number() OVER (PARTITION BY station ORDER BY origin DESC) - 1 AS back, "
        "count(*) OVER (PARTITION BY station) AS total "
        f"FROM forecasts JOIN stations ON id = station "
        f"WHERE {AT_SITE} AND NOT is_second AND origin BETWEEN ?2 AND ?3) "
        f"WHERE back % max(length(leads) / 32, total / {FANS_A_STATION}) = 0 ORDER BY origin",
        scope,
    )
    rows = [
        (scope[0], station, origin, model, *lead)
        for station, origin, model, leads in origins
        for lead in leads_of(leads).tolist()
    ]
    names = ["site", "station", "origin", "model", "time", *tables.QUANTILES]
    table = pl.DataFrame(rows, names, orient="row")
    if not rows:
        return table
    return table.with_columns(
        tables.times(table[n].to_numpy()).alias(n) for n in ("origin", "time")
    )


def _entry_in_words(entry: dict[str, Any]) -> str:
    what = " ".join(
        filter(None, (entry["action"].replace("_", " "), entry["level"], entry["station"]))
    )
    made = f"{when(entry['received'].timestamp())}, {entry['name'] or 'a source'}"
    return f"{made}: {what}. {entry['note']}"
