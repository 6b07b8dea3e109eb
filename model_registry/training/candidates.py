"""Every family fitted to all stations and to each group, within a budget of time."""

import logging
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import joblib
import numpy as np

from model_registry.training.family import Examples, Fitted, Loss, Progress, Recipe, family
from model_registry.training.preparation import Prepared
from stream_ops.attributes import UNKNOWN
from stream_ops.compiled import Array
from stream_ops.grouping import GROUPS, groups_of
from stream_ops.windows import Windows

log = logging.getLogger(__name__)

SHARES = {"starter": 0.28, "tft": 0.32, "lstm": 0.17, "xgboost": 0.15, "svr": 0.08}
"""Of the effort, by family. They are begun in this order."""

FEWEST_TO_CHOOSE_APART = 1000
"""Origins of a group. Models differ by a per cent or two, which fewer cannot tell from luck, so a
smaller group takes what is best for all stations."""

_FITTING_SHARE = 0.45
"""Of the budget. The rest is for cleaning, denoising, scoring and a slower machine."""
_TOGETHER_SHARE = 0.6
_LONGEST_FIT = 0.3
_UNSENT_SHARE = 0.1
_DEADLINES = (0.62, 0.82)
"""As shares of the budget: for the fits to all stations, and for those to each group."""
_MOST_EFFORT_AN_EXAMPLE_S = 0.04
"""For all families together. More would only learn a short record by heart."""
_FEWEST = (1000, 200, FEWEST_TO_CHOOSE_APART)
"""Origins to fit a group by itself: for training, for tuning and for choosing."""


@dataclass(frozen=True)
class Plan:
    families: tuple[str, ...] = tuple(SHARES)
    budget_s: float = 600.0
    began: float | None = None
    """On `time.monotonic`. Without it the budget sets the effort, but no deadline."""
    jobs: int = 1
    seed: int = 0
    loss: Loss = "quantile"
    device: str = "cpu"

    def by(self, share: float) -> float:
        return np.inf if self.began is None else self.began + share * self.budget_s

    def effort_s(self, name: str, examples: int) -> float:
        whole_s = _FITTING_SHARE * self.budget_s * self.jobs
        own_s = whole_s * SHARES[name] / sum(SHARES[each] for each in self.families)
        useful_s = SHARES[name] * _MOST_EFFORT_AN_EXAMPLE_S * (examples + 500)
        return min(own_s, useful_s, _LONGEST_FIT * self.budget_s / _TOGETHER_SHARE)


class Candidate(NamedTuple):
    family: str
    group: str | None
    """The one that it was fitted to, or None for all stations."""
    fitted: Fitted
    forecasts_mm: Array
    """For the origins to choose on that it may serve. NaN for the others."""


class _Task(NamedTuple):
    family: str
    group: str | None
    training: Examples
    held_out: Examples
    recipe: Recipe
    choosing: Windows
    is_served: Array


def fit_candidates(
    prepared: Prepared, choosing: Windows, plan: Plan, progress: Progress
) -> list[Candidate]:
    """First on all stations, with a search, learning from the readings as they are.

    Then, with the settings found, as the rainfall paper does: on each group, from denoised targets.
    """
    training, held_out, centroids = prepared
    training = _sometimes_unsent(training, plan.seed)
    plain = training._replace(targets_mm=training.outcomes_mm)
    count, everywhere = len(training.weights), np.ones(len(choosing.rows), bool)

    def recipe(name: str, share: float, deadline: float) -> Recipe:
        effort = share * plan.effort_s(name, count)
        return Recipe(plan.seed, effort, plan.by(deadline), plan.loss, device=plan.device)

    def together() -> Iterator[_Task]:
        for name in plan.families:
            own = recipe(name, _TOGETHER_SHARE, _DEADLINES[0])
            yield _Task(name, None, plain, held_out, own, choosing, everywhere)

    groups = [groups_of(each, centroids) for each in (training.windows, held_out.windows, choosing)]

    def apart(searched: list[Candidate]) -> Iterator[_Task]:
        for index, group in enumerate(GROUPS):
            is_own, is_own_later, is_served = (each == index for each in groups)
            if (np.array([is_own.sum(), is_own_later.sum(), is_served.sum()]) < _FEWEST).any():
                continue
            examples = training.take(is_own), held_out.take(is_own_later)
            for each in searched:
                own = recipe(each.family, (1 - _TOGETHER_SHARE) * is_own.mean(), _DEADLINES[1])
                own = replace(own, settings=each.fitted.settings)
                yield _Task(each.family, group, *examples, own, choosing, is_served)

    searched = _run(list(together()), plan, progress, "Fitting all stations")
    return searched + _run(list(apart(searched)), plan, progress, "Fitting each group")


def _sometimes_unsent(examples: Examples, seed: int) -> Examples:
    """So that a model has also seen a day with no rain forecast, and a site with no attributes."""
    rows = examples.windows.rows.copy()
    no_forecast, no_attributes = np.random.default_rng(seed).random((2, len(rows))) < _UNSENT_SHARE
    rows["rain_ahead_mm"][no_forecast] = np.nan
    rows["attributes"][no_attributes] = UNKNOWN
    return examples._replace(windows=replace(examples.windows, rows=rows))


def _run(tasks: list[_Task], plan: Plan, progress: Progress, description: str) -> list[Candidate]:
    candidates = []
    # Arrays that joblib maps to files are read-only, which Numba would compile for again.
    parallel = joblib.Parallel(plan.jobs, return_as="generator", max_nbytes=None, batch_size=1)
    with (
        progress(description, len(tasks)) as show,
        joblib.parallel_config("loky", inner_max_num_threads=1),
        warnings.catch_warnings(),
    ):
        # Between fits, joblib replaces a process that has grown by 300 MB. Nothing is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        results = parallel(joblib.delayed(_fit)(task, n == 0) for n, task in enumerate(tasks))
        for done, (task, result) in enumerate(zip(tasks, results, strict=True), 1):
            if isinstance(result, str):
                log.warning("%s for %s stations %s", task.family, task.group or "all", result)
            else:
                candidates.append(result)
            show(done)
    return candidates


def _fit(task: _Task, is_first: bool) -> Candidate | str:
    """Or why there is none."""
    if time.monotonic() > task.recipe.deadline and not (is_first and task.group is None):
        return "was left out, as time ran short. Raise --budget, or name fewer --families"
    fitted = family(task.family).fit(task.training, task.held_out, task.recipe)
    forecasts_mm = np.full((len(task.is_served), task.training.knots, 3), np.nan, np.float32)
    forecasts_mm[task.is_served] = fitted.predict(task.choosing.take(task.is_served))
    if not np.isfinite(forecasts_mm[task.is_served]).all():
        return "was left out, as its forecasts were not all finite"
    return Candidate(task.family, task.group, fitted, forecasts_mm)
