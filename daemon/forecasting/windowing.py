"""Each site's points go to that site's grid, and come back as windows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from daemon.forecasting.annexes import admitted, blank_annex, slots_of
from daemon.growth import grown
from daemon.roster import Roster
from daemon.settings import Settings, SiteDefaults
from stream_ops import gridding, rows
from stream_ops.ahead import AHEAD, note_ahead
from stream_ops.attributes import ATTRIBUTES, codes_of
from stream_ops.compiled import Array
from stream_ops.grid import Grid
from stream_ops.windows import Windows


@dataclass(frozen=True)
class Due:
    """Origins that share a grid and a horizon."""

    grid: Grid
    leads: int
    windows: Windows
    origins: Array
    causes: Array
    """For each origin, the point that made it due."""

    def take(self, which: Array) -> "Due":
        parts = (self.windows.take(which), self.origins.take(which), self.causes.take(which))
        return Due(self.grid, self.leads, *parts)


class Windowing:
    ahead_part = "site_ahead"

    def __init__(self, settings: Settings, roster: Roster) -> None:
        self._settings, self._roster = settings, roster
        self.blanks = self.blank_state()
        self.state = {part: blank[:0] for part, blank in self.blanks.items()}
        self._plans: dict[tuple[Grid, int], int] = {}
        self._plan_of_site = np.zeros(0, np.int64)
        self._codes_of_site = np.zeros((0, len(ATTRIBUTES)), np.uint8)

    @classmethod
    def blank_state(cls) -> dict[str, Array]:
        return {
            "station_grid": gridding.blank_station_grid(),
            "site_grid": gridding.blank_site_grid(),
            cls.ahead_part: blank_annex(told=np.zeros(1, AHEAD)),
        }

    def take(self, points: Array) -> Iterator[Due]:
        self._follow_roster()
        points = self._admit(points)
        plan_of_point = self._plan_of_site[points["site"]]
        plans = list(self._plans)
        used = np.flatnonzero(np.bincount(plan_of_point))
        for plan in used:
            grid, leads = plans[plan]
            own = points if len(used) == 1 else points.compress(plan_of_point == plan)
            windows, origins = self._cut(own, grid)
            self._note_ahead(own, grid, windows)
            if len(origins):
                yield Due(
                    grid, leads, self._named(windows), origins, own.take(windows.rows["point"])
                )

    def latest(self, station: int) -> Due | None:
        """The station's latest origin, cut again from what is known now. It changes no state."""
        site = self._roster.stations[station][0]
        stations, sites = self.state["station_grid"], self.state["site_grid"]
        grid, leads = self._plan(self._settings.site(self._roster.sites[site]))
        if station >= len(stations) or stations["grid"][station] != grid.fingerprint:
            return None
        point, windows, origins = gridding.cut_again(stations[[station]], sites[[site]], grid)
        if not len(origins):
            return None
        windows.rows["site"], windows.rows["station"] = site, station
        annex = self.state[self.ahead_part]
        slots = slots_of(annex, windows.rows["site"])
        if slots[0] >= 0:
            note_ahead(point, grid, windows.rows, annex["told"][slots], np.zeros(1, int))
        windows.rows["attributes"] = codes_of(self._attributes(site))
        named = replace(windows, sites=self._roster.sites, stations=self._roster.stations)
        return Due(grid, leads, named, origins, point)

    def _plan(self, site: SiteDefaults) -> tuple[Grid, int]:
        return site.grid, site.leads

    def _admit(self, points: Array) -> Array:
        """Make room in the state, and return the points that go on the grid."""
        counts = {"station_grid": len(self._roster.stations), "site_grid": len(self._roster.sites)}
        for part, count in counts.items():
            self.state[part] = grown(self.state[part], count, self.blanks[part])
        return points

    def _cut(self, points: Array, grid: Grid) -> tuple[Windows, Array]:
        stations, sites = self.state["station_grid"], self.state["site_grid"]
        return gridding.cut_windows(points, grid, stations, sites)

    def _note_ahead(self, points: Array, grid: Grid, windows: Windows) -> None:
        part, sites = self.ahead_part, points["site"]
        told_sites = sites[points["kind"] >= rows.RAIN_FORECAST]
        if len(told_sites) or len(self.state[part]):
            annex = self.state[part] = admitted(self.state[part], told_sites, self.blanks[part])
            slots = slots_of(annex, sites)
            used = np.unique(slots[slots >= 0])
            told = annex["told"][used]
            places = np.where(slots < 0, -1, np.searchsorted(used, slots))
            note_ahead(points, grid, windows.rows, told, places)
            annex["told"][used] = told

    def _named(self, windows: Windows) -> Windows:
        windows.rows["attributes"] = self._codes_of_site[windows.rows["site"]]
        return replace(windows, sites=self._roster.sites, stations=self._roster.stations)

    def _attributes(self, site: int) -> dict[str, str | float]:
        return self._settings.attributes_of(self._roster.sites[site])

    def _follow_roster(self) -> None:
        if new := range(len(self._plan_of_site), len(self._roster.sites)):
            sites = (self._settings.site(self._roster.sites[number]) for number in new)
            plans = [self._plans.setdefault(self._plan(site), len(self._plans)) for site in sites]
            self._plan_of_site = np.append(self._plan_of_site, plans)
            codes = np.array([codes_of(self._attributes(number)) for number in new], np.uint8)
            self._codes_of_site = np.append(self._codes_of_site, codes, axis=0)
