"""One ONNX graph of a bundle, fed the inputs that it declares and checked at every run."""

from functools import cache

import numpy as np

from model_registry.bundle import Bundle
from model_registry.devices import CPU, CUDA, NoGpuError, open_session
from model_registry.inputs import INPUT_NAMES, inputs_of
from model_registry.manifest import BundleError, Model
from stream_ops.compiled import Array
from stream_ops.units import DAY
from stream_ops.windows import WINDOW_STEPS, Windows, blank_windows

_BLOCK_ROWS = 256
# Kernels are chosen by the shape of a batch, and round differently. CUDA is always given one shape.
# On the CPU only the rows that do not fill a vector register take another path.
_MULTIPLE_OF_ROWS = {CPU: 16, CUDA: _BLOCK_ROWS}


class Graph:
    def __init__(self, bundle: Bundle, model: Model, provider: str) -> None:
        self.model = model
        self._place = f"{bundle.folder / model.file} of bundle {bundle.version}"
        self._multiple = _MULTIPLE_OF_ROWS[provider]
        try:
            self.session = open_session(bundle.graphs[model.file], provider)
        except NoGpuError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise self._error(f"does not load: {error}") from error
        self.input_names = [declared.name for declared in self.session.get_inputs()]
        self._output_names = [self.session.get_outputs()[0].name]
        if unknown := set(self.input_names) - INPUT_NAMES:
            raise self._error(f"reads {', '.join(sorted(unknown))}: upgrade slopewatch")
        if (np.diff(self.at_knots(_trial_windows(), np.arange(2))) < 0).any():
            raise self._error("gives quantiles that cross")

    def at_knots(self, windows: Windows, members: Array) -> Array:
        """[members, the model's knots, 3]"""
        quantiles = np.empty((len(members), self.model.knots, 3), np.float32)
        for start in range(0, len(members), _BLOCK_ROWS):
            rows = members[start : start + _BLOCK_ROWS]
            padded = np.resize(rows, len(rows) + -len(rows) % self._multiple)
            quantiles[start : start + len(rows)] = self._run(windows.take(padded))[: len(rows)]
        return quantiles

    def _run(self, block: Windows) -> Array:
        inputs = inputs_of(block, self.input_names)
        try:
            quantiles: Array = self.session.run(self._output_names, inputs)[0]
        except Exception as error:
            raise self._error(f"does not run: {error}") from error
        if quantiles.shape != (len(block.rows), self.model.knots, 3):
            raise self._error(f"gives an output of the wrong shape, {quantiles.shape}")
        if not np.isfinite(quantiles).all():
            raise self._error("gives values that are not finite")
        return quantiles

    def _error(self, what: str) -> BundleError:
        return BundleError(f"{self._place} {what}")


@cache
def _trial_windows() -> Windows:
    """Two stations that creep, one each way."""
    windows = blank_windows(DAY, 2)
    windows.rows["displacement_mm"] = np.outer([1, -1], np.arange(1 - WINDOW_STEPS, 1))
    windows.rows["noise_mm"] = 0.3
    return windows
