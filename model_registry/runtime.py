"""Forecasts from a bundle: choose each window's graph, run it, fill in between the knots."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from model_registry.bundle import Bundle, starter
from model_registry.devices import CPU, CUDA, NoGpuError
from model_registry.graph import Graph
from model_registry.manifest import BundleError
from stream_ops.compiled import Array
from stream_ops.errors import UserError
from stream_ops.grid import MOST_LEADS
from stream_ops.grouping import GROUPS, groups_of
from stream_ops.jump_support import is_unsupported
from stream_ops.windows import KNOT_LEADS, Windows, knots_for

__all__ = ["NoGpuError", "Predictor"]


class Predictor:
    """On one provider, a window's forecast is the same to the bit whatever batch it is in."""

    def __init__(self, bundle: Bundle, device: str = "auto") -> None:
        if device not in ("auto", "cuda", "cpu"):
            raise UserError(f"device must be auto, cuda or cpu, not {device!r}")
        self.bundle = bundle
        self.fault: str | None = None
        """Set when the GPU has failed and the CPU has taken over."""
        grouping = bundle if bundle.manifest.models else starter()
        self._centroids = grouping.centroids
        sources = [(grouping, grouping.manifest.models[group]) for group in GROUPS]
        own = bundle.manifest.site_models
        self._model_of_site = {site: index for index, site in enumerate(own, len(sources))}
        sources += [(bundle, model) for model in own.values()]
        self.model_names = [f"{held.version}/{Path(model.file).stem}" for held, model in sources]
        is_short = any(model.knots < len(KNOT_LEADS) for _, model in sources)
        self._onward = Predictor(starter(), "cpu") if is_short else None
        # The CPU comes first: it tells a broken bundle from a broken GPU, and stands by for later.
        self.graphs = {CPU: [Graph(*source, CPU) for source in sources]}
        """By provider, in the order of `model_names`."""
        self.provider = CPU
        if device != "cpu":
            try:
                self.graphs[CUDA] = [Graph(*source, CUDA) for source in sources]
                self.provider = CUDA
            except UserError as error:
                if device == "cuda":
                    raise NoGpuError(f"device is cuda, but {error}. Use auto or cpu.") from error

    def predict(self, windows: Windows, leads: int) -> tuple[Array, Array]:
        """p10, p50 and p90 less `base_mm` as [n, leads, 3], and each row's `model_names` index."""
        if not 1 <= leads <= MOST_LEADS:
            raise UserError(f"a forecast has from 1 to {MOST_LEADS} steps, not {leads}")
        models, knots = self.models_of(windows), knots_for(leads)
        try:
            at_knots = self._doubting_jumps(windows, models, knots)
        except BundleError as error:
            if self.provider == CPU:
                raise
            self.provider = CPU
            self.fault = f"The GPU failed, so forecasts now run on the CPU: {error}"
            at_knots = self._doubting_jumps(windows, models, knots)
        return at_leads(at_knots, leads), models

    def models_of(self, windows: Windows) -> Array:
        """A site's own model where it has one, else that of the station's group."""
        groups = groups_of(windows, self._centroids)
        if not (self._model_of_site and windows.sites):
            return groups
        sites, site_of_row = np.unique(windows.rows["site"], return_inverse=True)
        own = np.array([self._model_of_site.get(windows.sites[site], -1) for site in sites], int)
        return np.where(own[site_of_row] < 0, groups, own[site_of_row])

    def _doubting_jumps(self, windows: Windows, models: Array, knots: int) -> Array:
        """A held jump that nothing speaks for only widens the interval.

        A site's own model has a rule of its own, since its months are mostly steps.
        """
        at_knots = self._at_knots(windows, models, knots)
        jumped = np.flatnonzero((windows.rows["jump_mm"] != 0) & (models < len(GROUPS)))
        if len(doubted := jumped[is_unsupported(windows.rows.take(jumped))]):
            calm = windows.take(doubted)
            calm.rows["jump_mm"] = calm.rows["filled"][:, -1] = 0
            without, held = self._at_knots(calm, models[doubted], knots), at_knots[doubted]
            without[..., 0] = np.minimum(without[..., 0], held[..., 0])
            without[..., 2] = np.maximum(without[..., 2], held[..., 2])
            at_knots[doubted] = without
        return at_knots

    def _at_knots(self, windows: Windows, models: Array, knots: int) -> Array:
        at_knots = np.empty((len(models), knots, 3), np.float32)
        for index in np.flatnonzero(np.bincount(models)):
            members = np.flatnonzero(models == index)
            own = self.graphs[self.provider][index].at_knots(windows, members)[:, :knots]
            if self._onward and own.shape[1] < knots:
                own = self._onward._continued(own, windows.take(members), knots)
            at_knots[members] = own
        return at_knots

    def _continued(self, near: Array, windows: Windows, knots: int) -> Array:
        """Past its own last knot, another model's forecast goes on as this one's does."""
        ours, last = self._at_knots(windows, self.models_of(windows), knots), near.shape[1] - 1
        far = near[:, -1:] + ours[:, last + 1 :] - ours[:, last : last + 1]
        return np.concatenate([near, np.sort(far)], axis=1)


def at_leads(at_knots: Array, leads: int) -> Array:
    """From [n, knots, 3] to every lead up to `leads`, along straight lines."""
    before, after, share = _between(leads)
    # In this form, rounding cannot make the quantiles cross.
    return np.asarray(at_knots.take(before, 1) * (1 - share) + at_knots.take(after, 1) * share)


@lru_cache(maxsize=32)
def _between(leads: int) -> tuple[Array, Array, Array]:
    """For each lead, the knots on either side and how far it lies towards the later one."""
    position = np.interp(np.arange(1, leads + 1), KNOT_LEADS, np.arange(len(KNOT_LEADS)))
    before = position.astype(np.intp)
    share = np.repeat((position - before).astype(np.float32)[:, None], 3, axis=1)
    return before, np.minimum(before + 1, knots_for(leads) - 1), share
