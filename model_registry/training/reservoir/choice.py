"""Choosing a site's model by walking forward: each year is forecast from the years before it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from time import monotonic

import numpy as np

from model_registry.training.family import Examples, Recipe, family
from model_registry.training.networks import FittedNetwork
from model_registry.training.reservoir.examples import examples_until
from model_registry.training.reservoir.increments import IncrementNetwork
from model_registry.training.reservoir.pairing import FAMILIES, PAIRINGS, Pairing
from model_registry.training.reservoir.site_model import SiteNetwork
from stream_ops.compiled import Array
from stream_ops.monthly.months import YEAR, months_of
from stream_ops.monthly.series import mean
from stream_ops.windows import Windows, knots_for

TRIAL_YEARS = 2
FEWEST_MONTHS = 2 * YEAR
"""With a reading a month later: a year to learn from, and a year to be tried on."""
CLEAR_LEAD = 2.0
"""Standard errors by which a pairing must beat the increment model. With twelve tries on two wet
seasons, a smaller lead is usually luck."""


@dataclass(frozen=True)
class Trial:
    """A candidate is a pairing, or None for the increment model."""

    truth: Examples
    forecasts_mm: dict[Pairing | None, Array]
    """[origin, knot, 3]"""

    def monthly_errors(self, candidate: Pairing | None) -> Array:
        """Squared, and as a share of no movement's, so that the fastest station does not decide."""
        rows, outcomes_mm = self.truth.windows.rows, self.truth.outcomes_mm
        missed = mean((outcomes_mm - self.forecasts_mm[candidate][..., 1]) ** 2)
        _, station, origins = np.unique(rows["station"], return_inverse=True, return_counts=True)
        unmoved = np.bincount(station, mean(outcomes_mm**2)) / origins + 1e-6
        _, month, stations = np.unique(rows["cell"], return_inverse=True, return_counts=True)
        return np.asarray(np.bincount(month, missed / unmoved[station]) / stations)

    def relative_error(self, candidate: Pairing | None) -> float:
        return float(np.sqrt(self.monthly_errors(candidate).mean()))

    @property
    def winner(self) -> Pairing | None:
        best = min(self.forecasts_mm, key=self.relative_error)
        gain = self.monthly_errors(None) - self.monthly_errors(best)
        return best if gain.mean() > CLEAR_LEAD * gain.std(ddof=1) / len(gain) ** 0.5 else None

    def stretch(self, candidate: Pairing | None) -> tuple[float, float]:
        """What would have left a tenth of the outcomes beyond each side, believed by halves."""
        low, middle, high = np.moveaxis(self.forecasts_mm[candidate], 2, 0)
        below, above = ((self.truth.outcomes_mm - middle) / (side - middle) for side in (low, high))
        sides = np.where(months_of(self.truth.windows).way > 0, [below, above], [above, below])
        slow, fast = np.sqrt(np.nanquantile(sides, 0.9, axis=(1, 2)).clip(0.5, 4))
        return float(slow), float(fast)


def usable_months(windows: Windows) -> Array:
    """The times of the origins from which some station has a sound reading a month later."""
    return np.unique(examples_until(windows, leads=1).windows.rows["time"])


def walk_forward(
    windows: Windows, leads: int, recipe: Recipe, on_tried: Callable[[float], None]
) -> Trial:
    """For one site with `FEWEST_MONTHS`. Past the recipe's deadline, no more pairings are tried."""
    months, whole = usable_months(windows), examples_until(windows, leads=leads)
    cuts = months[-YEAR * min(TRIAL_YEARS, len(months) // YEAR - 1) :: YEAR]
    truth = whole.take(whole.windows.rows["time"] >= cuts[0])
    year = np.searchsorted(cuts, truth.windows.rows["time"], side="right") - 1
    pasts = [examples_until(windows, cut) for cut in cuts]
    backbones = [IncrementNetwork(past, recipe) for past in pasts]
    forecasts_mm: dict[Pairing | None, Array] = {}
    for candidate in (None, *PAIRINGS):
        if candidate and monotonic() > recipe.deadline:
            break
        forecasts_mm[candidate] = np.empty((len(year), truth.knots, 3), np.float32)
        for index, (past, backbone) in enumerate(zip(pasts, backbones, strict=True)):
            model = fit_site(past, backbone, candidate, leads, recipe)
            at_knots = model.predict(truth.windows.take(year == index))
            forecasts_mm[candidate][year == index] = at_knots[:, : truth.knots]
        on_tried(len(forecasts_mm))
    return Trial(truth, forecasts_mm)


def fit_site(
    examples: Examples,
    increments: IncrementNetwork,
    pairing: Pairing | None,
    leads: int,
    recipe: Recipe,
    stretch: tuple[float, float] = (1.0, 1.0),
) -> FittedNetwork:
    """A pairing answers for the `leads` that it was tried on, and the increment model beyond."""
    if pairing is None:
        return FittedNetwork({}, SiteNetwork(increments, None, stretch))
    near = Examples(examples.windows, *(part[:, : knots_for(leads)] for part in examples[1:]))
    recipe = replace(recipe, settings={"selection": pairing.selection})
    fitted = family(FAMILIES[pairing.algorithm]).fit(near, near.take(np.arange(0)), recipe)
    assert isinstance(fitted, FittedNetwork)
    return FittedNetwork(fitted.settings, SiteNetwork(increments, fitted.network, stretch))
