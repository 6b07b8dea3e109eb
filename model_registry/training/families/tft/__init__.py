"""The rainfall paper's Temporal Fusion Transformer, trained as the library's and served fused."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from model_registry.inputs import inputs_of
from model_registry.manifest import Setting
from model_registry.training.families.tft import tuning
from model_registry.training.families.tft.fusion import fused_graph
from model_registry.training.families.tft.network import INPUTS, Network, Settings
from model_registry.training.families.tft.variables import variables_of
from model_registry.training.family import Examples, Recipe
from model_registry.training.loop import Drill, train_network
from model_registry.training.losses import forecast_loss
from stream_ops.compiled import Array
from stream_ops.windows import Windows

_BLOCK_ROWS = 512
_BATCHES_TO_A_CHECK = 30
_MOST_PASSES = 30  # Over the examples. More would only learn a short record by heart.


@dataclass(frozen=True)
class Tft:
    network: Network
    trials: int

    @property
    def settings(self) -> Mapping[str, Setting]:
        return self.network.settings._asdict() | {"trials": self.trials}

    def predict(self, windows: Windows) -> Array:
        parts = (torch.from_numpy(part) for part in inputs_of(windows, INPUTS).values())
        with torch.no_grad():
            blocks = zip(*(part.split(_BLOCK_ROWS) for part in parts), strict=True)
            return np.sort(torch.cat([self.network(*block) for block in blocks]).numpy())

    def export(self, sample: Windows) -> bytes:
        return fused_graph(self.network, inputs_of(sample.take(np.arange(1)), INPUTS))


def fit(training: Examples, held_out: Examples, recipe: Recipe) -> Tft:
    rng = np.random.default_rng(recipe.seed)
    # No more examples are prepared than the effort can use.
    most = tuning.BATCH_ROWS * int(recipe.effort / tuning.batch_s(Settings().hidden_size) + 8)
    lessons = _tensors(_at_most(training, most, rng))
    checks = _tensors(_at_most(held_out, min(most // 8, 4096), rng))
    inputs = {name: part.numpy() for name, part in zip(INPUTS, lessons, strict=False)}
    variables = variables_of(inputs, training.knots, recipe)

    def loss_of(network: Network, block: Sequence[Tensor]) -> Tensor:
        *given, unit_mm, outcomes, targets, weights = block
        quantiles = network(*given) / unit_mm[..., None]
        return forecast_loss(quantiles, outcomes, targets, weights, recipe.loss)

    def train(network: Network, effort: float) -> float:
        settings = network.settings
        useful = _MOST_PASSES * len(lessons[0]) / tuning.BATCH_ROWS + _BATCHES_TO_A_CHECK
        batches = int(min(effort / tuning.batch_s(settings.hidden_size), useful)) + 1
        drill = Drill(
            batches,
            tuning.BATCH_ROWS,
            settings.learning_rate,
            settings.gradient_clip_val,
            checks=min(batches // _BATCHES_TO_A_CHECK + 1, 5),
            deadline=recipe.deadline,
            device=recipe.device,
        )
        return train_network(network, loss_of, lessons, checks, drill, int(rng.integers(2**31)))

    def trial(settings: Settings, effort: float) -> tuple[Network, float]:
        torch.manual_seed(recipe.seed)
        network = Network(variables, training.knots, settings)
        return network, train(network, effort)

    if recipe.settings is not None or not tuning.trial_count(recipe.effort):
        return Tft(trial(Settings.of(recipe.settings or {}), recipe.effort)[0], trials=0)
    network, trials = tuning.search(trial, recipe)
    train(network, (1 - tuning.SEARCH_SHARE) * recipe.effort)
    return Tft(network, trials)


def _at_most(examples: Examples, most: int, rng: np.random.Generator) -> Examples:
    return examples.take(rng.permutation(len(examples.weights))[:most])


def _tensors(examples: Examples) -> list[Tensor]:
    inputs = inputs_of(examples.windows, [*INPUTS, "unit_mm"])
    return [*map(torch.from_numpy, (*inputs.values(), *examples.scaled(inputs["unit_mm"])))]
