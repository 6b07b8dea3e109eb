"""Settings as the records that compiled code reads, kept in step with the roster."""

import itertools
import math

import numpy as np

from daemon.growth import grown
from daemon.roster import Roster
from daemon.settings import Settings, SiteDefaults, StationSettings, velocity_thresholds
from stream_ops.clearance import FARTHEST_MM
from stream_ops.compiled import Array, Record
from stream_ops.grid import standard_offset_s
from stream_ops.state import SITE_LIMITS, STATION_LIMITS
from stream_ops.vocabulary import LEVELS, ORANGE, RED


class Limits:
    def __init__(self, settings: Settings, roster: Roster) -> None:
        self.stations = np.zeros(0, STATION_LIMITS)
        self.sites = np.zeros(0, SITE_LIMITS)
        self.site_count = self.station_count = 0
        self.largest_site = 0
        self._settings, self._roster = settings, roster
        self._usual_station = _station_limits(settings, settings)
        self._usual_site = _site_limits(settings)

    def follow_roster(self) -> None:
        settings, roster = self._settings, self._roster
        station_count, site_count = len(roster.stations), len(roster.sites)
        self.sites = grown(self.sites, site_count, self._usual_site)
        for site in range(self.site_count, site_count):
            if (in_force := settings.site(roster.sites[site])) is not settings:
                self.sites[site] = _site_limits(in_force)[0]

        self.stations = grown(self.stations, station_count, self._usual_station)
        for station in range(self.station_count, station_count):
            self._add_station(station)
        for site in {site for site, _ in roster.stations[self.station_count : station_count]}:
            # By name, so that the order of a site's alerts never depends on who came first.
            by_name = sorted(roster.station_numbers[site].copy().items())
            members = [number for _, number in by_name if number < station_count]
            self.sites["first_station"][site] = members[0]
            for station, following in itertools.pairwise([*members, -1]):
                self.stations["next_station"][station] = following
            self.largest_site = max(self.largest_site, len(members))
        self.site_count, self.station_count = site_count, station_count

    def _add_station(self, number: int) -> None:
        settings = self._settings
        site, station = self._roster.names(number)
        if (in_force := settings.station(site, station)) is not settings:
            self.stations[number] = _station_limits(in_force, settings.site(site))[0]
        limits = self.stations[number]
        limits["site"] = self._roster.stations[number][0]
        listed = settings.sites[site].stations if site in settings.sites else {}
        limits["is_registered"] = station in listed
        is_unknown_site = bool(settings.sites) and site not in settings.sites
        limits["is_unknown"] = is_unknown_site or (bool(listed) and station not in listed)


def _station_limits(settings: StationSettings, site: SiteDefaults) -> Array:
    records = np.zeros(1, STATION_LIMITS)
    limits, rules = records[0], settings.acceleration
    limits["velocity_mm_per_day"][1:] = [
        *velocity_thresholds(settings.velocity_mm_per_day).values()
    ]
    limits["is_users"] = [
        level in dict(settings.velocity_mm_per_day.in_order()) for level in LEVELS
    ]
    limits["accelerating_mm_per_day"][[ORANGE, RED]] = rules.orange_mm_per_day, rules.red_mm_per_day
    limits["failure_within_s"][[ORANGE, RED]] = (
        rules.orange_within.seconds,
        rules.red_within.seconds,
    )
    limits["hysteresis"], limits["hold_s"] = settings.hysteresis, settings.hold.seconds
    limits["lowest_mm"], limits["highest_mm"] = settings.range_mm or (-FARTHEST_MM, FARTHEST_MM)
    limits["noise_mm"] = settings.noise_mm
    limits["azimuth_deg"] = math.nan if settings.azimuth_deg is None else settings.azimuth_deg
    limits["interval_s"] = settings.interval.seconds if settings.interval else 0.0
    limits["step_s"] = site.step.seconds
    _set_error_codes(limits, settings)
    return records


def _site_limits(settings: SiteDefaults) -> Array:
    records = np.zeros(1, SITE_LIMITS)
    limits, triggers = records[0], settings.triggers
    limits["first_station"] = -1
    limits["utc_offset_s"] = standard_offset_s(settings.zone)
    limits["rain_alpha"], limits["rain_beta"] = triggers.rain_alpha, triggers.rain_beta
    limits["antecedent_mm"] = triggers.antecedent_mm
    limits["antecedent_s"] = triggers.antecedent_over.seconds
    limits["drawdown_m_per_day"] = triggers.drawdown_m_per_day
    _set_error_codes(limits, settings)
    return records


def _set_error_codes(limits: Record, settings: StationSettings) -> None:
    limits["error_code_count"] = len(settings.error_codes)
    limits["error_codes"][: len(settings.error_codes)] = settings.error_codes
