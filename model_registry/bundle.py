"""A bundle: one immutable model version, as a manifest and ONNX graphs in a folder."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from model_registry.manifest import BundleError, Manifest, decode_manifest, encode_manifest
from stream_ops.compiled import Array
from stream_ops.grouping import GROUPS

MANIFEST = "manifest.json"
MANIFEST_CHECKSUM = "manifest.sha256"
CARD = "card.md"
MAX_FILE_BYTES = 256 * 2**20


@dataclass(frozen=True, eq=False)
class Bundle:
    """Held whole in memory, so that nothing done to its folder can harm one that is serving."""

    manifest: Manifest
    graphs: Mapping[str, bytes] = field(repr=False)
    """By file name."""
    folder: Path = Path()
    """Where it was read from, for messages."""
    card: str = field(default="", repr=False)
    """The model card, in Markdown."""

    @property
    def version(self) -> str:
        return self.manifest.version

    @property
    def centroids(self) -> Array:
        return np.array([self.manifest.centroids[group] for group in GROUPS])

    def serves(self, step: str, site: str | None = None) -> bool:
        """With no `site`, whether it serves any at this step."""
        manifest = self.manifest
        has_model = site is None or bool(manifest.models) or site in manifest.site_models
        return has_model and manifest.step in (None, step)

    def is_replaced_by(self, later: "Bundle") -> bool:
        """Whether `later` serves everything that this one does."""
        ours, theirs = self.manifest, later.manifest
        has_sites = not ours.models and ours.site_models.keys() <= theirs.site_models.keys()
        return theirs.step in (None, ours.step) and (bool(theirs.models) or has_sites)

    def amended(self, **fields: object) -> "Bundle":
        """A copy with these fields of the manifest changed."""
        return Bundle(replace(self.manifest, **fields), self.graphs, card=self.card)

    def graph(self, group: str) -> bytes:
        return self.graphs[self.manifest.models[group].file]


@cache
def starter() -> Bundle:
    """The bundle shipped in the package. It was trained on simulated slopes only."""
    return read_bundle(Path(__file__).with_name("starter"))


def read_bundle(folder: Path) -> Bundle:
    text = _read(folder / MANIFEST)
    manifest = decode_manifest(text, folder / MANIFEST)
    _verify(folder / MANIFEST, text, _read(folder / MANIFEST_CHECKSUM).decode("latin-1")[:64])
    names = {model.file for model in manifest.every_model} | ({CARD} & manifest.checksums.keys())
    files = {name: _read(folder / name) for name in sorted(names)}
    for name, content in files.items():
        _verify(folder / name, content, manifest.checksums[name])
    card = files.pop(CARD, b"").decode()
    return Bundle(manifest, files, folder, card)


def write_bundle(bundle: Bundle, folder: Path) -> None:
    files = {**bundle.graphs, CARD: bundle.card.encode()} if bundle.card else bundle.graphs
    checksums = {name: _sha256(content) for name, content in files.items()}
    text = encode_manifest(replace(bundle.manifest, checksums=checksums))
    seal = f"{_sha256(text)}  {MANIFEST}\n".encode()
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in {**files, MANIFEST: text, MANIFEST_CHECKSUM: seal}.items():
        write_durably(folder / name, content)


def write_durably(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BundleError(f"{path} is over the limit of {MAX_FILE_BYTES >> 20} MiB a file")
        return path.read_bytes()
    except OSError as error:
        raise BundleError(f"cannot read {path}: {error.strerror}") from error


def _verify(path: Path, content: bytes, checksum: str) -> None:
    if _sha256(content) != checksum:
        raise BundleError(f"{path} does not match its checksum: it was damaged or edited")
