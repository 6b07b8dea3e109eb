"""Opening the operator's page on a large network, and on a long record within it."""

import time

import httpx
import numpy as np
from rig import HOUR, creep, messages

from benchmarks.speed.browser import seconds_to_open
from benchmarks.speed.rig import Row, both, cpu_to_take, daemon

STATIONS, DAYS = 5000, 3650
STATIONS_A_SITE, READINGS, PART = 5, 12, 5000


def rows(run):
    stations, days = run.sizes(STATIONS), run.sizes(DAYS)
    pairs = (_measure(run, *size) for size in zip(stations, days, strict=True))
    network_s, station_s = zip(*pairs, strict=True)
    yield Row("Opening the page", both(stations, "stations"), "s", network_s)
    yield Row("Opening a station on it", both(days, "days of hourly readings"), "s", station_s)


def _measure(run, stations, days):
    now, rng = time.time() // HOUR * HOUR, np.random.default_rng(run.seed)
    sites = {
        f"site {n}": {
            "attributes": {"latitude": 30 + rng.random(), "longitude": 110 + rng.random()}
        }
        for n in range(stations // STATIONS_A_SITE + 1)
    }
    readings = _long_record(days, now, rng) + _network(stations, now, rng)
    with daemon(run.new_folder(), sites=sites | {"old": {}}) as process:
        cpu_to_take(process, len(readings), lambda: _upload(readings, process.url))
        return (
            seconds_to_open(process.url, "#plan circle"),
            seconds_to_open(f"{process.url}/#site=old&station=G1", ".chart canvas"),
        )


def _upload(readings, url):
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
        for start in range(0, len(readings), PART):
            upload = {"upload": "all", "start": start, "total": len(readings)}
            part = readings[start : start + PART]
            client.post("/readings", params=upload, json=part).raise_for_status()


def _network(stations, now, rng):
    """One site in twenty is moving fast enough for an alarm."""
    start, readings = now - (READINGS - 1) * HOUR, []
    for n in range(stations):
        site = n // STATIONS_A_SITE
        values = creep(READINGS, HOUR, speed=0.5 if site % 20 else 90, seed=rng)
        readings += messages(values, HOUR, f"G{n % STATIONS_A_SITE}", start, f"site {site}")
    return sorted(readings, key=lambda reading: reading["time"])


def _long_record(days, now, rng):
    count = 24 * days
    values = creep(count, HOUR, speed=0.5 + 15 * (np.arange(count) % 8766 < 300), seed=rng)
    readings = messages(values, HOUR, "G1", now - (count - 1) * HOUR, "old")
    rain = (rng.exponential(2, count) * (rng.random(count) < 0.1)).round(1)
    level = (160 + 15 * np.sin(np.arange(count) / 1395)).round(2)
    return [
        reading | {"rainfall_mm": mm, "reservoir_level_m": m}
        for reading, mm, m in zip(readings, rain.tolist(), level.tolist(), strict=True)
    ]
