"""A site's latest monthly forecasts, again under each of several reservoir schedules."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from daemon.offline.schedules import Schedule
from daemon.replay.tables import QUANTILES, times
from daemon.times import iso
from model_registry.bundle import Bundle
from model_registry.runtime import Predictor
from stream_ops.compiled import Array
from stream_ops.errors import UserError
from stream_ops.grid import Grid, Span
from stream_ops.monthly.months import KNOTS, LEADS, YEAR, months_of, usual_levels_m
from stream_ops.monthly.series import held
from stream_ops.units import MONTH
from stream_ops.windows import WINDOW, Windows

STEP = Span.parse("1mo")
USUAL = "as usual"
_NOTABLE_M = 1.0


def latest_windows(batches: Iterable[Windows], site: str | None) -> tuple[str, Windows]:
    """Each station's last monthly window at a site, which needs no name if it is the only one."""
    latest: dict[str, dict[int, Windows]] = {}
    for windows in (each for each in batches if each.step_s == MONTH):
        stations = windows.rows["station"].tolist()
        for station, row in {station: row for row, station in enumerate(stations)}.items():
            name = windows.sites[windows.rows["site"][row]]
            latest.setdefault(name, {})[station] = windows.take(np.array([row]))
    if not latest:
        raise UserError("no station has a monthly forecast origin. Check --until")
    if site is None and len(latest) == 1:
        (site,) = latest
    if site is None or site not in latest:
        raise UserError(f"--site: name one of {', '.join(sorted(latest)):.500}")
    each = list(latest[site].values())
    return site, replace(each[0], rows=np.concatenate([one.rows for one in each], dtype=WINDOW))


@dataclass(frozen=True)
class Outset:
    """The stations that were read in a site's last month."""

    site: str
    windows: Windows
    grid: Grid

    @property
    def now(self) -> float:
        return float(self.windows.rows["time"][0])

    @property
    def now_m(self) -> float:
        recent_m = self.windows.rows["reservoir_m"][:1, -2:]
        if np.isnan(recent_m).all():
            raise UserError(
                f"{self.site} has no reservoir_level_m in the two months up to {iso(self.now)[:10]}"
            )
        return float(held(recent_m)[0, -1])

    def times(self, leads: Array) -> Array:
        return self.grid.time_of(self.windows.rows["cell"][0] + leads)

    def forecasts(self, bundle: Bundle, schedules: list[Schedule]) -> pl.DataFrame:
        """Movement from the last reading, forwards, at the months for which the model answers."""
        if self.site not in bundle.manifest.site_models:
            raise UserError(
                f"the registry has no live monthly model of {self.site}, and no other reads a "
                "schedule: run `slopewatch train` with --step 1mo first"
            )
        predictor, months = Predictor(bundle, "cpu"), months_of(self.windows)
        names = [self.windows.stations[number][1] for number in self.windows.rows["station"]]
        plans = {USUAL: np.full(KNOTS, np.nan)}
        for schedule in schedules:
            if schedule.name in plans:
                raise UserError(f"two schedules are called {schedule.name!r}")
            plans[schedule.name] = schedule.at(self.times(LEADS), self.now, self.now_m)
        tables = []
        for name, levels_m in plans.items():
            planned = self.windows.take(np.arange(len(names)))
            planned.rows["reservoir_ahead_m"][:, :KNOTS] = levels_m
            moves_mm = predictor.predict(planned, YEAR)[0][:, LEADS - 1]
            moves_mm = np.sort(moves_mm * months.way[..., None]) - months.start_mm[..., None]
            shown_m = usual_levels_m(months)[0, LEADS - 1] if name == USUAL else levels_m
            columns = {
                "site": self.site,
                "station": np.repeat(names, KNOTS),
                "schedule": name,
                "origin": times(np.full(len(names) * KNOTS, self.now)),
                "time": times(np.tile(self.times(LEADS), len(names)).astype(float)),
                "months": np.tile(LEADS, len(names)),
                "reservoir_level_m": np.tile(shown_m, len(names)).round(2),
            }
            moved = dict(zip(QUANTILES, moves_mm.reshape(-1, 3).T.round(1) + 0.0, strict=True))
            tables.append(pl.DataFrame(columns | {f"moved_{k}": v for k, v in moved.items()}))
        return pl.concat(tables)

    def caution(self, schedule: Schedule) -> str | None:
        """Where a schedule takes the slope beyond anything in its window."""
        past_m = held(self.windows.rows["reservoir_m"][:1])[0]
        ahead_m = schedule.at(self.times(np.arange(YEAR + 1)), self.now, self.now_m)
        extremes = (
            ("goes down to {:.1f} m", -1, np.min),
            ("goes up to {:.1f} m", 1, np.max),
            ("falls by {:.1f} m in a month", 1, lambda levels_m: -np.diff(levels_m).min()),
        )
        beyond = [
            f"{words.format(extreme(ahead_m))}, against {extreme(past_m):.1f} m"
            for words, sign, extreme in extremes
            if sign * (extreme(ahead_m) - extreme(past_m)) > _NOTABLE_M
        ]
        if not beyond:
            return None
        return (
            f"{schedule.name} {', and '.join(beyond)} in the last five years' record. Its forecast "
            "is an extrapolation: go by p90. It says nothing of whether the slope would hold."
        )
