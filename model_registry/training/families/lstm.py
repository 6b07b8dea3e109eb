"""The LSTM of the rainfall paper's Table 5, with one-hot statics and a head shared by the knots."""

from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from model_registry.training.family import Examples, Recipe
from model_registry.training.guided import about_guide, guided_lesson, guided_loss
from model_registry.training.loop import Drill, train_network
from model_registry.training.networks import FittedNetwork
from model_registry.training.table import ATTRIBUTE_OF_COLUMN, CODE_OF_COLUMN
from model_registry.training.wavelet_filter import WaveletFilter
from stream_ops.sequences import CONTEXT, FUTURE, PAST, SPANS

LAYERS, HIDDEN, DROPOUT = 2, 64, 0.2
LEARNING_RATE = 4e-3

_BATCH_ROWS = 128
_BATCHES_A_SECOND = 35
_PASSES = 15
_FEWEST_BATCHES = 100
_TRIAL_SHARE = 0.2
_STATICS = len(CODE_OF_COLUMN) + len(CONTEXT)


class Lstm(nn.Module):
    pooling: Tensor
    attribute_of_column: Tensor
    code_of_column: Tensor
    varied: Tensor

    def __init__(self, knots: int, is_filtered: bool) -> None:
        super().__init__()
        self.knots = knots
        self.filter = WaveletFilter() if is_filtered else None
        self.lstm = nn.LSTM(len(PAST), HIDDEN, LAYERS, batch_first=True, dropout=DROPOUT)
        # Beside the state, the latest steps as they are: an LSTM is slow to learn to copy them.
        width = HIDDEN + 2 * len(PAST) + _STATICS + len(FUTURE)
        last = nn.Linear(HIDDEN, 3)
        with torch.no_grad():
            last.weight *= 0.1
            last.bias[:] = torch.tensor([0, 1, 1])  # Intervals start open.
        self.head = nn.Sequential(nn.Linear(width, HIDDEN), nn.SiLU(), last)
        pooling = np.repeat(np.diag(1 / SPANS), SPANS, axis=0)[1:]
        self.register_buffer("pooling", torch.tensor(pooling, dtype=torch.float32))
        self.register_buffer("attribute_of_column", torch.tensor(ATTRIBUTE_OF_COLUMN))
        self.register_buffer("code_of_column", torch.tensor(CODE_OF_COLUMN))
        self.register_buffer("varied", torch.ones(len(PAST) + len(FUTURE) + _STATICS))

    def ignore_constants(
        self, past: Tensor, future: Tensor, context: Tensor, codes: Tensor
    ) -> None:
        """Nothing is learnt of an input that never varies, such as a rain forecast never sent."""
        parts = past, future[:, : self.knots], self._statics(context, codes)
        columns = (part.flatten(0, -2) for part in parts)
        self.varied = torch.cat([each.amax(0) > each.amin(0) for each in columns]).float()

    def forward(
        self,
        past: Tensor,
        future: Tensor,
        context: Tensor,
        attributes: Tensor,
        displacement_mm: Tensor,
        unit_mm: Tensor,
        guide_mm: Tensor,
        spread_mm: Tensor,
    ) -> Tensor:
        if self.filter:
            moved = (self.filter(displacement_mm) @ self.pooling / unit_mm)[..., None]
            past = torch.cat([moved / (1 + moved.abs() / 4), past[..., 1:]], dim=2)
        in_past, in_future, in_statics = torch.split(
            self.varied, [len(PAST), len(FUTURE), _STATICS]
        )
        past, future = past * in_past, future[:, : self.knots] * in_future
        statics = self._statics(context, attributes) * in_statics
        state = torch.cat([self.lstm(past)[0][:, -1], past[:, -2:].flatten(1), statics], dim=1)
        each_knot = torch.cat([state[:, None].expand(-1, self.knots, -1), future], dim=2)
        middle, below, above = self.head(each_knot).clamp(-30, 30).unbind(2)
        rising = middle - below.abs(), middle, middle + above.abs()
        return about_guide(rising, guide_mm[:, : self.knots], spread_mm[:, : self.knots])

    def _statics(self, context: Tensor, codes: Tensor) -> Tensor:
        one_hot = codes.index_select(1, self.attribute_of_column) == self.code_of_column
        return torch.cat([context, one_hot.float()], dim=1)


def fit(training: Examples, held_out: Examples, recipe: Recipe) -> FittedNetwork:
    """A search is between reading the window as it is and through the wavelet filter."""
    training = training._replace(windows=recipe.seen(training.windows))
    blank = Lstm(training.knots, is_filtered=False)
    lesson, later = (
        guided_lesson(blank, each)
        for each in (training, held_out.some(int(100 * recipe.effort) + 300))
    )
    loss_of = partial(guided_loss, recipe=recipe)

    def trained(is_filtered: bool, share: float) -> tuple[float, Lstm]:
        torch.manual_seed(recipe.seed)
        network = Lstm(training.knots, is_filtered)
        network.ignore_constants(*lesson[:4])
        wanted = max(_PASSES * len(lesson[0]) / _BATCH_ROWS, _FEWEST_BATCHES)
        batches = int(share * min(wanted, _BATCHES_A_SECOND * recipe.effort)) + 1
        checks = min(batches // 20 + 1, 8)
        drill = Drill(
            batches, _BATCH_ROWS, LEARNING_RATE, 1, checks, recipe.deadline, recipe.device
        )
        return train_network(network, loss_of, lesson, later, drill, recipe.seed), network

    is_filtered, share = bool(recipe.chosen({"wavelet_filter": False})["wavelet_filter"]), 1.0
    if recipe.settings is None:
        is_filtered = trained(True, _TRIAL_SHARE)[0] < trained(False, _TRIAL_SHARE)[0]
        share -= 2 * _TRIAL_SHARE
    settings = {"layers": LAYERS, "hidden_size": HIDDEN, "dropout": DROPOUT}
    return FittedNetwork(settings | {"wavelet_filter": is_filtered}, trained(is_filtered, share)[1])
