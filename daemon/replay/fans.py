"""The few forecasts that the report draws: spread over each station's record, and its last."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from daemon.forecasting.forecaster import Forecasts
from daemon.replay import tables
from daemon.replay.folder import Folder
from stream_ops.compiled import Array

FANS_A_STATION = 60

_LEAD = np.dtype(
    [("station", "i4"), ("model", "i4"), ("origin", "f8"), ("time", "f8"), ("mm", "f8", 3)]
)


class Fans:
    def __init__(self, folder: Folder, spans: Array, names: tables.Names) -> None:
        """`spans` has the times of each station's `first` and `last` readings."""
        self._spans, self._names = spans, names
        self._leads = folder.spool(_LEAD, "station")
        self._models: dict[str, int] = {}

    def add(self, block: Forecasts) -> None:
        spans, count = self._spans.take(block.station), block.times.shape[1]
        step_s = (block.times[:, -1] - block.origin).mean() / count
        spacing = np.ceil((spans["last"] - spans["first"]) / FANS_A_STATION / step_s)
        every = np.maximum(spacing, count).astype(np.int64)
        chosen = np.flatnonzero((block.cell % every == 0) | (block.times[:, 0] >= spans["last"]))
        models = [self._models.setdefault(name, len(self._models)) for name in block.model_names]
        leads = np.empty((len(chosen), count), _LEAD)
        leads["station"], leads["origin"] = block.station[chosen, None], block.origin[chosen, None]
        leads["model"] = np.take(models, block.model[chosen, None])
        leads["time"], leads["mm"] = block.times[chosen], block.quantiles_mm[chosen]
        self._leads.add(leads.ravel())

    def pieces(self) -> Iterator[pl.DataFrame]:
        models = pl.Series([*self._models], dtype=pl.String)
        for leads in self._leads.blocks():
            yield pl.DataFrame(
                {
                    **self._names.of(leads["station"].copy()),
                    **{name: tables.times(leads[name]) for name in ("origin", "time")},
                    **dict(zip(tables.QUANTILES, leads["mm"].T.copy(), strict=True)),
                    "model": models.gather(leads["model"].copy()),
                }
            )
