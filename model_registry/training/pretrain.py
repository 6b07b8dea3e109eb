"""The starter bundle: networks fitted to simulated slopes alone, at every kind of step."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from model_registry.bundle import Bundle
from model_registry.manifest import DataSpan, Manifest, Model
from model_registry.simulation.variety import REALISTIC, WIDE
from model_registry.training import curriculum
from model_registry.training.curriculum import Course, Engine, Lessons
from model_registry.training.family import Progress
from model_registry.training.loop import Drill, train_network
from model_registry.training.losses import compress, pinball
from model_registry.training.muon import Muon
from model_registry.training.network import FAMILY, JITTER, QuantileNetwork
from model_registry.training.networks import FittedNetwork
from model_registry.training.parity import checked_export
from model_registry.training.preparation import centroids_of
from model_registry.training.scores import score
from model_registry.training.starter_card import starter_card
from stream_ops.compiled import Array
from stream_ops.features import FEATURE_COUNT
from stream_ops.grouping import GROUPS
from stream_ops.windows import KNOT_LEADS

VERSION = "starter-3"
BATCHES, BATCH_ROWS = 16_000, 1024

_HELD_OUT_STATIONS = 25  # One in so many.
# Errors grow with the lead, and the far knots would otherwise take all the attention.
_KNOT_WEIGHTS = torch.tensor([min(1, 6 / lead) / lead**0.5 for lead in KNOT_LEADS])


def pretrain(engine: Engine, seed: int, progress: Progress, effort: float = 1.0) -> Bundle:
    """`effort` scales the number of slopes and of batches."""
    seeds = iter(np.random.default_rng(seed).integers(2**31, size=1000).tolist())
    course = Course("6h", int(200 * effort) + 3, 2000, 60_000)
    _, typical = curriculum.simulated(engine, course, next(seeds), REALISTIC)
    centroids = centroids_of(typical.windows.curves)
    lessons, data = _lessons(engine, centroids, seeds, progress, effort)

    torch.manual_seed(seed)
    shared = QuantileNetwork()
    shared.standardise_for(torch.from_numpy(lessons.values))
    drill = Drill(int(BATCHES * effort), BATCH_ROWS, 4e-3, optimiser=Muon)
    with progress("Fitting all groups together", drill.batches) as show:
        _fit(shared, lessons, drill, seed, show)

    models, graphs = {group: Model(FAMILY, f"{group}.onnx") for group in GROUPS}, {}
    drill = drill._replace(batches=drill.batches // 30, learning_rate=1e-4)
    for index, group in enumerate(GROUPS):
        with progress(f"Fitting the {group} group", drill.batches) as show:
            network = copy.deepcopy(shared)
            _fit(network, lessons.take(lessons.groups == index), drill, seed, show)
            graphs[models[group].file] = checked_export(FittedNetwork({}, network), typical.windows)
    manifest = Manifest(
        version=VERSION,
        step=None,
        horizon=None,
        centroids=dict(zip(GROUPS, centroids.tolist(), strict=True)),
        models=models,
        scores={},
        data=data,
        seed=seed,
    )
    bundle = Bundle(manifest, graphs)
    bundle = bundle.amended(scores=score(bundle, typical, leads=12).named("simulated_6h_"))
    return replace(bundle, card=starter_card(bundle.manifest))


def _lessons(
    engine: Engine, centroids: Array, seeds: Iterator[int], progress: Progress, effort: float
) -> tuple[Lessons, DataSpan]:
    courses, parts, spans = curriculum.courses(effort), [], []
    with progress("Simulating slopes", len(courses)) as show:
        for done, course in enumerate(courses, 1):
            network, history = curriculum.simulated(
                engine, course, next(seeds), WIDE, curriculum.interest_of
            )
            rng = np.random.default_rng(next(seeds))
            parts.append(curriculum.lessons_of(network, history, centroids, rng))
            spans.append(history.span("simulation"))
            show(done)
    data = DataSpan(
        source="simulation",
        first=min(span.first for span in spans),
        last=max(span.last for span in spans),
        stations=sum(span.stations for span in spans),
        windows=sum(span.windows for span in spans),
    )
    return Lessons.joined(parts), data


def _fit(
    network: QuantileNetwork,
    lessons: Lessons,
    drill: Drill,
    seed: int,
    show: Callable[[float], None],
) -> None:
    # Drawn once, as that is slow.
    jitter = torch.randn(32 * BATCH_ROWS, FEATURE_COUNT) * JITTER

    def loss_of(network: QuantileNetwork, batch: Sequence[Tensor]) -> Tensor:
        values, outcomes = batch
        first = int(torch.randint(len(jitter) - BATCH_ROWS, ()))
        noise = jitter[first : first + BATCH_ROWS] if network.training else None
        quantiles = torch.stack(network.scaled(values, noise))
        misses = (compress(outcomes.nan_to_num(0, 0, 0)) - compress(quantiles)).permute(1, 2, 0)
        # The median is the forecast that most people read, so it counts double.
        losses = 3 * pinball(misses) + misses[..., 1].abs() / 2
        weights = outcomes.isfinite() * _KNOT_WEIGHTS
        return (losses * weights).sum() / weights.sum().clamp(min=1)

    held = lessons.stations % _HELD_OUT_STATIONS == 0
    if held.any() and not held.all():
        training, held_out = (
            [torch.from_numpy(part[rows]) for part in (lessons.values, lessons.outcomes)]
            for rows in (~held, held)
        )
        train_network(network, loss_of, training, held_out, drill, seed, show)
