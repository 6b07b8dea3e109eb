"""Which inputs a model reads. What never varied in training taught it nothing, and is left out."""

from typing import NamedTuple

import numpy as np

from model_registry.inputs import inputs_of
from model_registry.training.family import Examples, Recipe
from stream_ops.attributes import ATTRIBUTES, UNKNOWN
from stream_ops.compiled import Array
from stream_ops.sequences import CONTEXT, FUTURE, PAST

RAIN_FORECAST = ("rain_forecast", "has_rain_forecast")
_ALWAYS_READ = 2  # With fewer, the library builds no variable selection.
_LEAST_DEVIATION = 0.3  # A rare event must not become an enormous input.


class Reals(NamedTuple):
    """Some columns of one input, with what standardises them."""

    names: list[str]
    columns: list[int]
    mean: Array
    deviation: Array


class Variables(NamedTuple):
    context: Reals
    future: Reals
    past: Reals
    classes: dict[str, list[int]]
    """By attribute, the codes that were seen. Any other is read as unknown."""


def variables_of(training: Examples, recipe: Recipe) -> Variables:
    inputs = inputs_of(training.windows, ["past", "future", "context", "attributes"])
    future, attributes = inputs["future"][:, : training.knots], inputs["attributes"]
    # Training hides some of the forecasts, so their flag varies if there are any at all.
    has_forecasts = recipe.use_rain_forecast and future[..., FUTURE.index(RAIN_FORECAST[1])].any()
    seen = {name: np.unique(codes) for name, codes in zip(ATTRIBUTES, attributes.T, strict=True)}
    return Variables(
        _reals(CONTEXT, inputs["context"], {}),
        _reals(FUTURE, future, dict.fromkeys(RAIN_FORECAST, bool(has_forecasts))),
        _reals(PAST, inputs["past"], {}),
        {
            name: codes[codes != UNKNOWN].tolist()
            for name, codes in seen.items()
            if recipe.use_statics and len(codes) > 1
        },
    )


def _reals(names: tuple[str, ...], values: Array, is_read: dict[str, bool]) -> Reals:
    values = values.reshape(-1, len(names))
    varies = np.ptp(values, axis=0) > 0
    columns = [
        column
        for column, name in enumerate(names)
        if is_read.get(name, column < _ALWAYS_READ or varies[column])
    ]
    read = values[:, columns].astype(float)
    deviation = np.maximum(read.std(axis=0), _LEAST_DEVIATION)
    return Reals([names[column] for column in columns], columns, read.mean(axis=0), deviation)
