"""One network for each group of stations, and the bundle that holds them."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import NamedTuple, TypeAlias

import numpy as np

from model_registry.bundle import Bundle
from model_registry.manifest import DataSpan, Manifest, Model
from model_registry.training.export import export
from model_registry.training.fitting import Examples, Schedule, fit
from model_registry.training.network import FAMILY, QuantileNetwork
from stream_ops.compiled import Array
from stream_ops.features import Features
from stream_ops.grouping import GROUPS, fit_centroids

Progress: TypeAlias = Callable[[str, float | None], AbstractContextManager[Callable[[float], None]]]
"""Opens a progress bar, from a description and a total."""

_MOST_CURVES = 5000


class Grouped(NamedTuple):
    examples: Examples
    groups: Array


def centroids_of(curves: Array) -> Array:
    return fit_centroids(curves[:: len(curves) // _MOST_CURVES + 1])


def fit_groups(
    starts: list[QuantileNetwork],
    training: Grouped,
    held_out: Grouped,
    schedule: Schedule,
    seed: int,
    progress: Progress,
) -> list[QuantileNetwork]:
    """Tune each group's network on its own stations. One that gains nothing stays as it was."""
    networks = []
    for index, (group, start) in enumerate(zip(GROUPS, starts, strict=True)):
        own, own_held_out = (
            part.examples.rows(np.flatnonzero(part.groups == index))
            for part in (training, held_out)
        )
        with progress(f"Fitting the {group} group", schedule.batches) as show:
            networks.append(fit(start, own, own_held_out, schedule, seed, show))
    return networks


def bundle_of(
    networks: list[QuantileNetwork],
    centroids: Array,
    sample: Features,
    *,
    version: str,
    data: DataSpan,
    seed: int,
    step: str | None = None,
    horizon: str | None = None,
    started_from: str | None = None,
) -> Bundle:
    """Export the networks, checking each on `sample`. The bundle has no scores yet."""
    models = {group: Model(FAMILY, f"{group}.onnx") for group in GROUPS}
    graphs = {
        model.file: export(network, sample)
        for model, network in zip(models.values(), networks, strict=True)
    }
    manifest = Manifest(
        version=version,
        step=step,
        horizon=horizon,
        centroids=dict(zip(GROUPS, centroids.round(4).tolist(), strict=True)),
        models=models,
        scores={},
        data=data,
        seed=seed,
        started_from=started_from,
    )
    return Bundle(manifest, graphs)
