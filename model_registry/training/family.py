"""What every family of models takes and gives. Each is a module of `families` with a `fit`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Literal, NamedTuple, Protocol, cast

from model_registry.manifest import Setting
from stream_ops.compiled import Array
from stream_ops.windows import Windows


class Examples(NamedTuple):
    windows: Windows
    outcomes_mm: Array
    """[n, knots], less `base_mm`, at the first few of `KNOT_LEADS`. NaN where there is none."""
    weights: Array
    """[n, knots]: the velocity weights, for the weighted loss."""

    @property
    def knots(self) -> int:
        return int(self.outcomes_mm.shape[1])

    def take(self, which: Array) -> "Examples":
        return Examples(self.windows.take(which), self.outcomes_mm[which], self.weights[which])


@dataclass(frozen=True)
class Recipe:
    seed: int = 0
    effort: float = 20.0
    """About how many CPU-seconds to spend. It sets counts of trials and batches, so that a run
    can be repeated."""
    deadline: float = math.inf
    """On `time.monotonic`. Only a backstop: past it, the best model so far is returned."""
    loss: Literal["quantile", "weighted"] = "quantile"
    """What fits the middle forecast. The outer quantiles are given either way."""
    use_statics: bool = True
    use_rain_forecast: bool = True
    device: str = "cpu"


class Fitted(Protocol):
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


def family(name: str) -> Family:
    return cast(Family, import_module(f"model_registry.training.families.{name}"))
