"""The rainfall paper's Temporal Fusion Transformer, trained as the library's and served fused."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from model_registry.training.families.tft import tuning
from model_registry.training.families.tft.fusion import fused_graph
from model_registry.training.families.tft.network import Network, Settings
from model_registry.training.families.tft.variables import variables_of
from model_registry.training.family import Examples, Recipe
from model_registry.training.guided import guided_lesson, guided_loss
from model_registry.training.loop import Drill, train_network
from model_registry.training.networks import FittedNetwork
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
    lesson, later = (guided_lesson(blank, each) for each in (training, held_out))
    seeds = np.random.default_rng(recipe.seed)
    loss_of = partial(guided_loss, recipe=recipe)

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
