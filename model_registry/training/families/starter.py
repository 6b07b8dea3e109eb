"""The starter's network, tuned on a network's own history. It begins knowing how slopes move."""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from model_registry.bundle import starter
from model_registry.training.export import network_of
from model_registry.training.family import Examples, Recipe
from model_registry.training.loop import Drill, train_network
from model_registry.training.losses import forecast_loss
from model_registry.training.muon import Muon
from model_registry.training.networks import FittedNetwork, lesson_of
from stream_ops.features import features_of
from stream_ops.grouping import GROUPS, groups_of
from stream_ops.windows import KNOT_LEADS

LEARNING_RATES = (1e-4, 3e-4, 1e-3)
JITTER = 0.25
"""Noise on the features, in standard deviations, so that no forecast hangs on a fine detail."""

_BATCH_ROWS = 512
_BATCHES_A_SECOND = 80
_PASSES = 12
_FEWEST_BATCHES = 60


class _Near(nn.Module):
    """Only the knots that were trained. The starter itself goes on from there."""

    def __init__(self, whole: nn.Module, knots: int) -> None:
        super().__init__()
        self.whole, self.knots = whole, knots

    def forward(self, values: Tensor, scale_mm: Tensor) -> Tensor:
        quantiles_mm: Tensor = self.whole(values, scale_mm)[:, : self.knots]
        return quantiles_mm


def fit(training: Examples, held_out: Examples, recipe: Recipe) -> FittedNetwork:
    # Never from the live bundle, which may have seen the periods that judge this one.
    group = GROUPS[np.bincount(groups_of(training.windows, starter().centroids)).argmax()]
    start = _Near(network_of(starter().graph(group)), training.knots)
    growth = np.sqrt(KNOT_LEADS[: training.knots])
    lesson, later = (
        lesson_of(start, each, np.abs(features_of(each.windows).scale_mm) * growth)
        for each in (training, held_out.some(int(300 * recipe.effort) + 2000))
    )
    jitter = (JITTER * lesson[0].std(0, correction=0)).to(recipe.device)

    def loss_of(network: _Near, batch: Sequence[Tensor]) -> Tensor:
        values, scale_mm, unit_mm, outcomes, targets, weights = batch
        if network.training:
            values = values + jitter * torch.randn_like(values)
        quantiles = network(values, scale_mm) / unit_mm[..., None]
        return forecast_loss(quantiles, outcomes, targets, weights, recipe.loss)

    given = float(recipe.chosen({"learning_rate": LEARNING_RATES[1]})["learning_rate"])
    rates = LEARNING_RATES if recipe.settings is None else (given,)
    wanted = max(_PASSES * len(lesson[0]) // _BATCH_ROWS, _FEWEST_BATCHES)
    batches = min(wanted, int(_BATCHES_A_SECOND * recipe.effort / len(rates)) + 1)
    trials = []
    for rate in rates:
        network = copy.deepcopy(start)
        drill = Drill(
            batches,
            _BATCH_ROWS,
            rate,
            deadline=recipe.deadline,
            device=recipe.device,
            optimiser=Muon,
        )
        loss = train_network(network, loss_of, lesson, later, drill, recipe.seed)
        trials.append((loss, rate, network))
    _, rate, network = min(trials, key=lambda trial: trial[0])
    return FittedNetwork({"learning_rate": rate, "started_from": starter().version}, network)
