"""The mean of several models' quantiles, as one graph. It is steadier than any one of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import onnx

from model_registry.bundle import starter
from model_registry.devices import CPU
from model_registry.graph import Graph
from model_registry.manifest import Setting
from model_registry.training.family import Fitted
from model_registry.training.sketch import Sketch
from stream_ops.compiled import Array
from stream_ops.windows import Windows


@dataclass(frozen=True)
class Untuned:
    """One group's graph of the starter, as it is."""

    group: str
    knots: int

    @property
    def settings(self) -> Mapping[str, Setting]:
        return {"version": starter().version}

    def predict(self, windows: Windows) -> Array:
        graph = Graph(starter(), starter().manifest.models[self.group], CPU)
        return graph.at_knots(windows, np.arange(len(windows.rows)))[:, : self.knots]

    def export(self, sample: Windows) -> bytes:
        op = Sketch()
        whole = op.include(onnx.load_from_string(starter().graph(self.group)))["quantiles_mm"]
        return op.graph({"quantiles_mm": op.knots(whole, self.knots)}, sample)


@dataclass(frozen=True)
class Blend:
    members: Sequence[Fitted]

    @property
    def settings(self) -> Mapping[str, Setting]:
        return {
            f"{number}.{name}": value
            for number, member in enumerate(self.members, 1)
            for name, value in member.settings.items()
        }

    def predict(self, windows: Windows) -> Array:
        return np.asarray(np.mean([member.predict(windows) for member in self.members], axis=0))

    def export(self, sample: Windows) -> bytes:
        """A member's other outputs, such as attention, are kept."""
        op = Sketch()
        parts = [op.include(onnx.load_from_string(each.export(sample))) for each in self.members]
        mean = op("Mean", *(part.pop("quantiles_mm") for part in parts))
        others = {name: value for part in parts for name, value in part.items()}
        return op.graph({"quantiles_mm": mean} | others, sample)
