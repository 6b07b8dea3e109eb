"""The reservoir paper's SVM: a radial kernel, with C, epsilon and gamma found by particle swarm."""

from functools import cache
from itertools import pairwise

import numpy as np
import torch
from sklearn.svm import SVR
from torch import Tensor, nn

from model_registry.training.swarm import pso
from stream_ops.compiled import Array

# In half-powers of two. On such a lattice the runs' swarms meet, and no setting is tried twice.
_BOUNDS = {"C": (-4, 14), "epsilon": (-12, -2), "gamma": (-16, 2)}
_PARTICLES, _ROUNDS = 8, 6
_TUNING_CUTS = (0.5, 0.75, 1.0)
"""Shares of the months: a setting is fitted up to each cut, and tried up to the next."""
_MOST_ROWS = 1000


class Machines(nn.Module):
    """Fitted machines as tensors, from [n, months, factors] to [runs, n, knots]."""

    rows: Tensor
    gamma: Tensor
    weights: Tensor
    intercept: Tensor

    def __init__(self, rows: Array, periodic: Array, runs: list[dict[str, float]]) -> None:
        """A machine for each run's settings and each knot."""
        super().__init__()
        weights = np.zeros((len(runs), *periodic.shape))
        intercept = np.zeros((len(runs), 1, periodic.shape[1]))
        for run, knot in np.ndindex(len(runs), periodic.shape[1]):
            if len(known := np.flatnonzero(np.isfinite(periodic[:, knot]))):
                machine = SVR(**runs[run]).fit(rows[known], periodic[known, knot])
                weights[run, known[machine.support_], knot] = machine.dual_coef_[0]
                intercept[run, 0, knot] = machine.intercept_[0]
        gamma = [[[settings["gamma"]]] for settings in runs]
        parts = {"rows": rows, "gamma": gamma, "weights": weights, "intercept": intercept}
        for name, part in parts.items():
            # Weights of both signs cancel, and single precision would lose the remainder.
            self.register_buffer(name, torch.tensor(part, dtype=torch.float64))

    def forward(self, factors: Tensor) -> Tensor:
        apart = (factors[:, -1:].double() - self.rows).square().sum(2)
        return ((-self.gamma * apart).exp() @ self.weights + self.intercept).float()


def fit_machines(factors: Array, periodic: Array, month: Array, runs: int, seed: int) -> Machines:
    """Settings are tuned for the first month."""
    latest = np.argsort(month, kind="stable")[-_MOST_ROWS:]
    rows, periodic, month = factors[latest, -1], periodic[latest], month[latest]
    ends = np.searchsorted(month, np.quantile(month, _TUNING_CUTS), side="right")

    @cache
    def error(**halves: float) -> float:
        total, first = 0.0, periodic[:, 0]
        for cut, end in pairwise(np.unique(ends)):
            machine = SVR(**_settings(halves)).fit(rows[:cut], first[:cut])
            total += np.abs(machine.predict(rows[cut:end]) - first[cut:end]).sum()
        return total

    found = (
        pso(lambda halves: error(**halves), _BOUNDS, _PARTICLES, _ROUNDS, int(own))[0]
        for own in np.random.default_rng(seed).integers(2**31, size=runs)
    )
    return Machines(rows, periodic, [_settings(halves) for halves in found])


def _settings(halves: dict[str, float]) -> dict[str, float]:
    return {name: 2 ** (half / 2) for name, half in halves.items()}
