"""The increment model of reservoir slopes: next month's movement, from past drivers only.

Half of it is the site's seasonal response, which is steady. The other half is the median of four
forecasts that go wrong in different ways: a network taught on simulated slopes, the same network
tuned to the site, trees, and the seepage response. The two networks alone give the later months.
The taught one gives the interval, since tuning on so few months makes it too narrow.
"""

import copy

import numpy as np
import torch
from sklearn.ensemble import ExtraTreesRegressor
from torch import Tensor, nn

from model_registry.training.family import Examples, Recipe
from model_registry.training.loop import Drill, train_network
from model_registry.training.networks import FittedNetwork
from model_registry.training.reservoir.examples import joined
from model_registry.training.reservoir.forest import Forest
from model_registry.training.reservoir.hindsight import MOVED_RANGE, fit_seepage, hindsight_of
from model_registry.training.reservoir.prior import lesson, pretrained, season_loss
from model_registry.training.reservoir.response import Response
from model_registry.training.reservoir.scaling import in_mm
from stream_ops.monthly.increments import column_of, increments_of
from stream_ops.monthly.months import YEAR

CAUSES = {
    ("fullness", 0): -1.0,
    ("fall", 0): 0.5,
    ("fall", 1): 0.0,
    ("fall_ahead", 0): 0.3,
    ("rain", 0): 0.3,
    ("rain", 1): 0.0,
    ("rain_ahead", 0): 0.4,
    ("at_low_water", 0): 0.3,
    ("at_low_water", 1): 0.3,
    ("at_low_water", 2): 0.2,
}
"""What the seasonal response reads besides the calendar, and the response expected of each."""
HABITS = (("moved", 0), ("moved", 1), ("next_season", 0))
"""What the trees read besides all that."""

_SIMULATED_SLOPES_A_SECOND = 400
_TUNING = Drill(batches=40, batch_rows=64, learning_rate=1.5e-3, checks=1)


class IncrementNetwork(nn.Module):
    columns: Tensor

    def __init__(self, examples: Examples, recipe: Recipe) -> None:
        super().__init__()
        windows, hindsight = examples.windows, hindsight_of(examples)
        # A pace is no unit to learn in until it has a full year behind it.
        years = np.isfinite(windows.rows["displacement_mm"]).sum(axis=1) / YEAR
        weights = hindsight.weights * years.clip(max=1) ** 2
        self.taught = pretrained(int(_SIMULATED_SLOPES_A_SECOND * recipe.effort), recipe.seed)
        self.tuned = copy.deepcopy(self.taught)
        rows = lesson(windows, examples.outcomes_mm, weights)
        train_network(self.tuned, season_loss, rows, rows, _TUNING, recipe.seed)

        columns = [column_of(*each) for each in (*HABITS, *CAUSES)]
        self.register_buffer("columns", torch.tensor(columns))
        read = self._read(rows[0], torch.from_numpy(increments_of(windows).calendar)).numpy()
        causes, expected = read[:, len(HABITS) :], [*CAUSES.values(), 0, 0]
        self.seasonal = Response(causes, hindsight.next_month, hindsight.weights, expected)
        self.seepage = fit_seepage(examples, hindsight)

        known = np.isfinite(examples.outcomes_mm[:, 0])
        stations = known.sum() / len(np.unique(windows.rows["cell"][known]))
        trees = ExtraTreesRegressor(
            100,
            max_depth=8,
            min_samples_leaf=int(2 * stations**0.5),
            max_features=0.5,
            random_state=recipe.seed,
        )
        moved = rows[1].numpy()[known, 0].clip(*MOVED_RANGE)
        self.forest = Forest(trees.fit(read[known], np.arcsinh(moved / 2), weights[known]))

    def forward(
        self,
        signs: Tensor,
        calendar: Tensor,
        usual_loads: Tensor,
        pace_mm: Tensor,
        start_mm: Tensor,
    ) -> Tensor:
        return in_mm(self.in_paces(signs, calendar, usual_loads), pace_mm, start_mm)

    def in_paces(self, signs: Tensor, calendar: Tensor, usual_loads: Tensor) -> Tensor:
        taught, tuned, read = self.taught(signs), self.tuned(signs), self._read(signs, calendar)
        trees, seepage = 2 * self.forest(read).sinh(), self.seepage(usual_loads[:, 0])
        four = torch.stack([taught[:, 0, 1], tuned[:, 0, 1], trees, seepage])
        median = (four.sum(0) - four.amax(0) - four.amin(0)) / 2
        first = (median + self.seasonal(read[:, len(HABITS) :])) / 2
        middle = (taught + tuned)[..., 1:2] / 2
        quantiles: Tensor = (
            first[:, None, None] + middle - middle[:, :1] + taught - taught[..., 1:2]
        )
        return quantiles

    def _read(self, signs: Tensor, calendar: Tensor) -> Tensor:
        return torch.cat([signs.index_select(1, self.columns), calendar], 1)


def fit(training: Examples, held_out: Examples, recipe: Recipe) -> FittedNetwork:
    """It answers for a year. Nothing is searched for, so both parts are learnt from."""
    return FittedNetwork({}, IncrementNetwork(joined(training, held_out), recipe))
