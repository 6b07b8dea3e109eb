"""What every family of models takes and gives. Each is a module of `families` with a `fit`."""

import math
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Literal, NamedTuple, Protocol, TypeAlias, cast

import numpy as np

from model_registry.manifest import Setting
from stream_ops.attributes import UNKNOWN
from stream_ops.compiled import Array
from stream_ops.windows import Windows

Loss: TypeAlias = Literal["quantile", "weighted"]
Progress: TypeAlias = Callable[[str, float | None], AbstractContextManager[Callable[[float], None]]]
"""Opens a progress bar, from a description and a total."""


class Examples(NamedTuple):
    windows: Windows
    outcomes_mm: Array
    """[n, knots], less `base_mm`, at the first few of `KNOT_LEADS`. NaN where there is none."""
    weights: Array
    """[n, knots]: the velocity weights, for the weighted loss. 0 where there is no outcome."""
    targets_mm: Array
    """The outcomes denoised, for the middle forecast to learn from. Held out, they are not."""

    @property
    def knots(self) -> int:
        return int(self.outcomes_mm.shape[1])

    def take(self, which: Array) -> "Examples":
        return Examples(self.windows.take(which), *(part[which] for part in self[1:]))

    def some(self, most: int) -> "Examples":
        return self.take(evenly(len(self.weights), most))

    def scaled(self, unit_mm: Array) -> tuple[Array, Array, Array]:
        """Outcomes and targets in this unit, 0 where there is none, and the weights."""
        outcomes, targets = (
            np.nan_to_num(part / unit_mm).astype(np.float32).clip(-1e6, 1e6)
            for part in (self.outcomes_mm, self.targets_mm)
        )
        return outcomes, targets, self.weights


@dataclass(frozen=True)
class Recipe:
    seed: int = 0
    effort: float = 20.0
    """About how many CPU-seconds to spend. It sets counts of trials and batches, so that a run
    can be repeated."""
    deadline: float = math.inf
    """On `time.monotonic`. Only a backstop: past it, the best model so far is returned."""
    loss: Loss = "quantile"
    """What fits the middle forecast. The outer quantiles are given either way."""
    use_statics: bool = True
    use_rain_forecast: bool = True
    device: str = "cpu"
    settings: Mapping[str, Setting] | None = None
    """Those of an earlier fit, to use in place of a search. Any left out have their defaults."""

    def chosen(self, defaults: Mapping[str, Setting]) -> dict[str, Setting]:
        return {name: (self.settings or {}).get(name, value) for name, value in defaults.items()}

    def halfway(self) -> float:
        """A deadline for searching that leaves time to fit."""
        return (time.monotonic() + self.deadline) / 2

    def seen(self, windows: Windows) -> Windows:
        """Without what this recipe does not use."""
        rows = windows.rows.copy()
        if not self.use_statics:
            rows["attributes"] = UNKNOWN
        if not self.use_rain_forecast:
            rows["rain_ahead_mm"] = np.nan
        return replace(windows, rows=rows)


class Fitted(Protocol):
    """It can be pickled, since families are fitted in processes of their own."""

    @property
    def settings(self) -> Mapping[str, Setting]:
        """What tuning chose, for the model card."""

    def predict(self, windows: Windows) -> Array:
        """[n, knots, 3]: p10, p50 and p90 less `base_mm`, by the library that trained the model."""

    def export(self, sample: Windows) -> bytes:
        """An ONNX graph of `model_registry.inputs`, with `predict`'s answer as its first output."""


class Family(Protocol):
    def fit(self, training: Examples, held_out: Examples, recipe: Recipe) -> Fitted:
        """`held_out` is later than `training`, and serves for tuning and for stopping."""


def evenly(count: int, most: int) -> Array:
    """Up to `most` indices, spread over `count`."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def family(name: str) -> Family:
    return cast(Family, import_module(f"model_registry.training.families.{name}"))
