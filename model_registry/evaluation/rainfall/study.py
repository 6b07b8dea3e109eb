"""The study from end to end: split, fit, forecast, score, test and report."""

import numpy as np
import polars as pl

from model_registry.evaluation.rainfall import forecasters as names
from model_registry.evaluation.rainfall.baselines import baseline_forecasts
from model_registry.evaluation.rainfall.comparisons import claims, findings, paired_tests
from model_registry.evaluation.rainfall.fits import Fit, Fits
from model_registry.evaluation.rainfall.interpretation import interpret
from model_registry.evaluation.rainfall.page import Results, sections
from model_registry.evaluation.rainfall.periods import periods_of
from model_registry.evaluation.rainfall.scoring import averages, scores_by
from model_registry.evaluation.rainfall.summary import summary
from model_registry.evaluation.report import Report
from model_registry.training.denoising import Denoiser
from model_registry.training.family import Progress, Recipe
from model_registry.training.history import History
from stream_ops.grid import Span

FEWEST_SITES_TO_PAIR = 20
"""With fewer, the tests pair each site's spells instead."""
SPELL_HORIZONS = 10


def run_study(
    history: History,
    step: Span,
    leads: int,
    *,
    split_s: float | None,
    recipe: Recipe,
    denoiser: Denoiser | None,
    progress: Progress,
) -> Report:
    """`recipe.effort` is the CPU time of all the fits together."""
    with progress("Denoising and grouping", None):
        periods = periods_of(history, step, leads, split_s, denoiser)
        outcomes = periods.outcomes
        forecasts = baseline_forecasts(periods.scored, list(outcomes.leads.values()))
    fits = Fits(periods, recipe)
    for model in names.FAMILIES:
        fits.add_family(model, progress)
    forecasts |= fits.forecasts

    with progress("Scoring and drawing", None):
        scores = paired = scores_by([], outcomes, forecasts)
        spell = None
        if scores["site"].n_unique() < FEWEST_SITES_TO_PAIR:
            spell = Span(*np.multiply((step.seconds, step.months), SPELL_HORIZONS * leads))
            number = (pl.col("time_s") - periods.split_s) // spell.seconds
            paired = scores_by([number.alias("spell")], outcomes, forecasts)
        claimed = claims(fits.has_attributes)
        tests = paired_tests(paired, claimed)
        attention, importance = interpret(
            fits.tfts, periods.scored, periods.groups, fits.has_attributes
        )
        files = {
            "findings": findings(tests, claimed),
            "averages": pl.concat(averages(scores, [one]) for one in forecasts),
            "scores": scores,
            "tests": tests,
            "attention": attention,
            "importance": importance,
            "fits": pl.DataFrame(fits.log, Fit._fields, orient="row"),
        }
        return Report(
            "slopewatch study: rainfall-induced landslides",
            summary(periods, fits, files["averages"], step, spell),
            sections(Results(periods, forecasts, paired, **files)),
            {
                name: table.with_columns(pl.selectors.float().round_sig_figs(5))
                for name, table in files.items()
            },
        )
