"""A network that has learnt from simulated reservoir slopes how to read a station's seasons."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor, nn

from model_registry.simulation.reservoir_slopes import simulate_reservoir_slopes
from model_registry.training.loop import Drill, train_network
from model_registry.training.losses import compress, pinball
from stream_ops.compiled import Array
from stream_ops.monthly.increments import increments_of
from stream_ops.monthly.months import KNOTS, LEADS, YEAR
from stream_ops.units import MONTH
from stream_ops.windows import WINDOW_STEPS, Windows, blank_windows

_HIDDEN = 96
_YEARS = 8
_ORIGINS_A_SLOPE = 12
_BATCHES_A_SLOPE = 0.375


class SeasonNetwork(nn.Module):
    """From `Increments.signs` to [n, KNOTS, 3], in units of pace."""

    spans: Tensor

    def __init__(self, signs: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(signs, _HIDDEN),
            nn.SiLU(),
            nn.Linear(_HIDDEN, _HIDDEN),
            nn.SiLU(),
            nn.Linear(_HIDDEN, 3 * KNOTS),
        )
        self.register_buffer("spans", torch.tensor(LEADS**0.5, dtype=torch.float32))

    def forward(self, signs: Tensor) -> Tensor:
        below, steps, above = self.layers(signs).reshape(-1, 3, KNOTS).unbind(1)
        middle = (steps * self.spans).cumsum(1)
        below, above = (nn.functional.softplus(side) * self.spans for side in (below, above))
        return torch.stack([middle - below, middle, middle + above], 2)


def season_loss(network: SeasonNetwork, rows: Sequence[Tensor]) -> Tensor:
    signs, outcomes, weights = rows
    losses = pinball(compress(outcomes)[..., None] - compress(network(signs)))
    loss: Tensor = (losses * weights).sum() / (weights.sum() + 1e-9)
    return loss


def lesson(windows: Windows, outcomes_mm: Array, weights: Array) -> list[Tensor]:
    """The rows of `season_loss`. The first month counts as much as all the later ones."""
    inputs = increments_of(windows)
    outcomes = np.full((len(weights), KNOTS), np.nan)
    outcomes[:, : outcomes_mm.shape[1]] = (outcomes_mm - inputs.start_mm) / inputs.pace_mm
    weights = np.isfinite(outcomes) * weights[:, None] / LEADS**1.5
    parts = (inputs.signs, np.nan_to_num(outcomes), weights)
    return [torch.tensor(part, dtype=torch.float32) for part in parts]


@cache
def pretrained(slopes: int, seed: int) -> SeasonNetwork:
    """Shared between callers: copy it before training it further."""
    windows, outcomes_mm = simulated_examples(slopes, seed)
    rows = lesson(windows, outcomes_mm, np.ones(len(outcomes_mm)))
    torch.manual_seed(seed)
    network = SeasonNetwork(rows[0].shape[1])
    drill = Drill(int(_BATCHES_A_SLOPE * slopes), 256, 8e-3, checks=1, device="cpu")
    train_network(network, season_loss, rows, [part[:512] for part in rows], drill, seed)
    return network


def simulated_examples(slopes: int, seed: int) -> tuple[Windows, Array]:
    """Windows of every age from a few months up, and what followed them."""
    records = simulate_reservoir_slopes(slopes, _YEARS, seed)
    rng, count = np.random.default_rng(seed), slopes * _ORIGINS_A_SLOPE
    slope = np.arange(count) % slopes
    origin = rng.integers(3, (_YEARS - 1) * YEAR, count)

    def cut(series: Array) -> Array:
        padded = np.pad(series, ((0, 0), (WINDOW_STEPS - 1, 0)), constant_values=np.nan)
        return np.asarray(sliding_window_view(padded, WINDOW_STEPS, 1)[slope, origin])

    windows = blank_windows(MONTH, count)
    rows, base_mm = windows.rows, records.displacement_mm[slope, origin][:, None]
    rows["displacement_mm"] = cut(records.displacement_mm) - base_mm
    rows["rain_mm"], rows["reservoir_m"] = cut(records.rain_mm), cut(records.reservoir_m)
    # A gauge's latest reading is sometimes missing, and a level sometimes wrong.
    for driver in ("rain_mm", "reservoir_m"):
        rows[driver][rng.random((count, WINDOW_STEPS)) < 0.01] = np.nan
    is_wrong = rng.random((count, WINDOW_STEPS)) < 0.005
    rows["reservoir_m"][is_wrong] += rng.normal(0, 12, is_wrong.sum())
    return windows, records.displacement_mm[slope[:, None], origin[:, None] + LEADS] - base_mm
