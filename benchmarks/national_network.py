"""A small simulated network with full windows, and its state copied up to a country's size."""

import shutil
import sqlite3
import time
from contextlib import closing

import polars as pl
from live import Live

from daemon.forecasting.annexes import is_per_site
from daemon.kafka.checkpoints import Checkpoints
from daemon.kafka.partition import Partition
from daemon.kafka.snapshots import take_snapshots
from daemon.kafka.terms import Terms, pack_settings
from daemon.roster import Roster
from model_registry.simulation.network import END_S, simulate_network

WATCHED, DAYS, STEP_S = 1000, 25, 21_600


def watched_network(folder, per_site, seed):
    """The daemon that has watched it, and the round that comes next."""
    readings = simulate_network(WATCHED * 2 // 3, DAYS, seed).readings.drop("reservoir_level_m")
    number = pl.struct("site", "station").rank("dense") - 1
    shift = pl.duration(seconds=int(time.time() // STEP_S * STEP_S - END_S))
    readings = readings.filter(number < WATCHED).with_columns(
        site=(number // per_site).cast(pl.String),
        station=pl.format("G{}", number % per_site),
        time=(pl.col("time") + shift).dt.truncate("6h").dt.to_string("%FT%TZ"),
    )
    *history, latest = readings.sort("time", "site").partition_by("time")
    live = Live(folder, now=0.0)
    for each in history:
        live.feed(each.to_dicts())
    live.forecast()
    live.daemon.stop()
    return live.daemon, latest.to_dicts()


def copied_round(latest, copies):
    return [row | {"site": f"{row['site']}/{copy}"} for copy in range(copies) for row in latest]


def copy_archive(watched, folder, copies, with_history):
    shutil.copytree(watched.settings.data_dir, folder)
    sites, stations = len(watched.roster.sites), len(watched.roster.stations)
    with closing(sqlite3.connect(folder / watched.database.path.name)) as db, db:
        db.execute(
            f"CREATE TEMP TABLE copies AS SELECT value AS n FROM json_each('{[*range(1, copies)]}')"
        )

        def multiply(table, order, **changes):
            names = [column[1] for column in db.execute(f"PRAGMA table_info({table})")]
            columns = ", ".join(changes.get(name, name) for name in names)
            db.execute(
                f"INSERT INTO {table} SELECT {columns} FROM copies, {table} ORDER BY {order}"
            )

        site, station = f"site + n * {sites}", f"station + n * {stations}"
        multiply("sites", "1", id=f"id + n * {sites}", name="name || '/' || n")
        db.execute("UPDATE sites SET name = name || '/0' WHERE id < ?", [sites])
        multiply("stations", "1", id=f"id + n * {stations}", site=site)
        multiply("state", "n", number=f"number + n * iif(part LIKE 'site%', {sites}, {stations})")
        if with_history:
            multiply("inputs", "received, n", position="NULL", site=site, station=station)
            multiply("forecasts", "origin, n", station=station)


def copy_partitions(watched, cluster, copies):
    roster, homes = watched.roster, {}
    for copy in range(copies):
        for site, name in enumerate(roster.sites):
            own = homes.setdefault(cluster.topics.home_of(f"{name}/{copy}"), {})
            own[f"{name}/{copy}"] = site
    terms = Terms(pack_settings(cluster.settings), watched.models.version)
    for number, sites in homes.items():
        partition = Partition(cluster.topics, number, terms, Roster(cluster.settings))
        stations = []
        for name, site in sites.items():
            for station, original in roster.station_numbers[site].items():
                partition.roster.station(partition.roster.site(name), station)
                stations.append(original)
        for state, originals in (
            (partition.engine.state, watched.intake.engine.state),
            (partition.forecasts.state, watched.forecasting.forecaster.state),
        ):
            for part, records in originals.items():
                numbers = [*sites.values()] if is_per_site(part) else stations
                state[part] = records.take(numbers, mode="clip") if len(records) else records
        for stage in Checkpoints([]).next(take_snapshots(partition, everything=True), 0):
            cluster.send({("state", number): stage})
