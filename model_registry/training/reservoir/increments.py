"""The increment model of reservoir slopes: next month's movement, from past drivers only.

It is the median of four forecasts that go wrong in different ways: a network taught on simulated
slopes, the same network tuned to the site, and trees and a threshold response fitted to the site.
The two networks alone give the later months and the interval.
"""

import copy

import numpy as np
import torch
from sklearn.ensemble import ExtraTreesRegressor
from torch import Tensor, nn

from model_registry.training.family import Examples, Recipe
from model_registry.training.loop import Drill, train_network
from model_registry.training.networks import FittedNetwork
from model_registry.training.reservoir.examples import joined, month_weights
from model_registry.training.reservoir.forest import Forest
from model_registry.training.reservoir.prior import lesson, pretrained, season_loss
from model_registry.training.reservoir.response import Response
from model_registry.training.reservoir.scaling import in_mm
from stream_ops.monthly.increments import column_of, increments_of

CAUSES = {
    ("moved", 0): 0.7,
    ("moved", 1): -0.3,
    ("next_season", 0): 0.8,
    ("fullness", 0): -0.6,
    ("fall", 0): 0.5,
    ("fall", 1): 0.0,
    ("fall_ahead", 0): 0.2,
    ("rain", 0): 0.3,
    ("rain", 1): 0.0,
    ("rain_ahead", 0): 0.4,
}
"""What the trees and the response read besides the calendar, with the response expected of each."""

_SIMULATED_SLOPES_A_SECOND = 300
_TUNING = Drill(batches=40, batch_rows=64, learning_rate=1.5e-3, checks=1)
MOVED_RANGE = (-2.0, 12.0)
"""In paces. One surge at first filling must not become every summer's forecast."""


class IncrementNetwork(nn.Module):
    columns: Tensor

    def __init__(self, examples: Examples, recipe: Recipe) -> None:
        super().__init__()
        weights = month_weights(examples.windows)
        self.taught = pretrained(int(_SIMULATED_SLOPES_A_SECOND * recipe.effort), recipe.seed)
        self.tuned = copy.deepcopy(self.taught)
        rows = lesson(examples.windows, examples.outcomes_mm, weights)
        train_network(self.tuned, season_loss, rows, rows, _TUNING, recipe.seed)

        self.register_buffer("columns", torch.tensor([column_of(*cause) for cause in CAUSES]))
        known = np.isfinite(examples.outcomes_mm[:, 0])
        inputs = increments_of(examples.windows.take(known))
        causes = self._causes(torch.from_numpy(inputs.signs), torch.from_numpy(inputs.calendar))
        moved, weights = rows[1].numpy()[known, 0].clip(*MOVED_RANGE), weights[known]
        self.response = Response(causes.numpy(), moved, weights, [*CAUSES.values(), 0, 0])
        stations = known.sum() / len(np.unique(examples.windows.rows["cell"][known]))
        trees = ExtraTreesRegressor(
            100,
            max_depth=8,
            min_samples_leaf=int(2 * stations**0.5),
            max_features=0.4,
            random_state=recipe.seed,
        )
        self.forest = Forest(trees.fit(causes.numpy(), np.arcsinh(moved / 2), weights))

    def forward(self, signs: Tensor, calendar: Tensor, pace_mm: Tensor, start_mm: Tensor) -> Tensor:
        return in_mm(self.in_paces(signs, calendar), pace_mm, start_mm)

    def in_paces(self, signs: Tensor, calendar: Tensor) -> Tensor:
        taught, tuned, causes = self.taught(signs), self.tuned(signs), self._causes(signs, calendar)
        by_site = 2 * self.forest(causes).sinh(), self.response(causes)
        four = torch.stack([taught[:, 0, 1], tuned[:, 0, 1], *by_site])
        median = (four.sum(0) - four.amax(0) - four.amin(0)) / 2
        quantiles: Tensor = (taught + tuned) / 2
        return quantiles + (median - quantiles[:, 0, 1])[:, None, None]

    def _causes(self, signs: Tensor, calendar: Tensor) -> Tensor:
        return torch.cat([signs.index_select(1, self.columns), calendar], 1)


def fit(training: Examples, held_out: Examples, recipe: Recipe) -> FittedNetwork:
    """It answers for a year. Nothing is searched for, so both parts are learnt from."""
    return FittedNetwork({}, IncrementNetwork(joined(training, held_out), recipe))
