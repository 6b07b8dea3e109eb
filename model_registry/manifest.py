"""What a bundle says about itself."""

from pathlib import Path
from typing import TypeAlias

import msgspec

from stream_ops.errors import UserError
from stream_ops.features import FEATURE_SET
from stream_ops.grouping import GROUPS, SHAPE_POINTS
from stream_ops.windows import KNOT_LEADS, WINDOW_STEPS

FORMAT_VERSION = 1

Setting: TypeAlias = str | int | float | bool


class BundleError(UserError):
    """A bundle or a registry cannot be used."""


class Model(msgspec.Struct, frozen=True):
    family: str
    file: str
    knots: int = len(KNOT_LEADS)
    """How many of the knot leads the graph answers at. The starter carries it on from there."""
    settings: dict[str, Setting] = {}


class DataSpan(msgspec.Struct, frozen=True):
    source: str
    first: str
    last: str
    stations: int
    windows: int


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    version: str
    step: str | None
    """The grid step that the bundle serves. None for any."""
    horizon: str | None
    """The horizon that it was validated for. It answers for longer ones too."""
    window_steps: int = WINDOW_STEPS
    inputs: str = FEATURE_SET
    knot_leads: tuple[int, ...] = KNOT_LEADS
    """The leads, in steps, at which the graphs give p10, p50 and p90."""
    centroids: dict[str, list[float]]
    models: dict[str, Model]
    """By group. None at all in a bundle that serves only the sites of `site_models`."""
    site_models: dict[str, Model] = {}
    """By site. They go before the groups'."""
    scores: dict[str, float]
    data: DataSpan
    seed: int
    started_from: str | None = None
    checksums: dict[str, str] = {}
    """SHA-256 of each file."""

    @property
    def every_model(self) -> list[Model]:
        return [*self.models.values(), *self.site_models.values()]


class _Header(msgspec.Struct):
    format_version: int


def encode_manifest(manifest: Manifest) -> bytes:
    return msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"


def decode_manifest(text: bytes, path: Path) -> Manifest:
    try:
        # The version is read alone, because a newer format may differ in any other field.
        written = msgspec.json.decode(text, type=_Header).format_version
        if written > FORMAT_VERSION:
            raise BundleError(
                f"{path} has bundle format {written}, and this slopewatch reads up to format "
                f"{FORMAT_VERSION}: upgrade slopewatch"
            )
        manifest = msgspec.json.decode(text, type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise BundleError(f"{path} is not a bundle manifest: {error}") from error
    if problem := _problem(manifest):
        raise BundleError(f"{path} cannot be served: {problem}")
    return manifest


def _problem(manifest: Manifest) -> str | None:
    if (manifest.inputs, manifest.window_steps) != (FEATURE_SET, WINDOW_STEPS):
        return (
            f"it reads {manifest.inputs} over {manifest.window_steps} steps, and this slopewatch "
            f"makes {FEATURE_SET} over {WINDOW_STEPS}; train it again"
        )
    has_groups = manifest.models or not manifest.site_models
    if has_groups and not set(manifest.models) == set(manifest.centroids) == set(GROUPS):
        return f"it needs a model and a centroid for each of {', '.join(GROUPS)}"
    if any(len(centroid) != SHAPE_POINTS for centroid in manifest.centroids.values()):
        return f"each centroid needs {SHAPE_POINTS} points"
    if manifest.knot_leads != KNOT_LEADS:
        return f"knot_leads must be {', '.join(map(str, KNOT_LEADS))}"
    for model in manifest.every_model:
        if not 1 <= model.knots <= len(KNOT_LEADS):
            return f"{model.file} must answer at from 1 to {len(KNOT_LEADS)} knots"
        if Path(model.file).name != model.file or model.file not in manifest.checksums:
            return f"{model.file} must be a file of the bundle, with a checksum"
    return None
