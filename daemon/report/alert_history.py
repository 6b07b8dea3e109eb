"""File each alert under its station, its site or the whole network, and keep the latest."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec
import numpy as np
import polars as pl

from daemon.report.budget import share_rows
from daemon.report.packing import Section
from daemon.report.ranking import Ranking

Alert = Mapping[str, Any]

MAX_ALERTS = 60_000
NETWORK_PART = -1

_SHOWN_FIELDS = ("kind", "site", "station", "time", "level", "previous_level", "reasons", "rule")


def alerts_section(alerts: Iterable[Alert], summary: pl.DataFrame, ranking: Ranking) -> Section:
    latest: dict[int, list[bytes]] = defaultdict(list)
    totals = Counter[int]()
    for count, (part, alert) in enumerate(_with_parts(alerts, summary, ranking), start=1):
        latest[part].append(msgspec.json.encode({name: alert.get(name) for name in _SHOWN_FIELDS}))
        totals[part] += 1
        # Shares only shrink as more alerts come, so what does not fit now never will.
        if count % MAX_ALERTS == 0:
            _drop_oldest(latest, totals, ranking)
    _drop_oldest(latest, totals, ranking)
    return {
        part: msgspec.Raw(b'{"total":%d,"shown":[%s]}' % (totals[part], b",".join(shown)))
        for part, shown in latest.items()
    }


def _with_parts(
    alerts: Iterable[Alert], summary: pl.DataFrame, ranking: Ranking
) -> Iterator[tuple[int, Alert]]:
    """Alerts about a name that has no readings, perhaps a misspelling, go one step up."""
    stations: dict[tuple[Any, ...], int | None] = dict.fromkeys(
        summary.select("site", "station").iter_rows()
    )
    stations.update({(site, name): part for site, name, part in ranking.stations.iter_rows()})
    sites: dict[str | None, int | None] = dict.fromkeys(summary["site"])
    sites.update(ranking.sites.select("site", "part").iter_rows())

    for alert in alerts:
        site = alert.get("site")
        part = stations.get((site, alert.get("station")), sites.get(site, NETWORK_PART))
        if part is not None:
            yield part, alert


def _drop_oldest(latest: dict[int, list[bytes]], totals: Counter[int], ranking: Ranking) -> None:
    parts, counts = np.array([*totals], np.int64), np.array([*totals.values()], np.int64)
    allowed = share_rows(counts, parts, ranking.favoured, MAX_ALERTS)
    for part, room in zip(totals, allowed, strict=True):
        del latest[part][:-room]
