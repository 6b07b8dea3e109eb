"""A study's forecasts, and the tables made of them."""

from typing import NamedTuple

import numpy as np
import polars as pl

from model_registry.evaluation.metrics import mae, r2, rmse
from model_registry.evaluation.reservoir.cases import Case
from model_registry.evaluation.reservoir.protocols import Problem
from model_registry.training.history import iso
from model_registry.training.reservoir.pairing import Pairing
from model_registry.training.reservoir.selection import SELECTIONS
from stream_ops.compiled import Array
from stream_ops.monthly.factors import FACTORS, TRIGGERS

MEASURES = {"rmse_mm": rmse, "mae_mm": mae, "r2": r2}
INCREMENTS, NO_MOVEMENT = Pairing("Increment model", ""), Pairing("No movement", "")


class Result(NamedTuple):
    case: Case
    protocol: str
    problem: Problem
    forecasts_mm: dict[Pairing, Array]
    """[runs, months]. A yardstick is named in place of an algorithm, with no selection."""

    def scores(self) -> pl.DataFrame:
        """The mean over runs, and the coefficient of variation."""
        rows = []
        for pairing, runs_mm in self.forecasts_mm.items():
            row: dict[str, object] = {**pairing._asdict(), "runs": len(runs_mm)}
            for name, measure in MEASURES.items():
                values = np.array([measure(self.case.observed_mm, run) for run in runs_mm])
                is_repeated = len(values) > 1 and values.mean() != 0
                spread = values.std(ddof=1) / abs(values.mean()) if is_repeated else np.nan
                row |= {name: values.mean(), f"{name.removesuffix('_mm')}_cov": spread}
            rows.append(row)
        return self._labelled(pl.DataFrame(rows), 6)

    def factors(self) -> pl.DataFrame:
        sample, states = self.problem.sample, len(FACTORS) - TRIGGERS
        table = {
            "factor": list(FACTORS),
            "meaning": list(FACTORS.values()),
            "mic": np.pad(sample.mics, (0, states), constant_values=np.nan),
            "grey_relational_grade": np.pad(sample.grades, (0, states), constant_values=np.nan),
            "pacf": np.pad(sample.pacf, (TRIGGERS, 0), constant_values=np.nan),
            "selected_by": [
                " ".join(way for way in SELECTIONS if name in sample.selected(way))
                for name in FACTORS
            ],
        }
        return self._labelled(pl.DataFrame(table), 4)

    def forecasts(self) -> pl.DataFrame:
        times = [iso(time) for time in self.case.time[self.case.tested]]
        tables = (
            pl.DataFrame(
                {
                    **pairing._asdict(),
                    "time": times,
                    "observed_mm": self.case.observed_mm,
                    "mean_mm": runs_mm.mean(axis=0),
                    "lowest_mm": runs_mm.min(axis=0),
                    "highest_mm": runs_mm.max(axis=0),
                }
            )
            for pairing, runs_mm in self.forecasts_mm.items()
        )
        return self._labelled(pl.concat(tables), 2)

    def _labelled(self, table: pl.DataFrame, decimals: int) -> pl.DataFrame:
        return table.with_columns(pl.selectors.float().fill_nan(None).round(decimals)).select(
            pl.lit(self.case.site).alias("site"),
            pl.lit(self.case.station).alias("station"),
            pl.lit(self.protocol).alias("protocol"),
            pl.lit("yes" if self.protocol == "paper" else "no").alias("looks_ahead"),
            pl.all(),
        )
