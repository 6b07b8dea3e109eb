"""One of the reservoir paper's twelve pairings: an algorithm, and a way to select its factors."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from model_registry.training.family import Examples, Recipe
from model_registry.training.networks import FittedNetwork
from model_registry.training.reservoir.examples import joined
from model_registry.training.reservoir.networks import fit_networks
from model_registry.training.reservoir.scaling import Scale, in_mm
from model_registry.training.reservoir.selection import SELECTIONS, Sample, sample_of
from model_registry.training.reservoir.svm import fit_machines
from stream_ops.calibration import QUANTILES
from stream_ops.compiled import Array
from stream_ops.monthly.factors import FACTORS, TRIGGERS, factors_of
from stream_ops.monthly.months import YEAR

FAMILIES = {"BPNN": "bpnn", "SVM": "monthly_svm", "LSTM": "monthly_lstm", "GRU": "gru"}
SERVED_RUNS = 5
"""A served forecast is the mean of so many runs, which steadies it."""

_MOST_DEVIATIONS = 6.0
_LAST_PERIODIC = slice(TRIGGERS, TRIGGERS + 1)


class Pairing(NamedTuple):
    algorithm: str
    selection: str

    def __str__(self) -> str:
        selection = "no selection" if self.selection == "None" else self.selection
        return f"{self.algorithm} with {selection}"


PAIRINGS = tuple(Pairing(each, selection) for each in FAMILIES for selection in SELECTIONS)


def fit_pairing(
    algorithm: str, training: Examples, held_out: Examples, recipe: Recipe
) -> FittedNetwork:
    """The setting `selection` names one of `SELECTIONS`. Months are too few to hold any out."""
    selection = str((recipe.settings or {}).get("selection", SELECTIONS[0]))
    sample = causal_sample(joined(training, held_out))
    periodic = Periodic(Pairing(algorithm, selection), sample, SERVED_RUNS, recipe.seed)
    misses = sample.periodic - periodic.runs(sample.factors).mean(axis=0)
    settings = {"selection": selection, "factors": " ".join(periodic.selected)}
    return FittedNetwork(settings, TrendAndPeriodic(periodic, np.nan_to_num(misses)))


def causal_sample(examples: Examples) -> Sample:
    """The target is all that the trend's forecast leaves, so that its error is learnt too."""
    # Before a full year, a station's pace is that of one season, and is no unit to learn in.
    ages = np.isfinite(examples.windows.rows["displacement_mm"]).sum(axis=1)
    examples = examples.take(ages >= min(YEAR, np.median(ages)))
    inputs = factors_of(examples.windows)
    periodic_mm = examples.outcomes_mm - inputs.trend_mm[:, : examples.knots]
    cells = examples.windows.rows["cell"]
    return sample_of(inputs.factors, periodic_mm / inputs.periodic_unit_mm, cells)


class Periodic(nn.Module):
    """Seeded runs of a pairing, from the factors to periodic displacement as [runs, n, knots].

    They learn its change since last month, so that a cautious fit still follows the slope.
    """

    columns: Tensor

    def __init__(self, pairing: Pairing, sample: Sample, runs: int, seed: int) -> None:
        super().__init__()
        self.selected = sample.selected(pairing.selection)
        columns = [list(FACTORS).index(name) for name in self.selected]
        self.register_buffer("columns", torch.tensor(columns))
        self.factor_scale = Scale(sample.factors[:, -1, columns])
        change = sample.periodic - sample.factors[:, -1, _LAST_PERIODIC]
        self.change_scale = Scale(change)
        factors = self._standard(torch.tensor(sample.factors, dtype=torch.float32)).numpy()
        targets = self.change_scale(torch.tensor(change)).numpy()
        self.learners = (
            fit_machines(factors, targets, sample.month, runs, seed)
            if pairing.algorithm == "SVM"
            else fit_networks(pairing.algorithm, factors, targets, sample.month, runs, seed)
        )

    def forward(self, factors: Tensor) -> Tensor:
        last = factors[:, -1, _LAST_PERIODIC]
        change = self.change_scale.undone(self.learners(self._standard(factors)))
        return torch.where(last.isnan(), 0.0, last) + change

    def runs(self, factors: Array) -> Array:
        with torch.no_grad():
            return self.forward(torch.tensor(factors, dtype=torch.float32)).numpy()

    def _standard(self, factors: Tensor) -> Tensor:
        """An unknown factor is taken as its mean."""
        scaled = self.factor_scale(factors.index_select(2, self.columns))
        return torch.where(scaled.isnan(), 0.0, scaled).clamp(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)


class TrendAndPeriodic(nn.Module):
    """The two parts added, with the misses in training for an interval.

    That is too narrow to serve, so a published model takes the increment model's.
    """

    sides: Tensor

    def __init__(self, periodic: Periodic, misses: Array) -> None:
        super().__init__()
        self.periodic = periodic
        sides = (np.quantile(misses, QUANTILES, axis=0) - np.median(misses, axis=0)).T
        self.register_buffer("sides", torch.tensor(sides, dtype=torch.float32))

    def forward(self, factors: Tensor, trend_mm: Tensor, periodic_unit_mm: Tensor) -> Tensor:
        middle = self.periodic(factors).mean(0)[..., None]
        return in_mm(middle + self.sides, periodic_unit_mm, trend_mm[:, : len(self.sides)])
