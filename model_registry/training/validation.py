"""The last period decides whether a bundle is published. Its graphs are run as they would serve."""

from typing import NamedTuple

import numpy as np

from model_registry.training.comparison import Comparison, compare, merdp_ratio
from model_registry.training.family import Examples
from model_registry.training.periods import FEWEST_ORIGINS
from model_registry.training.scores import extrapolated_mm
from model_registry.trial import shortfall
from stream_ops.compiled import Array
from stream_ops.grouping import GROUPS, groups_of
from stream_ops.windows import KNOT_LEADS


class GroupResult(NamedTuple):
    """Of a group's new model, against what serves now."""

    origins: int
    mae: float = np.nan
    pinball: float = np.nan
    merdp: float = np.nan

    @property
    def objection(self) -> str | None:
        if self.origins < FEWEST_ORIGINS:
            return "had too few origins"
        if not self.merdp <= 1:
            return f"had {self.merdp:.3f} of its MERDP"
        if not self.mae * self.pinball < 1:
            return (
                f"had {self.mae:.3f} of its mean error and {self.pinball:.3f} of its pinball loss"
            )
        return None


class Validation(NamedTuple):
    serving: Comparison
    extrapolation: Comparison
    coverage: float

    @property
    def objection(self) -> str | None:
        if lack := shortfall(self.serving.pinball, self.serving.mae):
            return lack
        if self.serving.cautious >= 1:
            return "the gain is too uneven over time to be told from luck"
        if self.extrapolation.mae >= 1:
            return "the mean error must be below that of simple extrapolation"
        return None

    @property
    def scores(self) -> dict[str, float]:
        named = {
            "pinball_ratio": self.serving.pinball,
            "mae_ratio": self.serving.mae,
            "extrapolation_mae_ratio": self.extrapolation.mae,
            "coverage": self.coverage,
        }
        return {name: round(value, 4) for name, value in named.items()}


def by_group(
    truth: Examples, centroids: Array, ours_mm: Array, theirs_mm: Array
) -> dict[str, GroupResult]:
    groups, results = groups_of(truth.windows, centroids), {}
    for index, group in enumerate(GROUPS):
        own = np.flatnonzero(groups == index)
        results[group] = GroupResult(len(own))
        if len(own):
            contest = truth.take(own), ours_mm[own], theirs_mm[own]
            ratios = compare(*contest)
            results[group] = GroupResult(
                len(own), ratios.mae, ratios.pinball, merdp_ratio(*contest)
            )
    return results


def validate(truth: Examples, ours_mm: Array, theirs_mm: Array) -> Validation:
    onward_mm = extrapolated_mm(truth.windows, KNOT_LEADS[: truth.knots])
    inside = (ours_mm[..., 0] <= truth.outcomes_mm) & (truth.outcomes_mm <= ours_mm[..., 2])
    return Validation(
        compare(truth, ours_mm, theirs_mm),
        compare(truth, ours_mm, np.repeat(onward_mm[..., None], 3, axis=2)),
        float(inside[truth.weights > 0].mean()),
    )
