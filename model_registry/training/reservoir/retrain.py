"""A bundle of monthly models, one for each site whose history earns it one."""

from dataclasses import replace

import numpy as np

from model_registry.bundle import Bundle
from model_registry.manifest import Manifest, Model
from model_registry.store import Registry
from model_registry.training.candidates import Plan
from model_registry.training.family import Progress, Recipe
from model_registry.training.history import History
from model_registry.training.parity import checked_export
from model_registry.training.reservoir.card import SiteAccount, card_of
from model_registry.training.reservoir.choice import (
    FEWEST_MONTHS,
    fit_site,
    usable_months,
    walk_forward,
)
from model_registry.training.reservoir.examples import by_site, examples_until
from model_registry.training.reservoir.gates import standing_of
from model_registry.training.reservoir.increments import IncrementNetwork
from model_registry.training.reservoir.pairing import FAMILIES, PAIRINGS
from model_registry.training.retrain import Verdict
from stream_ops.errors import UserError
from stream_ops.grid import Span
from stream_ops.monthly.months import KNOTS, YEAR
from stream_ops.windows import Windows

_SIMULATION_SHARE = 1 / 3
"""Of the budget, at most."""


def retrain_monthly(
    history: History,
    registry: Registry,
    step: Span,
    horizon: Span,
    plan: Plan,
    progress: Progress,
    in_shadow: bool = False,
) -> Verdict:
    leads = step.leads(horizon)
    if leads > YEAR:
        raise UserError(f"--horizon: monthly models reach {YEAR}mo at most, not {horizon}")
    effort = min(Recipe().effort, _SIMULATION_SHARE * plan.budget_s)
    recipe = Recipe(plan.seed, effort, deadline=plan.by(0.8))
    sites, notes = _long_enough(by_site(history.windows))
    models: dict[str, Model] = {}
    accounts, graphs = [], {}
    for site, windows in sites.items():
        with progress(f"Trying models on {site}", 1 + len(PAIRINGS)) as show:
            trial = walk_forward(windows, leads, recipe, show)
        serving = registry.serving(str(step), site)
        standing = standing_of(trial.truth, trial.forecasts_mm[trial.winner], serving)
        accounts.append(account := SiteAccount(site, trial, standing))
        if not standing.objection:
            with progress(f"Fitting and exporting the model of {site}", None):
                model, graph = _exported(account, windows, leads, recipe, len(models) + 1)
            models[site], graphs[model.file] = model, graph

    summary = "\n".join([*(f"- {account}" for account in accounts), *notes])
    if not models:
        return Verdict(None, f"Not published: no site's new model passed.\n{summary}")
    passed = [account.standing.starter.scores for account in accounts if account.site in models]
    manifest = Manifest(
        version="candidate",
        step=str(step),
        horizon=str(horizon),
        centroids={},
        models={},
        site_models=models,
        scores={name: round(float(np.mean([s[name] for s in passed])), 4) for name in passed[0]},
        data=history.span("readings"),
        seed=plan.seed,
    )
    bundle = Bundle(manifest, graphs, card=card_of(manifest, accounts))
    version = registry.publish(bundle)
    if in_shadow:
        place = (
            "not yet live. A trial in shadow would take years at this step: read its card, then "
            f"`slopewatch models promote {version}`"
        )
    else:
        registry.promote(version)
        place = f"now live for a step of {step}"
    return Verdict(version, f"Published {version}, {place}.\n{summary}")


def _long_enough(sites: dict[str, Windows]) -> tuple[dict[str, Windows], list[str]]:
    months = {site: len(usable_months(windows)) for site, windows in sites.items()}
    needs = f"needs {FEWEST_MONTHS} months that each have a reading at both ends"
    if (most := max(months.values(), default=0)) < FEWEST_MONTHS:
        raise UserError(
            f"too few data to train: a site {needs}, and the longest has {most}. "
            "The starter bundle serves until there are more"
        )
    short = {site: count for site, count in months.items() if count < FEWEST_MONTHS}
    notes = [f"- {site}: not tried. It {needs}, and has {count}." for site, count in short.items()]
    return {site: windows for site, windows in sites.items() if site not in short}, notes


def _exported(
    account: SiteAccount, windows: Windows, leads: int, recipe: Recipe, number: int
) -> tuple[Model, bytes]:
    """The winner, fitted again to every month: the latest are the most like those to come."""
    examples, winner = examples_until(windows), account.trial.winner
    increments, stretch = IncrementNetwork(examples, recipe), account.trial.stretch(winner)
    fitted = fit_site(examples, increments, winner, leads, recipe, stretch)
    family = FAMILIES[winner.algorithm] if winner else "increments"
    # Half of the sample has a plan, so that parity covers both paths.
    sample = replace(windows, rows=windows.rows.copy())
    sample.rows["reservoir_ahead_m"][::2] = sample.rows["reservoir_m"][::2, -1:] - 10
    model = Model(family, f"{family}-{number}.onnx", KNOTS, dict(fitted.settings))
    return model, checked_export(fitted, sample)
