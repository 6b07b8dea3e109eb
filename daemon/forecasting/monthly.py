"""A second, monthly grid for each site that has a reservoir and a shorter step of its own."""

import numpy as np

from daemon.forecasting.annexes import admitted, blank_annex, slots_of
from daemon.forecasting.windowing import Windowing
from daemon.settings import SiteDefaults
from stream_ops import gridding, rows
from stream_ops.compiled import Array
from stream_ops.grid import Grid, Span
from stream_ops.health import SPARSE_STEPS
from stream_ops.outlook import blank_outlook
from stream_ops.windows import Windows

A_MONTH = Span.parse("1mo")


class MonthlyWindowing(Windowing):
    """A site joins with its first reservoir level or plan."""

    ahead_part = "site_monthly_ahead"

    @classmethod
    def blank_state(cls) -> dict[str, Array]:
        own = super().blank_state()
        return {
            "monthly": blank_annex(grid=own["station_grid"], outlook=blank_outlook()),
            "site_monthly": blank_annex(grid=own["site_grid"]),
            cls.ahead_part: own[cls.ahead_part],
        }

    def _plan(self, site: SiteDefaults) -> tuple[Grid, int]:
        return Grid(A_MONTH, site.zone), 0 if site.step.months else site.months_ahead

    def _admit(self, points: Array) -> Array:
        kinds, sites = points["kind"], points["site"]
        is_wanted = np.array([leads > 0 for _, leads in self._plans], bool)[
            self._plan_of_site[sites]
        ]
        is_in = slots_of(self.state["site_monthly"], sites) >= 0
        joining = np.flatnonzero(~is_in & np.isin(kinds, (rows.RESERVOIR, rows.RESERVOIR_PLAN)))
        if len(joining):
            first = np.full(sites.max() + 1, len(points))
            np.minimum.at(first, sites[joining], joining)
            is_in |= np.arange(len(points)) >= first[sites]
        own = points.compress(is_wanted & is_in)
        if len(own):
            own["is_sparse"] = ~(
                (own["span_s"] > 0) & (own["span_s"] <= SPARSE_STEPS * A_MONTH.seconds)
            )
            stations = own["station"][own["kind"] < rows.RAIN]
            for part, owners in (("monthly", stations), ("site_monthly", own["site"])):
                self.state[part] = admitted(self.state[part], owners, self.blanks[part])
        return own

    def _cut(self, points: Array, grid: Grid) -> tuple[Windows, Array]:
        """On copies of the records in use, numbered from 0."""
        renumbered, is_reading = points.copy(), points["kind"] < rows.RAIN
        stations = np.unique(points["station"][is_reading])
        renumbered["station"] = np.searchsorted(stations, points["station"])
        sites, renumbered["site"] = np.unique(points["site"], return_inverse=True)
        of_stations, of_sites = self.state["monthly"], self.state["site_monthly"]
        station_slots, site_slots = slots_of(of_stations, stations), slots_of(of_sites, sites)
        grids = of_stations["grid"][station_slots], of_sites["grid"][site_slots]
        windows, origins = gridding.cut_windows(renumbered, grid, *grids)
        of_stations["grid"][station_slots], of_sites["grid"][site_slots] = grids
        windows.rows["station"] = stations[windows.rows["station"]]
        windows.rows["site"] = sites[windows.rows["site"]]
        return windows, origins
