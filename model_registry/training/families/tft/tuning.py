"""Optuna's search of the rainfall paper's Table 6, with the same work given to every trial."""

import math
import time
from collections.abc import Callable

import optuna

from model_registry.training.families.tft.network import Network, Settings
from model_registry.training.family import Recipe

BATCH_ROWS = 128
SEARCH_SHARE = 0.35
_NARROWEST, _WIDEST = 16, 256
_LEAST_TRIAL_S = 3.0
_FEWEST_BATCHES = 50
"""A width that could not be given so many in a trial is not tried."""

Trial = Callable[[Settings, float], tuple[Network, float]]
"""Trains a new network with so much effort, and gives it with its held-out loss."""


def batch_s(hidden_size: int) -> float:
    """About the CPU time of one batch. A formula and not a clock, so that a run can be repeated."""
    return 0.05 + 1.4e-3 * hidden_size + 4e-6 * hidden_size**2


def trial_count(effort: float) -> int:
    """More effort buys both more trials and longer ones. Too little for two buys none."""
    count = int((SEARCH_SHARE * effort / _LEAST_TRIAL_S) ** 0.7)
    return count if count > 1 else 0


def search(train: Trial, recipe: Recipe) -> tuple[Network, int]:
    """The best trial's network, and how many were made. The first has the default settings."""
    count = trial_count(recipe.effort)
    effort = SEARCH_SHARE * recipe.effort / count
    widths = range(_NARROWEST, _WIDEST + 1)
    widest = max([_NARROWEST, *(w for w in widths if _FEWEST_BATCHES * batch_s(w) <= effort)])
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(
        sampler=optuna.samplers.TPESampler(n_startup_trials=4, seed=recipe.seed % 2**32)
    )
    study.enqueue_trial(Settings()._asdict())
    until = recipe.halfway()
    best, lowest = None, math.inf
    for _ in range(count):
        trial = study.ask()
        settings = Settings(
            trial.suggest_int("hidden_size", _NARROWEST, widest, log=True),
            trial.suggest_float("dropout", 0.1, 0.3),
            trial.suggest_int("attention_head_size", 1, 4),
            trial.suggest_float("learning_rate", 0.01, 0.5, log=True),
            trial.suggest_float("gradient_clip_val", 1, 10, log=True),
        )
        network, loss = train(settings, effort)
        study.tell(trial, loss)
        if best is None or loss < lowest:
            best, lowest = network, loss
        if time.monotonic() > until:
            break
    assert best
    return best, len(study.trials)
