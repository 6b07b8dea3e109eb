"""The registry: a folder of bundles that are never changed, and a note of which are live.

    bundles/v1/  bundles/v2/  ...
    live.json    the live versions after each promotion so far, and the shadow if there is one
    tallies/     the shadow's live scores
    retrained    when a daemon last set off retraining

Each change is one rename, so a reader needs no lock and a killed writer leaves the registry whole.
"""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

import msgspec
from filelock import FileLock, Timeout

from model_registry.bundle import Bundle, read_bundle, starter, write_bundle, write_durably
from model_registry.manifest import BundleError
from model_registry.trial import Tally

_VERSION = re.compile(r"v[1-9][0-9]{0,8}")
_LOCK_WAIT_S = 30


class _Live(msgspec.Struct, omit_defaults=True):
    promoted: list[Annotated[list[str], msgspec.Meta(min_length=1)]]
    """Each promoted version, then the earlier ones that went on serving other steps or sites."""
    shadow: str | None = None

    @property
    def live(self) -> list[str]:
        return self.promoted[-1] if self.promoted else []


class Registry:
    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self._bundles = self.path / "bundles"
        self._live = self.path / "live.json"
        self._tallies = self.path / "tallies"

    def live_versions(self) -> list[str]:
        """Latest first. The starter serves the steps and sites that none of them does."""
        return self._noted().live

    def live_version(self) -> str | None:
        """The latest promoted."""
        return next(iter(self.live_versions()), None)

    def serving(self, step: str, site: str | None = None) -> Bundle:
        """The bundle for a site at this step. With no `site`, the one whose groups serve."""
        live = map(self.load, self.live_versions())
        return next((each for each in live if each.serves(step, site or "")), starter())

    def shadow_version(self) -> str | None:
        return self._noted().shadow

    def versions(self) -> list[str]:
        """Oldest first."""
        names = [path.name for path in self._bundles.glob("v*") if _VERSION.fullmatch(path.name)]
        return sorted(names, key=lambda name: int(name[1:]))

    def load(self, version: str) -> Bundle:
        if version not in (versions := self.versions()):
            has = ", ".join(versions) or "none"
            raise BundleError(f"{self._bundles} has no bundle {version!r} (it has {has})")
        bundle = read_bundle(self._bundles / version)
        if bundle.version != version:
            raise BundleError(f"{bundle.folder} holds {bundle.version}: the folder was renamed")
        return bundle

    def publish(self, bundle: Bundle) -> str:
        """Store the bundle under the next version, which is returned. It is not yet live."""
        with self._locked():
            version = f"v{max((int(name[1:]) for name in self.versions()), default=0) + 1}"
            staging = self._bundles / ".staging"
            shutil.rmtree(staging, ignore_errors=True)  # Left by a run that was killed.
            write_bundle(bundle.amended(version=version), staging)
            sync_folder(staging)
            staging.rename(self._bundles / version)
            sync_folder(self._bundles)
        return version

    def promote(self, version: str) -> None:
        self.load(version)
        with self._locked():
            try:
                noted = self._noted()
            except BundleError:
                noted = _Live([])  # Promoting is how a damaged note is put right.
            if noted.live[:1] != [version]:
                shadow = None if noted.shadow == version else noted.shadow
                self._note(_Live(self._promoting(version, noted), shadow))

    def _promoting(self, version: str, noted: _Live) -> list[list[str]]:
        bundle, beside = self.load(version), []
        for earlier in noted.live:
            with suppress(BundleError):  # Promoting is also how a broken bundle is left behind.
                if not self.load(earlier).is_replaced_by(bundle):
                    beside.append(earlier)
        return [*noted.promoted, [version, *beside]]

    def begin_trial(self, version: str) -> None:
        """Make a bundle the shadow, in place of any other."""
        self.load(version)
        with self._locked():
            noted = self._noted()
            if version in noted.live:
                raise BundleError(f"{version} is live, so it cannot be its own shadow")
            self._note(_Live(noted.promoted, version))

    def end_trial(self, version: str, promote: bool) -> bool:
        """False, with nothing changed, if `version` is no longer the shadow."""
        with self._locked():
            noted = self._noted()
            if noted.shadow == version:
                self._note(_Live(self._promoting(version, noted) if promote else noted.promoted))
        return noted.shadow == version

    def note_tally(self, holder: str, tally: Tally) -> None:
        with self._locked():
            self._tallies.mkdir(exist_ok=True)
            _replace(self._tallies / f"{holder}.json", msgspec.json.encode(tally))

    def tallies(self) -> list[Tally]:
        try:
            paths = sorted(self._tallies.glob("*.json"))
            return [msgspec.json.decode(path.read_bytes(), type=Tally) for path in paths]
        except (OSError, msgspec.DecodeError, UnicodeDecodeError) as error:
            raise BundleError(
                f"cannot read {self._tallies}, which may be deleted: {error}"
            ) from error

    def claim_retraining(self, now: float, every_s: float) -> bool:
        """True for one caller in `every_s`, among all the daemons that share the registry."""
        mark = self.path / "retrained"
        with self._locked():
            if mark.exists() and abs(now - mark.stat().st_mtime) < every_s:
                return False
            mark.touch()
            os.utime(mark, (now, now))
        return True

    def rollback(self) -> str | None:
        """Undo the last promotion. Returns the versions now live, or None for the starter."""
        if self.live_version() is None:
            raise BundleError(f"nothing to roll back: no bundle of {self.path} is live")
        with self._locked():
            noted = self._noted()
            earlier = _Live(noted.promoted[:-1])
            for version in earlier.live:
                self.load(version)
            earlier.shadow = None if noted.shadow in earlier.live else noted.shadow
            self._note(earlier)
        return "+".join(earlier.live) or None

    def _noted(self) -> _Live:
        try:
            return msgspec.json.decode(self._live.read_bytes(), type=_Live)
        except FileNotFoundError:
            return _Live([])
        except OSError as error:
            raise BundleError(f"cannot read {self._live}: {error.strerror}") from error
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise BundleError(
                f"{self._live} is damaged ({error}): `slopewatch models promote` writes it again"
            ) from error

    def _note(self, noted: _Live) -> None:
        _replace(self._live, msgspec.json.encode(noted))

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            self._bundles.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path / ".lock", timeout=_LOCK_WAIT_S):
                yield
        except Timeout as error:
            raise BundleError(f"another process is writing to {self.path}; try again") from error
        except OSError as error:
            raise BundleError(f"cannot write to the registry {self.path}: {error}") from error


def _replace(path: Path, line: bytes) -> None:
    draft = path.with_suffix(".draft")
    write_durably(draft, line + b"\n")
    draft.replace(path)
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    """Make a rename survive a power cut. Windows cannot open a folder to do so."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
