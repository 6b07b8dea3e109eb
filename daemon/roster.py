"""The names of the sites and stations, and the numbers that index their state."""

from daemon.settings import Settings
from stream_ops.errors import UserError

MOST_STATIONS_A_SITE = 2_000


class Roster:
    """Only ever grows, so a number keeps its meaning and other threads may read it."""

    def __init__(self, settings: Settings) -> None:
        self.sites: list[str] = []
        self.stations: list[tuple[int, str]] = []
        self.site_numbers: dict[str, int] = {}
        self.station_numbers: list[dict[str, int]] = []
        self._most = settings.most_stations

    def restore(self, sites: list[str], stations: list[tuple[int, str]]) -> None:
        """Take the names of an earlier run, even past a limit that has since been lowered."""
        self.sites, self.stations = sites, stations
        self.site_numbers = {name: number for number, name in enumerate(sites)}
        self.station_numbers = [{} for _ in sites]
        for number, (site, name) in enumerate(stations):
            self.station_numbers[site][name] = number

    def register(self, settings: Settings) -> None:
        try:
            for site, own in settings.sites.items():
                number = self.site(site)
                for station in own.stations:
                    self.station(number, station)
        except ValueError as error:
            raise UserError(f"in the settings, at site {site}: {error}") from None

    def site(self, name: str) -> int:
        """Raises ValueError for a new site past the limit."""
        if name not in self.site_numbers:
            self._check_room(len(self.sites), "sites")
            self.station_numbers.append({})
            self.sites.append(name)
            self.site_numbers[name] = len(self.sites) - 1
        return self.site_numbers[name]

    def station(self, site: int, name: str) -> int:
        """Raises ValueError for a new station past a limit."""
        numbers = self.station_numbers[site]
        if name not in numbers:
            self._check_room(len(self.stations), "stations")
            if len(numbers) >= MOST_STATIONS_A_SITE:
                raise ValueError(f"a site may have at most {MOST_STATIONS_A_SITE} stations")
            self.stations.append((site, name))
            numbers[name] = len(self.stations) - 1
        return numbers[name]

    def names(self, station: int) -> tuple[str, str]:
        site, name = self.stations[station]
        return self.sites[site], name

    def _check_room(self, count: int, what: str) -> None:
        if count >= self._most:
            raise ValueError(f"the limit of {self._most} {what} is reached (most_stations)")
