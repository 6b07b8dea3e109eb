"""The rainfall paper's Temporal Fusion Transformer, trained as the library's and served fused."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from model_registry.training.families.tft import tuning
from model_registry.training.families.tft.fusion import fused_graph
from model_registry.training.families.tft.network import Network, Settings
from model_registry.training.families.tft.variables import variables_of
from model_registry.training.family import Examples, Recipe
from model_registry.training.loop import Drill, train_network
from model_registry.training.losses import forecast_loss
from model_registry.training.networks import FittedNetwork, lesson_of
from stream_ops.sequences import sequences_of
from stream_ops.windows import Windows

_BATCHES_TO_A_CHECK, _MOST_CHECKS = 25, 6
_MOST_PASSES = 20  # Over the examples. More would only learn a short record by heart.


@dataclass(frozen=True)
class Tft(FittedNetwork):
    network: Network

    def export(self, sample: Windows) -> bytes:
        return fused_graph(self.network, sample)


def fit(training: Examples, held_out: Examples, recipe: Recipe) -> Tft:
    # No more examples are prepared than the effort can use.
    most = tuning.BATCH_ROWS * (int(recipe.effort / tuning.batch_s(Settings().hidden_size)) + 8)
    training, held_out = training.some(2 * most), held_out.some(min(most // 10 + 200, 4096))
    variables = variables_of(training, recipe)
    blank = Network(variables, training.knots, Settings())
    lesson, later = (
        lesson_of(blank, each, np.abs(sequences_of(each.windows).spread_mm[:, : each.knots]))
        for each in (training, held_out)
    )
    seeds = np.random.default_rng(recipe.seed)

    def loss_of(network: Network, batch: Sequence[Tensor]) -> Tensor:
        *inputs, unit_mm, outcomes, targets, weights = batch
        # About the guide, so that compression is by the size of the miss, not of the movement.
        guide = inputs[-2][:, : network.knots] / unit_mm
        quantiles = network(*inputs) / unit_mm[..., None] - guide[..., None]
        return forecast_loss(quantiles, outcomes - guide, targets - guide, weights, recipe.loss)

    def train(network: Network, effort: float) -> float:
        settings = network.settings
        useful = _MOST_PASSES * len(lesson[0]) / tuning.BATCH_ROWS + _BATCHES_TO_A_CHECK
        batches = int(min(effort / tuning.batch_s(settings.hidden_size), useful)) + 1
        drill = Drill(
            batches,
            tuning.BATCH_ROWS,
            settings.learning_rate,
            settings.gradient_clip_val,
            min(batches // _BATCHES_TO_A_CHECK + 1, _MOST_CHECKS),
            recipe.deadline,
            recipe.device,
        )
        return train_network(network, loss_of, lesson, later, drill, int(seeds.integers(2**31)))

    def trial(settings: Settings, effort: float) -> tuple[Network, float]:
        torch.manual_seed(recipe.seed)
        network = Network(variables, training.knots, settings)
        return network, train(network, effort)

    if recipe.settings is None and tuning.trial_count(recipe.effort):
        network, trials = tuning.search(trial, recipe)
        train(network, (1 - tuning.SEARCH_SHARE) * recipe.effort)
    else:
        network, trials = trial(Settings.of(recipe.settings or {}), recipe.effort)[0], 0
    return Tft(network.settings._asdict() | {"trials": trials}, network)
