"""One station's charts' data, thinned and packed by the code that does it for `report.html`."""

from sqlite3 import Connection

import polars as pl

from daemon.page import queries
from daemon.page.rain import as_measured
from daemon.report.channels import channels_section
from daemon.report.fans import fans_section
from daemon.report.rain import rain_section
from daemon.report.ranking import Ranking
from daemon.report.readings import readings_section
from daemon.settings import Settings, velocity_thresholds

OWN, OF_SITE = 0, 1
"""The numbers of the two parts."""
MOST_READINGS_DRAWN = 30_000


def station_record(
    db: Connection, settings: Settings, site: str, station: str, site_number: int, number: int
) -> dict[str, object]:
    names = pl.DataFrame({"site": [site], "station": [station]})
    ranking = Ranking(
        names,
        names.with_columns(part=OWN),
        names.select("site", part=OF_SITE),
        frozenset([OWN, OF_SITE]),
    )
    at_site, at_station = pl.lit(site).alias("site"), pl.lit(station).alias("station")
    readings = queries.readings(db, number, queries.MOST_ROWS).with_columns(at_site, at_station)
    fans, monthly = (
        queries.fans(db, number, is_second).with_columns(at_site, at_station)
        for is_second in (False, True)
    )
    channels = queries.channels(db, site_number, site, station).with_columns(at_site)
    drivers = as_measured(queries.drivers(db, site_number), settings.site(site))
    drivers = drivers.with_columns(at_site)
    sections = {
        "readings": readings_section(readings, ranking, MOST_READINGS_DRAWN),
        "forecasts": fans_section(fans, ranking),
        "monthly": fans_section(monthly, ranking),
        "rain": rain_section(drivers, ranking, MOST_READINGS_DRAWN),
        "channels": channels_section(drivers, channels, names, ranking, MOST_READINGS_DRAWN),
    }
    own, of_site = (
        {name: found[part] for name, found in sections.items() if part in found}
        for part in (OWN, OF_SITE)
    )
    return {
        "own": own,
        "site": of_site,
        "is_cut_short": len(readings) == queries.MOST_ROWS,
        "thresholds": velocity_thresholds(settings.station(site, station).velocity_mm_per_day),
    }
