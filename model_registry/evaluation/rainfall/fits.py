"""Every family, trained in each of the paper's ways, and its forecasts after the split."""

import time
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from model_registry.evaluation.rainfall import forecasters as names
from model_registry.evaluation.rainfall.baselines import since_reading
from model_registry.evaluation.rainfall.budget import share_out
from model_registry.evaluation.rainfall.forecasters import Forecaster
from model_registry.evaluation.rainfall.periods import FEWEST_HELD_OUT, FEWEST_TRAINING, Periods
from model_registry.evaluation.rainfall.scoring import Forecasts
from model_registry.runtime import at_leads
from model_registry.training.family import Fitted, Progress, Recipe, family
from stream_ops.compiled import Array
from stream_ops.grouping import GROUPS, groups_of
from stream_ops.windows import Windows

SEARCH, EVERY_SITE = "search", "every site"
_BLOCK_ROWS = 4096


class Fit(NamedTuple):
    model: str
    training: str
    data: str
    """A site, a group or `EVERY_SITE`."""
    examples: int
    cpu_s: float
    settings: str


class Slice(NamedTuple):
    """What one model is fitted to, stopped on and asked about, as indices into `Periods`."""

    training: Array
    held_out: Array
    scored: Array

    @property
    def is_enough(self) -> bool:
        return len(self.training) >= FEWEST_TRAINING and len(self.held_out) >= FEWEST_HELD_OUT


class Fits:
    def __init__(self, periods: Periods, recipe: Recipe) -> None:
        """`recipe.effort` is for all the fits together."""
        self._periods, self._recipe = periods, recipe
        parts = periods.training.windows, periods.held_out.windows, periods.scored
        self._all = Slice(*(np.arange(len(part.rows)) for part in parts))
        groups = [*(groups_of(part, periods.centroids) for part in parts[:2]), periods.groups]
        self.groups = {GROUPS[number]: part for number, part in _slices(groups).items()}
        sites = _slices([part.rows["site"] for part in parts])
        able = [site for site, part in sites.items() if part.is_enough]
        codes = periods.training.windows.rows["attributes"]
        self.has_attributes = bool((codes != codes[0]).any())
        """Whether any differs between the sites. One that does not can teach nothing."""
        fitted_groups = sum(part.is_enough for part in self.groups.values())
        counts = {model: fitted_groups * len(self._grouped_ways(model)) for model in names.FAMILIES}
        is_lone = len(np.unique(periods.training.windows.rows["site"])) == 1
        self.budget = share_out(recipe.effort, len(codes), 0 if is_lone else len(able), counts)
        drawn = np.random.default_rng(recipe.seed).permutation(able)[: self.budget.single_sites]
        self.sites = {periods.scored.sites[site]: sites[site] for site in sorted(drawn)}
        """Those with models of their own."""
        self.forecasts: Forecasts = {}
        self.log: list[Fit] = []
        self.tfts: dict[str, Fitted] = {}
        """Each group's: with attributes, if there are any."""

    def add_family(self, model: str, progress: Progress) -> None:
        """Settings are searched once, so that the ways of training do not differ in them."""
        recipe = replace(self._recipe, use_statics=False, effort=self.budget.search_s(model))
        with progress(f"Tuning {model}", None):
            settings = self._fit(Forecaster(model, SEARCH), EVERY_SITE, self._all, recipe).settings
        recipe = replace(recipe, settings=settings, effort=self.budget.pooled_s(model))
        if model != names.TFT:  # As in the paper.
            single = replace(recipe, effort=self.budget.single_s)
            self._add(Forecaster(model, names.SINGLE), self.sites, single, progress)
        self._add(Forecaster(model, names.FULL), {EVERY_SITE: self._all}, recipe, progress)
        for way in self._grouped_ways(model):
            seed = recipe.seed ^ (way == names.RESEEDED)
            own = replace(recipe, use_statics=way == names.STATIC, seed=seed)
            self._add(Forecaster(model, way), self.groups, own, progress)

    def _grouped_ways(self, model: str) -> list[str]:
        control = [names.RESEEDED] * (model == names.TFT)
        return [names.GROUPED, *control, *[names.STATIC] * self.has_attributes]

    def _add(
        self, who: Forecaster, parts: dict[str, Slice], recipe: Recipe, progress: Progress
    ) -> None:
        """A part with too few examples is forecast by a model of every site."""
        if not parts:
            return
        leads = list(self._periods.outcomes.leads.values())
        quantiles_mm = np.full((len(self._all.scored), len(leads), 3), np.nan, np.float32)
        stand_in = None
        with progress(f"Fitting {who}", len(parts)) as show:
            for done, (name, part) in enumerate(parts.items(), 1):
                if part.is_enough:
                    fitted = self._fit(who, name, part, recipe)
                else:
                    fitted = stand_in = stand_in or self._fit(who, EVERY_SITE, self._all, recipe)
                if who.model == names.TFT and who.training in (names.GROUPED, names.STATIC):
                    self.tfts[name] = fitted
                asked = recipe.seen(self._periods.scored.take(part.scored))
                quantiles_mm[part.scored] = _forecast(fitted, asked, leads)
                show(done)
        self.forecasts[who] = quantiles_mm

    def _fit(self, who: Forecaster, name: str, part: Slice, recipe: Recipe) -> Fitted:
        fit = family(who.model.lower()).fit
        began_s = time.process_time()
        fitted = fit(
            self._periods.training.take(part.training),
            self._periods.held_out.take(part.held_out),
            recipe,
        )
        settings = ", ".join(
            f"{key} {value:.3g}" if isinstance(value, float) else f"{key} {value}"
            for key, value in fitted.settings.items()
        )
        self.log.append(
            Fit(*who, name, len(part.training), time.process_time() - began_s, settings)
        )
        return fitted


def _forecast(fitted: Fitted, windows: Windows, leads: list[int]) -> Array:
    blocks = np.array_split(np.arange(len(windows.rows)), len(windows.rows) // _BLOCK_ROWS + 1)
    every_lead = (at_leads(fitted.predict(windows.take(block)), leads[-1]) for block in blocks)
    return since_reading(
        np.concatenate([mm[:, np.subtract(leads, 1)] for mm in every_lead]), windows
    )


def _slices(labels: list[Array]) -> dict[int, Slice]:
    """For each label that some scored origin has."""
    return {
        label: Slice(*(np.flatnonzero(each == label) for each in labels))
        for label in np.unique(labels[-1])
    }
