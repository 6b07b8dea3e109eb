"""A bundle from a network's own history, published only if it beats the one that would serve."""

import logging
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from model_registry.bundle import Bundle, starter
from model_registry.evaluation.truth import without_false_jumps
from model_registry.manifest import BundleError, Manifest, Model
from model_registry.store import Registry
from model_registry.training import card
from model_registry.training.candidates import Plan, fit_candidates
from model_registry.training.choice import Choice, choose
from model_registry.training.denoising import Denoiser
from model_registry.training.family import Examples, Progress
from model_registry.training.history import History
from model_registry.training.parity import checked_export
from model_registry.training.periods import ends_of
from model_registry.training.preparation import examples_of, prepare
from model_registry.training.scores import served_mm
from model_registry.training.validation import by_group, validate
from stream_ops.grid import Span
from stream_ops.grouping import GROUPS, groups_of
from stream_ops.windows import KNOT_LEADS, knots_for

log = logging.getLogger(__name__)

MOST_WINDOWS = 250_000

_SCORED_A_SECOND = 40
"""Origins of each later period, for a second of the budget."""
_FEWEST_SCORED = 2000
_PIECES_A_CORE_SECOND = 0.6
"""To denoise, which then takes about a tenth of the budget."""


@dataclass(frozen=True)
class Verdict:
    published: str | None
    """The new version."""
    reason: str


def retrain(
    history: History,
    registry: Registry,
    step: Span,
    horizon: Span,
    plan: Plan,
    denoiser: Denoiser,
    progress: Progress,
    in_shadow: bool = False,
) -> Verdict:
    leads, rival = step.leads(horizon), _rival(registry, step)
    ends, knots = ends_of(history, step, leads), KNOT_LEADS[: knots_for(leads)]
    with progress("Denoising and grouping", None):
        most = int(_PIECES_A_CORE_SECOND * plan.budget_s * plan.jobs)
        prepared = prepare(history, leads, *ends[:2], replace(denoiser, most_pieces=most))
    choosing = _truth(history.period(ends.tuning_s, ends.choosing_s), leads, plan)
    last = _truth(history.period(ends.choosing_s, np.inf), leads, plan)

    candidates = fit_candidates(prepared, choosing.windows, plan, progress)
    with progress("Choosing each group's model", None):
        groups = groups_of(choosing.windows, prepared.centroids)
        serving_mm = served_mm(rival, choosing.windows, knots)
        choices = [
            choose(group, groups == index, candidates, choosing, serving_mm)
            for index, group in enumerate(GROUPS)
        ]

    manifest = Manifest(
        version="candidate",
        step=str(step),
        horizon=str(horizon),
        centroids=dict(zip(GROUPS, prepared.centroids.tolist(), strict=True)),
        models={},
        scores={},
        data=history.span("readings"),
        seed=plan.seed,
    )
    with progress("Exporting and validating", None):
        theirs_mm = served_mm(rival, last.windows, knots)
        new = {each.group: _exported(each, choosing) for each in choices if each.members}
        ours_mm = served_mm(_bundle(manifest, new, rival), last.windows, knots)
        results = by_group(last, prepared.centroids, ours_mm, theirs_mm)
        # One group's failure need not cost the others their gain.
        passed = {group: model for group, model in new.items() if not results[group].objection}
        bundle = _bundle(manifest, passed, rival)
        if len(passed) < len(new):
            ours_mm = served_mm(bundle, last.windows, knots)
        validation = validate(last, ours_mm, theirs_mm)

    account = card.Account(rival.version, plan, ends, choices, results, validation)
    if objection := validation.objection if passed else f"no new model beat {rival.version}":
        return Verdict(None, f"Not published: {objection}.\n{account.summary()}")
    merdps = {f"{group}_merdp_ratio": round(results[group].merdp, 4) for group in passed}
    bundle = bundle.amended(scores=validation.scores | merdps)
    version = registry.publish(replace(bundle, card=account.card(bundle.manifest)))
    (registry.begin_trial if in_shadow else registry.promote)(version)
    place = "in shadow" if in_shadow else "live"
    return Verdict(
        version, f"Published {version}, now {place} for a step of {step}.\n{account.summary()}"
    )


def _rival(registry: Registry, step: Span) -> Bundle:
    """Training is how a bundle that is damaged, or from an older slopewatch, is replaced."""
    try:
        return registry.serving(str(step))
    except BundleError as error:
        log.warning("The starter is the one to beat, as the live bundle cannot serve: %s", error)
        return starter()


def _truth(period: History, leads: int, plan: Plan) -> Examples:
    most = max(int(_SCORED_A_SECOND * plan.budget_s), _FEWEST_SCORED)
    return examples_of(without_false_jumps(period), leads).some(most)


def _exported(choice: Choice, sample: Examples) -> tuple[Model, bytes]:
    fitted = choice.fitted
    model = Model(choice.family, f"{choice.group}.onnx", sample.knots, dict(fitted.settings))
    return model, checked_export(fitted, sample.windows)


def _bundle(manifest: Manifest, new: dict[str, tuple[Model, bytes]], rival: Bundle) -> Bundle:
    """A group with no new model keeps the one that serves it now."""
    models, graphs = {}, {}
    for group in GROUPS:
        old = rival.manifest.models[group]
        kept = structs.replace(
            old, file=f"{group}.onnx", settings={"kept_from": rival.version} | old.settings
        )
        models[group], graphs[kept.file] = new.get(group, (kept, rival.graph(group)))
    is_tuned = any("starter" in model.family for model, _ in new.values())
    started_from = starter().version if is_tuned else None
    return Bundle(structs.replace(manifest, models=models, started_from=started_from), graphs)
