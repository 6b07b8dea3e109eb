"""Teaching a sequence network how the future departs from the guide."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor, nn

from model_registry.training.family import Examples, Recipe
from model_registry.training.losses import forecast_loss
from model_registry.training.network import in_order
from model_registry.training.networks import lesson_of
from stream_ops.sequences import sequences_of


def about_guide(rising: Sequence[Tensor], guide_mm: Tensor, spread_mm: Tensor) -> Tensor:
    """From three raw answers in order to quantiles that cannot cross, and can reach a surge."""
    return in_order(*(guide_mm + spread_mm * raw * (1 + raw * raw / 4) for raw in rising))


def guided_lesson(network: nn.Module, examples: Examples) -> Sequence[Tensor]:
    """In units of the guide's spread at each knot."""
    spread_mm = sequences_of(examples.windows).spread_mm[:, : examples.knots]
    return lesson_of(network, examples, np.abs(spread_mm))


def guided_loss(network: nn.Module, batch: Sequence[Tensor], recipe: Recipe) -> Tensor:
    """The network's last two inputs are `guide_mm` and `spread_mm`."""
    *inputs, unit_mm, outcomes, targets, weights = batch
    # About the guide, so that compression is by the size of the miss, not of the movement.
    guide = inputs[-2][:, : unit_mm.shape[1]] / unit_mm
    quantiles = network(*inputs) / unit_mm[..., None] - guide[..., None]
    return forecast_loss(quantiles, outcomes - guide, targets - guide, weights, recipe.loss)
