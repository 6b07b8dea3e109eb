"""Each site's points go to that site's grid, and come back as windows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from daemon.roster import Roster, grown
from daemon.settings import Settings
from stream_ops import gridding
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


def blank_grids() -> dict[str, Array]:
    return {"station_grid": gridding.blank_station_grid(), "site_grid": gridding.blank_site_grid()}


class Windowing:
    def __init__(self, settings: Settings, roster: Roster) -> None:
        self._settings, self._roster = settings, roster
        self.blanks = blank_grids()
        self.state = {part: blank[:0] for part, blank in self.blanks.items()}
        self._plans: dict[tuple[Grid, int], int] = {}
        self._plan_of_site = np.zeros(0, np.int64)
        self._codes_of_site = np.zeros((0, len(ATTRIBUTES)), np.uint8)

    def take(self, points: Array) -> Iterator[Due]:
        self._follow_roster()
        plan_of_point = self._plan_of_site[points["site"]]
        plans = list(self._plans)
        used = np.flatnonzero(np.bincount(plan_of_point))
        for plan in used:
            grid, leads = plans[plan]
            own = points if len(used) == 1 else points[plan_of_point == plan]
            stations, sites = self.state["station_grid"], self.state["site_grid"]
            windows, origins = gridding.cut_windows(own, grid, stations, sites)
            if len(origins):
                windows.rows["attributes"] = self._codes_of_site[windows.rows["site"]]
                windows = replace(windows, sites=self._roster.sites, stations=self._roster.stations)
                yield Due(grid, leads, windows, origins, own.take(windows.rows["point"]))

    def _follow_roster(self) -> None:
        roster = self._roster
        counts = {"station_grid": len(roster.stations), "site_grid": len(roster.sites)}
        for part, count in counts.items():
            self.state[part] = grown(self.state[part], count, self.blanks[part])
        if new := roster.sites[len(self._plan_of_site) :]:
            plans = [
                self._plans.setdefault((site.grid, site.leads), len(self._plans))
                for site in map(self._settings.site, new)
            ]
            self._plan_of_site = np.append(self._plan_of_site, plans)
            codes = [codes_of(self._settings.attributes_of(site)) for site in new]
            self._codes_of_site = np.append(self._codes_of_site, np.array(codes, np.uint8), axis=0)
